// The maths of the cone beam, for the CPU and the GPU.
//
// The projector is Joseph's, as in ray_math.h. All the rays to one column of the detector lie over
// one ray of a fan, so they cross each line of a slice at the same place, and differ only in z. The
// kernels therefore work on copies in which z and the detector's rows are the fastest axes.
//
// The back-projector gathers for each voxel, with the projector's own weights.
#pragma once

#include "operators/ray_math.h"

namespace limn {

// The rays to one column of the detector in one view.
struct alignas(16) ConeRays {
  float start;  // as in Ray
  float slope;
  // Where they cross line i, neighbouring rows are `first_pitch + i * pitch_per_line` apart in z.
  float first_pitch;
  float pitch_per_line;
  bool is_steep;

  [[nodiscard]] LIMN_HOST_DEVICE float crossing(float line) const {
    return multiply_add(line, slope, start);
  }
  [[nodiscard]] LIMN_HOST_DEVICE float pitch(float line) const {
    return multiply_add(line, pitch_per_line, first_pitch);
  }
};

// The two columns of voxels between which some rays cross a line.
struct ConeCrossing {
  const float* left;
  const float* right;
  float fraction;
  float pitch;
};

// Some views, and a slab of the volume's rows, for one channel. Both have a border of zeros. The
// pointers are into the device's memory.
struct ConePass {
  int width;  // the volume's
  int height;
  int top;  // the slab's first row, and its number of rows
  int count;
  int columns;  // the detector's
  int views;
  const FanView* fans;   // one for each of these views
  const ConeRays* rays;  // one for each of their columns
  float footprint;       // as in RayPass
  float middle_z;
  float middle_row;
  float pitch_at_axis;
  PaddedLines voxels;  // a line along z for each x and y
  PaddedLines lines;   // a line along the rows for each view and column

  // Both take positions from -1 to one past the end.
  [[nodiscard]] LIMN_HOST_DEVICE float* voxel_line(int x, int row_in_slab) const {
    return voxels.line(0, (row_in_slab + 1) * (width + PaddedLines::kPadding) + x + 1);
  }
  [[nodiscard]] LIMN_HOST_DEVICE float* detector_line(int view, int column) const {
    return lines.line(0, view * (columns + PaddedLines::kPadding) + column + 1);
  }

  template <typename Real>
  [[nodiscard]] LIMN_HOST_DEVICE Real height_of(Real row, float pitch) const {
    return multiply_add<Real>(row - middle_row, pitch, middle_z);
  }
  // A ray's length from one line to the next.
  [[nodiscard]] LIMN_HOST_DEVICE float step(const ConeRays& ray, int row) const {
    const float rise = (static_cast<float>(row) - middle_row) * ray.pitch_per_line;
    return sqrt(1 + ray.slope * ray.slope + rise * rise);
  }

  // Calls `visit(crossing)` for each line on which the rays may meet the slab.
  template <typename Visit>
  LIMN_HOST_DEVICE void walk(const ConeRays& ray, Visit visit) const {
    const auto low = static_cast<float>(ray.is_steep ? -1 : top - 1);
    const auto high = static_cast<float>(ray.is_steep ? width : top + count);
    const float slope = copysign(max(abs(ray.slope), 1e-9F), ray.slope);
    const float enters = (low - ray.start) / slope;
    const float leaves = (high - ray.start) / slope;
    const auto first_line = static_cast<float>(ray.is_steep ? top : 0);
    const auto end_line = static_cast<float>(ray.is_steep ? top + count : width);
    const auto first = static_cast<int>(clamp(min(enters, leaves) - 1, first_line, end_line));
    const auto end = static_cast<int>(clamp(max(enters, leaves) + 2, first_line, end_line));
    for (int line = first; line < end; ++line) {
      const auto position = static_cast<float>(line);
      const Split along = split_at_floor(clamp(ray.crossing(position), low, high));
      const int x = ray.is_steep ? along.whole : line;
      const int y = (ray.is_steep ? line : along.whole) - top;
      visit(ConeCrossing{voxel_line(x, y),
                         ray.is_steep ? voxel_line(x + 1, y) : voxel_line(x, y + 1), along.fraction,
                         ray.pitch(position)});
    }
  }

