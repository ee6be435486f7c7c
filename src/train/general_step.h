#pragma once

#include "models/model.h"
#include "operators/operator.h"

namespace limn {

// Forward, operator, loss, adjoint, backward, optimiser. It works for any of each, and is the
// reference that tests hold fused steps to. It refers to all its arguments.
class GeneralStep final : public TrainingStep {
 public:
  GeneralStep(Device& device, Model& model, Operator& measure, const Objective& objective,
              Optimizer& optimizer, std::span<float> parameters);

  void run(Progress progress, ErrorSums<float>* sums) override;
  void invalidate() override {}

 private:
  Device& device_;
  Model& model_;
  Operator& measure_;
  Objective objective_;
  Optimizer& optimizer_;
  std::span<float> parameters_;
  Buffer<float> picture_;
  Buffer<float> prediction_;
  Buffer<float> measured_gradient_;
  Buffer<float> measured_residual_;
  Buffer<float> picture_gradient_;
  Buffer<float> picture_residual_;
  Buffer<float> gradients_;
};

}  // namespace limn
