#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "train/curve.h"
#include "train/frame.h"
#include "train/mailbox.h"
#include "train/subject.h"

namespace limn {

struct RunControls {
  bool paused = false;
  bool keep_training = false;  // past the schedule's end
  double speed_limit = 0;      // steps a second; 0 for none

  bool operator==(const RunControls&) const = default;
};

// Tells fits apart, in any run. A fit keeps its own when it is closed and brought back.
using FitId = std::uint32_t;

struct NamedCheckpoint {
  FitId id = 0;
  std::string name;
  Checkpoint checkpoint;
};

// A copy of how a run stands.
struct RunStatus {
  int fits_opened = 0;  // nothing below means anything while this is 0
  FitId id = 0;
  bool has_trained = false;  // since it was opened
  std::string name;
  Shape shape;  // of the picture
  Staging staging;
  std::string closed_name;  // of the fit that undo_open() would bring back; empty for none
  bool has_floats = false;
  bool has_own_units = false;  // so that it shows only when stretched
  Config config;               // resolved
  std::int64_t parameters = 0;
  int levels = 0;
  float softness = 0;
  std::int64_t skipped_steps = 0;
  Schedule schedule;
  Measurement latest;
  std::optional<double> true_psnr;  // against the clean picture behind an operator, once idle
  Curve curve;
  double steps_per_second = 0;  // by the clock, while it trains
  bool training = false;
  bool settled = true;  // every command so far has been applied, and shows in a frame
};

// A Trainer on a thread of its own. Commands return at once and apply between steps; a command
// that fails leaves the fit as it was and adds to take_errors(). An idle run uses no processor.
class Run {
 public:
  // The run's thread calls `on_news` when there is a new frame, status or error.
  Run(std::unique_ptr<Device> device, std::function<void()> on_news);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();  // applies the commands that are left

  // Behind an operator, an image of floats is taken as measured and any other as clean.
  FitId open(std::string name, Input input, ConfigChanges changes);
  // Goes back to the fit that was open before. The one in hand joins the far end of those closed,
  // so that undoing again and again visits them all.
  void undo_open();
  // Starts a new schedule from the parameters in hand.
  void set(const std::string& key, double value);
  // Fits the picture afresh with another kind of model, with the settings that it last had.
  void choose_model(const std::string& otype);
  // These three measure a clean image again. Each starts a new schedule.
  void choose_operator(const std::string& spec);
  void stage(const Staging& staging);
  void paint_mask(const Stroke& stroke);
  void control(const RunControls& controls);
  void step_once();
  void restart();
  void look(const View& view);

  // Calls `question` on the run's thread. The future carries what it throws.
  template <typename Question>
  auto ask(Question question) {
    using Answer = std::invoke_result_t<Question, Trainer&>;
    auto task = std::make_shared<std::packaged_task<Answer()>>(
        [this, question] { return question(trainer()); });
    send([this, task] {
      ++questions_answered_;
      (*task)();
    });
    return task->get_future();
  }

  std::future<NamedCheckpoint> ask_for_checkpoint();

  [[nodiscard]] RunStatus status() const;
  std::vector<std::string> take_errors();
  // For one thread only. Null if there is no new frame; it lasts until the next call.
  const Frame* take_frame() { return frames_.take(); }
  // For its kind and name only: the run's thread is the one that uses it.
  [[nodiscard]] const Device& device() const { return *device_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct ClosedFit {
    RunStatus status;
    Checkpoint checkpoint;
    Subject subject;
  };

  void replace_fit(std::unique_ptr<Trainer> trainer, RunStatus status, Subject subject);
  void send(std::function<void()> command);
  void loop();
  bool attempt(const std::function<void()>& work);
  Trainer& trainer();
  [[nodiscard]] bool wants_to_train() const;
  void apply_settings();
  [[nodiscard]] Config asked_config();
  void restage(Config config, const Staging& staging);
  void begin_schedule();
  void train(std::int64_t max_steps);
  void publish(bool paints);

  // Only the run's thread touches these.
  std::unique_ptr<Device> device_;
  std::function<void()> on_news_;
  std::unique_ptr<Trainer> trainer_;
  Subject subject_;
  std::deque<ClosedFit> closed_;  // the latest comes last
  Painter painter_;
  std::map<std::string, Config> configs_by_model_;
  RunControls controls_;
  View view_;
  RunStatus draft_;
  std::size_t questions_answered_ = 0;  // among the commands in hand
  bool failed_ = false;                 // a step threw, so wait for a command before the next
  Clock::time_point next_step_;
  Clock::time_point next_frame_;
  Clock::time_point rate_since_;
  std::int64_t rate_steps_ = 0;

  Mailbox<Frame> frames_;

  mutable std::mutex mutex_;  // guards the rest
  std::condition_variable wake_;
  std::deque<std::function<void()>> commands_;
  std::map<std::string, double> pending_settings_;  // a drag sends more values than get applied
  std::optional<Staging> pending_staging_;
  std::vector<Stroke> pending_strokes_;
  RunStatus status_;
  std::vector<std::string> errors_;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace limn
