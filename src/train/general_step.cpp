// The general training step, and the kernel that adds the prior to the picture's gradient.
#include "train/general_step.h"

#include "compute/for_each.h"
#include "models/tunable.h"
#include "operators/total_variation_math.h"

namespace limn {
namespace {

// The weight of the quadratic penalty on values below zero, under train.nonnegative.
constexpr float kNegativityPenalty = 0.4F;

// From this fraction of the schedule on, the loss compares the picture with hard edges.
constexpr float kHardEdgesFraction = 0.9F;
// In pixels. Softer edges are the user's choice, and their gradients would not suit hard ones.
constexpr float kMaxNearlyHardSoftness = 0.5F;

struct PriorInputs {
  const float* picture;
  Shape shape;
  float factor;  // what Problem::pull_back() returned for `pulled_back`
  float tv;
  float tv_term;
  // Whether `tv` and the penalty grow with the size of the loss's gradient, relative to that of L2.
  bool follows_loss;
  float smoothing;
  float chroma;
  float negativity_weight;           // kNegativityPenalty, or 0
  const ErrorSums<float>* measured;  // the error sums of the measurement
  const float* curvature;            // as in Feedback
  const float* pulled_back;          // the loss's gradient in the picture, which may be `gradient`
  float* gradient;
  float* residual;

