// A grid's forward and backward passes on the GPU, at scattered points and outside the fused
// kernel.
//
// The number of requests to the L2 cache decides the time. Vertices that are neighbours along the
// first axis are mostly neighbours in the table too, whether it is hashed or not. So adjacent lanes
// take the two sides of a cell along that axis, and their requests merge into one.
#include <cuda_fp16.h>

#include <bit>

#include "compute/fixed_order.cuh"
#include "models/field/encodings/grid.h"

namespace limn {
namespace {

constexpr int kThreads = 256;

// A vector of features that one instruction can load.
template <int kCount>
struct alignas(kCount * sizeof(float)) Floats {
  float values[kCount];
};

// Assigns the work to threads. A thread takes one vector of features, on one side of one sample's
// cell, in one level. From the lowest bits up, its number gives the vector, the side, the level
// within its group, and the sample.
//
// Groups of a few levels run one after another, so that the cache can hold their tables. The last
// group runs first. An optimiser has just finished at that end of the table, so it is still in the
// cache, and the optimiser's next step starts at the end that this touches last.
struct Schedule {
  int log2_vectors;  // the number of vectors in an entry
  int log2_levels;   // the number of levels in a group
  int blocks_per_group;
  int first_level = 0;  // the coarser levels are left out

  // `vector` is the number of features in a vector. `levels_at_once` is rounded down to a power of
  // two.
  static Schedule of(const GridView& grid, int vector, std::int64_t rows, int levels_at_once) {
    const int of_entry = std::countr_zero(static_cast<unsigned>(grid.features / vector));
    const int of_group = std::bit_width(static_cast<unsigned>(levels_at_once)) - 1;
    return {of_entry, of_group,
            static_cast<int>(divide_up(rows << (of_entry + 1 + of_group), kThreads))};
  }
  [[nodiscard]] Grid blocks(const GridView& grid) const {
    return {std::int64_t{blocks_per_group} *
                divide_up(grid.level_count - first_level, 1 << log2_levels),
            kThreads, Start::kEarly};
  }

  struct Task {
    int level;
    std::int64_t row;
    int side;
    int vector;
  };

