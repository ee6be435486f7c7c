// The cone beam as an operator, with FDK. cone_math.h describes the projector.
#include "compute/for_each.h"
#include "operators/cone_math.h"
#include "operators/ramp_preconditioner.h"
#include "operators/ray_redundancy.h"
#include "operators/ray_views.h"
#include "operators/volume_rays.h"

namespace limn {
namespace {

// A copy to or from the kernels' layout takes this many neighbours along x at once. They share a
// line of the cache, and neighbouring threads take the next z or the next row.
constexpr int kConeTile = 16;

// One tile of such a copy.
struct ConeTile {
  int along;  // its z, or its row of the detector
  int left;
  int end;
  int layer;  // its row of the slab, or its view

  LIMN_HOST_DEVICE static ConeTile at(std::int64_t index, int length, int width) {
    const auto tile = static_cast<int>(index) / length;
    const int tiles = divide_up(width, kConeTile);
    const int left = tile % tiles * kConeTile;
    return {static_cast<int>(index) % length, left, min(left + kConeTile, width), tile / tiles};
  }
  static std::int64_t count(int length, int width, int layers) {
    return std::int64_t{length} * divide_up(width, kConeTile) * layers;
  }
};

// `volume` points at the channel's first value. It is read if it is const, and otherwise written.
template <typename Value>
LIMN_HOST_DEVICE void copy_slab(std::int64_t index, ConePass pass, int channels, Value* volume) {
  const ConeTile tile = ConeTile::at(index, pass.voxels.length, pass.width);
  Value* row = volume + (std::int64_t{tile.along} * pass.height + pass.top + tile.layer) *
                            pass.width * channels;
  for (int x = tile.left; x < tile.end; ++x) {
    float& own = pass.voxel_line(x, tile.layer)[tile.along];
    if constexpr (std::is_const_v<Value>) {
      own = row[x * channels];
    } else {
      row[x * channels] = own;
    }
  }
}

// The same for the views of a pass, with each ray's step() as a factor.
template <typename Value>
LIMN_HOST_DEVICE void copy_views(std::int64_t index, ConePass pass, int channels, Value* views) {
  const ConeTile tile = ConeTile::at(index, pass.lines.length, pass.columns);
  Value* row =
      views + (std::int64_t{tile.layer} * pass.lines.length + tile.along) * pass.columns * channels;
  for (int column = tile.left; column < tile.end; ++column) {
    float& own = pass.detector_line(tile.layer, column)[tile.along];
    const float step = pass.step(pass.rays[tile.layer * pass.columns + column], tile.along);
    if constexpr (std::is_const_v<Value>) {
      own = step * row[column * channels];
    } else {
      row[column * channels] = step * own;
    }
  }
}

// The first stage of FDK. The real detector may be a part of that of the pass.
struct FdkWeights {
  const float* of_rays;  // one for each view and real column
  int columns;
  int first_column;
  float tangent_per_column;
  float tangent_per_row;
};

LIMN_HOST_DEVICE void weigh_views(std::int64_t index, ConePass pass, int channels,
                                  FdkWeights weights, const float* views) {
  const ConeTile tile = ConeTile::at(index, pass.lines.length, weights.columns);
  const float* row = views + (std::int64_t{tile.layer} * pass.lines.length + tile.along) *
                                 weights.columns * channels;
  const float up = (static_cast<float>(tile.along) - pass.middle_row) * weights.tangent_per_row;
  for (int real = tile.left; real < tile.end; ++real) {
    const int column = weights.first_column + real;
    const float across =
        (static_cast<float>(column) - pass.fans->axis_bin) * weights.tangent_per_column;
    pass.detector_line(tile.layer, column)[tile.along] =
        row[real * channels] * weights.of_rays[tile.layer * weights.columns + real] /
        sqrt(1 + across * across + up * up);
  }
}

// The GPU's three kernels. Each thread computes one value.

LIMN_HOST_DEVICE void project_cone_ray(std::int64_t index, ConePass pass) {
  const int row = static_cast<int>(index) % pass.lines.length;
  const int line = static_cast<int>(index) / pass.lines.length;
  const ConeRays rays = pass.rays[line];
  float sum = 0;
  pass.walk(rays, [&](const ConeCrossing& at) {
    const float z = pass.height_of(static_cast<float>(row), at.pitch);
    const float left = pass.voxels.interpolate(at.left, z);
    sum += left + at.fraction * (pass.voxels.interpolate(at.right, z) - left);
  });
  pass.detector_line(line / pass.columns, line % pass.columns)[row] += sum;
}

LIMN_HOST_DEVICE void back_project_voxel(std::int64_t index, ConePass pass, bool is_fdk) {
  const int z = static_cast<int>(index) % pass.voxels.length;
  const int line = static_cast<int>(index) / pass.voxels.length;
  const int x = line % pass.width;
  const int y = pass.top + line / pass.width;
  float sum = 0;
  if (is_fdk) {
    sum = pass.fdk(x, y, static_cast<float>(z));
  } else {
    pass.visit_rays(x, y, [&](float weight, const float* rows, float pitch) {
      sum += weight * pass.gather_rows(rows, pitch, static_cast<float>(z));
    });
  }
  pass.voxel_line(x, y - pass.top)[z] += sum;
}

LIMN_HOST_DEVICE void filter_cone_value(std::int64_t index, ConePass pass, const float* taps,
                                        ConePass filtered) {
  const int row = static_cast<int>(index) % pass.lines.length;
  const int line = static_cast<int>(index) / pass.lines.length;
  const int view = line / pass.columns;
  const int column = line % pass.columns;
  filtered.detector_line(view, column)[row] =
      pass.filter(taps, view, column, [&](const float* from) { return from[row]; });
}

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
          for_each<copy_slab<const float>>(device(), slab_tiles(pass), pass, channels_,
                                           batch.in + start_of(plane, domain()));
          project(pass);
        }
        for_each<copy_views<float>>(device(), view_tiles(pass, pass.columns), pass, channels_,
                                    batch.out + start_of(plane, range()) + view * view_values());
      }
    }
  }

  void transpose(const Batch& batch) override {
    for (std::int64_t plane = 0; plane < batch.count * channels_; ++plane) {
      back(batch.out + start_of(plane, domain()), false, [&](const ConePass& pass, int view) {
        for_each<copy_views<const float>>(
            device(), view_tiles(pass, pass.columns), pass, channels_,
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
        const FdkWeights weights{of_rays.data() + std::int64_t{view} * columns, columns,
                                 first_column, static_cast<float>(geometry.spacing / to_detector),
                                 static_cast<float>(scan_.rows.spacing / to_detector)};
        for_each<weigh_views>(device(), view_tiles(pass, columns), pass, channels_, weights,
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
      for_each<copy_slab<float>>(device(), slab_tiles(pass), pass, channels_, volume);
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
  static std::int64_t slab_tiles(const ConePass& pass) {
    return ConeTile::count(pass.voxels.length, pass.width, pass.count);
  }
  static std::int64_t view_tiles(const ConePass& pass, int columns) {
    return ConeTile::count(pass.lines.length, columns, pass.views);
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
    if (by_threads_)
      return for_each<project_cone_ray>(device(), std::int64_t{lines} * pass.lines.length, pass);
    on_cpu(lines, [&](auto set, int begin, int end) {
      std::vector<float> blended(pass.voxels.length + PaddedLines::kPadding);
      for (int line = begin; line < end; ++line)
        ConeSimd<set()>::project(pass, line / pass.columns, line % pass.columns, &blended[1]);
    });
  }

  void back_project(const ConePass& pass, bool is_fdk) {
    const int lines = pass.count * pass.width;
    if (by_threads_) {
      return for_each<back_project_voxel>(device(), std::int64_t{lines} * pass.voxels.length, pass,
                                          is_fdk);
    }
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
