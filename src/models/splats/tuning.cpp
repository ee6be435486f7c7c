// The values of the tuned constants, and their names for LIMN_TUNE.
#include "models/splats/tuning.h"

#include "models/densify/densifier.h"
#include "models/tunable.h"

namespace limn {
namespace {

// A schedule of a single step takes it at the time 0.5. For that step to add every splat,
// max_growth_end must be no later.
constexpr SplatTuning kGaussianTuning{.step = {.shift = 0.18F,
                                               .scale = 0.22F,
                                               .shear = 0.18F,
                                               .color = 0.027F,
                                               .chroma = 0.51F,
                                               .energy_exponent = 0.33F,
                                               .area_exponent = 0.37F,
                                               .error_exponent = 0.41F,
                                               .max_error = 100,
                                               .coupling = 0.7F,
                                               .sparsity_knee = 0.29F},
                                      .spawn = {.candidates = 20,
                                                .relocation_candidates = 64,
                                                .blur = 0.62F,
                                                .energy_fraction = 0.33F,
                                                .sigma = 0.075F,
                                                .sqrt_aspect = 3.7F,
                                                .gain = 0.16F},
                                      .densify = {.growth_end = 0.29F,
                                                  .growth_exponent = 2.7,
                                                  .relocation_end = 0.93F,
                                                  .relocation_fraction = 0.046F,
                                                  .relocation_interval = 4,
                                                  .min_age = 9,
                                                  .min_spawn_fraction = 0.04F,
                                                  .max_spawn_fraction = 0.02F,
                                                  .max_growth_end = 0.5F},
                                      .max_sigma = 7,
                                      .decay_start = 0.41F,
                                      .decay_exponent = 0.23F,
                                      .sparsity_weight = 0.41F,
                                      .sparsity_end = 0.56F,
                                      .sparsity_taper = 10,
                                      .initial_divisor = 100,
                                      .initial_sigma = 0.6F,
                                      .coarse = {.limit = 3,
                                                 .samples_per_detail = 0.8F,
                                                 .end = 0.55F,
                                                 .taper = 2.2F,
                                                 .pixels_per_splat = 36}};

constexpr SplatTuning kGaborTuning{.step = {.shift = 0.24F,
                                            .scale = 0.17F,
                                            .shear = 0.11F,
                                            .color = 0.025F,
                                            .chroma = 0.93F,
                                            .energy_exponent = 0.32F,
                                            .area_exponent = 0.1F,
                                            .error_exponent = 0.85F,
                                            .max_error = 3,
                                            .coupling = 0.4F,
                                            .sparsity_knee = 0.66F,
                                            .frequency = 0.16F,
                                            .wave_shift = 0.2F,
                                            .wave_scale = 0.18F,
                                            .wave_color = 0.88F,
                                            .wave_coupling = -0.14F,
                                            .wave_importance = 1.1F,
                                            .min_frequency = 0.9F,
                                            .promotion_chroma = 0.28F},
                                   .spawn = {.candidates = 47,
                                             .relocation_candidates = 45,
                                             .blur = 0.32F,
                                             .energy_fraction = 0.49F,
                                             .sigma = 0.25F,
                                             .sqrt_aspect = 1.1F,
                                             .gain = 0.082F,
                                             .min_luma_fraction = 0.21F,
                                             .wave_sigma = 0.22F,
                                             .wave_gain = 0.15F},
                                   .densify = {.growth_end = 0.38F,
                                               .growth_exponent = 1.5,
                                               .relocation_end = 0.91F,
                                               .relocation_fraction = 0.11F,
                                               .relocation_interval = 4,
                                               .min_age = 14,
                                               .min_spawn_fraction = 0.027F,
                                               .max_spawn_fraction = 0.045F,
                                               .max_growth_end = 0.5F,
                                               .growth_rounds = 54,
                                               .relocation_taper = 1},
                                   .max_sigma = 9.9F,
                                   .decay_start = 0.2F,
                                   .decay_exponent = 0.19F,
                                   .sparsity_weight = 0.61F,
                                   .sparsity_end = 0.65F,
                                   .sparsity_taper = 4.3F,
                                   .initial_divisor = 55,
                                   .initial_sigma = 0.41F,
                                   .coarse = {.limit = 2.3F,
                                              .samples_per_detail = 0.6F,
                                              .end = 0.34F,
                                              .taper = 2.2F,
                                              .pixels_per_splat = 7.5F}};

SplatStepTuning tuned_step(const std::string& kernel, SplatStepTuning step, bool waves) {
  const TunableGroup tune(kernel + ".step");
  tune("shift", step.shift);
  tune("scale", step.scale);
  tune("shear", step.shear);
  tune("color", step.color);
  tune("chroma", step.chroma);
  tune("energy_exponent", step.energy_exponent);
  tune("area_exponent", step.area_exponent);
  tune("error_exponent", step.error_exponent);
  tune("max_error", step.max_error);
  tune("coupling", step.coupling);
  tune("sparsity_knee", step.sparsity_knee);
  if (!waves) {
    tune("bits.size", step.bits.size);
    tune("bits.stretch", step.bits.stretch);
    tune("bits.chroma", step.bits.chroma);
    tune("bits.chroma_knee", step.bits.chroma_knee);
    return step;
  }
  tune("frequency", step.frequency);
  tune("wave_shift", step.wave_shift);
  tune("wave_scale", step.wave_scale);
  tune("wave_color", step.wave_color);
  tune("wave_coupling", step.wave_coupling);
  tune("wave_importance", step.wave_importance);
  tune("min_frequency", step.min_frequency);
  tune("promotion_chroma", step.promotion_chroma);
  return step;
}

SplatSpawnTuning tuned_spawn(const std::string& kernel, SplatSpawnTuning spawn, bool waves) {
  const TunableGroup tune(kernel + ".spawn");
  tune("candidates", spawn.candidates);
  tune("relocation_candidates", spawn.relocation_candidates);
  tune("blur", spawn.blur);
  tune("energy_fraction", spawn.energy_fraction);
  tune("sigma", spawn.sigma);
  tune("sqrt_aspect", spawn.sqrt_aspect);
  tune("gain", spawn.gain);
  if (!waves) return spawn;
  tune("min_luma_fraction", spawn.min_luma_fraction);
  tune("wave_sigma", spawn.wave_sigma);
  tune("wave_gain", spawn.wave_gain);
  return spawn;
}

SplatTuning read_splat_tuning(bool waves) {
  const std::string kernel = waves ? "gabor" : "splats";
  SplatTuning tuning = waves ? kGaborTuning : kGaussianTuning;
  tuning.step = tuned_step(kernel, tuning.step, waves);
  tuning.spawn = tuned_spawn(kernel, tuning.spawn, waves);
  tuning.densify = tuned(kernel, tuning.densify);
  const TunableGroup tune(kernel);
  tune("max_sigma", tuning.max_sigma);
  tune("decay_start", tuning.decay_start);
  tune("decay_exponent", tuning.decay_exponent);
  tune("sparsity_weight", tuning.sparsity_weight);
  tune("sparsity_end", tuning.sparsity_end);
  tune("sparsity_taper", tuning.sparsity_taper);
  tune("thrift_exponent", tuning.thrift_exponent);
  tune("initial_divisor", tuning.initial_divisor);
  tune("initial_sigma", tuning.initial_sigma);
  tune("coarse.limit", tuning.coarse.limit);
  tune("coarse.samples_per_detail", tuning.coarse.samples_per_detail);
  tune("coarse.end", tuning.coarse.end);
  tune("coarse.taper", tuning.coarse.taper);
  tune("coarse.pixels_per_splat", tuning.coarse.pixels_per_splat);
  return tuning;
}

}  // namespace

const SplatTuning& splat_tuning(bool waves) {
  // Each kernel's constants are read only when it is used, so that a fit lists only its own.
  if (waves) {
    static const SplatTuning gabor = read_splat_tuning(true);
    return gabor;
  }
  static const SplatTuning gaussian = read_splat_tuning(false);
  return gaussian;
}

}  // namespace limn
