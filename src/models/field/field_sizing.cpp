// How the field model maps a picture to its inputs, and how it chooses the size of its grid.
#include <algorithm>

#include "compute/cpu_device.h"
#include "models/field/encodings/grid.h"
#include "models/field/field_model.h"
#include "models/field/networks/network.h"
#include "models/tunable.h"

namespace limn {
namespace {

// Limits on the grids that limn chooses by itself.
constexpr double kMinAutoResolution = 2;
constexpr double kMinAutoLevels = 2;
constexpr double kMinAutoLog2Entries = 8;
constexpr double kMaxAutoLog2Entries = 24;

}  // namespace

// The inputs span 0 to 1, or -bound to bound for torch-ngp's grid.
InputMap InputMap::of(const ModelSettings& settings, const Domain& domain) {
  const double bound =
      settings.encoding.is("TorchNgpGrid") ? settings.encoding.as<float>("bound") : 0;
  const double span = bound > 0 ? 2 * bound : 1;
  const bool is_square = settings.model.as<bool>("keep_aspect");
  const auto pitch = [&](int side) {
    return span / static_cast<double>(is_square ? std::ranges::max(domain.size) : side);
  };
  return {-bound, pitch(domain.slice().width), pitch(domain.slice().height), pitch(domain.depth())};
}

Footprint field_footprint(const ModelSettings& settings, const Domain& domain) {
  CpuDevice cpu(1);
  const std::unique_ptr<Encoding> encoding =
      make_encoding(cpu, settings.encoding, static_cast<int>(domain.size.size()));
  const NetworkShape network =
      NetworkShape::of(settings.network, encoding->width(), domain.channels);
  return {.parameters = static_cast<double>(network.weights() + encoding->parameter_count()),
          .bytes_per_parameter = 18,
          .bytes_per_value = 0,
          .host_bytes_per_parameter = 6};
}

Settings fit_grid_to_domain(Settings encoding, const Domain& domain, CapacityScale scale) {
  if (!encoding.is("Grid")) return encoding;
  bool follows_picture = false;
  const auto choose = [&](const char* key, double value) {
    if (encoding.get(key) != 0) return;
    const Setting& setting = encoding.describe(key);
    encoding.set(key, std::clamp(value, setting.least, setting.most));
    follows_picture = true;
  };
  // At this resolution a level has a vertex at the centre of each pixel.
  const auto longest = static_cast<double>(std::ranges::max(domain.size));
  const double finest = longest / double{scale.finest} + 1;
  // Eight levels of two features fill the network's first 16 inputs. Each grows by about 1.77, or
  // less in a volume.
  const double usual_levels = tunable("field.usual_levels", 8);
  const double octaves_per_level = domain.is_volume()
                                       ? tunable("field.volume.octaves_per_level", 0.7)
                                       : tunable("field.octaves_per_level", 0.825);
  // A hash table has one entry for this many pixels, before it is rounded down to a power of two.
  const double pixels_per_entry = domain.is_volume() ? tunable("field.volume.voxels_per_entry", 8)
                                                     : tunable("field.pixels_per_entry", 3);
  const double usual_span = std::exp2((usual_levels - 1) * octaves_per_level);
  choose("base_resolution", std::max(kMinAutoResolution, std::round(finest / usual_span)));
  const double octaves = std::log2(finest / encoding.get("base_resolution"));
  choose("n_levels", std::max(kMinAutoLevels, std::round(octaves / octaves_per_level) + 1));
  const double entries =
      static_cast<double>(domain.shape().pixels()) * scale.capacity / pixels_per_entry;
  choose("log2_hashmap_size",
         std::clamp(std::floor(std::log2(entries)), kMinAutoLog2Entries, kMaxAutoLog2Entries));
  // If any setting above was automatic, the levels end at `finest`. Otherwise they end where
  // instant-ngp's do, at half of that. A Dense grid has a rule of its own in tiny-cuda-nn.
  const bool is_dense = encoding.describe("type").show(encoding.get("type")) == "Dense";
  const double half_side = longest / 2;
  const double span =
      follows_picture ? octaves : std::log2(half_side / encoding.get("base_resolution"));
  choose("per_level_scale", is_dense && !follows_picture
                                ? default_grid_growth(encoding)
                                : std::exp2(span / std::max(encoding.get("n_levels") - 1, 1.0)));
  return encoding;
}

void fit_grid_to_mesh(ModelSettings& settings) {
  constexpr double kFinest = 2048;
  Settings& grid = settings.encoding;
  if (!grid.is("Grid")) return;
  for (const auto& [key, usual] :
       {std::pair{"n_levels", 16}, {"base_resolution", 16}, {"log2_hashmap_size", 19}})
    grid.set_if_automatic(key, usual);
  grid.set_if_automatic("per_level_scale",
                        std::pow(std::max(kFinest / grid.get("base_resolution"), 1.0),
                                 1 / std::max(grid.get("n_levels") - 1, 1.0)));
}

// Searches near the usual grid for the one whose size is closest. Tables come in powers of two, so
// the search also varies the number of levels and the coarsest resolution. The finest resolution
// stays as it is.
void size_field_for_parameters(ModelSettings& settings, const Domain& domain, double parameters) {
  // Candidates come roughly in order of their distance from the usual grid, and a later one must be
  // this much closer in relative size to win.
  constexpr double kMinImprovement = 0.005;
  constexpr int kUsualFeatures = 2;  // in each entry
  const Settings usual = fit_grid_to_domain(settings.encoding, domain, settings.restraint);
  const double usual_base = usual.get("base_resolution");
  const double usual_levels = usual.get("n_levels");
  const double finest = usual_base * std::pow(usual.get("per_level_scale"), usual_levels - 1);
  const double log2_size = std::log2(parameters / kUsualFeatures / usual_levels);
  ModelSettings candidate = settings;
  Settings& grid = candidate.encoding;
  double smallest_gap = INFINITY;
  for (const double size :
       {std::floor(log2_size), std::ceil(log2_size), std::ceil(log2_size) + 1}) {
    for (const double levels : {0, -1, 1, -2, 2}) {
      for (const double base : {1.0, 0.8, 1.25, 0.6, 1.6}) {
        grid.set("log2_hashmap_size", std::clamp(size, 1.0, kMaxAutoLog2Entries));
        grid.set("n_levels", std::max(usual_levels + levels, kMinAutoLevels));
        grid.set("base_resolution", std::max(std::round(usual_base * base), kMinAutoResolution));
        const double span = std::max(finest / grid.get("base_resolution"), 1.0);
        grid.set("per_level_scale", std::pow(span, 1 / (grid.get("n_levels") - 1)));
        const double gap = std::abs(field_footprint(candidate, domain).parameters / parameters - 1);
        if (gap >= smallest_gap - kMinImprovement) continue;
        settings.encoding = grid;
        smallest_gap = gap;
      }
    }
  }
}

void size_field_for_bits(ModelSettings& settings, const Domain& domain, double bits) {
  // The bits that one more entry in every level's table adds to a packed file.
  const double bits_per_entry = tunable("field.bits_per_entry", 64);
  const auto pixels = static_cast<double>(domain.shape().pixels());
  settings.encoding.set_if_automatic(
      "log2_hashmap_size", std::round(std::log2(std::min(bits / bits_per_entry, pixels))));
}

}  // namespace limn
