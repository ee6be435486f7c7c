#include "compute/launch.cuh"
#include "models/population.h"

namespace limn {
namespace {

// Runs beside the kernel ahead of it, which must leave the memories alone.
__global__ void __launch_bounds__(kUsefulnessBins)
    count_usefulness(const float* memories, Renewal renewal, int* histogram, int* next_histogram) {
  __shared__ int bins[kUsefulnessBins];
  bins[threadIdx.x] = 0;
  __syncthreads();
  const int row = blockIdx.x * kUsefulnessBins + threadIdx.x;
  if (row < renewal.alive) {
    const int bin = usefulness_bin(memories + row * kMemoryFields, renewal);
    if (bin < kUsefulnessBins) atomicAdd(&bins[bin], 1);
  }
  __syncthreads();
  if (bins[threadIdx.x] > 0) atomicAdd(&histogram[threadIdx.x], bins[threadIdx.x]);
  if (blockIdx.x == 0) next_histogram[threadIdx.x] = 0;
  let_next_kernel_start();
  wait_for_previous_kernel();  // so that waiting for this kernel waits for both
}

}  // namespace

const int* Population::count_usefulness_on_gpu(const Renewal& renewal) {
  int* histogram = histograms_.data() + histogram_half_ * kUsefulnessBins;
  if (renewal.moves == 0) return histogram;
  histogram_half_ = 1 - histogram_half_;
  launch(CudaDevice::of(device_),
         {divide_up(renewal.alive, kUsefulnessBins), kUsefulnessBins, Start::kEarly},
         count_usefulness, memories_.data(), renewal, histogram,
         histograms_.data() + histogram_half_ * kUsefulnessBins);
  return histogram;
}

}  // namespace limn
