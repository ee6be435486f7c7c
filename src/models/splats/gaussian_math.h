// A Gaussian over a grid of pixels, whose centres lie at whole coordinates: its weight, the pixels
// that it reaches, and the sums from which every gradient follows.
#pragma once

#include <array>

#include "core/portable.h"
#include "models/box.h"

namespace limn {

// exp(-d^2 / 2) = exp2(-(kUnit * d)^2), and exp2 is what the hardware has.
inline constexpr float kUnit = 0.84932180F;

// The weight at offset (dx, dy) is exp2(-u^2 - v^2), with u = (dx - slope * dy) * u_scale and
// v = dy * v_scale. So v is constant along a row, and u linear.
template <typename Real>
struct Gaussian {
  Real x;
  Real y;
  Real slope;
  Real u_scale;
  Real v_scale;

  [[nodiscard]] LIMN_HOST_DEVICE Real u(Real dx, Real dy) const {
    return (dx - slope * dy) * u_scale;
  }
  [[nodiscard]] LIMN_HOST_DEVICE Real v(Real dy) const { return dy * v_scale; }
};

// From a covariance's yy and xy entries, and the root of its determinant.
template <typename Real>
LIMN_HOST_DEVICE Gaussian<Real> gaussian_of(Real x, Real y, Real yy, Real xy,
                                            Real root_determinant) {
  const Real sigma_y = sqrt(yy);
  return {x, y, xy / yy, kUnit * sigma_y / root_determinant, kUnit / sigma_y};
}

// Where weights count as zero: off the grid, outside the dmax box, or under the cutoff.
struct Clip {
  int width;
  int height;
  float dmax_x;  // in pixels
  float dmax_y;
  float limit;  // on u^2 + v^2

  // Below this a weight is no longer a normal float, so it is zero whatever the cutoff.
  static constexpr float kUnderflow = 125;

  static float limit_for(float cutoff) { return min(-log2(cutoff), kUnderflow); }
};

template <typename Real, typename Mask>
LIMN_HOST_DEVICE Real weight_at(Real u, Real v, Real limit, Mask in_box) {
  const Real exponent = multiply_add(-u, u, -v * v);  // pixels of a row share the second product
  return select(in_box && exponent >= -limit, exp2(exponent), Real(0.0F));
}

// The ellipse within which a Gaussian counts.
struct Outline {
  float x;
  float y;
  float slope;
  float half_row;  // of the longest row
  float half_width;
  float half_height;
  Box box;  // empty if a number is NaN

  LIMN_HOST_DEVICE static Outline of(const Gaussian<float>& gaussian, const Clip& clip) {
    const float radius = sqrt(clip.limit);
    const float half_row = radius / abs(gaussian.u_scale);
    const float half_height = radius / abs(gaussian.v_scale);
    const float lean = gaussian.slope * half_height;
    const float half_width = sqrt(half_row * half_row + lean * lean);
    const float reach_x = min(half_width + kSlack, clip.dmax_x);
    const float reach_y = min(half_height + kSlack, clip.dmax_y);
    return {gaussian.x,
            gaussian.y,
            gaussian.slope,
            half_row + kSlack,
            half_width,
            half_height,
            {first_from(gaussian.x - reach_x, 0, clip.width - 1),
             first_from(gaussian.y - reach_y, 0, clip.height - 1),
             last_to(gaussian.x + reach_x, 0, clip.width - 1),
             last_to(gaussian.y + reach_y, 0, clip.height - 1)}};
  }

  // The part of `region` that holds every pixel of the ellipse in it; often empty.
  [[nodiscard]] LIMN_HOST_DEVICE Box narrow(const Box& region) const {
    Box part = box.within(region);
    // The ellipse reaches furthest right in the row nearest to its rightmost point.
    const float per_height = 1.0F / half_height;
    const float rightmost = slope * half_height / half_width * half_height;
    const float above = static_cast<float>(part.top) - y;
    const float below = static_cast<float>(part.bottom) - y;
    const auto edge = [&](float side) {
      const float dy = clamp(side * rightmost, above, below);
      const float height = dy * per_height;
      return x + slope * dy +
             side * (half_row * sqrt(max(1.0001F - height * height, 0.0F)) + kSlack);
    };
    return {first_from(edge(-1), part.left, part.right), part.top,
            last_to(edge(1), part.left, part.right), part.bottom};
  }

  // The first pixel of [low, high] at or after `position`, or high + 1.
  LIMN_HOST_DEVICE static int first_from(float position, int low, int high) {
    return static_cast<int>(
        ceil(clamp(position, static_cast<float>(low), static_cast<float>(high + 1))));
  }
  // The last pixel of [low, high] at or before `position`, or low - 1.
  LIMN_HOST_DEVICE static int last_to(float position, int low, int high) {
    return static_cast<int>(
        floor(clamp(position, static_cast<float>(low - 1), static_cast<float>(high))));
  }

  static constexpr float kSlack = 0.01F;  // pixels, against rounding
};

// With w a pixel's weight, r the picture's gradient there and g = w * dot(color, r): the sums of
// g u, g v, g u^2, g v^2, g u v, w^2, and w r for each channel.
enum Moment { kSumU, kSumV, kSumUU, kSumVV, kSumUV, kSumWW, kSumColor };

template <typename Real, int kChannels>
using Moments = std::array<Real, kSumColor + kChannels>;

template <int kChannels, typename Real>
LIMN_HOST_DEVICE void add_pixel(Moments<Real, kChannels>& sums, Real u, Real v, Real weight,
                                const float* color, const Real* gradient) {
  Real along_color = color[0] * gradient[0];
  LIMN_UNROLL
  for (int c = 1; c < kChannels; ++c) along_color += color[c] * gradient[c];
  const Real g = weight * along_color;
  const Real gu = g * u;
  const Real gv = g * v;
  sums[kSumU] += gu;
  sums[kSumV] += gv;
  sums[kSumUU] += gu * u;
  sums[kSumVV] += gv * v;
  sums[kSumUV] += gu * v;
  sums[kSumWW] += weight * weight;
  LIMN_UNROLL
  for (int c = 0; c < kChannels; ++c) sums[kSumColor + c] += weight * gradient[c];
}

}  // namespace limn
