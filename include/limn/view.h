// What a window asks to see of a fit. A Painter turns that into a Frame.
#pragma once

#include <optional>

#include "limn/inspector.h"
#include "limn/trainer.h"

namespace limn {

// With an operator, the target and the error are those of the measurement.
enum class ViewMode {
  kTarget,
  kFit,
  kError,       // a heat map of the difference between the two
  kSideBySide,  // a panel for each of those three
  kWipe,        // the target on the left and the fit on the right
};

// How the fourth quarter of a volume's view draws it.
enum class VolumeStyle {
  kTranslucent,  // whatever is above the threshold glows, and hides what lies behind it
  kMaximum,      // the brightest value along each ray
  kSurface,      // the isosurface at the threshold
};

// A volume shows as a square picture, with three slices through one point and a view from outside.
struct VolumeView {
  std::array<float, 3> cursor{0.5F, 0.5F, 0.5F};  // that point's x, y and z, as fractions
  float yaw = 0.6F;                               // the camera's turn about z, in radians
  float pitch = 0.4F;                             // its height above the plane of x and y, likewise
  VolumeStyle style = VolumeStyle::kTranslucent;
  float threshold = 0.15F;  // as a fraction of the window
  int cut = -1;             // the axis across which the near side is cut away at the cursor, or -1
  // The fit of a mesh fills the square with its surface. A cut then shows the distances on it.
  bool shows_normals = false;
  bool is_y_up = true;  // whether the camera turns about y, as most meshes expect

  bool operator==(const VolumeView&) const = default;
};

// The part of a fit to show, and how to show it. A viewport of no pixels asks for no frame.
struct View {
  Viewport viewport;  // the pixels of one panel
  ViewMode mode = ViewMode::kFit;
  DrawOptions look = {};
  float exposure = 0;    // in stops
  int channel = -1;      // the one channel to show, in grey; -1 for all
  float error_gain = 1;  // a factor on the error in the heat map
  Overlay overlay = Overlay::kNone;
  int overlay_level = 1;        // the level of a grid that the overlay shows, from 1
  bool shows_weights = false;   // whether pixels with a raised loss weight are tinted
  int wipe = 0;                 // the first of the viewport's columns that shows the fit
  bool wipes_baseline = false;  // whether the wipe shows Trainer::draw_baseline() for the target
  // The picture's values, as `look` draws them, that are shown as black and as white.
  ValueRange window = {};
  VolumeView volume = {};

  // The number of panels, and the height of a Frame that holds them one under another.
  [[nodiscard]] int panels() const { return mode == ViewMode::kSideBySide ? 3 : 1; }
  [[nodiscard]] int frame_height() const { return panels() * viewport.height; }
  bool operator==(const View&) const = default;
};

// At a gain of 1, the error view reaches its brightest colour at this root mean square error over
// the channels.
inline constexpr float kFullError = 0.125F;
// The same for a surface's distance from its mesh, as a fraction of the longest side of its box.
inline constexpr float kFullSurfaceError = 0.001F;

// The heat map's colour, which runs from black at 0 through red and yellow to white at 1.
LIMN_HOST_DEVICE std::uint32_t heat_color(float fraction) {
  return pack_color(3 * fraction, 3 * fraction - 1, 3 * fraction - 2);
}

}  // namespace limn
