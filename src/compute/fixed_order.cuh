// What a deterministic device does about atomic additions, whose order changes a sum of floats.
#pragma once

#include "compute/launch.cuh"

namespace limn {

// Adds `count` rows of `width` floats, which lie `stride` apart, to `total` in a fixed order.
void add_rows(CudaDevice& gpu, const float* rows, std::int64_t count, int width, int stride,
              float* total);

// Calls `queue(sums, stride)` to launch a kernel whose block b adds to sums[b * stride], a struct
// of floats, and leaves the sum of all in `*total`.
template <typename Sums, typename Queue>
void sum_over_blocks(CudaDevice& gpu, std::int64_t blocks, Sums* total, Queue queue) {
  if (!gpu.is_deterministic()) return queue(total, 0);
  constexpr int kFields = sizeof(Sums) / sizeof(float);
  void* own = gpu.scratch(blocks * sizeof(Sums));
  queue(static_cast<Sums*>(own), 1);
  add_rows(gpu, static_cast<float*>(own), blocks, kFields, kFields,
           reinterpret_cast<float*>(total));
}

// Sums in fixed point, which come out the same in any order. They lie in the device's scratch.
struct ExactSums {
  unsigned long long* words = nullptr;
  std::int64_t count = 0;
  float unit = 0;  // a power of two; a sum must stay under 2^63 of them

  static ExactSums begin(CudaDevice& gpu, std::int64_t count, float unit);
  __device__ void add(std::int64_t index, float value) const {
    atomicAdd(words + index, static_cast<unsigned long long>(__float2ll_rn(value * (1 / unit))));
  }
  void add_to(CudaDevice& gpu, float* totals) const;
};

// Sorts global memory in place, by a bitonic network. The whole warp calls this.
__device__ inline void sort_by_warp(int* values, int count) {
  const auto exchange = [&](int flipped) {
    for (int low = lane_index(); low < count; low += kWarpSize) {
      const int high = low ^ flipped;
      if (high <= low || high >= count || values[low] <= values[high]) continue;
      const int greater = values[low];
      values[low] = values[high];
      values[high] = greater;
    }
    __syncwarp();
  };
  for (int run = 1; run < count; run *= 2) {
    exchange(2 * run - 1);
    for (int distance = run / 2; distance > 0; distance /= 2) exchange(distance);
  }
}

}  // namespace limn
