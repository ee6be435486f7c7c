#include "train/problem.h"

#include <algorithm>
#include <numeric>

#include "core/random.h"
#include "metrics/metrics.h"

namespace limn {
namespace {

Image checked(Image target) {
  check_picture_size(target.shape.width, target.shape.height);
  if (target.shape.channels < 1 || target.shape.channels > kMaxChannels) {
    throw Error("limn fits 1 to ", kMaxChannels, " channels, not ", target.shape.channels);
  }
  if (target.bit_depth != 8 && target.bit_depth != 16 && target.bit_depth != 32) {
    throw Error("the target's bit depth must be 8, 16 or 32, not ", target.bit_depth);
  }
  if (std::ssize(target.values) != target.shape.values()) {
    throw Error("the target holds ", target.values.size(), " values, which is not ",
                to_string(target.shape));
  }
  require_finite(target, "the target");
  return target;
}

const std::vector<float>& checked(const std::vector<float>& weights, Shape shape) {
  const auto usable = [](float weight) { return weight >= 0 && std::isfinite(weight); };
  if (!weights.empty() && (std::ssize(weights) != shape.pixels() ||
                           !std::all_of(weights.begin(), weights.end(), usable))) {
    throw Error("weights must hold one number of at least 0 for each of ", shape.pixels(),
                " pixels");
  }
  return weights;
}

Shape picture_behind(Settings measurement, Shape measured) {
  return settle_for_measurement(measurement, measured);
}

float quantile(std::vector<float>& values, double share) {
  const auto at =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

// From fourth differences along the rows, which a smooth signal barely touches. Their lower
// quartile is also proof against edges. Those that touch a hole in `mask` are left out.
double noise_in(const Image& measured, const std::vector<float>& mask) {
  const Shape shape = measured.shape;
  constexpr float kTaps[] = {1, -4, 6, -4, 1};
  std::vector<float> differences;
  for (int y = 0; y < shape.height; y += 1 + shape.height / 128) {
    for (std::int64_t i = shape.index(0, y); i < shape.index(shape.width - 4, y); ++i) {
      if (!mask.empty() &&
          std::count(&mask[i / shape.channels], &mask[i / shape.channels] + 5, 0.0F) > 0)
        continue;
      float sum = 0;
      for (int k = 0; k < 5; ++k) sum += kTaps[k] * measured.values[i + k * shape.channels];
      differences.push_back(std::abs(sum));
    }
  }
  constexpr double kQuartileOfNormal = 0.3186;
  return differences.empty() ? 0
                             : quantile(differences, 0.25) / (kQuartileOfNormal * std::sqrt(70.0));
}

// Whether more values lie below zero than noise, or the ringing of a filter, would put there.
bool is_signed(std::vector<float> values, double noise) {
  const float most = *std::max_element(values.begin(), values.end());
  return quantile(values, 0.02) < -std::max(4 * noise, 0.1 * most);
}

// An estimate has streaks and noise, so its extremes count for little. The range starts at zero
// unless the values are signed or lie far from there.
ValueRange likely_range(std::vector<float> values, bool has_both_signs) {
  const auto [least, most] = std::ranges::minmax(values);
  const float low = quantile(values, 0.002);
  const float high = std::max(quantile(values, 0.998), low + (most - low) / 4);
  if (has_both_signs) return ValueRange::between(std::min(low, high + (least - high) / 4), high);
  return ValueRange::between(low > high / 2 ? low : 0, high);
}

double length_of(const std::vector<float>& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0,
                                      std::plus(), std::multiplies<double>()));
}

}  // namespace

