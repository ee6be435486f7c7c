// Runs a stage of the SSIM loss on the GPU, with both passes of its separable filter in one kernel.
#include "compute/fixed_order.cuh"
#include "losses/ssim_math.h"

namespace limn {
namespace {

constexpr int kThreads = 256;
// A thread filters this many rows together, so that they share its loads. More would not leave the
// widest window room in 48 kB of shared memory.
constexpr int kTileRows = 6;
// A column's sums take an odd number of floats, so that a warp's columns lie in different banks.
constexpr int kColumnPitch = 3 * kTileRows + 1;

// A block's part of the picture. It filters `span` columns down, and those hold the windows of
// `width` columns.
struct Tiling {
  int span;
  int width;
  int across;

  static Tiling of(const SsimJob& job) {
    const int span = job.halo() <= kThreads / 4 ? kThreads : 2 * kThreads;
    const int width = span - 2 * job.halo();
    return {span, width, divide_up(job.length, width)};
  }
};

using TileSums = std::array<std::array<float, 3>, kTileRows>;

// Filters one column for the rows from `top`.
template <SsimStage kStage>
__device__ TileSums filter_down(const SsimJob& job, int top, int column) {
  TileSums sums{};
  if (column < 0 || column >= job.length) return sums;
  // Row r of the tile meets each tap r input rows after row 0 does.
  std::array<float, kTileRows> taps{};
#pragma unroll 4
  for (int k = 0; k < 2 * job.radius + kTileRows; ++k) {
#pragma unroll
    for (int r = kTileRows - 1; r > 0; --r) taps[r] = taps[r - 1];
    const int y = top - job.radius + k;
    taps[0] = k <= 2 * job.radius ? job.taps[k] : 0;
    std::array<float, 3> inputs{};
    if (y >= 0 && y < job.height)
      inputs = ssim_inputs<kStage>(job, std::int64_t{y} * job.length + column, OneValue{});
#pragma unroll
    for (int r = 0; r < kTileRows; ++r) {
#pragma unroll
      for (int i = 0; i < 3; ++i) sums[r][i] += taps[r] * inputs[i];
    }
  }
  return sums;
}

// Block b adds its loss to losses[b * stride].
template <SsimStage kStage>
__global__ void __launch_bounds__(kThreads)
    filter_tiles(SsimJob job, Tiling tiling, float* losses, int stride) {
  extern __shared__ float columns[];
  const int left = blockIdx.x % tiling.across * tiling.width;
  const int top = blockIdx.x / tiling.across * kTileRows;
  wait_for_previous_kernel();
  for (int x = threadIdx.x; x < tiling.span; x += kThreads) {
    const TileSums sums = filter_down<kStage>(job, top, left - job.halo() + x);
#pragma unroll
    for (int i = 0; i < 3 * kTileRows; ++i) columns[x * kColumnPitch + i] = sums[i / 3][i % 3];
  }
  __syncthreads();

  float loss = 0;
  for (int x = threadIdx.x; x < tiling.width && left + x < job.length; x += kThreads) {
    TileSums sums{};
    for (int k = 0; k <= 2 * job.radius; ++k) {
      const float tap = job.taps[k];
      const float* column = columns + (x + k * job.channels) * kColumnPitch;
#pragma unroll
      for (int i = 0; i < 3 * kTileRows; ++i) sums[i / 3][i % 3] += tap * column[i];
    }
#pragma unroll
    for (int r = 0; r < kTileRows; ++r) {
      const std::int64_t at = std::int64_t{top + r} * job.length + left + x;
      if (top + r < job.height) loss += ssim_outputs<kStage>(job, at, sums[r], OneValue{});
    }
  }
  if constexpr (kStage == SsimStage::kCompare)
    add_block_sums<kThreads>(loss, losses + blockIdx.x * stride);
}

}  // namespace

void run_ssim_on_gpu(Device& device, SsimStage stage, const SsimJob& job, float* loss) {
  CudaDevice& gpu = CudaDevice::of(device);
  const Tiling tiling = Tiling::of(job);
  const Grid grid{std::int64_t{tiling.across} * divide_up(job.height, kTileRows), kThreads,
                  Start::kEarly, tiling.span * kColumnPitch * static_cast<int>(sizeof(float))};
  if (stage == SsimStage::kTarget)
    return launch(gpu, grid, filter_tiles<SsimStage::kTarget>, job, tiling, nullptr, 0);
  if (stage == SsimStage::kBackward)
    return launch(gpu, grid, filter_tiles<SsimStage::kBackward>, job, tiling, nullptr, 0);
  sum_over_blocks(gpu, grid.blocks, loss, [&](float* losses, int stride) {
    launch(gpu, grid, filter_tiles<SsimStage::kCompare>, job, tiling, losses, stride);
  });
}

}  // namespace limn
