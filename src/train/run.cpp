#include "train/run.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "metrics/metrics.h"
#include "train/operator_files.h"

namespace limn {
namespace {

using Seconds = std::chrono::duration<double>;

// The longest that a command waits for the steps ahead of it.
constexpr double kBatchSeconds = 0.004;

// Closed fits are forgotten, the oldest first, once they hold more than this.
constexpr double kUndoBytes = 2e9;

double bytes_held_by(const Checkpoint& checkpoint) {
  std::size_t values = 2 * checkpoint.target.values.size();  // with its subject's
  for (const auto& entry : checkpoint.state) values += entry.second.values.size();
  return sizeof(float) * static_cast<double>(values);
}

// An image that the operator cannot measure may be a measurement already.
std::unique_ptr<Trainer> stage_either_way(Device& device, Subject& subject, const Config& asked) {
  const auto start = [&] {
    Config config = asked;
    Image target = subject.stage(device, config, subject.staging);
    return std::make_unique<Trainer>(device, std::move(target), config);
  };
  try {
    return start();
  } catch (const Error&) {
    if (subject.staging.is_measured || links_of(asked.measurement()).empty()) throw;
    subject.staging.is_measured = true;
    return start();
  }
}

}  // namespace

Run::Run(std::unique_ptr<Device> device, std::function<void()> on_news)
    : device_(std::move(device)),
      on_news_(std::move(on_news)),
      painter_(*device_),
      frames_([this] {
        return Frame{{}, Buffer<std::uint32_t>(*device_)};
      }),
      thread_([this] { loop(); }) {}

Run::~Run() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Run::send(std::function<void()> command) {
  {
    const std::lock_guard lock(mutex_);
    commands_.push_back(std::move(command));
    status_.settled = false;
  }
  wake_.notify_one();
}

FitId Run::open(std::string name, Input input, ConfigChanges changes) {
  const FitId id = std::random_device()();
  send([this, id, name = std::move(name), input = std::move(input),
        changes = std::move(changes)]() mutable {
    try {
      Subject subject{{}, {false, subject_.staging.noise}};
      std::unique_ptr<Trainer> opened;
      if (auto* image = std::get_if<Image>(&input)) {
        const Config config = changes.applied_to({});
        subject.staging.is_measured =
            image->bit_depth == 32 && !links_of(config.measurement()).empty();
        subject.image = std::move(*image);
        subject.asked = config.measurement();
        opened = stage_either_way(*device_, subject, config);
      } else {
        opened = open_trainer(*device_, std::move(input), changes);
        subject = {opened->problem().given(),
                   {opened->problem().has_operator(), subject.staging.noise},
                   opened->config().measurement()};
      }
      RunStatus fresh;
      fresh.id = id;
      fresh.name = name;
      replace_fit(std::move(opened), fresh, std::move(subject));
    } catch (const std::exception& failure) {
      throw Error("cannot fit ", name, ": ", explain(failure));
    }
    double bytes = 0;
    for (const ClosedFit& fit : closed_) bytes += bytes_held_by(fit.checkpoint);
    for (; closed_.size() > 1 && bytes > kUndoBytes; closed_.pop_front())
      bytes -= bytes_held_by(closed_.front().checkpoint);
  });
  return id;
}

void Run::undo_open() {
  send([this] {
    if (closed_.empty()) return;
    const ClosedFit& last = closed_.back();
    replace_fit(std::make_unique<Trainer>(*device_, last.checkpoint), last.status, last.subject);
    closed_.erase(closed_.end() - 2);
    std::rotate(closed_.begin(), closed_.end() - 1, closed_.end());
  });
}

void Run::replace_fit(std::unique_ptr<Trainer> trainer, RunStatus status, Subject subject) {
  if (trainer_) closed_.push_back({draft_, trainer_->checkpoint(), std::move(subject_)});
  trainer_ = std::move(trainer);
  subject_ = std::move(subject);
  configs_by_model_.clear();
  status.fits_opened = draft_.fits_opened + 1;
  draft_ = std::move(status);
}

std::future<NamedCheckpoint> Run::ask_for_checkpoint() {
  return ask([this](Trainer& fit) {
    return NamedCheckpoint{draft_.id, draft_.name, fit.checkpoint()};
  });
}

void Run::set(const std::string& key, double value) {
  {
    const std::lock_guard lock(mutex_);
    pending_settings_[key] = value;
  }
  send([this] { apply_settings(); });
}

void Run::stage(const Staging& staging) {
  {
    const std::lock_guard lock(mutex_);
    pending_staging_ = staging;
  }
  send([this] { apply_settings(); });
}

void Run::paint_mask(const Stroke& stroke) {
  {
    const std::lock_guard lock(mutex_);
    pending_strokes_.push_back(stroke);
  }
  send([this] { apply_settings(); });
}

void Run::choose_operator(const std::string& spec) {
  send([this, spec] {
    restage(Config(trainer().config()).parse("operator", spec), subject_.staging);
  });
}

void Run::apply_settings() {
  std::unique_lock lock(mutex_);
  const std::map<std::string, double> settings = std::exchange(pending_settings_, {});
  const std::optional<Staging> staging = std::exchange(pending_staging_, {});
  const std::vector<Stroke> strokes = std::exchange(pending_strokes_, {});
  lock.unlock();
  for (const auto& setting : settings) {
    attempt([&] {
      if (setting.first.starts_with("operator.")) {
        return restage(asked_config().set(setting.first, setting.second), subject_.staging);
      }
      trainer().reconfigure(Config(trainer().config()).set(setting.first, setting.second));
      begin_schedule();
    });
  }
  if (!strokes.empty()) {
    attempt([&] {
      restage(with_strokes(asked_config(), trainer().shape(), strokes), subject_.staging);
    });
  }
  if (staging) restage(asked_config(), *staging);
}

Config Run::asked_config() {
  Config config = trainer().config();
  load_operator_files(subject_.asked);
  config.replace(subject_.asked);
  return config;
}

void Run::restage(Config config, const Staging& staging) {
  const Settings asked = config.measurement();
  Image target = subject_.stage(*device_, config, staging);
  trainer().retarget(std::move(target), config);
  subject_.staging = staging;
  subject_.asked = asked;
  draft_.curve = {};  // its PSNR was of another measurement
  begin_schedule();
}

void Run::begin_schedule() {
  trainer().begin_schedule();
  if (trainer().steps() == 0) draft_.curve = {};
}

void Run::choose_model(const std::string& otype) {
  send([this, otype] {
    Config config = trainer().config();
    if (config.model().is(otype)) return;
    configs_by_model_[std::string(config.model().component().otype)] = config;
    Config chosen =
        configs_by_model_.try_emplace(otype, config.parse("model.otype", otype)).first->second;
    chosen.replace(config.measurement());
    trainer().reconfigure(chosen);
    draft_.curve = {};
    draft_.steps_per_second = 0;
  });
}

void Run::control(const RunControls& controls) {
  send([this, controls] {
    controls_ = controls;
    next_step_ = {};
  });
}

void Run::step_once() {
  send([this] { train(1); });
}

void Run::restart() {
  send([this] {
    trainer().restart();
    draft_.curve = {};
  });
}

void Run::look(const View& view) {
  send([this, view] { view_ = view; });
}

RunStatus Run::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

std::vector<std::string> Run::take_errors() {
  const std::lock_guard lock(mutex_);
  return std::exchange(errors_, {});
}

Trainer& Run::trainer() {
  if (!trainer_) throw Error("there is no fit yet; open an image first");
  return *trainer_;
}

bool Run::attempt(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const std::exception& failure) {
    const std::lock_guard lock(mutex_);
    errors_.push_back(explain(failure));
    return false;
  }
}

