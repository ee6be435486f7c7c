#include "config/input_config.h"

#include <optional>

#include "config/inverse_defaults.h"
#include "config/solver_choice.h"
#include "limn/model_kind.h"
#include "operators/catalog.h"

namespace limn {
namespace {

// Applies changes to several defaults in turn, since they may name a setting that only some have.
struct Attempts {
  std::function<Config(Config)> apply;
  std::exception_ptr bad_value = {};

  std::optional<Config> operator()(const Config& start) {
    try {
      return apply(start);
    } catch (const UsageError& failure) {
      if (!std::string_view(failure.what()).starts_with("unknown setting"))
        bad_value = std::current_exception();
      return {};
    }
  }
  // If this fails too, the error is that of defaults which had the setting.
  Config last(const Config& start) {
    if (std::optional<Config> config = (*this)(start)) return *config;
    if (bad_value) std::rethrow_exception(bad_value);
    return apply(start);
  }
};

}  // namespace

Config config_for_input(const Image& input, const std::function<Config(Config)>& apply) {
  const auto defaults = [&](bool wants_grid) {
    Config config = defaults_for_domain(input.domain(), wants_grid);
    return input.is_scan() ? config.parse("operator", kScannerOperator) : config;
  };
  Attempts attempt{apply};
  Config config = [&] {
    if (!input.domain().is_volume()) return apply(defaults(false));
    const std::optional<Config> fista = attempt(defaults(true).parse("optimizer.otype", "FISTA"));
    if (fista && prefers_fista(*fista, input.domain())) return *fista;
    const std::optional<Config> grid = attempt(defaults(true));
    if (grid && !links_of(grid->operator_settings()).empty()) return *grid;
    return attempt.last(defaults(false));
  }();
  if (const ModelKind& kind = model_kind_of(config.model());
      input.domain().is_volume() && !kind.volume_settings.empty()) {
    Config own = defaults(false).parse("model.otype", kind.settings.otype);
    for (const auto& [key, value] : kind.volume_settings) own.set(key, value);
    if (input.stands_for_mesh()) {
      for (const auto& [key, value] : kind.mesh_settings) own.set(key, value);
      // Early in a fit, a relative loss pulls the whole field towards zero.
      own.parse("loss.otype", "L1");
    }
    config = attempt(own).value_or(config);
  }
  if (const auto resolve = model_kind_of(config.model()).resolve_for_mesh;
      input.stands_for_mesh() && resolve != nullptr) {
    ModelSettings settings = model_settings_of(config);
    resolve(settings);
    config = with_model_settings(std::move(config), settings);
  }
  return with_scan_angles(std::move(config), input);
}

Config config_for_input(const Image& input, const ConfigChanges& changes) {
  return config_for_input(input,
                          [&](const Config& defaults) { return changes.applied_to(defaults); });
}

Config config_for_any_input(const ConfigChanges& changes) {
  const Domain volume{{1, 1, 1}, 1};
  Attempts attempt{[&](const Config& defaults) { return changes.applied_to(defaults); }};
  for (const Config& defaults :
       {Config(), defaults_for_domain(volume, false),
        defaults_for_domain(volume, true).parse("optimizer.otype", "FISTA")}) {
    if (std::optional<Config> config = attempt(defaults)) return *config;
  }
  return attempt.last({});
}

Config with_scan_angles(Config config, const Image& input) {
  if (input.view_degrees.empty()) return config;
  Settings operator_settings = config.operator_settings();
  for (Settings* link : links_of(operator_settings)) {
    if (const auto take_angles = operator_kind_of(*link).take_angles)
      take_angles(*link, input.view_degrees);
  }
  config.replace(operator_settings);
  return config;
}

}  // namespace limn
