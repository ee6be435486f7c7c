// Total variation (TV), the usual prior for inverse problems. It penalises the length of a
// picture's gradient, which suppresses noise and keeps edges (Rudin, Osher and Fatemi, "Nonlinear
// Total Variation Based Noise Removal Algorithms", 1992).
//
// All channels go under one root, so that their edges line up (Bresson and Chan, "Fast Dual
// Minimization of the Vectorial Total Variation Norm and Applications to Color Image Processing",
// 2008). A `smoothing` term under that root makes it differentiable at zero.
#pragma once

#include "core/voxel.h"

namespace limn {

// Each pixel's term of a picture's total variation, and the gradient of their sum.
template <int kChannels>
struct TotalVariationTerms {
  const float* picture;
  int width;
  int height;
  float smoothing;
  // The factor on chroma in the first three channels. Photographs vary little in chroma, and noise
  // does not (Condat and Mosaddegh, "Joint Demosaicking and Denoising by Total Variation
  // Minimization", 2012).
  float chroma = 1;

  LIMN_HOST_DEVICE void scale_chroma(float* color) const {
    if constexpr (kChannels >= 3) {
      if (chroma == 1) return;
      const float luma = (color[0] + color[1] + color[2]) * (1.0F / 3);
      LIMN_UNROLL
      for (int c = 0; c < 3; ++c) color[c] = luma + chroma * (color[c] - luma);
    }
  }

  // The forward differences at one pixel, which are zero past the picture's edge.
  struct Differences {
    float right[kChannels];
    float down[kChannels];
    float length;  // their smoothed Euclidean norm
  };

  [[nodiscard]] LIMN_HOST_DEVICE Differences differences(int x, int y) const {
    const float* pixel = picture + (std::int64_t{y} * width + x) * kChannels;
    const float* right = pixel + (x + 1 < width ? kChannels : 0);
    const float* down = pixel + (y + 1 < height ? width * kChannels : 0);
    Differences result{};
    // The tiny term keeps the length above zero, because gradient() divides by it.
    float squares = smoothing * smoothing + 1e-30F;
    LIMN_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      result.right[c] = right[c] - pixel[c];
      result.down[c] = down[c] - pixel[c];
    }
    scale_chroma(result.right);
    scale_chroma(result.down);
    LIMN_UNROLL
    for (int c = 0; c < kChannels; ++c)
      squares += result.right[c] * result.right[c] + result.down[c] * result.down[c];
    result.length = sqrt(squares);
    return result;
  }

  [[nodiscard]] LIMN_HOST_DEVICE float value(int x, int y) const {
    return differences(x, y).length - smoothing;
  }

  // Writes `factor` times the gradient of the whole sum with respect to this pixel's channels. A
  // pixel appears in its own term, and in those of its neighbours to the left and above.
  LIMN_HOST_DEVICE void gradient(int x, int y, float factor, float* out) const {
    const Differences own = differences(x, y);
    const Differences left = differences(max(x - 1, 0), y);
    const Differences above = differences(x, max(y - 1, 0));
    const float own_scale = factor / own.length;
    const float left_scale = x > 0 ? factor / left.length : 0;
    const float above_scale = y > 0 ? factor / above.length : 0;
    LIMN_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      out[c] = left_scale * left.right[c] + above_scale * above.down[c] -
               own_scale * (own.right[c] + own.down[c]);
    }
    scale_chroma(out);
  }
};

// The same for a volume, or for a picture of any number of channels, which has one slice.
struct VolumeVariationTerms {
  const float* volume;
  Shape slice;
  int depth;
  float smoothing;

  // The distances in memory to the next voxel along x, y and z, or 0 past the edge.
  struct Steps {
    std::int64_t along[3];
  };

  [[nodiscard]] LIMN_HOST_DEVICE Steps steps(int x, int y, int z) const {
    return {{x + 1 < slice.width ? slice.channels : 0, y + 1 < slice.height ? slice.index(0, 1) : 0,
             z + 1 < depth ? slice.values() : 0}};
  }
  [[nodiscard]] LIMN_HOST_DEVICE const float* voxel(int x, int y, int z) const {
    return volume + z * slice.values() + slice.index(x, y);
  }

  // The smoothed norm of the forward differences at one voxel.
  [[nodiscard]] LIMN_HOST_DEVICE float length(int x, int y, int z) const {
    const float* own = voxel(x, y, z);
    const Steps next = steps(x, y, z);
    float squares = smoothing * smoothing + 1e-30F;
    for (int c = 0; c < slice.channels; ++c) {
      LIMN_UNROLL
      for (const std::int64_t step : next.along)
        squares += (own[c + step] - own[c]) * (own[c + step] - own[c]);
    }
    return sqrt(squares);
  }

  // Calls `take(channel, derivative)` with the gradient of the whole sum at one voxel.
  template <typename Take>
  LIMN_HOST_DEVICE void gradient(int x, int y, int z, Take take) const {
    const float* own = voxel(x, y, z);
    const Steps next = steps(x, y, z);
    const Steps back{
        {x > 0 ? slice.channels : 0, y > 0 ? slice.index(0, 1) : 0, z > 0 ? slice.values() : 0}};
    const float own_scale = 1 / length(x, y, z);
    const float scales[] = {1 / length(max(x - 1, 0), y, z), 1 / length(x, max(y - 1, 0), z),
                            1 / length(x, y, max(z - 1, 0))};
    for (int c = 0; c < slice.channels; ++c) {
      float sum = 0;
      LIMN_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        sum += scales[axis] * (own[c] - own[c - back.along[axis]]) -
               own_scale * (own[c + next.along[axis]] - own[c]);
      }
      take(c, sum);
    }
  }
};

}  // namespace limn
