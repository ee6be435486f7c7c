// Looks up a model's defaults for an operator, and lets tools/tune override them.
#include "config/inverse_defaults.h"

#include "models/tunable.h"
#include "operators/catalog.h"

namespace limn {

InverseDefaults inverse_defaults_of(const Config& config, bool is_volume) {
  const ModelKind& kind = model_kind_of(config.model());
  const OperatorFamily family = family_of(config.operator_settings());
  if (kind.defaults_for == nullptr) return {};
  const bool has_own = is_volume && kind.volume_defaults_for != nullptr;
  InverseDefaults defaults = (has_own ? kind.volume_defaults_for : kind.defaults_for)(family);
  if (family == OperatorFamily::kPointwise) return defaults;
  defaults.scale.has_operator = true;

  // tools/tune knows these by names such as splats.tomography.tv.
  const TunableGroup tune(concat(kind.settings.otype, has_own ? ".volume." : ".",
                                 kOperatorFamilyNames.at(static_cast<int>(family))));
  tune("tv", defaults.tv);
  tune("tv_of_noise", defaults.tv_of_noise);
  tune("tv_smoothing", defaults.tv_smoothing);
  tune("tv_boost", defaults.tv_boost);
  tune("tv_exponent", defaults.tv_exponent);
  tune("tv_chroma", defaults.tv_chroma);
  tune("capacity", defaults.scale.capacity);
  tune("finest", defaults.scale.finest);
  tune("rate", defaults.scale.rate);
  return defaults;
}

ModelSettings model_settings_of(const Config& config) {
  return {config.model(), config.encoding(), config.network(), inverse_defaults_of(config).scale};
}

Config with_model_settings(Config config, const ModelSettings& settings) {
  for (const Settings* section : {&settings.model, &settings.encoding, &settings.network})
    config.replace(*section);
  return config;
}

}  // namespace limn
