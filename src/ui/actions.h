#pragma once

#include <array>
#include <optional>

namespace limn {

enum class Action {
  kOpen,
  kUndoOpen,
  kRecover,
  kDiscardRecovery,
  kSavePicture,
  kSaveWindow,
  kSaveCheckpoint,
  kExportNpz,
  kExportSafetensors,
  kExportSvg,
  kExportPly,
  kExportSplatsJson,
  kExportPacked,
  kExportValues,
  kExportConfig,
  kQuit,
  kUseSplats,
  kUseField,
  kUseTriangles,
  kUsePixels,
  kAnneal,
  kIsMeasured,
  kPaintMask,
  kPause,
  kStep,
  kRestart,
  kKeepTraining,
  kSlowMotion,
  kShowFit,
  kShowTarget,
  kShowError,
  kShowAll,
  kSoftEdges,
  kZoomToFit,
  kZoomToPixels,
};

struct KeyPress {
  char key = 0;  // in lower case; 0 for none
  bool control = false;

  bool operator==(const KeyPress&) const = default;
};

struct ActionInfo {
  Action action;
  const char* menu;
  const char* label;
  KeyPress key;
};

// The menus and the keys both come from this table.
inline constexpr std::array kActions{
    ActionInfo{Action::kOpen, "File", "Open...", {'o', true}},
    ActionInfo{Action::kUndoOpen, "File", "Undo open", {'z', true}},
    ActionInfo{Action::kSavePicture, "File", "Save picture", {'p'}},
    ActionInfo{Action::kSaveWindow, "File", "Save window", {'w'}},
    ActionInfo{Action::kSaveCheckpoint, "File", "Save checkpoint", {'s'}},
    ActionInfo{Action::kQuit, "File", "Quit", {'q', true}},
    ActionInfo{Action::kExportPacked, "Export", "Small file as .lmz", {}},
    ActionInfo{Action::kExportValues, "Export", "Picture as .tif, or .exr for light", {}},
    ActionInfo{Action::kExportNpz, "Export", "Parameters as .npz", {}},
    ActionInfo{Action::kExportSafetensors, "Export", "Parameters as .safetensors", {}},
    ActionInfo{Action::kExportPly, "Export", "Splats as .ply", {}},
    ActionInfo{Action::kExportSplatsJson, "Export", "Splats as .json", {}},
    ActionInfo{Action::kExportSvg, "Export", "Triangles as .svg", {}},
    ActionInfo{Action::kExportConfig, "Export", "Config as .json", {}},
    ActionInfo{Action::kUseSplats, "Train", "Splats", {}},
    ActionInfo{Action::kUseField, "Train", "Field", {}},
    ActionInfo{Action::kUseTriangles, "Train", "Triangles", {}},
    ActionInfo{Action::kUsePixels, "Train", "Pixels", {}},
    ActionInfo{Action::kAnneal, "Train", "Anneal edges", {}},
    ActionInfo{Action::kPaintMask, "Train", "Paint mask", {'b'}},
    ActionInfo{Action::kPause, "Train", "Pause", {' '}},
    ActionInfo{Action::kStep, "Train", "Single step", {'n'}},
    ActionInfo{Action::kRestart, "Train", "Restart", {'r'}},
    ActionInfo{Action::kKeepTraining, "Train", "Keep training", {'k'}},
    ActionInfo{Action::kSlowMotion, "Train", "Slow motion", {'m'}},
    ActionInfo{Action::kShowFit, "View", "Fit", {'1'}},
    ActionInfo{Action::kShowTarget, "View", "Target", {'2'}},
    ActionInfo{Action::kShowError, "View", "Error", {'3'}},
    ActionInfo{Action::kShowAll, "View", "Side by side", {'4'}},
    ActionInfo{Action::kSoftEdges, "View", "Soft edges", {'e'}},
    ActionInfo{Action::kZoomToFit, "View", "Whole picture", {'f'}},
    ActionInfo{Action::kZoomToPixels, "View", "Actual size", {'0'}},
};

// Ctrl is optional where a key does not need it, so that Ctrl+S saves too.
inline std::optional<Action> action_for(KeyPress press) {
  for (const ActionInfo& info : kActions) {
    if (info.key.key != 0 && info.key.key == press.key && (press.control || !info.key.control))
      return info.action;
  }
  return std::nullopt;
}

}  // namespace limn
