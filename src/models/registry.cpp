// The registry of models. It starts with those that CMakeLists.txt lists.
#include "core/kind_registry.h"
#include "limn/model_kind.h"

namespace limn {

#include "built_in_models.inc"

namespace {

KindRegistry<ModelKind>& model_registry() {
  static KindRegistry<ModelKind> registry = [] {
    KindRegistry<ModelKind> built_in("model");
    for (const auto describe : kBuiltInKinds) built_in.add(describe());
    return built_in;
  }();
  return registry;
}

// The kind that the settings select. Throws UsageError if it cannot fit the domain.
const ModelKind& kind_for(const ModelSettings& settings, const Domain& domain) {
  const ModelKind& kind = model_kind_of(settings.model);
  if (can_fit(kind, domain)) return kind;
  std::vector<std::string> others;
  for (const ModelKind& other : model_kinds()) {
    if (can_fit(other, domain)) others.emplace_back(other.settings.otype);
  }
  throw UsageError("the model ", kind.settings.otype, " fits only ",
                   kind.fits_volumes ? "pictures and volumes" : "pictures", " of up to ",
                   kind.fits_many_channels ? kMaxDataChannels : kMaxChannels,
                   " channels, and this is ", to_string(domain), "; choose ", join(others, " or "));
}

}  // namespace

void register_model(ModelKind kind) {
  const std::string_view name = kind.settings.otype;
  if (kind.make == nullptr || kind.footprint == nullptr)
    throw UsageError("the model ", name, " needs both `make` and `footprint`");
  for (const Exporter& exporter : kind.exporters) {
    if (exporter.encode == nullptr || !exporter.extension.starts_with('.') ||
        exporter.extension != lowercase(exporter.extension)) {
      throw UsageError("each exporter of the model ", name,
                       " needs `encode`, and a lower-case extension such as .svg");
    }
  }
  model_registry().add(std::move(kind));
}

const std::deque<ModelKind>& model_kinds() { return model_registry().kinds(); }

const std::vector<Component>& model_components() { return model_registry().components(); }

const ModelKind& model_kind_of(const Settings& model) { return model_registry().kind_of(model); }

std::vector<Preset> presets_of(const Settings& model) { return model_kind_of(model).presets; }

Footprint footprint_of(const ModelSettings& settings, const Domain& domain) {
  return kind_for(settings, domain).footprint(settings, domain);
}

std::unique_ptr<Model> make_model(Device& device, const ModelSettings& settings,
                                  const Domain& domain) {
  return kind_for(settings, domain).make(device, settings, domain);
}

}  // namespace limn
