// The structural similarity (SSIM) of Wang, Bovik, Sheikh and Simoncelli, "Image Quality
// Assessment: From Error Visibility to Structural Similarity", 2004, as a loss at one scale.
//
// Each value has a Gaussian window around it. The window is cut at the picture's edge, multiplied
// by the loss's weights and normalised, so a pixel of no weight takes no part. The formulas are
// written in terms of the error e = prediction - target, which keeps them exact as it goes to zero.
//
// Each stage filters three quantities, first down the columns and then along the row.
#pragma once

#include <array>
#include <cstdint>

#include "compute/vector_set.h"
#include "limn/device.h"
#include "losses/loss_sample.h"

namespace limn {

// The paper's stabilising constants, for a peak of 1.
inline constexpr float kSsimC1 = 0.01F * 0.01F;
inline constexpr float kSsimC2 = 0.03F * 0.03F;

enum class SsimStage {
  kTarget,    // finds the target's statistics, once
  kCompare,   // finds the loss, and its derivatives with respect to each window's moments
  kBackward,  // gathers those derivatives from the windows that hold each value
};

// One scale of the loss. All pointers are into the device's memory.
struct SsimJob {
  int length;  // the number of values in a row
  int height;
  int channels;
  int radius;          // of the window, in pixels
  const float* taps;   // 2 * radius + 1 of them
  bool has_luminance;  // without it, the loss is that of the contrast-structure term alone
  bool clips;          // whether overshooting black or white costs nothing
  const float* target;
  const float* weights;  // one for each value, or null for all ones
  const float* prediction;
  // Three planes: the inverse of the window's weight, and the target's mean and variance under it.
  float* statistics;
  float* partials;  // three planes, from kCompare to kBackward
  // kBackward sets `gradient` to `kept` times itself, plus `*factor` times the loss's gradient.
  float* gradient;
  float kept;
  const float* factor;

