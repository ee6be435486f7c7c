#include "models/triangles/triangle_model.h"

namespace limn {

Component describe_triangles() {
  return {"triangles",
          "Translucent triangles over the picture's mean colour, which export as SVG.",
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

std::vector<Preset> triangle_presets() {
  return {{"Adam", "learning_rate", 1}, {"Adam", "beta1", 0.6},    {"Adam", "beta2", 0.75},
          {"Adam", "epsilon", 1e-10},   {"Adam", "max_update", 3}, {"SGD", "learning_rate", 1}};
}

}  // namespace limn
