#pragma once

#include <cstdint>

#include "train/trainer.h"

namespace limn {

enum class ViewMode { kFit, kTarget, kError };

// What the window wants to see. A viewport of no pixels asks for nothing.
struct View {
  Viewport viewport;
  ViewMode mode = ViewMode::kFit;
  Look look = {};

  bool operator==(const View&) const = default;
};

// The error view reaches its brightest colour at this root mean square error over the channels.
inline constexpr float kFullError = 0.125F;

// A view as opaque 8-bit RGBA, row by row from the top, in the device's memory.
struct Frame {
  View view;
  Buffer<std::uint32_t> pixels;
};

// The fit is drawn afresh at the view's resolution; the target and the error keep their pixels.
void paint_frame(Trainer& trainer, const View& view, Frame& frame);

}  // namespace limn
