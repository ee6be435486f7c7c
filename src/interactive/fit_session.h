// The state that a Run's commands act on.
#pragma once

#include <map>

#include "interactive/closed_fits.h"
#include "interactive/recorder.h"
#include "interactive/scorer.h"
#include "interactive/undo_history.h"

namespace limn {

// The fit that a Run has open, and every way in which the user can open, change and undo it. It
// knows nothing of threads or frames. limn/run.h describes each command.
class FitSession {
 public:
  explicit FitSession(Device& device) : device_(device) {}

  static FitId new_id();

  [[nodiscard]] bool has_fit() const { return trainer_ != nullptr; }
  Trainer& trainer();  // throws if no fit is open
  // The status that will be published next.
  RunStatus& status() { return status_; }
  // Brings the parts of the status that describe the fit and its history up to date.
  void describe();
  // Brings the status's SSIM and true PSNR up to date, as Scorer::update() does.
  void score(bool wants_ssim, bool keeps_known, const std::function<void()>& before_work);
  FitCopy copy() { return {status_, trainer().checkpoint(), source_}; }

  // Opening and closing.

  void open(FitId id, const Path& path, Input input, const ConfigChanges& changes,
            bool is_measured);
  void open_copy(const FitCopy& fit, const std::optional<ComparisonSpec>& comparison);
  void close();
  void undo_open();
  void record(const View& view, std::promise<std::vector<Bitmap>> frames);
  std::optional<Recorder>& recorder() { return recorder_; }

  // Editing.

  // Applies `edit_choices` to a copy of the present choices, makes the fit follow, and records that
  // for undo.
  void edit(const std::function<void(Choices&)>& edit_choices);
  void choose_model(const std::string& otype);
  void paint(const std::vector<Stroke>& mask_strokes, const std::vector<Stroke>& detail_strokes);
  void begin_gesture() { history_.begin_gesture(); }
  void undo();
  void redo();
  void restart();

  void pick(std::optional<Point2> point) { pick_ = point ? pick_at(trainer(), *point) : Pick(); }
  [[nodiscard]] const Pick& picked() const { return pick_; }

 private:
  // Makes `trainer` the open fit, and adds the present one to those that are closed.
  void replace_fit(std::unique_ptr<Trainer> trainer, RunStatus status, SourceImage source);
  void forget_choices();
  // The trainer's config, with the operator's settings as they were before being resolved.
  Config asked_config();
  Choices choices() { return {asked_config(), source_.staging, detail_}; }
  UndoStep present_step() { return {choices(), trainer().checkpoint_without_target(), status_}; }
  // What RunStatus::best_rate becomes by a change of choices.
  std::optional<RateRecord> best_rate_after(const Choices& before, const Choices& next);
  void apply(Choices next);
  void travel(UndoHistory::Direction direction);
  void mark_change_from(const Choices& before, bool amends);
  void begin_schedule();

  Device& device_;
  std::unique_ptr<Trainer> trainer_;
  SourceImage source_;
  std::shared_ptr<const std::vector<float>> detail_;  // as in Choices
  std::map<std::string, Config> configs_by_model_;    // what each kind of model last had
  RunStatus status_;
  Pick pick_;
  UndoHistory history_;
  ClosedFits closed_;
  Scorer scorer_;
  std::optional<Recorder> recorder_;
};

}  // namespace limn
