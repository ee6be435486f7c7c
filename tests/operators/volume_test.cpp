#include <numbers>
#include <numeric>

#include "compute/cpu_device.h"
#include "limn/operators.h"
#include "operators/volume_rays.h"
#include "support/support.h"

namespace limn::test {
namespace {

using Point = std::array<double, 3>;

template <typename Apply>
std::vector<float> result_of(Operator& op, const std::vector<float>& input, const Space& result,
                             Apply apply) {
  const Buffer<float> in(op.device(), input);
  Buffer<float> out(op.device(), std::vector<float>(result.size(), NAN));
  apply(in.data(), out.data());
  return out.download();
}
std::vector<float> forward_of(Operator& op, const std::vector<float>& x) {
  return result_of(op, x, op.range(), [&](const float* in, float* out) { op.forward({in, out}); });
}
std::vector<float> transpose_of(Operator& op, const std::vector<float>& y) {
  return result_of(op, y, op.domain(), [&](const float* in, float* out) {
    op.transpose({in, out});
  });
}
std::vector<float> estimate_of(Operator& op, const std::vector<float>& y) {
  return result_of(op, y, op.domain(), [&](const float* in, float* out) { op.estimate(in, out); });
}

// Joseph's method: a bilinear sample where the ray crosses each plane of x or of y.
double plain_ray_sum(const std::vector<float>& values, const Domain& volume, Point start,
                     Point direction) {
  const int along = std::abs(direction[1]) > std::abs(direction[0]) ? 1 : 0;
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto width = static_cast<std::size_t>(volume.size[2]);
    const auto height = static_cast<std::size_t>(volume.size[1]);
    const std::array voxel{i % width, i / width % height, i / width / height};
    const double time = (static_cast<double>(voxel[along]) - start[along]) / direction[along];
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double away = start[axis] + time * direction[axis] - static_cast<double>(voxel[axis]);
      weight *= std::max(1 - std::abs(away), 0.0);
    }
    sum += weight * values[i];
  }
  return sum * std::hypot(direction[0], direction[1], direction[2]) / std::abs(direction[along]);
}

std::vector<double> plain_cone_beam(const std::vector<float>& values, const VolumeScan& scan) {
  const RayGeometry& geometry = scan.geometry;
  const auto middle = [&](int axis) {
    return static_cast<double>(scan.volume.size[2 - axis] - 1) / 2;
  };
  const double far = geometry.source_distance + geometry.detector_distance;
  std::vector<double> sums;
  for (const double degrees : geometry.degrees) {
    const double sine = std::sin(degrees * std::numbers::pi / 180);
    const double cosine = std::cos(degrees * std::numbers::pi / 180);
    const Point source{middle(0) + geometry.source_distance * sine,
                       middle(1) + geometry.source_distance * cosine, middle(2)};
    for (int row = 0; row < scan.rows.count; ++row) {
      for (int column = 0; column < geometry.detectors; ++column) {
        const double across = (column - geometry.axis()) * geometry.spacing;
        sums.push_back(plain_ray_sum(values, scan.volume, source,
                                     {across * cosine - far * sine, -across * sine - far * cosine,
                                      (row - scan.rows.middle()) * scan.rows.spacing}));
      }
    }
  }
  return sums;
}

VolumeScan random_scan(Dice& dice, bool is_cone) {
  VolumeScan scan{{{dice.between(1, 21), dice.between(1, 9), dice.between(1, 9)}, 1}, {}, {}};
  for (int view = dice.between(1, 4); view > 0; --view)
    scan.geometry.degrees.push_back(dice.uniform(-400, 400));
  scan.geometry.detectors = dice.between(3, 16);
  scan.geometry.spacing = dice.uniform(0.5F, 2);
  scan.geometry.center = static_cast<float>(scan.geometry.detectors) * dice.uniform(0.4F, 0.6F);
  scan.rows = {dice.between(1, 35), dice.uniform(0.4F, 2.5F)};
  if (is_cone) {
    scan.geometry.source_distance = dice.uniform(9, 40);
    scan.geometry.detector_distance = dice.uniform(0, 20);
    scan.rows.center = static_cast<float>(scan.rows.count) * dice.uniform(0.3F, 0.6F);
  }
  return scan;
}

}  // namespace

