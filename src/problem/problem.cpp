// Sets up what a fit is compared with. With an operator, that includes estimates of the
// measurement's noise, of the picture's range (first_guess.cpp) and of the operator's gain
// (gain.cpp), which let one set of defaults suit data in any units.
#include "limn/problem.h"

#include <algorithm>
#include <numeric>

#include "limn/files.h"
#include "limn/metrics.h"
#include "mesh/surface.h"
#include "problem/measurement.h"
#include "problem/noise_level.h"
#include "problem/scale.h"

namespace limn {
namespace {

Image checked(Image target) {
  if (target.slices < 0 || target.shape.height % max(target.slices, 1) != 0)
    throw Error("the target's height is not that of ", target.slices, " equal slices");
  check_size(target.domain());
  if (target.shape.channels < 1 || target.shape.channels > kMaxDataChannels) {
    throw Error("limn fits 1 to ", kMaxDataChannels, " channels, not ", target.shape.channels);
  }
  if (target.bit_depth != 8 && target.bit_depth != 16 && target.bit_depth != 32) {
    throw Error("the target's bit depth must be 8, 16 or 32, not ", target.bit_depth);
  }
  if (std::ssize(target.values) != target.shape.values()) {
    throw Error("the target holds ", target.values.size(), " values, which is not ",
                to_string(target.shape));
  }
  if (!is_possible(target.domain().kind, target.shape.channels)) {
    throw Error("a target of ", to_string(target.shape), " cannot have the channel kind ",
                channel_kind_name(target.domain().kind));
  }
  return target;
}

std::vector<float> checked(std::vector<float> weights, Shape shape) {
  const auto usable = [](float weight) { return weight >= 0 && std::isfinite(weight); };
  if (!weights.empty() && (std::ssize(weights) != shape.pixels() ||
                           !std::all_of(weights.begin(), weights.end(), usable))) {
    throw Error("weights must hold one number of at least 0 for each of ", shape.pixels(),
                " pixels");
  }
  return weights;
}

// The domain of the picture that was measured. The settings are copied because resolving changes
// them.
Domain picture_domain_of(Settings operator_settings, const Domain& measured) {
  return resolve_for_measurement(operator_settings, measured);
}

}  // namespace

Problem::Problem(Device& device, Image given, const Config& config, std::vector<float> weights,
                 std::optional<Scale> scale)
    : Problem(device, std::move(given), config.operator_settings(), Preprocess::of(config),
              std::move(weights), scale, !links_of(config.operator_settings()).empty()) {
  for (std::string& remark : remarks_on(config.operator_settings()))
    notes_.push_back(std::move(remark));
}

Problem::Problem(Device& device, Image given, const Settings& operator_settings,
                 const Preprocess& preprocess, std::vector<float> weights,
                 std::optional<Scale> scale, bool has_operator)
    : device_(device),
      given_(checked(std::move(given))),
      given_weights_(checked(std::move(weights), given_.shape)),
      has_operator_(has_operator),
      domain_(picture_domain_of(operator_settings, preprocess.domain_for(given_.domain()))),
      picture_(domain_.shape()),
      target_copy_(device),
      weights_(device),
      point_(device),
      prediction_(device),
      scratch_(device),
      has_users_weights_(!given_weights_.empty()),
      operator_settings_(operator_settings) {
  if (!has_operator_) operator_ = make_operator(device, operator_settings, domain_);
  Prepared prepared = has_operator_ ? prepare_measurement(operator_settings, preprocess, scale)
                                    : prepare(given_, given_weights_, preprocess);
  if (given_.channel_kind == ChannelKind::kPremultiplied &&
      domain_.kind == ChannelKind::kColorAlpha) {
    notes_.emplace_back(
        "this model cannot draw light without opacity, so alpha is raised where the picture glows");
  }
  prepared_ = std::move(prepared.image);
  const Image& image = measured();
  std::vector<float> all_weights = prepared.weights.empty() ? given_weights_ : prepared.weights;
  // Weights are scaled down to a mean of 1. The models' step sizes follow the size of the residual,
  // which large weights would inflate.
  const double total = std::accumulate(all_weights.begin(), all_weights.end(), 0.0);
  if (const auto count = static_cast<double>(all_weights.size()); total > count)
    weight_unit_ = static_cast<float>(count / total);
  for (float& weight : all_weights) weight *= weight_unit_;
  weights_ = {device, all_weights};
  weighted_values_ =
      image.shape.values() - image.shape.channels * std::ranges::count(all_weights, 0.0F);
  if (given_.surface) {
    if (has_operator_ || has_users_weights_ || !domain_.is_volume() || domain_.channels != 1)
      throw UsageError(
          "a mesh is fitted as one channel of a volume, with no operator and no weights");
    surface_ =
        std::make_shared<const MeshSurface>(device, *given_.surface, domain_, given_.placement);
    // Zero stays at zero, so that a relative loss is strictest at the surface.
    scale = Scale{
        {0, given_.placement.spacing(0) * static_cast<float>(std::ranges::max(domain_.size))}};
  }
  if (!scale && !has_operator_) scale = logarithmic_scale(image, preprocess.tone);
  const bool is_logarithmic = scale && scale->knee > 0;
  if (has_operator_) {
    if (is_logarithmic) throw Error("a logarithmic scale does not go with an operator");
    // The first guess, which gives the scale, reads this copy.
    target_copy_ = {device, image.values};
    measured_range_ = range_of(device, target_copy_.span());
  } else if (image.bit_depth > 8 && !is_logarithmic) {
    measured_range_ = ValueRange::of(image);
  }
  scale_ = scale ? *scale : linear_scale(operator_settings);
  may_normalize_ = !domain_.has_alpha() && (!preprocess.needs_zero || range().low == 0);

  if (is_direct() && !device.is_cuda()) {
    target_ = guess().values.data();
    return;
  }
  if (!has_operator_) target_copy_ = {device, is_direct() ? guess().values : image.values};
  target_ = target_copy_.data();
  if (is_direct()) return;
  unit_ = measured_range_.span();
  rescale(device, target_, target_copy_.data(), image.shape.values(), 1 / unit_);
}

// Makes the operator, and the problem behind a final curve. Pixels that are left out get a weight
// of zero, and are filled in so that the first guess can be made.
Prepared Problem::prepare_measurement(const Settings& operator_settings,
                                      const Preprocess& preprocess, std::optional<Scale> scale) {
  Examined examined = Examined::of(device_, given_, operator_settings, domain_);
  if (has_users_weights_ && examined.image.shape != given_.shape)
    throw UsageError("weights do not go with views; set the other views' weights to 0 instead");
  operator_ = std::move(examined.whole);
  notes_ = std::move(examined.notes);
  operator_settings_ = examined.settings;
  measured_noise_ = stated_noise(operator_settings);
  if (measured_noise_ == 0) {
    measured_noise_ =
        estimate_noise(examined.image, examined.mask, given_weights_, family_of(operator_settings));
  }
  Prepared prepared = prepare(examined.image, given_weights_, {.last_is_alpha = false});
  prepared.image.channel_kind = given_.channel_kind;
  if (std::optional<Linearized> inner =
          Linearized::of(examined.image, operator_settings, measured_noise_)) {
    if (inner->weights.empty()) inner->weights.assign(given_weights_.size(), 1);
    for (std::size_t i = 0; i < given_weights_.size(); ++i) inner->weights[i] *= given_weights_[i];
    curve_ = std::move(examined.last_link);
    linearized_.reset(new Problem(device_, std::move(inner->image),
                                  without_last_link(operator_settings), preprocess,
                                  std::move(inner->weights), scale, true));
    if (linearized_->measured().shape != given_.shape)
      throw UsageError("views chooses from line integrals, and not from counts; leave it out");
    operator_ = compose(curve_, linearized_->operator_);
    // The automatic prior follows the noise's variance, and must shrink along with the loss.
    trained().measured_noise_ *= std::sqrt(inner->usual_weight);
    trained().has_users_weights_ = has_users_weights_;
    notes_.insert(notes_.end(), linearized_->notes_.begin(), linearized_->notes_.end());
  }
  // A measurement that needs no change is not kept twice.
  if (prepared.image.values.empty() &&
      bytes_of<float>(examined.image.values) != bytes_of<float>(given_.values))
    prepared.image = std::move(examined.image);
  return prepared;
}

bool Problem::continues(const Problem& other) {
  const ValueRange other_range = other.range();
  // The two ranges may differ at either end by up to half of the larger span.
  const float slack = 0.5F * std::max(range().span(), other_range.span());
  if (domain_ != other.domain_ || std::abs(range().low - other_range.low) > slack ||
      std::abs(range().high - other_range.high) > slack) {
    return false;
  }
  for (Problem* each = this; has_operator_ && each != nullptr; each = each->linearized_.get())
    each->scale_.range = other_range;
  return scale_ == other.scale_;
}

Image Problem::blank_picture() const {
  const bool keeps_profile =
      domain_.is_color() && domain_.color_channels() == Domain::of(given_.shape).color_channels();
  Image picture = Image::of(domain_, measured().bit_depth);
  picture.profile = keeps_profile ? given_.profile : "";
  picture.is_linear = given_.is_linear;
  // A scan's projections say nothing of where its volume lies.
  if (domain_.is_volume() && family_of(operator_settings_) != OperatorFamily::kTomography)
    picture.placement = given_.placement.resampled(given_.domain(), domain_);
  return picture;
}

Objective Problem::objective(Loss loss) const {
  // With a largest code, the loss lets the fit overshoot black and white. That suits a photograph.
  // Deeper samples and data are often read back as floats, where an overshoot would be an error.
  const bool may_overshoot =
      is_direct() && scale_ == Scale() && measured().bit_depth == 8 && domain_.is_color();
  return {loss,    measured().shape, may_overshoot ? measured().max_code() : 0,
          target_, weights_.data(),  surface_.get()};
}

double Problem::psnr(double squared_error) const {
  const double own_unit = has_operator_ || scale_.knee > 0 ? 1
                          : is_direct()                    ? range().span()
                                                           : unit_;
  return psnr_from_error(squared_error * own_unit * own_unit, weighted_values_);
}

double Problem::noise() {
  if (linearized_) return linearized_->noise();
  return measured_noise_ / (range().span() * std::sqrt(gain(true)));
}

const float* Problem::predict(const float* drawing) {
  return is_direct() ? drawing : predict_scratch(drawing);
}

float* Problem::predict_scratch(const float* drawing) {
  prediction_.resize(measured().values.size());
  // A factor may as well follow a linear operator, which saves a copy of a volume.
  const bool scales_after = domain_.is_volume() && operator_->is_linear() && range().low == 0;
  if (!scales_after && (range() != ValueRange() || !operator_->is_linear())) {
    point_.resize(picture_.values());
    rescale(device_, drawing, point_.data(), picture_.values(), range().span(), range().low);
    drawing = point_.data();
  }
  operator_->forward({drawing, prediction_.data()});
  rescale(device_, prediction_.data(), prediction_.data(), std::ssize(prediction_),
          (scales_after ? range().span() : 1) / unit_);
  return prediction_.data();
}

const float* Problem::predict_from_trained(const float* prediction) {
  if (!linearized_) return prediction;
  const std::int64_t size = measured().shape.values();
  scratch_.resize(size);
  prediction_.resize(size);
  rescale(device_, linearized_->predict_from_trained(prediction), scratch_.data(), size,
          linearized_->unit_);
  curve_->forward({scratch_.data(), prediction_.data()});
  rescale(device_, prediction_.data(), prediction_.data(), size, 1 / unit_);
  return prediction_.data();
}

// With weights W and the operator's filter P, the loss becomes r' sqrt(W) P sqrt(W) r. That is
// still symmetric, and still ignores pixels of no weight.
const float* Problem::precondition(const float* gradient) {
  if (weights_.empty()) return operator_->precondition(gradient);
  const Shape shape = measured().shape;
  scratch_.resize(shape.values());
  scale_by_weights(device_, shape, weights_.data(), -0.5F, gradient, scratch_.data());
  scale_by_weights(device_, shape, weights_.data(), 0.5F, operator_->precondition(scratch_.data()),
                   scratch_.data());
  return scratch_.data();
}

float Problem::pull_back(const float* gradient, float* drawing_gradient, bool preconditioned) {
  const double factor = unit_ / ((is_direct() ? 1 : range().span()) * gain(preconditioned));
  operator_->transpose(
      {preconditioned ? precondition(gradient) : gradient, drawing_gradient, 1, point_.data()});
  return static_cast<float>(factor);
}

}  // namespace limn
