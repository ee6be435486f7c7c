// Shares a block's threads among up to 32 jobs in proportion to their sizes.
//
// A block is as slow as its slowest thread, and the largest splat is often a hundred times the
// median. Here every thread serves one job, and none gets more than its even share of items (plus
// rounding), so loops do not diverge and sums need no atomics.
#pragma once

#include <array>

#include "compute/launch.cuh"

namespace limn {

inline constexpr int kMaxJobs = kWarpSize;

// A thread's place: it takes items member, member + size, ... of its job.
struct Team {
  int job;
  int member;
  int size;  // 0 for a thread left over

  [[nodiscard]] __device__ bool idle() const { return size == 0; }
};

// Lives in shared memory.
template <int kThreads>
class Teams {
 public:
  static constexpr int kWarps = kThreads / kWarpSize;
  // Teams are consecutive, so job + warp is unique to each part of a team.
  static constexpr int kSumSlots = kMaxJobs + kWarps;

  // The first warp calls this, lane j with the number of items in job j; then the block syncs.
  __device__ void share(int items) {
    const float total = warp_sum(static_cast<float>(items));
    const int jobs = __popc(__ballot_sync(kWholeWarp, items > 0));
    // Rounding each team up costs under one thread a job. The margin covers float error.
    const float per_thread = ceilf(total / static_cast<float>(kThreads - jobs) * 1.001F);
    const int size = items > 0 ? static_cast<int>(ceilf(items / per_thread * 0.99999F)) : 0;
    ends_[lane_index()] = warp_running_sum(size);
  }

  [[nodiscard]] __device__ Team mine() const {
    const int thread = threadIdx.x;
    int job = 0;
#pragma unroll
    for (int stride = kMaxJobs / 2; stride > 0; stride /= 2) {
      if (ends_[job + stride - 1] <= thread) job += stride;
    }
    const int first = begin(job);
    return {job, thread - first, thread < ends_[job] ? ends_[job] - first : 0};
  }

  // Every thread calls this with its sums; then the block syncs, and collect() gives a job's total.
  template <std::size_t kFields>
  __device__ void contribute(Team team, std::array<float, kFields>& sums,
                             float (&slots)[kFields][kSumSlots]) const {
    const int after_me = min(team.size - team.member, kWarpSize - lane_index()) - 1;
#pragma unroll
    for (int distance = 1; distance < kWarpSize; distance *= 2) {
#pragma unroll
      for (float& sum : sums) {
        const float further = __shfl_down_sync(kWholeWarp, sum, distance);
        if (distance <= after_me) sum += further;
      }
    }
    if (team.idle() || (team.member != 0 && lane_index() != 0)) return;
#pragma unroll
    for (std::size_t field = 0; field < kFields; ++field) {
      slots[field][team.job + warp_index()] = sums[field];
    }
  }

  template <std::size_t kFields>
  __device__ void collect(int job, const float (&slots)[kFields][kSumSlots],
                          std::array<float, kFields>& sums) const {
#pragma unroll
    for (float& sum : sums) sum = 0;
    if (begin(job) == ends_[job]) return;
    for (int warp = begin(job) / kWarpSize; warp <= (ends_[job] - 1) / kWarpSize; ++warp) {
#pragma unroll
      for (std::size_t field = 0; field < kFields; ++field) sums[field] += slots[field][job + warp];
    }
  }

 private:
  [[nodiscard]] __device__ int begin(int job) const { return job == 0 ? 0 : ends_[job - 1]; }

  int ends_[kMaxJobs];
};

// Calls `body(row, column)` for this thread's share of a grid of items.
template <typename Body>
__device__ void for_my_items(Team team, int rows, int columns, Body body) {
  if (team.idle()) return;
  // Exact, as a team has at most 1024 members; integer division would take 40 instructions.
  const float per_column = 1.0F / static_cast<float>(columns);
  int row = static_cast<int>((team.member + 0.5F) * per_column);
  int column = team.member - row * columns;
  const int row_step = static_cast<int>((team.size + 0.5F) * per_column);
  const int column_step = team.size - row_step * columns;
  while (row < rows) {
    body(row, column);
    row += row_step;
    column += column_step;
    if (column >= columns) {
      column -= columns;
      ++row;
    }
  }
}

}  // namespace limn
