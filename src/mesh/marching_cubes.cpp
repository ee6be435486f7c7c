// The table of cases is derived, by tracing loops around a cube. The lines on a side of the cube
// depend on that side's corners alone, so neighbouring cubes always agree.
#include "mesh/marching_cubes.h"

#include <algorithm>
#include <cmath>

namespace limn {
namespace {

// Bit k of a corner's number is its offset along axis k. An edge is 3 times its lower corner, plus
// its axis.
constexpr int kEdgeNumbers = 24;
int edge_between(int a, int b) { return 3 * std::min(a, b) + (a ^ b) / 2; }

struct CubeLoop {
  std::vector<int> edges;
  // If it crosses a side twice, a fan from one of its own vertices could meet the neighbour's.
  bool needs_center;
};

// Bit c of `insides` says whether corner c is inside.
std::vector<CubeLoop> loops_of(int insides) {
  const auto is_inside = [&](int corner) { return (insides >> corner & 1) != 0; };
  std::array<int, kEdgeNumbers> next{};
  std::array<int, kEdgeNumbers> sides{};
  next.fill(-1);
  for (int side = 0; side < 6; ++side) {
    const int axis = side / 2;
    const int base = side % 2 << axis;
    const int u = 1 << (axis + 2 - side % 2) % 3;
    const int v = 1 << (axis + 1 + side % 2) % 3;
    const std::array corners{base, base + u, base + u + v, base + v};  // anticlockwise from outside
    for (int k = 0; k < 4; ++k) {
      if (is_inside(corners[k]) || !is_inside(corners[(k + 1) % 4])) continue;
      int last = k + 1;
      while (is_inside(corners[(last + 1) % 4])) ++last;
      const int from = edge_between(corners[k], corners[(k + 1) % 4]);
      next[from] = edge_between(corners[last % 4], corners[(last + 1) % 4]);
      sides[from] = side;
    }
  }
  std::vector<CubeLoop> loops;
  for (int first = 0; first < kEdgeNumbers; ++first) {
    if (next[first] < 0) continue;
    CubeLoop loop{};
    std::array<bool, 6> is_crossed{};
    for (int edge = first; next[edge] >= 0; edge = std::exchange(next[edge], -1)) {
      loop.edges.push_back(edge);
      loop.needs_center |= std::exchange(is_crossed[sides[edge]], true);
    }
    loops.push_back(loop);
  }
  return loops;
}

void add_loop(Mesh& mesh, std::vector<int>& ring, bool needs_center) {
  if (needs_center) {
    for (int axis = 0; axis < 3; ++axis) {
      float sum = 0;
      for (const int vertex : ring) sum += mesh.vertices[std::size_t{3} * vertex + axis];
      mesh.vertices.push_back(sum / static_cast<float>(ring.size()));
    }
    ring.push_back(ring.front());
    ring.insert(ring.begin(), static_cast<int>(mesh.vertices.size() / 3 - 1));
  }
  for (std::size_t i = 2; i < ring.size(); ++i)
    mesh.faces.insert(mesh.faces.end(), {ring[0], ring[i - 1], ring[i]});
}

}  // namespace

Mesh marching_cubes(std::array<int, 3> counts,
                    const std::function<std::vector<float>(int)>& slice) {
  std::array<std::vector<CubeLoop>, 256> cases;
  for (int insides = 0; insides < 256; ++insides) cases[insides] = loops_of(insides);
  const int width = counts[0];
  const int height = counts[1];
  // For the slices below and above a layer of cubes: the values, and the vertex on each edge.
  std::array<std::vector<float>, 2> values;
  std::array<std::vector<int>, 2> vertices;
  Mesh mesh;
  const auto vertex_on = [&](int edge, std::array<int, 3> cube) {
    const auto place_of = [&](int corner) {
      return (cube[1] + (corner >> 1 & 1)) * width + cube[0] + (corner & 1);
    };
    const int axis = edge % 3;
    const int from = edge / 3;
    const int to = from + (1 << axis);
    int& vertex = vertices[from >> 2][3 * place_of(from) + axis];
    if (vertex >= 0) return vertex;
    // Vertices stay off the corners, so that no two are equal.
    constexpr float kMargin = 1e-2F;
    const float start = values[from >> 2][place_of(from)];
    const float along =
        std::clamp(start / (start - values[to >> 2][place_of(to)]), kMargin, 1 - kMargin);
    for (int k = 0; k < 3; ++k)
      mesh.vertices.push_back(static_cast<float>(cube[k] + (from >> k & 1)) +
                              (k == axis ? along : 0));
    return vertex = static_cast<int>(mesh.vertices.size() / 3 - 1);
  };
  std::vector<int> ring;
  for (int z = 0; z < counts[2]; ++z) {
    values[0] = std::exchange(values[1], slice(z));
    vertices[0].swap(vertices[1]);
    vertices[1].assign(3 * values[1].size(), -1);
    for (int y = 0; y < height; ++y) {
      const bool is_border = z == 0 || z == counts[2] - 1 || y == 0 || y == height - 1;
      for (int x = 0; x < width; x += is_border ? 1 : width - 1)
        values[1][y * width + x] = std::abs(values[1][y * width + x]);
    }
    for (int y = 0; z > 0 && y + 1 < height; ++y) {
      for (int x = 0; x + 1 < width; ++x) {
        int insides = 0;
        for (int corner = 0; corner < 8; ++corner)
          insides |= values[corner >> 2][(y + (corner >> 1 & 1)) * width + x + (corner & 1)] < 0
                         ? 1 << corner
                         : 0;
        for (const CubeLoop& loop : cases[insides]) {
          ring.clear();
          for (const int edge : loop.edges) ring.push_back(vertex_on(edge, {x, y, z - 1}));
          add_loop(mesh, ring, loop.needs_center);
        }
      }
    }
  }
  return mesh;
}

}  // namespace limn
