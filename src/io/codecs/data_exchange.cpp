// Reads HDF5 files: a scan in the Data Exchange layout (De Carlo and others, "Scientific Data
// Exchange: A Schema for HDF5-Based Storage of Raw and Analyzed Data", 2014), or one data set.
#include <numbers>

#include "core/frames.h"
#include "io/axes.h"
#include "io/codecs/codecs.h"
#include "io/codecs/hdf5_file.h"

namespace limn {
namespace {

constexpr const char* kScanData = "exchange/data";

Image read_data_set(const Hdf5File& hdf5, const std::string& name, const ArrayAxes& axes,
                    const Encoded& file, bool may_be_picture) {
  const bool is_picture = may_be_picture && hdf5.holds_bytes(name);
  Image image = file.checked(axes.domain(), is_picture ? 8 : 32, 0, "HDF5 file");
  image.frames = axes.frames();
  if (!axes.note.empty()) image.notes.push_back(axes.note);
  declare_array_channels(image);
  if (file.skips_pixels(image.shape)) return image;
  const std::vector<float> stored = hdf5.read(name);
  image.values =
      axes.gather([&](std::int64_t i) { return stored[i] / (is_picture ? 255.0F : 1.0F); });
  return image;
}

// The axes of projections or of fields, which are [view][row][column] unless they say otherwise.
ArrayAxes scan_axes(const Hdf5File& hdf5, const std::string& name, const Extents& sides) {
  if (sides.size() != 3 || std::ranges::min(sides) < 1)
    throw Error(name, " is not a stack of projections; to read it as it is, add --layer ", name);
  const bool has_rows_first = hdf5.attribute(name, "axes").starts_with("y:");
  return {sides, has_rows_first ? "yzx" : "zyx", "", has_rows_first ? 1 : 0};
}

// The mean of a flat or a dark field's frames, or nothing if the file has none.
std::vector<float> mean_field(const Hdf5File& hdf5, const std::string& name, Shape view) {
  std::optional<Extents> sides = hdf5.sides(name);
  if (!sides || std::ranges::count(*sides, 0) > 0) return {};
  if (sides->size() == 2) sides->insert(sides->begin(), 1);
  const Image frames = read_data_set(hdf5, name, scan_axes(hdf5, name, *sides), {}, false);
  if (frames.domain().slice() != view) {
    throw Error(name, " is ", to_string(frames.domain().slice()), ", and a projection ",
                to_string(view));
  }
  return mean_frame(frames.values, view.values());
}

// The Beer-Lambert law, backwards. A pixel that the flat field does not light is left out.
void make_line_integrals(const Hdf5File& hdf5, Image& scan) {
  const Shape view = scan.domain().slice();
  const std::vector<float> flat = mean_field(hdf5, "exchange/data_white", view);
  std::vector<float> dark = mean_field(hdf5, "exchange/data_dark", view);
  if (flat.empty()) {
    scan.notes.emplace_back(
        "warning: it has no flat field, so its values are taken as they are; if they are counts, "
        "add --operator radon+beer_lambert:intensity=I0");
    return;
  }
  if (dark.empty()) scan.notes.emplace_back("it has no dark field, so that is taken as zero");
  dark.resize(flat.size());
  // Noise can take a count below the dark field, where it has no logarithm.
  constexpr float kMinCounts = 0.5F;
  constexpr float kMaxFloor = 1e-3F;
  for (auto value = scan.values.begin(); value != scan.values.end();) {
    for (std::size_t i = 0; i < flat.size(); ++i, ++value) {
      const float light = flat[i] - dark[i];
      const float min_fraction = min(kMinCounts / light, kMaxFloor);
      *value = light > 0 && std::isfinite(*value)
                   ? -std::log(max((*value - dark[i]) / light, min_fraction))
                   : NAN;
    }
  }
}

void read_view_angles(const Hdf5File& hdf5, Image& scan) {
  constexpr const char* kTheta = "exchange/theta";
  if (!hdf5.sides(kTheta)) {
    scan.lacks_view_degrees = true;
    scan.notes.emplace_back("it lists no angles, so its views are spread over the operator's arc");
    return;
  }
  scan.view_degrees = hdf5.read(kTheta);
  if (std::ssize(scan.view_degrees) != scan.slices) {
    throw Error("it lists ", scan.view_degrees.size(), " angles for ", scan.slices,
                " projections; mend exchange/theta");
  }
  if (!std::ranges::all_of(scan.view_degrees, [](float angle) { return std::isfinite(angle); }))
    throw Error("one of its angles is not finite; mend exchange/theta");
  const std::string unit = lowercase(hdf5.attribute(kTheta, "units"));
  const auto [low, high] = std::ranges::minmax(scan.view_degrees);
  const bool looks_like_radians = unit.empty() && high - low < 6.3F;
  if (looks_like_radians)
    scan.notes.emplace_back("its angles have no unit, and are taken as radians");
  for (float& angle : scan.view_degrees)
    angle *= unit.starts_with("rad") || looks_like_radians ? 180 / std::numbers::pi_v<float> : 1;
}

}  // namespace

Image decode_hdf5(const Encoded& file) {
  const Hdf5File hdf5(file.bytes);
  const std::string name(file.layer.empty() ? kScanData : file.layer);
  const std::optional<Extents> sides = hdf5.sides(name);
  if (!sides)
    throw Error("it has no data set ", name, "; name one with --layer, as `h5ls -r` lists them");
  if (!file.layer.empty())
    return read_data_set(hdf5, name, ArrayAxes::of(*sides, file.axes), file, true);
  Image scan = read_data_set(hdf5, name, scan_axes(hdf5, name, *sides), file, false);
  read_view_angles(hdf5, scan);
  if (!scan.values.empty()) make_line_integrals(hdf5, scan);
  return scan;
}

}  // namespace limn
