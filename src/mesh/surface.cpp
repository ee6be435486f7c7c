#include "mesh/surface.h"

#include "compute/for_each.h"

namespace limn {
namespace {

// Samples are stratified: number i of n lies in the i-th of n equal parts of the area or the box.
// Neighbouring threads then take the same way through the hierarchy.
LIMN_HOST_DEVICE float stratum(std::int64_t i, std::int64_t count, Random random) {
  return (static_cast<float>(i) + random.fork(0).uniform()) / static_cast<float>(count);
}

LIMN_HOST_DEVICE Vec3 point_on_faces(const MeshSurface::View& surface, float fraction,
                                     Random random) {
  int first = 0;
  for (int last = surface.faces - 1; first < last;) {
    const int middle = (first + last) / 2;
    if (surface.cumulative_areas[middle] > fraction) {
      last = middle;
    } else {
      first = middle + 1;
    }
  }
  const Face& face = surface.hierarchy.faces[first];
  const float out = sqrt(random.fork(1).uniform());
  const float across = random.fork(2).uniform();
  return face.a + (face.b - face.a + (face.c - face.b) * across) * out;
}

LIMN_HOST_DEVICE Vec3 point_in_unit_cube(Random random) {
  return {random.fork(1).uniform(), random.fork(2).uniform(), random.fork(3).uniform()};
}

// `fraction` chooses a cell along Morton's curve through the box.
LIMN_HOST_DEVICE Vec3 point_in_box(Vec3 low, Vec3 high, float fraction, Random random) {
  constexpr int kBits = 6;  // along each axis
  const int code = min(static_cast<int>(fraction * (1 << 3 * kBits)), (1 << 3 * kBits) - 1);
  const Vec3 within = point_in_unit_cube(random);
  const auto coordinate = [&](int axis) {
    int cell = 0;
    LIMN_UNROLL
    for (int bit = 0; bit < kBits; ++bit) cell |= (code >> (3 * bit + axis) & 1) << bit;
    return low[axis] +
           (high[axis] - low[axis]) * (static_cast<float>(cell) + within[axis]) / (1 << kBits);
  };
  return {coordinate(0), coordinate(1), coordinate(2)};
}

LIMN_HOST_DEVICE void find_point_distance(std::int64_t i, Hierarchy hierarchy, const float* points,
                                          float* distances) {
  distances[i] = hierarchy.signed_distance(Vec3::load(points + 3 * i));
}

LIMN_HOST_DEVICE void find_point_inside(std::int64_t i, Hierarchy hierarchy, const float* points,
                                        float* insides) {
  insides[i] = hierarchy.contains(Vec3::load(points + 3 * i)) ? 1 : 0;
}

LIMN_HOST_DEVICE void draw_face_point(std::int64_t i, std::int64_t count, MeshSurface::View surface,
                                      Random of_batch, float* points) {
  const Random random = of_batch.fork(i);
  point_on_faces(surface, stratum(i, count, random), random).store(points + 3 * i);
}

LIMN_HOST_DEVICE void draw_bounded_point(std::int64_t i, std::int64_t count,
                                         const HierarchyNode* root, Random of_batch,
                                         float* points) {
  const Random random = of_batch.fork(i);
  point_in_box(root->low, root->high, stratum(i, count, random), random).store(points + 3 * i);
}

// The samples that take longest come first, so that the others fill the device meanwhile.
LIMN_HOST_DEVICE void draw_distance_sample(std::int64_t i, std::int64_t count,
                                           MeshSurface::View surface, Random of_batch,
                                           float* points, float* targets) {
  // An offset is up to this fraction of the longest side along each axis, or up to kOctaves
  // octaves less. A warp shares the octave.
  constexpr float kMaxOffset = 1.0F / 32;
  constexpr float kOctaves = 5;
  constexpr int kRun = 32;
  const std::int64_t far = count / 8;
  const std::int64_t off = count / 2;
  const Random random = of_batch.fork(i);
  Vec3 point{};
  float distance = 0;
  if (i < far) {
    point = point_in_box({}, surface.sides, stratum(i, far, random), random);
    distance = surface.hierarchy.signed_distance(point);
  } else if (i < off) {
    const float size = surface.longest() * kMaxOffset *
                       exp2(-kOctaves * of_batch.fork(i / kRun).fork(5).uniform());
    const Vec3 offset = (point_in_unit_cube(random.fork(4)) * 2 - Vec3{1, 1, 1}) * size;
    point = point_on_faces(surface, stratum(i - far, off - far, random), random) + offset;
    distance = surface.hierarchy.signed_distance(point, offset.length());
  } else {
    point = point_on_faces(surface, stratum(i - off, count - off, random), random);
  }
  point.store(points + 3 * i);
  targets[i] = distance / surface.longest();
}

}  // namespace

MeshSurface::MeshSurface(Device& device, const Mesh& mesh, const Domain& volume,
                         const Placement& placement)
    : device_(device), nodes_(device), faces_(device), cumulative_areas_(device) {
  const Vec3 first_center = Vec3::load(placement.vectors[3].data());
  const float per_unit = 1 / placement.spacing(0);
  const auto corner = [&](std::size_t i) {
    return (Vec3::load(&mesh.vertices[std::size_t{3} * mesh.faces[i]]) - first_center) * per_unit +
           Vec3{0.5F, 0.5F, 0.5F};
  };
  std::vector<Face> faces;
  faces.reserve(mesh.faces.size() / 3);
  for (std::size_t i = 0; i < mesh.faces.size(); i += 3)
    faces.push_back({corner(i), corner(i + 1), corner(i + 2)});
  CpuDevice host;
  nodes_ = {device, build_hierarchy(device.is_cuda() ? host : CpuDevice::of(device), faces)};
  faces_ = {device, faces};
  double total = 1e-30;
  for (const Face& face : faces) total += face.area().length();
  std::vector<float> cumulative_areas(faces.size());
  double sum = 0;
  for (std::size_t i = 0; i < faces.size(); ++i) {
    sum += faces[i].area().length();
    cumulative_areas[i] = static_cast<float>(sum / total);
  }
  cumulative_areas_ = {device, cumulative_areas};
  const auto side = [&](int axis) { return static_cast<float>(volume.size[axis]); };
  view_ = {{nodes_.data(), faces_.data()},
           cumulative_areas_.data(),
           static_cast<int>(faces.size()),
           {side(2), side(1), side(0)}};
}

void MeshSurface::find_distances(std::span<const float> points, std::span<float> distances) const {
  for_each<find_point_distance>(device_, std::ssize(distances), view_.hierarchy, points.data(),
                                distances.data());
}

void MeshSurface::find_insides(std::span<const float> points, std::span<float> insides) const {
  for_each<find_point_inside>(device_, std::ssize(insides), view_.hierarchy, points.data(),
                              insides.data());
}

void MeshSurface::draw_on_faces(Random random, std::span<float> points) const {
  for_each<draw_face_point>(device_, std::ssize(points) / 3, std::ssize(points) / 3, view_, random,
                            points.data());
}

void MeshSurface::draw_in_bounds(Random random, std::span<float> points) const {
  for_each<draw_bounded_point>(device_, std::ssize(points) / 3, std::ssize(points) / 3,
                               view_.hierarchy.nodes, random, points.data());
}

void MeshSurface::draw_samples(Random random, std::span<float> points,
                               std::span<float> targets) const {
  for_each<draw_distance_sample>(device_, std::ssize(targets), std::ssize(targets), view_, random,
                                 points.data(), targets.data());
}

}  // namespace limn
