#include <algorithm>
#include <map>

#include "compute/cpu_device.h"
#include "mesh/marching_cubes.h"
#include "mesh/repair.h"
#include "mesh/surface.h"
#include "support/support.h"

namespace limn::test {
namespace {

// The box from `low` to `high` along each axis, with its own vertices for each of many faces.
Mesh box_soup(float low, float high) {
  constexpr int kCells = 5;
  Mesh mesh;
  for (int cell = 0; cell < 6 * kCells * kCells; ++cell) {
    const int side = cell % 6;
    for (const int corner : {0, 1, 3, 0, 3, 2}) {
      const std::array steps{side % 2 * kCells, cell / 6 % kCells + corner % 2,
                             cell / 6 / kCells + corner / 2};
      std::array<float, 3> vertex{};
      for (int k = 0; k < 3; ++k)
        vertex[(side / 2 + (side % 2 == 1 ? k : 3 - k)) % 3] =
            low + (high - low) * static_cast<float>(steps[k]) / kCells;
      mesh.faces.push_back(static_cast<int>(mesh.faces.size()));
      mesh.vertices.insert(mesh.vertices.end(), vertex.begin(), vertex.end());
    }
  }
  return mesh;
}

double box_distance(const float* point, double low, double high) {
  double outside = 0;
  double nearest = -std::numeric_limits<double>::infinity();
  for (int axis = 0; axis < 3; ++axis) {
    const double beyond = std::max(low - point[axis], point[axis] - high);
    outside = std::hypot(outside, std::max(beyond, 0.0));
    nearest = std::max(nearest, beyond);
  }
  return outside + std::min(nearest, 0.0);
}

// Its points are in the mesh's own coordinates.
MeshSurface surface_in_place(Device& device, const Mesh& mesh) {
  Placement placement;
  placement.vectors[3] = {0.5F, 0.5F, 0.5F};
  return {device, mesh, {{10, 10, 10}, 1}, placement};
}

template <typename Expected>
double distance_gap(Device& device, const Mesh& mesh, Expected expected_at) {
  constexpr std::size_t kPoints = 3000;
  const std::vector<float> points = Dice(1).uniforms(3 * kPoints, 0, 10);
  std::vector<double> expected(kPoints);
  for (std::size_t i = 0; i < kPoints; ++i) expected[i] = expected_at(&points[3 * i]);
  const Buffer<float> on_device(device, points);
  Buffer<float> distances(device, kPoints);
  surface_in_place(device, mesh).find_distances(on_device.span(), distances.span());
  return relative_gap(distances.download(), expected);
}

}  // namespace

DEVICE_TEST("a box has its exact distances, however its faces are wound and doubled") {
  const auto exact = [](const float* point) { return box_distance(point, 2, 7); };
  const Mesh clean = box_soup(2, 7);
  CHECK(distance_gap(device, clean, exact) < 1e-5);
  Dice dice(2);
  for (const float share : {0.1F, 0.5F, 1.0F}) {
    Mesh mixed = clean;
    mixed.faces.insert(mixed.faces.end(), clean.faces.begin(), clean.faces.begin() + 300);
    for (std::size_t i = 0; i < mixed.faces.size(); i += 3) {
      if (dice.uniform(0, 1) < share) std::swap(mixed.faces[i], mixed.faces[i + 1]);
    }
    CHECK(repaired(mixed).faces.size() == clean.faces.size());
    CHECK(distance_gap(device, repaired(mixed), exact) < 1e-5);
  }
}

DEVICE_TEST("a cavity stays empty, and a small hole changes no sign") {
  Mesh hollow = box_soup(1, 9);
  const Mesh cavity = box_soup(3, 6);
  const auto first = static_cast<int>(hollow.faces.size());
  hollow.vertices.insert(hollow.vertices.end(), cavity.vertices.begin(), cavity.vertices.end());
  for (int i = first - 1; i >= 0; --i) hollow.faces.push_back(first + i);
  CHECK(distance_gap(device, repaired(hollow), [](const float* point) {
          return std::max(box_distance(point, 1, 9), -box_distance(point, 3, 6));
        }) < 1e-5);

  Mesh holed = box_soup(2, 7);
  holed.faces.erase(holed.faces.begin() + 432,
                    holed.faces.begin() + 438);  // the middle of the side at x = 2
  const Buffer<float> points(device, std::vector<float>{2.3F, 4.5F, 4.5F, 1.7F, 4.5F, 4.5F});
  Buffer<float> insides(device, 2);
  surface_in_place(device, repaired(holed)).find_insides(points.span(), insides.span());
  CHECK(insides.download() == std::vector<float>{1, 0});
}

DEVICE_TEST("samples for training carry their true distances") {
  constexpr std::size_t kSamples = 2048;
  Buffer<float> points(device, 3 * kSamples);
  Buffer<float> targets(device, kSamples);
  surface_in_place(device, box_soup(2, 7)).draw_samples(Random(3), points.span(), targets.span());
  const std::vector<float> drawn = points.download();
  std::vector<double> expected(kSamples);
  for (std::size_t i = 0; i < kSamples; ++i) expected[i] = box_distance(&drawn[3 * i], 2, 7) / 10;
  CHECK(relative_gap(targets.download(), expected) < 1e-5);
  CHECK(std::ranges::count(targets.download(), 0.0F) >= kSamples / 2);
  CHECK(std::ranges::max(expected) > 0.3);
}

TEST_CASE("marching cubes closes the surface of any values, and it faces outwards") {
  Dice dice(4);
  const Mesh noise = marching_cubes({17, 15, 16}, [&](int) { return dice.uniforms(255, -1, 1); });
  std::map<std::pair<int, int>, int> uses;
  for (std::size_t i = 0; i < noise.faces.size(); ++i)
    ++uses[{noise.faces[i], noise.faces[i / 3 * 3 + (i + 1) % 3]}];
  CHECK(uses.size() > 10000);
  CHECK(std::ranges::all_of(uses, [&](const auto& edge) {
    return edge.second == 1 && uses.contains({edge.first.second, edge.first.first});
  }));

  const Mesh ball = marching_cubes({24, 24, 24}, [](int z) {
    std::vector<float> values;
    for (int y = 0; y < 24; ++y) {
      for (int x = 0; x < 24; ++x)
        values.push_back(static_cast<float>(std::hypot(x - 11.3, y - 12.1, z - 10.6) - 9));
    }
    return values;
  });
  double volume = 0;
  const auto corner = [&](std::size_t i) {
    return Vec3::load(&ball.vertices[std::size_t{3} * ball.faces[i]]);
  };
  for (std::size_t i = 0; i < ball.faces.size(); i += 3)
    volume += corner(i).dot(corner(i + 1).cross(corner(i + 2))) / 6;
  CHECK(volume == doctest::Approx(4 * kPi * 243).epsilon(0.01));
}

}  // namespace limn::test
