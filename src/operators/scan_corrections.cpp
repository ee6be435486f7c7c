#include "operators/scan_corrections.h"

#include <algorithm>

namespace limn {
namespace {

using Profile = std::vector<double>;

// The position about which `second` is the mirror image of `first`. It must lie in the middle three
// quarters of the detector, where enough of the two overlap.
std::optional<double> mirror_axis(const Profile& first, const Profile& second) {
  const auto bins = static_cast<int>(first.size());
  std::vector<double> mismatches;
  for (int twice = bins / 4; twice < 2 * bins - 1 - bins / 4; ++twice) {
    LineStats differences;
    LineStats values;
    LineStats squares;
    for (int bin = max(twice - bins + 1, 0); bin <= min(twice, bins - 1); ++bin) {
      differences.add(std::pow(first[bin] - second[twice - bin], 2));
      for (const double value : {first[bin], second[twice - bin]}) {
        values.add(value);
        squares.add(value * value);
      }
    }
    const double mismatch = differences.mean() / (squares.mean() - std::pow(values.mean(), 2));
    mismatches.push_back(mismatch >= 0 ? mismatch : INFINITY);
  }
  constexpr double kMaxMismatch = 0.3;  // of the variance
  const auto best = std::ranges::min_element(mismatches);
  if (best == mismatches.begin() || best + 1 == mismatches.end() || !(*best < kMaxMismatch))
    return {};
  // A parabola through the best three gives the fraction of a bin.
  const double offset = 0.5 * (best[-1] - best[1]) / (best[-1] - 2 * best[0] + best[1]);
  const std::int64_t twice = bins / 4 + (best - mismatches.begin());
  return (static_cast<double>(twice) + (std::isfinite(offset) ? offset : 0)) / 2;
}

double determinant_of(const std::array<std::array<double, 3>, 3>& m) {
  double sum = 0;
  for (int i = 0; i < 3; ++i)
    sum +=
        m[0][i] * (m[1][(i + 1) % 3] * m[2][(i + 2) % 3] - m[1][(i + 2) % 3] * m[2][(i + 1) % 3]);
  return sum;
}

// An object's centre of mass follows a sine about the axis. That holds only if every view sees the
// whole object, and so has the same sum.
std::optional<double> axis_of_mass(const std::vector<Profile>& views, const RayGeometry& geometry) {
  const auto bins = static_cast<int>(views.front().size());
  LineStats air;
  for (const Profile& view : views) {
    for (int bin = 0; bin <= bins / 32; ++bin) {
      air.add(view[bin]);
      air.add(view[bins - 1 - bin]);
    }
  }
  std::array<std::array<double, 3>, 3> normal{};
  std::array<double, 3> products{};
  LineStats masses;
  LineStats squares;
  for (std::size_t i = 0; i < views.size(); ++i) {
    double mass = 0;
    double moment = 0;
    for (int bin = 0; bin < bins; ++bin) {
      mass += views[i][bin] - air.mean();
      moment += bin * (views[i][bin] - air.mean());
    }
    if (!(mass > 0)) return {};
    masses.add(mass);
    squares.add(mass * mass);
    const double angle = geometry.degrees[i] * kRadiansPerDegree;
    const std::array terms{1.0, std::cos(angle), std::sin(angle)};
    for (int row = 0; row < 3; ++row) {
      products[row] += terms[row] * moment / mass;
      for (int column = 0; column < 3; ++column) normal[row][column] += terms[row] * terms[column];
    }
  }
  constexpr double kMaxMassVariation = 0.02;
  // Views from within a narrow wedge cannot tell the sine from its offset.
  constexpr double kMinDeterminant = 1e-3;
  const double determinant = determinant_of(normal);
  if (squares.mean() > std::pow(masses.mean(), 2) * (1 + std::pow(kMaxMassVariation, 2)) ||
      determinant < kMinDeterminant * std::pow(normal[0][0], 3))
    return {};
  normal[0] = products;
  return determinant_of(normal) / determinant;
}

// The views of the mean sinogram. A value that is missing takes that of the bin before it.
std::vector<Profile> profiles_of(const Image& measured) {
  const Image sinogram = mean_sinogram(measured);
  std::vector<Profile> views(sinogram.shape.height);
  double last = 0;
  for (std::int64_t i = 0; i < sinogram.shape.values(); ++i) {
    if (std::isfinite(sinogram.values[i])) last = sinogram.values[i];
    views[i / sinogram.shape.width].push_back(last);
  }
  return views;
}

}  // namespace

Image mean_sinogram(const Image& measured) {
  const Domain domain = measured.domain();
  const int rows = domain.is_volume() ? domain.slice().height : 1;
  // A few dozen rows are enough.
  const int stride = 1 + rows / 32;
  Image sinogram{{measured.shape.width, measured.shape.height / rows, 1}, 32, {}};
  for (int view = 0; view < sinogram.shape.height; ++view) {
    std::vector<LineStats> means(sinogram.shape.width);
    for (int row = stride / 2; row < rows; row += stride) {
      for (int bin = 0; bin < sinogram.shape.width; ++bin)
        means[bin].add(measured.values[measured.shape.index(bin, view * rows + row)]);
    }
    for (const LineStats& mean : means) sinogram.values.push_back(static_cast<float>(mean.mean()));
  }
  return sinogram;
}

std::optional<double> find_center(const Image& measured, const RayGeometry& geometry) {
  constexpr int kMinBins = 8;
  const auto count = static_cast<int>(geometry.degrees.size());
  if (count < 3 || geometry.detectors < kMinBins) return {};
  const std::vector<Profile> views = profiles_of(measured);
  if (!geometry.is_fan()) {
    if (const std::optional<double> axis = axis_of_mass(views, geometry)) return axis;
  }
  const auto [first, last] = std::ranges::minmax_element(geometry.degrees);
  const double step = (*last - *first) / (count - 1);
  // Over a whole turn each line is seen from both sides, so the mean view is symmetric.
  if (*last - *first + 1.5 * step >= 360) {
    RayGeometry as_fan = geometry;
    as_fan.source_distance = 1;
    const std::vector<double> weights = as_fan.view_weights();
    Profile mean(geometry.detectors);
    for (int view = 0; view < count; ++view) {
      for (int bin = 0; bin < geometry.detectors; ++bin)
        mean[bin] += weights[view] * views[view][bin];
    }
    return mirror_axis(mean, mean);
  }
  // Otherwise the first view is the mirror image of the one half a turn later.
  constexpr double kMaxDegreesOff = 2;
  const auto distance = [&, start = *first](double degrees) {
    return std::abs(degrees - start - 180);
  };
  const auto opposite = std::ranges::min_element(geometry.degrees, {}, distance);
  if (geometry.is_fan() || distance(*opposite) > kMaxDegreesOff) return {};
  return mirror_axis(views[first - geometry.degrees.begin()],
                     views[opposite - geometry.degrees.begin()]);
}

void suppress_rings(Image& measured, int max_width) {
  const Shape shape = measured.shape;
  const std::int64_t view_values =
      measured.slices > 0 ? measured.domain().slice().values() : shape.index(0, 1);
  std::vector<LineStats> means(view_values);
  for (auto value = measured.values.begin(); value != measured.values.end();) {
    for (LineStats& mean : means) mean.add(*value++);
  }
  std::vector<float> stripes(view_values);
  std::vector<double> window;
  for (std::int64_t i = 0; i < view_values; ++i) {
    const auto bin = static_cast<int>(i / shape.channels % shape.width);
    const int reach = std::min({max_width, bin, shape.width - 1 - bin});
    window.clear();
    for (std::int64_t offset = -reach; offset <= reach; ++offset) {
      const double mean = means[i + offset * shape.channels].mean();
      if (std::isfinite(mean)) window.push_back(mean);
    }
    if (means[i].count == 0) continue;
    const auto median = window.begin() + std::ssize(window) / 2;
    std::ranges::nth_element(window, median);
    stripes[i] = static_cast<float>(means[i].mean() - *median);
  }
  for (auto value = measured.values.begin(); value != measured.values.end();) {
    for (const float stripe : stripes) *value++ -= stripe;
  }
  measured.bit_depth = 32;
}

}  // namespace limn
