#pragma once

#include <chrono>
#include <tuple>

#include "io/recovery.h"
#include "ui/file_worker.h"

namespace limn {

// Keeps a recovery checkpoint of unsaved work, and offers those that earlier runs left behind.
class Autosave {
 public:
  // An empty `root` turns it off. Its jobs go to `files`, which must finish before this ends.
  Autosave(const Path& root, Run& run, FileWorker& files);

  // Until this is called, the fit is the untouched sample, which is not worth keeping.
  void begin() { has_begun_ = true; }
  // Call this for each frame, and last with `is_ending`.
  void update(const RunStatus& status, bool is_ending = false);
  // Until update() has work to do.
  [[nodiscard]] double idle_seconds() const;
  // Call this in a job of `files`, once it has saved a checkpoint of the fit that stood so.
  void mark_saved(const RunStatus& status);

  [[nodiscard]] std::string offer() const;  // a fit's name, or empty
  void recover();
  void discard();

 private:
  using Clock = std::chrono::steady_clock;
  using Stamp = std::tuple<int, std::int64_t, double>;  // changes whenever the fit does

  static Stamp stamp_of(const RunStatus& status);

  bool is_on_;
  Run& run_;
  FileWorker& files_;
  std::vector<Path> left_behind_;
  bool has_begun_ = false;
  Stamp seen_;
  Stamp kept_;
  Clock::time_point changed_;  // the latest time, and the first since it was kept
  Clock::time_point first_changed_;

  // Only the jobs touch these.
  Recovery recovery_;
  Stamp saved_by_user_;
};

}  // namespace limn
