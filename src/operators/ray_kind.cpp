// The settings of a CT scan, and how the automatic ones follow from a picture or from a sinogram.
#include "operators/ray_kind.h"

#include <algorithm>

#include "limn/operators.h"
#include "operators/kind_settings.h"
#include "operators/sinogram_checks.h"

namespace limn {
namespace {

enum class AngleUnit { kAutomatic, kDegrees, kRadians };

bool is_fan(const Settings& link) { return link.has("source_distance"); }

DetectorRows rows_of(const Settings& link) {
  DetectorRows rows{link.as<int>("rows"), link.get("row_spacing")};
  if (link.has("row_center") && !link.describe("row_center").is_automatic(link.get("row_center")))
    rows.center = link.get("row_center");
  return rows;
}

// How much larger the detector sees a point that is this much nearer to the source than the axis.
double magnification_of(const Settings& link, double nearer = 0) {
  if (!is_fan(link)) return 1;
  const double source = link.get("source_distance");
  return (source + link.get("detector_distance")) / (source - nearer);
}

double diagonal_of(const Domain& picture) {
  return std::hypot(picture.slice().width, picture.slice().height);
}

double automatic_source_distance(const Domain& picture) {
  return std::ceil(2 * diagonal_of(picture));
}

// Gives numbers to the settings that follow from the picture's size and from a file of angles.
void resolve_scan(Settings& link, const Domain& picture) {
  if (is_fan(link)) resolve_setting(link, "source_distance", automatic_source_distance(picture));
  if (!link.file().content) return;
  const auto listed = static_cast<double>(link.file().content->values.size());
  resolve_setting(link, "angles", listed);
  if (link.get("angles") != listed) {
    throw UsageError(link.file().name, " lists ", listed, " angles, not ", link.get("angles"),
                     "; leave out angles");
  }
}

// OperatorKind::range_of: resolves the settings from the picture, and returns the sinogram's
// domain.
Domain sinogram_of(Settings& link, const Domain& picture) {
  resolve_scan(link, picture);
  resolve_picture_size(link, picture.slice(), link.get("size"));
  resolve_setting(link, "angles", 180);
  const RayGeometry geometry = geometry_of(link);
  geometry.check(picture.slice());
  resolve_setting(link, "detectors", geometry.detectors_to_cover(picture.slice()));
  if (!picture.is_volume()) {
    if (link.has("rows") && (link.get("rows") > 0 || link.get("slices") > 0))
      throw UsageError("rows and slices are for a volume; add --axes zyx, or leave them out");
    return resized(picture, link.get("detectors"), link.get("angles"));
  }
  resolve_slices(link, picture);
  const double shadow = picture.depth() * magnification_of(link, diagonal_of(picture) / 2);
  resolve_setting(link, "rows", std::ceil(shadow / link.get("row_spacing")));
  return resized(picture, link.get("detectors"), link.get("rows"), link.get("angles"));
}

// As scanned_picture_of(), for a stack of projections. The automatic volume is what the detector
// sees at the axis.
Domain scanned_volume_of(Settings& link, const Domain& projections) {
  resolve_setting(link, "detectors", projections.slice().width);
  resolve_setting(link, "rows", projections.slice().height);
  const auto given = [&](const char* key) { return link.get(link.get(key) > 0 ? key : "size"); };
  if (is_fan(link) && link.get("source_distance") == 0) {
    if (given("width") == 0 || given("height") == 0) {
      throw UsageError("a cone beam's projections do not say where the source was; give ",
                       "source_distance and detector_distance, in voxels");
    }
    resolve_scan(link, resized(projections, given("width"), given("height")));
  }
  const auto side = [&](double asked, const char* count, const char* spacing) {
    const double seen = link.get(count) * link.get(spacing) / magnification_of(link);
    return asked > 0 ? asked : std::max(std::round(seen), 1.0);
  };
  Domain volume = resized(projections, side(given("width"), "detectors", "spacing"),
                          side(given("height"), "detectors", "spacing"),
                          side(link.get("slices"), "rows", "row_spacing"));
  resolve_scan(link, volume);
  resolve_setting(link, "angles", projections.depth());
  return volume;
}

// OperatorKind::domain_of: resolves them from the sinogram, and returns the picture's domain.
Domain scanned_picture_of(Settings& link, const Domain& sinogram) {
  if (sinogram.is_volume()) return scanned_volume_of(link, sinogram);
  resolve_setting(link, "detectors", sinogram.shape().width);
  const auto side = [&](const char* key) {
    return link.get(link.get(key) > 0 ? key : link.get("size") > 0 ? "size" : "detectors");
  };
  Domain picture = resized(sinogram, side("width"), side("height"));
  resolve_scan(link, picture);
  resolve_setting(link, "angles", sinogram.shape().height);
  return picture;
}

std::vector<std::string> remarks_on_angles(const Settings& link) {
  constexpr double kWholeTurnInRadians = 6.3;
  constexpr std::size_t kMinViews = 4;
  const std::vector<double> degrees = geometry_of(link).degrees;
  if (link.as<AngleUnit>("angle_unit") != AngleUnit::kAutomatic || degrees.size() < kMinViews)
    return {};
  const auto [first, last] = std::ranges::minmax(degrees);
  // Golden-angle scans go on for many turns, but in steps of under half a turn in radians.
  const double step = degrees[1] - degrees[0];
  const bool has_golden_steps = std::abs(step - 1.9416) < 1e-3 || std::abs(step - 2.39996) < 1e-3;
  if (last - first > 2 * kWholeTurnInRadians && !has_golden_steps) return {};
  return {concat("warning: the views span ", fixed(last - first, 1),
                 " degrees, so the angles look like radians; add angle_unit=radians to the "
                 "operator if they are, or else angle_unit=degrees")};
}

OperatorPtr make_scan(Device& device, const Settings& link, const Domain& picture) {
  if (link.get("views") > 0)
    throw UsageError("views chooses from a measured scan; to simulate fewer, give angles");
  if (link.get("rings") > 0) {
    throw UsageError("rings corrects a measured scan, and only a curve such as beer_lambert may ",
                     "follow that; leave out rings, or the later operators");
  }
  if (seeks_center(link)) {
    throw UsageError("center=find needs a measurement of line integrals or of counts; give center ",
                     "as a number");
  }
  return picture.is_volume()
             ? make_volume_ray_transform(device, picture, geometry_of(link), rows_of(link))
             : make_ray_transform(device, picture.shape(), geometry_of(link));
}

void take_scan_angles(Settings& link, const std::vector<float>& degrees) {
  // This is the file name that a scanner's own list of angles has in a config.
  constexpr std::string_view kScanAngles = "scan";
  const bool has_own_angles = link.get("arc") != link.describe("arc").initial ||
                              (!link.file().name.empty() && link.file().name != kScanAngles);
  if (has_own_angles) return;
  link.file() = {std::string(kScanAngles),
                 std::make_shared<Array>(Array{{std::ssize(degrees)}, degrees})};
  link.parse("angle_unit", "degrees");
}

bool has_a_row_for_each_slice(const Settings& link) {
  return !is_fan(link) && link.get("row_spacing") == 1 &&
         (link.get("slices") == 0 || link.get("slices") == link.get("rows"));
}

std::vector<SliderHint> ray_sliders(const Settings& link, const Domain& picture, bool is_measured) {
  std::vector<SliderHint> sliders;
  if (!link.file().content) {
    if (!is_measured) sliders.push_back({"angles", "angles", 1, 1000, "%.0f"});
    sliders.push_back({"arc", "arc", 10, 360, "%.0f", SliderHint::kLinear});
  }
  if (const auto all = link.as<float>("angles"); is_measured && all > 1)
    sliders.push_back({.label = "views",
                       .key = "views",
                       .min = 1,
                       .max = all,
                       .format = "%.0f",
                       .automatic = all});
  const auto bins = link.as<float>("detectors");
  sliders.push_back({.label = "center",
                     .key = "center",
                     .min = 0.4F * bins,
                     .max = 0.6F * bins,
                     .format = "%.1f",
                     .spacing = SliderHint::kLinear,
                     .digits = 4,
                     .automatic = (bins - 1) / 2});
  if (const auto diagonal = static_cast<float>(diagonal_of(picture)); is_fan(link))
    sliders.push_back(
        {"source", "source_distance", 0.6F * diagonal + 3, 10 * diagonal + 4, "%.0f"});
  return sliders;
}

}  // namespace

bool seeks_center(const Settings& link) { return link.get("center") == Setting::kKeyword; }

bool guesses_source(const Settings& link) {
  const auto bins = link.as<std::int64_t>("detectors");
  return is_fan(link) &&
         link.get("source_distance") == automatic_source_distance({{bins, bins}, 1});
}

RayGeometry geometry_of(const Settings& link) {
  RayGeometry geometry{{}, link.as<int>("detectors"), link.get("spacing")};
  const double unit =
      link.as<AngleUnit>("angle_unit") == AngleUnit::kRadians ? 1 / kRadiansPerDegree : 1;
  if (const Array* listed = link.file().content.get()) {
    for (const float angle : listed->values) geometry.degrees.push_back(angle * unit);
  } else {
    // The default arc is a half or a whole turn in either unit.
    const double arc =
        link.get("arc") * (link.get("arc") == link.describe("arc").initial ? 1 : unit);
    for (int k = 0; k < link.as<int>("angles"); ++k)
      geometry.degrees.push_back(k * arc / link.get("angles"));
  }
  if (!link.describe("center").is_automatic(link.get("center")) && !seeks_center(link))
    geometry.center = link.get("center");
  if (is_fan(link)) {
    geometry.source_distance = link.get("source_distance");
    geometry.detector_distance = link.get("detector_distance");
  }
  return geometry;
}

std::vector<Setting> ray_settings(double arc) {
  Setting center =
      automatic(number_setting("center", -1e9, -1e6, 1e6,
                               "The bin, counted from 0, that the axis falls on. Automatic is the "
                               "middle, and find estimates it from the measurement."));
  center.keyword = "find";
  Setting rings = optional(number_setting(
      "rings", 0, 0, 255,
      "Removes stripes of up to this many bins from the measurement, which would show as rings."));
  rings.type = SettingType::kInteger;
  return {
      size_setting("angles",
                   "The number of views; view k lies at k * arc / angles. Automatic is the "
                   "measurement's, or else 180."),
      number_setting("arc", arc, 1e-3, 3600, "The angle that the views span."),
      file_setting("angles_file",
                   "A text, CSV or .npy file of angles, which replaces angles and arc."),
      size_setting(
          "detectors",
          "The number of bins. Automatic is the measurement's width, or else covers the picture."),
      number_setting("spacing", 1, 1e-2, 1e3, "The distance between bins, in pixels."),
      center,
      size_setting("size",
                   "The picture's side. Automatic is the image's, or else the number of bins. A "
                   "volume is as wide as the detector sees at the axis."),
      size_setting("width", "The picture's width, if it differs from size."),
      size_setting("height", "The picture's height, if it differs from size."),
      optional_choice("angle_unit", {"auto", "degrees", "radians"},
                      "The unit of angles_file and of a given arc. Automatic is what the file's "
                      "header says, or else degrees."),
      rings,
      optional(size_setting(
          "views", "Fits only this many of the measured views, evenly spread. Automatic is all."))};
}

std::vector<Setting> fan_settings() {
  std::vector<Setting> table = ray_settings(360);
  table.push_back(
      automatic(number_setting("source_distance", 0, 1, 1e7,
                               "The distance from the source to the axis, in pixels. "
                               "Automatic is twice the picture's diagonal. A fit of a cone beam "
                               "needs a number, unless the volume's size is given.")));
  table.push_back(number_setting("detector_distance", 0, 0, 1e7,
                                 "The distance from the axis to the flat detector, in pixels."));
  return table;
}

std::vector<Setting> row_settings() {
  return {
      optional(size_setting(
          "rows",
          "The detector's rows. Automatic is the projections' height, or else covers the volume.")),
      optional(
          number_setting("row_spacing", 1, 1e-2, 1e3, "The distance between rows, in voxels.")),
      optional(size_setting("slices",
                            "The volume's slices. Automatic is the image's, or else what the rows "
                            "see at the axis."))};
}

OperatorKind ray_kind(Component settings, std::string_view label, std::string_view demo) {
  const bool has_rows = std::ranges::count(settings.table, "rows", &Setting::key) > 0;
  return {.settings = std::move(settings),
          .family = OperatorFamily::kTomography,
          .make = make_scan,
          .range_of = sinogram_of,
          .domain_of = scanned_picture_of,
          .shape_hint =
              "a sinogram has a row for each angle and a column for each detector, and --axes xy "
              "transposes one; a stack's axes are its views, rows and columns",
          .file = OperatorFile::kAngles,
          .has_fbp = true,
          .label = label,
          .demo = demo,
          .sliders = ray_sliders,
          .remarks = remarks_on_angles,
          .examine = examine_scan,
          .takes_volumes = has_rows,
          .keeps_slices_apart = has_a_row_for_each_slice,
          .take_angles = take_scan_angles};
}

}  // namespace limn
