#include "cli/output.h"

#include <algorithm>
#include <iostream>

#include "io/checkpoint.h"
#include "io/image_files.h"
#include "operators/catalog.h"

namespace limn {

void print_result(const Options& options, const Json& json, const std::string& text) {
  // A file's name need not be UTF-8.
  std::cout << (options.json ? json.dump(-1, ' ', false, Json::error_handler_t::replace) : text)
            << std::endl;
  if (!std::cout) throw Error("cannot write to standard output");
}

void report_picture(const Options& options, Shape shape) {
  print_result(options,
               {{"output", options.output.string()},
                {"width", shape.width},
                {"height", shape.height},
                {"channels", shape.channels}},
               concat(options.output.string(), ": ", to_string(shape)));
}

void check_output(const Path& output, const Path& input) {
  std::error_code ignored;
  if (std::filesystem::equivalent(output, input, ignored)) {
    throw UsageError(output.string(), " is an input; choose another name for the output");
  }
  require_writable(output);
}

std::vector<Path> files_read(const Options& options) {
  std::vector<Path> paths = options.inputs;
  if (!options.reference.empty()) paths.push_back(options.reference);
  // Settings for a checkpoint may make sense only on top of its own.
  const bool resumes = std::ranges::any_of(options.inputs, is_checkpoint);
  if (resumes && options.operator_spec.empty()) return paths;
  const Config config =
      resumes ? Config().parse("operator", options.operator_spec) : options.changes.applied_to({});
  for (const Settings* link : links_of(config.measurement())) {
    if (!link->file().name.empty()) paths.emplace_back(link->file().name);
  }
  return paths;
}

void save_picture(const Options& options, const Path& path, Image picture, ValueRange range) {
  if (options.stretch) {
    picture = stretched(std::move(picture), range);
  } else if (range.or_usual() != ValueRange() && holds_floats(path)) {
    picture.bit_depth = 32;
  } else if (range.or_usual() != ValueRange()) {
    options.note(concat(path.string(), " holds 0 to 1, and the values span ", range.low, " to ",
                        range.high,
                        "; write .npy or .tif to keep them, or add --stretch to see them"));
  }
  save_image(path, picture);
}

}  // namespace limn
