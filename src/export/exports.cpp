// The export formats that every model has, and the choice of an exporter from a file's extension.
#include "limn/exports.h"

#include <algorithm>

#include "config/inverse_defaults.h"
#include "export/web_page.h"
#include "io/array_files.h"
#include "limn/mesh.h"
#include "limn/model_kind.h"
#include "limn/packing.h"

namespace limn {
namespace {

const Exporter* find_exporter(const std::vector<Exporter>& exporters, const Path& path) {
  const auto found = std::ranges::find(exporters, extension_of(path), &Exporter::extension);
  return found != exporters.end() ? &*found : nullptr;
}

// The first kind of model with a format of its own for this path, or null.
const ModelKind* kind_that_exports(const Path& path) {
  for (const ModelKind& kind : model_kinds()) {
    if (find_exporter(kind.exporters, path) != nullptr) return &kind;
  }
  return nullptr;
}

std::string common_extensions() {
  std::vector<std::string> extensions;
  for (const Exporter& exporter : common_exporters()) extensions.emplace_back(exporter.extension);
  return join(extensions, ", ");
}

}  // namespace

// Adding a format for every model takes one entry here.
const std::vector<Exporter>& common_exporters() {
  static const std::vector<Exporter> exporters{
      {.extension = ".lmz",
       .label = "Small file",
       .encode = [](const ExportSource& source) { return source.pack(); },
       .packs = true},
      {".npz", "Parameters",
       [](const ExportSource& source) { return encode_npz(source.arrays()); }},
      {".safetensors", "Parameters",
       [](const ExportSource& source) { return encode_safetensors(source.arrays()); }},
      {.extension = ".json",
       .label = "Config",
       .encode = [](const ExportSource& source) { return source.config_json() + "\n"; },
       .summary = [](const Arrays& /*arrays*/) { return std::string("the config"); }},
      {.extension = ".html",
       .label = "Web page",
       .encode =
           [](const ExportSource& source) {
             require_web_page_can_show(source.fit.settings, source.fit.domain);
             return web_page(source.pack(), source.name);
           },
       .refusal = web_page_refusal,
       .packs = true}};
  return exporters;
}

std::string export_help() {
  std::string help = common_extensions();
  for (const ModelKind& kind : model_kinds()) {
    for (const Exporter& exporter : kind.exporters) {
      if (find_exporter(common_exporters(), concat("name", exporter.extension)) == nullptr)
        help += concat("; ", exporter.extension, " for ", kind.settings.otype);
    }
  }
  return help;
}

bool is_named_as_an_export(const Path& path) {
  return find_exporter(common_exporters(), path) != nullptr || kind_that_exports(path) != nullptr;
}

void require_export_extension(const Path& path) {
  if (is_named_as_an_export(path)) return;
  throw UsageError("cannot export to ", path.string(),
                   is_mesh_path(path) ? ", as this is not the fit of a mesh" : "",
                   "; end the name in ", export_help());
}

const Exporter& exporter_for(const Config& config, const Path& path) {
  require_export_extension(path);
  for (const auto* exporters : {&model_kind_of(config.model()).exporters, &common_exporters()}) {
    if (const Exporter* found = find_exporter(*exporters, path)) return *found;
  }
  const std::string_view owner = kind_that_exports(path)->settings.otype;
  throw UsageError("only ", owner, " export as ", extension_of(path),
                   "; fit the picture with --model ", owner, ", or choose one of ",
                   common_extensions());
}

bool can_export(const Config& config, const Exporter& exporter) {
  const auto is_it = [&](const Exporter& other) { return &other == &exporter; };
  return (std::ranges::any_of(common_exporters(), is_it) ||
          std::ranges::any_of(model_kind_of(config.model()).exporters, is_it)) &&
         (exporter.refusal == nullptr || exporter.refusal(model_settings_of(config)).empty());
}

std::string exported(Trainer& trainer, const Exporter& exporter, std::int64_t packed_bytes) {
  return exported(trainer, exporter, packed_bytes, "");
}

std::string exported(Trainer& trainer, const Exporter& exporter, std::int64_t packed_bytes,
                     const std::string& name) {
  const ExportSource source{
      .fit = trainer.fit_view(),
      .profile = trainer.problem().blank_picture().profile,
      .config_json = [&] { return trainer.resolved_config().to_json(2); },
      .arrays = [&] { return trainer.export_arrays(); },
      .render_normalized =
          [&] {
            // A pale picture is fitted on its own narrow range, but has true colours to show.
            const Scale scale = trainer.problem().scale();
            const bool is_ordinary =
                scale.knee == 0 && scale.range.low >= 0 && scale.range.or_usual() == ValueRange();
            return with_straight_alpha(
                trainer.render(Viewport::whole(trainer.shape()), {.stretched = !is_ordinary}));
          },
      .pack =
          [&] {
            // Packing trains, so it works on a copy.
            Trainer copy(trainer.device(), trainer.checkpoint(),
                         trainer.config().operator_settings().instance());
            return encode_packed(pack(copy, packed_bytes));
          },
      .name = name};
  if (exporter.refusal != nullptr) {
    if (const std::string reason = exporter.refusal(source.fit.settings); !reason.empty())
      throw UsageError(reason);
  }
  return exporter.encode(source);
}

std::string exported(Trainer& trainer, const Path& path, std::int64_t packed_bytes) {
  return exported(trainer, exporter_for(trainer.config(), path), packed_bytes,
                  path.stem().string());
}

}  // namespace limn