DEVICE_TEST("the cone beam matches plain ray sums") {
  Dice dice(1);
  for (int round = 0; round < 12; ++round) {
    INFO(round);
    const VolumeScan scan = random_scan(dice, true);
    const std::vector<float> x = dice.uniforms(scan.volume.shape().values(), 0, 1);
    CHECK(relative_gap(forward_of(*make_cone_beam(device, scan), x), plain_cone_beam(x, scan)) <
          2e-5);
  }
}

DEVICE_TEST("a scan in small parts gives what the GPU's kernels give for the whole") {
  Dice dice(2);
  CpuDevice cpu(1);
  for (int round = 0; round < 16; ++round) {
    INFO(round);
    const bool is_cone = round % 2 == 0;
    VolumeScan scan = random_scan(dice, is_cone);
    scan.volume.channels = 1 + round % 3;
    const OperatorPtr whole =
        is_cone ? make_cone_beam(cpu, scan, true) : make_parallel_stack(cpu, scan);
    scan.max_part_values = dice.between(1, 400);
    const OperatorPtr parts =
        is_cone ? make_cone_beam(device, scan) : make_parallel_stack(device, scan);
    const std::vector<float> x = dice.uniforms(whole->domain().size(), 0, 1);
    const std::vector<float> y = dice.uniforms(whole->range().size(), 0, 1);
    CHECK(relative_gap(forward_of(*parts, x), forward_of(*whole, x)) < 2e-5);
    CHECK(relative_gap(transpose_of(*parts, y), transpose_of(*whole, y)) < 2e-5);
    CHECK(relative_gap(estimate_of(*parts, y), estimate_of(*whole, y)) < 1e-4);
  }
}

DEVICE_TEST("the GPU's kernels agree with the CPU's on tall volumes, at any spacing of the rows") {
  Dice dice(5);
  CpuDevice cpu(1);
  for (const double spacing : {0.3, 0.9, 1.7, 4.0}) {
    INFO(spacing);
    VolumeScan scan = random_scan(dice, true);
    scan.volume.size[0] = 141;
    scan.rows = {290, spacing};
    scan.geometry.detectors = 70;
    const OperatorPtr plain = make_cone_beam(cpu, scan);
    const OperatorPtr threads = make_cone_beam(device, scan, true);
    const std::vector<float> x = dice.uniforms(plain->domain().size(), 0, 1);
    const std::vector<float> y = dice.uniforms(plain->range().size(), 0, 1);
    CHECK(relative_gap(forward_of(*threads, x), forward_of(*plain, x)) < 2e-5);
    CHECK(relative_gap(transpose_of(*threads, y), transpose_of(*plain, y)) < 2e-5);
    const Buffer<float> views(device, y);
    const auto filtered = [&](Device& on, Operator& scanner, const float* in) {
      return download<float>(on, {scanner.precondition(in), y.size()});
    };
    CHECK(relative_gap(filtered(device, *threads, views.data()), filtered(cpu, *plain, y.data())) <
          2e-5);
  }
}

DEVICE_TEST("the GPU's projector rounds no worse on a short detector") {
  CpuDevice cpu(1);
  Dice dice(6);
  VolumeScan scan = random_scan(dice, true);
  scan.volume.size[0] = 8;
  scan.rows = {12};
  const OperatorPtr threads = make_cone_beam(device, scan, true);
  const std::vector<float> x = dice.uniforms(threads->domain().size(), 0, 1);
  CHECK(relative_gap(forward_of(*threads, x), forward_of(*make_cone_beam(cpu, scan), x)) < 5e-7);
}

