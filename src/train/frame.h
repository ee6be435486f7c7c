#pragma once

#include <cstdint>

#include "train/trainer.h"

namespace limn {

// The target and the error are those of the measurement. kSideBySide has a panel for each of the
// others.
enum class ViewMode { kTarget, kFit, kError, kSideBySide };

// What the window wants to see. A viewport of no pixels asks for nothing.
struct View {
  Viewport viewport;
  ViewMode mode = ViewMode::kFit;
  Look look = {};
  float exposure = 0;  // in stops

  [[nodiscard]] int panels() const { return mode == ViewMode::kSideBySide ? 3 : 1; }
  [[nodiscard]] int frame_height() const { return panels() * viewport.height; }
  bool operator==(const View&) const = default;
};

// The error view reaches its brightest colour at this root mean square error over the channels.
inline constexpr float kFullError = 0.125F;

// A view as opaque 8-bit RGBA, row by row from the top, in the device's memory. Panels lie one
// under another.
struct Frame {
  View view;
  Buffer<std::uint32_t> pixels;
};

// Shows pictures on an sRGB screen.
class Painter {
 public:
  explicit Painter(Device& device) : color_table_(device) {}

  // The fit is drawn afresh at the view's resolution; the target and the error keep their pixels.
  void paint(Trainer& trainer, const View& view, Frame& frame);

 private:
  std::string profile_;
  Buffer<float> color_table_;  // of that profile; empty for none
};

}  // namespace limn
