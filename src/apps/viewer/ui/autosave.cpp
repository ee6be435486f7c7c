// Decides when to autosave, and limits how many recovery checkpoints pile up.
#include "apps/viewer/ui/autosave.h"

#include <algorithm>

namespace limn {
namespace {

// A changed fit is saved once it has been still for kOnceIdleFor, or unsaved for kAtLeastEvery.
constexpr std::chrono::seconds kOnceIdleFor{2};
constexpr std::chrono::seconds kAtLeastEvery{30};
constexpr std::size_t kMaxCheckpoints = 20;
constexpr const char* kOwner = "viewer";

}  // namespace

Autosave::Slot::Slot(FitId fit, const Path& root) : id(fit), recovery(root, kOwner) {}

Autosave::Autosave(Path root, FileWorker& files) : root_(std::move(root)), files_(files) {
  if (root_.empty()) return;
  const std::vector<Path> own = Recovery::left_behind(root_, kOwner);
  for (std::size_t i = kMaxCheckpoints; i < own.size(); ++i) Recovery::discard(own[i]);
  left_behind_ = Recovery::left_behind(root_);
}

Autosave::Version Autosave::version_of(const RunStatus& status) {
  return {status.latest.step, status.latest.seconds, status.edits};
}

// Finds or makes a fit's slot. At the limit, the least recently used checkpoint is deleted.
Autosave::Slot& Autosave::slot_of(FitId id) {
  const auto found = std::ranges::find(slots_, id, &Slot::id);
  if (found != slots_.end()) {
    slots_.splice(slots_.begin(), slots_, found);
    return slots_.front();
  }
  if (slots_.size() == kMaxCheckpoints) {
    slots_.back().recovery.clear();
    slots_.pop_back();
  }
  return slots_.emplace_front(id, root_);
}

void Autosave::update(Run& run, const RunStatus& status, bool is_closing) {
  if (root_.empty() || (!status.has_trained && status.edits == 0)) return;
  // Nothing reports that a fit is gone, so the tracker that changed longest ago is dropped.
  if (trackers_.size() > 2 * kMaxCheckpoints)
    trackers_.erase(std::ranges::min_element(
        trackers_, {}, [](const auto& entry) { return entry.second.changed; }));
  Tracker& tracker = trackers_[status.id];
  if (version_of(status) != tracker.seen) {
    tracker.changed = Clock::now();
    if (tracker.seen == tracker.kept) tracker.first_changed = tracker.changed;
    tracker.seen = version_of(status);
  }
  if (tracker.seen == tracker.kept || (!is_closing && tracker.seconds_until_due() > 0)) return;
  tracker.kept = tracker.seen;
  files_.add([this, version = tracker.kept, answer = run.ask_for_checkpoint().share()] {
    const NamedCheckpoint& fit = answer.get();
    if (const auto saved = saved_by_user_.find(fit.id);
        saved == saved_by_user_.end() || saved->second != version)
      slot_of(fit.id).recovery.save(fit.name, fit.checkpoint);
    return "";
  });
}

double Autosave::Tracker::seconds_until_due() const {
  if (seen == kept) return INFINITY;
  const Clock::time_point due = std::min(changed + kOnceIdleFor, first_changed + kAtLeastEvery);
  return std::chrono::duration<double>(due - Clock::now()).count();
}

double Autosave::idle_seconds() const {
  double seconds = INFINITY;
  for (const auto& [id, tracker] : trackers_) {
    // A fit that is long overdue has been closed, and must not keep the window awake.
    if (const double left = tracker.seconds_until_due(); left > -1)
      seconds = std::min(seconds, left);
  }
  return seconds;
}

void Autosave::mark_saved(const RunStatus& status) {
  saved_by_user_[status.id] = version_of(status);
  const auto slot = std::ranges::find(slots_, status.id, &Slot::id);
  if (slot == slots_.end()) return;
  slot->recovery.clear();
  slots_.erase(slot);
}

std::vector<std::string> Autosave::offers() const {
  std::vector<std::string> names(left_behind_.size());
  std::ranges::transform(left_behind_, names.begin(), &Path::stem);
  return names;
}

// The old checkpoint is deleted only once this process has saved one of its own.
void Autosave::recover(const std::function<FitId(const std::string&, Input)>& open) {
  if (left_behind_.empty()) return;
  files_.add([this, open, path = left_behind_.front()] {
    const Input input = load_input(path);
    const FitId id = open(path.filename().string(), input);
    if (const auto* checkpoint = std::get_if<Checkpoint>(&input)) {
      slot_of(id).recovery.save(path.string(), *checkpoint);
      Recovery::discard(path);
    }
    return "";
  });
  left_behind_.erase(left_behind_.begin());
}

void Autosave::discard(std::size_t count) {
  for (; count > 0 && !left_behind_.empty(); --count) {
    Recovery::discard(left_behind_.front());
    left_behind_.erase(left_behind_.begin());
  }
}

}  // namespace limn
