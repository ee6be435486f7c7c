#pragma once

#include "losses/loss_sample.h"

namespace limn {

struct L2 {
  static constexpr const char* kName = "L2";
  static constexpr const char* kHelp = "Squared error, which is what PSNR measures.";

  template <typename Real>
  LIMN_HOST_DEVICE LossSample<Real> operator()(const LossInput<Real>& input) const {
    const Real error = input.prediction - input.target;
    return {.value = error * error, .gradient = 2.0F * error};
  }
};

}  // namespace limn
