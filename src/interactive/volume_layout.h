// Where the slices of a volume lie in the square picture that shows it.
#pragma once

#include <algorithm>

#include "limn/image.h"

namespace limn {

// A dark grey, in the packing of pack_color().
inline constexpr std::uint32_t kVolumeBackground = 0xff241f1c;

// The square has four cells. The first three hold the slices across z, x and y, and the last the
// view from outside. Positions in it are fractions of its side.
struct VolumeLayout {
  static constexpr int kOutsideCell = 3;

  std::array<float, 3> extents;  // the volume's sides along x, y and z, over the longest
  int side;                      // the square's, at about a pixel for each voxel

  // What lies at a position.
  struct Place {
    int cell;
    float across;  // in a slice, from 0 to 1 along its two axes; in the last cell, from -1 to 1
    float down;

    [[nodiscard]] LIMN_HOST_DEVICE bool is_in_slice() const {
      return cell != kOutsideCell && across >= 0 && across < 1 && down >= 0 && down < 1;
    }
  };

  static VolumeLayout of(const Domain& volume, const Placement& placement) {
    VolumeLayout layout{{}, 2 * static_cast<int>(std::ranges::max(volume.size)) + 2};
    for (int axis = 0; axis < 3; ++axis)
      layout.extents[axis] = static_cast<float>(volume.size[2 - axis]) * placement.spacing(axis);
    // A very thin volume is thickened, so that it can be seen and pointed at.
    constexpr float kMinExtent = 0.02F;
    const float longest = std::ranges::max(layout.extents);
    for (float& extent : layout.extents) extent = max(extent / longest, kMinExtent);
    return layout;
  }

  // The axes that run across a slice's cell, down it, and through it. z runs upwards.
  static LIMN_HOST_DEVICE int across_axis(int cell) { return cell == 1 ? 1 : 0; }
  static LIMN_HOST_DEVICE int down_axis(int cell) { return cell == 0 ? 1 : 2; }
  static LIMN_HOST_DEVICE int through_axis(int cell) { return (cell + 2) % 3; }

  [[nodiscard]] LIMN_HOST_DEVICE static int cell_at(float x, float y) {
    return (x < 0.5F ? 0 : 1) + (y < 0.5F ? 0 : 2);
  }
  // The position may lie outside that cell.
  [[nodiscard]] LIMN_HOST_DEVICE Place place_in(int cell, float x, float y) const {
    constexpr float kFill = 0.98F;  // which leaves a gap between the cells
    const float u = (2 * x - (cell % 2 == 0 ? 0.5F : 1.5F)) / kFill;
    const float v = (2 * y - (cell < 2 ? 0.5F : 1.5F)) / kFill;
    if (cell == kOutsideCell) return {cell, 2 * u, 2 * v};
    return {cell, 0.5F + u / (cell == 1 ? extents[1] : extents[0]),
            0.5F + (cell == 0 ? v / extents[1] : -v / extents[2])};
  }
};

}  // namespace limn
