// A step is two kernels, with no atomics on gradients. render_tiles draws, compares and leaves the
// gradient as a half-precision pyramid. update_splats sums it under each splat, takes the Adam
// step, and enters the splat in the tile lists of the next step.
#include <cuda_fp16.h>

#include "compute/fixed_order.cuh"
#include "models/splats/fused.h"
#include "models/splats/pyramid_math.h"
#include "models/splats/raster.cuh"

namespace limn {
namespace {

constexpr int kRenderWarps = 4;
constexpr int kRenderThreads = kRenderWarps * kWarpSize;
constexpr int kUpdateThreads = 256;
constexpr int kUpdateBlocksAtOnce = 4;  // on a multiprocessor

// Two halves in a word. nvcc moves plain words as vectors, and __half2 one by one.
using HalfPair = std::uint32_t;

__device__ HalfPair narrow(float first, float second) {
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
constexpr float kMaxGradient = 4000;

// The pointers are into the GPU's memory.
template <int kChannels>
struct Workspace {
  GpuTiling tiles;
  Loss loss;
  float levels;
  const Quad<kChannels>* target;
  const Quad<1>* weights;     // or null
  Quad<kChannels>* residual;  // null when it is not wanted
  HalfQuad<kChannels>* pyramid;
  Sprite<kChannels>* sprites;
  int* list_lengths;  // for each tile; may pass the capacity, and the list is then ignored
  int* lists;
  int list_capacity;

  [[nodiscard]] __device__ int quads_across(int level) const {
    return tiles.across * (kQuadsAcrossTile >> level);
  }
  [[nodiscard]] __device__ HalfQuad<kChannels>* level_start(int level) const {
    return pyramid + tiles.count() * (level == 0   ? 0
                                      : level == 1 ? kWarpSize
                                                   : kWarpSize + kWarpSize / 4);
  }
  [[nodiscard]] __device__ int* list(int tile) const {
    return lists + std::int64_t{tile} * list_capacity;
  }
};

template <int kChannels, bool kBoxed>
__device__ void paint_tile(const Workspace<kChannels>& work, int tile, int alive,
                           TilePainter<kChannels, kBoxed>& painter) {
  // Loads run a batch ahead of the painting. Entries past a list's end are stale but valid.
  const int* list = work.list(tile) + lane_index();
  const int length = work.list_lengths[tile];
  Sprite<kChannels> next = work.sprites[*list];
  if (length <= work.list_capacity) {
    for (int first = 0; first < length; first += kWarpSize) {
      const Sprite<kChannels> sprite = next;
      if (first + kWarpSize + lane_index() < length) next = work.sprites[list[first + kWarpSize]];
      painter.paint(first + lane_index() < length, sprite);
    }
  } else {  // A crowded tile looks through every splat: slower, and just as right.
    for (int first = 0; first < alive; first += kWarpSize) {
      next = work.sprites[min(first + lane_index(), alive - 1)];
      const Box part = Outline::of(next.gaussian, painter.clip).narrow(work.tiles.box(tile));
      painter.paint(first + lane_index() < alive && !part.empty(), next);
    }
  }
  __syncwarp();
  if (lane_index() == 0) work.list_lengths[tile] = 0;
}

template <int kChannels>
__device__ void store_pyramid(const Workspace<kChannels>& work, int x, int y,
                              const Quad<kChannels>& gradient) {
  const auto quad_at = [&](int level) {
    return work.level_start(level) + (y >> level) * work.quads_across(level) + (x >> (level + 2));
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
    if (y % 4 == 1) reinterpret_cast<__half*>(quad_at(2)->pairs[c])[x / 4 % 4] = __float2half(all);
  }
  *quad_at(0) = finest;
}

// A warp to a tile. A block's tiles lie far apart, so that busy regions spread over the GPU.
template <int kChannels, bool kBoxed>
__global__ void __launch_bounds__(kRenderThreads, 6)
    render_tiles(SplatFit fit, Workspace<kChannels> work, ErrorSums<float>* totals, int stride) {
  __shared__ Sprite<kChannels> staged[kRenderWarps][kWarpSize];
  const int tile = blockIdx.x + warp_index() * gridDim.x;
  const bool has_tile = tile < work.tiles.count();
  TilePainter<kChannels, kBoxed> painter(staged[warp_index()], fit.clip,
                                         work.tiles.box(has_tile ? tile : 0), fit.background);
  const int index = painter.y * work.quads_across(0) + painter.x / kQuadPixels;
  const Quad<kChannels> target = work.target[index];
  wait_for_previous_kernel();
  let_next_kernel_start();

  ErrorSums<float> sums;
  if (has_tile) {
    paint_tile(work, tile, fit.alive, painter);
    const Quad<1> weights = work.weights != nullptr ? work.weights[index] : Quad<1>{{{1, 1, 1, 1}}};
    Quad<kChannels> gradient;
    Quad<kChannels> residual;
    work.loss.visit([&](auto formula) {
#pragma unroll
      for (int k = 0; k < kQuadPixels; ++k) {
        const bool inside = painter.x + k < fit.clip.width && painter.y < fit.clip.height;
        const auto drawn = [&](int c) { return inside ? painter.quad.values[c][k] : 0.0F; };
        const float luminance = luminance_of(kChannels, drawn);
#pragma unroll
        for (int c = 0; c < kChannels; ++c) {
          const Mismatch<float> mismatch =
              compare(formula, LossInput<float>{drawn(c), target.values[c][k], luminance},
                      inside ? weights.values[0][k] : 0.0F, work.levels);
          gradient.values[c][k] = clamp(mismatch.gradient, -kMaxGradient, kMaxGradient);
          residual.values[c][k] = mismatch.residual;
          sums += mismatch.sums;
        }
      }
    });
    store_pyramid(work, painter.x, painter.y, gradient);
    if (work.residual != nullptr) work.residual[index] = residual;
  }
  add_block_sums<kRenderThreads>(sums, totals + blockIdx.x * stride);
}

// Splats enter a list in no fixed order.
__global__ void sort_lists(int tiles, const int* lengths, int* lists, int capacity) {
  const int tile = blockIdx.x * kRenderWarps + warp_index();
  if (tile < tiles && lengths[tile] <= capacity)
    sort_by_warp(lists + std::int64_t{tile} * capacity, lengths[tile]);
}

// In both kernels below, lane j of a block's first warp owns one splat. Its rows lie far apart, so
// that the old and large splats spread over the blocks.
__device__ int row_of_job(int job) { return blockIdx.x + job * gridDim.x; }

template <typename Record>
__device__ Record& record_at(float* table, int row) {
  // Whole rows move as vectors where their size allows.
  constexpr std::size_t kAlignment = sizeof(Record) % 16 == 0  ? 16
                                     : sizeof(Record) % 8 == 0 ? 8
                                                               : 4;
  return *static_cast<Record*>(
      __builtin_assume_aligned(reinterpret_cast<Record*>(table) + row, kAlignment));
}

// Writes the owners' sprites and enters them in the lists of their tiles. The whole block calls it.
template <int kChannels>
__device__ void enlist(const Workspace<kChannels>& work, const Clip& clip, bool is_owner,
                       const SplatRow<float, kChannels>& splat) {
  __shared__ Teams<kUpdateThreads> teams;
  __shared__ Outline outlines[kMaxJobs];
  const auto tiles_of = [](const Box& box) {
    return Box{box.left / GpuTiling::kWidth, box.top / GpuTiling::kHeight,
               box.right / GpuTiling::kWidth, box.bottom / GpuTiling::kHeight};
  };
  if (warp_index() == 0) {
    int items = 0;
    if (is_owner) {
      const auto sprite = Sprite<kChannels>::of(gaussian_of(splat.data()), &splat[kColor]);
      work.sprites[row_of_job(lane_index())] = sprite;
      const Outline outline = outlines[lane_index()] = Outline::of(sprite.gaussian, clip);
      if (!outline.box.empty())
        items = tiles_of(outline.box).width() * tiles_of(outline.box).height();
    }
    teams.share(items);
  }
  __syncthreads();
  let_next_kernel_start();

  const Team team = teams.mine();
  if (team.idle()) return;
  const Outline outline = outlines[team.job];
  const Box tiles = tiles_of(outline.box);
  for_my_items(team, tiles.height(), tiles.width(), [&](int row, int column) {
    const int x = tiles.left + column;
    const int y = tiles.top + row;
    if (outline.narrow(GpuTiling::box(x, y)).empty()) return;
    const int tile = y * work.tiles.across + x;
    const int place = atomicAdd(&work.list_lengths[tile], 1);
    if (place < work.list_capacity) work.list(tile)[place] = row_of_job(team.job);
  });
}

template <int kChannels>
__global__ void __launch_bounds__(kUpdateThreads)
    enlist_splats(SplatFit fit, Workspace<kChannels> work) {
  const int row = row_of_job(lane_index());
  const bool is_owner = warp_index() == 0 && row < fit.alive;
  SplatRow<float, kChannels> splat{};
  if (is_owner) splat = record_at<decltype(splat)>(fit.parameters, row);
  enlist(work, fit.clip, is_owner, splat);
}

template <int kChannels>
__global__ void __launch_bounds__(kUpdateThreads, kUpdateBlocksAtOnce)
    update_splats(SplatFit fit, Workspace<kChannels> work) {
  using Row = SplatRow<float, kChannels>;
  using Memory = std::array<float, kMemoryFields>;
  __shared__ Teams<kUpdateThreads> teams;
  __shared__ Walk<kChannels> walks[kMaxJobs];
  __shared__ int levels[kMaxJobs];
  __shared__ SplatState<float, kChannels> states[kMaxJobs];
  __shared__ float slots[kSumColor + kChannels][Teams<kUpdateThreads>::kSumSlots];
  const int row = row_of_job(lane_index());
  const bool is_owner = warp_index() == 0 && row < fit.alive;

  // Nothing before the wait depends on the render.
  if (warp_index() == 0) {
    Walk<kChannels> walk{};
    int level = 0;
    if (is_owner) {
      const Row splat = record_at<Row>(fit.parameters, row);
      states[lane_index()] = {splat, record_at<Memory>(fit.memories, row),
                              record_at<Row>(fit.adam.means, row),
                              record_at<Row>(fit.adam.squares, row), fit.adam.ages[row]};
      const auto place =
          PyramidPlace::of(splat.data(), gaussian_of(splat.data()), fit.clip, fit.use_pyramid);
      walk = Walk<kChannels>::of(Sprite<kChannels>::of(place.gaussian, &splat[kColor]), place.clip);
      level = place.level;
    }
    walks[lane_index()] = walk;
    levels[lane_index()] = level;
    teams.share(walk.items());
  }
  __syncthreads();
  const Team team = teams.mine();
  const Walk<kChannels> walk = walks[team.job];
  const int level = levels[team.job];
  wait_for_previous_kernel();

  const HalfQuad<kChannels>* quads = work.level_start(level);
  const int across = work.quads_across(level);
  Moments<float, kChannels> sums = walk.gather(team, fit.clip.limit, [&](int y, int quad) {
    const HalfQuad<kChannels> loaded = quads[y * across + quad];
    return loaded.widen();
  });
  sums[kSumWW] *= pixels_per_sample(level);
  const ErrorSums<float> errors = *fit.sums;
  teams.contribute(team, sums, slots);
  __syncthreads();

  SplatState<float, kChannels> state{};
  if (is_owner) {
    state = states[lane_index()];
    teams.collect(lane_index(), slots, sums);
    state.update(sums, fit.adam.rule, Tempo::of(fit.pace, errors));
    record_at<Row>(fit.parameters, row) = state.splat;
    record_at<Memory>(fit.memories, row) = state.memory;
    record_at<Row>(fit.adam.means, row) = state.means;
    record_at<Row>(fit.adam.squares, row) = state.squares;
    fit.adam.ages[row] = state.adam_age;
  }
  enlist(work, fit.clip, is_owner, state.splat);
}

template <int kChannels>
class GpuKernels final : public FusedSplatKernels {
 public:
  GpuKernels(CudaDevice& gpu, const Objective& objective, int count)
      : gpu_(gpu),
        objective_(gpu, objective, gpu_blocks),
        tiles_(objective.shape.width, objective.shape.height),
        residual_(gpu, static_cast<std::size_t>(tiles_.count()) * kWarpSize),
        pyramid_(gpu, residual_.size() / 16 * (16 + 4 + 1)),
        sprites_(gpu, count),
        list_lengths_(gpu, tiles_.count()),
        lists_(gpu, static_cast<std::size_t>(tiles_.count()) * list_capacity(count)),
        work_{tiles_,
              objective.loss,
              objective.levels,
              reinterpret_cast<const Quad<kChannels>*>(objective_.target.data()),
              reinterpret_cast<const Quad<1>*>(objective_.weights.data()),
              nullptr,
              pyramid_.data(),
              sprites_.data(),
              list_lengths_.data(),
              lists_.data(),
              list_capacity(count)} {}

  void prepare(const SplatFit& fit) override {
    list_lengths_.zero();
    launch(gpu_, {blocks(fit), kUpdateThreads}, enlist_splats<kChannels>, fit, work_);
  }

  Residual render(const SplatFit& fit, bool wants_residual) override {
    work_.residual = wants_residual ? residual_.data() : nullptr;
    const bool boxed = fit.clip.dmax_x < fit.pace.width + kCentreMargin ||
                       fit.clip.dmax_y < fit.pace.height + kCentreMargin;
    const int groups = divide_up(tiles_.count(), kRenderWarps);
    if (gpu_.is_deterministic()) {
      launch(gpu_, {groups, kRenderThreads}, sort_lists, tiles_.count(), work_.list_lengths,
             work_.lists, work_.list_capacity);
    }
    const auto kernel = boxed ? render_tiles<kChannels, true> : render_tiles<kChannels, false>;
    sum_over_blocks(gpu_, groups, fit.sums, [&](ErrorSums<float>* totals, int stride) {
      launch(gpu_, {groups, kRenderThreads, Start::kEarly}, kernel, fit, work_, totals, stride);
    });
    return {reinterpret_cast<const float*>(residual_.data()), objective_.layout};
  }

  void update(const SplatFit& fit, bool after_births) override {
    // It reads its splats before it waits, and births write them.
    const Start start = after_births ? Start::kInOrder : Start::kEarly;
    launch(gpu_, {blocks(fit), kUpdateThreads, start}, update_splats<kChannels>, fit, work_);
  }

 private:
  // Several times what the busiest tile of a photograph needs.
  [[nodiscard]] int list_capacity(int count) const {
    const int wanted = min(256 + 24 * divide_up(count, tiles_.count()), count);
    return divide_up(wanted, kWarpSize) * kWarpSize;
  }
  [[nodiscard]] int blocks(const SplatFit& fit) const {
    return blocks_for_splats(fit.alive, kUpdateBlocksAtOnce * gpu_.multiprocessors());
  }

  CudaDevice& gpu_;
  BlockedObjective objective_;
  GpuTiling tiles_;
  Buffer<Quad<kChannels>> residual_;
  Buffer<HalfQuad<kChannels>> pyramid_;
  Buffer<Sprite<kChannels>> sprites_;
  Buffer<int> list_lengths_;
  Buffer<int> lists_;
  Workspace<kChannels> work_;
};

}  // namespace

std::unique_ptr<FusedSplatKernels> make_gpu_kernels(Device& device, const Objective& objective,
                                                    int count) {
  return with_channels(
      objective.shape.channels, [&](auto channels) -> std::unique_ptr<FusedSplatKernels> {
        return std::make_unique<GpuKernels<channels()>>(CudaDevice::of(device), objective, count);
      });
}

}  // namespace limn
