// Paints a fit as the viewer shows it, with colour management, error maps and overlays.
#pragma once

#include <cstdint>

#include "interactive/overlays.h"
#include "io/bitmap.h"

namespace limn {

class SurfacePainter;
class VolumePainter;

// A painted View. Its panels are stored one under another, so it is View::frame_height() rows high.
struct Frame {
  View view;  // what was painted
  // Opaque 8-bit RGBA, row by row from the top, in the device's memory.
  Buffer<std::uint32_t> pixels;
  std::int64_t commands = 0;  // the number of commands that its Run had applied

  // Copies the frame to the host, with its panels side by side.
  [[nodiscard]] Bitmap download() const;
};

// Paints views for an sRGB screen. It keeps a colour table and scratch memory between calls, so
// reuse one Painter. The device must outlive it.
class Painter {
 public:
  explicit Painter(Device& device) : color_table_(device), overlays_(device) {}

  // Paints `view` into `frame`, highlights `pick`, and waits for the device. The fit is drawn at
  // the view's own resolution, while the target and the error keep the measurement's pixels.
  void paint(Trainer& trainer, const View& view, Frame& frame, const Pick& pick = {});

 private:
  std::string profile_;        // the ICC profile of the last target
  Buffer<float> color_table_;  // the lookup table of that profile, or empty for none
  Overlays overlays_;
  // These two are made on first use.
  std::shared_ptr<VolumePainter> volumes_;
  std::shared_ptr<SurfacePainter> surfaces_;
};

}  // namespace limn