  // The ratio of residual to gradient in the measurement. For L2, it is one half.
  [[nodiscard]] LIMN_HOST_DEVICE float residual_scale() const {
    return sqrt((measured->squared_residual + 1e-20F) / (measured->squared_gradient + 4e-20F));
  }
  [[nodiscard]] LIMN_HOST_DEVICE float prior_gain() const {
    return follows_loss ? 0.5F / residual_scale() : 1;
  }
};

// Scales one pixel's gradient and adds the prior's. Densification needs a residual in the picture,
// which an operator does not give. So the whole gradient stands in for it, times residual_scale().
template <int kChannels>
LIMN_HOST_DEVICE ErrorSums<float> add_prior(std::int64_t pixel, PriorInputs inputs) {
  const Shape shape = inputs.shape;
  const float residual_scale = inputs.residual_scale();
  const float gain = inputs.prior_gain();
  const float tv = gain * inputs.tv + inputs.tv_term;
  float tv_gradient[kChannels] = {};
  if (tv > 0) {
    const auto index = static_cast<int>(pixel);
    TotalVariationTerms<kChannels>{inputs.picture, shape.width, shape.height, inputs.smoothing,
                                   inputs.chroma}
        .gradient(index % shape.width, index / shape.width, tv, tv_gradient);
  }
  const float over_root = inputs.curvature != nullptr ? 1 / sqrt(inputs.curvature[pixel]) : 1;
  ErrorSums<float> sums;
  LIMN_UNROLL
  for (int c = 0; c < kChannels; ++c) {
    const std::int64_t i = pixel * kChannels + c;
    const float gradient = inputs.factor * inputs.pulled_back[i] + tv_gradient[c] +
                           gain * inputs.negativity_weight * min(inputs.picture[i], 0);
    inputs.gradient[i] = gradient;
    const float even = over_root * gradient;
    inputs.residual[i] = residual_scale * even;
    sums.squared_gradient += even * even;
  }
  sums.squared_residual = residual_scale * residual_scale * sums.squared_gradient;
  return sums;
}

// The same for a volume, or for many channels, but without the residual.
LIMN_HOST_DEVICE void add_voxel_prior(std::int64_t voxel, PriorInputs inputs, Shape slice,
                                      int depth) {
  const float gain = inputs.prior_gain();
  const float tv = gain * inputs.tv + inputs.tv_term;
  const auto put = [&](int c, float tv_gradient) {
    const std::int64_t i = voxel * slice.channels + c;
    inputs.gradient[i] = inputs.factor * inputs.pulled_back[i] + tv * tv_gradient +
                         gain * inputs.negativity_weight * min(inputs.picture[i], 0);
  };
  if (tv > 0) {
    const Voxel at = Voxel::at(voxel, slice);
    return VolumeVariationTerms{inputs.picture, slice, depth, inputs.smoothing}.gradient(at.x, at.y,
                                                                                         at.z, put);
  }
  for (int c = 0; c < slice.channels; ++c) put(c, 0);
}

LIMN_HOST_DEVICE ErrorSums<float> imply_residual(std::int64_t i, PriorInputs inputs) {
  const float gradient = inputs.gradient[i];
  const float residual = gradient * inputs.residual_scale();
  inputs.residual[i] = residual;
  return {.squared_residual = residual * residual, .squared_gradient = gradient * gradient};
}

}  // namespace

L2Guidance L2Guidance::tuned() {
  L2Guidance guidance;
  const TunableGroup tune("ssim.guidance");
  tune("early", guidance.early);
  tune("early_end", guidance.early_end);
  tune("late", guidance.late);
  return guidance;
}

float L2Guidance::at(float fraction) const {
  return early * std::pow(std::max(1 - fraction / early_end, 0.0F), 3.0F) +
         late * (1 - std::pow(fraction, 8.0F));
}

bool is_plain(const Problem& problem, const LossTerms& terms, const Prior& prior) {
  return problem.is_direct() && terms.is_plain() && !prior.has_tv();
}

GeneralStep::GeneralStep(Device& device, Model& model, Problem& problem, PictureLoss& loss,
                         Prior prior, Optimizer& optimizer, std::span<float> parameters)
    : device_(device),
      model_(model),
      whole_(problem),
      problem_(problem.trained()),
      whole_loss_(loss),
      loss_(&problem_ == &problem
                ? loss
                : inverted_loss_.emplace(device, problem_.objective({}), loss.terms())),
      prior_(prior),
      guidance_(loss.terms().structural.empty() ? L2Guidance() : L2Guidance::tuned()),
      optimizer_(optimizer),
      parameters_(parameters),
      picture_(device, problem.picture().values()),
      hard_picture_(device, model.softness(1) > 0 ? picture_.size() : 0),
      measured_gradient_(
          device, is_plain(problem, loss.terms(), prior) ? 0 : loss.objective().shape.values()),
      picture_gradient_(device, picture_.size()),
      picture_residual_(device, problem.domain().is_volume() ? 0 : picture_.size()),
      picture_sums_(device, 2),
      gradients_(device, parameters.size()) {
  if (!problem.has_operator()) loss_.find_curvature();
  if (model.premultiplies()) premultiplied_loss_.emplace(device, problem.guess());
}

void GeneralStep::evaluate(const float* prediction, float* gradient, float* residual,
                           ErrorSums<float>* sums) {
  if (premultiplied_loss_)
    return premultiplied_loss_->evaluate(loss_, prediction, gradient, residual, sums);
  loss_.evaluate(prediction, gradient, residual, sums);
}

const ErrorSums<float>* GeneralStep::evaluate_directly(const float* compared,
                                                       ErrorSums<float>* sums) {
  evaluate(compared, picture_gradient_.data(), picture_residual_.data(), sums);
  return sums;
}

const ErrorSums<float>* GeneralStep::evaluate_through_operator(const float* compared,
                                                               Progress progress,
                                                               ErrorSums<float>* sums) {
  picture_sums_.zero();
  const float* prediction = problem_.predict(compared);
  // The caller's errors are those of the measurement as it was given.
  if (&problem_ != &whole_) {
    whole_loss_.evaluate(whole_.predict_from_trained(prediction), nullptr, nullptr, sums);
    sums = picture_sums_.data() + 1;
  }
  evaluate(prediction, measured_gradient_.data(), nullptr, sums);
  // A filtered residual is the gradient of a weighted L2 loss, but not of any other. So only plain
  // L2 is preconditioned.
  const LossTerms& terms = loss_.terms();
  const bool preconditioned =
      terms.is_plain() && terms.first().is<L2>() && !problem_.has_users_weights();
  // A direct problem's transpose would only copy the gradient.
  const bool is_in_place = problem_.is_direct() && !terms.is_plain();
  const PriorInputs inputs{
      picture_.data(),
      problem_.picture(),
      is_in_place
          ? 1
          : problem_.pull_back(measured_gradient_.data(), picture_gradient_.data(), preconditioned),
      prior_.tv_at(progress.fraction),
      prior_.tv_term,
      !terms.is_plain(),
      prior_.smoothing,
      prior_.chroma,
      prior_.is_positive ? kNegativityPenalty : 0,
      sums,
      loss_.curvature(),
      (is_in_place ? measured_gradient_ : picture_gradient_).data(),
      picture_gradient_.data(),
      picture_residual_.data()};
  if (const Domain& domain = problem_.domain();
      domain.is_volume() || domain.channels > kMaxChannels) {
    for_each<add_voxel_prior>(device_, inputs.shape.pixels(), inputs, domain.slice(),
                              domain.depth());
    // No model of a volume densifies, so none needs a residual.
    if (!domain.is_volume())
      sum_each<imply_residual>(device_, inputs.shape.values(), picture_sums_.data(), inputs);
    return picture_sums_.data();
  }
  with_channels(inputs.shape.channels, [&](auto channels) {
    sum_each<add_prior<channels()>>(device_, inputs.shape.pixels(), picture_sums_.data(), inputs);
  });
  return picture_sums_.data();
}

void GeneralStep::run(Progress progress, ErrorSums<float>* sums) {
  const Viewport whole = Viewport::whole(problem_.picture());
  // A fit learns to make up for its soft edges, which spoils the picture that has hard ones. So its
  // last steps take the error of that picture, with the gradients of the soft one. This is the
  // straight-through estimator (Bengio, Leonard and Courville, "Estimating or Propagating Gradients
  // Through Stochastic Neurons for Conditional Computation", 2013).
  const bool compares_hard = !hard_picture_.empty() && progress.fraction >= kHardEdgesFraction &&
                             model_.softness(progress.fraction) <= kMaxNearlyHardSoftness;
  if (compares_hard) model_.draw(parameters_, whole, hard_picture_.span());
  model_.draw_soft(parameters_, whole, progress.fraction, picture_.span());
  loss_.guide_with_l2(guidance_.at(progress.fraction));
  const float* compared = compares_hard ? hard_picture_.data() : picture_.data();
  const Feedback feedback{picture_.data(),
                          picture_gradient_.data(),
                          picture_residual_.data(),
                          measured_gradient_.empty()
                              ? evaluate_directly(compared, sums)
                              : evaluate_through_operator(compared, progress, sums),
                          problem_.has_operator() ? nullptr : loss_.objective().weights,
                          loss_.curvature()};
  // Densification comes before the backward pass, and the optimiser resets its state for the new
  // rows.
  optimizer_.follow(optimizer_, model_.adapt(parameters_, feedback, progress));
  const std::span<float> gradients = gradients_.span().first(model_.active_parameters());
  model_.backward(parameters_, feedback, progress, gradients);
  model_.apply(parameters_, feedback, progress, optimizer_, gradients);
}

}  // namespace limn