bool Run::wants_to_train() const {
  return trainer_ && !failed_ && !controls_.paused &&
         (controls_.keep_training || !trainer_->schedule().finished);
}

void Run::loop() {
  while (true) {
    std::unique_lock lock(mutex_);
    const auto has_commands = [this] { return stopping_ || !commands_.empty(); };
    if (!wants_to_train()) {
      wake_.wait(lock, has_commands);
      rate_since_ = Clock::now();
      rate_steps_ = 0;
    } else if (Clock::now() < next_step_) {
      wake_.wait_until(lock, next_step_, has_commands);
    }
    const auto commands = std::exchange(commands_, {});
    const bool stopping = stopping_;
    lock.unlock();

    for (const auto& command : commands) attempt(command);
    if (stopping) return;
    if (!commands.empty()) failed_ = false;
    const bool slowed = controls_.speed_limit > 0;
    if (wants_to_train() && Clock::now() >= next_step_) {
      const double batch = slowed ? std::ceil(controls_.speed_limit / 60) : 1e9;
      failed_ = !attempt([&] { train(static_cast<std::int64_t>(batch)); });
    }
    // While it trains at full speed, it paints only as fast as the window takes frames.
    const bool frame_is_due = slowed || (!frames_.unread() && Clock::now() >= next_frame_);
    const bool was_changed = commands.size() > std::exchange(questions_answered_, 0);
    const bool paints = was_changed || !wants_to_train() || frame_is_due;
    if (paints || !commands.empty()) publish(paints);
  }
}

