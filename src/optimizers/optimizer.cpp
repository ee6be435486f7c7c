#include "optimizers/optimizer.h"

#include "optimizers/adam.h"

namespace limn {

const std::vector<Component>& optimizer_components() {
  static const std::vector<Component> components{Adam::describe()};
  return components;
}

std::unique_ptr<Optimizer> make_optimizer(Device& device, const Settings& settings,
                                          ParameterLayout layout) {
  return std::make_unique<Adam>(device, settings, layout);
}

}  // namespace limn