DEVICE_TEST("FDK finds the density of a ball, in whole, short and offset scans") {
  constexpr int kVoxels = 24;
  const Domain volume{{kVoxels, kVoxels, kVoxels}, 1};
  std::vector<float> ball;
  for (int i = 0; i < kVoxels * kVoxels * kVoxels; ++i) {
    const std::array voxel{i % kVoxels, i / kVoxels % kVoxels, i / kVoxels / kVoxels};
    const double radius = std::hypot(voxel[0] - 13, voxel[1] - 10, voxel[2] - 12);
    ball.push_back(static_cast<float>(0.7 * std::clamp(8 - radius, 0.0, 1.0)));
  }
  for (const auto& [arc, axis] : {std::pair{360, 29.5}, {230, 29.5}, {360, 7.0}}) {
    const std::string name = concat(arc, " degrees about ", axis);
    INFO(name);
    VolumeScan scan{volume, {}, {48}};
    for (int degrees = 0; degrees < arc; degrees += 5)
      scan.geometry.degrees.push_back(static_cast<float>(degrees));
    scan.geometry.detectors = 60;
    scan.geometry.center = axis;
    scan.geometry.source_distance = 80;
    scan.geometry.detector_distance = 40;
    const OperatorPtr cone = make_cone_beam(device, scan);
    const std::vector<float> found = estimate_of(*cone, forward_of(*cone, ball));
    for (const int x : {10, 13, 16})
      CHECK(found[(12 * kVoxels + 10) * kVoxels + x] == doctest::Approx(0.7).epsilon(0.02));
    CHECK(std::abs(found[(12 * kVoxels + 20) * kVoxels + 6]) < 0.04);
  }
}

DEVICE_TEST("blur and downsampling treat a volume's three axes alike") {
  constexpr int kVoxels = 7;
  const Domain cube{{kVoxels, kVoxels, kVoxels}, 1};
  // Each axis takes the place of the next.
  const auto turned = [](const std::vector<float>& values, int side) {
    std::vector<float> result(values.size());
    for (int i = 0; i < std::ssize(values); ++i)
      result[i % side * side * side + i / side] = values[i];
    return result;
  };
  const std::vector<float> x = Dice(3).uniforms(cube.shape().values(), 0, 1);
  for (const auto& [op, side] : {std::pair{make_volume_blur(device, cube, 1.2), kVoxels},
                                 {make_volume_downsampling(device, cube, {3, 3, 3}), 3}}) {
    CHECK(relative_gap(forward_of(*op, turned(x, kVoxels)), turned(forward_of(*op, x), side)) <
          1e-5);
    CHECK(relative_gap(forward_of(*op, std::vector<float>(x.size(), 2)),
                       std::vector<float>(op->range().size(), 2)) < 1e-5);
  }
}

TEST_CASE(
    "a complete scan's views weigh pi, however they repeat or crowd, and a wedge is left out") {
  const auto total = [](int views, const auto& degrees_of) {
    RayGeometry geometry;
    for (int k = 0; k < views; ++k) geometry.degrees.push_back(degrees_of(k));
    const std::vector<double> weights = geometry.view_weights();
    return std::accumulate(weights.begin(), weights.end(), 0.0) / std::numbers::pi;
  };
  CHECK(total(720, [](int k) { return 1.5 * k; }) == doctest::Approx(1));
  CHECK(total(1200, [](int k) { return 1.5 * (k % 120); }) == doctest::Approx(1));
  CHECK(total(660, [](int k) { return k < 600 ? 0.1 * k : 60 + 2.0 * (k - 600); }) ==
        doctest::Approx(1));
  CHECK(total(360, [](int k) { return 0.25 * k; }) == doctest::Approx(0.5).epsilon(0.01));
}

DEVICE_TEST("back-projection keeps the slices that a coarse detector's outer rows cover") {
  VolumeScan scan{{{8, 6, 6}, 1}, {{0, 45, 90, 135}, 9}, {2, 4}};
  const OperatorPtr stack = make_parallel_stack(device, scan);
  const std::vector<float> volume = estimate_of(*stack, forward_of(*stack, std::vector(288, 1.0F)));
  const auto slice = [&](std::ptrdiff_t z) {
    return std::vector(volume.begin() + 36 * z, volume.begin() + 36 * (z + 1));
  };
  for (const int z : {0, 1, 6, 7}) CHECK(relative_gap(slice(z), slice(3)) < 1e-5);
}

}  // namespace limn::test
