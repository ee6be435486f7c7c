// The fused step on the GPU. It is two kernels, and uses no atomics on gradients.
//
// render_tiles draws each tile from its list of splats, compares it with the target, and stores the
// loss's gradient as a float16 pyramid. update_splats gathers each splat's moments from that
// pyramid, takes its Adam step, and appends it to the tile lists of the next step.
#include "compute/fixed_order.cuh"
#include "compute/load_balancer.cuh"
#include "models/splats/fused.h"
#include "models/splats/pyramid.cuh"

namespace limn {
namespace {

constexpr int kRenderWarps = 4;
constexpr int kRenderThreads = kRenderWarps * kWarpSize;
constexpr int kUpdateThreads = 256;
// The number of blocks of each kernel that should be resident on one multiprocessor.
constexpr int kResidentRenderBlocks = 6;
constexpr int kResidentUpdateBlocks = 4;
// After this many steps, tiles and splats are sorted by cost again, so that blocks finish together.
constexpr int kRebalanceInterval = 32;

// What the kernels keep between launches. The pointers are into the GPU's memory.
template <typename Kind>
struct Workspace {
  GpuTiling tiles;
  Loss loss;
  float max_code;
  const Quad<Kind::kChannels>* target;
  const Quad<1>* weights;           // null if all pixels weigh the same
  Quad<Kind::kChannels>* residual;  // null in a step that spawns nothing
  Float16Pyramid<Kind::kChannels> pyramid;
  ProjectedSplat<Kind>* projected_splats;
  // Each tile has a list of the rows that touch it. A length may exceed the capacity, in which case
  // the list is incomplete and is ignored.
  int* list_lengths;
  int* lists;
  int list_capacity;
  int* row_costs;  // the number of quads under each splat, for load balancing
  WorkOrder tile_order;
  WorkOrder row_order;

  [[nodiscard]] __device__ int* list(int tile) const {
    return lists + std::int64_t{tile} * list_capacity;
  }
};

// Draws the splats of one tile, and empties its list for the next step. The whole warp calls this.
template <typename Kind>
__device__ void paint_tile(const SplatFit& fit, const Workspace<Kind>& work, int tile,
                           TilePainter<Kind>& painter) {
  // Loads run one batch ahead of the drawing, to hide their latency. Entries past the end of a list
  // are stale, but they are valid rows.
  const int* list = work.list(tile) + lane_index();
  const int length = work.list_lengths[tile];
  ProjectedSplat<Kind> next = work.projected_splats[*list];
  // A tile whose list overflowed tests every splat. That is slower, and gives the same picture.
  const bool has_overflowed = length > work.list_capacity;
  const int end = has_overflowed ? fit.active_count : length;
  for (int first = 0; first < end; first += kWarpSize) {
    ProjectedSplat<Kind> projected = next;
    bool touches = first + lane_index() < end;
    if (has_overflowed) {
      projected = work.projected_splats[min(first + lane_index(), end - 1)];
      touches = touches &&
                !Outline::of(projected.gaussian, fit.clip).narrow(work.tiles.box(tile)).empty();
    } else if (first + kWarpSize + lane_index() < end) {
      next = work.projected_splats[list[first + kWarpSize]];
    }
    painter.paint(touches, projected);
  }
  __syncwarp();
  if (lane_index() == 0) work.list_lengths[tile] = 0;
}

// The loss at the four pixels of a quad.
template <int kChannels>
struct QuadMismatch {
  Quad<kChannels> gradient;
  Quad<kChannels> residual;
  ErrorSums<float> sums;

