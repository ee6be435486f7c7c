// The update of one splat, shared by the general and the fused step on every device.
//
// The optimiser works in each splat's own frame. Its coordinates are a shift along each axis in
// sigmas, the logarithm of each sigma, a shear, and the colour as luma and chroma. A unit step in
// them changes a splat of any size or direction by a similar proportion, so a fit needs hundreds of
// steps and not tens of thousands. This scheme is limn's own; docs/splats.md gives its formulas.
//
// A splat's "energy" is the sum of the squares of what it draws.
#pragma once

#include "losses/loss_math.h"
#include "models/color_math.h"
#include "models/splats/splat_math.h"
#include "models/splats/tuning.h"
#include "optimizers/adam_math.h"

namespace limn {

// The coordinates of a gradient or a step in the splat's own frame. kLuma starts the colour.
enum SplatStepField { kAlongA, kAlongB, kLogA, kLogB, kShear, kLuma };

// What the schedule and the settings ask of one step. Lengths are in pixels.
struct SplatStepParams {
  SplatStepTuning tuning;
  float rate;             // the schedule's factor on the learning rate
  float sparsity_weight;  // the weight of the penalty that fades weak splats
  float max_sigma;
  float count;  // the final number of splats
  float width;  // the picture's size
  float height;
  float min_sigma = kMinSigma;
  bool freezes_kinds = false;  // whether Gaussians and waves have stopped converting
  float bit_weight = 0;  // the weight of the penalties on what else costs a packed Gaussian bits
};

// SplatStepParams, with the scales that follow from the picture's present error.
struct AdaptiveStepParams : SplatStepParams {
  float error_per_splat;  // the sum of squared errors, divided by the final count
  float color_rate;       // the colour's step size, which shrinks with the error
  float gradient_scale;   // scales any loss's gradient to the norm of the residual

