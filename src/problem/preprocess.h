// Prepares an image for fitting: what its alpha means, how its holes are filled, and its tone
// curve.
#pragma once

#include <optional>

#include "limn/config.h"
#include "problem/scale.h"

namespace limn {

// The choices of train.tone.
enum class Tone { kAutomatic, kLinear, kLogarithmic };

// The settings that decide the preprocessing.
struct Preprocess {
  bool alpha_is_mask = false;  // whether alpha weighs the loss instead of being fitted
  Tone tone = Tone::kAutomatic;
  // Whether the last of two or four channels is alpha, if the user has overruled the file.
  std::optional<bool> last_is_alpha = {};
  // Whether the loss depends on where zero lies, as a relative one does.
  bool needs_zero = false;
  // Whether the model can draw light only where it also draws opacity.
  bool needs_straight_alpha = false;

  // Reads them from a config. Throws UsageError for a setting that cannot go with its operator.
  static Preprocess of(const Config& config);
  // The `given` domain, with the meaning of channels that the user has asked for.
  [[nodiscard]] Domain reinterpret(Domain given) const;
  // The domain of what is fitted, which has lost its alpha if that is a mask.
  [[nodiscard]] Domain domain_for(const Domain& given) const;
  bool operator==(const Preprocess&) const = default;

#ifndef LIMN_NO_COMPAT  // Older names.
  [[nodiscard]] Shape shape_for(Shape given) const { return domain_for(Domain::of(given)).shape(); }
#endif
};

// A preprocessed image and its loss weights. Each is empty if the given one needs no change.
struct Prepared {
  Image image;
  std::vector<float> weights;
};

// Gives no weight to pixels that are NaN or infinite, or that alpha masks. Those pixels, and the
// colours under transparent ones, are filled from their surroundings, so that the model spends no
// detail on them and they leave no fringe. Throws Error if no pixel is left to fit.
Prepared prepare(const Image& given, const std::vector<float>& weights, Preprocess preprocess);

// The logarithmic scale for an image, or nothing if `tone` or the image calls for a linear one. The
// image's values must be finite.
std::optional<Scale> logarithmic_scale(const Image& image, Tone tone);

// The range that a model draws as 0 to 1, for a picture whose values span `own`. That is `own`,
// unless [0, 1] suits them about as well.
ValueRange drawn_range(ValueRange own, int bit_depth, const Domain& domain);

// Whether integer samples of the picture's depth would lose values that span `range`.
bool outgrows_codes(const Image& picture, ValueRange range);

// Withdraws the guess that an array holds data, if the config's model can fit it only as alpha.
void suit_channels_to_model(Image& image, const Config& config);

}  // namespace limn
