// The triangle model's descriptor. It holds everything that the rest of limn knows about the model:
// its settings, defaults, exports and controls.
#include "io/color_profile.h"
#include "models/sizing.h"
#include "models/triangles/svg.h"
#include "models/triangles/triangle_math.h"
#include "models/triangles/triangle_model.h"

namespace limn {
namespace {

// The bits that a size budget allows for each triangle. docs/formats.md says how this was found.
constexpr double kBitsPerTriangle = 74;

Component describe_triangles() {
  return {"triangles",
          "Translucent triangles over a plain background, which export as SVG.",
          {{.key = "count",
            .type = SettingType::kInteger,
            .least = 1,
            .most = 1 << 22,
            .zero_is_automatic = true,
            .effect = Effect::kRebuild,
            .help = "The number of triangles. Automatic is one to about 390 pixels, from 100 to "
                    "10,000. Lowering it keeps the most useful."},
           {.key = "sigma",
            .least = 0.01,
            .most = 256,
            .zero_is_automatic = true,
            .effect = Effect::kRedraw,
            .help = "The softness of edges in training, in pixels. Automatic anneals it until they "
                    "are as sharp as the result's."},
           {.key = "silhouette",
            .type = SettingType::kFlag,
            .initial = 1,
            .help = "Fits a black and white mask with triangles of one colour."}}};
}

// The regularisation, capacity and learning rate that suit each family of operators. A search
// found these values; tools/tune can repeat it, and docs/operators.md gives the method.
InverseDefaults triangle_defaults_for(OperatorFamily family) {
  switch (family) {
    case OperatorFamily::kTomography:
      return {.tv = 0.00033,
              .tv_of_noise = 0.0006,
              .tv_smoothing = 0.00035,
              .tv_boost = 4.7,
              .scale = {.capacity = 2.6}};
    case OperatorFamily::kSubsampling: return {.tv = 0.0085, .tv_smoothing = 0.01, .tv_boost = 1.3};
    case OperatorFamily::kMask: return {.tv = 0.0079, .tv_smoothing = 0.19, .scale = {.rate = 2.3}};
    case OperatorFamily::kDownsample: return {.tv = 0.032, .tv_smoothing = 0.035};
    case OperatorFamily::kBlur:
      return {
          .tv = 0.00017, .tv_of_noise = 0.00054, .tv_smoothing = 0.0028, .scale = {.rate = 1.7}};
    case OperatorFamily::kNoise:
      return {
          .tv_of_noise = 0.0046, .scale = {.capacity = 8}, .tv_exponent = 1.33, .tv_chroma = 1.5};
    case OperatorFamily::kPointwise: break;
  }
  return {};
}

// An SVG's colours are sRGB, so they are first converted from the picture's ICC profile.
std::string export_svg(const ExportSource& source) {
  Arrays arrays = source.arrays();
  // A pale picture is fitted on its own narrow range, but has true colours to show. Any other range
  // is shown from black to white.
  ValueRange range;
  if (arrays.contains("range") && !arrays.contains("knee")) {
    const ValueRange own{arrays.at("range").values[0], arrays.at("range").values[1]};
    if (own.low >= 0 && own.or_usual() == ValueRange()) range = own;
  }
  for (const char* name : {"colors", "background"}) {
    std::vector<float>& values = arrays.at(name).values;
    for (float& value : values) value = range.at(value);
    const auto channels = static_cast<int>(arrays.at(name).shape.back());
    const Shape row{static_cast<int>(values.size()) / channels, 1, channels};
    values = in_srgb({row, 32, values, source.profile}).values;
  }
  return encode_svg(arrays);
}

std::string triangle_count_text(const Arrays& arrays) {
  return with_commas(arrays.at("vertices").shape.front()) + " triangles";
}

// The columns of a row of parameters, in the order of TriangleField, with their valid ranges.
std::vector<ParameterColumn> triangle_columns(const ModelSettings& /*settings*/,
                                              const Domain& domain) {
  return {{"vertices", kOpacity - kCorners},
          {"opacity", 1, kMinTriangleOpacity, 1},
          {"color", domain.color_channels(), 0, 1}};
}

std::vector<SliderHint> triangle_sliders(const Domain& /*domain*/) {
  return {{.label = "sigma",
           .key = "model.sigma",
           .min = 0.1F,
           .max = 32,
           .format = "%.3g px",
           .place = SliderHint::kHeadline},
          {"count", "model.count", 3, 20'000, "%.0f"}};
}

}  // namespace

ModelKind triangles_kind() {
  return {.settings = describe_triangles(),
          .footprint = triangle_footprint,
          .make = make_triangle_model,
          .presets = {{"Adam", "learning_rate", 1},
                      {"Adam", "beta1", 0.6},
                      {"Adam", "beta2", 0.75},
                      {"Adam", "epsilon", 1e-10},
                      {"Adam", "max_update", 3},
                      {"SGD", "learning_rate", 1}},
          .defaults_for = triangle_defaults_for,
          .needs_color = true,
          .size_for_parameters = count_for_parameters,
          .size_for_bits =
              [](ModelSettings& settings, const Domain& domain, double bits) {
                count_for_bits(settings.model, domain, bits, kBitsPerTriangle);
              },
          .how_to_shrink = "lower model.count",
          .exporters = {{.extension = ".svg",
                         .label = "Triangles",
                         .encode = export_svg,
                         .summary = triangle_count_text}},
          .columns = triangle_columns,
          .sliders = triangle_sliders,
          .min_learning_rate = 0.01F,
          .max_learning_rate = 3,
          .softness_key = "model.sigma",
          .overlays =
              [](const ModelSettings& /*settings*/) {
                return std::vector<OverlayHint>{{Overlay::kOutlines, "Outlines"}};
              },
          .make_inspector = make_triangle_inspector,
          .examples = {{"Triangles", R"({"model": {"otype": "triangles"}})"},
                       {"Triangles: a poster of 200",
                        R"({"model": {"otype": "triangles", "count": 200}})"}},
          .is_compared = true,
          .browser_obstacle = [](const ModelSettings& /*settings*/) { return std::string(); }};
}

}  // namespace limn
