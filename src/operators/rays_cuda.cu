#include "compute/launch.cuh"
#include "operators/ray_math.h"

namespace limn {
namespace {

// A warp takes neighbouring rays or pixels. The warps of a block share the lines of those rays, or
// the views of those pixels, so that a scan of few views still fills the GPU.
constexpr int kWarps = 4;
constexpr int kRowsEach = 4;

struct BlockPlace {
  std::int64_t plane;
  int x;
  int y;

  __device__ BlockPlace(int width, int rows) {
    const unsigned across = divide_up(width, kWarpSize);
    x = blockIdx.x % across * kWarpSize + lane_index();
    y = blockIdx.x / across % rows;
    plane = blockIdx.x / across / rows;
  }
};

template <typename View>
__global__ void __launch_bounds__(kWarps* kWarpSize) project_rays(RayPass<View> pass) {
  __shared__ float parts[kWarps][kWarpSize];
  const BlockPlace place(pass.sinogram.width, pass.sinogram.height);
  wait_for_previous_kernel();
  const auto ray = pass.views[place.y].ray(static_cast<float>(place.x));
  parts[warp_index()][lane_index()] =
      pass.integrate(ray, ray.is_steep, place.plane, warp_index(), kWarps);
  __syncthreads();
  if (warp_index() > 0 || place.x >= pass.sinogram.width) return;
  float sum = 0;
#pragma unroll
  for (const auto& part : parts) sum += part[lane_index()];
  pass.result(pass.sinogram, place.plane, place.x, place.y) = sum;
}

template <typename View, int kTaps>
__global__ void __launch_bounds__(kWarps* kWarpSize) back_project_pixels(RayPass<View> pass) {
  static_assert(kRowsEach == kWarps);
  __shared__ float parts[kWarps][kRowsEach][kWarpSize];
  const BlockPlace place(pass.picture.width, divide_up(pass.picture.height, kRowsEach));
  wait_for_previous_kernel();
  float sums[kRowsEach] = {};
  for (int number = warp_index(); number < pass.sinogram.height; number += kWarps) {
    const View view = pass.views[number];
    const float* line = pass.rows.line(place.plane, number);
#pragma unroll
    for (int k = 0; k < kRowsEach; ++k) {
      sums[k] += pass.template spread<kTaps>(view, line, static_cast<float>(place.x),
                                             static_cast<float>(place.y * kRowsEach + k));
    }
  }
#pragma unroll
  for (int k = 0; k < kRowsEach; ++k) parts[warp_index()][k][lane_index()] = sums[k];
  __syncthreads();
  const int y = place.y * kRowsEach + warp_index();
  if (place.x >= pass.picture.width || y >= pass.picture.height) return;
  float sum = 0;
#pragma unroll
  for (const auto& part : parts) sum += part[warp_index()][lane_index()];
  pass.result(pass.picture, place.plane, place.x, y) = sum;
}

Grid grid_for(std::int64_t planes, int width, int rows) {
  return {planes * rows * divide_up(width, kWarpSize), kWarps * kWarpSize, Start::kEarly};
}

}  // namespace

template <typename View>
void GpuRays<View>::project(Device& device, const RayPass<View>& pass) {
  launch(CudaDevice::of(device), grid_for(pass.planes, pass.sinogram.width, pass.sinogram.height),
         project_rays<View>, pass);
}

template <typename View>
void GpuRays<View>::back_project(Device& device, const RayPass<View>& pass) {
  launch(CudaDevice::of(device),
         grid_for(pass.planes, pass.picture.width, divide_up(pass.picture.height, kRowsEach)),
         pass.taps == 2 ? back_project_pixels<View, 2> : back_project_pixels<View, 0>, pass);
}

template struct GpuRays<ParallelView>;
template struct GpuRays<FanView>;

}  // namespace limn
