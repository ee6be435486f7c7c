// Losses for a prediction that is a probability density. Each falls as the prediction grows, so
// something else must hold its integral at 1.
#pragma once

#include "losses/loss_sample.h"

namespace limn {

// A smaller prediction counts as this, which keeps both losses finite.
inline constexpr float kLeastDensity = 1e-6F;

struct CrossEntropy {
  static constexpr const char* kName = "CrossEntropy";
  static constexpr const char* kHelp = "Cross entropy, for a prediction that is a density.";

  template <typename Real>
  LIMN_HOST_DEVICE LossSample<Real> operator()(const LossInput<Real>& input) const {
    const Real prediction = max(input.prediction, Real(kLeastDensity));
    return {.value = -input.target * log2(prediction) * (1 / kLog2E),
            .gradient = -input.target / prediction};
  }
};

struct Variance {
  static constexpr const char* kName = "Variance";
  static constexpr const char* kHelp = "The variance of sampling by a predicted density.";

  template <typename Real>
  LIMN_HOST_DEVICE LossSample<Real> operator()(const LossInput<Real>& input) const {
    const Real inverse = 1.0F / max(input.prediction, Real(kLeastDensity));
    const Real square = input.target * input.target;
    return {.value = square * (inverse - 1.0F / input.density),
            .gradient = -square * inverse * inverse};
  }
};

}  // namespace limn
