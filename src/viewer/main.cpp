#include <iostream>
#include <nlohmann/json.hpp>

#include "core/stopwatch.h"
#include "display/window.h"
#include "io/image_files.h"
#include "options/options.h"

namespace limn {
namespace {

Window::Setup window_setup(const Options& options) {
  constexpr int kMaxWindowSide = 16384;
  const glm::ivec2 size =
      options.size.empty() ? glm::ivec2(1280, 800) : glm::ivec2(options.size[0], options.size[1]);
  if (std::max(size.x, size.y) > kMaxWindowSide)
    throw UsageError("--size allows a window of ", kMaxWindowSide, " pixels a side");
  return {size, !options.probe, !options.no_interop};
}

// For `limn doctor`.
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

constexpr double kPaceSeconds = 3;

// Steps a second past the schedule's end, with no window.
double headless_pace(Device& device, const Input& input, const ConfigChanges& changes) {
  const std::unique_ptr<Trainer> trainer = open_trainer(device, input, changes);
  trainer->finish();
  const std::int64_t first = trainer->steps();
  const Stopwatch clock;
  while (clock.seconds() < kPaceSeconds) trainer->advance(std::numeric_limits<int>::max());
  return static_cast<double>(trainer->steps() - first) / clock.seconds();
}

// For `limn bench viewer`: the same on "keep training", counting the new pictures shown.
void report_pace(Window& window, Application& application, double headless) {
  const RunStatus& status = application.state().status;
  const auto run_until = [&](const auto& done) {
    while (!done()) {
      if (!window.run_frame(application)) throw Error("the window was closed");
      for (const Message& message : application.state().messages) {
        if (message.is_error) throw Error("the fit failed");
      }
    }
  };
  application.press({'k'});
  run_until([&] { return status.schedule.finished && window.frames_shown() > 10; });
  const std::int64_t first_step = status.latest.step;
  const std::int64_t first_frame = window.frames_shown();
  const Stopwatch clock;
  run_until([&] { return clock.seconds() >= kPaceSeconds; });
  std::cout << nlohmann::json{{"headless_steps_per_second", headless},
                              {"steps_per_second",
                               static_cast<double>(status.latest.step - first_step) /
                                   clock.seconds()},
                              {"frames_per_second",
                               static_cast<double>(window.frames_shown() - first_frame) /
                                   clock.seconds()},
                              {"interop", window.uses_interop()}}
            << '\n';
}

int view(const Options& options) {
  if (options.command != Command::kView)
    throw UsageError("limn-viewer only opens the window; use limn for commands");
  if (options.probe) return probe(options);
  std::error_code ignored;
  if (!options.output.empty() && !std::filesystem::is_directory(options.output, ignored)) {
    throw UsageError("--output-dir ", options.output.string(), " is not a folder; create it first");
  }
  const bool has_file = !options.inputs.empty();
  std::unique_ptr<Device> device;  // opened late, so that a bad file fails at once
  const auto admit = [&](Shape shape) {
    if (!device) device = options.open_chosen_device();
    // Behind an operator the image may be clean or measured, so only the run can tell its needs.
    const Config config = options.changes.applied_to({});
    if (links_of(config.measurement()).empty()) admit_fit(*device, config, shape);
  };
  Input input = has_file ? load_input(options.inputs.front(), admit) : sample_image();
  if (!device) device = options.open_chosen_device();
  const double headless = options.measure_pace ? headless_pace(*device, input, options.changes) : 0;

  Window window(*device, window_setup(options));
  options.note(concat(device->name(), "; ", window.interop_state()));
  const auto echo = [&](const Message& message) {
    message.is_error ? report_error(message.text) : options.note(message.text);
  };
  Application application(window, std::move(device),
                          {options.changes, options.output, echo,
                           options.measure_pace ? Path() : Recovery::usual_root()});
  application.start(has_file ? options.inputs.front().filename().string() : kSampleName,
                    std::move(input), !has_file);
  if (options.measure_pace) {
    report_pace(window, application, headless);
  } else {
    while (window.run_frame(application)) {
    }
  }
  return 0;
}

}  // namespace
}  // namespace limn

int main(int argc, char** argv) { return limn::run_program(argc, argv, limn::view); }
