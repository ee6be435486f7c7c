#include "config/input_config.h"

#include <algorithm>

#include "config/inverse_defaults.h"
#include "limn/model_kind.h"
#include "losses/loss_terms.h"
#include "operators/catalog.h"
#include "optimizers/fista.h"

namespace limn {
namespace {

constexpr int kFistaSteps = 50;
constexpr int kStepsAfterVoxels = 16;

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

// Two kinds of fit need far fewer steps than the automatic number.
Config with_usual_steps(Config config, const Domain& given) {
  if (config.get("train.steps") != 0 || config.get("train.seconds") != 0) return config;
  if (Fista::is_chosen(config.optimizer())) return config.set("train.steps", kFistaSteps);
  return voxel_start_of(config, given) ? config.set("train.steps", kStepsAfterVoxels) : config;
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
  return with_scan_angles(with_usual_steps(std::move(config), input.domain()), input);
}

Config config_for_input(const Image& input, const ConfigChanges& changes) {
  return config_for_input(input,
                          [&](const Config& defaults) { return changes.applied_to(defaults); });
}

Config config_for_any_input(const ConfigChanges& changes) {
  const Domain volume{{1, 1, 1}, 1};
  for (const Config& defaults :
       {Config(), defaults_for_domain(volume, false),
        defaults_for_domain(volume, true).parse("optimizer.otype", "FISTA")}) {
    try {
      return changes.applied_to(defaults);
    } catch (const UsageError&) {
    }
  }
  return changes.applied_to({});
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
  return voxels.set("train.steps", kFistaSteps).parse("train.seconds", "auto");
}

Config with_usual_solver(Config config, const Domain& given) {
  const Settings usual = usual_optimizer(config);
  if (prefers_fista(config, given) && config.optimizer().change_from(usual) == Effect::kNone)
    config.parse("optimizer.otype", "FISTA");
  if (Fista::is_chosen(config.optimizer()) && !suits_fista(config)) config.replace(usual);
  if (!given.is_volume()) return config;
  if (const double steps = config.get("train.steps");
      steps == kFistaSteps || steps == kStepsAfterVoxels)
    config.parse("train.steps", "auto");
  return with_usual_steps(std::move(config), given);
}

}  // namespace limn
