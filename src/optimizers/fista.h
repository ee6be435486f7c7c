// FISTA for a grid of values under total variation: Beck and Teboulle, "Fast Gradient-Based
// Algorithms for Constrained Total Variation Image Denoising and Deblurring Problems", 2009.
//
// Each step goes down the gradient of the data's loss, and then denoises by total variation, which
// is called the proximal step. That is solved by a few steps on its dual, which
// start from the last step's. Nesterov's momentum then gives the point of the next gradient.
#pragma once

#include <optional>

#include "limn/domain.h"
#include "limn/optimizer.h"

namespace limn {

// The parameters that it trains are the point with momentum, and inference_parameters() are the
// result.
class Fista final : public Optimizer {
 public:
  // What the proximal step keeps the grid to.
  struct Prior {
    Domain grid;
    float tv = 0;  // on the scale of the loss
    bool is_positive = false;
  };

  static Component describe();
  // Whether these settings select it.
  static bool is_chosen(const Settings& optimizer) { return optimizer.is("FISTA"); }

  Fista(Device& device, const Settings& settings, const ParameterLayout& layout);

  // For the steps that follow. Their gradients are multiplied by `gradient_factor`, and their
  // Update::rate must be one over the greatest curvature of the loss that results.
  void set_prior(const Prior& prior, float gradient_factor) {
    prior_ = prior;
    gradient_factor_ = gradient_factor;
  }

  // Total variation takes contrast from every edge. So part of the way through a schedule, what the
  // fit has left unexplained is added to the measurement. That is one Bregman iteration (Osher et
  // al., "An Iterative Regularization Method for Total Variation-Based Image Restoration", 2005).
  // This changes the loss's gradient with respect to the prediction to match.
  void debias(std::span<float> gradient, float fraction_done);

  [[nodiscard]] std::span<const float> inference_parameters() const override {
    return {result_, static_cast<std::size_t>(steps_ > 0 ? layout_.size() : 0)};
  }
  void adopt(const float* parameters) override;

 private:
  [[nodiscard]] int dual_steps(float weight) const;
  void move(const Update& update) override;
  void save_more(Arrays& state, const std::string& own) const override;
  void load_more(const Arrays& state, const std::string& own) override;

  float* result_;
  float* duals_;               // the bits of a PackedDual for each value
  Buffer<float> unexplained_;  // the gradient that debias() adds, or empty before it starts
  std::optional<Prior> prior_;
  float gradient_factor_ = 1;
};

}  // namespace limn
