// The surface of a fit whose target is a mesh, and how near that comes to the mesh.
#pragma once

#include "limn/mesh.h"
#include "limn/trainer.h"

namespace limn {

inline constexpr int kUsualMeshResolution = 256;
inline constexpr int kMaxMeshResolution = 2048;

// A closed mesh of the fit's zero level, in the target mesh's coordinates. `resolution` is the
// number of cubes along the volume's longest side. It has no faces if the fit has no inside. Throws
// UsageError if the target is not a mesh.
Mesh extract_surface(Trainer& trainer, int resolution = kUsualMeshResolution);
// Writes that mesh as save_mesh() does, and returns its number of faces. Throws Error if it has
// none.
std::int64_t save_surface(const Path& path, Trainer& trainer,
                          int resolution = kUsualMeshResolution);
// The fit's distances at the centres of those cubes, placed in the mesh's coordinates.
Image extract_distances(Trainer& trainer, int resolution = kUsualMeshResolution);

// Both come from random points that training has not seen.
struct SurfaceScores {
  // The intersection over the union of the two solids, in the mesh's bounding box.
  double iou;
  // The mean distance from each surface to the other, in the mesh's units. It is infinite if the
  // fit has no surface.
  double chamfer;

  // Throws UsageError unless the fit has its mesh, which a packed file does not keep.
  static SurfaceScores of(Trainer& trainer);
};

}  // namespace limn
