// Paints one panel of the view of a mesh's fit.
#pragma once

#include "interactive/orbit_camera.h"

namespace limn {

class SurfacePainter {
 public:
  // A ray on its way, and where it has ended.
  struct Traced {
    int pixel;
    float along;
    float along_before;
    float distance_before;  // 0 at the first point
  };
  struct Hit {
    int pixel;
    bool is_on_cut;
    Vec3 point;
    Vec3 normal;
  };

  explicit SurfacePainter(Device& device);

  // `mode` is kFit, kError, or kTarget for the mesh itself.
  void paint(Trainer& trainer, ViewMode mode, const View& view, std::uint32_t* pixels);

  struct Panel;

 private:
  void trace(Trainer& trainer, const Panel& panel, DrawOptions look);

  Device& device_;
  std::array<Buffer<Traced>, 2> rays_;
  std::array<Buffer<float>, 2> points_;
  Buffer<float> values_;
  Buffer<Hit> hits_;
  Buffer<int> counts_;  // of the hits, and then of the rays that take each step
  Buffer<std::uint32_t> reduced_;
};

}  // namespace limn
