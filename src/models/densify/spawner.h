// Defines Densifier::refine(). It launches kernels, so only PORTABLE sources may include this file.
//
// A Spawner tells refine() where a model's new primitives should go. It is passed to kernels by
// value, and has these members:
//
//   int candidates(bool is_relocation)        the number of sites to try for one row
//   Site sample(Random random, int attempt)   a random site, with a `score` of at least 0
//   void spawn(Site site, int row)            writes the parameters of a primitive at that site
#pragma once

#include "compute/for_each.h"
#include "models/densify/densifier.h"

namespace limn {
namespace detail {

// Returns the best of a row's candidates number `first`, `first + stride` and so on. If there are
// none, the result has a score of -1.
template <typename Spawner>
LIMN_HOST_DEVICE auto best_site(const Spawner& spawner, const RefinePlan& refine_plan, int row,
                                int first, int stride) {
  const Random random = refine_plan.random.fork(row);
  decltype(spawner.sample(random, 0)) best{};
  best.score = -1;
  for (int attempt = first; attempt < spawner.candidates(row < refine_plan.active_count);
       attempt += stride) {
    const auto site = spawner.sample(random, attempt);
    if (site.score > best.score) best = site;
  }
  return best;
}

// Writes a new primitive, and resets its statistics.
template <typename Spawner, typename Site>
LIMN_HOST_DEVICE void spawn_row(const Spawner& spawner, const Site& site, int row, float* stats) {
  spawner.spawn(site, row);
  stats[row * kStatFields + kImportance] = 0;
  stats[row * kStatFields + kAge] = 0;
}

#ifdef __CUDACC__
inline constexpr int kRefineThreads = 256;
inline constexpr int kRefineWarps = kRefineThreads / kWarpSize;
static_assert(kImportanceBins == 4 * kRefineThreads);

// Finds the threshold by a prefix sum of the histogram, with four bins in each thread. Every block
// repeats this work, which is faster than another launch.
__device__ inline Cull find_cull(const int* histogram, const RefinePlan& refine_plan) {
  __shared__ Cull cull;
  __shared__ int of_warp[kRefineWarps];
  const int4 four = reinterpret_cast<const int4*>(histogram)[threadIdx.x];
  const int counts[] = {four.x, four.y, four.z, four.w};
  const int own = four.x + four.y + four.z + four.w;
  int below = warp_running_sum(own) - own;
  if (lane_index() == kWarpSize - 1) of_warp[warp_index()] = below + own;
  if (threadIdx.x == 0) cull = Cull::everything();
  __syncthreads();
  int total = 0;
#pragma unroll
  for (int warp = 0; warp < kRefineWarps; ++warp) {
    total += of_warp[warp];
    if (warp < warp_index()) below += of_warp[warp];
  }
  const int relocations = refine_plan.relocations_among(total);
#pragma unroll
  for (int i = 0; i < 4; below += counts[i++]) {
    cull.consider(4 * threadIdx.x + i, below, counts[i], relocations);
  }
  __syncthreads();
  return cull;
}

// Decides which rows to spawn, and spawns them. A block takes every gridDim.x-th row, so that the
// new rows, which are all at the end, are spread over all blocks.
template <typename Spawner>
__global__ void __launch_bounds__(kRefineThreads)
    refine_rows(RefinePlan refine_plan, Spawner spawner, const int* histogram, float* stats,
                int* rows) {
  __shared__ int spawned_rows[kRefineThreads];
  __shared__ int spawned_count;
  if (threadIdx.x == 0) spawned_count = 0;
  wait_for_previous_kernel();
  const Cull cull = find_cull(histogram, refine_plan);
  const int row = blockIdx.x + threadIdx.x * gridDim.x;
  if (row < refine_plan.grown_count) {
    const bool is_spawned = cull.respawns(row, stats, refine_plan);
    rows[row] = is_spawned ? kNewRow : row;
    if (is_spawned) spawned_rows[atomicAdd(&spawned_count, 1)] = row;
  }
  __syncthreads();
  // Each warp takes one row at a time. Its lanes try sites in parallel, and the lane that found the
  // best one writes the row.
  for (int i = warp_index(); i < spawned_count; i += kRefineWarps) {
    const auto best = best_site(spawner, refine_plan, spawned_rows[i], lane_index(), kWarpSize);
    float highest = best.score;
#pragma unroll
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
      highest = max(highest, __shfl_xor_sync(kWholeWarp, highest, distance));
    }
    if (lane_index() == __ffs(__ballot_sync(kWholeWarp, best.score == highest)) - 1) {
      spawn_row(spawner, best, spawned_rows[i], stats);
    }
  }
}
#endif

}  // namespace detail

template <typename Spawner>
std::span<const int> Densifier::refine(const RefinePlan& refine_plan, const Spawner& spawner) {
  active_count_ = refine_plan.grown_count;
#ifdef __CUDACC__
  if (device_.is_cuda()) {
    CudaDevice& gpu = CudaDevice::of(device_);
    constexpr int kMinBlocksPerMultiprocessor = 3;
    const int blocks = max(divide_up(active_count_, detail::kRefineThreads),
                           kMinBlocksPerMultiprocessor * gpu.multiprocessors());
    launch(gpu, {blocks, detail::kRefineThreads, Start::kEarly}, detail::refine_rows<Spawner>,
           refine_plan, spawner, count_importance_on_gpu(refine_plan), stats(), rows_.data());
    return rows_.span().first(active_count_);
  }
#endif
  const Cull cull = cull_on_cpu(refine_plan);
  constexpr int kRowsPerTask = 64;
  CpuDevice::of(device_).in_parallel(
      active_count_, kRowsPerTask, [&](std::int64_t begin, std::int64_t end) {
        for (int row = static_cast<int>(begin); row < end; ++row) {
          const bool is_spawned = cull.respawns(row, stats(), refine_plan);
          rows_.data()[row] = is_spawned ? kNewRow : row;
          if (!is_spawned) continue;
          detail::spawn_row(spawner, detail::best_site(spawner, refine_plan, row, 0, 1), row,
                            stats());
        }
      });
  return rows_.span().first(active_count_);
}

}  // namespace limn
