// All the state that the panels read and write. It knows nothing of the window, OpenGL or CUDA.
#pragma once

#include <cstdint>
#include <glm/vec2.hpp>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "apps/viewer/ui/actions.h"
#include "apps/viewer/ui/camera.h"
#include "apps/viewer/ui/preferences.h"
#include "apps/viewer/ui/presets.h"
#include "apps/viewer/ui/save_request.h"
#include "interactive/volume_layout.h"
#include "limn/model_kind.h"
#include "limn/run.h"

namespace limn {

inline constexpr int kMaxRuns = 4;

// A frame that is in a texture. The texture may be larger than the frame.
struct ShownFrame {
  std::uintptr_t texture = 0;
  glm::vec2 extent{0};  // the frame's size in texture coordinates
  View view;
  std::int64_t commands = 0;  // the number of commands that its run had applied
};

// What the window knows of the run in one slot. The pane is visible while its status has a fit.
struct Pane {
  RunStatus status;
  ShownFrame shown;
};

// Whether the picture is of measured data, which is shown through a window of values.
inline bool has_window(const RunStatus& status) {
  return (status.has_own_units || status.slices > 0) && status.scale.knee == 0;
}

// The size of the picture that the canvas shows. For a volume, that is the square of its slices.
inline Shape canvas_shape(const RunStatus& status) {
  if (status.slices == 0) return status.shape;
  const int side = VolumeLayout::of(status.domain(), status.placement).side;
  return {side, side, status.shape.channels};
}

inline char letter_of(int slot) { return static_cast<char>('A' + slot); }

// A notice or an error that is shown over the canvas.
struct Message {
  std::string text;
  bool is_error = false;
  double posted = 0;  // when it was posted, in seconds of ImGui's clock

  // How long a notice stays. An error stays until it is dismissed or another file opens.
  static constexpr double kSecondsShown = 6;
};

struct Rectangle {
  glm::vec2 min;
  glm::vec2 max;
};

// What a drag paints: the operator's mask, or extra weight in the loss.
enum class Brush { kNone, kMask, kDetail };
enum class Dialog { kNone, kKeys, kPictureSize, kPresetName, kSave };

// The pixel under the mouse.
struct Hover {
  int slot;
  glm::ivec2 pixel;
};

// What a press on the picture has turned out to be. A click becomes a pan if the mouse moves.
struct Drag {
  glm::dvec2 corner{0};  // the top left corner of the panel where it began
  enum { kClick, kPan, kWipe, kPaint, kVolume } kind = kPan;
  int cell = 0;  // for kVolume, the cell of the VolumeLayout where it began
};

struct UiState {
  std::array<Pane, kMaxRuns> panes;
  int selected = 0;      // the slot that settings act on
  bool is_busy = false;  // whether that run has been at one command for a noticeable time

  // These apply to every run.
  RunControls controls;
  double slow_motion_speed = 60;  // in steps a second
  View view{.viewport = {}, .look = {.keeps_known = true}};
  Camera camera;
  Patch patch;        // the pixels whose values the runs should report
  float wipe = 0.5F;  // where the target meets the fit, as a fraction of the viewport's width

  // The values of settings that are being edited, by key. The controls show these until the run has
  // caught up, so that a slider does not jump back.
  std::map<std::string, double> edited_values;
  bool is_editing = false;       // whether a control of a setting was active in this frame
  SimulationOptions simulation;  // likewise shown ahead of the run
  Brush brush = Brush::kNone;
  float brush_radius = 24;  // in screen pixels
  Drag drag;
  std::optional<Hover> hover;
  std::string plot_reading;  // the plot's latest tooltip, for tests
  float toolbar_height = 36;
  std::array<char, 64> filter{};  // the search text of the Settings tab

  Dialog dialog = Dialog::kNone;
  glm::ivec2 picture_size{1};
  bool keeps_aspect = true;
  bool picture_is_exr = false;
  std::array<char, 128> preset_name{};
  SaveRequest save;

  Preferences preferences;
  std::vector<NamedPreset> presets;
  std::vector<Path> files;  // the files to step through
  std::size_t file = 0;     // the index of the open one
  std::string device;
  std::string interop;
  std::string loading;                   // the name of the file that is being opened
  std::vector<std::string> recoverable;  // the names of fits that were left unsaved
  bool defers_recovery = false;          // whether the user has answered that offer with "Later"
  bool is_recording = false;
  std::vector<Message> messages;
  std::set<char32_t> glyphs;  // the characters beyond ASCII that the font must have

  // The rest is what the user asked for in this frame. This is the slot of a run that was clicked.
  // It is selected only after the current run has received whatever was being typed.
  std::optional<int> clicked;
  std::vector<Action> actions;
  std::vector<Path> to_open;
  // These requests go to the selected run.
  std::map<std::string, double> settings;  // new values, by key
  std::string chosen_model;                // an otype, or empty
  std::string operator_spec;
  std::vector<const Exporter*> exports;
  std::vector<std::function<void(Run&)>> run_commands;

  // Where each visible control was drawn, by label, so that tests can point at it.
  std::map<std::string, Rectangle> landmarks;

  [[nodiscard]] const RunStatus& status() const { return panes[selected].status; }
  [[nodiscard]] const ShownFrame& shown() const { return panes[selected].shown; }
  // The slots whose runs have a fit.
  [[nodiscard]] std::vector<int> open_slots() const;
  // The overlays that at least one open run can draw, in the order of their values.
  [[nodiscard]] std::vector<OverlayHint> overlays() const;

  // Queues a change to the selected run's config.
  void edit(std::function<void(Config&)> change);
  // Makes sure that the font will have the characters of this UTF-8 text.
  void request_glyphs(std::string_view text);
};

}  // namespace limn