Problem::Problem(Device& device, Image measured, const Settings& measurement,
                 const std::vector<float>& weights, std::optional<ValueRange> range)
    : device_(device),
      measured_(checked(std::move(measured))),
      has_operator_(!links_of(measurement).empty()),
      picture_(picture_behind(measurement, measured_.shape)),
      measure_(make_operator(device, measurement, picture_)),
      target_(device, measured_.values),
      weights_(device, checked(weights, measured_.shape)),
      point_(device),
      prediction_(device) {
  if (!has_operator_ && measured_.bit_depth < 32) return;
  // What lies under a mask's holes was not measured, and must not count as error.
  const std::vector<float> mask = final_mask(measurement, measured_.shape);
  for (std::size_t i = 0; !mask.empty() && i < measured_.values.size(); ++i) {
    if (mask[i / measured_.shape.channels] == 0) measured_.values[i] = 0;
  }
  target_.upload(measured_.values);
  measured_range_ = ValueRange::of(measured_);
  measured_noise_ = noise_in(measured_, mask);
  if (!range && has_operator_) {
    // A spectrum is signed whatever the picture.
    const bool has_both_signs = links_of(measurement).back()->is("fourier")
                                    ? is_signed(estimate().values, 0)
                                    : is_signed(measured_.values, measured_noise_);
    range = likely_range(estimate().values, has_both_signs);
    if (!has_both_signs) range = range->or_usual();
  }
  range_ = range.value_or(measured_range_.or_usual());
  if (is_direct()) return;
  unit_ = measured_range_.span();
  rescale(device, target_.data(), target_.data(), std::ssize(target_), 1 / unit_);
}

bool Problem::continues(const Problem& other) {
  const ValueRange theirs = other.range_;
  const float slack = 0.5F * std::max(range_.span(), theirs.span());
  if (picture_ != other.picture_ || std::abs(range_.low - theirs.low) > slack ||
      std::abs(range_.high - theirs.high) > slack) {
    return false;
  }
  if (has_operator_) range_ = theirs;
  return range_ == theirs;
}

Objective Problem::objective(Loss loss) const {
  return {loss, measured_.shape, is_direct() ? measured_.levels() : 0, target_.data(),
          weights_.data()};
}

double Problem::psnr(double squared_error) const {
  return psnr_from_error(squared_error * (has_operator_ ? 1 : std::pow(unit_, 2)),
                         measured_.shape.values());
}

const Image& Problem::estimate() {
  if (estimate_.values.empty()) {
    const Buffer<float> measured(device_, measured_.values);
    Buffer<float> picture(device_, picture_.values());
    measure_->estimate(measured.data(), picture.data());
    estimate_ = {picture_, 32, picture.download()};
    require_finite(estimate_, "with this operator, the first guess at the picture");
  }
  return estimate_;
}

const Image& Problem::guess() {
  if (is_direct()) return measured_;
  if (guess_.values.empty()) {
    guess_ = estimate();
    for (float& value : guess_.values) value = clamp(range_.share_of(value), 0, 1);
  }
  return guess_;
}

double Problem::noise() { return measured_noise_ / (range_.span() * std::sqrt(gain(true))); }

// The operator's largest squared singular value at a flat picture, by power iteration.
double Problem::gain(bool balanced) {
  double& gain = gains_[balanced ? 1 : 0];
  if (gain > 0) return gain;
  const Buffer<float> flat(
      device_, std::vector<float>(picture_.values(), range_.at(mean_color(guess())[0])));
  Buffer<float> seen(device_, target_.size());
  std::vector<float> start(flat.size());
  for (std::size_t i = 0; i < start.size(); ++i) start[i] = Random(i).uniform();
  Buffer<float> vector(device_, start);
  double length = length_of(start);
  for (int round = 0; round < 4; ++round) {
    rescale(device_, vector.data(), vector.data(), std::ssize(vector),
            static_cast<float>(1 / length));
    measure_->differential({vector.data(), seen.data(), 1, flat.data()});
    measure_->transpose({balanced ? measure_->precondition(seen.data()) : seen.data(),
                         vector.data(), 1, flat.data()});
    length = length_of(vector.download());
    if (!(length > 1e-30 && length < 1e30))
      throw Error("the operator sees nothing of the picture; check its settings");
  }
  return gain = length;
}

const float* Problem::predict(const float* drawing) {
  if (is_direct()) return drawing;
  point_.resize(picture_.values());
  prediction_.resize(target_.size());
  if (range_ != ValueRange() || !measure_->is_linear()) {
    rescale(device_, drawing, point_.data(), picture_.values(), range_.span(), range_.low);
    drawing = point_.data();
  }
  measure_->forward({drawing, prediction_.data()});
  rescale(device_, prediction_.data(), prediction_.data(), std::ssize(prediction_), 1 / unit_);
  return prediction_.data();
}

float Problem::pull_back(const float* gradient, float* drawing_gradient, bool balanced) {
  const double factor = unit_ / (range_.span() * gain(balanced));
  measure_->transpose(
      {balanced ? measure_->precondition(gradient) : gradient, drawing_gradient, 1, point_.data()});
  return static_cast<float>(factor);
}

}  // namespace limn
