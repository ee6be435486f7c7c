#include "compute/launch.cuh"
#include "models/splats/population.h"

namespace limn {
namespace {

constexpr int kBirthThreads = 256;
constexpr int kBirthWarps = kBirthThreads / kWarpSize;
static_assert(kUsefulnessBins == 4 * kBirthThreads);

// Runs beside the kernel ahead of it, which draws and so leaves the memories alone.
__global__ void __launch_bounds__(kUsefulnessBins)
    count_usefulness(const float* memories, int alive, int* histogram, int* next_histogram) {
  __shared__ int bins[kUsefulnessBins];
  bins[threadIdx.x] = 0;
  __syncthreads();
  const int row = blockIdx.x * kUsefulnessBins + threadIdx.x;
  if (row < alive) {
    const int bin = usefulness_bin(memories + row * kMemoryFields);
    if (bin < kUsefulnessBins) atomicAdd(&bins[bin], 1);
  }
  __syncthreads();
  if (bins[threadIdx.x] > 0) atomicAdd(&histogram[threadIdx.x], bins[threadIdx.x]);
  if (blockIdx.x == 0) next_histogram[threadIdx.x] = 0;
  let_next_kernel_start();
  wait_for_previous_kernel();  // so that waiting for this kernel waits for both
}

// Every block works this out for itself, which is quicker than another launch.
__device__ Cull find_cull(const int* histogram, int moves) {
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

// The lanes try sites side by side, and the one with the best writes the splat.
template <int kChannels>
__device__ void give_birth_by_warp(int row, const Renewal& renewal, const Residual& residual,
                                   float* parameters, float* memories) {
  Site<kChannels> best{};
  best.score = -1;
  for (int attempt = lane_index(); attempt < renewal.tries(row); attempt += kWarpSize) {
    const auto site = Site<kChannels>::sample(residual, renewal, row, attempt);
    if (site.score > best.score) best = site;
  }
  float highest = best.score;
#pragma unroll
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    highest = max(highest, __shfl_xor_sync(kWholeWarp, highest, distance));
  }
  if (lane_index() == __ffs(__ballot_sync(kWholeWarp, best.score == highest)) - 1) {
    give_birth(best, residual, renewal, parameters + row * (kColor + kChannels),
               memories + row * kMemoryFields);
  }
}

// A block takes every gridDim.x-th row, which spreads the new rows at the end over all blocks.
template <int kChannels>
__global__ void __launch_bounds__(kBirthThreads)
    renew_rows(Renewal renewal, Residual residual, const int* histogram, float* parameters,
               float* memories, int* rows) {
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
  for (int i = warp_index(); i < birth_count; i += kBirthWarps) {
    give_birth_by_warp<kChannels>(births[i], renewal, residual, parameters, memories);
  }
}

}  // namespace

void Population::renew_on_gpu(const Renewal& renewal, const Residual& residual, float* parameters) {
  CudaDevice& gpu = CudaDevice::of(device_);
  int* histogram = histograms_.data() + histogram_half_ * kUsefulnessBins;
  if (renewal.moves > 0) {
    histogram_half_ = 1 - histogram_half_;
    launch(gpu, {divide_up(renewal.alive, kUsefulnessBins), kUsefulnessBins, Start::kEarly},
           count_usefulness, memories_.data(), renewal.alive, histogram,
           histograms_.data() + histogram_half_ * kUsefulnessBins);
  }
  const int blocks = max(divide_up(renewal.grown, kBirthThreads), 3 * gpu.multiprocessors());
  with_channels(picture_.channels, [&](auto channels) {
    launch(gpu, {blocks, kBirthThreads, Start::kEarly}, renew_rows<channels()>, renewal, residual,
           histogram, parameters, memories_.data(), rows_.data());
  });
}

}  // namespace limn
