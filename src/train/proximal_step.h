// The training step of FISTA, for a model whose parameters are the picture itself.
#pragma once

#include "optimizers/fista.h"
#include "train/general_step.h"

namespace limn {

// Unlike the general step, it keeps no picture and no residual, so a large volume takes little more
// memory than its own values. It keeps references to its arguments.
class ProximalStep final : public TrainingStep {
 public:
  ProximalStep(Device& device, Problem& problem, Prior prior, Fista& optimizer,
               std::span<float> parameters);

  void run(Progress progress, ErrorSums<float>* sums) override;
  void invalidate() override {}

 private:
  Device& device_;
  Problem& whole_;
  Problem& problem_;  // whole_.trained()
  Prior prior_;
  Fista& optimizer_;
  std::span<float> parameters_;
  Buffer<float> gradients_;
  Buffer<ErrorSums<float>> inverted_sums_;
  float rate_;
};

}  // namespace limn
