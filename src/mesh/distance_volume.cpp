// Checks a mesh, and makes the volume that stands for it.
#include <algorithm>

#include "compute/cpu_device.h"
#include "core/voxel.h"
#include "mesh/repair.h"
#include "mesh/surface.h"

namespace limn {
namespace {

constexpr int kVoxelsAcrossMesh = 42;
constexpr int kMarginVoxels = 3;  // on each side

// A box of cubic voxels around the mesh, with no values.
Image volume_around(const Mesh& mesh) {
  Vec3 low = Vec3::load(mesh.vertices.data());
  Vec3 high = low;
  for (std::size_t i = 0; i < mesh.vertices.size(); i += 3) {
    low = low.lowest(Vec3::load(&mesh.vertices[i]));
    high = high.highest(Vec3::load(&mesh.vertices[i]));
  }
  const Vec3 sides = high - low;
  const float voxel = std::max({sides.x, sides.y, sides.z}) / kVoxelsAcrossMesh;
  if (!(voxel > 1e-12F && voxel < 1e12F))
    throw Error("the mesh is too small or too large; scale it");
  // The rounding error of a float there is then a thousandth of the mesh's size.
  constexpr float kMaxVoxelsFromOrigin = 7e5F;
  if (const Vec3 far = high.highest(low * -1);
      std::max({far.x, far.y, far.z}) > kMaxVoxelsFromOrigin * voxel)
    throw Error(
        "the mesh is so far from the origin that single precision blurs it; move it nearer");
  Domain domain{Extents(3), 1};
  Placement placement = Placement::of_spacing(voxel, voxel, voxel);
  for (int axis = 0; axis < 3; ++axis) {
    const int count = min(static_cast<int>(std::ceil(sides[axis] / voxel)), kVoxelsAcrossMesh) +
                      2 * kMarginVoxels;
    domain.size[2 - axis] = count;
    placement.vectors[3][axis] =
        low[axis] + (sides[axis] - static_cast<float>(count - 1) * voxel) / 2;
  }
  Image volume = Image::of(domain, 32);
  volume.placement = placement;
  return volume;
}

// Whether some points beside the faces are inside. The voxels might all miss a thin solid.
bool encloses_something(Device& cpu, const MeshSurface& surface) {
  constexpr std::size_t kSamples = 1 << 13;
  Buffer<float> points(cpu, 3 * kSamples);
  Buffer<float> distances(cpu, kSamples);
  surface.draw_samples(Random(0), points.span(), distances.span());
  // Half of those off the surface would be inside a thick solid. Just behind an open sheet, the
  // winding number is near a half, and its error puts a few there.
  return std::ranges::count_if(distances.span(), [](float distance) { return distance < 0; }) >
         std::ssize(distances) / 200;
}

}  // namespace

void check_mesh(const Mesh& mesh) {
  if (mesh.vertices.size() % 3 != 0 || mesh.faces.size() % 3 != 0)
    throw Error("a mesh needs three numbers for each vertex and for each face");
  if (mesh.faces.empty())
    throw Error("it has no faces; if it is a point cloud, make a mesh of it first");
  const auto vertices = std::ssize(mesh.vertices) / 3;
  for (const int index : mesh.faces) {
    if (index < 0 || index >= vertices)
      throw Error("a face names vertex ", index, ", and there are only ", vertices,
                  "; save it again");
  }
  if (!std::ranges::all_of(mesh.vertices, [](float value) { return std::isfinite(value); }))
    throw Error("a vertex is NaN or infinite; remove it");
}

Image distance_volume(const Mesh& mesh) {
  check_mesh(mesh);
  const auto mended = std::make_shared<const Mesh>(repaired(mesh));
  if (mended->faces.empty())
    throw Error("all its faces are lines or points; choose a solid's mesh");
  Image volume = volume_around(*mended);
  volume.surface = mended;
  CpuDevice cpu;
  const MeshSurface surface(cpu, *mended, volume.domain(), volume.placement);
  if (!encloses_something(cpu, surface))
    throw Error(
        "the mesh encloses next to nothing, so its distance has no sign; close it, or thicken it");
  std::vector<float> points;
  for (std::int64_t i = 0; i < volume.shape.pixels(); ++i) {
    const Voxel at = Voxel::at(i, volume.domain().slice());
    for (const int index : {at.x, at.y, at.z}) points.push_back(static_cast<float>(index) + 0.5F);
  }
  volume.values.resize(volume.shape.pixels());
  surface.find_distances(points, volume.values);
  for (float& value : volume.values) value *= volume.placement.spacing(0);
  return volume;
}

}  // namespace limn