  LIMN_HOST_DEVICE static AdaptiveStepParams of(const SplatStepParams& params,
                                                const ErrorSums<float>& sums) {
    // The colour's step is tuning.color at a squared error of 1 / kErrorScale per pixel.
    constexpr int kErrorScale = 1000;
    const float error = sums.squared_residual;
    return {params, error / params.count + 1e-12F,
            params.tuning.color * power(min(kErrorScale * error / (params.width * params.height),
                                            params.tuning.max_error) +
                                            1e-6F,
                                        params.tuning.error_exponent),
            sqrt(error / (sums.squared_gradient + 1e-30F))};
  }
};

// Chooses a value by whether the splat is a wave, without a branch.
template <typename Kind, typename Real>
LIMN_HOST_DEVICE Real by_kind(const Splat<Real, Kind>& splat, float of_gaussian, float of_wave) {
  if constexpr (Kind::kWaves) return select(is_wave<Kind>(splat), Real(of_wave), Real(of_gaussian));
  return of_gaussian;
}

template <typename Real, typename Kind>
struct SplatGradient {
  SplatRow<Real, Kind> row;
  Real energy;
  Real importance;  // how much the squared error would grow without the splat
};

// Adds the gradient of the bits that depend on a Gaussian's shape and hue. At a given energy, a
// small splat needs more bits for its position, a long one for its angle, and a coloured one for
// its chroma. The colour's part of `gradient` is in luma and chroma.
template <typename Kind, typename Real>
LIMN_HOST_DEVICE void add_bit_gradient(const Splat<Real, Kind>& splat, Real squared_weights,
                                       const AdaptiveStepParams& params,
                                       Splat<Real, Kind>& gradient) {
  const SplatBitTuning& bits = params.tuning.bits;
  const float weight = params.bit_weight * params.error_per_splat;
  const Real stretch = bits.stretch * (splat[kA] - splat[kB]) / (splat[kA] + splat[kB]);
  gradient[kLogA] += weight * (stretch - bits.size);
  gradient[kLogB] -= weight * (stretch + bits.size);
  if constexpr (Kind::kChannels >= 3) {
    Real color[] = {splat[kColor], splat[kColor + 1], splat[kColor + 2]};
    to_luma_chroma(color);
    LIMN_UNROLL
    for (int c = 1; c < 3; ++c) {
      const Real scaled = squared_weights * color[c];
      gradient[kLuma + c] += weight * bits.chroma * scaled /
                             (scaled * color[c] + bits.chroma_knee * params.error_per_splat);
    }
  }
}

// Turns a splat's moments into the gradient in its own frame, with the sparsity penalty added.
template <typename Kind, typename Real>
LIMN_HOST_DEVICE SplatGradient<Real, Kind> own_frame_gradient(const Splat<Real, Kind>& splat,
                                                              const Moments<Real, Kind>& sums,
                                                              const AdaptiveStepParams& params) {
  const SplatStepTuning& tuning = params.tuning;
  // The Gaussian's (u, v) is a rotation of the splat's own frame. p and q are the cosine and the
  // sine of that rotation, divided by kUnit.
  const Real unscaled_cosine = splat[kB] * cos(splat[kAngle]);
  const Real unscaled_sine = splat[kA] * sin(splat[kAngle]);
  const Real scale =
      1.0F / (kUnit * sqrt(unscaled_cosine * unscaled_cosine + unscaled_sine * unscaled_sine));
  const Real p = unscaled_cosine * scale;
  const Real q = unscaled_sine * scale;
  const Real uu = sums[kSumUU];
  const Real vv = sums[kSumVV];
  const Real uv = sums[kSumUV];
  Splat<Real, Kind> gradient{};
  gradient[kAlongA] = p * sums[kSumU] + q * sums[kSumV];
  gradient[kAlongB] = p * sums[kSumV] - q * sums[kSumU];
  gradient[kLogA] = p * p * uu + 2.0F * p * q * uv + q * q * vv;
  gradient[kLogB] = q * q * uu - 2.0F * p * q * uv + p * p * vv;
  gradient[kShear] = p * q * (vv - uu) + (p * p - q * q) * uv;
  if constexpr (Kind::kWaves) {
    const Real* odd = &sums[kSumColor + Kind::kChannels];
    const std::array<Real, 2> wave = own_wave(splat.data(), &splat[kWave<Kind>]);
    gradient[kAlongA] += wave[0] * odd[kSumOdd];
    gradient[kAlongB] += wave[1] * odd[kSumOdd];
    gradient[kWave<Kind>] = -(p * odd[kSumOddU] + q * odd[kSumOddV]);
    gradient[kWave<Kind> + 1] = q * odd[kSumOddU] - p * odd[kSumOddV];
  }
  Real squared_color = 0.0F;
  LIMN_UNROLL
  for (int c = 0; c < Kind::kChannels; ++c) {
    gradient[kLuma + c] = sums[kSumColor + c];
    squared_color += splat[kColor + c] * splat[kColor + c];
  }
  LIMN_UNROLL
  for (Real& entry : gradient) entry *= params.gradient_scale;

  // The sparsity penalty is on the logarithm of the energy, so it fades weak splats and barely
  // touches strong ones. Densification then relocates those that have faded.
  const Real energy = squared_color * sums[kSumWW];
  const Real pull = params.sparsity_weight * params.error_per_splat /
                    (energy + tuning.sparsity_knee * params.error_per_splat);
  Real along_color = 0.0F;
  LIMN_UNROLL
  for (int c = 0; c < Kind::kChannels; ++c) {
    along_color += splat[kColor + c] * gradient[kLuma + c];
    gradient[kLuma + c] += pull * sums[kSumWW] * splat[kColor + c];
  }
  // move_splat() fades a splat as it grows, so the colour's gradient also acts on the sigmas.
  const Real coupling = by_kind<Kind>(splat, tuning.coupling, tuning.wave_coupling);
  const Real on_size = 0.5F * pull * energy - coupling * (along_color + pull * energy);
  gradient[kLogA] += on_size;
  gradient[kLogB] += on_size;
  if constexpr (Kind::kChannels >= 3) to_luma_chroma(&gradient[kLuma]);
  if (!Kind::kWaves && params.bit_weight > 0)
    add_bit_gradient<Kind>(splat, sums[kSumWW], params, gradient);
  return {in_row<Kind>(gradient, splat), energy,
          max(energy - 2.0F * along_color, 0.0F) * by_kind<Kind>(splat, 1, tuning.wave_importance)};
}

// Sets the splat's shape to the sigmas `a` and `b`, sheared by `shear` in its own frame. One Jacobi
// rotation diagonalises the sheared covariance, which turns the splat by at most 45 degrees.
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

// Applies the wave vector's part of `step`, and changes the rest into the step that the envelope
// and the colour should take. Returns a factor for each sigma, which is 1 unless the wave has just
// become a Gaussian.
template <typename Kind, typename Real>
LIMN_HOST_DEVICE std::array<Real, 2> move_wave(Splat<Real, Kind>& splat, SplatRow<Real, Kind>& step,
                                               Real rate, const AdaptiveStepParams& params) {
  constexpr int kStep = kTradesChroma<Kind> ? kLuma + 1 : kWave<Kind>;
  Real* wave = &splat[kWave<Kind>];
  const std::array<Real, 2> own = own_wave(splat.data(), wave);
  const Real frequency_rate = rate * by_kind<Kind>(splat, 0, params.tuning.frequency);
  const Real chroma = by_kind<Kind>(splat, 1, 0);
  add_own_wave(splat.data(), frequency_rate * step[kStep], frequency_rate * step[kStep + 1], wave);
  // A wave of low frequency looks like a narrower Gaussian, so it becomes one and regains its
  // chroma.
  const float min_frequency =
      kTradesChroma<Kind> && !params.freezes_kinds ? params.tuning.min_frequency : 0;
  const auto is_demoted = own[0] * own[0] + own[1] * own[1] < min_frequency * min_frequency;
  // The frequency stays under the Nyquist limit, and lower still if the smallest sigma is raised.
  const float max_frequency = kPi * kMinSigma / params.min_sigma;
  std::array<Real, 2> narrowing;
  LIMN_UNROLL
  for (int i = 0; i < 2; ++i) {
    // This is the size of the finest detail, in sigmas. A finer wave takes shorter shifts.
    const Real detail = 1.0F / sqrt(1.0F + own[i] * own[i]);
    step[kAlongA + i] *= detail;
    step[kStep + i] *= chroma;
    narrowing[i] = select(is_demoted, detail, Real(1.0F));
    wave[i] = select(is_demoted, Real(0.0F), clamp(wave[i], -max_frequency, max_frequency));
  }
  return narrowing;
}

// At intervals, turns a Gaussian that makes little use of its chroma into a grey wave of low
// frequency and about the same shape. The wave runs along the shorter axis, which widens to match.
template <typename Kind, typename Real>
LIMN_HOST_DEVICE void promote_to_gabor(Splat<Real, Kind>& splat, Real energy, Real age,
                                       const AdaptiveStepParams& params) {
  constexpr float kPromotionInterval = 64;  // in steps of the splat's age
  // The new wave starts at this multiple of min_frequency, so that it is not demoted at once.
  constexpr float kFrequencyMargin = 1.3F;
  Real luma_chroma[] = {splat[kColor], splat[kColor + 1], splat[kColor + 2]};
  to_luma_chroma(luma_chroma);
  const Real chroma = luma_chroma[1] * luma_chroma[1] + luma_chroma[2] * luma_chroma[2];
  const auto is_due = by_kind<Kind>(splat, 0, 1) +
                              abs(age - kPromotionInterval * rint(age * (1 / kPromotionInterval))) <
                          0.5F &&
                      energy * chroma < params.tuning.promotion_chroma * params.error_per_splat *
                                            (chroma + luma_chroma[0] * luma_chroma[0]);
  const float radians = kFrequencyMargin * params.tuning.min_frequency;
  const Real own[] = {select(is_due && splat[kA] < splat[kB], Real(radians), Real(0.0F)),
                      select(is_due && splat[kA] >= splat[kB], Real(radians), Real(0.0F))};
  LIMN_UNROLL
  for (int i = 0; i < 2; ++i)
    splat[kA + i] =
        select(own[i] > 0.0F, min(splat[kA + i] * sqrt(1 + radians * radians), params.max_sigma),
               splat[kA + i]);
  add_own_wave(splat.data(), own[0], own[1], &splat[kWave<Kind>]);
  LIMN_UNROLL
  for (int c = 0; c < 3; ++c)
    splat[kColor + c] = select(is_due, luma_chroma[0] * kInvSqrt3, splat[kColor + c]);
}

// Applies the optimiser's `step`, which is in the splat's own frame and of about unit size. The
// clamps keep the splat finite at any learning rate.
template <typename Kind, typename Real>
LIMN_HOST_DEVICE void move_splat(Splat<Real, Kind>& splat, SplatRow<Real, Kind> step, Real energy,
                                 Real age, const AdaptiveStepParams& params) {
  constexpr float kMaxColor = 16;
  constexpr float kMaxOctavesPerStep = 3;
  constexpr float kMaxShear = 0.5F;
  // The rate follows the energy relative to the error per splat. The offset bounds a faint splat's.
  constexpr float kEnergyScale = 0.25F;
  constexpr float kEnergyOffset = 0.05F;
  // The colour's step is unscaled where a * b is the pixels per splat divided by this.
  constexpr int kAreaScale = 10;
  const SplatStepTuning& tuning = params.tuning;
  // Splats of high energy take smaller steps, because they change the picture more.
  const Real rate =
      params.rate * power(energy * (kEnergyScale / params.error_per_splat) + kEnergyOffset,
                          -tuning.energy_exponent);
  const Real shift = rate * by_kind<Kind>(splat, tuning.shift, tuning.wave_shift);
  const Real scale_rate = kLog2E * rate * by_kind<Kind>(splat, tuning.scale, tuning.wave_scale);
  const Real coupling = by_kind<Kind>(splat, tuning.coupling, tuning.wave_coupling);
  Real color_rate = params.rate * params.color_rate * by_kind<Kind>(splat, 1, tuning.wave_color);
  Real a = splat[kA];
  Real b = splat[kB];
  if constexpr (Kind::kWaves) {
    const std::array<Real, 2> narrowing = move_wave<Kind>(splat, step, rate, params);
    a *= narrowing[0];
    b *= narrowing[1];
  }

  const Real along_a = shift * step[kAlongA] * a;
  const Real along_b = shift * step[kAlongB] * b;
  const Real sine = sin(splat[kAngle]);
  const Real cosine = cos(splat[kAngle]);
  splat[kX] = clamp(splat[kX] + cosine * along_a - sine * along_b, -kCentreMargin,
                    params.width - 1 + kCentreMargin);
  splat[kY] = clamp(splat[kY] + sine * along_a + cosine * along_b, -kCentreMargin,
                    params.height - 1 + kCentreMargin);

  const auto grown = [&](Real log_step) {
    return exp2(clamp(scale_rate * log_step, -kMaxOctavesPerStep, kMaxOctavesPerStep));
  };
  reshape(splat.data(), a * grown(step[kLogA]), b * grown(step[kLogB]),
          clamp(tuning.shear * rate * step[kShear], -kMaxShear, kMaxShear), params.max_sigma,
          params.min_sigma);

  // A splat fades as it grows, and a larger splat takes smaller steps in colour.
  const Real fade = exp2(-coupling * log2(splat[kA] * splat[kB] / (a * b)));
  color_rate *= power(a * b * (kAreaScale * params.count / (params.width * params.height)),
                      -tuning.area_exponent);
  if constexpr (Kind::kChannels >= 3) from_luma_chroma(&step[kLuma], tuning.chroma);
  LIMN_UNROLL
  for (int c = 0; c < Kind::kChannels; ++c) {
    splat[kColor + c] =
        clamp(splat[kColor + c] * fade + color_rate * step[kLuma + c], -kMaxColor, kMaxColor);
  }
  if constexpr (kTradesChroma<Kind>) {
    if (!params.freezes_kinds) promote_to_gabor<Kind>(splat, energy, age, params);
  }
}

// Everything that the fused step reads and writes for one splat.
template <typename Real, typename Kind>
struct SplatState {
  SplatRow<Real, Kind> row;
  std::array<Real, kStatFields> stats;
  SplatRow<Real, Kind> means;    // Adam's first moments
  SplatRow<Real, Kind> squares;  // Adam's second moments
  Real adam_age;                 // the count of steps for Adam's bias correction

  // Takes one whole step from the splat's moments: the gradient, Adam, and the move.
  LIMN_HOST_DEVICE void update(const Moments<Real, Kind>& sums, const AdamRule& adam,
                               const AdaptiveStepParams& params) {
    Splat<Real, Kind> splat = splat_of<Kind>(row.data());
    const SplatGradient<Real, Kind> gradient = own_frame_gradient<Kind>(splat, sums, params);
    // A splat that has just been spawned has an age of 0, which resets Adam's state.
    const Real keep = min(stats[kAge], 1.0F);
    adam_age = adam_age * keep + 1.0F;
    const Real correction = adam.correction(adam_age);
    SplatRow<Real, Kind> step;
    LIMN_UNROLL
    for (int i = 0; i < kRowWidth<Kind>; ++i) {
      means[i] *= keep;
      squares[i] *= keep;
      step[i] = adam.step(gradient.row[i], correction, means[i], squares[i]);
    }
    update_stats(stats.data(), gradient.importance);
    move_splat<Kind>(splat, step, gradient.energy, stats[kAge], params);
    row = row_of<Kind>(splat);
  }
};

}  // namespace limn
