// A line is measured by a ray, and again by its conjugate from the other side. Each has a smooth
// coverage that falls to zero at the ends of the scan and at the detector's short edge. A ray's
// weight is its fraction of the two (Noo, Defrise, Clackdoyle and Kudo, "Image Reconstruction from
// Fan-Beam Projections on Less Than a Short Scan", 2002). That covers Parker's short scan and
// Wang's offset detector at once.
#include "operators/ray_redundancy.h"

#include <algorithm>
#include <numbers>

#include "operators/view_gaps.h"

namespace limn {
namespace {

// Rises smoothly from 0 to 1 as `fraction` does.
double smooth_rise(double fraction) {
  return std::pow(std::sin(std::numbers::pi / 2 * std::clamp(fraction, 0.0, 1.0)), 2);
}

// The part of a turn that the views cover, in degrees.
struct ScanArc {
  double start = 0;
  double length = 360;
  std::vector<double> steps;  // the angle that each view stands for

  explicit ScanArc(const std::vector<double>& degrees) : steps(degrees.size()) {
    const std::size_t count = degrees.size();
    ViewGaps views(degrees, 360);
    auto& [order, gaps] = views;
    const auto widest = std::ranges::max_element(gaps);
    const double usual =
        std::max((360 - *widest) / static_cast<double>(count - 1), views.coarse_step());
    if (*widest > ViewGaps::kMinMissingSteps * usual) {
      start = within_period(degrees[order[(widest - gaps.begin() + 1) % count]], 360) - usual / 2;
      length = 360 - std::exchange(*widest, usual) + usual;
    }
    for (std::size_t i = 0; i < count; ++i)
      steps[order[i]] = (gaps[i] + gaps[(i + count - 1) % count]) / 2;
  }

  [[nodiscard]] double coverage(double degrees) const {
    constexpr double kTaperDegrees = 20;
    const double from_start = within_period(degrees - start, 360);
    return length == 360 ? 1
                         : smooth_rise(std::min(from_start, length - from_start) / kTaperDegrees);
  }
};

}  // namespace

std::optional<RayRedundancy> RayRedundancy::of(const RayGeometry& geometry) {
  if (geometry.degrees.size() < 2) return {};
  const ScanArc arc(geometry.degrees);
  const double left = geometry.axis() + 0.5;
  const double right = geometry.detectors - left;
  const double excess = std::abs(right - left);
  const double short_side = std::min(left, right);
  const bool is_offset = excess > 2 && short_side > 0 && arc.length > 181;
  if (!is_offset && !(geometry.is_fan() && arc.length < 360)) return {};

  RayRedundancy result{geometry, 0, {}};
  if (is_offset) {
    const auto added = static_cast<int>(std::ceil(excess));
    result.first_bin = left < right ? added : 0;
    result.widened.detectors += added;
    result.widened.center = geometry.axis() + result.first_bin;
  }
  // `offset` is in bins from the axis. The taper is as wide as the overlap, at most.
  const auto detector_coverage = [&](double offset) {
    const double inwards = short_side + (left < right ? offset : -offset);
    return is_offset ? smooth_rise(inwards / std::min(2 * short_side, 4 * excess)) : 1;
  };
  for (std::size_t view = 0; view < geometry.degrees.size(); ++view) {
    for (int bin = 0; bin < geometry.detectors; ++bin) {
      const double offset = bin - geometry.axis();
      const double fan_degrees =
          geometry.is_fan() ? std::atan2(offset * geometry.spacing,
                                         geometry.source_distance + geometry.detector_distance) /
                                  kRadiansPerDegree
                            : 0;
      const double own = arc.coverage(geometry.degrees[view]) * detector_coverage(offset);
      const double conjugate =
          arc.coverage(geometry.degrees[view] + 180 - 2 * fan_degrees) * detector_coverage(-offset);
      const double fraction = conjugate > 0 ? own / (own + conjugate) : 1;
      result.weights.push_back(static_cast<float>(fraction * arc.steps[view] * kRadiansPerDegree));
    }
  }
  return result;
}

}  // namespace limn
