#include "train/proximal_step.h"

#include "models/tunable.h"

namespace limn {

ProximalStep::ProximalStep(Device& device, Problem& problem, Prior prior, Fista& optimizer,
                           std::span<float> parameters)
    : device_(device),
      whole_(problem),
      problem_(problem.trained()),
      prior_(prior),
      optimizer_(optimizer),
      parameters_(parameters),
      gradients_(device, parameters.size()),
      inverted_sums_(device, 1),
      // The curvature of L2 is twice the problem's. FISTA is stable up to 4/3 of this step, which
      // allows for an estimate that is somewhat too low.
      rate_(static_cast<float>(tunable("fista.step_margin", 1.0) / 2 / problem_.curvature())) {}

void ProximalStep::run(Progress progress, ErrorSums<float>* sums) {
  const Loss loss = Loss::of<L2>();
  float* residual = problem_.predict_scratch(parameters_.data());
  // The caller's errors are those of the measurement as it was given.
  if (&problem_ != &whole_) {
    evaluate_loss(device_, whole_.objective(loss), whole_.predict_from_trained(residual), nullptr,
                  nullptr, sums);
    sums = inverted_sums_.data();
  }
  evaluate_loss(device_, problem_.objective(loss), residual, residual, nullptr, sums);
  optimizer_.debias({residual, problem_.measured().values.size()}, progress.fraction);
  const float factor = problem_.pull_back(residual, gradients_.data(), true);
  optimizer_.set_prior({problem_.domain(), prior_.tv_at(progress.fraction), prior_.is_positive},
                       factor);
  optimizer_.step({parameters_.data(), gradients_.data(), std::ssize(parameters_), rate_});
}

}  // namespace limn
