#pragma once

#include "optimizers/update.h"

namespace limn {

struct AdamRule {
  float learning_rate;
  float beta1;
  float beta2;
  float epsilon;
  float max_update;

  // Undoes the averages' bias towards zero in a row's step number `age`, counted from 1.
  template <typename Real>
  [[nodiscard]] LIMN_HOST_DEVICE Real correction(Real age) const {
    return sqrt(1.0F - exp2(age * log2(beta2))) / (1.0F - exp2(age * log2(beta1)));
  }

  template <typename Real>
  LIMN_HOST_DEVICE void observe(Real gradient, Real& mean, Real& square) const {
    mean = beta1 * mean + (1.0F - beta1) * gradient;
    square = beta2 * square + (1.0F - beta2) * gradient * gradient;
  }

  // Updates both averages and returns the step.
  template <typename Real>
  LIMN_HOST_DEVICE Real step(Real gradient, Real correction, Real& mean, Real& square) const {
    observe(gradient, mean, square);
    const Real update = correction * mean / (sqrt(square) + epsilon);
    return -learning_rate * clamp(update, -max_update, max_update);
  }
};

// With all of tiny-cuda-nn's options, for a parameter that counts its own steps.
struct FullAdamRule : AdamRule {
  static constexpr float kOldest = UINT16_MAX;

  WeightDecay decay;
  float l2_reg;
  float max_gradient;
  float max_weight;
  float least_rate;  // AdaBound's
  float most_rate;
  float least_gradient;  // a smaller one leaves the parameter wholly alone

  template <typename Real>
  LIMN_HOST_DEVICE void update(Real gradient, Real& weight, Real& mean, Real& square,
                               Real& age) const {
    observe(clamp(gradient + l2_reg * weight, -max_gradient, max_gradient), mean, square);
    // An age has 16 bits. By then the bias is gone, unless beta2 is over 0.9999.
    age = min(age + 1.0F, kOldest);
    const Real rate = learning_rate * select(age < kOldest, correction(age), 1.0F);
    const Real step = clamp(rate / (sqrt(square) + epsilon), least_rate, most_rate) * mean;
    const float limit = learning_rate * max_update;
    weight = clamp(decay(weight, rate) - clamp(step, -limit, limit), -max_weight, max_weight);
  }
};

// Some parameters under one rule. The pointers are into the device's memory.
struct AdamGroup {
  FullAdamRule rule;
  Update update;
  float* means;
  float* squares;
  std::uint16_t* ages;
};

// Adam as a fused step sees it. The pointers are into the device's memory.
struct AdamView {
  AdamRule rule;
  float* means;    // laid out like the parameters
  float* squares;  // likewise
  float* ages;     // one a row
};

}  // namespace limn
