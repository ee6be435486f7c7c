// Adapts a measurement and its operator to each other, through OperatorKind::examine and
// OperatorKind::invert.
#pragma once

#include <optional>

#include "limn/operator_kind.h"

namespace limn {

// A measurement after the last link of its operator has examined it.
struct Examined {
  // Pixels that are left out are NaN, and those that `mask` hides are zero.
  Image image;
  std::vector<float> mask;  // as final_mask()
  OperatorPtr last_link;
  OperatorPtr whole;  // null if the last link can be inverted, and so Linearized makes the rest
  std::vector<std::string> notes;
  Settings settings;  // as the last link has changed them

  // `settings` must be resolved, and may be the identity. `picture` is the operator's domain.
  static Examined of(Device& device, const Image& measured, Settings settings,
                     const Domain& picture);
};

// A measurement with the curve that ends its operator undone, such as the logarithm of counts.
struct Linearized {
  Image image;
  std::vector<float> weights;  // the confidence in each pixel, or empty if that is the same for all
  // The geometric mean of the weights, in which each pixel counts in proportion to its value.
  double usual_weight = 1;

  // Returns nothing unless the last link can be inverted. `noise` is the measurement's.
  static std::optional<Linearized> of(const Image& measured, const Settings& settings,
                                      double noise);
};

// Whether the operator is a mask alone, so that some of the picture's pixels are known.
bool has_known_pixels(const Settings& settings);
// Returns `picture` with the pixels that a mask let through taken from the measurement. Throws
// UsageError unless has_known_pixels(). The settings must be resolved.
Image with_known_pixels(Device& device, Image picture, const Image& measured,
                        const Settings& settings);

// The value that this fraction of `values` lies below. It reorders them.
float quantile(std::vector<float>& values, double fraction);

}  // namespace limn
