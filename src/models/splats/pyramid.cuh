// The picture's gradient in half precision, with its 2x2 and 4x4 sums.
#pragma once

#include <cuda_fp16.h>

#include "models/splats/pyramid_math.h"
#include "models/splats/raster.cuh"

namespace limn {

inline constexpr int kGpuLevels = 3;

// Two halves in a word. nvcc moves plain words as vectors, and __half2 one by one.
using HalfPair = std::uint32_t;

__device__ inline HalfPair narrow(float first, float second) {
  const __half2_raw pair = __floats2half2_rn(first, second);
  return pair.x | HalfPair{pair.y} << 16;
}

template <int kChannels>
struct alignas(kChannels == 1 ? 8 : 16) HalfQuad {
  HalfPair pairs[kChannels][kQuadPixels / 2];

  __device__ Quad<kChannels> widen() const {
    Quad<kChannels> quad;
#pragma unroll
    for (int c = 0; c < kChannels; ++c) {
#pragma unroll
      for (int k = 0; k < kQuadPixels; ++k) {
        quad.values[c][k] = __half2float(__ushort_as_half(pairs[c][k / 2] >> k % 2 * 16));
      }
    }
    return quad;
  }
};

// The sum of 4x4 of these still fits a half.
inline constexpr float kMaxGradient = 4000;

template <int kChannels>
struct HalfPyramid {
  static constexpr int kQuadsPerTile = kWarpSize + kWarpSize / 4 + kWarpSize / 16;

  GpuTiling tiles;
  HalfQuad<kChannels>* quads;  // in the GPU's memory

  [[nodiscard]] __device__ int quads_across(int level) const {
    return tiles.across * (kQuadsAcrossTile >> level);
  }
  [[nodiscard]] __device__ HalfQuad<kChannels>* level_start(int level) const {
    return quads + tiles.count() * (level == 0   ? 0
                                    : level == 1 ? kWarpSize
                                                 : kWarpSize + kWarpSize / 4);
  }

  // The whole warp calls this, with the quads of one tile.
  __device__ void store(int x, int y, const Quad<kChannels>& gradient) const {
    const auto quad_at = [&](int level) {
      return level_start(level) + (y >> level) * quads_across(level) + (x >> (level + 2));
    };
    HalfQuad<kChannels> finest;
#pragma unroll
    for (int c = 0; c < kChannels; ++c) {
      const float* row = gradient.values[c];
      finest.pairs[c][0] = narrow(row[0], row[1]);
      finest.pairs[c][1] = narrow(row[2], row[3]);
      float left = row[0] + row[1];
      float right = row[2] + row[3];
      left += __shfl_xor_sync(kWholeWarp, left, kQuadsAcrossTile);
      right += __shfl_xor_sync(kWholeWarp, right, kQuadsAcrossTile);
      const float all =
          left + right + __shfl_xor_sync(kWholeWarp, left + right, 2 * kQuadsAcrossTile);
      if (y % 2 == 0) quad_at(1)->pairs[c][x / 4 % 2] = narrow(left, right);
      if (y % 4 == 1)
        reinterpret_cast<__half*>(quad_at(2)->pairs[c])[x / 4 % 4] = __float2half(all);
    }
    *quad_at(0) = finest;
  }
};

}  // namespace limn
