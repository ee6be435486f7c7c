#include "mesh/hierarchy.h"

#include <algorithm>
#include <array>
#include <span>

#include "compute/cpu_device.h"

namespace limn {
namespace {

constexpr std::size_t kMaxFacesInLeaf = 4;
constexpr float kReachOverRadius = 2;

// Smaller parts are not worth a task of their own.
constexpr std::size_t kMinFacesToFork = 4096;

int nodes_for(std::size_t faces) {
  if (faces <= kMaxFacesInLeaf) return 1;
  const int half = nodes_for(faces / 2);
  return 1 + half + (faces % 2 == 0 ? half : nodes_for(faces / 2 + 1));
}

// Fills in node `index` for `part` of the faces, and its descendants after it. Returns the faces'
// total area.
float fill_node(CpuDevice& cpu, HierarchyNode* nodes, int index, const Face* faces,
                std::span<Face> part) {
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
    node.first = index + 1 + nodes_for(half);
    const std::array children{index + 1, node.first};
    std::array<float, 2> weights{};
    const auto fill_child = [&](std::int64_t k, std::int64_t /*end*/) {
      weights[k] =
          fill_node(cpu, nodes, children[k], faces, k == 0 ? part.first(half) : part.subspan(half));
    };
    if (part.size() >= kMinFacesToFork) {
      cpu.in_parallel(2, 1, fill_child);
    } else {
      for (const int k : {0, 1}) fill_child(k, k + 1);
    }
    for (const int k : {0, 1})
      include(nodes[children[k]].center, nodes[children[k]].area, weights[k]);
  }
  node.center = node.center * (1 / total);
  node.squared_reach = kReachOverRadius * kReachOverRadius *
                       (node.center - node.low).highest(node.high - node.center).squared();
  nodes[index] = node;
  return total;
}

}  // namespace

std::vector<HierarchyNode> build_hierarchy(CpuDevice& cpu, std::vector<Face>& faces) {
  std::vector<HierarchyNode> nodes(nodes_for(faces.size()));
  fill_node(cpu, nodes.data(), 0, faces.data(), faces);
  return nodes;
}

}  // namespace limn
