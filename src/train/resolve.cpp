// Resolves, sizes and checks a config for an image, before there is a Trainer.
#include "config/inverse_defaults.h"
#include "config/operator_files.h"
#include "limn/trainer.h"
#include "operators/catalog.h"
#include "problem/preprocess.h"
#include "train/memory_needs.h"

namespace limn {

std::pair<Config, Domain> resolve(Config config, const Domain& given) {
  Settings operator_settings = config.operator_settings();
  require_operator_files(operator_settings);
  const Domain picture =
      resolve_for_measurement(operator_settings, Preprocess::of(config).domain_for(given));
  config.replace(operator_settings);
  ModelSettings settings = model_settings_of(config);
  if (const auto resolve_model = model_kind_of(config.model()).resolve)
    resolve_model(settings, picture);
  return {with_model_settings(std::move(config), settings), picture};
}

Config sized_to_parameters(Config config, Shape given, std::int64_t parameters) {
  return sized_to_parameters(std::move(config), Domain::of(given), parameters);
}

Config sized_to_parameters(Config config, const Domain& given, std::int64_t parameters) {
  const auto size_for_parameters = model_kind_of(config.model()).size_for_parameters;
  if (size_for_parameters == nullptr) return config;
  ModelSettings settings = model_settings_of(config);
  size_for_parameters(settings, resolve(config, given).second, static_cast<double>(parameters));
  return with_model_settings(std::move(config), settings);
}

void check_memory(const Device& device, const Config& config, Shape given) {
  check_memory(device, config, Domain::of(given));
}

void check_memory(const Device& device, const Config& config, const Domain& given) {
  const auto [resolved, picture] = resolve(Config(config).load_files(), given);
  require_fit_memory(device, resolved, given.shape(), picture);
}

}  // namespace limn
