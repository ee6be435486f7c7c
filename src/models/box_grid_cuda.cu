#include <cub/device/device_scan.cuh>

#include "compute/launch.cuh"
#include "models/box_grid.h"

namespace limn {
namespace {

constexpr int kThreads = 256;

__global__ void count_boxes(BoxGridShape shape, const Box* boxes, int count, int* totals,
                            int* ranks) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < count) ranks[i] = atomicAdd(&totals[shape.cell_of(boxes[i])], 1);
}

__global__ void file_boxes(BoxGridShape shape, const Box* boxes, int count, const int* starts,
                           const int* ranks, Box* sorted, int* indices) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i >= count) return;
  const int place = starts[shape.cell_of(boxes[i])] + ranks[i];
  sorted[place] = boxes[i];
  indices[place] = i;
}

}  // namespace

void BoxGrid::sort_on_gpu(BoxGridShape shape, std::span<const Box> boxes) {
  CudaDevice& gpu = CudaDevice::of(device_);
  const int count = static_cast<int>(boxes.size());
  const Grid grid{divide_up(count, kThreads), kThreads};
  std::size_t bytes = 0;
  const auto scan = [&](void* space) {
    check_cuda(cub::DeviceScan::ExclusiveSum(space, bytes, starts_.data(), starts_.data(),
                                             static_cast<int>(starts_.size()), gpu.stream()));
  };
  scan(nullptr);  // only reports the space that it needs
  scan_space_.resize(bytes);

  launch(gpu, grid, count_boxes, shape, boxes.data(), count, starts_.data(), ranks_.data());
  scan(scan_space_.data());
  launch(gpu, grid, file_boxes, shape, boxes.data(), count, starts_.data(), ranks_.data(),
         sorted_.data(), indices_.data());
}

}  // namespace limn
