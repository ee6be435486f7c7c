// A wide splat barely changes from one pixel to the next, so a fused step lets it read 2x2 or 4x4
// sums of the gradient in place of the pixels. Only fitting makes this approximation.
#pragma once

#include "models/splats/splat_math.h"

namespace limn {

inline constexpr int kPyramidLevels = 3;

// A splat's Gaussian and Clip in the pixels of the level that it reads.
struct PyramidPlace {
  int level;
  Gaussian<float> gaussian;
  Clip clip;

  LIMN_HOST_DEVICE static PyramidPlace of(const float* splat, const Gaussian<float>& gaussian,
                                          const Clip& clip, bool use_pyramid) {
    // The dmax box has hard edges, so it counts as a detail of the splat.
    const float finest = min(min(splat[kA], splat[kB]), 0.3F * min(clip.dmax_x, clip.dmax_y));
    const int level = use_pyramid ? int{finest >= 3} + int{finest >= 6} : 0;
    const auto side = static_cast<float>(1 << level);
    const float shrink = 1 / side;
    const float shift = 0.5F * shrink - 0.5F;
    return {level,
            {gaussian.x * shrink + shift, gaussian.y * shrink + shift, gaussian.slope,
             gaussian.u_scale * side, gaussian.v_scale * side},
            {((clip.width - 1) >> level) + 1, ((clip.height - 1) >> level) + 1,
             clip.dmax_x * shrink, clip.dmax_y * shrink, clip.limit}};
  }
};

// How many of the picture's pixels one of a level's stands for. Only the sum of w^2 needs this,
// because the gradient is summed already.
LIMN_HOST_DEVICE float pixels_per_sample(int level) { return static_cast<float>(1 << 2 * level); }

}  // namespace limn
