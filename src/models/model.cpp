#include "models/model.h"

#include "models/splats/splat_model.h"

namespace limn {

const std::vector<Component>& model_components() {
  static const std::vector<Component> components{describe_splats()};
  return components;
}

std::vector<std::pair<std::string_view, double>> optimizer_defaults(const Component& /*model*/) {
  return splat_optimizer_defaults();
}

std::unique_ptr<Model> make_model(Device& device, const Settings& settings, Shape picture) {
  return make_splat_model(device, settings, picture);
}

}  // namespace limn
