// The entry point of limn-viewer. It opens the device, the first input and the window, and then
// draws frames until the user quits.
#include <cstdlib>
#include <iostream>
#include <nlohmann/json.hpp>

#include "apps/options/options.h"
#include "apps/viewer/narration.h"
#include "bench/in_viewer.h"
#include "config/input_config.h"
#include "io/system.h"
#include "limn/image_files.h"

namespace limn {
namespace {

// Returns folder/name, or an empty path if there is no folder.
Path within(const Path& folder, const char* name) {
  return folder.empty() ? folder : folder / name;
}

// The size comes from --size, or else from the last session unless that window was very small.
Window::Setup window_setup(const Options& options, const Layout& last = {}) {
  constexpr int kMaxWindowSide = 16384;
  constexpr int kMinRestoredWidth = 640;
  constexpr int kMinRestoredHeight = 480;
  glm::ivec2 size(0);
  if (last.window_width >= kMinRestoredWidth && last.window_height >= kMinRestoredHeight)
    size = {last.window_width, last.window_height};
  if (!options.size.empty()) size = {options.size[0], options.size[1]};
  if (std::max(size.x, size.y) > kMaxWindowSide)
    throw UsageError("--size allows a window of ", kMaxWindowSide, " pixels a side");
  return {size, !options.probe, !options.no_interop};
}

// A portable release brings Fontconfig and a font, because the machine may have neither.
void use_bundled_fonts() {
  const Path settings = executable_folder() / "../share/limn/fonts.conf";
  if (std::filesystem::exists(settings)) setenv("FONTCONFIG_FILE", settings.c_str(), 0);
}

// Answers `limn doctor`: opens a hidden window, and prints as JSON whether OpenGL and interop work.
int probe(const Options& options) {
  nlohmann::json report;
  try {
    const Window window(*options.open_chosen_device(), window_setup(options));
    report = {{"opengl", Window::opengl()},
              {"interop", window.uses_interop()},
              {"interop_state", window.interop_state()}};
  } catch (const Error& failure) {
    report = {{"fault", failure.what()}};
  }
  std::cout << report << '\n';
  return 0;
}

int view(const Options& options) {
  if (options.command != Command::kView)
    throw UsageError("limn-viewer only opens the window; use limn for commands");
  use_bundled_fonts();
  if (options.probe) return probe(options);
  std::error_code ignored;
  if (!options.output.empty() && !std::filesystem::is_directory(options.output, ignored)) {
    throw UsageError("--output-dir ", options.output.string(), " is not a folder; create it first");
  }
  const std::vector<Path> files =
      !options.inputs.empty() && options.reader().stacks(options.inputs.front())
          ? options.inputs
          : files_among(options.inputs);
  for (const Path& input : options.inputs) {
    if (!std::filesystem::is_directory(input, ignored)) continue;
    for (const std::string& remark : FolderListing::of(input).remarks()) options.note(remark);
  }
  // The device is opened late, so that a bad file fails at once.
  std::unique_ptr<Device> device;
  const auto require_memory = [&](Shape shape) {
    if (!device) device = options.open_chosen_device();
    // With an operator, the image may be a clean picture or a measurement, so only the run can tell
    // how much memory it needs.
    const Config config = config_for_any_input(options.changes);
    if (links_of(config.operator_settings()).empty()) check_memory(*device, config, shape);
  };
  Input input =
      files.empty() ? sample_image() : read_input(files.front(), options.reader(require_memory));
  if (!device) device = options.open_chosen_device();
  const double headless = options.measure_pace ? headless_pace(*device, input, options.changes) : 0;
  // A benchmark neither reads nor writes the user's preferences and recovery checkpoints.
  const bool measures = options.measure_pace || options.measure_response;
  const Path preferences = measures ? Path() : within(state_folder(), "viewer.json");

  Window window(*device, window_setup(options, Preferences::load(preferences).layout));
  options.note(concat(device->name(), "; ", window.interop_state()));
  const auto echo = [&](const Message& message) {
    message.is_error ? report_error(message.text) : options.note(message.text);
  };
  Application application(window, std::move(device),
                          {options.changes, options.output, echo, options.threads,
                           measures ? Path() : Recovery::usual_root(), preferences,
                           within(config_folder(), "presets"), options.reader()});
  application.start(files.empty() ? kSampleName : files.front(), std::move(input), files);
  if (options.measure_pace) std::cout << measure_pace(window, application, headless) << '\n';
  if (options.measure_response) std::cout << measure_response(window, application, files) << '\n';
  while (!measures && window.run_frame(application)) {
    if (options.narrate) std::cout << narration(window, application) << std::endl;
  }
  return 0;
}

}  // namespace
}  // namespace limn

int main(int argc, char** argv) { return limn::run_program(argc, argv, limn::view); }
