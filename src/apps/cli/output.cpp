// Prints results, guards the inputs against being overwritten, and saves pictures.
#include "apps/cli/output.h"

#include <algorithm>
#include <iostream>

#include "config/input_config.h"
#include "config/inverse_defaults.h"
#include "limn/checkpoint.h"
#include "limn/image_files.h"
#include "operators/catalog.h"
#include "problem/preprocess.h"

namespace limn {
void print_result(const Options& options, const Json& json, const std::string& text) {
  // A file's name need not be UTF-8, so invalid bytes are replaced.
  std::cout << (options.json ? json.dump(-1, ' ', false, Json::error_handler_t::replace) : text)
            << std::endl;
  if (!std::cout) throw Error("cannot write to standard output");
}

Json sides_of(const Domain& domain) {
  Json json{{"width", domain.slice().width}, {"height", domain.slice().height}};
  if (domain.is_volume()) json["slices"] = domain.depth();
  json["channels"] = domain.channels;
  return json;
}

void report_picture(const Options& options, const Domain& domain) {
  Json json{{"output", options.output.string()}};
  json.update(sides_of(domain));
  print_result(options, json, concat(options.output.string(), ": ", to_string(domain)));
}

Image load_reference(const Options& options, const Domain& picture) {
  if (options.reference.empty()) return {};
  // The order of axes that the user gave is the measurement's.
  const ImageReader reader{!picture.is_volume() ? "" : picture.channels > 1 ? "zyxc" : "zyx"};
  Image reference = reader.load(options.reference);
  if (reference.domain().size != picture.size || reference.shape.channels != picture.channels) {
    throw Error("the reference is ", to_string(reference.domain()), ", and the picture ",
                to_string(picture), "; set the operator's size, or its width and height",
                picture.is_volume() ? ", and its slices" : "");
  }
  return reference;
}

void check_output(const Path& output, const Path& input) {
  std::error_code ignored;
  if (std::filesystem::equivalent(output, input, ignored)) {
    throw UsageError(output.string(), " is an input; choose another name for the output");
  }
  require_writable(output);
}

std::vector<Path> other_files_read(const Options& options) {
  std::vector<Path> paths;
  if (!options.changes.file.empty()) paths.push_back(options.changes.file);
  if (!options.reference.empty()) paths.push_back(options.reference);
  // Settings for a saved fit may be valid only on top of its own config, which has not been read
  // yet. In that case only --operator is searched for files.
  const bool resumes = std::ranges::any_of(options.inputs, holds_a_fit);
  if (resumes && options.operator_spec.empty()) return paths;
  const Config config = resumes ? Config().parse("operator", options.operator_spec)
                                : config_for_any_input(options.changes);
  for (const Settings* link : links_of(config.operator_settings())) {
    for (const SettingFile& file : link->files()) {
      if (!file.name.empty()) paths.emplace_back(file.name);
    }
  }
  return paths;
}

void note_remarks(const Options& options, const Path& path, const Image& image) {
  for (const std::string& remark : remarks_on(image))
    options.note(concat(path.string(), ": ", remark));
}

void note_export(const Options& options, const Config& config) {
  const auto note_of = model_kind_of(config.model()).export_note;
  if (note_of == nullptr) return;
  if (const std::string note = note_of(model_settings_of(config)); !note.empty())
    options.note(note);
}

Json size_figures(std::int64_t bytes, Shape picture) {
  return {{"bytes", bytes},
          {"bpp", 8 * static_cast<double>(bytes) / static_cast<double>(picture.pixels())}};
}

std::string size_text(std::int64_t bytes, Shape picture) {
  return concat(with_commas(bytes), " bytes, ", fixed(size_figures(bytes, picture)["bpp"], 3),
                " bits a pixel");
}

void save_picture(const Options& options, const Path& path, const Image& picture,
                  ValueRange range) {
  const ImageFormat& format = ImageFormat::of(path);
  const bool exceeds_unit_range = !options.stretch && outgrows_codes(picture, range);
  const auto note = [&](const auto&... parts) { options.note(concat(path.string(), parts...)); };
  if (!format.holds_floats() && picture.is_linear && !options.stretch) {
    note(" holds sRGB, and clips values above 1; write .exr to keep it, or set --exposure");
  } else if (!format.holds_floats() && exceeds_unit_range) {
    note(" holds 0 to 1, and the values span ", range.low, " to ", range.high,
         "; write .npy or .tif to keep them, or add --stretch to see them");
  } else if (picture.bit_depth == 16 && format.most_bits < 16) {
    note(" holds 8 bits of the picture's 16; write .png or .tif to keep them");
  }
  if (!format.holds_data && could_pass_for_alpha(picture.domain()))
    note(" marks the last channel as transparency; write .tif, .exr or .npy to keep it as data");
  if (!picture.profile.empty() && !format.holds_profile)
    note(" holds no colour profile; write .png or .tif to keep it");

  // An integer picture whose values leave [0, 1] is saved as floats, if the format has them.
  const bool needs_floats = exceeds_unit_range && format.holds_floats() && picture.bit_depth < 32;
  // TIFF has integer samples too, and NRRD has those of 8 bits. They clip as PNG's do.
  const bool has_integers = !format.holds_floats() || format.holds_profile ||
                            (picture.bit_depth == 8 && extension_of(path) == ".nrrd");
  if (picture.bit_depth < 32 && !needs_floats && !has_integers) {
    constexpr float kUsualRinging = 0.1F;
    const ValueRange drawn = ValueRange::of(picture);
    if (drawn.low < -kUsualRinging || drawn.high > 1 + kUsualRinging) {
      note(" holds values from ", drawn.low, " to ", drawn.high,
           ", as the fit overshoots black or white; clip them to 0 and 1, or write .png or .tif");
    }
  }
  if (!options.stretch && options.exposure == 0 && !needs_floats) return save_image(path, picture);
  Image changed = exposed(options.stretch ? stretched(picture, range) : picture, options.exposure);
  if (needs_floats) changed.bit_depth = 32;
  save_image(path, changed);
}

}  // namespace limn
