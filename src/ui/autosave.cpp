#include "ui/autosave.h"

namespace limn {
namespace {

constexpr std::chrono::seconds kOnceIdleFor{2};
constexpr std::chrono::seconds kAtLeastEvery{30};
constexpr std::size_t kMostLeftByViewers = 5;
constexpr const char* kOwner = "viewer";

}  // namespace

Autosave::Autosave(const Path& root, Run& run, FileWorker& files)
    : is_on_(!root.empty()), run_(run), files_(files), recovery_(root, kOwner) {
  if (!is_on_) return;
  const std::vector<Path> own = Recovery::left_behind(root, kOwner);
  for (std::size_t i = kMostLeftByViewers; i < own.size(); ++i) Recovery::discard(own[i]);
  left_behind_ = Recovery::left_behind(root);
}

Autosave::Stamp Autosave::stamp_of(const RunStatus& status) {
  return {status.fits_opened, status.latest.step, status.latest.seconds};
}

void Autosave::update(const RunStatus& status, bool is_ending) {
  if (!is_on_ || !has_begun_ || status.latest.step == 0) return;
  const Clock::time_point now = Clock::now();
  if (stamp_of(status) != seen_) {
    if (seen_ == kept_) first_changed_ = now;
    seen_ = stamp_of(status);
    changed_ = now;
  }
  if (seen_ == kept_ || (!is_ending && idle_seconds() > 0)) return;
  kept_ = seen_;
  files_.add([this, stamp = kept_, name = status.name,
              answer = run_.ask([](Trainer& trainer) { return trainer.checkpoint(); }).share()] {
    if (stamp != saved_by_user_) recovery_.save(name, answer.get());
    return "";
  });
}

double Autosave::idle_seconds() const {
  if (seen_ == kept_) return INFINITY;
  return std::chrono::duration<double>(
             std::min(changed_ + kOnceIdleFor, first_changed_ + kAtLeastEvery) - Clock::now())
      .count();
}

void Autosave::mark_saved(const RunStatus& status) {
  saved_by_user_ = stamp_of(status);
  recovery_.clear();
}

std::string Autosave::offer() const {
  return left_behind_.empty() ? "" : left_behind_.front().stem().string();
}

// The old checkpoint goes only once this process has one of its own.
void Autosave::recover() {
  if (left_behind_.empty()) return;
  begin();
  files_.add([this, path = left_behind_.front()] {
    Input input = load_input(path);
    if (const auto* checkpoint = std::get_if<Checkpoint>(&input))
      recovery_.save(path.string(), *checkpoint);
    Recovery::discard(path);
    run_.open(path.filename().string(), std::move(input), {});
    return "";
  });
  left_behind_.erase(left_behind_.begin());
}

void Autosave::discard() {
  if (left_behind_.empty()) return;
  Recovery::discard(left_behind_.front());
  left_behind_.erase(left_behind_.begin());
}

}  // namespace limn
