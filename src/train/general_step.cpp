#include "train/general_step.h"

namespace limn {

GeneralStep::GeneralStep(Device& device, Model& model, Operator& measure,
                         const Objective& objective, Optimizer& optimizer,
                         std::span<float> parameters)
    : device_(device),
      model_(model),
      measure_(measure),
      objective_(objective),
      optimizer_(optimizer),
      parameters_(parameters),
      picture_(device, measure.domain().values()),
      prediction_(device, measure.is_identity() ? 0 : measure.range().values()),
      measured_gradient_(device, prediction_.size()),
      measured_residual_(device, prediction_.size()),
      picture_gradient_(device, picture_.size()),
      picture_residual_(device, picture_.size()),
      gradients_(device, parameters.size()) {}

void GeneralStep::run(Progress progress, ErrorSums<float>* sums) {
  model_.draw_soft(parameters_, Viewport::whole(measure_.domain()), progress.fraction,
                   picture_.span());
  if (measure_.is_identity()) {
    evaluate_loss(device_, objective_, picture_.data(), picture_gradient_.data(),
                  picture_residual_.data(), sums);
  } else {
    measure_.apply(picture_.span(), prediction_.span());
    evaluate_loss(device_, objective_, prediction_.data(), measured_gradient_.data(),
                  measured_residual_.data(), sums);
    measure_.adjoint(measured_gradient_.span(), picture_gradient_.span());
    measure_.adjoint(measured_residual_.span(), picture_residual_.span());
  }

  const Feedback feedback{picture_.data(), picture_gradient_.data(), picture_residual_.data(),
                          sums};
  optimizer_.follow(optimizer_, model_.adapt(parameters_, feedback, progress));
  const std::span<float> gradients = gradients_.span().first(model_.active_parameters());
  model_.backward(parameters_, feedback, progress, gradients);
  model_.apply(parameters_, feedback, progress, optimizer_, gradients);
}

}  // namespace limn
