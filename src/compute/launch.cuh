// Launching CUDA kernels, and reductions over the threads of a warp or a block.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstdint>

#include "compute/cuda_device.h"
#include "core/portable.h"

namespace limn {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kWholeWarp = 0xffffffff;

// With kEarly, a kernel may start while the one ahead of it still runs, which hides the gap between
// short kernels. CUDA calls this programmatic dependent launch, and has it from sm_90 on. Such a
// kernel must call wait_for_previous_kernel() before it touches any memory that the other one uses.
enum class Start { kInOrder, kEarly };

// The launch configuration of a kernel: a one-dimensional grid of blocks.
struct Grid {
  std::int64_t blocks;
  int threads;  // in each block
  Start start = Start::kInOrder;
  int shared_bytes = 0;  // dynamic shared memory for each block
};

// Queues `kernel` on the device's stream, unless the grid is empty. Throws Error on failure.
template <typename... Parameters, typename... Arguments>
void launch(CudaDevice& device, Grid grid, void (*kernel)(Parameters...),
            const Arguments&... arguments) {
  if (grid.blocks == 0) return;
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = device.stream();
  config.attrs = &early;
  config.numAttrs = grid.start == Start::kEarly && device.overlaps_kernels() ? 1 : 0;
  check_cuda(cudaLaunchKernelEx(&config, kernel, arguments...));
}

// Waits until the kernel ahead has finished and its writes are visible.
__device__ inline void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

// Lets the next kernel start, if it was launched with Start::kEarly. Without this call, it starts
// when this kernel's last block ends.
__device__ inline void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

__device__ inline int lane_index() { return threadIdx.x % kWarpSize; }
__device__ inline int warp_index() { return threadIdx.x / kWarpSize; }

// Returns the sum of `value` over the warp, in every lane.
template <typename T>
__device__ T warp_sum(T value) {
#pragma unroll
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(kWholeWarp, value, distance);
  }
  return value;
}

// Sums several fields over the warp at once. A lane gets the total of field lane * kFields / 32,
// and kFields must be a power of two. Each exchange halves the number of fields that a lane holds,
// so this takes far fewer shuffles than a warp_sum() for each field.
template <std::size_t kFields>
__device__ float warp_sums(std::array<float, kFields> fields) {
#pragma unroll
  for (int round = 0; round < 5; ++round) {
    const int distance = kWarpSize / 2 >> round;
    const int half = kFields / 2 >> round;
    const bool is_upper = (lane_index() & distance) != 0;
#pragma unroll
    for (int i = 0; i < half; ++i) {
      const float low = fields[i];
      const float high = fields[i + half];
      fields[i] =
          (is_upper ? high : low) + __shfl_xor_sync(kWholeWarp, is_upper ? low : high, distance);
    }
    if (half == 0) fields[0] += __shfl_xor_sync(kWholeWarp, fields[0], distance);
  }
  return fields[0];
}

// An inclusive prefix sum (scan): it returns the sum over this lane and all the lower ones.
template <typename T>
__device__ T warp_running_sum(T value) {
#pragma unroll
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    const T below = __shfl_up_sync(kWholeWarp, value, distance);
    if (lane_index() >= distance) value += below;
  }
  return value;
}

// Adds atomically to kCount adjacent floats in global memory, which must be aligned to their total
// size. From sm_90 on, two or four floats take a single memory request.
template <int kCount>
__device__ void add_atomically(float* to, const float (&values)[kCount]) {
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
  if constexpr (kCount == 2) {
    asm volatile("red.global.add.v2.f32 [%0], {%1, %2};" ::"l"(to), "f"(values[0]), "f"(values[1]));
  } else if constexpr (kCount == 4) {
    asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(to), "f"(values[0]),
                 "f"(values[1]), "f"(values[2]), "f"(values[3]));
  } else
#endif
  {
#pragma unroll
    for (int i = 0; i < kCount; ++i) atomicAdd(to + i, values[i]);
  }
}

// Adds each lane's pair to the two floats from `first[index]` on, if `is_wanted`. The whole warp
// must call this.
//
// The time goes by the number of memory sectors that each instruction touches. So where a pair
// takes two instructions, the first adds all of the lower lanes' pairs, and the second the upper
// lanes'.
__device__ inline void add_pairs(float* first, std::uint32_t index, float2 pair, bool is_wanted) {
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
  // The compiler would branch around the addition, where a predicate is enough.
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %3, 0; @p red.global.add.v2.f32 [%0], {%1, %2}; }" ::"l"(
          first + index),
      "f"(pair.x), "f"(pair.y), "r"(static_cast<int>(is_wanted)));
#else
  if (!is_wanted) pair = {};
  const bool is_upper = lane_index() >= kWarpSize / 2;
  const std::uint32_t other = __shfl_xor_sync(kWholeWarp, index, kWarpSize / 2);
  const float received = __shfl_xor_sync(kWholeWarp, is_upper ? pair.x : pair.y, kWarpSize / 2);
  const auto add = [&](std::uint32_t at, float value) {
    if (value != 0) atomicAdd(first + at, value);
  };
  add(is_upper ? other + 1 : index, is_upper ? received : pair.x);
  add(is_upper ? index + 1 : other, is_upper ? pair.y : received);
#endif
}

// Adds every thread's `sums`, a struct of floats, to `*total` with one atomic request for the whole
// block. Every thread of the block must call this, and there may be at most kThreads.
template <int kThreads, typename Sums>
__device__ void add_block_sums(const Sums& sums, Sums* total) {
  constexpr int kFields = sizeof(Sums) / sizeof(float);
  __shared__ float of_warp[kThreads / kWarpSize][kFields];
  float fields[kFields];
  memcpy(fields, &sums, sizeof(Sums));
#pragma unroll
  for (int field = 0; field < kFields; ++field) {
    const float sum = warp_sum(fields[field]);
    if (lane_index() == 0) of_warp[warp_index()][field] = sum;
  }
  __syncthreads();
  if (threadIdx.x >= kFields) return;
  float sum = 0;
#pragma unroll
  for (int warp = 0; warp < kThreads / kWarpSize; ++warp) {
    if (warp * kWarpSize < blockDim.x) sum += of_warp[warp][threadIdx.x];
  }
  atomicAdd(reinterpret_cast<float*>(total) + threadIdx.x, sum);
}

}  // namespace limn
