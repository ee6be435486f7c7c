#include "config/solver_choice.h"

#include <algorithm>
#include <cmath>

#include "config/inverse_defaults.h"
#include "limn/model_kind.h"
#include "losses/loss_terms.h"
#include "operators/catalog.h"
#include "operators/ray_kind.h"
#include "operators/view_gaps.h"
#include "optimizers/fista.h"

namespace limn {
namespace {

constexpr int kStepsAfterVoxels = 16;

bool is_curve(const Settings* link) { return operator_kind_of(*link).invert != nullptr; }

// The links that training sees, since it undoes the curves at the end.
std::vector<const Settings*> trained_links(const Config& config) {
  std::vector<const Settings*> links = links_of(config.operator_settings());
  while (!links.empty() && is_curve(links.back())) links.pop_back();
  return links;
}

// Whether a wedge of over a ninth of the directions has no view.
bool has_missing_wedge(const Settings& scan, double views) {
  Settings link = scan;
  if (!link.file().content) link.set("angles", views);
  const ViewGaps of_views(geometry_of(link).degrees, 180);
  return std::ranges::max(of_views.gaps) > std::max(20.0, 2 * of_views.coarse_step());
}

// Total variation must fill in what lies between a scan's views. The time that FISTA takes for that
// grows as the square root of the gap, but a sparse scan's steps cost little. Whatever else hides a
// part of the volume, or weighs it less, needs many steps too.
double fista_steps(const Config& config, const Domain& given, bool has_weights) {
  constexpr double kFewest = 32;
  constexpr double kMany = 100;
  if (!prefers_fista(config, given)) return kMany / 2;
  const std::vector<const Settings*> links = trained_links(config);
  const Settings& last = *links.back();
  // Only a scan that comes last has a ramp filter.
  if (!last.has("views")) return 3 * kMany;
  double views = given.depth();
  if (has_weights || links.size() > 1 || has_missing_wedge(last, views)) return kMany;
  if (last.get("views") > 0) views = std::min(views, last.get("views"));
  return std::round(std::clamp(10 * std::sqrt(given.slice().width / views), kFewest, kMany));
}

}  // namespace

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

bool suits_fista(const Config& config) {
  const std::vector<const Settings*> links = trained_links(config);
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
  return voxels.parse("train.steps", "auto").parse("train.seconds", "auto");
}

Config with_usual_solver(Config config, const Domain& given) {
  const Settings usual =
      Config().parse("model.otype", config.model().component().otype).optimizer();
  if (prefers_fista(config, given) && config.optimizer().change_from(usual) == Effect::kNone)
    config.parse("optimizer.otype", "FISTA");
  if (Fista::is_chosen(config.optimizer()) && !suits_fista(config)) config.replace(usual);
  return config;
}

Config with_usual_steps(Config config, const Domain& given, bool has_weights) {
  if (config.get("train.steps") != 0 || config.get("train.seconds") != 0) return config;
  if (Fista::is_chosen(config.optimizer()))
    return config.set("train.steps", fista_steps(config, given, has_weights));
  return voxel_start_of(config, given) ? config.set("train.steps", kStepsAfterVoxels) : config;
}

}  // namespace limn