void Run::train(std::int64_t max_steps) {
  const Clock::time_point began = Clock::now();
  const std::span<const Measurement> taken = trainer().advance(max_steps, kBatchSeconds);
  for (const Measurement& measurement : taken) draft_.curve.add(measurement);
  draft_.has_trained = true;
  draft_.latest = taken.back();
  draft_.latest.step = trainer_->steps();  // its errors are a step old, which saves a drawing
  if (controls_.speed_limit > 0) {
    const Seconds due(static_cast<double>(taken.size()) / controls_.speed_limit);
    next_step_ = began + std::chrono::duration_cast<Clock::duration>(due);
  }

  rate_steps_ += std::ssize(taken);
  const double span = Seconds(std::max(Clock::now(), next_step_) - rate_since_).count();
  if (controls_.paused) return;  // a single step says nothing of the pace
  if (span >= 0.5 || draft_.steps_per_second == 0 || (!wants_to_train() && span >= kBatchSeconds)) {
    draft_.steps_per_second = static_cast<double>(std::exchange(rate_steps_, 0)) / span;
    rate_since_ = std::max(Clock::now(), next_step_);
  }
}

void Run::publish(bool paints) {
  if (trainer_ && paints) {
    const Clock::time_point began = Clock::now();
    draft_.training = wants_to_train();
    attempt([&] {
      // The steps of a soft model do not measure its result.
      draft_.softness = trainer_->softness();
      if (!draft_.training || draft_.curve.points().empty() || draft_.softness > 0)
        draft_.latest = trainer_->measure();
      draft_.true_psnr.reset();
      if (!draft_.training && trainer_->problem().has_operator() && !subject_.staging.is_measured) {
        draft_.true_psnr =
            psnr_against(subject_.clean_picture(trainer_->config()), trainer_->render());
      }
      draft_.skipped_steps = trainer_->skipped_steps();
      if (view_.viewport.width == 0) return;
      painter_.paint(*trainer_, view_, frames_.draft());
      frames_.post();
    });
    // Painting gets a quarter of the time at most, which matters on the CPU.
    next_frame_ = began + 4 * (Clock::now() - began);
    draft_.shape = trainer_->shape();
    draft_.staging = subject_.staging;
    draft_.closed_name = closed_.empty() ? "" : closed_.back().status.name;
    draft_.has_floats = subject_.image.bit_depth == 32;
    draft_.has_own_units =
        !subject_.image.is_linear && (subject_.staging.is_measured || draft_.has_floats);
    draft_.config = trainer_->resolved_config();
    draft_.parameters = trainer_->parameter_count();
    draft_.levels = trainer_->levels();
    draft_.schedule = trainer_->schedule();
  }
  {
    const std::lock_guard lock(mutex_);
    status_ = draft_;
    status_.settled = commands_.empty();
  }
  on_news_();
}

}  // namespace limn
