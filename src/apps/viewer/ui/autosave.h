// The viewer's protection against losing a fit that the user has not saved.
#pragma once

#include <chrono>
#include <list>
#include <tuple>

#include "apps/viewer/ui/file_worker.h"
#include "io/recovery.h"

namespace limn {

// Keeps a recovery checkpoint of each unsaved fit, and offers those that earlier processes left
// behind. A fit is saved once it has been idle for a moment, and at intervals while it trains.
class Autosave {
 public:
  // An empty `root` turns autosaving off. The writing is done by `files`, which must finish its
  // jobs before this is destroyed.
  Autosave(Path root, FileWorker& files);

  // Call this each frame, and with `is_closing` before the fit is closed or replaced.
  void update(Run& run, const RunStatus& status, bool is_closing = false);
  // The time until update() has work to do.
  [[nodiscard]] double idle_seconds() const;
  // Records that the user has saved the fit as `status` describes it, and deletes its recovery
  // checkpoint. Call this from a job of `files`.
  void mark_saved(const RunStatus& status);

  // The names of the fits that earlier processes left behind, the newest first.
  [[nodiscard]] std::vector<std::string> offers() const;
  // Reads the first of offers() in a job of `files`, which then calls `open`.
  void recover(const std::function<FitId(const std::string&, Input)>& open);
  // Deletes the first `count` of offers().
  void discard(std::size_t count);

 private:
  using Clock = std::chrono::steady_clock;
  // A fit's steps, training time and edits, one of which changes whenever the fit does.
  using Version = std::tuple<std::int64_t, double, int>;

  // What the window's thread knows about one fit.
  struct Tracker {
    Version seen;                     // the latest version
    Version kept;                     // the version that was last autosaved
    Clock::time_point changed;        // when the fit last changed
    Clock::time_point first_changed;  // when it first changed after the last autosave

    [[nodiscard]] double seconds_until_due() const;
  };

  // The recovery checkpoint of one fit.
  struct Slot {
    Slot(FitId fit, const Path& root);

    FitId id;
    Recovery recovery;
  };

  static Version version_of(const RunStatus& status);
  Slot& slot_of(FitId id);

  Path root_;
  FileWorker& files_;
  std::vector<Path> left_behind_;
  std::map<FitId, Tracker> trackers_;
  // Only the jobs of `files` touch these two.
  std::list<Slot> slots_;  // most recently used first
  std::map<FitId, Version> saved_by_user_;
};

}  // namespace limn
