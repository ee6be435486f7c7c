// A mesh on a device, where it gives signed distances and samples to train on.
#pragma once

#include <array>
#include <span>

#include "core/random.h"
#include "limn/buffer.h"
#include "limn/mesh.h"
#include "mesh/hierarchy.h"

namespace limn {

// Its points are those of Model::evaluate(), in which voxel i covers [i, i + 1), and its lengths
// are in voxels. Spans are in the device's memory.
class MeshSurface {
 public:
  // The voxels must be cubes along the space's own axes. The mesh must pass check_mesh().
  MeshSurface(Device& device, const Mesh& mesh, const Domain& volume, const Placement& placement);

  void find_distances(std::span<const float> points, std::span<float> distances) const;
  // Writes 1 for a point inside, and 0 for one outside.
  void find_insides(std::span<const float> points, std::span<float> insides) const;

  // Each of these draws as many points as `points` holds, with three numbers for each. They
  // are evenly spread, and come in order of their places.
  void draw_on_faces(Random random, std::span<float> points) const;
  void draw_in_bounds(Random random, std::span<float> points) const;
  // Half of these lie on the surface, three eighths near it and the rest anywhere, as in Müller et
  // al., "Instant Neural Graphics Primitives with a Multiresolution Hash Encoding", 2022. The
  // targets are signed distances over the volume's longest side.
  void draw_samples(Random random, std::span<float> points, std::span<float> targets) const;

  // All that a kernel needs.
  struct View {
    Hierarchy hierarchy;
    const float*
        cumulative_areas;  // the fraction of the area that lies in each face and those before it
    int faces;
    Vec3 sides;  // the volume's

    [[nodiscard]] LIMN_HOST_DEVICE float longest() const {
      return max(sides.x, max(sides.y, sides.z));
    }
  };
  [[nodiscard]] const View& view() const { return view_; }

 private:
  Device& device_;
  Buffer<HierarchyNode> nodes_;
  Buffer<Face> faces_;
  Buffer<float> cumulative_areas_;
  View view_{};
};

}  // namespace limn
