// The two ray transforms behind make_volume_ray_transform(), which checks their arguments.
#pragma once

#include "limn/operators.h"

namespace limn {

struct VolumeScan {
  Domain volume;
  RayGeometry geometry;
  DetectorRows rows;
  // Work goes in parts of at most about this many values, which bounds the scratch memory. Each
  // part of the views is paired with each of the volume, so a large volume gets larger parts.
  std::int64_t max_part_values = max<std::int64_t>(volume.shape().pixels() / 8, 1 << 25);

  [[nodiscard]] int views() const { return static_cast<int>(geometry.degrees.size()); }
  [[nodiscard]] Domain projections() const {
    return {{views(), rows.count, geometry.detectors}, volume.channels, volume.kind};
  }
  // How many of `count` items, each of that many values, make a part.
  [[nodiscard]] int in_part(int count, std::int64_t values) const {
    return static_cast<int>(clamp(max_part_values / values, 1, count));
  }
};

OperatorPtr make_parallel_stack(Device& device, const VolumeScan& scan);
// With `runs_by_threads`, the CPU runs the GPU's kernels in place of its own, which tests them.
OperatorPtr make_cone_beam(Device& device, const VolumeScan& scan, bool runs_by_threads = false);

}  // namespace limn
