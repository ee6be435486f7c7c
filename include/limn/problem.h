// The data side of a fit: the target, its weights, its operator and its units.
#pragma once

#include <optional>

#include "limn/image.h"
#include "limn/loss.h"
#include "operators/catalog.h"
#include "problem/preprocess.h"

namespace limn {

// What is to be fitted: a measurement, and the operator that turns a picture into it. With no
// operator, the measurement is the picture itself.
//
// Models and losses are tuned for values from 0 to 1. So a model draws a normalised picture, which
// scale() maps to the picture's own units, and the loss sees the measurement divided by unit(). All
// pointers are into the device's memory.
class Problem {
 public:
  // The config's operator settings must be resolved. `weights` has a loss weight for each pixel of
  // `given`, or is empty. If `scale` is empty, it is chosen from the image. Keeps a reference to
  // `device`. Throws Error for an unusable image or weights, and if the operator cannot have
  // produced `given`.
  Problem(Device& device, Image given, const Config& config, std::vector<float> weights,
          std::optional<Scale> scale = {});

  // The image and the weights, as they were passed to the constructor.
  [[nodiscard]] const Image& given() const { return given_; }
  [[nodiscard]] const std::vector<float>& given_weights() const { return given_weights_; }
  // The image that the loss compares with. With no operator, it is the given one with its holes
  // filled. With an operator, it is what OperatorKind::examine made of that, and whatever a final
  // mask hides is set to zero.
  [[nodiscard]] const Image& measured() const {
    return prepared_.values.empty() ? given_ : prepared_;
  }
  // Downloads the loss's weight for each pixel. The result is empty if there are no weights.
  [[nodiscard]] std::vector<float> weights() const { return weights_.download(); }
  [[nodiscard]] bool has_weights() const { return !weights_.empty(); }
  // The value among weights() of a given weight of 1. Weights are scaled to a mean of at most 1.
  [[nodiscard]] float weight_unit() const { return weight_unit_; }
  // The range of the measurement's values. With no operator, it is [0, 1] for 8-bit samples and
  // under a logarithmic scale.
  [[nodiscard]] ValueRange measured_range() const { return measured_range_; }
  // The shape and the domain of the picture that the model draws.
  [[nodiscard]] const Shape& picture() const { return picture_; }
  [[nodiscard]] const Domain& domain() const { return domain_; }
  // An image with the picture's shape, bit depth, profile and kind of channels, but no values.
  [[nodiscard]] Image blank_picture() const;
  // The map from what the model draws to the picture's own units, and the range of that map.
  [[nodiscard]] Scale scale() const { return scale_; }
  [[nodiscard]] ValueRange range() const { return scale_.range; }
  [[nodiscard]] bool has_operator() const { return has_operator_; }
  // Whether the loss compares the model's output with the normalised target, with no operator or
  // rescaling in between. Fused steps need this.
  [[nodiscard]] bool is_direct() const {
    return !has_operator_ && (scale_.knee > 0 || range() == ValueRange() || may_normalize_);
  }
  // Whether the measurement suggests that the picture is nowhere negative.
  [[nodiscard]] bool is_positive() const { return range().low == 0; }

  // The settings of its operator, with whatever was found in the measurement, such as a scan's
  // axis.
  [[nodiscard]] const Settings& operator_settings() const { return operator_settings_; }
  [[nodiscard]] bool is_linear() const { return operator_->is_linear(); }

  // For the user: what was assumed of the measurement, and what looks wrong with it.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  // The problem whose loss training minimises. It is this one, unless the operator ends in a curve
  // that can be inverted. It is then the problem of the inverted measurement, without that curve.
  [[nodiscard]] Problem& trained() { return linearized_ ? linearized_->trained() : *this; }
  // Whether the caller gave weights, whose loss a preconditioner would change.
  [[nodiscard]] bool has_users_weights() const { return has_users_weights_; }

  // Whether parameters that were trained on `other` also suit this problem. They do if the domains
  // are equal and the scales are too. With an operator, a similar range is enough, and this problem
  // then takes over that range.
  bool continues(const Problem& other);

