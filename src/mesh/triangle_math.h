// Vectors and rays, and what one triangle contributes to a distance or a winding number.
#pragma once

#include <cmath>

#include "core/portable.h"

namespace limn {

struct Vec3 {
  float x;
  float y;
  float z;

  LIMN_HOST_DEVICE static Vec3 load(const float* from) { return {from[0], from[1], from[2]}; }
  LIMN_HOST_DEVICE void store(float* to) const {
    to[0] = x;
    to[1] = y;
    to[2] = z;
  }
  LIMN_HOST_DEVICE float operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  LIMN_HOST_DEVICE Vec3 operator+(Vec3 b) const { return {x + b.x, y + b.y, z + b.z}; }
  LIMN_HOST_DEVICE Vec3 operator-(Vec3 b) const { return {x - b.x, y - b.y, z - b.z}; }
  LIMN_HOST_DEVICE Vec3 operator*(float factor) const {
    return {x * factor, y * factor, z * factor};
  }
  [[nodiscard]] LIMN_HOST_DEVICE float dot(Vec3 b) const { return x * b.x + y * b.y + z * b.z; }
  [[nodiscard]] LIMN_HOST_DEVICE Vec3 cross(Vec3 b) const {
    return {y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x};
  }
  [[nodiscard]] LIMN_HOST_DEVICE float squared() const { return dot(*this); }
  [[nodiscard]] LIMN_HOST_DEVICE float length() const { return sqrt(squared()); }
  [[nodiscard]] LIMN_HOST_DEVICE Vec3 unit() const { return *this * (1 / max(length(), 1e-36F)); }
  [[nodiscard]] LIMN_HOST_DEVICE Vec3 lowest(Vec3 b) const {
    return {min(x, b.x), min(y, b.y), min(z, b.z)};
  }
  [[nodiscard]] LIMN_HOST_DEVICE Vec3 highest(Vec3 b) const {
    return {max(x, b.x), max(y, b.y), max(z, b.z)};
  }
};

// The part of a ray from `start` to `end` times its direction.
struct Segment {
  Vec3 origin;
  Vec3 direction;
  float start;
  float end;

  [[nodiscard]] LIMN_HOST_DEVICE Vec3 at(float along) const { return origin + direction * along; }
  [[nodiscard]] LIMN_HOST_DEVICE bool exists() const { return start <= end; }
  // Where the ray crosses the plane on which that coordinate has this value.
  [[nodiscard]] LIMN_HOST_DEVICE float crossing(int axis, float value) const {
    return (value - origin[axis]) / copysign(max(abs(direction[axis]), 1e-9F), direction[axis]);
  }
  [[nodiscard]] LIMN_HOST_DEVICE Segment within(Vec3 low, Vec3 high) const {
    Segment part = *this;
    LIMN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const float first = crossing(axis, low[axis]);
      const float second = crossing(axis, high[axis]);
      part.start = max(part.start, min(first, second));
      part.end = min(part.end, max(first, second));
    }
    return part;
  }
};

// Seen from outside, its corners run anticlockwise.
struct Face {
  Vec3 a;
  Vec3 b;
  Vec3 c;

  // The outward normal, whose length is the area.
  [[nodiscard]] LIMN_HOST_DEVICE Vec3 area() const { return (b - a).cross(c - a) * 0.5F; }
  [[nodiscard]] LIMN_HOST_DEVICE Vec3 center() const { return (a + b + c) * (1.0F / 3); }

  [[nodiscard]] LIMN_HOST_DEVICE float squared_distance(Vec3 point) const {
    const Vec3 normal = area();
    const auto is_within = [&](Vec3 from, Vec3 to) {
      return (to - from).cross(point - from).dot(normal) > 0;
    };
    if (is_within(a, b) && is_within(b, c) && is_within(c, a)) {
      const float height = (point - a).dot(normal);
      return height * height / max(normal.squared(), 1e-36F);
    }
    const auto to_edge = [&](Vec3 from, Vec3 to) {
      const Vec3 edge = to - from;
      const float along = clamp((point - from).dot(edge) / max(edge.squared(), 1e-36F), 0, 1);
      return (point - from - edge * along).squared();
    };
    return min(to_edge(a, b), min(to_edge(b, c), to_edge(c, a)));
  }

  // Whether the ray meets the face, where it then ends (Möller and Trumbore, "Fast, Minimum Storage
  // Ray-Triangle Intersection", 1997). A little slack keeps rays from slipping between two faces.
  LIMN_HOST_DEVICE bool stops(Segment& ray) const {
    constexpr float kSlack = 1e-4F;
    const Vec3 across = ray.direction.cross(c - a);
    const Vec3 turned = (ray.origin - a).cross(b - a);
    const float scale = 1 / (b - a).dot(across);
    const float u = (ray.origin - a).dot(across) * scale;
    const float v = ray.direction.dot(turned) * scale;
    const float along = (c - a).dot(turned) * scale;
    if (!(u >= -kSlack && v >= -kSlack && u + v <= 1 + kSlack && along >= ray.start &&
          along <= ray.end))
      return false;
    ray.end = along;
    return true;
  }

  // It is positive behind the face (Van Oosterom and Strackee, "The Solid Angle of a Plane
  // Triangle", 1983).
  [[nodiscard]] LIMN_HOST_DEVICE float solid_angle(Vec3 point) const {
    const Vec3 u = a - point;
    const Vec3 v = b - point;
    const Vec3 w = c - point;
    const float lengths[] = {u.length(), v.length(), w.length()};
    return 2 * std::atan2(u.dot(v.cross(w)), lengths[0] * lengths[1] * lengths[2] +
                                                 u.dot(v) * lengths[2] + v.dot(w) * lengths[0] +
                                                 w.dot(u) * lengths[1]);
  }
};

}  // namespace limn
