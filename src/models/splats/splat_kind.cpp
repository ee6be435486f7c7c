// Everything that the rest of limn knows about splats: settings, defaults, exports and controls.
#include <algorithm>

#include "io/array_files.h"
#include "io/color_profile.h"
#include "models/sizing.h"
#include "models/splats/ply.h"
#include "models/splats/splat_model.h"
#include "models/splats/splat_rows.h"
#include "models/splats/tuning.h"
#include "models/tunable.h"

namespace limn {
namespace {

// The bits that one splat costs in a packed file, and the sparsity weight that suits such a file.
// docs/formats.md says how these were found.
constexpr double kBitsPerGaussian = 24;
constexpr double kBitsPerGabor = 44;
constexpr double kGaussianPackingSparsity = 0.19;
constexpr double kGaborPackingSparsity = 0.1;
// A Gaussian gets this many more bits for each bit a pixel, up to a limit on those.
constexpr double kExtraBitsPerRate = 0.8;
constexpr double kMaxCountedRate = 4;

Component describe_splats() {
  return {
      "splats",
      "A sum of coloured Gaussians, or of those and waves, over the picture's mean colour.",
      {{.key = "count",
        .type = SettingType::kInteger,
        .least = 1,
        .most = 1 << 24,
        .zero_is_automatic = true,
        .effect = Effect::kRebuild,
        .help = "The number of splats. Automatic is one to about 39 pixels. Lowering it keeps "
                "the strongest."},
       {.key = "kernel",
        .type = SettingType::kChoice,
        .effect = Effect::kRebuild,
        .help = "With gabor, a splat may be a grey wave under a Gaussian. That fits colour "
                "photographs closer with as many parameters, and GSASR cannot draw it.",
        .choices = {"gaussian", "gabor"},
        .optional = true},
       {.key = "sigma",
        .least = 0.4,
        .most = kMaxSigma,
        .zero_is_automatic = true,
        .help = "The largest standard deviation that a splat may have, in pixels. Automatic is "
                "seven times their mean spacing (ten with waves), or the widest splat in hand."},
       {.key = "dmax",
        .initial = 100,
        .least = 1e-6,
        .most = 1e6,
        .effect = Effect::kRedraw,
        .help = "A splat adds nothing beyond this distance along x or y. The picture spans -1 "
                "to 1, as in GSASR."},
       {.key = "pyramid",
        .type = SettingType::kFlag,
        .initial = 1,
        .help =
            "Lets the fused step approximate, which is faster. It handles wide splats in blocks "
            "of 2x2 pixels or more, and leaves out their tails early in a fit."},
       {.key = "thrift",
        .initial = -1,
        .most = 10,
        .help = "A penalty on each splat's strength that lasts to the end, so that it packs "
                "into fewer bits. Automatic is none, unless the fit has a size to keep to.",
        .optional = true,
        .is_automatic_at_first = true},
       {.key = "raw",
        .type = SettingType::kFlag,
        .effect = Effect::kRedraw,
        .help = "Enlarges the sum of splats itself, with whatever it holds between the pixels.",
        .optional = true}}};
}

// These defaults were found by a search, which tools/tune can repeat. docs/operators.md says on
// which pictures.
InverseDefaults splat_defaults_for(OperatorFamily family) {
  switch (family) {
    case OperatorFamily::kTomography:
      return {.tv = 0.003,
              .tv_of_noise = 0.00083,
              .tv_smoothing = 0.0001,
              .tv_boost = 4.5,
              .scale = {.capacity = 1.6, .finest = 1.1, .rate = 0.17}};
    case OperatorFamily::kSubsampling:
      return {.tv = 0.005, .tv_smoothing = 0.0065, .scale = {.capacity = 3.3, .finest = 1.2}};
    case OperatorFamily::kMask:
      return {.tv = 0.0027, .tv_smoothing = 0.059, .scale = {.finest = 1.6, .rate = 1.6}};
    case OperatorFamily::kDownsample:
      return {.tv = 0.0016, .tv_smoothing = 0.0015, .scale = {.capacity = 3.6, .rate = 0.25}};
    case OperatorFamily::kBlur:
      return {.tv = 3.3e-05,
              .tv_of_noise = 0.001,
              .tv_smoothing = 0.0029,
              .scale = {.capacity = 5, .finest = 1.4, .rate = 1.6}};
    case OperatorFamily::kNoise:
      return {.tv_of_noise = 0.0033,
              .tv_smoothing = 0.003,
              .scale = {.capacity = 1.3, .finest = 1.7, .rate = 0.5},
              .tv_exponent = 1.33,
              .tv_chroma = 3.9};
    case OperatorFamily::kPointwise: break;
  }
  return {};
}

bool has_waves(const ModelSettings& settings) { return settings.model.get("kernel") != 0; }

// Chooses the automatic settings for a packed file of this many bits.
void size_splats_for_bits(ModelSettings& settings, const Domain& domain, double bits) {
  if (domain.channels > kMaxChannels)
    refuse_many_channels("a packed file of splats", "save a .limn file, or choose field");
  double bits_per_splat = has_waves(settings) ? kBitsPerGabor : kBitsPerGaussian;
  double sparsity_weight = has_waves(settings) ? kGaborPackingSparsity : kGaussianPackingSparsity;
  const TunableGroup tune(has_waves(settings) ? "gabor.pack" : "splats.pack");
  tune("bits_per_splat", bits_per_splat);
  tune("sparsity_weight", sparsity_weight);
  const double rate = bits / static_cast<double>(domain.shape().pixels());
  if (!has_waves(settings)) bits_per_splat += kExtraBitsPerRate * std::min(rate, kMaxCountedRate);
  count_for_bits(settings.model, domain, bits, bits_per_splat);
  settings.model.set_if_automatic("thrift", sparsity_weight);
}

std::string splat_count_text(const Arrays& arrays) {
  return with_commas(arrays.at("coords").shape.front()) + " splats";
}

std::vector<Exporter> splat_exporters() {
  // Viewers of 3D Gaussians show values from 0 to 1, so the colours come from the normalised
  // picture.
  const auto as_ply = [](const ExportSource& source) {
    if (source.fit.domain.channels > kMaxChannels) refuse_many_channels(".ply", "choose .npz");
    return encode_ply(source.fit.model.export_arrays(source.fit.parameters),
                      in_srgb(source.render_normalized()));
  };
  const auto refuse_waves = [](const ModelSettings& settings) -> std::string {
    return has_waves(settings) ? ".ply cannot hold wave splats; choose .npz, .safetensors or "
                                 ".json, or fit with model.kernel=gaussian"
                               : "";
  };
  const auto as_json = [](const ExportSource& source) {
    return with_arrays(source.config_json(), source.arrays());
  };
  const auto json_summary = [](const Arrays& arrays) {
    return "the config and " + splat_count_text(arrays);
  };
  return {{.extension = ".ply",
           .label = "Splats",
           .encode = as_ply,
           .refusal = refuse_waves,
           .summary = splat_count_text},
          {.extension = ".json",
           .label = "Splats",
           .encode = as_json,
           .summary = json_summary,
           .suffix = "splats"}};
}

std::vector<ParameterColumn> splat_columns(const ModelSettings& settings, const Domain& domain) {
  const int width = row_width(domain.channels, has_waves(settings));
  return {{"center", kA - kX},
          {"sigma", kAngle - kA, kMinSigma, static_cast<float>(kMaxSigma)},
          {"angle", 1},
          {has_waves(settings) ? "color_and_wave" : "color", width - kColor}};
}

// The automatic limit. A higher one changes nothing that can be seen.
float max_useful_sigma(const ModelSettings& settings, const Domain& domain) {
  const float spacing = mean_spacing(domain.shape(), settings.model.as<int>("count"));
  return std::max(splat_tuning(has_waves(settings)).max_sigma * spacing, 1.0F);
}

// The dmax whose box holds three standard deviations of the widest splat, or the whole picture.
float max_useful_dmax(const ModelSettings& settings, const Domain& domain) {
  const Shape shape = domain.shape();
  const float pixels_per_unit = 0.5F * static_cast<float>(std::min(shape.width, shape.height));
  return std::min(3 * settings.model.as<float>("sigma") / pixels_per_unit, 2.0F);
}

std::vector<SliderHint> splat_sliders(const Domain& domain) {
  const float max_count = std::clamp(static_cast<float>(domain.shape().pixels()) / 2, 100.0F, 4e6F);
  return {{.label = "sigma",
           .key = "model.sigma",
           .min = kMinSigma,
           .max = 256,
           .format = "%.3g px",
           .place = SliderHint::kHeadline,
           .max_for = max_useful_sigma},
          {.label = "dmax",
           .key = "model.dmax",
           // This box is one pixel wide.
           .min = 1 / static_cast<float>(std::max(domain.shape().width, domain.shape().height)),
           .max = 2,
           .place = SliderHint::kHeadline,
           .excuse = "only splats are clipped",
           .max_for = max_useful_dmax},
          {"count", "model.count", 3, max_count, "%.0f"}};
}

std::vector<OverlayHint> splat_overlays(const ModelSettings& settings) {
  // The picture spans 2 units.
  const bool boxes_are_outside = settings.model.get("dmax") >= 2;
  return {{Overlay::kOutlines, "Outlines"},
          {Overlay::kBoxes, "dmax boxes",
           boxes_are_outside ? "Each box is wider than the picture. Lower dmax to see them."
                             : nullptr}};
}

}  // namespace

ModelKind splats_kind() {
  return {.settings = describe_splats(),
          .footprint = splat_footprint,
          .make = make_splat_model,
          .presets = {{"Adam", "learning_rate", 1},
                      {"Adam", "beta1", 0.875},
                      {"Adam", "beta2", 0.88},
                      {"Adam", "epsilon", 1e-10},
                      {"Adam", "max_update", 3},
                      {"SGD", "learning_rate", 1}},
          .defaults_for = splat_defaults_for,
          .size_for_parameters = count_for_parameters,
          .size_for_bits = size_splats_for_bits,
          .restarts = [](const ModelSettings& /*settings*/,
                         std::string_view key) { return key == "model.kernel"; },
          .how_to_shrink = "lower model.count",
          .exporters = splat_exporters(),
          .export_note = [](const ModelSettings& settings) -> std::string {
            return has_waves(settings)
                       ? "GSASR cannot draw wave splats; docs/formats.md gives their formula"
                       : "";
          },
          .json_arrays = {"coords", "amplitudes", "background", "colors", "cutoff", "dmax", "floor",
                          "knee", "range", "sigmas", "size", "waves"},
          .columns = splat_columns,
          .title = [](const ModelSettings& settings) -> std::string {
            return has_waves(settings) ? "wave splats" : "splats";
          },
          .sliders = splat_sliders,
          .min_learning_rate = 0.01F,
          .max_learning_rate = 3,
          .overlays = splat_overlays,
          .make_inspector = make_splat_inspector,
          .examples = {{"Splats", "{}"},
                       {"Splats: a sketch of 500", R"({"model": {"count": 500}})"},
                       {"Splats: 50,000, for fine detail", R"({"model": {"count": 50000}})"},
                       {"Splats: waves, for photographs", R"({"model": {"kernel": "gabor"}})"}},
          .is_compared = true,
          .browser_obstacle = [](const ModelSettings& /*settings*/) { return std::string(); },
          .fits_many_channels = true};
}

}  // namespace limn
