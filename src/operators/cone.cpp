// The cone beam as an operator, with FDK. cone_math.h describes the projector.
#include "compute/for_each.h"
#include "operators/cone_kernels.h"
#include "operators/ramp_preconditioner.h"
#include "operators/ray_redundancy.h"
#include "operators/ray_views.h"
#include "operators/volume_rays.h"

namespace limn {
namespace {

// In doubles, because a far source would cost a float its last digits.
ConeRays cone_rays_at(const VolumeScan& scan, double degrees, int column) {
  const RayGeometry& geometry = scan.geometry;
  const Shape slice = scan.volume.slice();
  const double cosine = std::cos(degrees * kRadiansPerDegree);
  const double sine = std::sin(degrees * kRadiansPerDegree);
  const double to_detector = geometry.source_distance + geometry.detector_distance;
  const double tangent = (column - geometry.axis()) * geometry.spacing / to_detector;
  std::array source{(slice.width - 1) / 2.0 + geometry.source_distance * sine,
                    (slice.height - 1) / 2.0 + geometry.source_distance * cosine};
  std::array direction{tangent * cosine - sine, -tangent * sine - cosine};
  const bool is_steep = std::abs(direction[1]) > std::abs(direction[0]);
  if (!is_steep) {
    std::swap(source[0], source[1]);
    std::swap(direction[0], direction[1]);
  }
  const double slope = direction[0] / direction[1];
  const double pitch_per_line = scan.rows.spacing / to_detector / direction[1];
  return {static_cast<float>(source[0] - source[1] * slope), static_cast<float>(slope),
          static_cast<float>(-source[1] * pitch_per_line), static_cast<float>(pitch_per_line),
          is_steep};
}

class ConeBeam final : public LinearOperator {
 public:
  ConeBeam(Device& device, const VolumeScan& scan, bool runs_by_threads)
      : LinearOperator(device, Space::of_domain(scan.volume), Space::of_domain(scan.projections())),
        scan_(scan),
        channels_(scan.volume.channels),
        by_threads_(runs_by_threads),
        preconditioner_(device, scan.volume, scan.geometry, scan.rows.count),
        fans_(device),
        rays_(device),
        voxels_(device),
        lines_(device) {
    std::vector<FanView> fans;
    std::vector<ConeRays> rays;
    for (const double degrees : scan.geometry.degrees) {
      fans.push_back(view_at<FanView>(degrees, scan.geometry, scan.volume.slice()));
      for (int column = 0; column < scan.geometry.detectors; ++column)
        rays.push_back(cone_rays_at(scan, degrees, column));
    }
    fans_ = {device, fans};
    rays_ = {device, rays};
  }

  void forward(const Batch& batch) override {
    for (std::int64_t plane = 0; plane < batch.count * channels_; ++plane) {
      ConePass pass = whole_pass();
      for (int view = 0; view < scan_.views(); view += pass.views) {
        begin_views(pass, view);
        for (int top = 0; top < pass.height; top += pass.count) {
          begin_slab(pass, top);
          transpose_with<load_slab>({pass.voxels.length, pass.width}, pass.count, pass,
                                    batch.in + start_of(plane, domain()));
          project(pass);
        }
        transpose_with<store_views>({pass.columns, pass.lines.length}, pass.views, pass,
                                    batch.out + start_of(plane, range()) + view * view_values());
      }
    }
  }

  void transpose(const Batch& batch) override {
    for (std::int64_t plane = 0; plane < batch.count * channels_; ++plane) {
      back(batch.out + start_of(plane, domain()), false, [&](const ConePass& pass, int view) {
        transpose_with<load_views>({pass.lines.length, pass.columns}, pass.views, pass,
                                   batch.in + start_of(plane, range()) + view * view_values());
        return pass;
      });
    }
  }

