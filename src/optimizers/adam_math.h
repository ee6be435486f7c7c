#pragma once

#include "core/portable.h"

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

  // Updates both averages and returns the step.
  template <typename Real>
  LIMN_HOST_DEVICE Real step(Real gradient, Real correction, Real& mean, Real& square) const {
    mean = beta1 * mean + (1.0F - beta1) * gradient;
    square = beta2 * square + (1.0F - beta2) * gradient * gradient;
    const Real update = correction * mean / (sqrt(square) + epsilon);
    return -learning_rate * clamp(update, -max_update, max_update);
  }
};

// Adam as a fused step sees it. The pointers are into the device's memory.
struct AdamView {
  AdamRule rule;
  float* means;    // laid out like the parameters
  float* squares;  // likewise
  float* ages;     // one a row
};

}  // namespace limn
