// A grid's forward and backward passes at many scattered points, through shared memory.
//
// Each scattered access to the L2 cache takes a request of its own, and their number limits the
// other kernels. Here a block holds one level's table in shared memory, and takes a long run of the
// points through that level alone. So it reads or adds to each entry in the cache only once.
#include <cuda_fp16.h>

#include <algorithm>

#include "models/field/encodings/grid.h"
#include "models/field/encodings/grid_points.cuh"

namespace limn {
namespace {

constexpr int kSharedThreads = 1024;
// A thread loads this many values before it uses any.
constexpr int kLoadsInFlight = 4;

// What both kernels work on. The points are divided into `runs`, and each has its own blocks.
struct SharedGridWork {
  FusedGrid grid;
  Matrix<const float> inputs;
  HalfFeatures features;
  int runs;
  int capacity;  // the words that a block holds

  // Calls `visit(row, load(row))` for this thread's points in the block's run.
  template <typename Load, typename Visit>
  __device__ void for_own_points(Load load, Visit visit) const {
    const auto rows = static_cast<int>(inputs.rows);
    const int length = divide_up(divide_up(rows, runs), kWarpSize) * kWarpSize;
    const int start = static_cast<int>(blockIdx.x) % runs * length;
    const int end = min(start + length, rows);
    for (int first = start + threadIdx.x; first < end; first += kLoadsInFlight * kSharedThreads) {
      decltype(load(0)) loaded[kLoadsInFlight];
#pragma unroll
      for (int k = 0; k < kLoadsInFlight; ++k)
        loaded[k] = load(min(first + k * kSharedThreads, end - 1));
#pragma unroll
      for (int k = 0; k < kLoadsInFlight; ++k) {
        if (first + k * kSharedThreads < end) visit(first + k * kSharedThreads, loaded[k]);
      }
    }
  }

  template <int kDims>
  [[nodiscard]] __device__ std::array<float, kDims> point(int row) const {
    std::array<float, kDims> coordinates;
#pragma unroll
    for (int axis = 0; axis < kDims; ++axis) coordinates[axis] = inputs(row, axis);
    return coordinates;
  }