  // Only the first `inside` pixels of the quad lie in the picture.
  template <typename Formula>
  __device__ static QuadMismatch of(Formula formula, const Quad<kChannels>& drawn,
                                    const Quad<kChannels>& target, const Quad<1>& weights,
                                    int inside, float max_code) {
    QuadMismatch result;
#pragma unroll
    for (int k = 0; k < kQuadPixels; ++k) {
      const auto value = [&](int c) { return k < inside ? drawn.values[c][k] : 0.0F; };
      const float luminance = luminance_of(kChannels, value);
#pragma unroll
      for (int c = 0; c < kChannels; ++c) {
        const Mismatch<float> mismatch =
            compare(formula, LossInput<float>{value(c), target.values[c][k], luminance},
                    k < inside ? weights.values[0][k] : 0.0F, max_code);
        result.gradient.values[c][k] = clamp(mismatch.gradient, -kMaxGradient, kMaxGradient);
        result.residual.values[c][k] = mismatch.residual;
        result.sums += mismatch.sums;
      }
    }
    return result;
  }
};

// Each warp renders one tile. Block b adds its errors to totals[b * stride].
template <typename Kind>
__global__ void __launch_bounds__(kRenderThreads, kResidentRenderBlocks)
    render_tiles(SplatFit fit, Workspace<Kind> work, ErrorSums<float>* totals, int stride) {
  constexpr int kChannels = Kind::kChannels;
  __shared__ ProjectedSplat<Kind> staged[kRenderWarps][kWarpSize];
  const int tile = work.tile_order.job(warp_index());
  const bool has_tile = tile < work.tiles.count();
  TilePainter<Kind> painter(staged[warp_index()], fit.clip, work.tiles.box(has_tile ? tile : 0));
  const int index = painter.y * work.pyramid.quads_across(0) + painter.x / kQuadPixels;
  const Quad<kChannels> target = work.target[index];
  wait_for_previous_kernel();
  let_next_kernel_start();

  QuadMismatch<kChannels> mismatch;
  if (has_tile) {
    paint_tile(fit, work, tile, painter);
    const Quad<kChannels> drawn = painter.over(fit.background);
    const int inside = painter.y < fit.clip.height ? fit.clip.width - painter.x : 0;
    constexpr Quad<1> kUnitWeights{{{1, 1, 1, 1}}};
    if (work.loss.template is<L2>() && work.weights == nullptr && work.max_code > 0 &&
        inside >= kQuadPixels) {
      // This is the usual case. Its constant arguments let the compiler remove much of the formula.
      mismatch = mismatch.of(L2(), drawn, target, kUnitWeights, kQuadPixels, work.max_code);
    } else {
      const Quad<1> weights = work.weights != nullptr ? work.weights[index] : kUnitWeights;
      work.loss.visit([&](auto formula) {
        mismatch = mismatch.of(formula, drawn, target, weights, inside, work.max_code);
      });
    }
    work.pyramid.store(painter.x, painter.y, mismatch.gradient);
    if (work.residual != nullptr) work.residual[index] = mismatch.residual;
  }
  add_block_sums<kRenderThreads>(mismatch.sums, totals + blockIdx.x * stride);
}

// Splats are appended to a list in no fixed order, so a deterministic fit sorts each list.
__global__ void sort_lists(int tiles, const int* lengths, int* lists, int capacity) {
  const int tile = blockIdx.x * kRenderWarps + warp_index();
  if (tile < tiles && lengths[tile] <= capacity)
    sort_by_warp(lists + std::int64_t{tile} * capacity, lengths[tile]);
}

// Returns one row of a table of floats.
template <typename Record>
__device__ Record& record_at(float* table, int row) {
  // Declaring the alignment lets a row move in vector loads and stores, where its size allows.
  constexpr std::size_t kAlignment = sizeof(Record) % 16 == 0  ? 16
                                     : sizeof(Record) % 8 == 0 ? 8
                                                               : 4;
  return *static_cast<Record*>(
      __builtin_assume_aligned(reinterpret_cast<Record*>(table) + row, kAlignment));
}

// Projects a block's splats, and appends each to the lists of the tiles that it touches. Here and
// in the kernels below, each lane of the block's first warp owns one splat. The whole block calls
// this, and its threads are divided among the splats by their numbers of tiles.
template <typename Kind>
__device__ void append_to_tile_lists(const Workspace<Kind>& work, const Clip& clip, bool is_owner,
                                     int row, const SplatRow<float, Kind>& numbers) {
  __shared__ Teams<kUpdateThreads> teams;
  __shared__ Outline outlines[kMaxJobs];
  __shared__ int rows[kMaxJobs];
  if (warp_index() == 0) {
    int items = 0;
    if (is_owner) {
      const auto projected = project_splat<Kind>(splat_of<Kind>(numbers.data()));
      work.projected_splats[rows[lane_index()] = row] = projected;
      const Outline outline = outlines[lane_index()] = Outline::of(projected.gaussian, clip);
      if (!outline.box.empty())
        items =
            GpuTiling::tiles_of(outline.box).width() * GpuTiling::tiles_of(outline.box).height();
    }
    teams.share(items);
  }
  __syncthreads();
  let_next_kernel_start();

  const Team team = teams.mine();
  if (team.idle()) return;
  const Outline outline = outlines[team.job];
  const Box tiles = GpuTiling::tiles_of(outline.box);
  for_my_items(team, tiles.height(), tiles.width(), [&](int down, int across) {
    const int x = tiles.left + across;
    const int y = tiles.top + down;
    if (outline.narrow(GpuTiling::box(x, y)).empty()) return;
    const int tile = y * work.tiles.across + x;
    const int place = atomicAdd(&work.list_lengths[tile], 1);
    if (place < work.list_capacity) work.list(tile)[place] = rows[team.job];
  });
}

// Fills the tile lists for the first step.
template <typename Kind>
__global__ void __launch_bounds__(kUpdateThreads) bin_splats(SplatFit fit, Workspace<Kind> work) {
  const int row = work.row_order.job(lane_index());
  const bool is_owner = warp_index() == 0 && row < fit.active_count;
  SplatRow<float, Kind> splat{};
  if (is_owner) splat = record_at<decltype(splat)>(fit.parameters, row);
  append_to_tile_lists(work, fit.clip, is_owner, row, splat);
}

// The whole block gathers the moments of up to 32 splats, with its threads divided among them by
// area. The first warp then takes their Adam steps.
template <typename Kind>
__global__ void __launch_bounds__(kUpdateThreads, kResidentUpdateBlocks)
    update_splats(SplatFit fit, Workspace<Kind> work) {
  using Row = SplatRow<float, Kind>;
  using Stats = std::array<float, kStatFields>;
  __shared__ Teams<kUpdateThreads> teams;
  __shared__ QuadWalk<Kind> walks[kMaxJobs];
  __shared__ int levels[kMaxJobs];
  __shared__ SplatState<float, Kind> states[kMaxJobs];
  __shared__ float slots[Kind::kSums][Teams<kUpdateThreads>::kSumSlots];
  const int row = work.row_order.job(lane_index());
  const bool is_owner = warp_index() == 0 && row < fit.active_count;

  // Nothing before the wait depends on render_tiles, so this part overlaps that kernel.
  if (warp_index() == 0) {
    QuadWalk<Kind> walk{};
    int level = 0;
    if (is_owner) {
      const Row numbers = record_at<Row>(fit.parameters, row);
      states[lane_index()] = {numbers, record_at<Stats>(fit.stats, row),
                              record_at<Row>(fit.adam.means, row),
                              record_at<Row>(fit.adam.squares, row), fit.adam.ages[row]};
      const Splat<float, Kind> splat = splat_of<Kind>(numbers.data());
      level = static_cast<int>(pyramid_level<kGpuLevels, Kind>(splat, fit.clip, fit.use_pyramid,
                                                               fit.samples_per_detail));
      ProjectedSplat<Kind> projected = project_splat<Kind>(splat);
      projected.gaussian = at_level(projected.gaussian, level);
      walk = QuadWalk<Kind>::of(projected, at_level(fit.clip, level));
      work.row_costs[row] = walk.items();
    }
    walks[lane_index()] = walk;
    levels[lane_index()] = level;
    teams.share(walk.items());
  }
  __syncthreads();
  const Team team = teams.mine();
  const QuadWalk<Kind> walk = walks[team.job];
  const int level = levels[team.job];
  wait_for_previous_kernel();

  const Float16Quad<Kind::kChannels>* quads = work.pyramid.level_start(level);
  const int across = work.pyramid.quads_across(level);
  Moments<float, Kind> sums = walk.gather(team, fit.clip, [&](int y, int quad) {
    const Float16Quad<Kind::kChannels> loaded = quads[y * across + quad];
    return loaded.unpack();
  });
  sums[kSumWW] *= pixels_per_sample(level);
  const ErrorSums<float> errors = *fit.sums;
  teams.contribute(team, sums, slots);
  __syncthreads();

  SplatState<float, Kind> state{};
  if (is_owner) {
    state = states[lane_index()];
    teams.collect(lane_index(), slots, sums);
    state.update(sums, fit.adam.rule, AdaptiveStepParams::of(fit.step_params, errors));
    record_at<Row>(fit.parameters, row) = state.row;
    record_at<Stats>(fit.stats, row) = state.stats;
    record_at<Row>(fit.adam.means, row) = state.means;
    record_at<Row>(fit.adam.squares, row) = state.squares;
    fit.adam.ages[row] = state.adam_age;
  }
  append_to_tile_lists(work, fit.clip, is_owner, row, state.row);
}

template <typename Kind>
class GpuKernels final : public FusedSplatKernels {
 public:
  GpuKernels(CudaDevice& gpu, const Objective& objective, int count)
      : gpu_(gpu),
        objective_(gpu, objective, gpu_blocks),
        tiles_(objective.shape.width, objective.shape.height),
        residual_(gpu, static_cast<std::size_t>(tiles_.count()) * kWarpSize),
        pyramid_(gpu, static_cast<std::size_t>(tiles_.count()) *
                          Float16Pyramid<Kind::kChannels>::kQuadsPerTile),
        projected_splats_(gpu, count),
        list_lengths_(gpu, tiles_.count()),
        lists_(gpu, static_cast<std::size_t>(tiles_.count()) * list_capacity(count)),
        row_costs_(gpu, count),
        tile_balancer_(gpu),
        row_balancer_(gpu),
        work_{tiles_,
              objective.loss,
              objective.levels,
              reinterpret_cast<const Quad<Kind::kChannels>*>(objective_.target.data()),
              reinterpret_cast<const Quad<1>*>(objective_.weights.data()),
              nullptr,
              {tiles_, pyramid_.data()},
              projected_splats_.data(),
              list_lengths_.data(),
              lists_.data(),
              list_capacity(count),
              row_costs_.data(),
              {},
              {}} {}

