// A Gaussian over a grid of pixels, whose centres lie at whole coordinates. This file gives its
// weight at a pixel, the pixels that it reaches, and its moments.
//
// The backward pass gathers instead of scattering. Each splat sums a few moments of the picture's
// gradient over its own pixels, and the gradient of every parameter is a linear combination of
// those. So no gradient needs an atomic addition, and one kernel serves any parameterisation.
#pragma once

#include <array>

#include "core/portable.h"
#include "limn/shape.h"
#include "models/binning/box.h"

namespace limn {

// The hardware has exp2, so distances are scaled by this: exp(-d^2 / 2) = exp2(-(kUnit * d)^2).
inline constexpr float kUnit = 0.84932180F;

// A Gaussian as its centre and a Cholesky factor of its inverse covariance. The weight at an offset
// (dx, dy) is exp2(-u^2 - v^2), with u = (dx - slope * dy) * u_scale and v = dy * v_scale. So along
// a row of pixels v is constant and u is linear.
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

// Builds a Gaussian from its covariance's yy and xy entries and the square root of its determinant.
template <typename Real>
LIMN_HOST_DEVICE Gaussian<Real> gaussian_of(Real x, Real y, Real yy, Real xy,
                                            Real root_determinant) {
  const Real sigma_y = sqrt(yy);
  return {x, y, xy / yy, kUnit * sigma_y / root_determinant, kUnit / sigma_y};
}

// These are exact for scalars. raster_simd.h overloads them for vectors, good to five digits.
template <Scalar Real>
LIMN_HOST_DEVICE Real quick_cos(Real angle) {
  return cos(angle);
}
template <Scalar Real>
LIMN_HOST_DEVICE Real quick_sin(Real angle) {
  return sin(angle);
}

// Returns max(value, 0) for a value of at most 1. A GPU clamps to that range at no cost.
template <typename Real>
LIMN_HOST_DEVICE Real positive_part(Real value) {
#ifdef __CUDA_ARCH__
  return __saturatef(value);
#else
  return max(value, 0.0F);
#endif
}

// Says where weights count as zero: outside the picture, outside the splat's dmax box, or under the
// cutoff.
struct Clip {
  int width;
  int height;
  float dmax_x;  // half the size of the dmax box, in pixels
  float dmax_y;
  float limit;      // the cutoff, as an upper bound on u^2 + v^2
  float floor = 0;  // the weight at that limit, which the Gabor kernel subtracts

  // Past this limit a weight nears the smallest normal float, so it is zero whatever the cutoff.
  static constexpr float kUnderflow = 125;

  // Converts a cutoff on the weight, which may be 0, to a limit on u^2 + v^2.
  static float limit_for(float cutoff) { return min(-log2(cutoff), kUnderflow); }
};

// Returns the Gaussian's weight at (u, v), or zero where it is clipped.
template <typename Real, typename Mask>
LIMN_HOST_DEVICE Real weight_at(Real u, Real v, Real limit, Mask in_box) {
  // The pixels of a row share the product v * v.
  const Real exponent = multiply_add(-u, u, -v * v);
  return select(in_box && exponent >= -limit, exp2(exponent), Real(0.0F));
}

// The ellipse outside which a Gaussian's weights are under the cutoff. Lengths are in pixels.
struct Outline {
  float x;
  float y;
  float slope;
  float half_row;  // half the length of the longest row, which passes through the centre
  float half_width;
  float half_height;
  Box box;  // the clipped bounding box, which is empty if a parameter is NaN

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

  // Whether the edge of `box` may cut through the ellipse inside a block of pixels of this size. If
  // it cannot, a kernel that works in such blocks need not test pixels against the box.
  [[nodiscard]] LIMN_HOST_DEVICE bool is_cut_within(int columns, int rows, const Clip& clip) const {
    return clip.dmax_x < half_width + 1 || clip.dmax_y < half_height + 1 ||
           (box.right == clip.width - 1 && clip.width % columns != 0) ||
           (box.bottom == clip.height - 1 && clip.height % rows != 0);
  }

