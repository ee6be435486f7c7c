// Drives the viewer as a user would, and measures its speed and latency.
#include "bench/in_viewer.h"

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>

namespace limn {
namespace {

using Json = nlohmann::json;

constexpr double kPaceSeconds = 3;  // the length of each measurement of a rate

// The smallest value that at least `fraction` of the values do not exceed.
double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  return values.at(
      static_cast<std::size_t>(std::ceil(fraction * static_cast<double>(values.size()))) - 1);
}

// Works the viewer's controls, and times each frame from the end of the one before.
struct SimulatedUser {
  Window& window;
  Application& application;
  UiState& state = application.state();
  std::vector<double> frame_seconds = {};
  Stopwatch since_frame = {};

  void frame() {
    window.wake();
    if (!window.run_frame(application)) throw Error("the window was closed");
    frame_seconds.push_back(std::exchange(since_frame, {}).seconds());
    if (std::ranges::any_of(state.messages, &Message::is_error)) throw Error("the fit failed");
  }
  template <typename Done>
  void until(Done done) {
    for (frame(); !done();) frame();
  }
  void wait(double seconds) {
    until([&, clock = Stopwatch()] { return clock.seconds() >= seconds; });
  }
  // Draws frames until all that was asked for has been done and is on screen.
  void settle() {
    until([&] { return application.settled(); });
  }
  void act(Action action) {
    state.actions.push_back(action);
    settle();
  }
  void choose(std::string_view model) {
    state.chosen_model = model;
    settle();
  }
  void open(const Path& image) {
    application.open({image});
    settle();
  }

  template <typename Work>
  Json time_frames(const std::string& name, Work work) {
    frame_seconds.clear();
    work();
    const double p99 = quantile(frame_seconds, 0.99);
    const double longest = quantile(frame_seconds, 1);
    return {{"work", "frames while " + name},
            {"frames", frame_seconds.size()},
            {"p99_seconds", p99},
            {"longest_seconds", longest},
            {"text", concat("99% of ", frame_seconds.size(), " within ", readable_seconds(p99),
                            ", the longest ", readable_seconds(longest))}};
  }
};

// Counts the frames until a slider's change is on screen. The frame in which it moves is the first.
Json time_slider(SimulatedUser& user) {
  std::vector<double> counts;
  for (int move = 0; move < 60; ++move) {
    const bool is_sigma = move % 2 == 0;
    user.state.settings[is_sigma ? "model.sigma" : "model.dmax"] =
        is_sigma ? 20 + move : 0.1 + 0.01 * move;
    user.frame_seconds.clear();
    user.frame();
    user.until([&, sent = user.application.commands_sent()] {
      return user.state.shown().commands >= sent;
    });
    counts.push_back(static_cast<double>(user.frame_seconds.size()));
  }
  return {{"work", "a slider shows"},
          {"median_frames", quantile(counts, 0.5)},
          {"most_frames", quantile(counts, 1)},
          {"text", concat("in frame ", quantile(counts, 0.5), ", and at the latest in frame ",
                          quantile(counts, 1))}};
}

// Times each image from being dropped on the window until its fit reaches 30 dB.
Json time_drops(SimulatedUser& user, const std::vector<Path>& images) {
  std::vector<double> times;
  for (const Path& image : images) {
    const FitId before = user.state.status().id;
    const Stopwatch clock;
    user.application.open({image});
    const auto is_good = [&] { return user.state.status().latest.psnr >= 30; };
    user.until([&] {
      return user.state.status().id != before && (is_good() || !user.state.status().training);
    });
    if (is_good()) times.push_back(clock.seconds());
    user.wait(0.1);
  }
  if (times.empty()) throw Error("no image reached 30 dB");
  return {{"work", "a drop shows 30 dB"},
          {"images", times.size()},
          {"median_seconds", quantile(times, 0.5)},
          {"longest_seconds", quantile(times, 1)},
          {"text", concat("in ", readable_seconds(quantile(times, 0.5)), ", at most ",
                          readable_seconds(quantile(times, 1)), "; ", times.size(), " of ",
                          images.size(), " images get there")}};
}

// Measures the CPU time that the viewer uses while nothing happens.
Json time_idling(SimulatedUser& user) {
  user.until([&] { return user.application.settled() && !user.state.status().training; });
  const auto leave_alone = [&] {
    const Stopwatch clock;
    const std::clock_t before = std::clock();
    const std::jthread alarm([&] {
      std::this_thread::sleep_for(std::chrono::duration<double>(kPaceSeconds));
      user.window.wake();
    });
    while (clock.seconds() < kPaceSeconds) user.window.run_frame(user.application);
    return static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / clock.seconds();
  };
  // The first period is discarded, because the last frames are still being drawn in it.
  leave_alone();
  const double fraction = leave_alone();
  return {{"work", "idle"},
          {"share_of_a_core", fraction},
          {"text", concat(fixed(100 * fraction, 2), "% of a core")}};
}

}  // namespace

double headless_pace(Device& device, const Input& input, const ConfigChanges& changes) {
  const std::unique_ptr<Trainer> trainer = open_trainer(device, input, changes);
  trainer->finish();
  const std::int64_t first = trainer->steps();
  const Stopwatch clock;
  while (clock.seconds() < kPaceSeconds) trainer->advance(std::numeric_limits<int>::max());
  return static_cast<double>(trainer->steps() - first) / clock.seconds();
}

Json measure_pace(Window& window, Application& application, double headless) {
  SimulatedUser user{window, application};
  const RunStatus& status = user.state.status();
  user.state.controls.keep_training = true;
  user.until([&] { return status.schedule.finished && window.frames_shown() > 10; });
  const std::int64_t first_step = status.latest.step;
  const std::int64_t first_frame = window.frames_shown();
  const Stopwatch clock;
  user.frame_seconds.clear();
  user.wait(kPaceSeconds);
  return {
      {"longest_seconds", quantile(user.frame_seconds, 1)},
      {"headless_steps_per_second", headless},
      {"steps_per_second", static_cast<double>(status.latest.step - first_step) / clock.seconds()},
      {"frames_per_second",
       static_cast<double>(window.frames_shown() - first_frame) / clock.seconds()},
      {"interop", window.uses_interop()}};
}

Json measure_response(Window& window, Application& application, std::vector<Path> images) {
  if (images.size() < 2)
    throw UsageError("--measure-response takes some images, and then a large one");
  const Path large = images.back();
  images.pop_back();
  SimulatedUser user{window, application};
  user.settle();
  user.wait(0.5);
  Json results{time_drops(user, images), time_idling(user)};
  user.state.controls.keep_training = true;
  user.settle();
  results.push_back(time_slider(user));
  results.push_back(user.time_frames("a model rebuilds", [&] {
    for (int round = 0; round < 8; ++round) {
      for (const std::string_view model : {"field", "triangles", "splats"}) {
        user.choose(model);
        user.state.settings[model == "field" ? "encoding.log2_hashmap_size" : "model.count"] =
            model == "field" ? 12 + round : 2000 * (round + 1);
        user.wait(0.2);
      }
    }
  }));
  user.open(images.front());
  results.push_back(user.time_frames("four runs train", [&] {
    user.act(Action::kCompareModels);
    user.act(Action::kClone);
    user.wait(2 * kPaceSeconds);
  }));
  results.push_back(user.time_frames("a large file loads", [&] {
    for (int round = 0; round < 4; ++round) {
      user.open(large);
      user.wait(0.3);
    }
  }));
  return results;
}

}  // namespace limn
