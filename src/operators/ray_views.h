// What the ray transforms of pictures and of volumes work out alike from a scan's geometry.
#pragma once

#include <numbers>

#include "limn/ray_geometry.h"
#include "operators/ray_math.h"

namespace limn {

template <typename View, typename... Values>
View in_floats(Values... values) {
  return {static_cast<float>(values)...};
}

// Computes the view at one angle. Rows count downwards, so the bins run along (cos, -sin) and the
// rays along (-sin, -cos).
template <typename View>
View view_at(double degrees, const RayGeometry& geometry, Shape picture) {
  const double cosine = std::cos(degrees * kRadiansPerDegree);
  const double sine = std::sin(degrees * kRadiansPerDegree);
  const double middle_x = (picture.width - 1) / 2.0;
  const double middle_y = (picture.height - 1) / 2.0;
  if constexpr (std::is_same_v<View, FanView>) {
    const double distance = geometry.source_distance;
    const double per_bin = geometry.spacing / (distance + geometry.detector_distance);
    return in_floats<View>(middle_x + distance * sine, middle_y + distance * cosine, -sine, -cosine,
                           per_bin * cosine, -per_bin * sine, geometry.axis(), distance);
  } else {
    const double per_x = cosine / geometry.spacing;
    const double per_y = -sine / geometry.spacing;
    const double first_bin = geometry.axis() - middle_x * per_x - middle_y * per_y;
    const bool is_steep = std::abs(cosine) > std::abs(sine);
    const double along_line = is_steep ? per_x : per_y;
    return in_floats<View>(
        -first_bin / along_line, 1 / along_line, -(is_steep ? per_y : per_x) / along_line,
        1 / std::abs(along_line * geometry.spacing), first_bin, per_x, per_y, is_steep);
  }
}

// The distance between neighbouring rays where they pass the axis.
inline double spacing_at_axis(const RayGeometry& geometry) {
  if (!geometry.is_fan()) return geometry.spacing;
  return geometry.spacing / (1 + geometry.detector_distance / geometry.source_distance);
}

// The taps of a symmetric filter, for the offsets from 1 - width upwards.
//  `tap(i)` is the one at offsets i and -i.
template <typename Tap>
std::vector<float> symmetric_taps(int width, Tap tap) {
  std::vector<float> taps(2 * width - 1);
  for (int i = 0; i < width; ++i)
    taps[width - 1 + i] = taps[width - 1 - i] = static_cast<float>(tap(i));
  return taps;
}

// Those of the Ram-Lak ramp filter in its spatial form (Ramachandran and Lakshminarayanan, 1971).
inline std::vector<float> ramp_taps(const RayGeometry& geometry) {
  return symmetric_taps(geometry.detectors, [&](int i) {
    return (i == 0       ? 0.25
            : i % 2 == 0 ? 0
                         : -1 / std::pow(std::numbers::pi * i, 2)) /
           spacing_at_axis(geometry);
  });
}

}  // namespace limn