  // Shrinks `region` to a box that still holds all of the ellipse's pixels in it. The result is
  // often empty, because the bounding box of a thin, slanted ellipse is mostly outside the ellipse.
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

  // Returns the first pixel of [low, high] at or after `position`, or high + 1 if there is none.
  LIMN_HOST_DEVICE static int first_from(float position, int low, int high) {
    return static_cast<int>(
        ceil(clamp(position, static_cast<float>(low), static_cast<float>(high + 1))));
  }
  // Returns the last pixel of [low, high] at or before `position`, or low - 1 if there is none.
  LIMN_HOST_DEVICE static int last_to(float position, int low, int high) {
    return static_cast<int>(
        std::floor(clamp(position, static_cast<float>(low - 1), static_cast<float>(high))));
  }

  static constexpr float kSlack = 0.01F;  // a margin for rounding errors, in pixels
};

// The moments of a splat, each a sum over its pixels. Let w be a pixel's weight, r the picture's
// gradient there, and g = w * dot(color, r). They are the sums of g u, g v, g u^2, g v^2, g u v and
// w^2, and then of w r for each channel.
enum Moment { kSumU, kSumV, kSumUU, kSumVV, kSumUV, kSumWW, kSumColor };

// With waves, the sums of h u, h v and h follow the colour's. Here h is like g, but has the sine of
// the phase in place of its cosine.
enum WaveMoment { kSumOddU, kSumOddV, kSumOdd, kWaveMoments };

LIMN_HOST_DEVICE constexpr int moment_count(int channels, bool waves) {
  return kSumColor + channels + (waves ? kWaveMoments : 0);
}

// The variant that a kernel is compiled for. With waves, the weight is max(Gaussian - floor, 0)
// times the cosine of a phase that is linear in u and v. A splat's "paint" is its colour, followed
// by its wave vector if there are waves.
template <int kChannelCount, bool kHasWaves>
struct SplatKind {
  static constexpr int kChannels = kChannelCount;
  static constexpr bool kWaves = kHasWaves;
  static constexpr int kPaints = kChannels + (kWaves ? 2 : 0);
  static constexpr int kSums = moment_count(kChannels, kWaves);
};

// Calls `body(SplatKind<channels, waves>{})`, which turns run-time values into template arguments.
template <typename Body>
decltype(auto) with_kind(int channels, bool waves, Body&& body) {
  return with_channels(channels, [&](auto count) {
    return waves ? body(SplatKind<count(), true>{}) : body(SplatKind<count(), false>{});
  });
}

// The same for up to kMaxDataChannels. Beyond kMaxChannels there are only Gaussians, and only the
// general step.
template <int kChannels = kMaxChannels + 1, typename Body>
decltype(auto) with_general_kind(int channels, bool waves, Body&& body) {
  if constexpr (kChannels > kMaxDataChannels) {
    return with_kind(channels, waves, body);
  } else {
    if (channels == kChannels) return body(SplatKind<kChannels, false>{});
    return with_general_kind<kChannels + 1>(channels, waves, body);
  }
}

// A splat in the pixels of the picture being drawn, which is all that a rasteriser needs.
template <typename Kind, typename Real = float>
struct alignas(sizeof(Real) < 16 ? 16 : alignof(Real)) ProjectedSplat {
  Gaussian<Real> gaussian;
  Real paint[Kind::kPaints];

  LIMN_HOST_DEVICE static ProjectedSplat of(const Gaussian<Real>& gaussian, const Real* paint) {
    ProjectedSplat projected{gaussian, {}};
    LIMN_UNROLL
    for (int i = 0; i < Kind::kPaints; ++i) projected.paint[i] = paint[i];
    return projected;
  }

