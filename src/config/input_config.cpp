#include "config/input_config.h"

#include <algorithm>

#include "config/inverse_defaults.h"
#include "limn/model_kind.h"
#include "losses/loss_terms.h"
#include "operators/catalog.h"
#include "optimizers/fista.h"

namespace limn {
namespace {

constexpr int kFewSteps = 50;

// The defaults of the first model that can fit the domain, and is a grid or is not.
Config defaults_for_domain(const Domain& domain, bool wants_grid) {
  if (can_fit(model_kinds().front(), domain)) return {};
  for (const ModelKind& kind : model_kinds()) {
    if (can_fit(kind, domain) && kind.is_grid == wants_grid)
      return Config().parse("model.otype", kind.settings.otype);
  }
  return {};
}

bool prefers_fista(const Config& config, const Domain& given) {
  return given.is_volume() && suits_fista(config) &&
         family_of(config.operator_settings()) == OperatorFamily::kTomography;
}

Settings usual_optimizer(const Config& config) {
  return Config().parse("model.otype", config.model().component().otype).optimizer();
}

// These fits need far fewer steps than the automatic number.
bool takes_few_steps(const Config& config, const Domain& given) {
  return Fista::is_chosen(config.optimizer()) || voxel_start_of(config, given);
}

Config with_few_steps(Config config) {
  if (config.get("train.steps") == 0 && config.get("train.seconds") == 0)
    config.set("train.steps", kFewSteps);
  return config;
}

}  // namespace

Config config_for_input(const Image& input, const std::function<Config(Config)>& apply) {
  const auto defaults = [&](bool wants_grid) {
    Config config = defaults_for_domain(input.domain(), wants_grid);
    return input.view_degrees.empty() ? config : config.parse("operator", kScannerOperator);
  };
  // A change may name a setting that only some of the defaults have.
  const auto attempt = [&](const Config& start) -> std::optional<Config> {
    try {
      return apply(start);
    } catch (const UsageError&) {
      return {};
    }
  };
  Config config = [&] {
    if (!input.domain().is_volume()) return apply(defaults(false));
    const std::optional<Config> fista = attempt(defaults(true).parse("optimizer.otype", "FISTA"));
    if (fista && prefers_fista(*fista, input.domain())) return *fista;
    const std::optional<Config> grid = attempt(defaults(true));
    return grid && !links_of(grid->operator_settings()).empty() ? *grid : apply(defaults(false));
  }();
  if (const ModelKind& kind = model_kind_of(config.model());
      input.domain().is_volume() && !kind.volume_settings.empty()) {
    Config own = defaults(false).parse("model.otype", kind.settings.otype);
    for (const auto& [key, value] : kind.volume_settings) own.set(key, value);
    if (input.surface) {
      for (const auto& [key, value] : kind.mesh_settings) own.set(key, value);
      // Early in a fit, a relative loss pulls the whole field towards zero.
      own.parse("loss.otype", "L1");
    }
    config = attempt(own).value_or(config);
  }
  if (const auto resolve = model_kind_of(config.model()).resolve_for_mesh;
      input.surface && resolve != nullptr) {
    ModelSettings settings = model_settings_of(config);
    resolve(settings);
    config = with_model_settings(std::move(config), settings);
  }
  if (takes_few_steps(config, input.domain())) config = with_few_steps(std::move(config));
  return with_scan_angles(std::move(config), input);
}

Config config_for_input(const Image& input, const ConfigChanges& changes) {
  return config_for_input(input,
                          [&](const Config& defaults) { return changes.applied_to(defaults); });
}

Config with_scan_angles(Config config, const Image& input) {
  if (input.view_degrees.empty()) return config;
  Settings operator_settings = config.operator_settings();
  for (Settings* link : links_of(operator_settings)) {
    if (operator_kind_of(*link).file != OperatorFile::kAngles || !link->has("angle_unit")) continue;
    const bool has_own_angles = link->get("arc") != link->describe("arc").initial ||
                                (!link->file().name.empty() && link->file().name != kScanAngles);
    if (has_own_angles) continue;
    link->file() = {
        std::string(kScanAngles),
        std::make_shared<Array>(Array{{std::ssize(input.view_degrees)}, input.view_degrees})};
    link->parse("angle_unit", "degrees");
  }
  config.replace(operator_settings);
  return config;
}

bool suits_fista(const Config& config) {
  std::vector<const Settings*> links = links_of(config.operator_settings());
  const auto is_curve = [](const Settings* link) {
    return operator_kind_of(*link).invert != nullptr;
  };
  // Training undoes the curves at the end.
  while (!links.empty() && is_curve(links.back())) links.pop_back();
  const LossTerms terms = LossTerms::of(config.loss());
  return model_kind_of(config.model()).is_grid && !links.empty() &&
         std::ranges::none_of(links, is_curve) && terms.is_plain() && terms.first().is<L2>();
}

std::optional<Config> voxel_start_of(const Config& config, const Domain& given) {
  if (!given.is_volume() || !model_kind_of(config.model()).has_network ||
      !config.train().as<bool>("voxel_start"))
    return {};
  Config voxels = defaults_for_domain(given, true).parse("optimizer.otype", "FISTA");
  for (const Settings& section : {config.operator_settings(), config.loss(), config.train()})
    voxels.replace(section);
  if (!prefers_fista(voxels, given)) return {};
  return voxels.set("train.steps", kFewSteps).parse("train.seconds", "auto");
}

Config with_usual_solver(Config config, const Domain& given) {
  const Settings usual = usual_optimizer(config);
  if (prefers_fista(config, given) && config.optimizer().change_from(usual) == Effect::kNone)
    return with_few_steps(config.parse("optimizer.otype", "FISTA"));
  if (Fista::is_chosen(config.optimizer()) && !suits_fista(config)) config.replace(usual);
  if (voxel_start_of(config, given)) return with_few_steps(std::move(config));
  if (given.is_volume() && !takes_few_steps(config, given) &&
      config.get("train.steps") == kFewSteps)
    config.parse("train.steps", "auto");
  return config;
}

}  // namespace limn
