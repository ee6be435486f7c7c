// Corrections that a real scan needs. All take a sinogram, or a stack of projections.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "limn/image.h"
#include "limn/ray_geometry.h"

namespace limn {

// The statistics of some values, such as a row or a column. Values that are not finite are passed
// over, and the mean of none is NaN.
struct LineStats {
  double sum = 0;
  double squares = 0;
  double count = 0;
  double low = INFINITY;
  double high = -INFINITY;

  void add(double value) {
    if (!std::isfinite(value)) return;
    sum += value;
    squares += value * value;
    ++count;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  [[nodiscard]] double mean() const { return sum / count; }
  [[nodiscard]] bool is_constant() const { return low == high; }
};

// The mean over a stack's rows, as the sinogram of one channel. Values that are not finite are left
// out.
Image mean_sinogram(const Image& measured);

// Estimates the bin that the axis of rotation falls on. It returns nothing if the views cannot
// tell.
std::optional<double> find_center(const Image& measured, const RayGeometry& geometry);

// A detector's pixel with its own offset draws a ring. This takes each pixel's mean over the views,
// and subtracts from every view what a median filter removes of that (Boin and Haibel,
// "Compensation of Ring Artefacts in Synchrotron Tomographic Images", 2006, who use a mean).
void suppress_rings(Image& measured, int max_width);

}  // namespace limn
