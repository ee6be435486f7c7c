#include "models/splats/splat_model.h"

namespace limn {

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
        .help = "Lets the fused step handle wide splats in blocks of 2x2 pixels or more, which is "
                "faster."},
       {.key = "thrift",
        .initial = -1,
        .most = 10,
        .help = "A penalty on each splat's strength that lasts to the end, so that it packs "
                "into fewer bits. Automatic is none, unless the fit has a size to keep to.",
        .optional = true,
        .is_automatic_at_first = true}}};
}

std::vector<Preset> splat_presets() {
  return {{"Adam", "learning_rate", 1}, {"Adam", "beta1", 0.875},  {"Adam", "beta2", 0.88},
          {"Adam", "epsilon", 1e-10},   {"Adam", "max_update", 3}, {"SGD", "learning_rate", 1}};
}

}  // namespace limn
