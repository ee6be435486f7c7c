#pragma once

#include "core/portable.h"

namespace limn {

// Below this, 1 / sigma would overflow a float.
inline constexpr double kLeastSigma = 1e-30;

// sigmoid(-distance / sigma), where `octaves` is log2(e) * distance / sigma.
template <typename Real>
LIMN_HOST_DEVICE Real falling_sigmoid(Real octaves) {
  constexpr float kMostOctaves = std::is_same_v<Real, double> ? 1000 : 125;
  return 1.0F / (1.0F + exp2(min(octaves, kMostOctaves)));
}

}  // namespace limn