  // The target and the weights for `loss`. The result points into this object.
  [[nodiscard]] Objective objective(Loss loss) const;
  // The value of the measurement that the loss sees as 1. It is 1 for a direct problem, whose loss
  // sees the normalised picture.
  [[nodiscard]] float unit() const { return unit_; }
  // The PSNR in decibels, from a sum of squared errors in the loss's units. With no operator and a
  // linear scale, its peak is 1 in the picture's own units.
  [[nodiscard]] double psnr(double squared_error) const;

  // The operator's own reconstruction, such as filtered back-projection, in the picture's units.
  const Image& estimate();
  // A first guess at the normalised picture, from which a model is initialised.
  const Image& guess();
  // Writes that guess to the device's memory, which for a large volume is quicker than a copy.
  void write_guess(std::span<float> picture);
  // The mean of each of its channels. That of a large volume comes from a sample.
  std::vector<float> mean_of_guess();
  // Estimates the standard deviation of the measurement's noise, converted to the units of the
  // normalised picture.
  double noise();

  // Applies the scale and the operator to a normalised picture, and returns the predicted
  // measurement in the loss's units. The result lasts until the next call.
  const float* predict(const float* drawing);
  // The same for a problem with an operator. The caller may overwrite the result.
  float* predict_scratch(const float* drawing);
  // The same from the result of trained().predict(), which saves applying the operator again.
  const float* predict_from_trained(const float* prediction);
  // Back-propagates `gradient`, the loss's gradient with respect to the last prediction, into
  // `drawing_gradient`. The caller must multiply the result by the returned factor. That factor
  // divides out the operator's gain, so the best-measured part of a picture gets as large a
  // gradient as it would with no operator. `preconditioned` applies Operator::precondition() first.
  float pull_back(const float* gradient, float* drawing_gradient, bool preconditioned);
  // The greatest curvature of half the weighted squared error, as pull_back() preconditions and
  // scales its gradient. Without weights it is about 1. The operator must be linear.
  double curvature();

 private:
  Problem(Device& device, Image given, const Settings& operator_settings,
          const Preprocess& preprocess, std::vector<float> weights, std::optional<Scale> scale,
          bool has_operator);
  Prepared prepare_measurement(const Settings& operator_settings, const Preprocess& preprocess,
                               std::optional<Scale> scale);
  Scale linear_scale(const Settings& operator_settings);
  void write_estimate(std::span<float> picture);
  // The estimate, or for a large volume a row of voxels that were drawn from it at random.
  const Image& estimate_sample();
  const float* precondition(const float* gradient);
  double gain(bool preconditioned);
  double peak_gain(bool preconditioned, bool weighted);

  Device& device_;
  Image given_;
  std::vector<float> given_weights_;
  Image prepared_;  // empty if the given image needs no preprocessing
  float weight_unit_ = 1;
  std::int64_t weighted_values_ = 0;  // the number of values whose weight is not zero
  ValueRange measured_range_;
  double measured_noise_ = 0;  // a standard deviation, in the measurement's units
  bool has_operator_;
  Domain domain_;
  Shape picture_;
  OperatorPtr operator_;
  Scale scale_;
  float unit_ = 1;
  Buffer<float> target_copy_;  // empty if the CPU can read the image itself
  const float* target_ = nullptr;
  Buffer<float> weights_;
  Buffer<float> point_;  // the last drawing, in the picture's units
  Buffer<float> prediction_;
  Buffer<float> scratch_;  // of the measurement's size, or empty
  bool has_users_weights_;
  std::vector<std::string> notes_;
  // These two are null unless the operator ends in a curve that can be inverted.
  OperatorPtr curve_;
  std::unique_ptr<Problem> linearized_;
  // These five are computed on first use.
  Image estimate_;
  Image estimate_sample_;
  Image guess_;
  double gains_[2] = {};  // without and with the preconditioner
  double curvature_ = 0;
  // Whether the loss may see the target with its range mapped linearly onto [0, 1].
  bool may_normalize_ = false;
  Settings operator_settings_;
  std::shared_ptr<const MeshSurface> surface_;
};

}  // namespace limn
