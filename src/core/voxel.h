// Positions in a volume, and its values between the voxels.
#pragma once

#include "limn/domain.h"

namespace limn {

struct Voxel {
  int x;
  int y;
  int z;

  // The voxel with that index, in a volume of such slices.
  LIMN_HOST_DEVICE static Voxel at(std::int64_t index, const Shape& slice) {
    const int row = static_cast<int>(index) / slice.width;
    return {static_cast<int>(index) % slice.width, row % slice.height, row / slice.height};
  }
};

// A volume's values in a device's memory. Voxel (i, j, k) covers [i, i + 1) along x, and so on.
struct VoxelGrid {
  const float* values;
  Shape slice;
  int depth;

  static VoxelGrid of(const float* values, const Domain& domain) {
    return {values, domain.slice(), domain.depth()};
  }

  // One channel by trilinear interpolation. Past the outer centres it is that of the nearest voxel.
  [[nodiscard]] LIMN_HOST_DEVICE float at(float x, float y, float z, int channel = 0) const {
    const auto split = [](float position, int side) {
      const float within = clamp(position - 0.5F, 0, static_cast<float>(side - 1));
      const auto whole = static_cast<int>(within);
      return Split{whole, within - static_cast<float>(whole)};
    };
    const Split column = split(x, slice.width);
    const Split row = split(y, slice.height);
    const Split layer = split(z, depth);
    const auto mix = [](const float* first, Split place, std::int64_t stride, auto read) {
      const float low = read(first);
      return place.fraction > 0 ? low + place.fraction * (read(first + stride) - low) : low;
    };
    const auto in_row = [&](const float* first) {
      return mix(first, column, slice.channels, [](const float* value) { return *value; });
    };
    return mix(
        values + layer.whole * slice.values() + slice.index(column.whole, row.whole) + channel,
        layer, slice.values(),
        [&](const float* first) { return mix(first, row, slice.index(0, 1), in_row); });
  }
};

// A kernel that interpolates every channel at one of `points`, which hold x, y and z.
LIMN_HOST_DEVICE void interpolate_voxels(std::int64_t i, VoxelGrid grid, const float* points,
                                         float* values) {
  for (int c = 0; c < grid.slice.channels; ++c)
    values[i * grid.slice.channels + c] =
        grid.at(points[3 * i], points[3 * i + 1], points[3 * i + 2], c);
}

// A regular grid of points in a volume. Its first axis is the fastest.
struct PointGrid {
  int counts[3];
  int axes[3];  // the volume's axis that each of its own runs along
  float first[3];
  float pitches[3];

  [[nodiscard]] std::int64_t size() const {
    return std::int64_t{counts[0]} * counts[1] * counts[2];
  }
  [[nodiscard]] VoxelGrid holding(const float* values, int channels) const {
    return {values, {counts[0], counts[1], channels}, counts[2]};
  }
};

// A kernel that lists the grid's points from number `first` on.
LIMN_HOST_DEVICE void list_grid_point(std::int64_t i, PointGrid grid, std::int64_t first,
                                      float* points) {
  const Voxel at = Voxel::at(first + i, {grid.counts[0], grid.counts[1], 1});
  const int steps[] = {at.x, at.y, at.z};
  LIMN_UNROLL
  for (int k = 0; k < 3; ++k)
    points[3 * i + grid.axes[k]] = grid.first[k] + grid.pitches[k] * static_cast<float>(steps[k]);
}

}  // namespace limn
