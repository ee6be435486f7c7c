// The GPU kernels of the ray transform and its transpose.
#include "compute/launch.cuh"
#include "core/interpolation.h"
#include "operators/ray_math.h"

namespace limn {
namespace {

// The lanes of a warp take neighbouring rays or pixels. The warps of a block divide the lines of
// those rays, or the views of those pixels, and then add their sums in shared memory. So even a
// scan of few views fills the GPU.
constexpr int kWarps = 4;
constexpr int kRowsPerBlock = 4;

// A thread's column in the output, with its block's plane and its block's row or group of rows.
struct ThreadPosition {
  std::int64_t plane;
  int x;
  int y;

  __device__ ThreadPosition(int width, int rows) {
    const unsigned across = divide_up(width, kWarpSize);
    x = blockIdx.x % across * kWarpSize + lane_index();
    y = blockIdx.x / across % rows;
    plane = blockIdx.x / across / rows;
  }
};

template <typename View>
__global__ void __launch_bounds__(kWarps* kWarpSize) project_rays(RayPass<View> pass) {
  __shared__ float parts[kWarps][kWarpSize];
  const ThreadPosition at(pass.sinogram.width, pass.sinogram.height);
  wait_for_previous_kernel();
  const auto ray = pass.views[at.y].ray(static_cast<float>(at.x));
  parts[warp_index()][lane_index()] =
      pass.integrate(ray, ray.is_steep, at.plane, warp_index(), kWarps);
  __syncthreads();
  if (warp_index() > 0 || at.x >= pass.sinogram.width) return;
  float sum = 0;
#pragma unroll
  for (const auto& part : parts) sum += part[lane_index()];
  pass.result(pass.sinogram, at.plane, at.x, at.y) = sum;
}

// A thread takes a run of pixels down a column. It finds each ray that passes by the run only once.
template <typename View>
__global__ void __launch_bounds__(kWarps* kWarpSize) back_project_pixels(RayPass<View> pass) {
  static_assert(kRowsPerBlock == kWarps);
  __shared__ float parts[kWarps][kRowsPerBlock][kWarpSize];
  const ThreadPosition at(pass.picture.width, divide_up(pass.picture.height, kRowsPerBlock));
  wait_for_previous_kernel();
  float sums[kRowsPerBlock] = {};
  // Beyond the picture, a point might lie behind a fan's source.
  const auto x = static_cast<float>(min(at.x, pass.picture.width - 1));
  const auto top = static_cast<float>(at.y * kRowsPerBlock);
  const float bottom = min(top + (kRowsPerBlock - 1), static_cast<float>(pass.picture.height - 1));
  const auto last_bin = static_cast<float>(pass.sinogram.width - 1);
  for (int number = warp_index(); number < pass.sinogram.height; number += kWarps) {
    const View view = pass.views[number];
    const float ends[] = {view.bin(x, top), view.bin(x, bottom)};
    const float last = min(max(ends[0], ends[1]) + pass.footprint, last_bin);
    const FloorIndex before(clamp(min(ends[0], ends[1]) - pass.footprint, -1, last_bin));
    const float* value = before.in(pass.rows.line(at.plane, number) + 1);
    int listed = number * pass.sinogram.width + static_cast<int>(before.value()) + 1;
#pragma unroll 1
    for (float bin = before.value() + 1; bin <= last; ++bin) {
      const RayOffsets ray =
          std::is_same_v<View, FanView> ? pass.listed[listed++] : RayOffsets::of(view.ray(bin));
      const float own = ray.step * *value++;
      const float offset = ray.per_x * x + (ray.per_y * top + ray.start);
#pragma unroll
      for (int k = 0; k < kRowsPerBlock; ++k)
        sums[k] += hat(k == 0 ? offset : offset + k * ray.per_y) * own;
    }
  }
#pragma unroll
  for (int k = 0; k < kRowsPerBlock; ++k) parts[warp_index()][k][lane_index()] = sums[k];
  __syncthreads();
  // Each warp finishes one of the block's rows.
  const int y = at.y * kRowsPerBlock + warp_index();
  if (at.x >= pass.picture.width || y >= pass.picture.height) return;
  float sum = 0;
#pragma unroll
  for (const auto& part : parts) sum += part[warp_index()][lane_index()];
  pass.result(pass.picture, at.plane, at.x, y) = sum;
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
         grid_for(pass.planes, pass.picture.width, divide_up(pass.picture.height, kRowsPerBlock)),
         back_project_pixels<View>, pass);
}

template struct GpuRays<ParallelView>;
template struct GpuRays<FanView>;

}  // namespace limn
