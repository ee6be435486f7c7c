// Benchmarks of the cone beam, and of fitting volumes. docs/performance.md gives the protocol.
#include <algorithm>
#include <numbers>
#include <random>

#include "bench/benchmarks.h"
#include "compute/cpu_device.h"
#include "config/input_config.h"
#include "core/stopwatch.h"
#include "limn/metrics.h"

namespace limn {
namespace {

// The scan of Zha et al., "R2-Gaussian", 2024, for a cube of any side.
struct CubeScan {
  int side;
  int views;

  [[nodiscard]] double source_distance() const { return 2.5 * side; }
  [[nodiscard]] double degrees(int view) const { return 90 + 360.0 * view / views; }
  [[nodiscard]] Domain volume() const { return {{side, side, side}, 1}; }
  [[nodiscard]] Domain projections() const {
    return {{views, std::int64_t{2} * side, std::int64_t{2} * side}, 1};
  }
  [[nodiscard]] std::string spec() const {
    return concat("conebeam:source_distance=", source_distance(), ",detector_distance=", side,
                  ",angles=", views, ",detectors=", 2 * side, ",rows=", 2 * side, ",size=", side,
                  ",slices=", side);
  }
};

// Sums a ray's exact lengths through cubic voxels, so that the data do not come from limn's own
// projector. Voxel i covers [i, i + 1).
double exact_ray_sum(const float* cube, int side, std::array<double, 3> start,
                     std::array<double, 3> direction) {
  double time = 0;
  double end = INFINITY;
  for (int axis = 0; axis < 3; ++axis) {
    if (direction[axis] == 0) direction[axis] = 1e-12;
    const double first = -start[axis] / direction[axis];
    const double second = (side - start[axis]) / direction[axis];
    time = std::max(time, std::min(first, second));
    end = std::min(end, std::max(first, second));
  }
  if (time >= end) return 0;
  int voxel[3];
  double leaves[3];
  for (int axis = 0; axis < 3; ++axis) {
    voxel[axis] = std::clamp(static_cast<int>(start[axis] + time * direction[axis]), 0, side - 1);
    leaves[axis] = (voxel[axis] + (direction[axis] > 0 ? 1 : 0) - start[axis]) / direction[axis];
  }
  double sum = 0;
  while (true) {
    const auto axis = std::ranges::min_element(leaves) - leaves;
    sum += (leaves[axis] - time) * cube[(voxel[2] * side + voxel[1]) * side + voxel[0]];
    time = leaves[axis];
    leaves[axis] += 1 / std::abs(direction[axis]);
    voxel[axis] += direction[axis] > 0 ? 1 : -1;
    if (voxel[axis] < 0 || voxel[axis] == side) break;
  }
  return sum * std::hypot(direction[0], direction[1], direction[2]);
}

Image measured_by(const CubeScan& scan, const Image& cube) {
  Image measured = Image::of(scan.projections(), 32);
  measured.values.resize(measured.shape.values());
  const int bins = 2 * scan.side;
  const double middle = scan.side / 2.0;
  const double far = scan.source_distance() + scan.side;
  CpuDevice().in_parallel(measured.shape.height, 1, [&](std::int64_t begin, std::int64_t end) {
    for (auto line = static_cast<int>(begin); line < end; ++line) {
      const double radians = scan.degrees(line / bins) * std::numbers::pi / 180;
      const double sine = std::sin(radians);
      const double cosine = std::cos(radians);
      for (int column = 0; column < bins; ++column) {
        const double across = column - (bins - 1) / 2.0;
        measured.values[measured.shape.index(column, line)] = static_cast<float>(
            exact_ray_sum(cube.values.data(), scan.side,
                          {middle + scan.source_distance() * sine,
                           middle + scan.source_distance() * cosine, middle},
                          {across * cosine - far * sine, -across * sine - far * cosine,
                           line % bins - (bins - 1) / 2.0}));
      }
    }
  });
  constexpr double kPhotons = 1e5;
  const double largest = std::ranges::max(measured.values);
  const std::int64_t view_values = std::int64_t{bins} * bins;
  CpuDevice().in_parallel(scan.views, 1, [&](std::int64_t view, std::int64_t /*end*/) {
    std::seed_seq seed{scan.views, static_cast<int>(view)};
    std::mt19937 engine(seed);
    std::normal_distribution<double> read_noise(0, 10);
    for (float& value : std::span(measured.values).subspan(view * view_values, view_values)) {
      const double counts =
          std::poisson_distribution<int>(kPhotons * std::exp(-value / largest))(engine) +
          read_noise(engine);
      value = static_cast<float>(std::max(-largest * std::log(counts / kPhotons), 0.0));
    }
  });
  for (int view = 0; view < scan.views; ++view)
    measured.view_degrees.push_back(static_cast<float>(scan.degrees(view)));
  return measured;
}

// The time runs from making the trainer to the last step, so it counts the first guess and the
// search for the operator's gain.
void time_volume_fit(const Bench& bench, const std::string& work, const Image& given,
                     const Config& config, const Image& truth) {
  const MemoryGauge gauge(bench.device);
  Image copy = given;
  const Stopwatch clock;
  Trainer trainer(bench.device, std::move(copy), config);
  trainer.finish();
  const double seconds = clock.seconds();
  const double bytes = gauge.bytes();
  const double decibels = psnr_against(truth, trainer.render());
  bench.report(
      work, bench.device,
      {{"psnr", decibels},
       {"seconds", seconds},
       {"training_seconds", trainer.seconds()},
       {"bytes", bytes}},
      concat(fixed(decibels, 2), " dB in ", readable_seconds(seconds), ", of which training ",
             readable_seconds(trainer.seconds()), bytes > 0 ? ", " + readable_bytes(bytes) : ""));
}

Config config_for_scan(const Bench& bench, const CubeScan& scan, const Image& measured,
                       std::string_view model) {
  return config_for_input(measured, [&](Config defaults) {
    if (!model.empty()) defaults.parse("model.otype", model);
    return bench.options.changes.applied_to(defaults.parse("operator", scan.spec()));
  });
}

// A GPU loads each kernel on its first use, so a tiny fit goes before the timed ones.
void load_scan_kernels(const Bench& bench) {
  if (!bench.device.is_cuda()) return;
  const CubeScan scan{16, 8};
  Image cube = Image::of(scan.volume(), 32);
  cube.values.assign(cube.shape.values(), 1);
  const Image measured = measured_by(scan, cube);
  Trainer(bench.device, measured, config_for_scan(bench, scan, measured, "field")).finish();
}

void time_scan(const Bench& bench, const Image& cube, int views, std::string_view model) {
  const CubeScan scan{cube.shape.width, views};
  const Image measured = measured_by(scan, cube);
  const Config config = config_for_scan(bench, scan, measured, model);
  time_volume_fit(bench, concat("Bonsai, ", views, " views, ", config.model().component().otype),
                  measured, config, cube);
}

// The protocol scans Bonsai about its file's y.
Image load_bonsai() {
  const Image file = load_image(bonsai_path());
  const int side = file.shape.width;
  if (file.domain() != CubeScan{side, 1}.volume())
    throw Error(bonsai_path().string(), " is not a grey cube");
  Image cube = file;
  for (int line = 0; line < file.shape.height; ++line) {
    std::copy_n(&file.values[file.shape.index(0, line % side * side + line / side)], side,
                &cube.values[file.shape.index(0, line)]);
  }
  return cube;
}

}  // namespace

Path bonsai_path() { return optional_data("volume/bonsai.nrrd"); }

void bench_cone(const Bench& bench) {
  // The second has ten times the voxels.
  for (const CubeScan scan : {CubeScan{256, 50}, {552, 50}}) {
    if (scan.side > 256 && !bench.device.is_cuda()) continue;
    Settings settings = Config().parse("operator", scan.spec()).operator_settings();
    resolve_for_picture(settings, scan.volume());
    const OperatorPtr cone = make_operator(bench.device, settings, scan.volume());
    Buffer<float> volume = bench.random_buffer(cone->domain().size(), 0, 1, 1);
    Buffer<float> views(bench.device, cone->range().size());
    Buffer<float> back_projection(bench.device, volume.size());
    bench.time_both_ways(
        concat("cone beam, ", scan.side, "^3, ", scan.views, " views"),
        [&] {
          cone->forward({volume.data(), views.data()});
        },
        [&] {
          cone->transpose({views.data(), back_projection.data()});
        });
  }
}

void bench_scans(const Bench& bench) {
  load_scan_kernels(bench);
  const Image cube = load_bonsai();
  for (const int views : {25, 50, 75}) time_scan(bench, cube, views, "");
}

void bench_volume_fields(const Bench& bench) {
  constexpr int kParameters = 1 << 18;
  load_scan_kernels(bench);
  const Image cube = load_bonsai();
  time_volume_fit(bench, concat("Bonsai as a field of ", kParameters, " parameters"), cube,
                  sized_to_parameters(config_for_input(cube, bench.options.changes), cube.domain(),
                                      kParameters),
                  cube);
  time_scan(bench, cube, 50, "field");
}

// The detector has as many bins across as the volume has voxels. The scan is that of a ball.
void bench_large_scan(const Bench& bench) {
  constexpr int kViews = 360;
  constexpr int kSteps = 3;
  load_scan_kernels(bench);
  for (const int side : {256, 552, 1024}) {
    Image measured = Image::of({{kViews, side, side}, 1}, 32);
    std::vector<float> view;
    for (int i = 0; i < side * side; ++i) {
      const int row = i / side;
      const double off_axis = std::hypot(i % side - (side - 1) / 2.0, row - (side - 1) / 2.0);
      view.push_back(static_cast<float>(
          2 * std::sqrt(std::max(0.16 * side * side - off_axis * off_axis, 0.0))));
    }
    measured.values.reserve(measured.shape.values());
    for (int i = 0; i < kViews; ++i)
      measured.values.insert(measured.values.end(), view.begin(), view.end());
    const Config config = config_for_input(measured, [&](Config defaults) {
      return defaults.parse("operator", concat("conebeam:source_distance=", 2.5 * side))
          .set("train.steps", kSteps);
    });
    const MemoryGauge gauge(bench.device);
    Trainer trainer(bench.device, std::move(measured), config);
    trainer.finish();
    const double seconds = trainer.seconds() / kSteps;
    bench.report(concat(side, "^3 voxels from ", kViews, " views"), bench.device,
                 {{"step_seconds", seconds}, {"bytes", gauge.bytes()}},
                 concat(readable_seconds(seconds), " a step, ", readable_bytes(gauge.bytes())));
  }
}

}  // namespace limn
