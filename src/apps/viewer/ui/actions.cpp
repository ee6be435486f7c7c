// When each action is available, when it is checked, and what it does to UiState.
#include "apps/viewer/ui/actions.h"

#include <algorithm>
#include <cctype>

#include "apps/viewer/ui/state.h"
#include "problem/measurement.h"

namespace limn {
namespace {

constexpr float kTextScaleStep = 1.125F;

// Sets `value` to `on`, or to `off` if it is `on` already.
template <typename T>
void toggle(T& value, T on, T off = {}) {
  value = value == on ? off : on;
}

std::string softness_key_of(const RunStatus& status) {
  return std::string(model_kind_of(status.config.model()).softness_key);
}

void select_next_run(UiState& state, int direction) {
  do {
    state.selected = (state.selected + direction + kMaxRuns) % kMaxRuns;
  } while (!state.status().has_fit());
}

void choose_next_overlay(UiState& state) {
  const std::vector<OverlayHint> offered = state.overlays();
  const auto next =
      std::ranges::upper_bound(offered, state.view.overlay, {}, &OverlayHint::overlay);
  state.view.overlay = next != offered.end() ? next->overlay : Overlay::kNone;
}

void scale_text(Layout& layout, float factor) {
  layout.text_scale =
      std::clamp(layout.text_scale * factor, Layout::kMinTextScale, Layout::kMaxTextScale);
}

}  // namespace

std::string KeyPress::name() const {
  constexpr std::array kNames{"", "Left", "Right", "Up", "Down", "Esc"};
  if (key <= kEscape) return kNames.at(key);
  if (key == ' ') return "Space";
  return concat(control ? "Ctrl+" : "", static_cast<char>(std::toupper(key)));
}

std::optional<Action> action_for(KeyPress press) {
  for (const KeyPress wanted : {press, KeyPress{press.key}}) {
    const auto* found = std::ranges::find(kActions, wanted, &ActionInfo::key);
    if (press.key != 0 && found != kActions.end()) return found->action;
  }
  return std::nullopt;
}

bool applies(const UiState& state, Action action) {
  using enum Action;
  const RunStatus& status = state.status();
  switch (action) {
    case kOpen:
    case kQuit:
    case kShowKeys:
    case kDismiss:
    case kLargerText:
    case kSmallerText: return true;
    case kRecover:
    case kDiscardRecovery:
    case kDiscardAllRecovery: return !state.recoverable.empty();
    case kNextFile:
    case kPreviousFile: return state.files.size() > 1;
    case kStopRecording: return state.is_recording;
    case kRecordWebp:
    case kRecordFrames:
      return status.has_fit() && !state.is_recording && state.view.viewport.width > 0;
    case kSaveView: return status.has_fit() && state.view.viewport.width > 0;
    case kAnneal:
    case kSoftEdges: return status.has_fit() && !softness_key_of(status).empty();
    case kCloseRun:
    case kNextRun:
    case kPreviousRun: return state.open_slots().size() > 1;
    default: break;
  }
  if (!status.has_fit()) return false;
  if (status.slices > 0 &&
      (action == kPaintMask || action == kPaintDetail || action == kAskForPictureSize ||
       action == kSaveSizedPicture || action == kKeepKnown))
    return false;
  switch (action) {
    case kUndoOpen: return !status.closed_name.empty();
    // A change that is still on its way to the run can be undone too.
    case kUndo: return status.can_undo || !status.settled || !status.closed_name.empty();
    // The table needs SSIM, which is measured only while the dock is shown.
    case kExportTable: return state.preferences.layout.shows_dock;
    case kRedo: return status.can_redo;
    case kExportObj:
    case kExportPly:
    case kExportStl: return status.is_mesh;
    case kWipeBaseline: return !status.is_mesh;
    case kPaintMask: return operator_kind_of(status.config.operator_settings()).is_paintable;
    case kKeepKnown: return has_known_pixels(status.config.operator_settings());
    case kPaintDetail: return links_of(status.config.operator_settings()).empty();
    case kClearDetail: return status.has_weights;
    case kClone: return state.open_slots().size() < kMaxRuns;
    default: return true;
  }
}

bool is_checked(const UiState& state, Action action) {
  using enum Action;
  const Config& config = state.status().config;
  switch (action) {
    case kAnneal: return applies(state, action) && config.get(softness_key_of(state.status())) == 0;
    case kSoftEdges: return state.view.look.soft_edges;
    case kKeepKnown: return state.view.look.keeps_known;
    case kWipeBaseline: return state.view.mode == ViewMode::kWipe && state.view.wipes_baseline;
    case kIsMeasured: return state.simulation.is_measured;
    case kPaintMask: return state.brush == Brush::kMask;
    case kPaintDetail: return state.brush == Brush::kDetail;
    case kPause: return state.controls.paused;
    case kKeepTraining: return state.controls.keep_training;
    case kSlowMotion: return state.controls.speed_limit > 0;
    case kShowDock: return state.preferences.layout.shows_dock;
    case kShowFit: return state.view.mode == ViewMode::kFit;
    case kShowTarget: return state.view.mode == ViewMode::kTarget;
    case kShowError: return state.view.mode == ViewMode::kError;
    case kShowAll: return state.view.mode == ViewMode::kSideBySide;
    case kShowWipe: return state.view.mode == ViewMode::kWipe;
    default: return false;
  }
}

bool perform_on(UiState& state, Action action) {
  using enum Action;
  View& view = state.view;
  Layout& layout = state.preferences.layout;
  switch (action) {
    case kAskForPictureSize:
      state.dialog = Dialog::kPictureSize;
      state.picture_size = {state.status().shape.width, state.status().shape.height};
      break;
    case kAskToSave:
    case kAskToExport:
      state.dialog = Dialog::kSave;
      state.save.begin(state.status(), action == kAskToExport);
      break;
    case kAskForPresetName: state.dialog = Dialog::kPresetName; break;
    case kShowKeys: toggle(state.dialog, Dialog::kKeys); break;
    case kDismiss:
      // Each press ends one thing: the dialog, or else the brush, or else the pick.
      if (std::exchange(state.dialog, {}) == Dialog::kNone &&
          std::exchange(state.brush, {}) == Brush::kNone && state.status().has_fit())
        state.run_commands.emplace_back([](Run& run) { run.pick({}); });
      break;
    case kAnneal:
      // Turning annealing off fixes the softness where it is. 0 makes it automatic again.
      state.settings[softness_key_of(state.status())] =
          is_checked(state, action) ? state.status().softness : 0;
      state.edited_values.erase(softness_key_of(state.status()));
      break;
    case kIsMeasured: toggle(state.simulation.is_measured, true); break;
    case kKeepKnown: toggle(view.look.keeps_known, true); break;
    case kPaintMask: toggle(state.brush, Brush::kMask); break;
    case kPaintDetail: toggle(state.brush, Brush::kDetail); break;
    case kClearDetail: state.run_commands.emplace_back(&Run::clear_detail); break;
    case kRedo: state.run_commands.emplace_back(&Run::redo); break;
    case kPause: toggle(state.controls.paused, true); break;
    case kKeepTraining: toggle(state.controls.keep_training, true); break;
    case kSlowMotion: toggle(state.controls.speed_limit, state.slow_motion_speed); break;
    case kNextRun: select_next_run(state, 1); break;
    case kPreviousRun: select_next_run(state, -1); break;
    case kShowDock: toggle(layout.shows_dock, true); break;
    case kShowFit: view.mode = ViewMode::kFit; break;
    case kShowTarget: view.mode = ViewMode::kTarget; break;
    case kShowError: view.mode = ViewMode::kError; break;
    case kShowAll: view.mode = ViewMode::kSideBySide; break;
    case kShowWipe: view.mode = ViewMode::kWipe; break;
    case kWipeBaseline:
      view.wipes_baseline = !is_checked(state, action);
      view.mode = ViewMode::kWipe;
      break;
    case kFlip: toggle(view.mode, ViewMode::kTarget, ViewMode::kFit); break;
    case kNextChannel:
      view.channel = view.channel + 1 < state.status().shape.channels ? view.channel + 1 : -1;
      break;
    case kNextOverlay: choose_next_overlay(state); break;
    case kSoftEdges: toggle(view.look.soft_edges, true); break;
    case kZoomToFit: state.camera.show_all(); break;
    case kZoomToPixels: state.camera.zoom_to(1); break;
    case kLargerText: scale_text(layout, kTextScaleStep); break;
    case kSmallerText: scale_text(layout, 1 / kTextScaleStep); break;
    default: return false;
  }
  return true;
}

}  // namespace limn
