// The device finds the few cubes that the surface crosses, and the host makes their faces.
//
// The table of cases is derived, by tracing loops around a cube. The lines on a side of the cube
// depend on that side's corners alone, so neighbouring cubes always agree.
#include "mesh/marching_cubes.h"

#include <algorithm>
#include <cmath>

#include "compute/for_each.h"
#include "core/voxel.h"
#include "limn/buffer.h"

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

struct CrossedCube {
  int index;  // that of its first corner among the slab's points
  float values[8];
};

// Some slices of the grid.
struct CubeSlab {
  Shape slice;
  int depth;  // the whole grid's
  int first_z;
  const float* values;
};

LIMN_HOST_DEVICE void find_crossed_cube(std::int64_t index, CubeSlab slab, int* count,
                                        CrossedCube* crossed) {
  const Voxel at = Voxel::at(index, slab.slice);
  if (at.x + 1 == slab.slice.width || at.y + 1 == slab.slice.height) return;
  CrossedCube cube{static_cast<int>(index), {}};
  int insides = 0;
  LIMN_UNROLL
  for (int corner = 0; corner < 8; ++corner) {
    const auto is_inner = [&](int axis, int first, int side) {
      const int own = first + (corner >> axis & 1);
      return own > 0 && own + 1 < side;
    };
    const float value = slab.values[index + (corner >> 2) * slab.slice.pixels() +
                                    slab.slice.index(corner & 1, corner >> 1 & 1)];
    cube.values[corner] = is_inner(0, at.x, slab.slice.width) &&
                                  is_inner(1, at.y, slab.slice.height) &&
                                  is_inner(2, slab.first_z + at.z, slab.depth)
                              ? value
                              : abs(value);
    insides += cube.values[corner] < 0 ? 1 : 0;
  }
  if (insides % 8 != 0) crossed[take_place(count)] = cube;
}

// Takes the cubes in order of their z.
class CubeMesher {
 public:
  explicit CubeMesher(Shape slice) : slice_(slice), edges_(2 * 3 * slice.pixels()) {
    for (int insides = 0; insides < 256; ++insides) cases_[insides] = loops_of(insides);
  }

  void add(Voxel at, const CrossedCube& cube) {
    int insides = 0;
    for (int corner = 0; corner < 8; ++corner) insides |= cube.values[corner] < 0 ? 1 << corner : 0;
    for (const CubeLoop& loop : cases_[insides]) {
      ring_.clear();
      for (const int edge : loop.edges) ring_.push_back(vertex_on(edge, at, cube));
      add_loop(mesh, ring_, loop.needs_center);
    }
  }

  Mesh mesh;

 private:
  int vertex_on(int edge, Voxel at, const CrossedCube& cube) {
    const int axis = edge % 3;
    const int from = edge / 3;
    const std::array start{at.x + (from & 1), at.y + (from >> 1 & 1), at.z + (from >> 2)};
    Edge& own =
        edges_[3 * (start[2] % 2 * slice_.pixels() + slice_.index(start[0], start[1])) + axis];
    if (own.z == start[2]) return own.vertex;
    // Vertices stay off the corners, so that no two are equal.
    constexpr float kMargin = 1e-2F;
    const float first = cube.values[from];
    const float along =
        clamp(first / (first - cube.values[from + (1 << axis)]), kMargin, 1 - kMargin);
    own = {start[2], static_cast<int>(mesh.vertices.size() / 3)};
    for (int k = 0; k < 3; ++k)
      mesh.vertices.push_back(static_cast<float>(start[k]) + (k == axis ? along : 0));
    return own.vertex;
  }

  struct Edge {
    int z = -1;  // the slice for which `vertex` holds
    int vertex = 0;
  };

  Shape slice_;
  std::array<std::vector<CubeLoop>, 256> cases_;
  std::vector<Edge> edges_;  // three for each point of an even slice, and then of an odd one
  std::vector<int> ring_;
};

}  // namespace

Mesh marching_cubes(Device& device, std::array<int, 3> counts,
                    const std::function<void(int, std::span<float>)>& fill) {
  constexpr std::int64_t kCubesInSlab = 1 << 20;
  const Shape slice{counts[0], counts[1], 1};
  const std::int64_t max_layers = clamp(kCubesInSlab / slice.pixels(), 1, counts[2] - 1);
  Buffer<float> values(device, (max_layers + 1) * slice.pixels());
  Buffer<CrossedCube> crossed(device, max_layers * slice.pixels());
  Buffer<int> count(device, 1);
  CubeMesher mesher(slice);
  fill(0, values.span().first(slice.pixels()));
  for (int z = 0; z + 1 < counts[2]; z += static_cast<int>(max_layers)) {
    const std::int64_t cubes = min(max_layers, counts[2] - 1 - z) * slice.pixels();
    fill(z + 1, values.span().subspan(slice.pixels(), cubes));
    count.zero();
    for_each<find_crossed_cube>(device, cubes, CubeSlab{slice, counts[2], z, values.data()},
                                count.data(), crossed.data());
    device.copy(values.data(), values.data() + cubes, slice.pixels() * sizeof(float));
    std::vector<CrossedCube> found =
        download<CrossedCube>(device, crossed.span().first(count.download()[0]));
    std::ranges::sort(found, {}, &CrossedCube::index);
    for (const CrossedCube& cube : found) {
      const Voxel at = Voxel::at(cube.index, slice);
      mesher.add({at.x, at.y, z + at.z}, cube);
    }
  }
  return std::move(mesher.mesh);
}

}  // namespace limn
