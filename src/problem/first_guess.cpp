// A problem's first guess at the picture, and the range that the guess suggests. A volume stays on
// the device where it can, because a pass over it on the host costs as much as two steps of a fit.
#include <algorithm>

#include "compute/for_each.h"
#include "core/memory.h"
#include "core/random.h"
#include "limn/problem.h"
#include "problem/measurement.h"

namespace limn {
namespace {

// A volume's statistics come from this many of its voxels.
constexpr int kSamples = 1 << 18;

LIMN_HOST_DEVICE void sample_voxel(std::int64_t number, const float* volume, int voxels,
                                   int channels, float* sample) {
  const std::int64_t voxel = Random(number).below(voxels);
  for (int c = 0; c < channels; ++c) sample[number * channels + c] = volume[voxel * channels + c];
}

bool is_sampled(const Domain& domain) {
  return domain.is_volume() && domain.shape().pixels() > kSamples;
}

std::vector<float> sample_of(const Image& image) {
  if (!is_sampled(image.domain())) return image.values;
  std::vector<float> sample(std::int64_t{kSamples} * image.shape.channels);
  for (int i = 0; i < kSamples; ++i) {
    sample_voxel(i, image.values.data(), static_cast<int>(image.shape.pixels()),
                 image.shape.channels, sample.data());
  }
  return sample;
}

LIMN_HOST_DEVICE void flag_unless_finite(std::int64_t i, const float* values, int* flag) {
  if (!(abs(values[i]) < INFINITY)) *flag = 1;
}

LIMN_HOST_DEVICE void normalize_guess(std::int64_t i, ValueRange range, float* values) {
  values[i] = clamp(range.fraction_of(values[i]), 0, 1);
}

Image with_values_normalized(Image image, ValueRange range) {
  for (std::int64_t i = 0; i < std::ssize(image.values); ++i)
    normalize_guess(i, range, image.values.data());
  return image;
}

Image downloaded(Device& device, const Domain& domain, std::span<const float> values) {
  Image image = Image::of(domain, 32);
  reserve_in_huge_pages(image.values, values.size());
  image.values.resize(values.size());
  device.copy(image.values.data(), values.data(), values.size_bytes());
  return image;
}

// Whether more values lie well below zero than noise, or the ringing of a filter, would put there.
bool is_signed(std::vector<float> values, double noise) {
  constexpr double kTailFraction = 0.02;
  constexpr int kNoiseSigmas = 4;
  constexpr double kRingingOverPeak = 0.1;
  const float max_value = *std::max_element(values.begin(), values.end());
  return quantile(values, kTailFraction) <
         -std::max(kNoiseSigmas * noise, kRingingOverPeak * max_value);
}

// Guesses the picture's range from the values of a first estimate. That has streaks and noise, so
// this takes quantiles, but keeps at least a quarter of the way to an extreme. The range starts at
// zero, unless the values are signed or all lie far above zero.
ValueRange likely_range(std::vector<float> values, bool has_both_signs) {
  constexpr double kLowQuantile = 0.002;
  constexpr double kHighQuantile = 0.998;
  const auto [min_value, max_value] = std::ranges::minmax(values);
  const float low = quantile(values, kLowQuantile);
  const float high = std::max(quantile(values, kHighQuantile), low + (max_value - low) / 4);
  if (has_both_signs)
    return ValueRange::between(std::min(low, high + (min_value - high) / 4), high);
  return ValueRange::between(low > high / 2 ? low : 0, high);
}

}  // namespace

Scale Problem::linear_scale(const Settings& operator_settings) {
  if (linearized_) return linearized_->scale();
  if (!has_operator_) return {drawn_range(measured_range_, given_.bit_depth, domain_)};
  // A spectrum has both signs whatever the picture, so its reconstruction is tested instead.
  const bool has_both_signs = measures_spectrum(operator_settings)
                                  ? is_signed(estimate_sample().values, 0)
                                  : is_signed(sample_of(measured()), measured_noise_);
  const ValueRange range = likely_range(estimate_sample().values, has_both_signs);
  // Only an offset needs a range of its own, because a dim picture already gets one.
  return {has_both_signs  ? range
          : range.low > 0 ? drawn_range(range, given_.bit_depth, domain_)
                          : range.or_usual()};
}

void Problem::write_estimate(std::span<float> picture) {
  if (linearized_) return linearized_->write_estimate(picture);
  Buffer<float> values(device_, measured().values.size());
  // A scan is quicker to scale back on the device than to send again.
  if (has_operator_ && is_sampled(domain_)) {
    rescale(device_, target_copy_.data(), values.data(), std::ssize(values), unit_);
  } else {
    values.upload(measured().values);
  }
  operator_->estimate(values.data(), picture.data());
  Buffer<int> is_spoilt(device_, std::vector{0});
  for_each<flag_unless_finite>(device_, std::ssize(picture), picture.data(), is_spoilt.data());
  if (is_spoilt.download().front() == 0) return;
  require_finite(downloaded(device_, domain_, picture),
                 "with this operator, the first guess at the picture");
}

const Image& Problem::estimate() {
  if (linearized_) return linearized_->estimate();
  if (estimate_.values.empty()) {
    Buffer<float> picture(device_, picture_.values());
    write_estimate(picture.span());
    estimate_ = downloaded(device_, domain_, picture.span());
  }
  return estimate_;
}

const Image& Problem::estimate_sample() {
  if (linearized_) return linearized_->estimate_sample();
  if (!is_sampled(domain_)) return estimate();
  if (estimate_sample_.values.empty()) {
    Buffer<float> volume(device_, picture_.values());
    write_estimate(volume.span());
    const Shape shape{kSamples, 1, picture_.channels};
    Buffer<float> sample(device_, shape.values());
    for_each<sample_voxel>(device_, kSamples, volume.data(), static_cast<int>(picture_.pixels()),
                           shape.channels, sample.data());
    estimate_sample_ = {shape, 32, sample.download()};
  }
  return estimate_sample_;
}

const Image& Problem::guess() {
  if (is_direct() && scale_ == Scale()) return measured();
  if (!guess_.values.empty()) return guess_;
  if (is_direct()) return guess_ = normalized(measured(), scale_);
  if (!is_sampled(domain_)) return guess_ = with_values_normalized(estimate(), range());
  // A volume is quicker to estimate again than to keep twice.
  Buffer<float> volume(device_, picture_.values());
  write_guess(volume.span());
  return guess_ = downloaded(device_, domain_, volume.span());
}

void Problem::write_guess(std::span<float> picture) {
  if (is_direct() || !is_sampled(domain_))
    return device_.copy(picture.data(), guess().values.data(), picture.size_bytes());
  write_estimate(picture);
  for_each<normalize_guess>(device_, std::ssize(picture), range(), picture.data());
}

std::vector<float> Problem::mean_of_guess() {
  if (is_direct() || !is_sampled(domain_)) return channel_means(guess());
  return channel_means(with_values_normalized(estimate_sample(), range()));
}

}  // namespace limn
