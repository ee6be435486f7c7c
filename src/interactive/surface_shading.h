// The colours in which a surface and a slice through its distances are shown. Lengths are fractions
// of the longest side of the fit's box.
#pragma once

#include "core/interpolation.h"
#include "interactive/orbit_camera.h"

namespace limn {

LIMN_HOST_DEVICE std::uint32_t pack_color(Vec3 color) {
  return pack_color(color.x, color.y, color.z);
}

// Clay under a warm lamp and a cool sky. `openness` is 1 unless another part is near the point.
LIMN_HOST_DEVICE Vec3 clay_color(const OrbitCamera& camera, Vec3 normal, float openness) {
  const float lamp = max(normal.dot(camera.to_lamp()), 0);
  const float sky = 0.6F + 0.4F * normal.dot(camera.up);
  const float facing = max(normal.dot((camera.to_lamp() - camera.forward).unit()), 1e-3F);
  const float gloss = 0.16F * power(facing, 48);
  const Vec3 light = (Vec3{0.62F, 0.5F, 0.38F} * (lamp * lamp) + Vec3{0.1F, 0.12F, 0.16F} * sky +
                      Vec3{gloss, gloss, gloss}) *
                     (0.3F + 0.7F * openness);
  return {sqrt(light.x), sqrt(light.y), sqrt(light.z)};
}

// The heat map of pictures, over a dim shape.
LIMN_HOST_DEVICE Vec3 error_color(float fraction, float light) {
  return Vec3{3 * fraction, 3 * fraction - 1, 3 * fraction - 2}.highest({}) +
         Vec3{light, light, light} * 0.35F;
}

// It is orange outside and blue inside, with a dark line at each multiple of kSpacing and a white
// one at zero.
LIMN_HOST_DEVICE Vec3 contour_color(float distance, float pixel) {
  constexpr float kSpacing = 1.0F / 50;
  const Vec3 side = distance < 0 ? Vec3{0.35F, 0.62F, 0.95F} : Vec3{0.95F, 0.62F, 0.3F};
  const float on_line = hat((distance - kSpacing * rint(distance / kSpacing)) / pixel);
  const float on_surface = hat(distance / (2 * pixel));
  const float light = (0.45F + 0.55F * exp2(-8 * abs(distance))) * (1 - 0.6F * on_line);
  return side * (light * (1 - on_surface)) + Vec3{on_surface, on_surface, on_surface};
}

}  // namespace limn