  // Calls `visit(entry, weight)` for each corner of a point's cell. The weights sum to `total`.
  template <std::size_t kDims, typename Entry, typename Visit>
  __device__ void for_corners(const std::array<float, kDims>& coordinates, float scale, Entry entry,
                              float total, Visit visit) const {
    GridPlace places[3] = {};
#pragma unroll
    for (int axis = 0; axis < kDims; ++axis)
      places[axis] = grid.view.locate(GridView::limited(coordinates[axis]), scale);
#pragma unroll
    for (int corner = 0; corner < 1 << kDims; ++corner)
      visit(entry_at_corner(entry, places, corner),
            weighted_at_corner<kDims>(total, places, corner));
  }
};

// Some adjacent features in float16.
template <int kCount>
struct alignas(kCount * sizeof(__half)) HeldFeatures {
  __half values[kCount];
};

// A block looks up kCount features, in a float16 copy of their level. It takes a pair if its shared
// memory allows, and otherwise one.
template <int kDims, int kCount>
__global__ void __launch_bounds__(kSharedThreads)
    gather_from_shared(const __grid_constant__ SharedGridWork work) {
  using Held = HeldFeatures<kCount>;
  extern __shared__ int held_words[];
  auto* held = reinterpret_cast<Held*>(held_words);
  const int column = blockIdx.x / work.runs * kCount;
  const int in_pair = kCount == 2 ? 0 : column % 2;
  const GridPair pair(work.grid, column / 2);
  const auto rounded = [](const float* values) {
    Held result;
#pragma unroll
    for (int f = 0; f < kCount; ++f) result.values[f] = values[f];
    return result;
  };
  wait_for_previous_kernel();
#pragma unroll 8
  for (std::uint32_t entry = threadIdx.x; entry < pair.level.entries; entry += kSharedThreads) {
    const float2 both = __ldg(reinterpret_cast<const float2*>(pair.in(work.grid.table, entry)));
    const float wanted[] = {in_pair == 0 ? both.x : both.y, both.y};
    held[entry] = rounded(wanted);
  }
  __syncthreads();
  pair.with_indexing([&](auto entry) {
    work.for_own_points(
        [&](int row) { return work.point<kDims>(row); },
        [&](int row, const auto& point) {
          float sums[kCount] = {};
          work.for_corners(point, pair.level.scale, entry, 1, [&](std::uint32_t at, float weight) {
            const Held corner = held[at];
#pragma unroll
            for (int f = 0; f < kCount; ++f) sums[f] += weight * __half2float(corner.values[f]);
          });
          reinterpret_cast<Held*>(&work.features.at(row, column / 2))[in_pair] = rounded(sums);
        });
  });
}

// A block sums the gradients of one feature, for as many of its level's entries as it can hold.
//
// Shared memory adds only integers in a single instruction, so the sums are in fixed point. No sum
// can exceed that of all the gradients' magnitudes, which therefore sets the unit.
template <int kDims>
__global__ void __launch_bounds__(kSharedThreads)
    scatter_through_shared(const __grid_constant__ SharedGridWork work, int columns) {
  extern __shared__ int held_words[];
  constexpr float kLargestSum = 0x1.fp30F;
  const int column = blockIdx.x / work.runs % columns;
  const GridPair pair(work.grid, column / 2);
  const std::uint32_t first = blockIdx.x / work.runs / columns * work.capacity;
  wait_for_previous_kernel();
  if (first >= pair.level.entries) return;
  const std::uint32_t count = min(pair.level.entries - first, work.capacity);
  const auto gradient_at = [&](int row) {
    return reinterpret_cast<const __half*>(&work.features.at(row, column / 2))[column % 2];
  };

  float magnitudes = 0;
  work.for_own_points(gradient_at, [&](int, __half own) { magnitudes += abs(__half2float(own)); });
  magnitudes = warp_sum(magnitudes);
  if (lane_index() == 0) held_words[warp_index()] = __float_as_int(magnitudes);
  __syncthreads();
  magnitudes = warp_sum(__int_as_float(held_words[lane_index()]));
  // The network has reported any gradient that is not finite.
  if (!(magnitudes > 0 && magnitudes < INFINITY)) return;
  __syncthreads();
  for (std::uint32_t i = threadIdx.x; i < count; i += kSharedThreads) held_words[i] = 0;
  __syncthreads();

  const float units = kLargestSum / magnitudes;
  pair.with_indexing([&](auto entry) {
    work.for_own_points(
        [&](int row) { return std::pair(work.point<kDims>(row), gradient_at(row)); },
        [&](int, const auto& own) {
          work.for_corners(own.first, pair.level.scale, entry, units * __half2float(own.second),
                           [&](std::uint32_t at, float part) {
                             if (at - first < count)
                               atomicAdd(&held_words[at - first], __float2int_rn(part));
                           });
        });
  });
  __syncthreads();

  const float factor = work.features.remaining_factor() / units;
  for (std::uint32_t i = threadIdx.x; i < count; i += kSharedThreads) {
    if (held_words[i] != 0) {
      atomicAdd(pair.in(work.grid.gradients, first + i) + column % 2,
                factor * static_cast<float>(held_words[i]));
    }
  }
}

// A word holds one sum, or two features.
int words_in_block(const CudaDevice& gpu) { return gpu.block_shared_bytes() / sizeof(int); }

// Launches `jobs` blocks for each run of points, with enough runs to fill the GPU once.
template <typename Kernel, typename... Arguments>
void launch_in_runs(CudaDevice& gpu, Kernel kernel, int jobs, SharedGridWork work,
                    Arguments... arguments) {
  check_cuda(cudaSetDevice(gpu.ordinal()));
  check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  gpu.block_shared_bytes()));
  work.runs = max(gpu.multiprocessors() / jobs, 1);
  const int bytes = max(work.capacity, kWarpSize) * sizeof(int);
  launch(gpu, {jobs * work.runs, kSharedThreads, Start::kEarly, bytes}, kernel, work, arguments...);
}

}  // namespace

int GridEncoding::shared_levels(std::int64_t points) const {
  // With fewer points, loading the tables takes longer than the lookups that it saves.
  constexpr int kMinPoints = 1 << 16;
  if (points < kMinPoints) return 0;
  // A level may be divided between two blocks. With more, it is faster through the cache.
  const std::uint32_t max_entries = 2 * words_in_block(CudaDevice::of(device_));
  const auto larger = std::ranges::find_if(
      plan_.levels, [&](const GridLevel& level) { return level.entries > max_entries; });
  return static_cast<int>(larger - plan_.levels.begin());
}

int GridEncoding::largest_table(int levels) const {
  std::uint32_t entries = 0;
  for (int level = 0; level < levels; ++level) entries = max(entries, plan_.levels[level].entries);
  return static_cast<int>(entries);
}

void GridEncoding::gather_in_shared(const FusedGrid& grid, Matrix<const float> inputs,
                                    const HalfFeatures& features) const {
  CudaDevice& gpu = CudaDevice::of(device_);
  const int entries = largest_table(view().level_count);
  with_constant<1, 2>(entries <= words_in_block(gpu) ? 2 : 1, [&](auto count) {
    launch_in_runs(
        gpu, view().dims == 2 ? gather_from_shared<2, count()> : gather_from_shared<3, count()>,
        width() / count(), {grid, inputs, features, 0, divide_up(entries * count(), 2)});
  });
}

void GridEncoding::scatter_in_shared(const FusedGrid& grid, int levels, Matrix<const float> inputs,
                                     const HalfFeatures& gradients) const {
  CudaDevice& gpu = CudaDevice::of(device_);
  const int parts = divide_up(largest_table(levels), words_in_block(gpu));
  const int columns = levels * view().features;
  launch_in_runs(gpu, view().dims == 2 ? scatter_through_shared<2> : scatter_through_shared<3>,
                 columns * parts,
                 {grid, inputs, gradients, 0, divide_up(largest_table(levels), parts)}, columns);
}

}  // namespace limn