  // Feldkamp, Davis and Kress, "Practical Cone-Beam Algorithm", 1984. Each row of the detector is
  // filtered as a fan's sinogram is, and then back-projected along the cone.
  void estimate(const float* y, float* x) override {
    const RayGeometry& geometry = scan_.geometry;
    if (std::optional<RayRedundancy> redundancy = RayRedundancy::of(geometry)) {
      VolumeScan wide = scan_;
      wide.geometry = redundancy->widened;
      return ConeBeam(device(), wide, by_threads_)
          .fdk(y, geometry.detectors, redundancy->first_bin, redundancy->weights, x);
    }
    std::vector<float> weights;
    for (const double weight : geometry.view_weights())
      weights.insert(weights.end(), geometry.detectors, static_cast<float>(weight));
    fdk(y, geometry.detectors, 0, weights, x);
  }

  const float* precondition(const float* y) override { return preconditioner_.apply(y); }

 private:
  void fdk(const float* y, int columns, int first_column, const std::vector<float>& ray_weights,
           float* x) {
    const RayGeometry& geometry = scan_.geometry;
    const Buffer<float> of_rays(device(), ray_weights);
    const Buffer<float> taps(device(), ramp_taps(geometry));
    Buffer<float> filtered_lines(device());
    const double to_detector = geometry.source_distance + geometry.detector_distance;
    for (int c = 0; c < channels_; ++c) {
      back(x + c, true, [&](const ConePass& pass, int view) {
        const FdkWeights weights{of_rays.data() + std::int64_t{view} * columns, first_column,
                                 static_cast<float>(geometry.spacing / to_detector),
                                 static_cast<float>(scan_.rows.spacing / to_detector)};
        transpose_with<weigh_views>(
            {pass.lines.length, columns}, pass.views, pass, weights,
            y + c + std::int64_t{view} * scan_.rows.count * columns * channels_);
        ConePass filtered = pass;
        filtered_lines.resize(lines_.size());
        filtered.lines.values = filtered_lines.data();
        filter(pass, taps.data(), filtered);
        return filtered;
      });
    }
    device().finish();
  }

  // Back-projects one channel. `load(pass, view)` fills the views of a pass, and returns the pass
  // that holds them.
  template <typename Load>
  void back(float* volume, bool is_fdk, Load load) {
    ConePass pass = whole_pass();
    for (int top = 0; top < pass.height; top += pass.count) {
      begin_slab(pass, top);
      for (int view = 0; view < scan_.views(); view += pass.views) {
        begin_views(pass, view);
        back_project(load(pass, view), is_fdk);
      }
      transpose_with<store_slab>({pass.width, pass.voxels.length}, pass.count, pass, volume);
    }
  }

  [[nodiscard]] ConePass whole_pass() const {
    const Shape slice = scan_.volume.slice();
    const RayGeometry& geometry = scan_.geometry;
    ConePass pass{};
    pass.width = slice.width;
    pass.height = slice.height;
    pass.columns = geometry.detectors;
    pass.footprint = static_cast<float>(geometry.footprint(slice));
    pass.middle_z = static_cast<float>(scan_.volume.depth() - 1) / 2;
    pass.middle_row = static_cast<float>(scan_.rows.middle());
    pass.pitch_at_axis =
        static_cast<float>(scan_.rows.spacing * spacing_at_axis(geometry) / geometry.spacing);
    return pass;
  }

  // These two turn a pass to its next part, whose copy is then all zeros.
  void begin_slab(ConePass& pass, int top) {
    const int depth = scan_.volume.depth();
    pass.top = top;
    pass.count = scan_.in_part(pass.height - top, std::int64_t{pass.width} * depth);
    constexpr int kPadding = PaddedLines::kPadding;
    pass.voxels = zeroed(voxels_, (pass.count + kPadding) * (pass.width + kPadding), depth);
  }
  void begin_views(ConePass& pass, int first) {
    pass.views = scan_.in_part(scan_.views() - first, view_values() / channels_);
    pass.fans = fans_.data() + first;
    pass.rays = rays_.data() + std::int64_t{first} * pass.columns;
    pass.lines =
        zeroed(lines_, pass.views * (pass.columns + PaddedLines::kPadding), scan_.rows.count);
  }
  static PaddedLines zeroed(Buffer<float>& memory, int lines, int length) {
    memory.resize(PaddedLines{nullptr, lines, length}.plane_size());
    memory.zero();
    return {memory.data(), lines, length};
  }