  // Calls `visit(weight, detector_line, pitch)` for each column of rays that passes by (x, y).
  template <typename Visit>
  LIMN_HOST_DEVICE void visit_rays(int x, int y, Visit visit) const {
    const auto column = static_cast<float>(x);
    const auto row = static_cast<float>(y);
    for (int view = 0; view < views; ++view) {
      const float bin = clamp(fans[view].bin(column, row), -footprint - 2, 1e6F);
      const int last = min(split_at_floor(bin + footprint).whole, columns - 1);
      for (int i = max(split_at_floor(bin - footprint).whole + 1, 0); i <= last; ++i) {
        const ConeRays& ray = rays[view * columns + i];
        const float line = ray.is_steep ? row : column;
        const float weight = 1 - abs(ray.crossing(line) - (ray.is_steep ? column : row));
        if (weight > 0) visit(weight, detector_line(view, i), ray.pitch(line));
      }
    }
  }

  // The sum over the rows whose rays pass within a voxel of z. Their values must have been
  // multiplied by step().
  template <typename Real>
  [[nodiscard]] LIMN_HOST_DEVICE Real gather_rows(const float* line, float pitch, Real z) const {
    const float rows_per_voxel = 1 / pitch;
    const int taps = static_cast<int>(2 * rows_per_voxel) + 1;
    Real row = floor((z - 1.0F - middle_z) * rows_per_voxel + middle_row);
    Real sum = 0.0F;
    for (int tap = 0; tap < taps; ++tap) {
      row += 1.0F;
      sum += max(1.0F - abs(height_of(row, pitch) - z), 0.0F) * gather(line, lines.clamped(row));
    }
    return sum;
  }

  // The last stage of FDK, for views that have been weighted and filtered.
  template <typename Real>
  [[nodiscard]] LIMN_HOST_DEVICE Real fdk(int x, int y, Real z) const {
    const auto column = static_cast<float>(x);
    const auto row = static_cast<float>(y);
    Real sum = 0.0F;
    for (int view = 0; view < views; ++view) {
      const float magnification = fans[view].magnification(column, row);
      const Split bin =
          split_at_floor(clamp(fans[view].bin(column, row), -1, static_cast<float>(columns)));
      const Real at = (z - middle_z) * (magnification / pitch_at_axis) + middle_row;
      const Real left = lines.interpolate(detector_line(view, bin.whole), at);
      const Real right = lines.interpolate(detector_line(view, bin.whole + 1), at);
      sum += magnification * magnification * (left + bin.fraction * (right - left));
    }
    return sum;
  }

  // Convolves along a view's columns. `load(line)` reads one row or a vector of them.
  template <typename Load>
  [[nodiscard]] LIMN_HOST_DEVICE auto filter(const float* taps, int view, int column,
                                             Load load) const {
    const float* own_taps = taps + columns - 1 - column;
    // A ramp's taps at even offsets are zero, except for the middle one.
    auto sum = load(detector_line(view, column)) * own_taps[column];
    for (int i = 1 - column % 2; i < columns; i += 2)
      sum += load(detector_line(view, i)) * own_taps[i];
    return sum;
  }
};

// cone_simd.cpp defines these for each instruction set. A call computes one line of its output.
template <VectorSet kSet>
struct ConeSimd {
  // `blended` has room for a line of voxels with its border.
  static void project(const ConePass& pass, int view, int column, float* blended);
  static void back_project(const ConePass& pass, int x, int y, bool is_fdk);
  static void filter(const ConePass& pass, const float* taps, int view, int column, float* line);
};

}  // namespace limn
