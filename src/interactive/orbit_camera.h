// The camera that circles a volume or a mesh. Its rays are parallel.
#pragma once

#include <array>

#include "limn/view.h"
#include "mesh/triangle_math.h"

namespace limn {

struct OrbitCamera {
  Vec3 right;
  Vec3 up;
  Vec3 forward;
  Vec3 center;
  float radius;  // half the side of the square that it sees
  Vec3 low;      // the part of the box that is not cut away
  Vec3 high;

  // It sees all of the box from the origin to `sides`, from any direction.
  static OrbitCamera of(Vec3 sides, const VolumeView& view, bool is_y_up) {
    const auto upright = [&](float x, float y, float z) {
      return is_y_up ? Vec3{x, z, -y} : Vec3{x, y, z};
    };
    const float sine = std::sin(view.yaw);
    const float cosine = std::cos(view.yaw);
    const float rise = std::sin(view.pitch);
    const float run = std::cos(view.pitch);
    const Vec3 forward = upright(-sine * run, cosine * run, -rise);
    std::array<float, 3> low{};
    std::array high{sides.x, sides.y, sides.z};
    if (const int axis = view.cut; axis >= 0 && axis < 3)
      (forward[axis] > 0 ? low : high)[axis] = view.cursor[axis] * sides[axis];
    return {upright(cosine, sine, 0),
            upright(-sine * rise, cosine * rise, run),
            forward,
            sides * 0.5F,
            sides.length() / 2,
            Vec3::load(low.data()),
            Vec3::load(high.data())};
  }

  // The part within the box of the ray at a place from -1 to 1.
  [[nodiscard]] LIMN_HOST_DEVICE Segment ray(float across, float down) const {
    return Segment{center + (right * across - up * down) * radius, forward, -1e9F, 1e9F}.within(
        low, high);
  }
  // The direction to a lamp above and to the left of the camera.
  [[nodiscard]] LIMN_HOST_DEVICE Vec3 to_lamp() const {
    return up * 0.45F - right * 0.3F - forward * 0.84F;
  }
};

}  // namespace limn