  [[nodiscard]] std::int64_t view_values() const { return range().size() / scan_.views(); }
  // Where a plane, which is one channel of one array, starts in a batch.
  [[nodiscard]] std::int64_t start_of(std::int64_t plane, const Space& space) const {
    return plane / channels_ * space.size() + plane % channels_;
  }
  template <auto kCopy, typename... Arguments>
  void transpose_with(Transposition order, int layers, const ConePass& pass,
                      Arguments... arguments) {
    for_each<kCopy>(device(), order.threads(layers), order, pass, channels_, arguments...);
  }

  // Calls `body(set, begin, end)` on the CPU's threads, for runs of neighbouring lines.
  template <typename Body>
  void on_cpu(int lines, Body body) {
    constexpr int kLinesInRun = 64;
    CpuDevice& cpu = CpuDevice::of(device());
    cpu.in_parallel(lines, kLinesInRun, [&](std::int64_t begin, std::int64_t end) {
      with_vector_set(cpu.vectors(),
                      [&](auto set) { body(set, static_cast<int>(begin), static_cast<int>(end)); });
    });
  }

  void project(const ConePass& pass) {
    const int lines = pass.views * pass.columns;
    if (by_threads_) {
      return for_each_wide<project_cone_rays>(
          device(), std::int64_t{lines} * threads_on_line(pass.lines.length, kRaysPerThread), pass);
    }
    on_cpu(lines, [&](auto set, int begin, int end) {
      std::vector<float> blended(pass.voxels.length + PaddedLines::kPadding);
      for (int line = begin; line < end; ++line)
        ConeSimd<set()>::project(pass, line / pass.columns, line % pass.columns, &blended[1]);
    });
  }

  void back_project(const ConePass& pass, bool is_fdk) {
    const int lines = pass.count * pass.width;
    if (by_threads_ && is_fdk)
      return for_each<back_project_for_fdk>(device(), std::int64_t{lines} * pass.voxels.length,
                                            pass);
    if (by_threads_)
      return for_each_wide<back_project_tile>(device(), ConeTile::threads(pass), pass);
    on_cpu(lines, [&](auto set, int begin, int end) {
      for (int line = begin; line < end; ++line)
        ConeSimd<set()>::back_project(pass, line % pass.width, pass.top + line / pass.width,
                                      is_fdk);
    });
  }

  void filter(const ConePass& pass, const float* taps, const ConePass& filtered) {
    const int lines = pass.views * pass.columns;
    if (by_threads_) {
      return for_each<filter_cone_value>(device(), std::int64_t{lines} * pass.lines.length, pass,
                                         taps, filtered);
    }
    on_cpu(lines, [&](auto set, int begin, int end) {
      for (int line = begin; line < end; ++line) {
        const int view = line / pass.columns;
        const int column = line % pass.columns;
        ConeSimd<set()>::filter(pass, taps, view, column, filtered.detector_line(view, column));
      }
    });
  }

  VolumeScan scan_;
  int channels_;
  bool by_threads_;
  RampPreconditioner preconditioner_;
  Buffer<FanView> fans_;
  Buffer<ConeRays> rays_;
  Buffer<float> voxels_;
  Buffer<float> lines_;
};

}  // namespace

OperatorPtr make_cone_beam(Device& device, const VolumeScan& scan, bool runs_by_threads) {
  // A voxel near the source covers the most rows.
  const RayGeometry& geometry = scan.geometry;
  constexpr int kMaxFootprintRows = 4096;
  if (geometry.footprint(scan.volume.slice()) * geometry.spacing / scan.rows.spacing >
      kMaxFootprintRows)
    throw UsageError("a voxel would cover thousands of rows; raise row_spacing");
  return std::make_shared<ConeBeam>(device, scan, runs_by_threads || device.is_cuda());
}

}  // namespace limn
