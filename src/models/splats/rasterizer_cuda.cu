#include "models/box_grid.cuh"
#include "models/splats/raster.cuh"

namespace limn {
namespace {

constexpr int kDrawWarps = 4;
constexpr int kGatherThreads = 256;

template <int kChannels>
__global__ void __launch_bounds__(kDrawWarps* kWarpSize)
    draw_tiles(Pass pass, Color background, float* picture) {
  __shared__ Sprite<kChannels> staged[kDrawWarps][kWarpSize];
  const Scene& scene = pass.scene;
  const Shape shape{scene.clip.width, scene.clip.height, pass.all_channels};
  const GpuTiling tiles(shape.width, shape.height);
  const int number = blockIdx.x * kDrawWarps + warp_index();
  if (number >= tiles.count()) return;
  const Box tile = tiles.box(number);

  TilePainter<kChannels, true> painter(staged[warp_index()], scene.clip, tile, background);
  for_each_box_by_warp(pass.grid, tile, [&](bool touches, int index) {
    Sprite<kChannels> sprite;
    if (touches) {
      sprite = Sprite<kChannels>::of(scene.gaussians[index], scene.color(index));
      touches = !Outline::of(sprite.gaussian, scene.clip).narrow(tile).empty();
    }
    painter.paint(touches, sprite);
  });

  if (painter.y >= shape.height) return;
#pragma unroll
  for (int k = 0; k < kQuadPixels; ++k) {
    if (painter.x + k >= shape.width) return;
    float* pixel = picture + shape.index(painter.x + k, painter.y) + pass.first_channel;
#pragma unroll
    for (int c = 0; c < kChannels; ++c) pixel[c] = painter.quad.values[c][k];
  }
}

// A block takes `per_block` neighbours in the grid's order.
template <int kChannels>
__global__ void __launch_bounds__(kGatherThreads)
    gather_moments(Pass pass, BlockedPicture gradient, int per_block, float* moments) {
  __shared__ Teams<kGatherThreads> teams;
  __shared__ Walk<kChannels> walks[kMaxJobs];
  __shared__ float slots[kSumColor + kChannels][Teams<kGatherThreads>::kSumSlots];
  const Scene& scene = pass.scene;
  // The grid ends with its largest Gaussians, which should start first.
  const int place = scene.count - 1 - static_cast<int>(blockIdx.x * per_block + threadIdx.x);
  const bool has_job = threadIdx.x < per_block && place >= 0;
  const int index = has_job ? pass.grid.indices[place] : 0;
  if (warp_index() == 0) {
    Walk<kChannels> walk{};
    if (has_job) {
      walk = Walk<kChannels>::of(Sprite<kChannels>::of(scene.gaussians[index], scene.color(index)),
                                 scene.clip);
    }
    walks[lane_index()] = walk;
    teams.share(walk.items());
  }
  __syncthreads();

  const Team team = teams.mine();
  const Walk<kChannels> walk = walks[team.job];
  const auto* quads = reinterpret_cast<const Quad<kChannels>*>(gradient.values);
  Moments<float, kChannels> sums = walk.gather(team, scene.clip.limit, [&](int y, int quad) {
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
  with_channels(pass.channels, [&](auto channels) {
    launch(CudaDevice::of(device), {divide_up(tiles.count(), kDrawWarps), kDrawWarps * kWarpSize},
           draw_tiles<channels()>, pass, background, picture);
  });
}

void gather_on_gpu(Device& device, const Pass& pass, const BlockedPicture& gradient,
                   float* moments) {
  CudaDevice& gpu = CudaDevice::of(device);
  const int count = pass.scene.count;
  const int per_block = clamp(count / (8 * gpu.multiprocessors()), 1, kMaxJobs);
  with_channels(pass.channels, [&](auto channels) {
    launch(gpu, {divide_up(count, per_block), kGatherThreads}, gather_moments<channels()>, pass,
           gradient, per_block, moments);
  });
}

}  // namespace limn
