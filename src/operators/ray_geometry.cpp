// The checks and the derived quantities of a scan's geometry.
#include "limn/ray_geometry.h"

#include <algorithm>
#include <numeric>

#include "limn/error.h"
#include "operators/view_gaps.h"

namespace limn {
namespace {

// The radius of the circle through the picture's corners.
double radius_of(const Shape& picture) { return std::hypot(picture.width, picture.height) / 2; }

}  // namespace

void RayGeometry::check(const Shape& picture) const {
  const double min_distance = std::ceil(1.1 * radius_of(picture)) + 2;
  if (source_distance != 0 && !(source_distance >= min_distance)) {
    throw UsageError("the source must lie outside the picture; source_distance must be at least ",
                     min_distance, ", not ", source_distance);
  }
  if (!(detector_distance >= 0)) throw Error("detector_distance must be at least 0");
  require_positive("spacing", spacing);
  require_positive("the number of angles", static_cast<double>(degrees.size()));
  if (!std::isfinite(std::accumulate(degrees.begin(), degrees.end(), axis()))) {
    throw Error("the angles and the center must be finite");
  }
  constexpr int kMaxFootprintBins = 4096;
  if (footprint(picture) > kMaxFootprintBins)
    throw UsageError("a pixel would cover thousands of bins; raise spacing");
}

int RayGeometry::detectors_to_cover(const Shape& picture) const {
  double half = radius_of(picture);
  if (is_fan()) {
    half = (source_distance + detector_distance) * std::tan(std::asin(half / source_distance));
  }
  return static_cast<int>(std::min(std::ceil(2 * half / spacing), 1e9));
}

double RayGeometry::footprint(const Shape& picture) const {
  if (!is_fan()) return 1 / spacing;
  // The pixel nearest to the source spans the widest angle, and an angle covers most bins at the
  // fan's edge. The bound assumes both at once.
  const double edge = std::asin(radius_of(picture) / source_distance);
  const double widest = std::asin(1 / (source_distance - radius_of(picture)));
  return (source_distance + detector_distance) * (std::tan(edge + widest) - std::tan(edge)) /
         spacing;
}

std::vector<double> RayGeometry::view_weights() const {
  // Parallel rays repeat after half a turn, and a fan after a whole one.
  const double period = is_fan() ? 360 : 180;
  if (degrees.empty()) return {};
  const ViewGaps views(degrees, period);
  // Each view gets half of the gap to either neighbour, as in the trapezoidal rule. A gap is
  // capped, so that the views beside a missing wedge do not stand for all of it.
  const double max_gap =
      ViewGaps::kMinMissingSteps *
      std::max(period / static_cast<double>(degrees.size()), views.coarse_step());
  std::vector<double> weights(degrees.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    for (const std::size_t view : {views.order[i], views.order[(i + 1) % weights.size()]})
      weights[view] += std::min(views.gaps[i], max_gap) / 2 * (180 / period) * kRadiansPerDegree;
  }
  return weights;
}

}  // namespace limn
