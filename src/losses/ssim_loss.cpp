// Schedules the stages of the SSIM loss on either device, and joins the scales of MS-SSIM.
#include "losses/ssim_loss.h"

#include <numeric>

#include "compute/for_each.h"

namespace limn {
namespace {

constexpr int kMaxScales = 5;
using ScaleExponents = std::array<float, kMaxScales>;

// The paper's exponents, finest first, for a picture that has room for only `scales` of them.
ScaleExponents exponents_of(std::size_t scales) {
  ScaleExponents exponents{0.0448F, 0.2856F, 0.3001F, 0.2363F, 0.1333F};
  const float total = std::accumulate(exponents.begin(), exponents.begin() + scales, 0.0F);
  for (float& exponent : exponents) exponent /= total;
  return exponents;
}

std::vector<float> gaussian_taps(float sigma) {
  // This gives the paper's 11 taps for its sigma of 1.5.
  const auto radius = static_cast<int>(std::lround(3.5F * sigma));
  std::vector<float> taps;
  for (int i = -radius; i <= radius; ++i)
    taps.push_back(std::exp(static_cast<float>(-i * i) / (2 * sigma * sigma)));
  return taps;
}

LIMN_HOST_DEVICE void weigh_value(std::int64_t i, const float* of_pixels, int channels,
                                  float* of_values) {
  of_values[i] = of_pixels[i / channels];
}

LIMN_HOST_DEVICE float weight_of_value(std::int64_t i, const float* weights) {
  return weights != nullptr ? weights[i] : 1.0F;
}

// The indices of the 2x2 values that make value `i` of the next scale. An odd last row or column
// has no part in that scale.
LIMN_HOST_DEVICE std::array<std::int64_t, 4> block_of(std::int64_t i, const SsimJob& fine) {
  const int length = fine.length / fine.channels / 2 * fine.channels;
  const auto column = static_cast<int>(i % length);
  const std::int64_t first = i / length * 2 * fine.length + 2 * column - column % fine.channels;
  return {first, first + fine.channels, first + fine.length, first + fine.length + fine.channels};
}

LIMN_HOST_DEVICE void halve_target(std::int64_t i, SsimJob fine, float* target, float* weights) {
  float sum = 0;
  float total = 0;
  for (const std::int64_t at : block_of(i, fine)) {
    sum += weight_of_value(at, fine.weights) * (fine.target[at] - fine.target[0]);
    total += weight_of_value(at, fine.weights);
  }
  target[i] = fine.target[0] + (total > 0 ? sum / total : 0);
  if (weights != nullptr) weights[i] = total / 4;
}

// What a weighted error of the finer scale adds to the error of value `i`.
LIMN_HOST_DEVICE float fraction_in(std::int64_t i, const SsimJob& coarse) {
  constexpr float kMinWeight = 1e-20F;
  return 0.25F / max(weight_of_value(i, coarse.weights), kMinWeight);
}

LIMN_HOST_DEVICE void halve_prediction(std::int64_t i, SsimJob fine, SsimJob coarse,
                                       float* prediction) {
  float sum = 0;
  for (const std::int64_t at : block_of(i, fine)) {
    const SsimValue<float> value = ssim_value(fine, at, OneValue{});
    sum += value.weight * value.error;
  }
  prediction[i] = coarse.target[i] + fraction_in(i, coarse) * sum;
}

LIMN_HOST_DEVICE void spread_gradient(std::int64_t i, SsimJob fine, SsimJob coarse) {
  const float gradient = fraction_in(i, coarse) * coarse.gradient[i];
  for (const std::int64_t at : block_of(i, fine))
    fine.gradient[at] += ssim_value(fine, at, OneValue{}).weight * gradient;
}

LIMN_HOST_DEVICE void add_scale_curvature(std::int64_t pixel, int width, int scale, SsimJob job,
                                          float weight, float* curvature) {
  const int x = min(static_cast<int>(pixel % width) >> scale, job.length / job.channels - 1);
  const std::int64_t y = min(static_cast<int>(pixel / width) >> scale, job.height - 1);
  const float* variances = job.statistics + 2 * job.plane() + y * job.length + x * job.channels;
  float sum = 0;
  for (int c = 0; c < job.channels; ++c) {
    const float mean = variances[c - job.plane()] + job.target[0];
    // The luminance term matters in the dark.
    sum += 1 / (2 * max(variances[c], 0) + kSsimC2) +
           (job.has_luminance ? 1 / (2 * mean * mean + kSsimC1) : 0);
  }
  curvature[pixel] += weight * sum / static_cast<float>(job.channels);
}

struct ScaleSums {
  int scales;
  ScaleExponents exponents;
  const float* total_weights;
  const float* losses;
  float* factors;
};

LIMN_HOST_DEVICE void join_scales(std::int64_t /*only*/, ScaleSums sums, float weight,
                                  float* loss) {
  if (sums.scales == 1) {
    *loss += weight * sums.losses[0];
    sums.factors[0] = weight;
    return;
  }
  // A term of zero or less has no power, and would leave the other scales no gradient.
  constexpr float kMaxMeanLoss = 0.95F;
  const auto total_of = [&](int scale) { return max(sums.total_weights[scale], 1e-20F); };
  const auto mean_of = [&](int scale) {
    const float mean = sums.losses[scale] / total_of(scale);
    return mean > kMaxMeanLoss ? kMaxMeanLoss : mean;  // This keeps a NaN.
  };
  float logarithm = 0;
  for (int i = 0; i < sums.scales; ++i) logarithm += sums.exponents[i] * log1pf(-mean_of(i));
  *loss -= weight * total_of(0) * expm1f(logarithm);
  for (int i = 0; i < sums.scales; ++i) {
    sums.factors[i] = weight * (total_of(0) / total_of(i)) * sums.exponents[i] * expf(logarithm) /
                      (1 - mean_of(i));
  }
}

}  // namespace

SsimLoss::Scale::Scale(Device& device, Shape size)
    : shape(size),
      weights(device),
      statistics(device, 3 * size.values()),
      partials(device, 3 * size.values()),
      target(device),
      prediction(device),
      gradient(device) {}

void SsimLoss::run(SsimStage stage, const SsimJob& job, float* loss) {
#if LIMN_WITH_CUDA
  if (device_.is_cuda()) return run_ssim_on_gpu(device_, stage, job, loss);
#endif
  // The pieces' sums are added in order, so the result does not depend on the number of threads.
  constexpr int kRows = 16;
  CpuDevice& cpu = CpuDevice::of(device_);
  std::vector<float> pieces(divide_up(job.height, kRows));
  cpu.in_parallel(job.height, kRows, [&](std::int64_t begin, std::int64_t end) {
    std::vector<float> lines(3 * static_cast<std::size_t>(job.length + 2 * job.halo()));
    with_vector_set(cpu.vectors(), [&](auto set) {
      pieces[begin / kRows] = SsimSimd<set()>::run_rows(stage, job, static_cast<int>(begin),
                                                        static_cast<int>(end), lines.data());
    });
  });
  if (loss != nullptr)
    *loss += static_cast<float>(std::accumulate(pieces.begin(), pieces.end(), 0.0));
}

SsimLoss::SsimLoss(Device& device, const Objective& objective, SsimSettings settings)
    : device_(device),
      taps_(device, gaussian_taps(settings.sigma)),
      total_weights_(device, kMaxScales),
      losses_(device, kMaxScales),
      factors_(device, kMaxScales) {
  const auto window = static_cast<int>(taps_.size());
  for (Shape shape = objective.shape;; shape.width /= 2, shape.height /= 2) {
    const std::size_t index = scales_.size();
    const bool is_last = !settings.is_multiscale || index + 1 == kMaxScales ||
                         std::min(shape.width, shape.height) / 2 < window;
    Scale& scale = scales_.emplace_back(device, shape);
    if (objective.weights != nullptr) scale.weights.resize(shape.values());
    if (index > 0) {
      for (Buffer<float>* own : {&scale.target, &scale.prediction, &scale.gradient})
        own->resize(shape.values());
      for_each<halve_target>(device, shape.values(), scales_[index - 1].job, scale.target.data(),
                             scale.weights.data());
    } else if (objective.weights != nullptr) {
      for_each<weigh_value>(device, shape.values(), objective.weights, shape.channels,
                            scale.weights.data());
    }
    SsimJob& job = scale.job;
    job = {.length = shape.width * shape.channels,
           .height = shape.height,
           .channels = shape.channels,
           .radius = window / 2,
           .taps = taps_.data(),
           .has_luminance = is_last,
           .clips = index == 0 && objective.levels > 0,
           .target = index == 0 ? objective.target : scale.target.data(),
           .weights = scale.weights.data(),
           .prediction = scale.prediction.data(),
           .statistics = scale.statistics.data(),
           .partials = scale.partials.data(),
           .gradient = scale.gradient.data(),
           .kept = 0,
           .factor = factors_.data() + index};
    run(SsimStage::kTarget, job);
    sum_each<weight_of_value>(device, shape.values(), total_weights_.data() + index, job.weights);
    if (is_last) return;
  }
}

void SsimLoss::evaluate(const float* prediction, float weight, float* loss, float* gradient,
                        float kept) {
  SsimJob& finest = scales_.front().job;
  finest.prediction = prediction;
  finest.gradient = gradient;
  finest.kept = kept;
  losses_.zero();
  for (std::size_t i = 0; i < scales_.size(); ++i) {
    Scale& scale = scales_[i];
    if (i > 0) {
      for_each<halve_prediction>(device_, scale.shape.values(), scales_[i - 1].job, scale.job,
                                 scale.prediction.data());
    }
    run(SsimStage::kCompare, scale.job, losses_.data() + i);
  }
  for_each<join_scales>(device_, 1,
                        ScaleSums{static_cast<int>(scales_.size()), exponents_of(scales_.size()),
                                  total_weights_.data(), losses_.data(), factors_.data()},
                        weight, loss);
  if (gradient == nullptr) return;
  for (const Scale& scale : scales_) run(SsimStage::kBackward, scale.job);
  for (std::size_t i = scales_.size() - 1; i > 0; --i) {
    for_each<spread_gradient>(device_, scales_[i].shape.values(), scales_[i - 1].job,
                              scales_[i].job);
  }
}

void SsimLoss::add_curvature(float weight, float* curvature) const {
  const Shape shape = scales_.front().shape;
  const ScaleExponents exponents = exponents_of(scales_.size());
  for (int i = 0; i < std::ssize(scales_); ++i) {
    for_each<add_scale_curvature>(device_, shape.pixels(), shape.width, i, scales_[i].job,
                                  weight * exponents[i], curvature);
  }
}

double SsimLoss::bytes_per_value(SsimSettings settings) {
  // The statistics, the partials and the weights.
  constexpr double kPlanes = 7;
  // The coarser scales have three more planes each, and a third as many values in all.
  return sizeof(float) * (kPlanes + (settings.is_multiscale ? (kPlanes + 3) / 3 : 0));
}

}  // namespace limn