  // The calling thread's work. Its level or its row may lie past the end.
  [[nodiscard]] __device__ Task task() const {
    const auto group = static_cast<int>((gridDim.x - 1 - blockIdx.x) / blocks_per_group);
    const std::int64_t lane = std::int64_t{blockIdx.x % blocks_per_group} * kThreads + threadIdx.x;
    const auto bits = [&](int first, int count) {
      return static_cast<int>(threadIdx.x >> first & ((1 << count) - 1));
    };
    return {first_level + (group << log2_levels) + bits(log2_vectors + 1, log2_levels),
            lane >> (log2_vectors + 1 + log2_levels), bits(log2_vectors, 1), bits(0, log2_vectors)};
  }
};

// The lanes of both sides hold the same sums, so each writes every other one.
template <int kCount>
__device__ void write_features(Matrix<float> features, std::int64_t row, int first, int side,
                               const float (&sums)[kCount]) {
#pragma unroll
  for (int f = 0; f < kCount; f += 2) {
    if (f + side < kCount)
      features(row, first + f + side) = side == 0 ? sums[f] : sums[(f + 1) % kCount];
  }
}

__device__ void write_features(const HalfFeatures& features, std::int64_t row, int first, int side,
                               const float (&sums)[2]) {
  if (side == 0)
    reinterpret_cast<__half2&>(features.at(row, first / 2)) = __floats2half2_rn(sums[0], sums[1]);
}

template <int kCount>
__device__ void read_gradients(Matrix<const float> gradients, std::int64_t row, int first,
                               float (&own)[kCount]) {
#pragma unroll
  for (int f = 0; f < kCount; ++f) own[f] = gradients(row, first + f);
}

template <int kCount>
__device__ void read_gradients(const HalfFeatures& gradients, std::int64_t row, int first,
                               float (&own)[kCount]) {
  const std::uint32_t word = gradients.at(row, first / 2);
  const float factor = gradients.remaining_factor();
#pragma unroll
  for (int f = 0; f < kCount; ++f)
    own[f] = factor * __half2float(__ushort_as_half(word >> (first + f) % 2 * 16));
}

// The forward pass. A lane sums the corners on its side, and a shuffle adds the other side's sum.
// Lanes past the end must take part in the shuffle, so they clamp their task and return later.
template <int kDims, int kVector, typename Features>
__global__ void __launch_bounds__(kThreads)
    gather_features(GridView grid, Schedule schedule, const float* __restrict__ table,
                    Matrix<const float> inputs, Features features) {
  wait_for_previous_kernel();
  const auto [level, row, side, vector] = schedule.task();
  const GridCell<kDims> cell(grid, min(level, grid.level_count - 1), inputs,
                             min(row, inputs.rows - 1));
  const auto* vectors = reinterpret_cast<const Floats<kVector>*>(table) + vector;
  float sums[kVector] = {};
#pragma unroll 8
  for (int pair = 0; pair < 1 << (kDims - 1); ++pair) {
    const Floats<kVector> entry = vectors[cell.entry(2 * pair + side) << schedule.log2_vectors];
    const float weight = cell.weight(2 * pair + side);
#pragma unroll
    for (int f = 0; f < kVector; ++f) sums[f] += weight * entry.values[f];
  }
#pragma unroll
  for (float& sum : sums) sum += __shfl_xor_sync(kWholeWarp, sum, 1 << schedule.log2_vectors);
  if (row >= inputs.rows || level >= grid.level_count) return;
#pragma unroll
  for (float& sum : sums) sum = cell.is_inside ? sum : 0;
  write_features(features, row, level * grid.features + vector * kVector, side, sums);
}

// The backward pass. A lane adds atomically to the table's gradients at the corners on its side.
template <int kDims, int kVector, typename Features>
__global__ void __launch_bounds__(kThreads)
    scatter_gradients(GridView grid, Schedule schedule, Matrix<const float> inputs,
                      Features gradients, float* table) {
  wait_for_previous_kernel();
  const auto [level, row, side, vector] = schedule.task();
  if (row >= inputs.rows || level >= grid.level_count) return;
  float own[kVector];
  read_gradients(gradients, row, level * grid.features + vector * kVector, own);
  const GridCell<kDims> cell(grid, level, inputs, row);
  if (!cell.is_inside) return;
#pragma unroll 8
  for (int pair = 0; pair < 1 << (kDims - 1); ++pair) {
    const float weight = cell.weight(2 * pair + side);
    float contributions[kVector];
#pragma unroll
    for (int f = 0; f < kVector; ++f) contributions[f] = weight * own[f];
    float* entry = table + cell.entry(2 * pair + side) * grid.features;
    if (weight != 0) add_atomically(entry + vector * kVector, contributions);
  }
}

// The backward pass of a deterministic device, which adds in fixed point. A lane takes one sample's
// whole cell in one level.
template <int kDims>
__global__ void __launch_bounds__(kThreads)
    scatter_exactly(GridView grid, Matrix<const float> inputs, Matrix<const float> gradients,
                    ExactSums table) {
  const std::int64_t lane = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  const std::int64_t row = lane / grid.level_count;
  const auto level = static_cast<int>(lane % grid.level_count);
  if (row >= inputs.rows) return;
  const GridCell<kDims> cell(grid, level, inputs, row);
  for (int corner = 0; cell.is_inside && corner < 1 << kDims; ++corner) {
    for (int f = 0; f < grid.features; ++f) {
      table.add(std::int64_t{cell.entry(corner)} * grid.features + f,
                cell.weight(corner) * gradients(row, level * grid.features + f));
    }
  }
}

// A GPU that cannot add a vector atomically takes one feature in each lane. Neighbouring lanes'
// sums then still make one request.
int max_added_vector(Device& device) { return CudaDevice::of(device).adds_vectors() ? 4 : 1; }

// Calls `body(dims, vector, blocks, schedule)` with the widest vector, up to `max_vector`, that the
// table's alignment allows. The first two arguments are compile-time constants.
template <typename Body>
void with_schedule(const GridView& grid, const float* table, std::int64_t rows, int levels_at_once,
                   int max_vector, Body body) {
  int vector = min(grid.features, max_vector);
  while (reinterpret_cast<std::uintptr_t>(table) % (vector * sizeof(float)) != 0) vector /= 2;
  const Schedule schedule = Schedule::of(grid, vector, rows, levels_at_once);
  with_grid_dims(grid.dims, [&](auto dims) {
    with_constant<1, 2, 4>(vector,
                           [&](auto width) { body(dims, width, schedule.blocks(grid), schedule); });
  });
}

// The number of levels for a group, such that their tables fit in the L2 cache together.
int levels_in_cache(const GridPlan& plan) {
  constexpr int kMaxLevelsAtOnce = 4;
  const std::int64_t largest = std::int64_t{plan.levels.back().entries} * plan.view.features;
  return static_cast<int>(
      clamp(kCachedParameters / largest, 1, min(plan.view.level_count, kMaxLevelsAtOnce)));
}

}  // namespace

// Taking one level at a time makes the best use of the L1 cache. But row-major features must be
// written several levels at a time, or each write would fill only part of a memory sector.
void GridEncoding::gather_on_gpu(const float* table, Matrix<const float> inputs,
                                 Matrix<float> features) {
  with_schedule(
      view(), table, inputs.rows, features.column_stride == 1 ? levels_in_cache(plan_) : 1, 4,
      [&](auto dims, auto width, Grid grid, Schedule schedule) {
        launch(CudaDevice::of(device_), grid, gather_features<dims(), width(), Matrix<float>>,
               view(), schedule, table, inputs, features);
      });
}

// Atomic additions to a coarse level contend for its few entries, so several levels run together to
// fill the wait.
void GridEncoding::scatter_on_gpu(Matrix<const float> inputs, Matrix<const float> gradients,
                                  float* table) {
  if (CudaDevice& gpu = CudaDevice::of(device_); gpu.is_deterministic()) {
    // This unit holds sums of up to 512. A fit's gradients are those of a mean, so they are small.
    constexpr float kFixedPointUnit = 0x1p-54F;
    const ExactSums exact = ExactSums::begin(gpu, parameter_count(), kFixedPointUnit);
    const Grid grid{divide_up(inputs.rows * view().level_count, kThreads), kThreads};
    with_grid_dims(view().dims, [&](auto dims) {
      launch(gpu, grid, scatter_exactly<dims()>, view(), inputs, gradients, exact);
    });
    return exact.add_to(gpu, table);
  }
  with_schedule(view(), table, inputs.rows, levels_in_cache(plan_), max_added_vector(device_),
                [&](auto dims, auto width, Grid grid, Schedule schedule) {
                  launch(CudaDevice::of(device_), grid,
                         scatter_gradients<dims(), width(), Matrix<const float>>, view(), schedule,
                         inputs, gradients, table);
                });
}

void GridEncoding::forward_to_float16(const FusedGrid& grid, Matrix<const float> inputs,
                                      const HalfFeatures& features) const {
  if (shared_levels(inputs.rows) == view().level_count)
    return gather_in_shared(grid, inputs, features);
  const Schedule schedule = Schedule::of(view(), 2, inputs.rows, 1);
  launch(
      CudaDevice::of(device_), schedule.blocks(view()),
      view().dims == 2 ? gather_features<2, 2, HalfFeatures> : gather_features<3, 2, HalfFeatures>,
      view(), schedule, grid.table, inputs, features);
}

void GridEncoding::backward_from_float16(const FusedGrid& grid, Matrix<const float> inputs,
                                         const HalfFeatures& gradients) const {
  const int in_shared = shared_levels(inputs.rows);
  if (in_shared > 0) scatter_in_shared(grid, in_shared, inputs, gradients);
  with_constant<1, 2>(min(max_added_vector(device_), 2), [&](auto width) {
    Schedule schedule = Schedule::of(view(), width, inputs.rows, levels_in_cache(plan_));
    schedule.first_level = in_shared;
    launch(CudaDevice::of(device_), schedule.blocks(view()),
           view().dims == 2 ? scatter_gradients<2, width(), HalfFeatures>
                            : scatter_gradients<3, width(), HalfFeatures>,
           view(), schedule, inputs, gradients, grid.gradients);
  });
}

}  // namespace limn
