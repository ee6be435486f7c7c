// The checks go by a sinogram's first channel, and pass over values that are not finite.
#include "operators/sinogram_checks.h"

#include <algorithm>

#include "operators/ray_kind.h"
#include "operators/scan_corrections.h"

namespace limn {
namespace {

// With fewer views or bins, chance could explain any pattern.
constexpr int kMinCheckedSide = 8;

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

// Leaves out dead bins. It warns if the sinogram looks transposed, or like intensities.
void examine_sinogram(Examination& examination) {
  check_sinogram(
      examination,
      "warning: the sinogram looks transposed, as its columns have equal sums and its rows do "
      "not; limn expects a row for each view, and --axes xy transposes it");
}

// Does the same for a stack of projections, whose warnings go by its mean sinogram.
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

// Keeps `views` evenly spread views of the measurement, and makes the link list their angles.
void choose_views(Settings& link, Image& measured) {
  const std::vector<double> degrees = geometry_of(link).degrees;
  const auto wanted = link.as<std::int64_t>("views");
  link.parse("views", "auto");
  if (wanted == 0 || wanted >= std::ssize(degrees)) return;
  const std::int64_t view_values = std::ssize(measured.values) / std::ssize(degrees);
  Array kept{{wanted}, {}};
  std::vector<float> values;
  for (std::int64_t k = 0; k < wanted; ++k) {
    const std::int64_t view = k * std::ssize(degrees) / wanted;
    kept.values.push_back(static_cast<float>(degrees[view]));
    const auto first = measured.values.begin() + view * view_values;
    values.insert(values.end(), first, first + view_values);
  }
  measured.values = std::move(values);
  measured.shape.height = static_cast<int>(measured.shape.height / std::ssize(degrees) * wanted);
  if (measured.slices > 0) measured.slices = static_cast<int>(wanted);
  link.file() = {"the chosen views", std::make_shared<Array>(std::move(kept))};
  link.parse("angle_unit", "degrees");
  link.set("angles", static_cast<double>(wanted));
}

void examine_center(Examination& examination) {
  Settings& link = examination.link;
  const Image& measured = examination.measured;
  const RayGeometry geometry = geometry_of(link);
  // A stack's axis is seldom at its middle, and a fit about the wrong one still looks plausible.
  if (!seeks_center(link) && (measured.slices == 0 || geometry.center)) return;
  const std::optional<double> found = find_center(measured, geometry);
  if (seeks_center(link)) {
    if (!found) throw Error("limn cannot find the axis in these views; give center as a number");
    link.set("center", std::round(100 * *found) / 100);
    examination.notes.push_back(concat("the axis falls on bin ", link.get("center")));
  } else if (constexpr double kMaxOffset = 2;
             found && std::abs(*found - geometry.axis()) > kMaxOffset) {
    examination.notes.push_back(
        concat("warning: the axis seems to fall on bin ", fixed(*found, 1),
               ", and not on the middle one; add center=find to the operator"));
  }
}

}  // namespace

void examine_scan(Examination& examination) {
  Image& measured = examination.measured;
  if (measured.slices == 0 && guesses_source(examination.link)) {
    examination.notes.push_back(
        concat("warning: a sinogram does not say where the source was, so limn assumes ",
               examination.link.get("source_distance"), " pixels; give source_distance"));
  }
  if (const int width = examination.link.as<int>("rings"); width > 0)
    suppress_rings(measured, width);
  examination.link.set("rings", 0);
  measured.slices > 0 ? examine_projections(examination) : examine_sinogram(examination);
  examine_center(examination);
  choose_views(examination.link, measured);
}

}  // namespace limn
