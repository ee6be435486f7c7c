// Run is only a facade: each of its commands queues a call for the training thread.
#include "limn/run.h"

#include "interactive/training_thread.h"

namespace limn {
namespace {

// Queues `std::invoke(work, thread)`, or else `std::invoke(work, thread.session())`.
template <typename Work>
void send(TrainingThread& thread, Work work) {
  auto call = [&thread, work = std::move(work)]() mutable {
    if constexpr (std::is_invocable_v<Work&, TrainingThread&>) {
      std::invoke(work, thread);
    } else {
      std::invoke(work, thread.session());
    }
  };
  thread.queue().send({std::move(call), true});
}

// Merges a change into the pending edits, and queues a call that applies them.
template <typename Change>
void send_pending(TrainingThread& thread, Change change) {
  thread.pending().add(change);
  send(thread, &TrainingThread::apply_pending);
}

}  // namespace

Run::Run(std::unique_ptr<Device> device, std::function<void()> on_news,
         std::shared_ptr<FairScheduler> scheduler)
    : thread_(std::make_unique<TrainingThread>(std::move(device), std::move(on_news),
                                               std::move(scheduler))) {}

// The commands that are left may call trainer(), so thread_ must stay set until they are done.
Run::~Run() { thread_->stop(); }

FitId Run::open(Path source, Input input, ConfigChanges changes) {
  return open_as(std::move(source), std::move(input), std::move(changes), false);
}

FitId Run::open_as(Path source, Input input, ConfigChanges changes, bool is_measured) {
  const FitId id = FitSession::new_id();
  send(*thread_, [id, is_measured, source = std::move(source), input = std::move(input),
                  changes = std::move(changes)](FitSession& session) mutable {
    session.open(id, source, std::move(input), changes, is_measured);
  });
  return id;
}

void Run::open_copy(std::shared_future<FitCopy> copy,
                    const std::optional<ComparisonSpec>& comparison) {
  send(*thread_, [copy = std::move(copy), comparison](FitSession& session) {
    session.open_copy(copy.get(), comparison);
  });
}

void Run::close() { send(*thread_, &FitSession::close); }

void Run::undo_open() { send(*thread_, &FitSession::undo_open); }

void Run::set(const std::string& key, double value) {
  send_pending(*thread_, [&](PendingEdits::Edits& edits) { edits.settings[key] = value; });
}

void Run::stage(const SimulationOptions& simulation) {
  send_pending(*thread_, [&](PendingEdits::Edits& edits) { edits.simulation = simulation; });
}

void Run::paint_mask(const Stroke& stroke) {
  send_pending(*thread_, [&](PendingEdits::Edits& edits) { edits.mask_strokes.push_back(stroke); });
}

void Run::paint_detail(const Stroke& stroke) {
  send_pending(*thread_,
               [&](PendingEdits::Edits& edits) { edits.detail_strokes.push_back(stroke); });
}

void Run::edit(std::function<void(Config&)> edit_config) {
  send(*thread_, [edit_config = std::move(edit_config)](FitSession& session) {
    session.edit([&](Choices& next) { edit_config(next.config); });
  });
}

void Run::choose_model(const std::string& otype) {
  send(*thread_, [otype](FitSession& session) { session.choose_model(otype); });
}

void Run::choose_operator(const std::string& spec) {
  edit([spec](Config& config) { config.parse("operator", spec); });
}

void Run::clear_detail() {
  send(*thread_,
       [](FitSession& session) { session.edit([](Choices& next) { next.detail = nullptr; }); });
}

void Run::begin_gesture() { send(*thread_, &FitSession::begin_gesture); }

void Run::undo() { send(*thread_, &FitSession::undo); }

void Run::redo() { send(*thread_, &FitSession::redo); }

void Run::control(const RunControls& controls) {
  send(*thread_, [controls](TrainingThread& thread) { thread.control(controls); });
}

void Run::step_once() {
  send(*thread_, [](TrainingThread& thread) { thread.train(1); });
}

void Run::restart() { send(*thread_, &FitSession::restart); }

void Run::look(const View& view) {
  send(*thread_, [view](TrainingThread& thread) { thread.look(view); });
}

void Run::read_values(Patch patch) {
  send_question([this, patch] { thread_->read_values(patch); });
}

void Run::pick(std::optional<Point2> point) {
  send(*thread_, [point](FitSession& session) { session.pick(point); });
}

std::future<std::vector<Bitmap>> Run::record(const View& view) {
  const auto result = std::make_shared<std::promise<std::vector<Bitmap>>>();
  auto frames = result->get_future();
  send(*thread_, [view, result](FitSession& session) { session.record(view, std::move(*result)); });
  return frames;
}

void Run::stop_recording() {
  send(*thread_, [](FitSession& session) { session.recorder().reset(); });
}

std::future<NamedCheckpoint> Run::ask_for_checkpoint() {
  return ask([this](Trainer& fit) {
    const RunStatus& status = thread_->session().status();
    return NamedCheckpoint{status.id, status.name, fit.checkpoint()};
  });
}

std::future<FitCopy> Run::ask_for_copy() {
  return ask([this](Trainer& /*fit*/) { return thread_->session().copy(); });
}

std::future<Bitmap> Run::ask_for_view(const View& view) {
  return ask([this, view](Trainer& /*fit*/) { return thread_->paint_once(view); });
}

RunStatus Run::status() const { return thread_->queue().status(); }

std::int64_t Run::commands_sent() const { return thread_->queue().commands_sent(); }

std::vector<std::string> Run::take_errors() { return thread_->queue().take_errors(); }

std::vector<std::string> Run::take_notes() { return thread_->queue().take_notes(); }

const Frame* Run::take_frame() { return thread_->frames().take(); }

const Device& Run::device() const { return thread_->device(); }

void Run::send_question(std::function<void()> question) {
  thread_->queue().send({std::move(question), false});
}

Trainer& Run::trainer() { return thread_->session().trainer(); }

}  // namespace limn
