// Draws a volume from outside, by marching parallel rays through it (Levoy, "Display of Surfaces
// from Volume Data", 1988).
#pragma once

#include <array>

#include "core/voxel.h"
#include "interactive/volume_layout.h"
#include "limn/view.h"

namespace limn {

struct RayMarcher {
  using Vector = std::array<float, 3>;

  VoxelGrid grid;     // of one channel
  ValueRange window;  // the values that count as 0 and as 1
  Vector extents;     // the box is centred on the origin
  Vector right;
  Vector up;
  Vector forward;
  Vector low;  // the part of the box that is not cut away
  Vector high;
  float radius;
  float step;
  VolumeStyle style;
  float threshold;

  static RayMarcher of(VoxelGrid grid, ValueRange window, const VolumeLayout& layout,
                       const VolumeView& view) {
    const Vector extents = layout.extents;
    const float sine = std::sin(view.yaw);
    const float cosine = std::cos(view.yaw);
    const Vector forward{-sine * std::cos(view.pitch), cosine * std::cos(view.pitch),
                         -std::sin(view.pitch)};
    const Vector up{-sine * std::sin(view.pitch), cosine * std::sin(view.pitch),
                    std::cos(view.pitch)};
    const float voxel = std::min({extents[0] / static_cast<float>(grid.slice.width),
                                  extents[1] / static_cast<float>(grid.slice.height),
                                  extents[2] / static_cast<float>(grid.depth)});
    constexpr float kMinStep = 1.0F / 512;
    RayMarcher marcher{grid,
                       window,
                       extents,
                       {cosine, sine, 0},
                       up,
                       forward,
                       {},
                       {},
                       std::hypot(extents[0], extents[1], extents[2]) / 2,
                       max(voxel, kMinStep),
                       view.style,
                       view.threshold};
    for (int axis = 0; axis < 3; ++axis) {
      marcher.high[axis] = extents[axis] / 2;
      marcher.low[axis] = -marcher.high[axis];
      if (axis == view.cut)
        (forward[axis] > 0 ? marcher.low : marcher.high)[axis] =
            (view.cursor[axis] - 0.5F) * extents[axis];
    }
    return marcher;
  }

  // The brightness of the ray at a place from -1 to 1, or a negative number if it misses the box.
  [[nodiscard]] LIMN_HOST_DEVICE float shade(float across, float down) const {
    Vector origin{};
    float near = -radius;
    float far = radius;
    LIMN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      origin[axis] = radius * (across * right[axis] - down * up[axis]);
      const float speed = copysign(max(abs(forward[axis]), 1e-9F), forward[axis]);
      const float first = (low[axis] - origin[axis]) / speed;
      const float second = (high[axis] - origin[axis]) / speed;
      near = max(near, min(first, second));
      far = min(far, max(first, second));
    }
    if (!(near < far)) return -1;
    const auto point_at = [&](float distance) {
      return Vector{origin[0] + distance * forward[0], origin[1] + distance * forward[1],
                    origin[2] + distance * forward[2]};
    };
    float light = 0;
    float clear = 1;  // the fraction of what lies further on that still shows
    float before = 0;
    const int steps = static_cast<int>((far - near) / step) + 1;
    for (int i = 0; i < steps && clear > 0.02F; ++i) {
      const float distance = near + static_cast<float>(i) * step;
      const float value = value_at(point_at(distance));
      if (style == VolumeStyle::kMaximum) {
        light = max(value, light);
      } else if (value > threshold && style == VolumeStyle::kSurface) {
        // Where the box or the cut goes through the solid, its own values show.
        if (i == 0) return value;
        return lit(point_at(distance - step * (value - threshold) / (value - before)));
      } else if (value > threshold) {
        constexpr float kDensity = 150;  // across the whole box, for each unit above the threshold
        const float share = clear * (1 - exp2(-kDensity * step * (value - threshold)));
        light += share * (0.55F + 0.6F * min(value, 1.0F)) * lit(point_at(distance));
        clear -= share;
      }
      before = value;
    }
    return light;
  }

 private:
  [[nodiscard]] LIMN_HOST_DEVICE float value_at(const Vector& point) const {
    return window.fraction_of(
        grid.at((point[0] / extents[0] + 0.5F) * static_cast<float>(grid.slice.width),
                (point[1] / extents[1] + 0.5F) * static_cast<float>(grid.slice.height),
                (point[2] / extents[2] + 0.5F) * static_cast<float>(grid.depth)));
  }

  // Lambert's law, for a lamp above and to the left of the camera.
  [[nodiscard]] LIMN_HOST_DEVICE float lit(const Vector& point) const {
    float squares = 1e-20F;
    float facing = 0;
    LIMN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      Vector ahead = point;
      Vector behind = point;
      ahead[axis] += step;
      behind[axis] -= step;
      const float rise = value_at(ahead) - value_at(behind);
      squares += rise * rise;
      facing += rise * (0.84F * forward[axis] + 0.3F * right[axis] - 0.45F * up[axis]);
    }
    return 0.2F + 0.75F * abs(facing) / sqrt(squares);
  }
};

}  // namespace limn
