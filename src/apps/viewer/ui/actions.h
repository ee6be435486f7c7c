// Everything that a menu item, a key or a button can ask for. Panels add an Action to
// UiState::actions, and Application performs it once they have been drawn.
#pragma once

#include <array>
#include <optional>
#include <string>

namespace limn {

enum class Action {
  kOpen,
  kUndoOpen,
  kNextFile,
  kPreviousFile,
  kRecover,
  kDiscardRecovery,
  kDiscardAllRecovery,
  kSavePicture,
  kAskForPictureSize,
  kSaveSizedPicture,
  kAskToSave,
  kAskToExport,
  kBrowseForFolder,
  kSaveAsAsked,
  kSaveView,
  kSaveWindow,
  kSaveCheckpoint,
  kRecordWebp,
  kRecordFrames,
  kStopRecording,
  kQuit,
  kUndo,
  kRedo,
  kCopyCommand,
  kAskForPresetName,
  kSavePreset,
  kExportValues,
  kExportObj,
  kExportPly,
  kExportStl,
  kExportCurves,
  kExportTable,
  kAnneal,
  kIsMeasured,
  kKeepKnown,
  kPaintMask,
  kPaintDetail,
  kClearDetail,
  kPause,
  kStep,
  kRestart,
  kKeepTraining,
  kSlowMotion,
  kCompareModels,
  kClone,
  kCloseRun,
  kNextRun,
  kPreviousRun,
  kShowDock,
  kShowFit,
  kShowTarget,
  kShowError,
  kShowAll,
  kShowWipe,
  kWipeBaseline,
  kFlip,
  kNextChannel,
  kNextOverlay,
  kSoftEdges,
  kZoomToFit,
  kZoomToPixels,
  kLargerText,
  kSmallerText,
  kShowKeys,
  kDismiss,
};

// A key, with or without Ctrl.
struct KeyPress {
  char key = 0;  // a lower-case character, one of the constants below, or 0 for none
  bool control = false;

  static constexpr char kLeft = 1;
  static constexpr char kRight = 2;
  static constexpr char kUp = 3;
  static constexpr char kDown = 4;
  static constexpr char kEscape = 5;

