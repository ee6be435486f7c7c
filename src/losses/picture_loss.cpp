// Adds up the terms of a loss.
#include "losses/picture_loss.h"

#include "compute/for_each.h"

namespace limn {
namespace {

LIMN_HOST_DEVICE void add_term_gradient(std::int64_t i, float kept, float weight, const float* term,
                                        float* gradient) {
  gradient[i] = kept * gradient[i] + weight * term[i];
}

LIMN_HOST_DEVICE float finish_gradient(std::int64_t i, float kept, float* gradient) {
  gradient[i] *= kept;
  return gradient[i] * gradient[i];
}

template <int kChannels>
LIMN_HOST_DEVICE float curved_square(std::int64_t pixel, const float* gradient,
                                     const float* curvature) {
  float sum = 0;
  LIMN_UNROLL
  for (int c = 0; c < kChannels; ++c)
    sum += gradient[pixel * kChannels + c] * gradient[pixel * kChannels + c];
  return sum / curvature[pixel];
}

LIMN_HOST_DEVICE float add_to_curvature(std::int64_t pixel, const float* structural,
                                        float pointwise, float* curvature) {
  curvature[pixel] = structural[pixel] + pointwise;
  return 1 / curvature[pixel];
}

// A fit's squared error goes as the inverse of the curvature, so that gets a mean of 1.
LIMN_HOST_DEVICE void normalize_curvature(std::int64_t pixel, const float* total_inverse,
                                          float pixels, float* curvature) {
  curvature[pixel] *= *total_inverse / pixels;
}

// Every term finds the same residual and saved error, so only the first adds them.
LIMN_HOST_DEVICE void add_term_sums(std::int64_t /*only*/, const ErrorSums<float>* term,
                                    float weight, bool is_first, ErrorSums<float>* sums) {
  sums->loss += weight * term->loss;
  if (!is_first) return;
  sums->squared_residual += term->squared_residual;
  sums->squared_saved_error += term->squared_saved_error;
}

}  // namespace

PictureLoss::PictureLoss(Device& device, const Objective& objective, LossTerms terms)
    : device_(device),
      objective_(objective),
      terms_(std::move(terms)),
      term_sums_(device, terms_.is_plain() ? 0 : terms_.pointwise.size() + 2),
      term_gradient_(device, terms_.pointwise.size() > 1 ? objective.shape.values() : 0),
      structural_curvature_(device),
      curvature_(device),
      total_inverse_(device, 1) {
  objective_.loss = terms_.first();
  for (const auto& each : terms_.structural) structural_.emplace_back(device, objective, each.term);
}

void PictureLoss::find_curvature() {
  if (structural_.empty()) return;
  structural_curvature_ = Buffer<float>(device_, objective_.shape.pixels());
  curvature_.resize(structural_curvature_.size());
  for (std::size_t i = 0; i < structural_.size(); ++i)
    structural_[i].add_curvature(terms_.structural[i].weight, structural_curvature_.data());
  guide_with_l2(0);
}

void PictureLoss::guide_with_l2(float weight) {
  guidance_ = 0;
  for (const auto& each : terms_.structural) guidance_ += weight * each.weight;
  if (guidance_ > 0 && !terms_.pointwise.empty()) term_gradient_.resize(objective_.shape.values());
  if (curvature_.empty()) return;
  // The absolute error is like the squared one divided by twice a usual error.
  constexpr float kUsualError = 0.02F;
  float pointwise = guidance_;
  for (const auto& each : terms_.pointwise)
    pointwise += each.term.is<L1>() ? each.weight / (2 * kUsualError) : each.weight;
  const std::int64_t pixels = objective_.shape.pixels();
  total_inverse_.zero();
  sum_each<add_to_curvature>(device_, pixels, total_inverse_.data(), structural_curvature_.data(),
                             pointwise, curvature_.data());
  for_each<normalize_curvature>(device_, pixels, total_inverse_.data(), static_cast<float>(pixels),
                                curvature_.data());
}

void PictureLoss::evaluate(const float* prediction, float* gradient, float* residual,
                           ErrorSums<float>* sums) {
  if (terms_.is_plain())
    return evaluate_loss(device_, objective_, prediction, gradient, residual, sums);
  const std::int64_t values = objective_.shape.values();
  term_sums_.zero();
  // The first term's gradient is left without its weight, which the next pass over it applies.
  // With no pointwise term, that of the guidance takes its place.
  const bool has_pointwise = !terms_.pointwise.empty();
  float kept = has_pointwise ? terms_.pointwise.front().weight : guidance_;
  evaluate_loss(device_, objective_, prediction, kept > 0 ? gradient : nullptr, residual,
                term_sums_.data());
  for_each<add_term_sums>(device_, 1, term_sums_.data(), has_pointwise ? kept : 0, true, sums);
  for (std::size_t i = 1; i < terms_.pointwise.size(); ++i) {
    const auto [term, weight] = terms_.pointwise[i];
    Objective objective = objective_;
    objective.loss = term;
    evaluate_loss(device_, objective, prediction, term_gradient_.data(), nullptr,
                  term_sums_.data() + i);
    for_each<add_term_sums>(device_, 1, term_sums_.data() + i, weight, false, sums);
    if (gradient == nullptr) continue;
    for_each<add_term_gradient>(device_, values, std::exchange(kept, 1), weight,
                                term_gradient_.data(), gradient);
  }
  for (std::size_t i = 0; i < structural_.size(); ++i) {
    structural_[i].evaluate(prediction, terms_.structural[i].weight, &sums->loss, gradient,
                            std::exchange(kept, 1));
  }
  if (gradient == nullptr) return;
  if (guidance_ > 0 && has_pointwise) {
    Objective squared = objective_;
    squared.loss = Loss::of<L2>();
    evaluate_loss(device_, squared, prediction, term_gradient_.data(), nullptr,
                  term_sums_.data() + term_sums_.size() - 1);
    for_each<add_term_gradient>(device_, values, 1.0F, guidance_, term_gradient_.data(), gradient);
  }
  if (curvature_.empty())
    return sum_each<finish_gradient>(device_, values, &sums->squared_gradient, kept, gradient);
  with_channels(objective_.shape.channels, [&](auto channels) {
    sum_each<curved_square<channels()>>(device_, objective_.shape.pixels(), &sums->squared_gradient,
                                        gradient, curvature_.data());
  });
}

double PictureLoss::bytes_per_value(const LossTerms& terms) {
  // The curvature, and another term's gradient.
  const bool is_structural = !terms.structural.empty();
  double bytes =
      (is_structural ? 4 : 0) + (terms.pointwise.size() > (is_structural ? 0 : 1) ? 4 : 0);
  for (const auto& each : terms.structural) bytes += SsimLoss::bytes_per_value(each.term);
  return bytes;
}

}  // namespace limn
