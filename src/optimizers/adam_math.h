// The formulas of Adam, from Kingma and Ba, "Adam: A Method for Stochastic Optimization", 2015.
//
// Adam keeps two exponential moving averages for each parameter: the first moment of its gradient
// (`mean`) and the second moment (`square`). It steps along mean / sqrt(square), so the size of a
// step does not depend on the scale of the gradient. An `age` is the number of steps that a
// parameter has taken, which the bias correction needs.
#pragma once

#include "optimizers/update.h"

namespace limn {

// Both moments start at zero, and this factor undoes their bias towards it. It holds logarithms, so
// that a loop need take them only once.
struct BiasCorrection {
  float log2_beta1;
  float log2_beta2;

  // `age` is the step's number, counted from 1.
  template <typename Real>
  LIMN_HOST_DEVICE Real operator()(Real age) const {
    return sqrt(1.0F - exp2(age * log2_beta2)) / (1.0F - exp2(age * log2_beta1));
  }
};

// Plain Adam, with a limit on the size of a step.
struct AdamRule {
  float learning_rate;
  float beta1;
  float beta2;
  float epsilon;
  float max_update;  // the largest step, in units of the learning rate

  [[nodiscard]] LIMN_HOST_DEVICE BiasCorrection bias_correction() const {
    return {log2(beta1), log2(beta2)};
  }
  template <typename Real>
  [[nodiscard]] LIMN_HOST_DEVICE Real correction(Real age) const {
    return bias_correction()(age);
  }

  // Folds one gradient into both moments.
  template <typename Real>
  LIMN_HOST_DEVICE void update_moments(Real gradient, Real& mean, Real& square) const {
    mean = beta1 * mean + (1.0F - beta1) * gradient;
    square = beta2 * square + (1.0F - beta2) * gradient * gradient;
  }

  // Updates both moments, and returns the amount to add to the parameter.
  template <typename Real>
  LIMN_HOST_DEVICE Real step(Real gradient, Real correction, Real& mean, Real& square) const {
    update_moments(gradient, mean, square);
    const Real update = correction * mean / (sqrt(square) + epsilon);
    return -learning_rate * clamp(update, -max_update, max_update);
  }
};

// Adam with all of tiny-cuda-nn's options, for a parameter that counts its own steps.
struct FullAdamRule : AdamRule {
  static constexpr float kMaxAge = UINT16_MAX;

  WeightDecay decay;
  float l2_reg;
  float max_gradient;
  float max_weight;
  // Bounds on each parameter's effective learning rate, which AdaBound narrows over time.
  float min_rate;
  float max_rate;
  // Callers skip a parameter whose gradient is smaller than this, and leave its state alone too.
  float min_gradient;

  template <typename Real>
  LIMN_HOST_DEVICE void update(Real gradient, Real& weight, Real& mean, Real& square,
                               Real& age) const {
    update(gradient, weight, mean, square, age, bias_correction());
  }
  template <typename Real>
  LIMN_HOST_DEVICE void update(Real gradient, Real& weight, Real& mean, Real& square, Real& age,
                               BiasCorrection corrected) const {
    update_moments(clamp(gradient + l2_reg * weight, -max_gradient, max_gradient), mean, square);
    // An age is stored in 16 bits, so it saturates and the correction then ends. The bias is gone
    // by that time, unless beta2 is over 0.9999.
    age = min(age + 1.0F, kMaxAge);
    const Real rate = learning_rate * select(age < kMaxAge, corrected(age), 1.0F);
    const Real step = clamp(rate / (sqrt(square) + epsilon), min_rate, max_rate) * mean;
    const float limit = learning_rate * max_update;
    weight = clamp(decay(weight, rate) - clamp(step, -limit, limit), -max_weight, max_weight);
  }
};

// A run of parameters that share one rule, with their state. The pointers are into the device's
// memory.
struct AdamGroup {
  FullAdamRule rule;
  Update update;
  float* means;
  float* squares;
  std::uint16_t* ages;
};

// Adam's rule and state, for a fused kernel that takes the step itself. The pointers are into the
// device's memory.
struct AdamView {
  AdamRule rule;
  float* means;    // the first moments, laid out like the parameters
  float* squares;  // the second moments, likewise
  float* ages;     // one for each row
};

}  // namespace limn