  // The text that menus show, such as "Ctrl+O".
  [[nodiscard]] std::string name() const;
  bool operator==(const KeyPress&) const = default;
};

// An action's menu item and its key.
struct ActionInfo {
  Action action;
  const char* menu;  // one of kMenus, or empty for a key with no menu item
  const char* label;
  KeyPress key = {};
  bool starts_group = false;  // whether a separator comes before it
};

inline constexpr std::array kMenus{"File", "Edit", "Export", "Train", "Compare", "View", "Help"};

// The menus, the keys and the list of keys all come from this table.
inline constexpr std::array kActions{
    ActionInfo{Action::kOpen, "File", "Open...", {'o', true}},
    ActionInfo{Action::kUndoOpen, "File", "Undo open"},
    ActionInfo{Action::kNextFile, "File", "Next file", {KeyPress::kRight}},
    ActionInfo{Action::kPreviousFile, "File", "Previous file", {KeyPress::kLeft}},
    ActionInfo{Action::kSaveCheckpoint, "File", "Save checkpoint", {'s'}, true},
    ActionInfo{Action::kSavePicture, "File", "Save picture", {'p'}},
    ActionInfo{Action::kAskForPictureSize, "File", "Save at any size...", {'p', true}},
    ActionInfo{Action::kSaveView, "File", "Screenshot", {'v'}},
    ActionInfo{Action::kSaveWindow, "File", "Save window", {'w'}},
    ActionInfo{Action::kAskToSave, "File", "Save as...", {'a'}},
    ActionInfo{Action::kRecordWebp, "File", "Record as animated WebP", {}, true},
    ActionInfo{Action::kRecordFrames, "File", "Record as numbered frames"},
    ActionInfo{Action::kStopRecording, "File", "Stop recording"},
    ActionInfo{Action::kQuit, "File", "Quit", {'q', true}, true},
    ActionInfo{Action::kUndo, "Edit", "Undo", {'z', true}},
    ActionInfo{Action::kRedo, "Edit", "Redo", {'y', true}},
    ActionInfo{Action::kCopyCommand, "Edit", "Copy as command", {'c', true}, true},
    ActionInfo{Action::kAskForPresetName, "Edit", "Save as a preset...", {}, true},
    ActionInfo{Action::kExportValues, "Export", "Picture as .tif, or .exr for light", {}, true},
    ActionInfo{Action::kExportObj, "Export", "Surface as .obj"},
    ActionInfo{Action::kExportPly, "Export", "Surface as .ply"},
    ActionInfo{Action::kExportStl, "Export", "Surface as .stl"},
    ActionInfo{Action::kExportCurves, "Export", "Plot as .csv"},
    ActionInfo{Action::kExportTable, "Export", "Table as .csv"},
    ActionInfo{Action::kAskToExport, "Export", "Export parameters...", {'e', true}, true},
    ActionInfo{Action::kPause, "Train", "Pause", {' '}},
    ActionInfo{Action::kStep, "Train", "Single step", {'n'}},
    ActionInfo{Action::kRestart, "Train", "Restart", {'r'}},
    ActionInfo{Action::kKeepTraining, "Train", "Keep training", {'k'}},
    ActionInfo{Action::kSlowMotion, "Train", "Slow motion", {'m'}},
    ActionInfo{Action::kPaintDetail, "Train", "Paint detail", {'d'}, true},
    ActionInfo{Action::kClearDetail, "Train", "Clear painted detail"},
    ActionInfo{Action::kPaintMask, "Train", "Paint mask", {'b'}},
    ActionInfo{Action::kCompareModels, "Compare", "Compare the models", {'m', true}},
    ActionInfo{Action::kClone, "Compare", "Clone this run", {'d', true}},
    ActionInfo{Action::kCloseRun, "Compare", "Close this run", {'w', true}},
    ActionInfo{Action::kNextRun, "Compare", "Next run", {KeyPress::kDown}, true},
    ActionInfo{Action::kPreviousRun, "Compare", "Previous run", {KeyPress::kUp}},
    ActionInfo{Action::kShowDock, "Compare", "Plot and table", {'g'}, true},
    ActionInfo{Action::kShowFit, "View", "Fit", {'1'}},
    ActionInfo{Action::kShowTarget, "View", "Target", {'2'}},
    ActionInfo{Action::kShowError, "View", "Error", {'3'}},
    ActionInfo{Action::kShowAll, "View", "All three", {'4'}},
    ActionInfo{Action::kShowWipe, "View", "Wipe", {'5'}},
    ActionInfo{Action::kWipeBaseline, "View", "Wipe with a baseline", {'6'}},
    ActionInfo{Action::kFlip, "View", "Flip fit and target", {'x'}},
    ActionInfo{Action::kNextChannel, "View", "Next channel", {'c'}, true},
    ActionInfo{Action::kNextOverlay, "View", "Next overlay", {'o'}},
    ActionInfo{Action::kSoftEdges, "View", "Soft edges", {'e'}},
    ActionInfo{Action::kZoomToFit, "View", "Whole picture", {'f'}, true},
    ActionInfo{Action::kZoomToPixels, "View", "Actual size", {'0'}},
    ActionInfo{Action::kLargerText, "View", "Larger text", {'+', true}, true},
    ActionInfo{Action::kSmallerText, "View", "Smaller text", {'-', true}},
    ActionInfo{Action::kShowKeys, "Help", "Keys and mouse", {'?'}},
    ActionInfo{Action::kDismiss, "", "Close or deselect", {KeyPress::kEscape}},
};

// Returns the action of a key. Ctrl is ignored where it gives the key no other meaning, so that
// Ctrl+S saves as S does.
std::optional<Action> action_for(KeyPress press);

struct UiState;

// Whether an action makes sense for the selected run.
bool applies(const UiState& state, Action action);
// Whether an action that toggles or selects something is on.
bool is_checked(const UiState& state, Action action);
// Performs an action if it changes nothing but `state`. Returns false for any other action.
bool perform_on(UiState& state, Action action);

}  // namespace limn
