// One splat of a fit, and its step. docs/splats.md explains the recipe and its constants.
#pragma once

#include <array>

#include "losses/loss_math.h"
#include "models/color_math.h"
#include "models/population_math.h"
#include "models/splats/gaussian_math.h"
#include "optimizers/adam_math.h"

namespace limn {

// A row of parameters: the centre in pixels, a standard deviation along each of the splat's own
// axes, the angle of the first axis, and a signed colour.
enum SplatField { kX, kY, kA, kB, kAngle, kColor };

// Gradients and steps are in the splat's own frame, with the colour as luma and chroma.
enum SplatMove { kAlongA, kAlongB, kLogA, kLogB, kShear, kTint };

template <typename Real, int kChannels>
using SplatRow = std::array<Real, kColor + kChannels>;

inline constexpr float kMinSigma = 0.4F;
inline constexpr float kCentreMargin = 4;  // how far outside the picture a centre may lie
inline constexpr float kFitCutoff = 1.0F / 255;

template <typename Real>
struct Covariance {
  Real xx;
  Real xy;
  Real yy;
};

template <typename Real>
LIMN_HOST_DEVICE Covariance<Real> covariance_of(const Real* splat) {
  const Real sine = sin(splat[kAngle]);
  const Real cosine = cos(splat[kAngle]);
  const Real aa = splat[kA] * splat[kA];
  const Real bb = splat[kB] * splat[kB];
  return {aa * cosine * cosine + bb * sine * sine, (aa - bb) * sine * cosine,
          aa * sine * sine + bb * cosine * cosine};
}

template <typename Real>
LIMN_HOST_DEVICE Gaussian<Real> gaussian_of(const Real* splat) {
  const Covariance<Real> covariance = covariance_of(splat);
  return gaussian_of(splat[kX], splat[kY], covariance.yy, covariance.xy, splat[kA] * splat[kB]);
}

// What the schedule and the settings ask of a step.
struct Pace {
  float rate;
  float penalty;  // on weak splats
  float max_sigma;
  float count;  // of splats, once all are born
  float width;
  float height;
  float min_sigma = kMinSigma;
};

// A Pace, with what follows from the picture's present error.
struct Tempo : Pace {
  float error_share;  // a splat's even share of the squared error
  float color_rate;
  float gradient_scale;  // gives any loss's gradient the size of the residual

