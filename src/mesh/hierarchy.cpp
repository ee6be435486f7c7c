#include "mesh/hierarchy.h"

#include <algorithm>
#include <span>

namespace limn {
namespace {

constexpr std::size_t kMaxFacesInLeaf = 4;
constexpr float kReachOverRadius = 2;

// Adds the node for `part` of the faces, and then its descendants. Returns the faces' total area.
float add_node(std::vector<HierarchyNode>& nodes, const Face* faces, std::span<Face> part) {
  const std::size_t index = nodes.size();
  nodes.emplace_back();
  HierarchyNode node{};
  node.low = node.high = part.front().a;
  for (const Face& face : part) {
    node.low = node.low.lowest(face.a).lowest(face.b).lowest(face.c);
    node.high = node.high.highest(face.a).highest(face.b).highest(face.c);
  }
  float total = 0;
  const auto include = [&](Vec3 center, Vec3 area, float weight) {
    node.center = node.center + center * weight;
    node.area = node.area + area;
    total += weight;
  };
  if (part.size() <= kMaxFacesInLeaf) {
    node.first = static_cast<int>(part.data() - faces);
    node.count = static_cast<int>(part.size());
    for (const Face& face : part)
      include(face.center(), face.area(), face.area().length() + 1e-20F);
  } else {
    const Vec3 sides = node.high - node.low;
    const int axis = sides.x > max(sides.y, sides.z) ? 0 : sides.y > sides.z ? 1 : 2;
    const std::size_t half = part.size() / 2;
    std::ranges::nth_element(
        part, part.begin() + static_cast<std::ptrdiff_t>(half), {},
        [&](const Face& face) { return face.a[axis] + face.b[axis] + face.c[axis]; });
    for (const std::span<Face> child : {part.first(half), part.subspan(half)}) {
      node.first = static_cast<int>(nodes.size());
      const float weight = add_node(nodes, faces, child);
      include(nodes[node.first].center, nodes[node.first].area, weight);
    }
  }
  node.center = node.center * (1 / total);
  node.squared_reach = kReachOverRadius * kReachOverRadius *
                       (node.center - node.low).highest(node.high - node.center).squared();
  nodes[index] = node;
  return total;
}

}  // namespace

std::vector<HierarchyNode> build_hierarchy(std::vector<Face>& faces) {
  std::vector<HierarchyNode> nodes;
  add_node(nodes, faces.data(), faces);
  return nodes;
}

}  // namespace limn
