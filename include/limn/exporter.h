// One format in which a fit can be written for other programs.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "limn/inspector.h"

namespace limn {

// All that an exporter can ask of a fit. The functions do their work only when they are called.
struct ExportSource {
  FitView fit;
  std::string profile;  // the picture's ICC profile, or empty
  // The whole config, with a number for each automatic setting.
  std::function<std::string()> config_json;
  // Model::export_arrays(), in the picture's own units.
  std::function<Arrays()> arrays;
  // The whole picture as the model draws it, from about 0 to 1.
  std::function<Image()> render_normalized;
  // The bytes of an .lmz file. Packing trains a copy of the fit.
  std::function<std::string()> pack;
  // The name of the file that is being written, without its folder and extension. It may be empty.
  std::string name = {};
};

// A format's extension, with the function that writes it. Its text must last as long as the
// program.
struct Exporter {
  std::string_view extension;  // in lower case, such as ".svg"
  std::string_view label;      // what the file holds; the viewer offers "LABEL as .svg"
  // Returns the file's bytes.
  std::string (*encode)(const ExportSource&) = nullptr;

  // The rest is optional.

  // Returns why the format cannot hold a fit with these settings, and the cure; empty if it can.
  std::string (*refusal)(const ModelSettings&) = nullptr;
  // Describes the file in a few words, from ExportSource::arrays(). By default it lists them.
  std::string (*summary)(const Arrays&) = nullptr;
  // The viewer names the file PICTURE-SUFFIX.EXTENSION.
  std::string_view suffix = "fit";
  // Whether it calls ExportSource::pack(), and so takes a limit on that file's size.
  bool packs = false;
};

}  // namespace limn
