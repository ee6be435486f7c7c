// Population::renew(), for PORTABLE files. A Nursery is passed to kernels by value, and has:
//
//   int tries(bool is_move)               how many sites to try for a row
//   Site sample(Random random, int try)   a site, with a `score` of at least 0
//   void deliver(Site site, int row)      writes the row's parameters
#pragma once

#include "compute/for_each.h"
#include "models/population.h"

namespace limn {
namespace detail {

// The best of a row's tries from `first` on, in steps of `stride`. With none, its score is -1.
template <typename Nursery>
LIMN_HOST_DEVICE auto best_site(const Nursery& nursery, const Renewal& renewal, int row, int first,
                                int stride) {
  const Random random = renewal.random.fork(row);
  decltype(nursery.sample(random, 0)) best{};
  best.score = -1;
  for (int attempt = first; attempt < nursery.tries(row < renewal.alive); attempt += stride) {
    const auto site = nursery.sample(random, attempt);
    if (site.score > best.score) best = site;
  }
  return best;
}

template <typename Nursery, typename Site>
LIMN_HOST_DEVICE void give_birth(const Nursery& nursery, const Site& site, int row,
                                 float* memories) {
  nursery.deliver(site, row);
  memories[row * kMemoryFields + kUsefulness] = 0;
  memories[row * kMemoryFields + kAge] = 0;
}

#ifdef __CUDACC__
inline constexpr int kBirthThreads = 256;
inline constexpr int kBirthWarps = kBirthThreads / kWarpSize;
static_assert(kUsefulnessBins == 4 * kBirthThreads);

// Every block works this out for itself, which is quicker than another launch.
__device__ inline Cull find_cull(const int* histogram, int moves) {
  __shared__ Cull cull;
  __shared__ int of_warp[kBirthWarps];
  const int4 four = reinterpret_cast<const int4*>(histogram)[threadIdx.x];
  const int counts[] = {four.x, four.y, four.z, four.w};
  const int own = four.x + four.y + four.z + four.w;
  int below = warp_running_sum(own) - own;
  if (lane_index() == kWarpSize - 1) of_warp[warp_index()] = below + own;
  if (threadIdx.x == 0) cull = Cull::everything();
  __syncthreads();
  for (int warp = 0; warp < warp_index(); ++warp) below += of_warp[warp];
#pragma unroll
  for (int i = 0; i < 4; below += counts[i++]) {
    cull.consider(4 * threadIdx.x + i, below, counts[i], moves);
  }
  __syncthreads();
  return cull;
}

// A block takes every gridDim.x-th row, which spreads the new rows at the end over all blocks.
template <typename Nursery>
__global__ void __launch_bounds__(kBirthThreads)
    renew_rows(Renewal renewal, Nursery nursery, const int* histogram, float* memories, int* rows) {
  __shared__ int births[kBirthThreads];
  __shared__ int birth_count;
  if (threadIdx.x == 0) birth_count = 0;
  wait_for_previous_kernel();
  const Cull cull = find_cull(histogram, renewal.moves);
  const int row = blockIdx.x + threadIdx.x * gridDim.x;
  if (row < renewal.grown) {
    const bool renewed = cull.renews(row, memories, renewal);
    rows[row] = renewed ? kNewRow : row;
    if (renewed) births[atomicAdd(&birth_count, 1)] = row;
  }
  __syncthreads();
  // A warp's lanes try sites side by side, and the one with the best writes the row.
  for (int i = warp_index(); i < birth_count; i += kBirthWarps) {
    const auto best = best_site(nursery, renewal, births[i], lane_index(), kWarpSize);
    float highest = best.score;
#pragma unroll
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
      highest = max(highest, __shfl_xor_sync(kWholeWarp, highest, distance));
    }
    if (lane_index() == __ffs(__ballot_sync(kWholeWarp, best.score == highest)) - 1) {
      give_birth(nursery, best, births[i], memories);
    }
  }
}
#endif

}  // namespace detail

template <typename Nursery>
std::span<const int> Population::renew(const Renewal& renewal, const Nursery& nursery) {
  alive_ = renewal.grown;
#ifdef __CUDACC__
  if (device_.is_cuda()) {
    CudaDevice& gpu = CudaDevice::of(device_);
    const int blocks = max(divide_up(alive_, detail::kBirthThreads), 3 * gpu.multiprocessors());
    launch(gpu, {blocks, detail::kBirthThreads, Start::kEarly}, detail::renew_rows<Nursery>,
           renewal, nursery, count_usefulness_on_gpu(renewal), memories(), rows_.data());
    return rows_.span().first(alive_);
  }
#endif
  const Cull cull = cull_on_cpu(renewal);
  CpuDevice::of(device_).in_parallel(alive_, 64, [&](std::int64_t begin, std::int64_t end) {
    for (int row = static_cast<int>(begin); row < end; ++row) {
      const bool renewed = cull.renews(row, memories(), renewal);
      rows_.data()[row] = renewed ? kNewRow : row;
      if (!renewed) continue;
      detail::give_birth(nursery, detail::best_site(nursery, renewal, row, 0, 1), row, memories());
    }
  });
  return rows_.span().first(alive_);
}

}  // namespace limn
