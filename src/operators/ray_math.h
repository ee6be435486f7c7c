// The maths of the ray transform, for the CPU and the GPU.
//
// The projector is Joseph's ("An Improved Algorithm for Reprojecting Rays through Pixel Images",
// 1982). A steep ray takes one sample from each row of the picture, by linear interpolation between
// the two nearest pixels. A shallow ray does the same with columns. Either is called a line here.
//
// The back-projector gathers for each pixel, so it needs no atomics. It computes its weights from
// the same expressions as the projector, so the two are exact transposes.
#pragma once

#include <cstdint>

#include "compute/vector_set.h"
#include "limn/device.h"
#include "limn/shape.h"

namespace limn {

// One ray, or a SIMD vector of them. It crosses line i of the picture at `start + i * slope`.
template <typename Real, typename Mask>
struct Ray {
  Mask is_steep;  // whether its lines are rows
  Real start;
  Real slope;
  Real step;  // its length from one line to the next

  [[nodiscard]] LIMN_HOST_DEVICE Real crossing(Real line) const {
    return multiply_add<Real>(line, slope, start);
  }
  // The weight of pixel (x, y) in this ray's integral.
  [[nodiscard]] LIMN_HOST_DEVICE Real weight(Real x, Real y) const {
    return step * max(1.0F - abs(crossing(select(is_steep, y, x)) - select(is_steep, x, y)), 0.0F);
  }
};

// A ray as the GPU's back-projector takes it. The weight of pixel (x, y) is `step` times a hat
// function of per_x * x + per_y * y + start.
struct alignas(16) RayOffsets {
  float per_x;
  float per_y;
  float start;
  float step;

  static LIMN_HOST_DEVICE RayOffsets of(const Ray<float, bool>& ray) {
    return {ray.is_steep ? -1 : ray.slope, ray.is_steep ? ray.slope : -1, ray.start, ray.step};
  }
};

// One view of a parallel beam. Pixel centres lie at whole coordinates. Like FanView, it has three
// functions: ray() gives the ray to a detector bin, bin() gives the bin that a point projects onto,
// and magnification() gives how much larger a point appears than one at the axis.
struct alignas(16) ParallelView {
  float first_start;  // Ray::start for bin 0
  float start_per_bin;
  float slope;
  float step;
  float first_bin;  // the bin that pixel (0, 0) projects onto
  float bins_per_x;
  float bins_per_y;
  float steepness;  // above 0 if the rays are steep

  template <typename Real>
  [[nodiscard]] LIMN_HOST_DEVICE Ray<Real, bool> ray(Real bin) const {
    return {steepness > 0, multiply_add<Real>(bin, start_per_bin, first_start), slope, step};
  }
  template <typename Real>
  [[nodiscard]] LIMN_HOST_DEVICE Real bin(Real x, Real y) const {
    return y * bins_per_y + (x * bins_per_x + first_bin);
  }
  [[nodiscard]] LIMN_HOST_DEVICE float magnification(float /*x*/, float /*y*/) const { return 1; }
};

// One view of a fan beam with a flat detector.
struct alignas(16) FanView {
  float source_x;
  float source_y;
  float to_axis_x;  // the unit vector from the source towards the axis
  float to_axis_y;
  float per_bin_x;  // what each bin adds to that vector to give its ray's direction
  float per_bin_y;
  float axis_bin;  // the bin that the axis projects onto
  float source_distance;

  template <typename Real>
  [[nodiscard]] LIMN_HOST_DEVICE auto ray(Real bin) const {
    const Real dx = multiply_add<Real>(bin - axis_bin, per_bin_x, to_axis_x);
    const Real dy = multiply_add<Real>(bin - axis_bin, per_bin_y, to_axis_y);
    const auto is_steep = abs(dy) > abs(dx);
    const Real slope = select(is_steep, dx, dy) / select(is_steep, dy, dx);
    const Real start = multiply_add<Real>(select(is_steep, Real(-source_y), Real(-source_x)), slope,
                                          select(is_steep, Real(source_x), Real(source_y)));
    return Ray<Real, decltype(abs(dy) > abs(dx))>{is_steep, start, slope,
                                                  sqrt(1.0F + slope * slope)};
  }
  template <typename Real>
  [[nodiscard]] LIMN_HOST_DEVICE Real bin(Real x, Real y) const {
    const float per_square = 1 / (per_bin_x * per_bin_x + per_bin_y * per_bin_y);
    return axis_bin +
           ((x - source_x) * per_bin_x + (y - source_y) * per_bin_y) * per_square / depth(x, y);
  }
  [[nodiscard]] LIMN_HOST_DEVICE float magnification(float x, float y) const {
    return source_distance / depth(x, y);
  }
  // A point's distance from the source, measured along the central ray.
  template <typename Real>
  [[nodiscard]] LIMN_HOST_DEVICE Real depth(Real x, Real y) const {
    return (x - source_x) * to_axis_x + (y - source_y) * to_axis_y;
  }
};

// Lines of values with a zero before each and two after, so that a sample needs no bounds check.
struct PaddedLines {
  static constexpr int kPadding = 3;