  void prepare(const SplatFit& fit) override {
    list_lengths_.zero();
    work_.tile_order = work_.row_order = {};
    steps_ = 0;
    launch(gpu_, {blocks(fit), kUpdateThreads}, bin_splats<Kind>, fit, work_);
  }

  Residual render(const SplatFit& fit, bool wants_residual) override {
    work_.residual = wants_residual ? residual_.data() : nullptr;
    const int groups = divide_up(tiles_.count(), kRenderWarps);
    if (gpu_.is_deterministic()) {
      launch(gpu_, {groups, kRenderThreads}, sort_lists, tiles_.count(), work_.list_lengths,
             work_.lists, work_.list_capacity);
    }
    const bool rebalances = ++steps_ % kRebalanceInterval == 0 && !gpu_.is_deterministic();
    if (rebalances) {
      work_.tile_order = tile_balancer_.order_jobs(list_lengths_.span());
      work_.row_order = row_balancer_.order_jobs(row_costs_.span().first(fit.active_count));
    }
    sum_over_blocks(gpu_, groups, fit.sums, [&](ErrorSums<float>* totals, int stride) {
      launch(gpu_, {groups, kRenderThreads, rebalances ? Start::kInOrder : Start::kEarly},
             render_tiles<Kind>, fit, work_, totals, stride);
    });
    return {reinterpret_cast<const float*>(residual_.data()), objective_.layout};
  }

