// Chooses the position, shape and colour of a triangle that densification adds or relocates.
#pragma once

#include "limn/shape.h"
#include "models/triangles/triangle_math.h"

namespace limn {

// The triangles' Spawner, as models/densify/spawner.h describes it.
//
// Each candidate is a small triangle of random position, size and shape. It gets the colour that
// would cancel most of the residual beneath it, and a score for how much error that would remove.
// The densifier keeps the best candidate. The rule is limn's own.
template <int kColors>
struct TriangleSpawner {
  struct Site {
    Corners corners;
    float color[kColors];
    float score;  // a rough measure of how far the squared error would fall
  };

  TriangleSpawnTuning tuning;
  Shape shape;
  // These four point into the device's memory.
  const float* picture;   // what the model has just drawn
  const float* residual;  // that picture's error, which is positive where it is too bright
  float* parameters;
  float* depths;
  float depth;       // the depth of the new triangles
  float spacing;     // the mean spacing of the triangles, in pixels
  float mask_color;  // the colour of every triangle in a silhouette fit, and otherwise negative

  [[nodiscard]] LIMN_HOST_DEVICE int candidates(bool /*is_relocation*/) const { return 128; }

  [[nodiscard]] LIMN_HOST_DEVICE Site sample(Random row_random, int attempt) const {
    const Random random = row_random.fork(attempt);
    const int x = random.fork(0).below(shape.width);
    const int y = random.fork(1).below(shape.height);
    Site site{random_corners({static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F}, random),
              {},
              0};
    const Color error = mean_residual(site.corners);
    const float* under = picture + shape.index(x, y);

    // Choose the colour that would cancel a fraction of the error, as nearly as a valid colour can.
    // Raising the triangle's opacity then moves a pixel along a vector v, from `under` to that
    // colour with an alpha of 1. The best move along v would lower the pixel's squared error by
    // dot(v, -error)^2 / |v|^2, which is projection^2 / squared_change.
    const bool has_alpha = shape.channels > kColors;
    const float alpha =
        has_alpha ? max(under[kColors] - tuning.gain * error[kColors], tuning.min_alpha) : 1;
    const float alpha_change = has_alpha ? 1 - under[kColors] : 0;
    float squared_change = alpha_change * alpha_change + 1e-12F;
    float projection = -alpha_change * error[kColors];
    LIMN_UNROLL
    for (int c = 0; c < kColors; ++c) {
      site.color[c] =
          mask_color < 0 ? clamp((under[c] - tuning.gain * error[c]) / alpha, 0, 1) : mask_color;
      squared_change += (site.color[c] - under[c]) * (site.color[c] - under[c]);
      projection -= (site.color[c] - under[c]) * error[c];
    }
    projection = max(projection, 0);
    site.score = power(twice_area(site.corners), tuning.area_exponent) * projection * projection /
                 squared_change;
    return site;
  }

  LIMN_HOST_DEVICE void spawn(const Site& site, int row) const {
    float* triangle = parameters + row * (kFillColor + kColors);
    set_corners(triangle, site.corners);
    // Where nothing is to be gained, a triangle could only spoil a translucent picture.
    constexpr float kNegligibleScore = 1e-9F;
    triangle[kOpacity] = site.score > kNegligibleScore ? tuning.opacity : kMinTriangleOpacity;
    LIMN_UNROLL
    for (int c = 0; c < kColors; ++c) triangle[kFillColor + c] = site.color[c];
    depths[row] = depth;
  }

 private:
  // Returns an equilateral triangle that has been rotated, stretched and rotated again. That is,
  // its corners lie a third of a turn apart on a random ellipse.
  [[nodiscard]] LIMN_HOST_DEVICE Corners random_corners(Point center, Random random) const {
    const float radius =
        tuning.radius * spacing * exp2(tuning.radius_octaves * (random.fork(2).uniform() - 0.5F));
    const float stretch = exp2(tuning.stretch_octaves * random.fork(3).uniform());
    const float angle = kPi * random.fork(4).uniform();
    const Point long_axis =
        Point{cos(angle), sin(angle)} * max(radius * stretch, kMinTriangleThickness);
    const Point short_axis =
        Point{-sin(angle), cos(angle)} * max(radius / stretch, kMinTriangleThickness);
    Corners corners;
    LIMN_UNROLL
    for (int i = 0; i < 3; ++i) {
      const float phase = (random.fork(5).uniform() + static_cast<float>(i - 1)) * (2 * kPi / 3);
      corners[i] = center + long_axis * cos(phase) + short_axis * sin(phase);
    }
    return corners;
  }

  // Estimates the mean residual over a triangle, from the centroids of the 16 equal triangles that
  // it divides into. The residual counts as zero outside the picture.
  [[nodiscard]] LIMN_HOST_DEVICE Color mean_residual(const Corners& corners) const {
    constexpr int kSide = 4;
    Color sum{};
    LIMN_UNROLL
    for (int part = 0; part < kSide * kSide; ++part) {
      // The samples form a square grid in barycentric coordinates. Those beyond its diagonal are
      // reflected back, onto the centroids of the parts that point the other way.
      const int i = part % kSide;
      const int j = part / kSide;
      const auto barycentric = [&](int cell) {
        const float unreflected = (static_cast<float>(cell) + 1.0F / 3) / kSide;
        return i + j < kSide ? unreflected : 1 - unreflected;
      };
      const Point at = corners[0] + (corners[1] - corners[0]) * barycentric(i) +
                       (corners[2] - corners[0]) * barycentric(j);
      const Point clamped{clamp(at.x, 0, static_cast<float>(shape.width) - 0.5F),
                          clamp(at.y, 0, static_cast<float>(shape.height) - 0.5F)};
      const float weight = (at - clamped).dot(at - clamped) < 0.25F ? 1.0F / (kSide * kSide) : 0;
      const float* pixel =
          residual + shape.index(static_cast<int>(clamped.x), static_cast<int>(clamped.y));
      LIMN_UNROLL
      for (int c = 0; c <= kColors; ++c) {
        if (c < shape.channels) sum[c] += weight * pixel[c];
      }
    }
    return sum;
  }
};

}  // namespace limn