  [[nodiscard]] LIMN_HOST_DEVICE std::int64_t plane() const {
    return std::int64_t{length} * height;
  }
  // How many values the window reaches to either side, along a row.
  [[nodiscard]] LIMN_HOST_DEVICE int halo() const { return radius * channels; }
};

// How a GPU thread reads and writes. The CPU has the same for a vector of neighbouring values.
struct OneValue {
  using Real = float;
  static LIMN_HOST_DEVICE float load(const float* from) { return *from; }
  static LIMN_HOST_DEVICE void store(float value, float* to) { *to = value; }
};

template <typename Real>
struct SsimValue {
  Real weight;  // 0 where the prediction overshoots at no cost
  Real error;
  // The target is taken relative to its first value, so that an offset costs no precision.
  Real centered;
};

template <typename Access, typename Real = typename Access::Real>
LIMN_HOST_DEVICE SsimValue<Real> ssim_value(const SsimJob& job, std::int64_t at, Access access) {
  const Real target = access.load(job.target + at);
  const Real prediction = access.load(job.prediction + at);
  Real weight = job.weights != nullptr ? access.load(job.weights + at) : Real(1.0F);
  if (job.clips) weight = select(overshoots_range(prediction, target), Real(0.0F), weight);
  return {weight, prediction - target, target - job.target[0]};
}

template <SsimStage kStage, typename Access, typename Real = typename Access::Real>
LIMN_HOST_DEVICE std::array<Real, 3> ssim_inputs(const SsimJob& job, std::int64_t at,
                                                 Access access) {
  if constexpr (kStage == SsimStage::kTarget) {
    const Real weight = job.weights != nullptr ? access.load(job.weights + at) : Real(1.0F);
    const Real centered = access.load(job.target + at) - job.target[0];
    return {weight, weight * centered, weight * centered * centered};
  } else if constexpr (kStage == SsimStage::kCompare) {
    const SsimValue<Real> value = ssim_value(job, at, access);
    const Real weighted = value.weight * value.error;
    return {weighted, weighted * value.error, weighted * value.centered};
  } else {
    const float* first = job.partials + at;
    return {access.load(first), access.load(first + job.plane()),
            access.load(first + 2 * job.plane())};
  }
}

template <typename Real>
struct WindowLoss {
  Real value;                    // 1 - SSIM
  std::array<Real, 3> partials;  // its derivatives with respect to the moments
};

// `moments` are the window's means of e, e^2 and e * (target - pivot). `mean` is that of
// target - pivot, and `variance` is the target's.
template <typename Real>
LIMN_HOST_DEVICE WindowLoss<Real> window_loss(const std::array<Real, 3>& moments, Real mean,
                                              Real variance, float pivot, bool has_luminance) {
  const Real bias = moments[0];
  const Real error_variance = moments[1] - bias * bias;
  const Real covariance = moments[2] - bias * mean;
  // Rounding could take the sum of the two variances below zero.
  const Real over_variances =
      1.0F / (max(2.0F * (variance + covariance) + error_variance, Real(0.0F)) + kSsimC2);
  // These two are 1 minus the contrast-structure term, and 1 minus the luminance term.
  const Real unlike = error_variance * over_variances;
  Real dimmed = 0.0F;
  Real dimmed_slope = 0.0F;
  if (has_luminance) {
    const Real target_mean = mean + pivot;
    const Real drawn_mean = target_mean + bias;
    const Real over_means = 1.0F / (drawn_mean * drawn_mean + target_mean * target_mean + kSsimC1);
    dimmed = bias * bias * over_means;
    dimmed_slope = 2.0F * (bias - dimmed * drawn_mean) * over_means;
  }
  // SSIM is the product of the two terms, which would reward making both negative. So a term's
  // negative part is added instead.
  const Real by_unlike = select(unlike < 1.0F, max(1.0F - dimmed, Real(0.0F)), Real(1.0F));
  const Real by_dimmed = select(dimmed < 1.0F, max(1.0F - unlike, Real(0.0F)), Real(1.0F));
  const Real by_variance = by_unlike * (1.0F - unlike) * over_variances;
  const Real by_covariance = -2.0F * by_unlike * unlike * over_variances;
  return {unlike + dimmed - min(unlike, Real(1.0F)) * min(dimmed, Real(1.0F)),
          {by_dimmed * dimmed_slope - 2.0F * bias * by_variance - mean * by_covariance, by_variance,
           by_covariance}};
}

// Ends a stage for the value `at`, given the sums of ssim_inputs() under its window. kCompare
// returns the value's weighted loss.
template <SsimStage kStage, typename Access, typename Real = typename Access::Real>
LIMN_HOST_DEVICE Real ssim_outputs(const SsimJob& job, std::int64_t at,
                                   const std::array<Real, 3>& sums, Access access) {
  const std::int64_t plane = job.plane();
  float* statistics = job.statistics + at;
  if constexpr (kStage == SsimStage::kTarget) {
    constexpr float kMinMass = 1e-20F;
    const Real inverse =
        select(sums[0] > kMinMass, 1.0F / max(sums[0], Real(kMinMass)), Real(0.0F));
    const Real mean = sums[1] * inverse;
    access.store(inverse, statistics);
    access.store(mean, statistics + plane);
    access.store(sums[2] * inverse - mean * mean, statistics + 2 * plane);
  } else if constexpr (kStage == SsimStage::kCompare) {
    const Real inverse = access.load(statistics);
    const Real weight = job.weights != nullptr ? access.load(job.weights + at) : Real(1.0F);
    const WindowLoss<Real> loss = window_loss<Real>(
        {sums[0] * inverse, sums[1] * inverse, sums[2] * inverse}, access.load(statistics + plane),
        access.load(statistics + 2 * plane), job.target[0], job.has_luminance);
    LIMN_UNROLL
    for (int i = 0; i < 3; ++i)
      access.store(weight * inverse * loss.partials[i], job.partials + at + i * plane);
    return weight * loss.value;
  } else {
    const SsimValue<Real> value = ssim_value(job, at, access);
    Real gradient = *job.factor * value.weight *
                    (sums[0] + 2.0F * value.error * sums[1] + value.centered * sums[2]);
    if (job.kept != 0) gradient += job.kept * access.load(job.gradient + at);
    access.store(gradient, job.gradient + at);
  }
  return 0.0F;
}

// Runs a stage on the GPU. kCompare adds its loss to `*loss`.
void run_ssim_on_gpu(Device& device, SsimStage stage, const SsimJob& job, float* loss);

// The CPU's kernel. It runs a stage on the rows [begin, end), and returns their loss. `lines` has
// room for three rows with a halo at either end, and starts as zeros.
template <VectorSet kSet>
struct SsimSimd {
  static float run_rows(SsimStage stage, const SsimJob& job, int begin, int end, float* lines);
};

}  // namespace limn
