#pragma once

#include "core/portable.h"

namespace limn {

// The first three channels turn between RGB and an orthonormal luma and chroma basis.
inline constexpr float kRoot3 = 0.57735027F;  // each 1 / sqrt(n)
inline constexpr float kRoot2 = 0.70710678F;
inline constexpr float kRoot6 = 0.40824829F;

template <typename Real>
LIMN_HOST_DEVICE void to_luma_chroma(Real* color) {
  const Real red = color[0];
  const Real green = color[1];
  const Real blue = color[2];
  color[0] = (red + green + blue) * kRoot3;
  color[1] = (red - blue) * kRoot2;
  color[2] = (red - 2.0F * green + blue) * kRoot6;
}

template <typename Real>
LIMN_HOST_DEVICE void from_luma_chroma(Real* color, float chroma_gain) {
  const Real luma = color[0] * kRoot3;
  const Real warm = color[1] * (kRoot2 * chroma_gain);
  const Real pink = color[2] * (kRoot6 * chroma_gain);
  color[0] = luma + warm + pink;
  color[1] = luma - 2.0F * pink;
  color[2] = luma - warm + pink;
}

}  // namespace limn
