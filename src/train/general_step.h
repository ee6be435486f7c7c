// The general training step, which works for every model, operator, loss and optimiser.
#pragma once

#include "limn/model.h"
#include "limn/problem.h"
#include "train/premultiplied_loss.h"

namespace limn {

// The regularisation that is added to the loss: total variation, and a penalty on negative values.
struct Prior {
  float tv = 0;              // the weight of total variation
  float smoothing = 0;       // as InverseDefaults::tv_smoothing
  float tv_boost = 1;        // as InverseDefaults::tv_boost
  bool is_positive = false;  // whether negative values are penalised
  float tv_term = 0;         // the weight of the loss's own term of total variation
  float chroma = 1;          // as InverseDefaults::tv_chroma

  [[nodiscard]] bool has_tv() const { return tv > 0 || tv_term > 0; }
  // The weight starts `tv_boost` times higher, and falls to `tv` over the schedule.
  [[nodiscard]] float tv_at(float fraction) const {
    return tv * std::pow(tv_boost, std::pow(1 - fraction, 2.0F));
  }
};

// SSIM hardly sees an error that is the same over a whole window, so a fit by SSIM alone loses its
// way. L2 guides it, with a weight that falls to zero over the schedule.
struct L2Guidance {
  float early = 1000;  // this part falls as a cube, and is gone at `early_end`
  float early_end = 0.6F;
  float late = 20;  // this part lasts until shortly before the end

  // With the overrides of models/tunable.h.
  static L2Guidance tuned();
  [[nodiscard]] float at(float fraction) const;
};

// Whether one pointwise loss of the drawn picture is all that training minimises.
bool is_plain(const Problem& problem, const LossTerms& terms, const Prior& prior);

// Runs each stage as a pass of its own: the model's drawing, the operator, the loss, the operator's
// transpose, the model's backward pass and the optimiser. Tests hold the fused steps to this one.
// It keeps references to the model, the problem, its loss, the optimiser and the parameters.
class GeneralStep final : public TrainingStep {
 public:
  GeneralStep(Device& device, Model& model, Problem& problem, PictureLoss& loss, Prior prior,
              Optimizer& optimizer, std::span<float> parameters);

  void run(Progress progress, ErrorSums<float>* sums) override;
  void invalidate() override {}

 private:
  void evaluate(const float* prediction, float* gradient, float* residual, ErrorSums<float>* sums);
  // Both fill the gradient and the residual of the `compared` picture, and return the sums of
  // those. They add the measurement's errors to `sums`. The second also serves a prior, a scale or
  // a sum of losses with no operator.
  const ErrorSums<float>* evaluate_directly(const float* compared, ErrorSums<float>* sums);
  const ErrorSums<float>* evaluate_through_operator(const float* compared, Progress progress,
                                                    ErrorSums<float>* sums);

  Device& device_;
  Model& model_;
  Problem& whole_;
  Problem& problem_;  // whole_.trained()
  PictureLoss& whole_loss_;
  std::optional<PictureLoss> inverted_loss_;  // that of `problem_`, if it is not the whole
  PictureLoss& loss_;                         // whichever of the two is trained
  Prior prior_;
  L2Guidance guidance_;
  Optimizer& optimizer_;
  std::span<float> parameters_;
  Buffer<float> picture_;
  Buffer<float> hard_picture_;       // empty unless the model trains on soft edges
  Buffer<float> measured_gradient_;  // empty if the loss is evaluated directly
  Buffer<float> picture_gradient_;
  Buffer<float> picture_residual_;
  Buffer<ErrorSums<float>> picture_sums_;  // the picture's, and those of an inverted measurement
  Buffer<float> gradients_;
  std::optional<PremultipliedLoss> premultiplied_loss_;  // if the model needs it
};

}  // namespace limn
