// The CPU kernels of the ray transform and its transpose. Each SIMD lane takes one ray or pixel.
#include "compute/simd.h"
#include "operators/ray_math.h"

namespace limn {
namespace {

// Writes a vector of results from column `left` on, and leaves out the lanes past the row's end.
template <typename View>
void store(const RayPass<View>& pass, const Shape& shape, std::int64_t plane, int left, int y,
           Lanes sums) {
  float values[kLanes];
  sums.store(values);
  float* to = &pass.result(shape, plane, left, y);
  for (int i = 0; i < min(shape.width - left, kLanes); ++i) to[i * shape.channels] = values[i];
}

}  // namespace

template <VectorSet kSet, typename View>
LIMN_SIMD_ENTRY void RaySimd<kSet, View>::project(const RayPass<View>& pass, std::int64_t plane,
                                                  int view) {
  for (int first = 0; first < pass.sinogram.width; first += kLanes) {
    const auto rays = pass.views[view].ray(counting_from(first));
    // One vector of a fan's rays may hold both steep and shallow ones.
    const Lanes steep = select(rays.is_steep, Lanes(1.0F), Lanes(0.0F));
    Lanes sums;
    if ((steep > 0.0F).any()) sums = pass.integrate(rays, true, plane, 0, 1);
    if ((steep < 1.0F).any())
      sums = select(steep < 1.0F, pass.integrate(rays, false, plane, 0, 1), sums);
    store(pass, pass.sinogram, plane, first, view, sums);
  }
}

template <VectorSet kSet, typename View>
LIMN_SIMD_ENTRY void RaySimd<kSet, View>::back_project(const RayPass<View>& pass,
                                                       std::int64_t plane, int y) {
  // This many vectors of pixels read each view's row while it is in the cache.
  constexpr int kVectors = 8;
  for (int left = 0; left < pass.picture.width; left += kVectors * kLanes) {
    const int vectors = min(divide_up(pass.picture.width - left, kLanes), kVectors);
    Lanes sums[kVectors];
    for (int number = 0; number < pass.sinogram.height; ++number) {
      const View view = pass.views[number];
      const float* line = pass.rows.line(plane, number);
      for (int i = 0; i < vectors; ++i) {
        sums[i] += pass.back_project_view(view, line, counting_from(left + i * kLanes),
                                          Lanes(static_cast<float>(y)));
      }
    }
    for (int i = 0; i < vectors; ++i)
      store(pass, pass.picture, plane, left + i * kLanes, y, sums[i]);
  }
}

template struct RaySimd<kThisVectorSet, ParallelView>;
template struct RaySimd<kThisVectorSet, FanView>;

}  // namespace limn
