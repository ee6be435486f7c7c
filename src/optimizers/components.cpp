// The list of all optimisers, and the settings that several of them share.
#include "optimizers/adam.h"
#include "optimizers/fista.h"
#include "optimizers/kinds.h"

namespace limn {
namespace {

const std::vector<OptimizerKind>& kinds() {
  static const std::vector<OptimizerKind> all = [] {
    std::vector<OptimizerKind> list{OptimizerKind::of<Adam>()};
    for (OptimizerKind& kind : plain_optimizers()) list.push_back(std::move(kind));
    list.push_back(shampoo_optimizer());
    for (OptimizerKind& kind : wrapping_optimizers()) list.push_back(std::move(kind));
    list.push_back(OptimizerKind::of<Fista>());
    return list;
  }();
  return all;
}

}  // namespace

Setting learning_rate_setting() {
  return {.key = "learning_rate", .initial = 1e-3, .most = 100, .help = "Scales every step."};
}

Setting beta1_setting() {
  return {.key = "beta1",
          .initial = 0.9,
          .most = 0.9999,
          .help = "How much of the gradient's running mean a step keeps."};
}

Setting beta2_setting(double initial) {
  return {.key = "beta2",
          .initial = initial,
          .most = 0.99999,
          .help = "How much of the gradient's running square a step keeps."};
}

Setting epsilon_setting() {
  return {.key = "epsilon",
          .initial = 1e-8,
          .least = 1e-30,
          .help = "Added to the root of the running square."};
}

Setting l2_reg_setting(double initial) {
  return {.key = "l2_reg",
          .initial = initial,
          .most = 1e3,
          .help = "This times a weight is added to its gradient."};
}

Setting relative_decay_setting() {
  return {.key = "relative_decay",
          .most = 1e3,
          .help = "A step takes this fraction of each weight, times the learning rate."};
}

Setting absolute_decay_setting() {
  return {.key = "absolute_decay",
          .most = 1e3,
          .help = "A step moves each weight this far towards zero, times the learning rate."};
}

const std::vector<Component>& optimizer_components() {
  static const std::vector<Component> components = [] {
    std::vector<Component> list;
    for (const OptimizerKind& kind : kinds()) list.push_back(kind.component);
    return list;
  }();
  return components;
}

std::unique_ptr<Optimizer> make_optimizer(Device& device, const Settings& settings,
                                          const ParameterLayout& layout) {
  return kinds()
      .at(&settings.component() - optimizer_components().data())
      .make(device, settings, layout);
}

}  // namespace limn
