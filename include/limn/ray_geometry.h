// The geometry of a CT scan, with parallel rays or a fan of them.
#pragma once

#include <optional>
#include <vector>

#include "limn/shape.h"

namespace limn {

// The angles and the detector of a scan. Lengths are in pixels, and the axis of rotation is the
// picture's centre. At an angle of zero, the rays run up the columns and the detector's bins count
// to the right. Greater angles turn both anticlockwise.
struct RayGeometry {
  std::vector<double> degrees;        // the angle of each view, which is a row of the sinogram
  int detectors = 0;                  // the number of bins
  double spacing = 1;                 // the distance between neighbouring bins
  std::optional<double> center = {};  // the bin, counted from 0, that the axis falls on
  double source_distance = 0;         // from the axis to the source; 0 for parallel rays
  double detector_distance = 0;       // from the axis to the flat detector of a fan

  // Whether the rays spread from a point.
  [[nodiscard]] bool is_fan() const { return source_distance > 0; }
  // The bin that the axis falls on: `center`, or else the middle of the detector.
  [[nodiscard]] double axis() const { return center.value_or((detectors - 1) / 2.0); }
  // Throws Error if this geometry cannot scan the picture, as when the source lies inside it.
  void check(const Shape& picture) const;
  // The number of bins that it takes to see the whole picture from every angle.
  [[nodiscard]] int detectors_to_cover(const Shape& picture) const;
  // The half-width of a pixel's footprint on the detector, in bins. A ray that is further than this
  // from the one through a pixel's centre misses the pixel.
  [[nodiscard]] double footprint(const Shape& picture) const;
  // The quadrature weight of each view in filtered back-projection, in radians. The weights of a
  // complete scan sum to pi.
  [[nodiscard]] std::vector<double> view_weights() const;
};

// The rows of a detector that scans a volume. The axis of rotation runs along z, and the rows count
// the same way. The source of a cone beam lies in the volume's middle plane.
struct DetectorRows {
  int count = 0;
  double spacing = 1;                 // the distance between neighbouring rows
  std::optional<double> center = {};  // the row, counted from 0, that the middle plane meets

  // The row that the middle plane meets: `center`, or else the detector's middle.
  [[nodiscard]] double middle() const { return center.value_or((count - 1) / 2.0); }
};

inline constexpr double kRadiansPerDegree = 3.14159265358979323846 / 180;

}  // namespace limn
