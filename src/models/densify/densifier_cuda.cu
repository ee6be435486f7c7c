// Builds the histogram of importance on the GPU.
#include "compute/launch.cuh"
#include "models/densify/densifier.h"

namespace limn {
namespace {

// Adds the active primitives to `histogram`, and clears `next_histogram` for the next call. This
// overlaps the previous kernel, unless that one writes the statistics.
__global__ void __launch_bounds__(kImportanceBins)
    count_importance(const float* stats, RefinePlan refine_plan, int* histogram,
                     int* next_histogram) {
  __shared__ int bins[kImportanceBins];
  bins[threadIdx.x] = 0;
  __syncthreads();
  const int row = blockIdx.x * kImportanceBins + threadIdx.x;
  if (row < refine_plan.active_count) {
    const int bin = importance_bin(stats + row * kStatFields, refine_plan);
    if (bin < kImportanceBins) atomicAdd(&bins[bin], 1);
  }
  __syncthreads();
  if (bins[threadIdx.x] > 0) atomicAdd(&histogram[threadIdx.x], bins[threadIdx.x]);
  if (blockIdx.x == 0) next_histogram[threadIdx.x] = 0;
  let_next_kernel_start();
  // The next kernel waits only for this one. Waiting here makes that cover the previous one too.
  wait_for_previous_kernel();
}

}  // namespace

const int* Densifier::count_importance_on_gpu(const RefinePlan& refine_plan) {
  int* histogram = histograms_.data() + histogram_half_ * kImportanceBins;
  if (refine_plan.relocations == 0) return histogram;
  histogram_half_ = 1 - histogram_half_;
  launch(CudaDevice::of(device_),
         {divide_up(refine_plan.active_count, kImportanceBins), kImportanceBins,
          refine_plan.follows_discount ? Start::kInOrder : Start::kEarly},
         count_importance, stats_.data(), refine_plan, histogram,
         histograms_.data() + histogram_half_ * kImportanceBins);
  return histogram;
}

}  // namespace limn
