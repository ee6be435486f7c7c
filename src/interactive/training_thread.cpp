// The training thread's loop, and how it divides its time among commands, steps and frames.
#include "interactive/training_thread.h"

#include "core/stopwatch.h"
#include "train/scores.h"

namespace limn {
namespace {

// The longest that a command waits for the steps ahead of it.
constexpr double kBatchSeconds = 0.004;
// OpenGL gets the GPU between batches, and needs it more often when there are several runs to show.
constexpr double kSharedBatchSeconds = 0.0006;
// How often the displayed speed changes.
constexpr double kSpeedWindowSeconds = 0.5;

}  // namespace

TrainingThread::TrainingThread(std::unique_ptr<Device> device, std::function<void()> on_news,
                               std::shared_ptr<FairScheduler> scheduler)
    : device_(std::move(device)),
      on_news_(std::move(on_news)),
      scheduler_(std::move(scheduler)),
      frames_([this] {
        return Frame{{}, Buffer<std::uint32_t>(*device_)};
      }),
      session_(*device_),
      painter_(*device_),
      thread_([this] { loop(); }) {}

void TrainingThread::stop() {
  if (!thread_.joinable()) return;
  queue_.stop();
  thread_.join();
  scheduler_->forget(this);
}

void TrainingThread::apply_pending() {
  const PendingEdits::Edits edits = pending_.take();
  // One bad value must not lose the other edits.
  const auto try_edit = [this](const auto& change) {
    queue_.attempt([&] { session_.edit(change); });
  };
  for (const auto& setting : edits.settings)
    try_edit([&](Choices& next) { next.config.set(setting.first, setting.second); });
  if (edits.simulation) try_edit([&](Choices& next) { next.simulation = *edits.simulation; });
  session_.paint(edits.mask_strokes, edits.detail_strokes);
}

void TrainingThread::control(const RunControls& controls) {
  controls_ = controls;
  pacer_.set_limit(controls.speed_limit);
}

Bitmap TrainingThread::paint_once(const View& view) {
  Frame frame{{}, Buffer<std::uint32_t>(*device_)};
  painter_.paint(session_.trainer(), view, frame, session_.picked());
  return frame.download();
}

bool TrainingThread::wants_to_train() {
  return session_.has_fit() && !has_failed_ && !controls_.paused &&
         (controls_.keep_training || !session_.trainer().schedule().finished);
}

void TrainingThread::wait_for_work() {
  if (queue_.has_work() || !wants_to_train() || !pacer_.is_due()) scheduler_->step_aside(this);
  if (!wants_to_train()) {
    queue_.wait();
    pacer_.restart_window();
  } else if (!pacer_.is_due()) {
    queue_.wait_until(pacer_.next_step());
  }
}

void TrainingThread::loop() {
  while (true) {
    wait_for_work();
    const auto [commands, is_last] = queue_.take();
    for (const CommandQueue::Command& command : commands) queue_.attempt(command.work);
    if (is_last) return;
    commands_applied_ += std::ssize(commands);
    if (!commands.empty()) has_failed_ = false;
    const bool was_changed = std::ranges::any_of(commands, &CommandQueue::Command::changes_picture);
    const bool has_trained = wants_to_train() && pacer_.is_due() && take_turn();
    // While it trains at full speed, it paints only as fast as the window takes frames.
    const bool frame_is_due = controls_.speed_limit > 0 || !wants_to_train() ||
                              (!frames_.unread() && Pacer::Clock::now() >= next_frame_);
    const bool paints = was_changed || (has_trained && frame_is_due);
    if (paints || !commands.empty()) publish(paints);
  }
}

// Trains for one batch, unless another run's turn comes first.
bool TrainingThread::take_turn() {
  if (!scheduler_->take(this)) return false;
  const Stopwatch clock;
  has_failed_ = !queue_.attempt([&] {
    std::int64_t steps = pacer_.max_batch();
    if (std::optional<Recorder>& recorder = session_.recorder())
      steps = std::clamp<std::int64_t>(recorder->observe(session_.trainer(), painter_), 1, steps);
    train(steps);
  });
  scheduler_->give_back(this, clock.seconds());
  return true;
}

void TrainingThread::train(std::int64_t max_steps) {
  const Pacer::Clock::time_point began = Pacer::Clock::now();
  Trainer& trainer = session_.trainer();
  RunStatus& status = session_.status();
  const std::span<const StepStats> taken =
      trainer.advance(max_steps, scheduler_->waiting() > 1 ? kSharedBatchSeconds : kBatchSeconds);
  for (const StepStats& stats : taken) status.curve.add(stats);
  status.has_trained = true;
  status.latest = taken.back();
  status.latest.step = trainer.steps();  // the errors stay one step old, to save a drawing
  if (std::optional<Recorder>& recorder = session_.recorder();
      recorder && trainer.schedule().finished) {
    recorder->observe(trainer, painter_);
    recorder.reset();
  }

  pacer_.record(began, std::ssize(taken));
  if (controls_.paused) return;  // a single step says nothing of the speed
  const double window = pacer_.window_seconds();
  if (window >= kSpeedWindowSeconds || status.steps_per_second == 0 ||
      (!wants_to_train() && window >= kBatchSeconds))
    status.steps_per_second = pacer_.close_window();
}

void TrainingThread::paint() {
  Trainer& trainer = session_.trainer();
  RunStatus& status = session_.status();
  // Steps measure the picture with soft edges, and the result has hard ones. So such a model is
  // measured afresh, as is a fit that is not training.
  status.softness = trainer.softness();
  // A volume takes too long to measure for each move of the camera.
  const bool is_known = trainer.domain().is_volume() && measured_revision_ == trainer.revision();
  if (!is_known && (!status.training || status.curve.points().empty() || status.softness > 0)) {
    status.latest = trainer.measure();
    measured_revision_ = trainer.revision();
  }
  // Training counts the colour under transparent pixels too, which no score does.
  if (!is_known && !status.training && trainer.domain().has_alpha() &&
      trainer.problem().scale().knee == 0)
    status.latest.psnr = psnr_of(trainer);
  status.skipped_steps = trainer.skipped_steps();
  if (view_.viewport.width == 0) return;
  painter_.paint(trainer, view_, frames_.draft(), session_.picked());
  frames_.draft().commands = commands_applied_;
  frames_.post();
}

// Brings the status up to date, paints a frame if `paints`, and tells the window.
void TrainingThread::publish(bool paints) {
  RunStatus& status = session_.status();
  if (session_.has_fit() && paints) {
    const Pacer::Clock::time_point began = Pacer::Clock::now();
    status.training = wants_to_train();
    queue_.attempt([&] { paint(); });
    // Painting gets at most a quarter of the CPU's time. A GPU may spend half, which keeps a volume
    // at the screen's rate.
    const int interval_over_cost = session_.trainer().device().is_cuda() ? 2 : 4;
    next_frame_ = began + interval_over_cost * (Pacer::Clock::now() - began);
    queue_.attempt([&] {
      session_.describe();
      session_.score(controls_.wants_ssim, view_.look.keeps_known,
                     [this] { scheduler_->step_aside(this); });
      status.picked = describe_pick(session_.trainer(), session_.picked());
    });
  }
  if (session_.has_fit()) {
    queue_.attempt([&] {
      status.values =
          PatchValues::of(session_.trainer(), patch_, {.keeps_known = view_.look.keeps_known});
    });
    queue_.add_notes(session_.trainer().take_notes());
  }
  queue_.publish(status);
  on_news_();
}

}  // namespace limn
