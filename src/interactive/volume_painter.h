// Paints one panel of a volume's view: three slices, and the view from outside.
#pragma once

#include "interactive/display.h"

namespace limn {

// It samples the three slices at their voxels, and the whole volume on a grid that may be coarser.
// It keeps that grid until the fit changes, so that orbiting draws nothing of the model.
class VolumePainter {
 public:
  // The first three are in the order of ViewMode.
  enum Source { kTarget, kFit, kError, kBaseline };

  explicit VolumePainter(Device& device);

  void paint(Trainer& trainer, Source source, const View& view, const Display& display,
             std::uint32_t* pixels);

 private:
  // What is kept of one source.
  struct Kept {
    std::uint64_t revision = 0;
    DrawOptions look;
    int channel = 0;
    Buffer<float> whole;   // only for the error and the baseline, which take long to find
    Buffer<float> coarse;  // one value for each point of the grid
  };

  void keep_whole(Trainer& trainer, Source source, const View& view, Buffer<float>& whole);

  Device& device_;
  std::vector<Kept> kept_;
  Buffer<float> points_;
  Buffer<float> values_;
  std::vector<Buffer<float>> slices_;
};

}  // namespace limn
