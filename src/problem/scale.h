// The map between a picture's own values and the normalised ones that a model draws.
#pragma once

#include <span>

#include "limn/device.h"
#include "limn/image.h"

namespace limn {

// A linear or logarithmic map from a picture's values to fractions, which run from 0 to 1. The
// logarithmic one is asinh(value / knee), which is linear near zero and so allows for zero and
// negative values.
struct Scale {
  ValueRange range;
  // Well above this value, equal steps of the fraction are equal ratios of the value. A knee of 0
  // makes the scale linear.
  float knee = 0;

  // Normalises a value.
  [[nodiscard]] LIMN_HOST_DEVICE float fraction_of(float value) const {
    return knee > 0 ? asinhf(value / knee) / top() : range.fraction_of(value);
  }
  // The inverse of fraction_of(). A logarithmic result is clamped to the range, because the curve
  // is so steep at its top that a slight overshoot would be a large error.
  [[nodiscard]] LIMN_HOST_DEVICE float at(float fraction) const {
    return knee > 0 ? clamp(knee * sinhf(fraction * top()), range.low, range.high)
                    : range.at(fraction);
  }
  bool operator==(const Scale&) const = default;

#ifndef LIMN_NO_COMPAT  // Older names.
  [[nodiscard]] LIMN_HOST_DEVICE float share_of(float value) const { return fraction_of(value); }
#endif

 private:
  // The curve's value at the end of the range that is further from zero.
  [[nodiscard]] LIMN_HOST_DEVICE float top() const {
    return asinhf(max(range.high, -range.low) / knee);
  }
};

// The same as ValueRange::of(), for finite values in the device's memory.
ValueRange range_of(Device& device, std::span<const float> values);

// Converts an image's values to fractions. A logarithmic scale leaves alpha alone.
Image normalized(Image image, Scale scale);
// Converts fractions back to values, in place in the device's memory.
void apply_scale(Device& device, Scale scale, const Domain& domain, float* picture);

// Multiplies each pixel by its weight to the power of `exponent`, or by 0 if it has no weight. All
// three arrays are in the device's memory, and `out` may be `in`.
void scale_by_weights(Device& device, Shape shape, const float* weights, float exponent,
                      const float* in, float* out);

}  // namespace limn
