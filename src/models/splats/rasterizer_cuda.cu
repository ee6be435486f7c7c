// The exact rasteriser's GPU kernels.
#include "models/binning/box_grid.cuh"
#include "models/splats/raster.cuh"

namespace limn {
namespace {

constexpr int kDrawWarps = 4;
constexpr int kGatherThreads = 256;

// Writes the first `room` pixels of a quad, or all four, `stride` floats apart. It uses vector
// stores where the pixels are contiguous and aligned.
template <int kChannels>
__device__ void store_quad(const Quad<kChannels>& quad, float* pixels, int stride, int room) {
  const auto value = [&](int i) { return quad.values[i % kChannels][i / kChannels]; };
  if (stride == kChannels && room >= kQuadPixels &&
      reinterpret_cast<std::uintptr_t>(pixels) % sizeof(float4) == 0) {
#pragma unroll
    for (int i = 0; i < kChannels; ++i)
      reinterpret_cast<float4*>(pixels)[i] = {value(4 * i), value(4 * i + 1), value(4 * i + 2),
                                              value(4 * i + 3)};
    return;
  }
#pragma unroll
  for (int i = 0; i < kQuadPixels * kChannels; ++i) {
    if (i / kChannels < room) pixels[i / kChannels * stride + i % kChannels] = value(i);
  }
}

// Each warp draws one tile.
template <typename Kind>
__global__ void __launch_bounds__(kDrawWarps* kWarpSize)
    draw_tiles(Pass pass, Color background, float* picture) {
  __shared__ ProjectedSplat<Kind> staged[kDrawWarps][kWarpSize];
  const Scene& scene = pass.scene;
  const Shape shape{scene.clip.width, scene.clip.height, pass.all_channels};
  const GpuTiling tiles(shape.width, shape.height);
  const int number = blockIdx.x * kDrawWarps + warp_index();
  if (number >= tiles.count()) return;
  const Box tile = tiles.box(number);

  TilePainter<Kind> painter(staged[warp_index()], scene.clip, tile);
  for_each_box_by_warp(pass.grid, tile, [&](bool touches, int index) {
    ProjectedSplat<Kind> projected{};
    if (touches) {
      projected = scene.projected<Kind>(index);
      touches = !Outline::of(projected.gaussian, scene.clip).narrow(tile).empty();
    }
    painter.paint(touches, projected);
  });

  if (painter.y >= shape.height) return;
  store_quad(painter.over(background),
             picture + shape.index(painter.x, painter.y) + pass.first_channel, shape.channels,
             shape.width - painter.x);
}

// Each block takes `per_block` splats that are consecutive in the grid's order, and divides its
// threads among them by area. But the first `singles` blocks take one each, because a block of the
// largest splats would run long after all the others.
template <typename Kind>
__global__ void __launch_bounds__(kGatherThreads)
    gather_moments(Pass pass, BlockedPicture gradient, int singles, int per_block, float* moments) {
  __shared__ Teams<kGatherThreads> teams;
  __shared__ QuadWalk<Kind> walks[kMaxJobs];
  __shared__ float slots[Kind::kSums][Teams<kGatherThreads>::kSumSlots];
  const Scene& scene = pass.scene;
  // The grid's order ends with the largest splats. It is read backwards, so that they start first.
  const int past_singles = static_cast<int>(blockIdx.x) - singles;
  const int first = past_singles < 0 ? blockIdx.x : singles + past_singles * per_block;
  const int place = scene.count - 1 - first - static_cast<int>(threadIdx.x);
  const bool has_job = threadIdx.x < (past_singles < 0 ? 1 : per_block) && place >= 0;
  const int index = has_job ? pass.grid.indices[place] : 0;
  if (warp_index() == 0) {
    QuadWalk<Kind> walk{};
    if (has_job) {
      walk = QuadWalk<Kind>::of(scene.projected<Kind>(index), scene.clip);
    }
    walks[lane_index()] = walk;
    teams.share(walk.items());
  }
  __syncthreads();

  const Team team = teams.mine();
  const QuadWalk<Kind> walk = walks[team.job];
  const auto* quads = reinterpret_cast<const Quad<Kind::kChannels>*>(gradient.values);
  Moments<float, Kind> sums = walk.gather(team, scene.clip, [&](int y, int quad) {
    return quads[y * gradient.layout.blocks_across + quad];
  });
  teams.contribute(team, sums, slots);
  __syncthreads();

  if (!has_job) return;
  teams.collect(lane_index(), slots, sums);
  pass.store(sums, index, moments);
}

}  // namespace

void draw_on_gpu(Device& device, const Pass& pass, Color background, float* picture) {
  const GpuTiling tiles(pass.scene.clip.width, pass.scene.clip.height);
  with_kind(pass.channels, pass.scene.has_waves, [&]<typename Kind>(Kind) {
    launch(CudaDevice::of(device), {divide_up(tiles.count(), kDrawWarps), kDrawWarps * kWarpSize},
           draw_tiles<Kind>, pass, background, picture);
  });
}

void gather_on_gpu(Device& device, const Pass& pass, const BlockedPicture& gradient,
                   float* moments) {
  CudaDevice& gpu = CudaDevice::of(device);
  const int count = pass.scene.count;
  constexpr int kBlocksPerMultiprocessor = 8;
  const int singles = min(count, kBlocksPerMultiprocessor / 2 * gpu.multiprocessors());
  const int per_block =
      clamp(count / (kBlocksPerMultiprocessor * gpu.multiprocessors()), 1, kMaxJobs);
  with_kind(pass.channels, pass.scene.has_waves, [&]<typename Kind>(Kind) {
    launch(gpu, {singles + divide_up(count - singles, per_block), kGatherThreads},
           gather_moments<Kind>, pass, gradient, singles, per_block, moments);
  });
}

}  // namespace limn
