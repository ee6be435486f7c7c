// What the Save dialog asks for: a format, a name and a folder.
#pragma once

#include "apps/viewer/ui/actions.h"
#include "limn/exporter.h"
#include "limn/run_status.h"

namespace limn {

// One kind of file that the viewer writes, by an action or else by an exporter.
struct SaveFormat {
  std::string label;
  std::string extension;
  Action action = {};
  const Exporter* exporter = nullptr;

  [[nodiscard]] bool takes_size() const { return exporter != nullptr && exporter->packs; }
};

// The formats that suit this run.
std::vector<SaveFormat> save_formats(const RunStatus& status);
// The extension of a picture that keeps the fit's values: .exr for light, and otherwise .tif.
std::string values_extension(const RunStatus& status);

struct SaveRequest {
  std::string format;  // a SaveFormat's label
  std::array<char, 256> name{};
  std::array<char, 4096> folder{};
  float kilobytes = 0;  // the greatest size of a packed file, or 0 to let limn choose

  // Suggests a name, and a format for the parameters or else for the picture.
  void begin(const RunStatus& status, bool of_parameters);
  void set_folder(const Path& path);
  // The index of the chosen format. An extension that was typed into the name overrides the list.
  [[nodiscard]] std::size_t chosen(const std::vector<SaveFormat>& formats) const;
  // Throws Error if the folder does not exist.
  [[nodiscard]] Path path_for(const SaveFormat& chosen_format) const;
};

// Expands a leading ~ to the home folder.
Path with_home(const std::string& typed);

}  // namespace limn
