#include "apps/viewer/ui/save_request.h"

#include <algorithm>
#include <cstdlib>

#include "limn/exports.h"

namespace limn {
namespace {

template <std::size_t kSize>
void fill_field(std::array<char, kSize>& field, const std::string& text) {
  field = {};
  text.copy(field.data(), kSize - 1);
}

}  // namespace

std::string values_extension(const RunStatus& status) {
  if (status.slices > 0) return ".nrrd";
  return status.shape.channels <= kMaxChannels && status.has_floats && !status.has_own_units
             ? ".exr"
             : ".tif";
}

std::vector<SaveFormat> save_formats(const RunStatus& status) {
  std::vector<SaveFormat> formats{{"Picture", ".png", Action::kSavePicture},
                                  {"Picture", values_extension(status), Action::kExportValues},
                                  {"Screenshot", ".png", Action::kSaveView},
                                  {"Checkpoint", ".limn", Action::kSaveCheckpoint}};
  if (status.is_mesh) {
    formats.insert(formats.end(), {{"Surface", ".obj", Action::kExportObj},
                                   {"Surface", ".ply", Action::kExportPly},
                                   {"Surface", ".stl", Action::kExportStl}});
  }
  for (const auto* exporters :
       {&model_kind_of(status.config.model()).exporters, &common_exporters()}) {
    for (const Exporter& exporter : *exporters) {
      if (can_export(status.config, exporter))
        formats.push_back(
            {std::string(exporter.label), std::string(exporter.extension), {}, &exporter});
    }
  }
  for (SaveFormat& format : formats) format.label += " as " + format.extension;
  return formats;
}

void SaveRequest::begin(const RunStatus& status, bool of_parameters) {
  const std::vector<SaveFormat> formats = save_formats(status);
  format =
      std::ranges::find(formats, of_parameters ? ".npz" : ".png", &SaveFormat::extension)->label;
  fill_field(name, Path(status.name).stem().string() + "-fit");
}

void SaveRequest::set_folder(const Path& path) { fill_field(folder, path.string()); }

std::size_t SaveRequest::chosen(const std::vector<SaveFormat>& formats) const {
  auto listed = std::ranges::find(formats, format, &SaveFormat::label);
  if (listed == formats.end()) listed = formats.begin();
  const std::string extension = extension_of(std::string(trimmed(name.data())));
  const auto typed = std::ranges::find(formats, extension, &SaveFormat::extension);
  return (typed != formats.end() && extension != listed->extension ? typed : listed) -
         formats.begin();
}

Path SaveRequest::path_for(const SaveFormat& chosen_format) const {
  const std::string typed(trimmed(name.data()));
  Path path = with_home(folder.data()) / with_home(typed);
  if (extension_of(typed) != chosen_format.extension) path += chosen_format.extension;
  std::error_code ignored;
  if (!std::filesystem::is_directory(path.parent_path(), ignored)) {
    throw Error("there is no folder '", path.parent_path().string(),
                "'; create it, or choose another");
  }
  return path;
}

Path with_home(const std::string& typed) {
  const char* home = std::getenv("HOME");
  return home != nullptr && (typed == "~" || typed.starts_with("~/")) ? home + typed.substr(1)
                                                                      : typed;
}

}  // namespace limn
