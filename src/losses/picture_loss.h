// Evaluates any loss that a config can name over a whole picture.
#pragma once

#include <deque>

#include "losses/loss_terms.h"

namespace limn {

class PictureLoss {
 public:
  // It keeps the objective's pointers, and takes `terms` in place of its `loss`.
  PictureLoss(Device& device, const Objective& objective, LossTerms terms);

  [[nodiscard]] const Objective& objective() const { return objective_; }
  [[nodiscard]] const LossTerms& terms() const { return terms_; }

  // Finds Feedback::curvature, which stays null unless the loss has a structural term. Call this
  // only if the target is the picture itself.
  void find_curvature();
  [[nodiscard]] const float* curvature() const { return curvature_.data(); }

  // Adds L2 to later gradients, with `weight` times the weight of the structural terms. The loss's
  // value leaves it out.
  void guide_with_l2(float weight);

  // As evaluate_loss(), but each squared gradient is divided by the curvature, if there is one.
  // Total variation is left out.
  void evaluate(const float* prediction, float* gradient, float* residual, ErrorSums<float>* sums);

  // The device's memory that it takes for each value of the target.
  static double bytes_per_value(const LossTerms& terms);

 private:
  Device& device_;
  Objective objective_;
  LossTerms terms_;
  std::deque<SsimLoss> structural_;
  Buffer<ErrorSums<float>> term_sums_;  // one for each pointwise term, and the guide's
  Buffer<float> term_gradient_;
  Buffer<float> structural_curvature_;
  Buffer<float> curvature_;  // that of all terms and the guide, normalised
  Buffer<float> total_inverse_;
  float guidance_ = 0;
};

}  // namespace limn