  float* values;  // in the device's memory
  int lines;      // the number in each plane, which is one channel of one array
  int length;     // the values in a line, without padding

  [[nodiscard]] LIMN_HOST_DEVICE std::int64_t plane_size() const {
    return std::int64_t{lines} * (length + kPadding);
  }
  [[nodiscard]] LIMN_HOST_DEVICE float* line(std::int64_t plane, int number) const {
    return values + plane * plane_size() + std::int64_t{number} * (length + kPadding) + 1;
  }
  // Limits a position to the line and its padding.
  template <typename Real>
  [[nodiscard]] LIMN_HOST_DEVICE Real clamped(Real position) const {
    return clamp(position, -1.0F, static_cast<float>(length));
  }
  // Samples a line by linear interpolation.
  template <typename Real>
  [[nodiscard]] LIMN_HOST_DEVICE Real interpolate(const float* line, Real position) const {
    const Real left = floor(clamped(position));
    const Real first = gather(line, left);
    return first + (clamped(position) - left) * (gather(line + 1, left) - first);
  }
};

// The arguments of one projection or back-projection. The pointers are into the device's memory.
template <typename View>
struct RayPass {
  Shape picture;
  Shape sinogram;
  std::int64_t planes;  // the number of arrays times their channels
  const View* views;
  float footprint;      // as RayGeometry gives it
  int taps;             // the greatest number of bins whose rays can touch one pixel
  PaddedLines rows;     // the input
  PaddedLines columns;  // the input transposed, which only a projection needs
  float* out;
  // A fan's rays take long to find, so a GPU lists them, for each view and bin.
  const RayOffsets* listed = nullptr;

  // Integrates along a ray, over every `stride`-th line from `first` on.
  template <typename Real, typename Mask>
  [[nodiscard]] LIMN_HOST_DEVICE Real integrate(const Ray<Real, Mask>& ray, bool is_steep,
                                                std::int64_t plane, int first, int stride) const {
    const PaddedLines lines = is_steep ? rows : columns;
    const float* line = lines.line(plane, first);
    Real sum = 0.0F;
    auto position = static_cast<float>(first);
#ifdef __CUDA_ARCH__
#pragma unroll 8
#endif
    for (int i = first; i < lines.lines; i += stride, position += static_cast<float>(stride)) {
      sum += lines.interpolate(line, ray.crossing(position));
      line += stride * (lines.length + PaddedLines::kPadding);
    }
    return sum * ray.step;
  }

  // Returns what one view's row of the sinogram, `line`, adds to pixel (x, y).
  template <typename Real>
  [[nodiscard]] LIMN_HOST_DEVICE Real back_project_view(const View& view, const float* line, Real x,
                                                        Real y) const {
    Real bin = floor(view.bin(x, y) - footprint);
    Real sum = 0.0F;
    for (int tap = 0; tap < taps; ++tap) {
      bin += 1.0F;
      sum += view.ray(bin).weight(x, y) * gather(line, rows.clamped(bin));
    }
    return sum;
  }

  // The output value at (x, y) of one plane. `shape` is that of the output.
  [[nodiscard]] LIMN_HOST_DEVICE float& result(const Shape& shape, std::int64_t plane, int x,
                                               int y) const {
    return out[plane / shape.channels * shape.values() + shape.index(x, y) +
               plane % shape.channels];
  }
};

// rays_cuda.cu defines these.
template <typename View>
struct GpuRays {
  static void project(Device& device, const RayPass<View>& pass);
  static void back_project(Device& device, const RayPass<View>& pass);
};

// rays_simd.cpp defines these for each instruction set. A call computes one row of its output.
template <VectorSet kSet, typename View>
struct RaySimd {
  static void project(const RayPass<View>& pass, std::int64_t plane, int view);
  static void back_project(const RayPass<View>& pass, std::int64_t plane, int y);
};

}  // namespace limn
