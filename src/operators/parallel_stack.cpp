// The parallel beam through a volume. Each row of the detector sees one plane, so this interpolates
// those planes from the slices, and hands them to the ray transform of pictures.
#include "compute/for_each.h"
#include "operators/ramp_preconditioner.h"
#include "operators/volume_rays.h"

namespace limn {
namespace {

// Some neighbouring rows of the detector. The pointers are into the device's memory.
struct RowPart {
  std::int64_t plane_values;
  int depth;
  Shape view;  // the detector's columns and rows
  int views;
  float first_height;  // the z of row 0, where slices lie at whole numbers
  float spacing;
  int first = 0;
  int count = 0;
  float* planes = nullptr;     // one for each of these rows
  float* sinograms = nullptr;  // likewise

  // The weight of a row in a slice, for a triangle that reaches this far to each side.
  [[nodiscard]] LIMN_HOST_DEVICE float weight(int row, float z, float reach) const {
    return max(1 - abs(height(row) - z) / reach, 0.0F);
  }
  [[nodiscard]] LIMN_HOST_DEVICE float height(int row) const {
    return multiply_add(static_cast<float>(row), spacing, first_height);
  }
  // Where a value of `sinograms` lies among the projections.
  [[nodiscard]] LIMN_HOST_DEVICE std::int64_t in_projections(std::int64_t index) const {
    const std::int64_t line = index / view.index(0, 1);
    return line % views * view.values() + view.index(0, first + static_cast<int>(line / views)) +
           index % view.index(0, 1);
  }
};

LIMN_HOST_DEVICE void sample_plane(std::int64_t index, RowPart part, const float* volume) {
  const int row = part.first + static_cast<int>(index / part.plane_values);
  const int below = split_at_floor(clamp(part.height(row), -2, kMaxVolumeSide)).whole;
  float sum = 0;
  for (int z = max(below, 0); z <= min(below + 1, part.depth - 1); ++z) {
    if (const float weight = part.weight(row, static_cast<float>(z), 1); weight > 0)
      sum += weight * volume[z * part.plane_values + index % part.plane_values];
  }
  part.planes[index] = sum;
}

// How far a row reaches to each side in z. A slice that lies up to `margin` past the first or the
// last row counts as level with it.
struct RowSpread {
  float reach;
  float margin;
};

// `index` counts from the start of slice `first_slice`.
LIMN_HOST_DEVICE void add_planes(std::int64_t index, RowPart part, int first_slice,
                                 RowSpread spread, float* volume) {
  const int slice = first_slice + static_cast<int>(index / part.plane_values);
  const auto own = static_cast<float>(slice);
  const float nearest = clamp(own, part.height(0), part.height(part.view.height - 1));
  const float z = abs(nearest - own) <= spread.margin ? nearest : own;
  const float reach = spread.reach;
  const auto row_at = [&](float offset) {
    const float row = (z + offset - part.first_height) / part.spacing;
    return split_at_floor(clamp(row, -2, kMaxVolumeSide)).whole;
  };
  float sum = 0;
  const int last = min(row_at(reach) + 1, part.first + part.count - 1);
  for (int row = max(row_at(-reach), part.first); row <= last; ++row) {
    if (const float weight = part.weight(row, z, reach); weight > 0)
      sum +=
          weight * part.planes[(row - part.first) * part.plane_values + index % part.plane_values];
  }
  volume[first_slice * part.plane_values + index] += sum;
}

LIMN_HOST_DEVICE void put_sinograms(std::int64_t index, RowPart part, float* projections) {
  projections[part.in_projections(index)] = part.sinograms[index];
}

LIMN_HOST_DEVICE void take_sinograms(std::int64_t index, RowPart part, const float* projections) {
  part.sinograms[index] = projections[part.in_projections(index)];
}

class ParallelStack final : public LinearOperator {
 public:
  ParallelStack(Device& device, const VolumeScan& scan)
      : LinearOperator(device, Space::of_domain(scan.volume), Space::of_domain(scan.projections())),
        scan_(scan),
        of_plane_(make_ray_transform(device, scan.volume.slice(), scan.geometry)),
        preconditioner_(device, scan.volume, scan.geometry, scan.rows.count),
        planes_(device),
        sinograms_(device) {}

  void forward(const Batch& batch) override {
    for (std::int64_t i = 0; i < batch.count; ++i) {
      in_parts([&](const RowPart& part) {
        for_each<sample_plane>(device(), std::ssize(planes_), part, batch.in + i * domain().size());
        of_plane_->forward({part.planes, part.sinograms, part.count});
        for_each<put_sinograms>(device(), std::ssize(sinograms_), part,
                                batch.out + i * range().size());
      });
    }
  }

  void transpose(const Batch& batch) override {
    for (std::int64_t i = 0; i < batch.count; ++i) {
      back(batch.in + i * range().size(), batch.out + i * domain().size(), {1, 0},
           [&](const RowPart& part) {
             of_plane_->transpose({part.sinograms, part.planes, part.count});
           });
    }
  }

  // Each slice is interpolated between the planes on either side of it.
  void estimate(const float* y, float* x) override {
    const auto spacing = static_cast<float>(scan_.rows.spacing);
    back(y, x, {spacing, spacing / 2}, [&](const RowPart& part) {
      for (int row = 0; row < part.count; ++row) {
        of_plane_->estimate(part.sinograms + row * of_plane_->range().size(),
                            part.planes + row * part.plane_values);
      }
    });
  }

  const float* precondition(const float* y) override { return preconditioner_.apply(y); }

 private:
  template <typename Work>
  void in_parts(Work work) {
    const DetectorRows& rows = scan_.rows;
    const int depth = scan_.volume.depth();
    RowPart part{of_plane_->domain().size(),
                 depth,
                 scan_.projections().slice(),
                 scan_.views(),
                 static_cast<float>((depth - 1) / 2.0 - rows.middle() * rows.spacing),
                 static_cast<float>(rows.spacing)};
    const int max_rows =
        scan_.in_part(rows.count, 2 * part.plane_values + of_plane_->range().size());
    for (; part.first < rows.count; part.first += max_rows) {
      part.count = min(max_rows, rows.count - part.first);
      planes_.resize(part.count * part.plane_values);
      sinograms_.resize(part.count * of_plane_->range().size());
      part.planes = planes_.data();
      part.sinograms = sinograms_.data();
      work(part);
    }
  }

  template <typename ToPlanes>
  void back(const float* projections, float* volume, RowSpread spread, ToPlanes to_planes) {
    device().zero(volume, domain().size() * sizeof(float));
    in_parts([&](const RowPart& part) {
      for_each<take_sinograms>(device(), std::ssize(sinograms_), part, projections);
      to_planes(part);
      const auto slice_at = [&](float z) {
        return static_cast<int>(clamp(z, 0, static_cast<float>(part.depth)));
      };
      const int first = slice_at(part.height(part.first) - spread.reach);
      const int end = slice_at(part.height(part.first + part.count - 1) + spread.reach + 1);
      for_each<add_planes>(device(), (end - first) * part.plane_values, part, first, spread,
                           volume);
    });
  }

  VolumeScan scan_;
  OperatorPtr of_plane_;
  RampPreconditioner preconditioner_;
  Buffer<float> planes_;
  Buffer<float> sinograms_;
};

}  // namespace

OperatorPtr make_parallel_stack(Device& device, const VolumeScan& scan) {
  return std::make_shared<ParallelStack>(device, scan);
}

}  // namespace limn