  LIMN_HOST_DEVICE static Tempo of(const Pace& pace, const ErrorSums<float>& sums) {
    const float error = sums.squared_residual;
    return {pace, error / pace.count + 1e-12F,
            0.024F * power(1000 * error / (pace.width * pace.height) + 1e-6F, 0.41F),
            sqrt(error / (sums.squared_gradient + 1e-30F))};
  }
};

// A splat that grows fades by this power of its area, so that size and colour do not fight.
inline constexpr float kSizeColorCoupling = 0.65F;

template <typename Real, int kChannels>
struct SplatGradient {
  SplatRow<Real, kChannels> row;
  Real energy;  // the sum of squares of what the splat draws
};

template <int kChannels, typename Real>
LIMN_HOST_DEVICE SplatGradient<Real, kChannels> own_frame_gradient(
    const Real* splat, const Moments<Real, kChannels>& sums, const Tempo& tempo) {
  // The Gaussian's (u, v) is the splat's own frame, turned.
  const Real unscaled_cosine = splat[kB] * cos(splat[kAngle]);
  const Real unscaled_sine = splat[kA] * sin(splat[kAngle]);
  const Real scale =
      1.0F / (kUnit * sqrt(unscaled_cosine * unscaled_cosine + unscaled_sine * unscaled_sine));
  const Real p = unscaled_cosine * scale;
  const Real q = unscaled_sine * scale;
  const Real uu = sums[kSumUU];
  const Real vv = sums[kSumVV];
  const Real uv = sums[kSumUV];
  SplatRow<Real, kChannels> gradient{};
  gradient[kAlongA] = p * sums[kSumU] + q * sums[kSumV];
  gradient[kAlongB] = p * sums[kSumV] - q * sums[kSumU];
  gradient[kLogA] = p * p * uu + 2.0F * p * q * uv + q * q * vv;
  gradient[kLogB] = q * q * uu - 2.0F * p * q * uv + p * p * vv;
  gradient[kShear] = p * q * (vv - uu) + (p * p - q * q) * uv;
  Real squared_color = 0.0F;
  LIMN_UNROLL
  for (int c = 0; c < kChannels; ++c) {
    gradient[kTint + c] = sums[kSumColor + c];
    squared_color += splat[kColor + c] * splat[kColor + c];
  }
  LIMN_UNROLL
  for (Real& entry : gradient) entry *= tempo.gradient_scale;

  // A penalty on log(energy) fades the weak splats, which are then moved.
  const Real energy = squared_color * sums[kSumWW];
  const Real pull = tempo.penalty * tempo.error_share / (energy + 0.4F * tempo.error_share);
  Real along_color = 0.0F;
  LIMN_UNROLL
  for (int c = 0; c < kChannels; ++c) {
    gradient[kTint + c] += pull * sums[kSumWW] * splat[kColor + c];
    along_color += splat[kColor + c] * gradient[kTint + c];
  }
  const Real on_size = 0.5F * pull * energy - kSizeColorCoupling * along_color;
  gradient[kLogA] += on_size;
  gradient[kLogB] += on_size;
  if constexpr (kChannels >= 3) to_luma_chroma(&gradient[kTint]);
  return {gradient, energy};
}

// Shears the splat by `shear` in its own frame, and turns it onto its new axes, by 45 degrees at
// most.
template <typename Real>
LIMN_HOST_DEVICE void reshape(Real* splat, Real a, Real b, Real shear, float max_sigma,
                              float min_sigma = kMinSigma) {
  const Real stretch = 1.0F + shear * shear;
  const Real aa = a * a * stretch;
  const Real bb = b * b * stretch;
  const Real ab = 2.0F * shear * a * b;
  const Real half_gap = 0.5F * (aa - bb);
  const Real tangent =
      ab / (half_gap + copysign(sqrt(half_gap * half_gap + ab * ab) + 1e-20F, half_gap));
  splat[kA] = clamp(sqrt(max(aa + tangent * ab, 0.0F)), min_sigma, max_sigma);
  splat[kB] = clamp(sqrt(max(bb - tangent * ab, 0.0F)), min_sigma, max_sigma);
  const Real angle = splat[kAngle] + atan(tangent);
  splat[kAngle] = angle - 2 * kPi * rint(angle * (0.5F / kPi));
}

// `step` is the optimiser's, of about unit size. The clamps keep any learning rate finite.
template <int kChannels, typename Real>
LIMN_HOST_DEVICE void move_splat(Real* splat, SplatRow<Real, kChannels> step, Real energy,
                                 const Tempo& tempo) {
  constexpr float kMaxColor = 16;
  const Real a = splat[kA];
  const Real b = splat[kB];
  // Strong splats move gently.
  const Real rate = tempo.rate * power(energy * (0.25F / tempo.error_share) + 0.05F, -0.34F);

  const Real along_a = 0.24F * rate * step[kAlongA] * a;
  const Real along_b = 0.24F * rate * step[kAlongB] * b;
  const Real sine = sin(splat[kAngle]);
  const Real cosine = cos(splat[kAngle]);
  splat[kX] = clamp(splat[kX] + cosine * along_a - sine * along_b, -kCentreMargin,
                    tempo.width - 1 + kCentreMargin);
  splat[kY] = clamp(splat[kY] + sine * along_a + cosine * along_b, -kCentreMargin,
                    tempo.height - 1 + kCentreMargin);

  const auto growth = [&](Real log_step) {
    return exp2(clamp(0.2F * kLog2E * rate * log_step, -3.0F, 3.0F));
  };
  reshape(splat, a * growth(step[kLogA]), b * growth(step[kLogB]),
          clamp(0.125F * rate * step[kShear], -0.5F, 0.5F), tempo.max_sigma, tempo.min_sigma);

  const Real fade = power(splat[kA] * splat[kB] / (a * b), -kSizeColorCoupling);
  const Real relative_area = a * b * (10 * tempo.count / (tempo.width * tempo.height));
  const Real color_rate = tempo.rate * tempo.color_rate * power(relative_area, -0.34F);
  if constexpr (kChannels >= 3) from_luma_chroma(&step[kTint], 0.52F);
  LIMN_UNROLL
  for (int c = 0; c < kChannels; ++c) {
    splat[kColor + c] =
        clamp(splat[kColor + c] * fade + color_rate * step[kTint + c], -kMaxColor, kMaxColor);
  }
}

// Everything that a fused step reads and writes for one splat.
template <typename Real, int kChannels>
struct SplatState {
  SplatRow<Real, kChannels> splat;
  std::array<Real, kMemoryFields> memory;
  SplatRow<Real, kChannels> means;  // Adam's
  SplatRow<Real, kChannels> squares;
  Real adam_age;

  LIMN_HOST_DEVICE void update(const Moments<Real, kChannels>& sums, const AdamRule& adam,
                               const Tempo& tempo) {
    const auto [gradient, energy] = own_frame_gradient<kChannels>(splat.data(), sums, tempo);
    const Real keep = min(memory[kAge], 1.0F);  // a newborn starts Adam afresh
    adam_age = adam_age * keep + 1.0F;
    const Real correction = adam.correction(adam_age);
    SplatRow<Real, kChannels> step;
    LIMN_UNROLL
    for (int i = 0; i < kColor + kChannels; ++i) {
      means[i] *= keep;
      squares[i] *= keep;
      step[i] = adam.step(gradient[i], correction, means[i], squares[i]);
    }
    remember(memory.data(), energy);
    move_splat<kChannels>(splat.data(), step, energy, tempo);
  }
};

}  // namespace limn
