#include "models/model.h"

#include "models/field/field_model.h"
#include "models/splats/splat_model.h"

namespace limn {

const std::vector<Component>& model_components() {
  static const std::vector<Component> components{describe_splats(), describe_field()};
  return components;
}

std::vector<Preset> presets_of(const Settings& model) {
  return model.is("field") ? field_presets() : splat_presets();
}

std::unique_ptr<Model> make_model(Device& device, const ModelSettings& settings, Shape picture) {
  return settings.model.is("field") ? make_field_model(device, settings, picture)
                                    : make_splat_model(device, settings.model, picture);
}

}  // namespace limn
