// A bounding-volume hierarchy of faces, which finds distances, generalised winding numbers and
// the hits of rays.
#pragma once

#include <vector>

#include "mesh/triangle_math.h"

namespace limn {

class CpuDevice;

struct HierarchyNode {
  Vec3 low;
  Vec3 high;
  // A leaf has `count` faces from number `first` on. Any other node has a count of 0, and its
  // children are the next node and node `first`.
  int first;
  int count;
  // From afar its faces act as one dipole (Barill et al., "Fast Winding Numbers for Soups and
  // Clouds", 2018).
  Vec3 center;
  Vec3 area;
  float squared_reach;  // nearer than this, that would be too rough

  [[nodiscard]] LIMN_HOST_DEVICE float squared_distance(Vec3 point) const {
    return (point - point.highest(low).lowest(high)).squared();
  }
};

// Reorders the faces, of which there must be at least one, and returns the nodes. The first is the
// root.
std::vector<HierarchyNode> build_hierarchy(CpuDevice& cpu, std::vector<Face>& faces);

// The pointers are into the memory of whichever device runs the queries.
struct Hierarchy {
  // Nodes split at the median, so this is enough for any number of faces that an int can count.
  static constexpr int kMaxDepth = 32;

  const HierarchyNode* nodes;
  const Face* faces;

  // `bound` is a distance that the answer is known not to exceed.
  [[nodiscard]] LIMN_HOST_DEVICE float distance(Vec3 point, float bound = 1e18F) const {
    float best = bound * bound;
    int stack[kMaxDepth] = {};
    for (int size = 1; size > 0;) {
      const int index = stack[--size];
      const HierarchyNode& node = nodes[index];
      if (node.squared_distance(point) >= best) continue;
      for (int i = 0; i < node.count; ++i)
        best = min(best, faces[node.first + i].squared_distance(point));
      if (node.count > 0) continue;
      const bool is_next_nearer =
          nodes[index + 1].squared_distance(point) < nodes[node.first].squared_distance(point);
      stack[size++] = is_next_nearer ? node.first : index + 1;
      stack[size++] = is_next_nearer ? index + 1 : node.first;
    }
    return sqrt(best);
  }

  // Returns the first face that the ray meets, or null. The ray then ends on that face.
  LIMN_HOST_DEVICE const Face* cast(Segment& ray) const {
    const Face* hit = nullptr;
    int stack[kMaxDepth] = {};
    for (int size = 1; size > 0;) {
      const int index = stack[--size];
      const HierarchyNode& node = nodes[index];
      if (!ray.within(node.low, node.high).exists()) continue;
      for (int i = 0; i < node.count; ++i) {
        if (faces[node.first + i].stops(ray)) hit = faces + node.first + i;
      }
      if (node.count > 0) continue;
      const bool is_next_nearer =
          (nodes[node.first].center - nodes[index + 1].center).dot(ray.direction) > 0;
      stack[size++] = is_next_nearer ? node.first : index + 1;
      stack[size++] = is_next_nearer ? index + 1 : node.first;
    }
    return hit;
  }

  // It is 1 inside a closed surface and 0 outside, and passes smoothly across a hole (Jacobson,
  // Kavan and Sorkine-Hornung, "Robust Inside-Outside Segmentation Using Generalized Winding
  // Numbers", 2013).
  [[nodiscard]] LIMN_HOST_DEVICE float winding_number(Vec3 point) const {
    float angle = 0;
    int stack[kMaxDepth] = {};
    for (int size = 1; size > 0;) {
      const int index = stack[--size];
      const HierarchyNode& node = nodes[index];
      const Vec3 away = node.center - point;
      if (const float squared = away.squared(); squared > node.squared_reach) {
        angle += away.dot(node.area) / (squared * sqrt(squared));
      } else if (node.count > 0) {
        for (int i = 0; i < node.count; ++i) angle += faces[node.first + i].solid_angle(point);
      } else {
        stack[size++] = index + 1;
        stack[size++] = node.first;
      }
    }
    return angle / (4 * kPi);
  }

  // A part that is inside out has a negative winding number, and still counts as solid.
  [[nodiscard]] LIMN_HOST_DEVICE bool contains(Vec3 point) const {
    return abs(winding_number(point)) > 0.5F;
  }
  [[nodiscard]] LIMN_HOST_DEVICE float signed_distance(Vec3 point, float bound = 1e18F) const {
    return contains(point) ? -distance(point, bound) : distance(point, bound);
  }
};

}  // namespace limn
