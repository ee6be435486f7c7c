// Everything that the rest of limn knows about the field model: its settings, its defaults and its
// controls in the viewer.
#include <algorithm>

#include "models/field/field_model.h"

namespace limn {
namespace {

Component describe_field() {
  return {
      "field",
      "A neural field: an encoding of each pixel's position, and then a network.",
      {{.key = "batch_size",
        .type = SettingType::kInteger,
        .least = 1,
        .most = static_cast<double>(kMaxPixels),
        .zero_is_automatic = true,
        .help = "The pixels of a step, in whole tiles. Automatic is 262,144 on a GPU and 16,384 "
                "on the CPU."},
       {.key = "decay",
        .type = SettingType::kFlag,
        .help = "Warms the learning rate up, and lowers it over the schedule."},
       {.key = "keep_aspect",
        .type = SettingType::kFlag,
        .effect = Effect::kRebuild,
        .help = "The inputs span 0 to 1 along the longer side alone, so that a grid's cells are "
                "square. Off, they do along both."},
       {.key = "raw",
        .type = SettingType::kFlag,
        .effect = Effect::kRedraw,
        .help = "Draws the network's own values between the pixels' centres, where it was not "
                "trained. Off, a zoomed picture is interpolated from those centres.",
        .optional = true}}};
}

// limn's defaults for fitting a picture, in place of tiny-cuda-nn's. A zero makes a grid's setting
// automatic.
std::vector<Preset> field_presets() {
  return {{"field", "decay", 1},
          {"field", "keep_aspect", 1},
          {"Grid", "n_levels", 0},
          {"Grid", "log2_hashmap_size", 0},
          {"Grid", "base_resolution", 0},
          {"FullyFusedMLP", "n_neurons", 32},
          {"FullyFusedMLP", "n_hidden_layers", 1},
          {"CutlassMLP", "n_neurons", 32},
          {"CutlassMLP", "n_hidden_layers", 1},
          {"Adam", "learning_rate", 0.02},
          {"Adam", "beta2", 0.9},
          {"Adam", "epsilon", 1e-15}};
}

// These defaults were found by a search, which tools/tune can repeat. docs/operators.md has more.
InverseDefaults field_defaults_for(OperatorFamily family) {
  switch (family) {
    case OperatorFamily::kTomography:
      return {.tv = 0.004,
              .tv_of_noise = 0.00078,
              .tv_smoothing = 0.00013,
              .tv_boost = 9.4,
              .scale = {.rate = 0.42}};
    case OperatorFamily::kSubsampling:
      return {.tv = 0.0098, .tv_smoothing = 0.0045, .tv_boost = 7.7, .scale = {.rate = 1.8}};
    case OperatorFamily::kMask:
      return {.tv = 0.013,
              .tv_smoothing = 0.00097,
              .tv_boost = 2.6,
              .scale = {.finest = 1.8, .rate = 0.08}};
    case OperatorFamily::kDownsample: return {.tv = 0.018, .tv_smoothing = 0.0021};
    case OperatorFamily::kBlur:
      return {.tv = 0.00037, .tv_of_noise = 0.00041, .tv_smoothing = 0.0071};
    case OperatorFamily::kNoise:
      return {.tv_of_noise = 0.0057, .scale = {.rate = 0.4}, .tv_exponent = 1.33, .tv_chroma = 3};
    case OperatorFamily::kPointwise: break;
  }
  return {};
}

InverseDefaults field_volume_defaults_for(OperatorFamily family) {
  if (family != OperatorFamily::kTomography) return field_defaults_for(family);
  return {.tv = 0.0001,
          .tv_of_noise = 0.0037,
          .tv_smoothing = 0.00013,
          .tv_boost = 9.4,
          .tv_exponent = 1.35};
}

// Whether a change to `key` discards what has been learnt. A grid keeps its tables when levels are
// added or removed, and the two kinds of network hold the same weights. Any other change to the
// encoding or the network changes what the weights mean.
bool restarts_field(const ModelSettings& settings, std::string_view key) {
  if (key == "encoding.n_levels" && settings.encoding.is("Grid")) return false;
  if (key == "network.otype") return false;
  return key.starts_with("encoding.") || key.starts_with("network.") || key == "model.keep_aspect";
}

std::vector<SliderHint> field_sliders(const Domain& domain) {
  using enum SliderHint::Place;
  using enum SliderHint::Spacing;
  // The few voxels that stand for a mesh say nothing of its detail.
  const float max_table =
      std::max(std::ceil(std::log2(static_cast<float>(domain.shape().pixels()))),
               domain.is_volume() ? 22.0F : 10.0F);
  return {{.label = "levels",
           .key = "encoding.n_levels",
           .min = 1,
           .max = 24,
           .format = "%.0f",
           .spacing = kLinear,
           .place = kHeadline,
           .excuse = "only a field's grid has levels"},
          {"table size", "encoding.log2_hashmap_size", 4, max_table, "2^%.0f", kLinear, kNarrow},
          {"features", "encoding.n_features_per_level", 1, 8, "%.0f", kPowersOfTwo, kNarrow},
          {"width", "network.n_neurons", 16, 128, "%.0f", kPowersOfTwo, kNarrow},
          {"depth", "network.n_hidden_layers", 1, 8, "%.0f", kLinear, kNarrow}};
}

std::vector<OverlayHint> field_overlays(const ModelSettings& settings) {
  if (!settings.encoding.is("Grid") && !settings.encoding.is("TorchNgpGrid")) return {};
  return {{Overlay::kCells, "Grid cells"}, {Overlay::kCollisions, "Hash collisions"}};
}

// web/scalar_stream.js makes the same test.
std::string field_browser_obstacle(const ModelSettings& settings) {
  const Settings& grid = settings.encoding;
  const Settings& network = settings.network;
  const auto field_with = [](std::string_view key, const auto& value) {
    return concat("a field with ", key, "=", value);
  };
  if (!grid.is("Grid")) return field_with("encoding.otype", grid.component().otype);
  if (const int levels = grid.as<int>("n_levels"); levels > 32)
    return field_with("encoding.n_levels", levels);
  if (const int width = network.as<int>("n_neurons"); width > 128 || width % 4 != 0)
    return field_with("network.n_neurons", width);
  if (const int layers = network.as<int>("n_hidden_layers"); layers < 1 || layers > 4)
    return field_with("network.n_hidden_layers", layers);
  for (const auto& [key, drawable] :
       {std::pair{"activation", "ReLU"}, {"output_activation", "None"}}) {
    if (const std::string chosen = network.describe(key).show(network.get(key)); chosen != drawable)
      return field_with(concat("network.", key), chosen);
  }
  return {};
}

constexpr std::string_view kTinyCudaNnExample =
    R"({"encoding": {"otype": "HashGrid", "log2_hashmap_size": 15, "per_level_scale": 1.5},
        "network": {"otype": "FullyFusedMLP", "n_neurons": 64, "n_hidden_layers": 2},
        "optimizer": {"learning_rate": 1e-2, "beta2": 0.99, "epsilon": 1e-15, "l2_reg": 1e-6}})";

}  // namespace

