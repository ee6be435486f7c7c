// Runs a LIMN_HOST_DEVICE function over a range of indices, on the CPU or the GPU. List each source
// that includes this as PORTABLE in its CMakeLists.txt, so that nvcc compiles it.
#pragma once

#include <cstdint>
#include <vector>

#include "compute/cpu_device.h"
#include "core/portable.h"
#include "limn/error.h"

#ifdef __CUDACC__
#include "compute/fixed_order.cuh"
#elif LIMN_WITH_CUDA && !defined(__clang_analyzer__)
#error "list this file as PORTABLE, so that nvcc compiles it"
#endif

namespace limn {
namespace detail {

// The number of indices that a CPU thread takes at a time.
inline constexpr int kCpuGrain = 2048;

template <auto kBody, typename... Arguments>
void for_each_on_cpu(Device& device, std::int64_t count, const Arguments&... arguments) {
  CpuDevice::of(device).in_parallel(count, kCpuGrain, [&](auto begin, auto end) {
    for (std::int64_t index = begin; index < end; ++index) kBody(index, arguments...);
  });
}

#ifdef __CUDACC__
inline constexpr int kThreadsPerBlock = 256;
// A sum uses a limited number of blocks, because each one ends with atomic additions to the total.
inline constexpr int kSumBlocksPerMultiprocessor = 8;

template <auto kBody, typename... Arguments>
__global__ void for_each_kernel(std::int64_t count, Arguments... arguments) {
  const std::int64_t index = std::int64_t{blockIdx.x} * kThreadsPerBlock + threadIdx.x;
  wait_for_previous_kernel();
  if (index < count) kBody(index, arguments...);
}

template <auto kBody, typename... Arguments>
__global__ void __launch_bounds__(kThreadsPerBlock, 2)
    for_each_wide_kernel(std::int64_t count, Arguments... arguments) {
  const std::int64_t index = std::int64_t{blockIdx.x} * kThreadsPerBlock + threadIdx.x;
  if (index < count) kBody(index, arguments...);
}

template <auto kBody, typename Sums, typename... Arguments>
__global__ void sum_each_kernel(std::int64_t count, Sums* totals, int stride,
                                Arguments... arguments) {
  Sums sums{};
  wait_for_previous_kernel();
  for (std::int64_t index = std::int64_t{blockIdx.x} * kThreadsPerBlock + threadIdx.x;
       index < count; index += std::int64_t{gridDim.x} * kThreadsPerBlock) {
    sums += kBody(index, arguments...);
  }
  add_block_sums<kThreadsPerBlock>(sums, totals + blockIdx.x * stride);
}
#endif

}  // namespace detail

// Calls `kBody(index, arguments...)` for each index of [0, count), in parallel. The arguments are
// passed by value, so any pointers among them must be into the device's memory.
template <auto kBody, typename... Arguments>
void for_each(Device& device, std::int64_t count, Arguments... arguments) {
#ifdef __CUDACC__
  if (device.is_cuda()) {
    launch(CudaDevice::of(device),
           {divide_up(count, detail::kThreadsPerBlock), detail::kThreadsPerBlock, Start::kEarly},
           detail::for_each_kernel<kBody, Arguments...>, count, arguments...);
    return;
  }
#endif
  detail::for_each_on_cpu<kBody>(device, count, arguments...);
}

// The same for a body that keeps many loads in flight. A GPU gives it 128 registers, where the
// compiler would choose fewer, and wait for each load in turn.
template <auto kBody, typename... Arguments>
void for_each_wide(Device& device, std::int64_t count, Arguments... arguments) {
#ifdef __CUDACC__
  if (device.is_cuda()) {
    return launch(CudaDevice::of(device),
                  {divide_up(count, detail::kThreadsPerBlock), detail::kThreadsPerBlock},
                  detail::for_each_wide_kernel<kBody, Arguments...>, count, arguments...);
  }
#endif
  detail::for_each_on_cpu<kBody>(device, count, arguments...);
}

#ifdef __CUDACC__
// The GPU's half of sum_each(), for callers that have their own code for the CPU.
template <auto kBody, typename Sums, typename... Arguments>
void sum_each_on_gpu(Device& device, std::int64_t count, Sums* total, Arguments... arguments) {
  CudaDevice& gpu = CudaDevice::of(device);
  const std::int64_t blocks = min(divide_up(count, detail::kThreadsPerBlock),
                                  detail::kSumBlocksPerMultiprocessor * gpu.multiprocessors());
  const auto kernel = detail::sum_each_kernel<kBody, Sums, Arguments...>;
  sum_over_blocks(gpu, blocks, total, [&](Sums* totals, int stride) {
    launch(gpu, {blocks, detail::kThreadsPerBlock, Start::kEarly}, kernel, count, totals, stride,
           arguments...);
  });
}
#endif

// Like for_each(), but also adds what `kBody` returns to `*total`. That is a float or a struct of
// floats, in the device's memory. The order of the sum is fixed on the CPU and on a deterministic
// GPU.
template <auto kBody, typename Sums, typename... Arguments>
void sum_each(Device& device, std::int64_t count, Sums* total, Arguments... arguments) {
#ifdef __CUDACC__
  if (device.is_cuda()) return sum_each_on_gpu<kBody>(device, count, total, arguments...);
#endif
  std::vector<Sums> pieces(divide_up(count, detail::kCpuGrain));
  CpuDevice::of(device).in_parallel(count, detail::kCpuGrain, [&](auto begin, auto end) {
    Sums sums{};
    for (std::int64_t index = begin; index < end; ++index) sums += kBody(index, arguments...);
    pieces[begin / detail::kCpuGrain] = sums;
  });
  for (const Sums& piece : pieces) *total += piece;
}

}  // namespace limn
