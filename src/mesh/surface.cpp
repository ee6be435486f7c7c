#include "mesh/surface.h"

#include "compute/for_each.h"

namespace limn {
namespace {

LIMN_HOST_DEVICE Vec3 point_on_faces(const MeshSurface::View& surface, Random random) {
  const float share = random.fork(0).uniform();
  int first = 0;
  for (int last = surface.faces - 1; first < last;) {
    const int middle = (first + last) / 2;
    if (surface.shares[middle] > share) {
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

LIMN_HOST_DEVICE Vec3 point_in_box(Vec3 low, Vec3 high, Random random) {
  const Vec3 sides = high - low;
  return low + Vec3{sides.x * random.fork(0).uniform(), sides.y * random.fork(1).uniform(),
                    sides.z * random.fork(2).uniform()};
}

LIMN_HOST_DEVICE void find_point_distance(std::int64_t i, Hierarchy hierarchy, const float* points,
                                          float* distances) {
  distances[i] = hierarchy.signed_distance(Vec3::load(points + 3 * i));
}

LIMN_HOST_DEVICE void find_point_inside(std::int64_t i, Hierarchy hierarchy, const float* points,
                                        float* insides) {
  insides[i] = hierarchy.contains(Vec3::load(points + 3 * i)) ? 1 : 0;
}

LIMN_HOST_DEVICE void draw_face_point(std::int64_t i, MeshSurface::View surface, Random random,
                                      float* points) {
  point_on_faces(surface, random.fork(i)).store(points + 3 * i);
}

LIMN_HOST_DEVICE void draw_bounded_point(std::int64_t i, const HierarchyNode* root, Random random,
                                         float* points) {
  point_in_box(root->low, root->high, random.fork(i)).store(points + 3 * i);
}

LIMN_HOST_DEVICE void draw_distance_sample(std::int64_t i, MeshSurface::View surface,
                                           Random of_batch, float* points, float* targets) {
  // Runs of one kind keep a GPU's warps together, and still spread the work over a CPU's threads.
  constexpr int kRun = 32;
  // An offset is up to this fraction of the longest side along each axis, or up to kOctaves
  // octaves less.
  constexpr float kMaxOffset = 1.0F / 32;
  constexpr float kOctaves = 5;
  const int eighth = static_cast<int>(i / kRun % 8);
  const float longest = max(surface.sides.x, max(surface.sides.y, surface.sides.z));
  const Random random = of_batch.fork(i);
  Vec3 point =
      eighth == 0 ? point_in_box({}, surface.sides, random) : point_on_faces(surface, random);
  float distance = 0;
  if (eighth == 0) {
    distance = surface.hierarchy.signed_distance(point);
  } else if (eighth < 4) {
    const float size = longest * kMaxOffset * exp2(-kOctaves * random.fork(3).uniform());
    const Vec3 offset = point_in_box({-size, -size, -size}, {size, size, size}, random.fork(4));
    point = point + offset;
    distance = surface.hierarchy.signed_distance(point, offset.length());
  }
  point.store(points + 3 * i);
  targets[i] = distance / longest;
}

}  // namespace

MeshSurface::MeshSurface(Device& device, const Mesh& mesh, const Domain& volume,
                         const Placement& placement)
    : device_(device), nodes_(device), faces_(device), shares_(device) {
  const Vec3 first_center = Vec3::load(placement.vectors[3].data());
  const float per_unit = 1 / placement.spacing(0);
  const auto corner = [&](std::size_t i) {
    return (Vec3::load(&mesh.vertices[std::size_t{3} * mesh.faces[i]]) - first_center) * per_unit +
           Vec3{0.5F, 0.5F, 0.5F};
  };
  std::vector<Face> faces;
  for (std::size_t i = 0; i < mesh.faces.size(); i += 3)
    faces.push_back({corner(i), corner(i + 1), corner(i + 2)});
  nodes_ = {device, build_hierarchy(faces)};
  faces_ = {device, faces};
  double total = 1e-30;
  for (const Face& face : faces) total += face.area().length();
  std::vector<float> shares(faces.size());
  double sum = 0;
  for (std::size_t i = 0; i < faces.size(); ++i) {
    sum += faces[i].area().length();
    shares[i] = static_cast<float>(sum / total);
  }
  shares_ = {device, shares};
  const auto side = [&](int axis) { return static_cast<float>(volume.size[axis]); };
  view_ = {{nodes_.data(), faces_.data()},
           shares_.data(),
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
  for_each<draw_face_point>(device_, std::ssize(points) / 3, view_, random, points.data());
}

void MeshSurface::draw_in_bounds(Random random, std::span<float> points) const {
  for_each<draw_bounded_point>(device_, std::ssize(points) / 3, view_.hierarchy.nodes, random,
                               points.data());
}

void MeshSurface::draw_samples(Random random, std::span<float> points,
                               std::span<float> targets) const {
  for_each<draw_distance_sample>(device_, std::ssize(targets), view_, random, points.data(),
                                 targets.data());
}

}  // namespace limn