  void update(const SplatFit& fit, bool after_refine) override {
    // The kernel reads its splats before it waits, so it must not overlap the one that spawns them.
    const Start start = after_refine ? Start::kInOrder : Start::kEarly;
    launch(gpu_, {blocks(fit), kUpdateThreads, start}, update_splats<Kind>, fit, work_);
  }

 private:
  // The capacity is several times what the busiest tile of a photograph needs.
  [[nodiscard]] int list_capacity(int count) const {
    constexpr int kBaseCapacity = 256;
    constexpr int kTilesPerSplat = 24;
    const int wanted =
        min(kBaseCapacity + kTilesPerSplat * divide_up(count, tiles_.count()), count);
    return divide_up(wanted, kWarpSize) * kWarpSize;
  }
  [[nodiscard]] int blocks(const SplatFit& fit) const {
    return blocks_for_splats(fit.active_count, kResidentUpdateBlocks * gpu_.multiprocessors());
  }

  CudaDevice& gpu_;
  BlockedObjective objective_;
  GpuTiling tiles_;
  Buffer<Quad<Kind::kChannels>> residual_;
  Buffer<Float16Quad<Kind::kChannels>> pyramid_;
  Buffer<ProjectedSplat<Kind>> projected_splats_;
  Buffer<int> list_lengths_;
  Buffer<int> lists_;
  Buffer<int> row_costs_;
  LoadBalancer tile_balancer_;
  LoadBalancer row_balancer_;
  int steps_ = 0;
  Workspace<Kind> work_;
};

}  // namespace

std::unique_ptr<FusedSplatKernels> make_gpu_kernels(Device& device, const Objective& objective,
                                                    int count, bool waves) {
  return with_kind(objective.shape.channels, waves,
                   [&]<typename Kind>(Kind) -> std::unique_ptr<FusedSplatKernels> {
                     return std::make_unique<GpuKernels<Kind>>(CudaDevice::of(device), objective,
                                                               count);
                   });
}

}  // namespace limn
