#include <algorithm>
#include <map>

#include "compute/cpu_device.h"
#include "config/input_config.h"
#include "core/voxel.h"
#include "limn/frame.h"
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

DEVICE_TEST("marching cubes closes the surface of any values, and it faces outwards") {
  const auto extract = [&](std::array<int, 3> counts, auto value_at) {
    return marching_cubes(device, counts, [&](int first_z, std::span<float> on_device) {
      std::vector<float> values(on_device.size());
      for (std::int64_t i = 0; i < std::ssize(values); ++i) {
        const Voxel at = Voxel::at(i, {counts[0], counts[1], 1});
        values[i] = static_cast<float>(value_at(at.x, at.y, first_z + at.z));
      }
      device.copy(on_device.data(), values.data(), on_device.size_bytes());
    });
  };
  // These slices are so large that only a few go into each slab.
  Dice dice(4);
  const Mesh noise = extract({600, 500, 16}, [&](int x, int y, int /*z*/) {
    return x > 583 && y < 15 ? dice.uniform(-1, 1) : 1;
  });
  std::map<std::pair<int, int>, int> uses;
  for (std::size_t i = 0; i < noise.faces.size(); ++i)
    ++uses[{noise.faces[i], noise.faces[i / 3 * 3 + (i + 1) % 3]}];
  CHECK(uses.size() > 10000);
  CHECK(std::ranges::all_of(uses, [&](const auto& edge) {
    return edge.second == 1 && uses.contains({edge.first.second, edge.first.first});
  }));

  const Mesh ball = extract({24, 24, 24}, [](int x, int y, int z) {
    return std::hypot(x - 11.3, y - 12.1, z - 10.6) - 9;
  });
  double volume = 0;
  const auto corner = [&](std::size_t i) {
    return Vec3::load(&ball.vertices[std::size_t{3} * ball.faces[i]]);
  };
  for (std::size_t i = 0; i < ball.faces.size(); i += 3)
    volume += corner(i).dot(corner(i + 1).cross(corner(i + 2))) / 6;
  CHECK(volume == doctest::Approx(4 * kPi * 243).epsilon(0.01));
}

DEVICE_TEST("points in the bounds are uniform") {
  constexpr std::size_t kPoints = 8000;
  Buffer<float> points(device, 3 * kPoints);
  surface_in_place(device, box_soup(2, 7)).draw_in_bounds(Random(3), points.span());
  const std::vector<float> drawn = points.download();
  std::map<std::array<int, 3>, int> counts;
  for (std::size_t i = 0; i < drawn.size(); i += 3)
    ++counts[{static_cast<int>(drawn[i]), static_cast<int>(drawn[i + 1]),
              static_cast<int>(drawn[i + 2])}];
  CHECK(counts.size() == 125);
  for (const auto& cell : counts) CHECK(std::abs(cell.second - 64) < 16);
}

DEVICE_TEST("the traced fit of a box looks like the box") {
  // Voxels start as the exact distances, and interpolate them exactly away from the edges.
  const Image target = distance_volume(box_soup(2, 7));
  Trainer trainer(device, target, Config().parse("model.otype", "pixels"));
  Painter painter(device);
  const auto paint = [&](ViewMode mode, VolumeView volume) {
    Frame frame{{}, Buffer<std::uint32_t>(device)};
    painter.paint(trainer, {.viewport = {98, 98}, .mode = mode, .volume = volume}, frame);
    return frame.pixels.download();
  };
  const auto count_alike = [](const std::vector<std::uint32_t>& a,
                              const std::vector<std::uint32_t>& b) {
    int alike = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
      const auto gap = [&](int shift) {
        return std::abs(static_cast<int>(a[i] >> shift & 255) -
                        static_cast<int>(b[i] >> shift & 255));
      };
      alike += std::max({gap(0), gap(8), gap(16)}) < 16 ? 1 : 0;
    }
    return alike;
  };
  for (const VolumeView volume : {VolumeView{}, {.shows_normals = true}, {.yaw = 2, .cut = 0}}) {
    const std::vector<std::uint32_t> mesh = paint(ViewMode::kTarget, volume);
    CHECK(std::ranges::count(mesh, mesh.front()) < 0.7 * 98 * 98);
    CHECK(count_alike(paint(ViewMode::kFit, volume), mesh) > 0.88 * 98 * 98);
  }
  // From the front the camera sees the side whose normal is +z, 42 of 66.5 voxels wide.
  const VolumeView front{.yaw = 0, .pitch = 0, .shows_normals = true};
  for (const ViewMode mode : {ViewMode::kTarget, ViewMode::kFit}) {
    const std::vector<std::uint32_t> pixels = paint(mode, front);
    CHECK(count_alike({pixels[49 * 98 + 49]}, {0xffff8080}) == 1);
    CHECK(std::count(&pixels[std::size_t{49} * 98], &pixels[std::size_t{50} * 98],
                     pixels.front()) == 98 - 62);
  }
  CHECK((paint(ViewMode::kError, front)[49 * 98 + 49] & 255) < 100);
}

TEST_CASE("the fit of a mesh goes on from a checkpoint as it would have") {
  CpuDevice cpu;
  const Image target = distance_volume(box_soup(2, 7));
  const Config config = config_for_input(
      target, ConfigChanges{
                  {}, {"model.batch_size=256", "encoding.log2_hashmap_size=10", "train.steps=40"}});
  Trainer whole(cpu, target, config);
  while (whole.steps() < 20) whole.advance(1);
  Trainer resumed(cpu, whole.checkpoint());
  whole.finish();
  resumed.finish();
  CHECK(download(cpu, resumed.parameters()) == download(cpu, whole.parameters()));
}

}  // namespace limn::test
