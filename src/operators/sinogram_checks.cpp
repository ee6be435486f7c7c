// The checks go by a sinogram's first channel, and pass over values that are not finite.
#include "operators/sinogram_checks.h"

#include <algorithm>

#include "operators/scan_corrections.h"

namespace limn {
namespace {

// With fewer views or bins, chance could explain any pattern.
constexpr int kMinCheckedSide = 8;

// The statistics of some values, such as a row or a column.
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

// The standard deviation of the lines' means, relative to their mean.
double variation_among(const std::vector<LineStats>& lines) {
  LineStats means;
  for (const LineStats& line : lines) means.add(line.mean());
  return std::sqrt(std::max(means.squares / means.count - std::pow(means.mean(), 2), 0.0)) /
         std::abs(means.mean());
}

// A dead or stuck bin gives one value in every view, which its neighbours on both sides do not.
std::vector<int> dead_bins(const std::vector<LineStats>& columns, double span) {
  constexpr int kMaxRun = 3;
  constexpr double kMinJump = 0.05;
  std::vector<int> dead;
  for (int first = 1; first + 1 < std::ssize(columns); ++first) {
    if (columns[first - 1].is_constant()) continue;
    int end = first;
    while (end < std::ssize(columns) && columns[end].is_constant()) ++end;
    if (end - first > kMaxRun || end == std::ssize(columns)) continue;
    for (int bin = first; bin < end; ++bin) {
      const auto stands_out_from = [&](int other) {
        return std::abs(columns[bin].mean() - columns[other].mean()) > kMinJump * span;
      };
      if (stands_out_from(first - 1) && stands_out_from(end)) dead.push_back(bin);
    }
  }
  return dead;
}

void check_sinogram(Examination& examination, const char* if_transposed) {
  Image& sinogram = examination.measured;
  const Shape shape = sinogram.shape;
  if (min(shape.width, shape.height) < kMinCheckedSide) return;
  std::vector<LineStats> rows(shape.height);
  std::vector<LineStats> columns(shape.width);
  LineStats all;
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      for (LineStats* stats : {&rows[y], &columns[x], &all})
        stats->add(sinogram.values[shape.index(x, y)]);
    }
  }
  // Every view of a whole object has about the same sum.
  if (const double across_rows = variation_among(rows);
      across_rows > 0.05 && variation_among(columns) < 0.25 * across_rows) {
    examination.notes.emplace_back(if_transposed);
    return;
  }
  const double span = all.high - all.low;
  // The outermost rays miss the object, so their line integrals are the lowest.
  if (std::min(columns.front().mean(), columns.back().mean()) > all.mean() + 0.1 * span &&
      all.low >= 0) {
    examination.notes.emplace_back(
        "warning: the sinogram is brightest at its edges, as raw intensities are; if it holds "
        "those, add +beer_lambert:intensity=I0 to the operator");
  }
  const std::vector<int> dead = dead_bins(columns, span);
  if (dead.empty()) return;
  for (int y = 0; y < shape.height; ++y) {
    for (const int bin : dead) sinogram.values[shape.index(bin, y)] = NAN;
  }
  examination.notes.push_back(
      concat("leaving out ", dead.size(), " dead ", dead.size() == 1 ? "bin" : "bins",
             " that every view gives the same value, from column ", dead[0]));
}

}  // namespace

void examine_sinogram(Examination& examination) {
  check_sinogram(
      examination,
      "warning: the sinogram looks transposed, as its columns have equal sums and its rows do "
      "not; limn expects a row for each view, and --axes xy transposes it");
}

void examine_projections(Examination& examination) {
  Image sinogram = mean_sinogram(examination.measured);
  Examination of_mean{examination.device, examination.link, sinogram, examination.notes};
  const std::int64_t unknown = count_unknown_pixels(sinogram);
  check_sinogram(of_mean,
                 "warning: the views' sums differ widely; limn expects a stack's axes to be its "
                 "views, rows and columns, and --axes yzx reads one of sinograms");
  if (count_unknown_pixels(sinogram) == unknown) return;
  // The bins that are dead in the mean are dead in every row.
  Image& stack = examination.measured;
  const int rows = stack.domain().slice().height;
  for (int line = 0; line < stack.shape.height; ++line) {
    for (int bin = 0; bin < stack.shape.width; ++bin) {
      if (std::isnan(sinogram.values[sinogram.shape.index(bin, line / rows)]))
        stack.values[stack.shape.index(bin, line)] = NAN;
    }
  }
}

}  // namespace limn