  // These two are the derivatives of the phase with respect to u and v.
  [[nodiscard]] LIMN_HOST_DEVICE Real wave_u() const { return paint[Kind::kPaints - 2]; }
  [[nodiscard]] LIMN_HOST_DEVICE Real wave_v() const { return paint[Kind::kPaints - 1]; }
  template <typename Pixels>
  [[nodiscard]] LIMN_HOST_DEVICE Pixels phase(Pixels u, Pixels v) const {
    return multiply_add(u, Pixels(wave_u()), v * wave_v());
  }
  [[nodiscard]] LIMN_HOST_DEVICE bool is_wave() const {
    if constexpr (Kind::kWaves) return wave_u() != 0 || wave_v() != 0;
    return false;
  }
};

// Converts a wave vector from radians per pixel to radians per unit of the Gaussian's u and v.
template <typename Real>
LIMN_HOST_DEVICE void to_wave_slopes(const Gaussian<Real>& gaussian, Real* wave) {
  wave[1] = (wave[1] + wave[0] * gaussian.slope) / gaussian.v_scale;
  wave[0] = wave[0] / gaussian.u_scale;
}

// The factors of a splat's weight at one pixel. Only the Gabor kernel uses the last three.
template <typename Real>
struct Tap {
  Real envelope;  // the Gaussian, or zero where it is clipped
  Real lowered;   // the envelope minus the floor, and at least zero
  Real cosine;    // of the wave's phase
  Real sine;

  // A caller that knows the splat to be a plain Gaussian clears `may_wave`, to skip the sine and
  // the cosine.
  template <typename Kind, typename Number>
  LIMN_HOST_DEVICE static Tap of(const ProjectedSplat<Kind, Number>& projected, Real u, Real v,
                                 Real envelope, float floor, bool may_wave = true) {
    if constexpr (!Kind::kWaves) {
      return {envelope, envelope, 1.0F, 0.0F};
    } else {
      const Real lowered = positive_part(envelope - floor);
      if (!may_wave) return {envelope, lowered, 1.0F, 0.0F};
      const Real phase = projected.phase(u, v);
      return {envelope, lowered, quick_cos(phase), quick_sin(phase)};
    }
  }
  template <typename Kind>
  [[nodiscard]] LIMN_HOST_DEVICE Real weight() const {
    if constexpr (Kind::kWaves) return lowered * cosine;
    return envelope;
  }
};

// A splat's sums, indexed by Moment.
template <typename Real, typename Kind>
using Moments = std::array<Real, Kind::kSums>;

// Adds one pixel's terms to a splat's moments. `gradient` is the picture's gradient at that pixel.
template <typename Kind, typename Real, typename Number>
LIMN_HOST_DEVICE void add_pixel(Moments<Real, Kind>& sums, Real u, Real v, const Tap<Real>& tap,
                                const Number* color, const Real* gradient) {
  Real along_color = color[0] * gradient[0];
  LIMN_UNROLL
  for (int c = 1; c < Kind::kChannels; ++c) along_color += color[c] * gradient[c];
  Real g = tap.envelope * along_color;
  if constexpr (Kind::kWaves) {
    g *= tap.cosine;
    const Real h = tap.lowered * tap.sine * along_color;
    Real* odd = &sums[kSumColor + Kind::kChannels];
    odd[kSumOddU] += h * u;
    odd[kSumOddV] += h * v;
    odd[kSumOdd] += h;
  }
  const Real weight = tap.template weight<Kind>();
  const Real gu = g * u;
  const Real gv = g * v;
  sums[kSumU] += gu;
  sums[kSumV] += gv;
  sums[kSumUU] += gu * u;
  sums[kSumVV] += gv * v;
  sums[kSumUV] += gu * v;
  sums[kSumWW] += weight * weight;
  LIMN_UNROLL
  for (int c = 0; c < Kind::kChannels; ++c) sums[kSumColor + c] += weight * gradient[c];
}

}  // namespace limn
