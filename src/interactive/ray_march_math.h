// Draws a volume from outside, by marching parallel rays through it (Levoy, "Display of Surfaces
// from Volume Data", 1988).
#pragma once

#include "core/voxel.h"
#include "interactive/orbit_camera.h"
#include "interactive/volume_layout.h"

namespace limn {

struct RayMarcher {
  VoxelGrid grid;     // of one channel
  ValueRange window;  // the values that count as 0 and as 1
  Vec3 extents;
  OrbitCamera camera;
  float step;
  VolumeStyle style;
  float threshold;

  static RayMarcher of(VoxelGrid grid, ValueRange window, const VolumeLayout& layout,
                       const VolumeView& view) {
    const Vec3 extents = Vec3::load(layout.extents.data());
    const float voxel = std::min({extents[0] / static_cast<float>(grid.slice.width),
                                  extents[1] / static_cast<float>(grid.slice.height),
                                  extents[2] / static_cast<float>(grid.depth)});
    constexpr float kMinStep = 1.0F / 512;
    return {grid,
            window,
            extents,
            OrbitCamera::of(extents, view, false),
            max(voxel, kMinStep),
            view.style,
            view.threshold};
  }

  // The brightness of the ray at a place from -1 to 1, or a negative number if it misses the box.
  [[nodiscard]] LIMN_HOST_DEVICE float shade(float across, float down) const {
    const Segment ray = camera.ray(across, down);
    if (!ray.exists()) return -1;
    float light = 0;
    float clear = 1;  // the fraction of what lies further on that still shows
    float before = 0;
    const int steps = static_cast<int>((ray.end - ray.start) / step) + 1;
    for (int i = 0; i < steps && clear > 0.02F; ++i) {
      const float distance = ray.start + static_cast<float>(i) * step;
      const float value = value_at(ray.at(distance));
      if (style == VolumeStyle::kMaximum) {
        light = max(value, light);
      } else if (value > threshold && style == VolumeStyle::kSurface) {
        // Where the box or the cut goes through the solid, its own values show.
        if (i == 0) return value;
        return lit(ray.at(distance - step * (value - threshold) / (value - before)));
      } else if (value > threshold) {
        constexpr float kDensity = 150;  // across the whole box, for each unit above the threshold
        const float fraction = clear * (1 - exp2(-kDensity * step * (value - threshold)));
        light += fraction * (0.55F + 0.6F * min(value, 1.0F)) * lit(ray.at(distance));
        clear -= fraction;
      }
      before = value;
    }
    return light;
  }

 private:
  [[nodiscard]] LIMN_HOST_DEVICE float value_at(Vec3 point) const {
    return window.fraction_of(grid.at(point.x / extents.x * static_cast<float>(grid.slice.width),
                                      point.y / extents.y * static_cast<float>(grid.slice.height),
                                      point.z / extents.z * static_cast<float>(grid.depth)));
  }

  // Lambert's law.
  [[nodiscard]] LIMN_HOST_DEVICE float lit(Vec3 point) const {
    const auto rise = [&](Vec3 offset) {
      return value_at(point + offset) - value_at(point - offset);
    };
    const Vec3 gradient{rise({step, 0, 0}), rise({0, step, 0}), rise({0, 0, step})};
    return 0.2F + 0.75F * abs(gradient.unit().dot(camera.to_lamp()));
  }
};

}  // namespace limn
