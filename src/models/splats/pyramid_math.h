// The image pyramid of the fused step. A wide splat barely changes from one pixel to the next, so
// it can work on blocks of 2x2, 4x4 or more pixels, at a fraction of the cost. Level n has one
// sample for each block of side 2^n. Only training makes this approximation, and rendering is
// exact.
#pragma once

#include "models/splats/viewport_math.h"

namespace limn {

inline constexpr float kSamplesPerDetail = 1.5F;

// Returns the coarsest level that has `samples_per_detail` samples across a splat's finest detail.
// Usually that is level 1 from a detail of 3 pixels, level 2 from 6 pixels, and so on.
template <int kLevels, typename Kind, typename Real>
LIMN_HOST_DEVICE Real pyramid_level(const Splat<Real, Kind>& splat, const Clip& clip,
                                    bool use_pyramid,
                                    float samples_per_detail = kSamplesPerDetail) {
  if (!use_pyramid) return 0.0F;
  // A splat that its dmax box cuts has sharp edges, so it stays at level 0.
  const auto is_whole =
      max(splat[kA], splat[kB]) * (sqrt(clip.limit) / kUnit) <= min(clip.dmax_x, clip.dmax_y);
  Real finest = select(is_whole, min(splat[kA], splat[kB]), Real(0.0F));
  if constexpr (Kind::kWaves) {
    const Real* wave = &splat[kWave<Kind>];
    finest = min(finest, 1.0F / sqrt(wave[0] * wave[0] + wave[1] * wave[1] + 1e-12F));
  }
  Real level = 0.0F;
  LIMN_UNROLL
  for (int i = 1; i < kLevels; ++i) {
    level = select(finest >= samples_per_detail * static_cast<float>(1 << i),
                   Real(static_cast<float>(i)), level);
  }
  return level;
}

// These two convert from the picture's pixels to those of a level.
LIMN_HOST_DEVICE Gaussian<float> at_level(const Gaussian<float>& gaussian, int level) {
  const auto side = static_cast<float>(1 << level);
  const float shrink = 1 / side;
  const float shift = 0.5F * shrink - 0.5F;
  return {gaussian.x * shrink + shift, gaussian.y * shrink + shift, gaussian.slope,
          gaussian.u_scale * side, gaussian.v_scale * side};
}
LIMN_HOST_DEVICE Clip at_level(const Clip& clip, int level) {
  const float shrink = 1 / static_cast<float>(1 << level);
  return {((clip.width - 1) >> level) + 1,
          ((clip.height - 1) >> level) + 1,
          clip.dmax_x * shrink,
          clip.dmax_y * shrink,
          clip.limit,
          clip.floor};
}

// Projects a splat for drawing at a level, which only the CPU does. Levels are upsampled by
// bilinear interpolation, which blurs by a known variance. So the splat is first sharpened by that
// much.
template <typename Kind>
LIMN_HOST_DEVICE ProjectedSplat<Kind> drawn_at_level(const Splat<float, Kind>& splat, int level) {
  const float shrink = 1 / static_cast<float>(1 << level);
  const AxisMap map{shrink, 0.5F - 0.5F * shrink, -0.25F * (1 - shrink * shrink)};
  return project_to_viewport<Kind>(splat, map, map);
}

// The number of the picture's pixels in one sample of a level. Only the sum of w^2 must be scaled
// by this, because the gradient's pyramid holds sums and not means.
LIMN_HOST_DEVICE float pixels_per_sample(int level) { return static_cast<float>(1 << 2 * level); }

}  // namespace limn