ModelKind field_kind() {
  return {.settings = describe_field(),
          .footprint = field_footprint,
          .make = make_field_model,
          .presets = field_presets(),
          .defaults_for = field_defaults_for,
          .has_network = true,
          .resolve =
              [](ModelSettings& settings, const Domain& domain) {
                settings.encoding =
                    fit_grid_to_domain(settings.encoding, domain, settings.restraint);
              },
          .size_for_parameters = size_field_for_parameters,
          .size_for_bits = size_field_for_bits,
          .restarts = restarts_field,
          .how_to_shrink = "lower encoding.log2_hashmap_size",
          .sliders = field_sliders,
          .min_learning_rate = 1e-5F,
          .max_learning_rate = 10,
          .overlays = field_overlays,
          .make_inspector = make_field_inspector,
          .examples = {{"Field", R"({"model": {"otype": "field"}})"},
                       {"Field: tiny-cuda-nn's hash grid", kTinyCudaNnExample}},
          .is_compared = true,
          .browser_obstacle = field_browser_obstacle,
          .fits_volumes = true,
          .fits_many_channels = true,
          .volume_defaults_for = field_volume_defaults_for,
          .volume_settings = {{"network.n_neurons", 64}, {"network.n_hidden_layers", 2}},
          .mesh_settings = {{"encoding.base_resolution", 8},
                            {"encoding.n_levels", 8},
                            {"encoding.per_level_scale", 1.8},
                            {"encoding.log2_hashmap_size", 18},
                            {"optimizer.learning_rate", 0.001}},
          .resolve_for_mesh = fit_grid_to_mesh};
}

}  // namespace limn
