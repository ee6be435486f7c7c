// A fit that trains on a thread of its own while a window steers it.
#pragma once

#include <functional>
#include <future>
#include <memory>

#include "interactive/fair_scheduler.h"
#include "limn/frame.h"
#include "limn/run_status.h"

namespace limn {

class TrainingThread;

// When and how fast a Run trains.
struct RunControls {
  bool paused = false;
  bool keep_training = false;  // whether it trains on past the schedule's end
  double speed_limit = 0;      // in steps a second; 0 for none
  bool wants_ssim = false;     // whether it keeps RunStatus::ssim up to date

  bool operator==(const RunControls&) const = default;
};

// A checkpoint, with the id and the name that its fit has in RunStatus.
struct NamedCheckpoint {
  FitId id = 0;
  std::string name;
  Checkpoint checkpoint;
};

// All that it takes to open a fit again, in any Run.
struct FitCopy {
  RunStatus status;
  Checkpoint checkpoint;
  SourceImage subject;  // the image as it was opened, before any simulated measurement
};

// Asks for a new fit of the same picture by the model `otype`, with about as many parameters.
struct ComparisonSpec {
  std::string otype;
  double seconds;  // the length of its schedule
};

// A Trainer on a thread of its own. Commands return at once, and are applied in order between steps
// of training. A command that fails leaves the fit as it was, and adds a message to take_errors().
// An idle run uses no processor time.
class Run {
 public:
  // Takes ownership of `device` and starts the thread. That thread calls `on_news` when there is a
  // new frame, status or error. Runs that share `scheduler` train one at a time, for equal times.
  Run(std::unique_ptr<Device> device, std::function<void()> on_news,
      std::shared_ptr<FairScheduler> scheduler = std::make_shared<FairScheduler>());
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  // Applies the commands that are left, and joins the thread.
  ~Run();

  // Opens an image or a saved fit that was read from `source`, and returns the id that the fit will
  // have. The previous fit is kept for undo_open(). With an operator, an image of floats is taken
  // to be a measurement, and any other to be a clean picture whose measurement is simulated.
  FitId open(Path source, Input input, ConfigChanges changes);
  // The same, but with `is_measured` an image of any depth is taken to be a measurement.
  FitId open_as(Path source, Input input, ConfigChanges changes, bool is_measured);
  // Opens a fit from another run's ask_for_copy(). With `comparison`, it starts that fit instead.
  void open_copy(std::shared_future<FitCopy> copy,
                 const std::optional<ComparisonSpec>& comparison = {});
  // Discards the fit, and all those that undo_open() could have brought back.
  void close();
  // Goes back to the fit that was open before. The current fit becomes the oldest of the closed
  // ones, so that repeated calls visit them all.
  void undo_open();

  // Each edit starts a new schedule from the current parameters, if the model can keep them.

  // Changes one setting, as Config::set() does. Of several queued values, only the last is applied.
  void set(const std::string& key, double value);
  // Calls `edit_config` on the run's thread, to change any settings.
  void edit(std::function<void(Config&)> edit_config);
  // Switches to another kind of model, with the settings that it last had in this fit.
  void choose_model(const std::string& otype);
  // Switches to the operator of a spec, such as "blur:sigma=2".
  void choose_operator(const std::string& spec);
  // Says whether the image is a measurement already, and how much noise to add if it is not.
  void stage(const SimulationOptions& simulation);
  // Hides or reveals the pixels under a stroke. The operator must be a mask.
  void paint_mask(const Stroke& stroke);
  // Raises or resets the loss's weight under a stroke. There must be no operator.
  void paint_detail(const Stroke& stroke);
  // Removes all painted weights.
  void clear_detail();
  // Starts a gesture, such as a drag. All edits from here to the next call are one step for undo(),
  // and one mark on the curve.
  void begin_gesture();
  // Restores the fit and its settings from before the last gesture. If there is none, it acts as
  // undo_open().
  void undo();
  // Applies the last undone gesture again.
  void redo();

  // Pauses, resumes or slows down training.
  void control(const RunControls& controls);
  // Takes one step, even while paused.
  void step_once();
  // Discards what has been learnt, and starts the schedule again.
  void restart();
  // Sets the view that frames show from here on.
  void look(const View& view);
  // Chooses the pixels whose values RunStatus::values reports.
  void read_values(Patch patch);
  // Picks the primitive at `point`, or none. Frames highlight it, and RunStatus::picked describes
  // it.
  void pick(std::optional<Point2> point);
  // Closes the fit as open() does, fits its picture again from the start, and records `view` as
  // that trains. The frames arrive when the schedule ends, the fit is closed or the recording is
  // stopped.
  std::future<std::vector<Bitmap>> record(const View& view);
  void stop_recording();

  // Calls `question(trainer)` on the run's thread, and returns a future of its result. The future
  // also carries anything that it throws, and an Error if no fit is open. It should only read the
  // fit, because no new frame is painted after it.
  template <typename Question>
  auto ask(Question question) {
    using Answer = std::invoke_result_t<Question, Trainer&>;
    auto task = std::make_shared<std::packaged_task<Answer()>>(
        [this, question] { return question(trainer()); });
    send_question([task] { (*task)(); });
    return task->get_future();
  }

  // These ask for a checkpoint, for a copy that open_copy() takes, and for a screenshot of `view`.
  std::future<NamedCheckpoint> ask_for_checkpoint();
  std::future<FitCopy> ask_for_copy();
  std::future<Bitmap> ask_for_view(const View& view);

  // A copy of the latest status that the run's thread has published.
  [[nodiscard]] RunStatus status() const;
  // The number of commands so far. A frame shows them all once Frame::commands has reached it.
  [[nodiscard]] std::int64_t commands_sent() const;
  // Returns the messages of all failures since the last call.
  std::vector<std::string> take_errors();
  // The same for what Trainer::take_notes() gives.
  std::vector<std::string> take_notes();
  // Returns the latest frame, or null if there is no new one. The frame lasts until the next call
  // that returns one. Only one thread may call this.
  const Frame* take_frame();
  // The run's device. Ask it only for its kind and its name, because the run's thread is using it.
  [[nodiscard]] const Device& device() const;

 private:
  // Queues work that only reads the fit. trainer() throws if no fit is open.
  void send_question(std::function<void()> question);
  Trainer& trainer();

  std::unique_ptr<TrainingThread> thread_;
};

}  // namespace limn
