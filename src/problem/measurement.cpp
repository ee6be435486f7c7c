// Runs the operators' own checks on a measurement, and inverts a final curve.
#include "problem/measurement.h"

#include <algorithm>

#include "core/memory.h"
#include "operators/catalog.h"

namespace limn {
namespace {

// Averages each positive value with those around it. A deviation that came from one noisy count
// would favour the counts that happen to be high, and so bias the picture.
std::vector<float> smoothed_deviations(const std::vector<float>& deviations, Shape shape) {
  constexpr int kRadius = 2;
  std::vector<float> smooth(deviations.size());
  for (std::int64_t i = 0; i < shape.values(); ++i) {
    const auto x = static_cast<int>(i / shape.channels % shape.width);
    const auto y = static_cast<int>(i / shape.channels / shape.width);
    double sum = 0;
    int count = 0;
    for (int v = max(y - kRadius, 0); v <= min(y + kRadius, shape.height - 1); ++v) {
      for (int u = max(x - kRadius, 0); u <= min(x + kRadius, shape.width - 1); ++u) {
        const float deviation = deviations[shape.index(u, v) + i % shape.channels];
        sum += deviation;
        count += deviation > 0 ? 1 : 0;
      }
    }
    smooth[i] = static_cast<float>(sum / max(count, 1));
  }
  return smooth;
}

}  // namespace

Examined Examined::of(Device& device, const Image& measured, Settings settings,
                      const Domain& picture) {
  Examined result{{}, {}, {}, {}, {}, settings};
  reserve_in_huge_pages(result.image.values, measured.values.size());
  Image& image = result.image = measured;
  if (const std::vector<Settings*> links = links_of(settings); !links.empty()) {
    Settings& last = *links.back();
    Examination examination{device, last, image, result.notes};
    if (const auto examine = operator_kind_of(last).examine) examine(examination);
    Settings earlier = without_last_link(settings);
    const Domain between = resolve_for_picture(earlier, picture);
    result.last_link = examination.made ? examination.made : make_operator(device, last, between);
    if (operator_kind_of(last).invert == nullptr) {
      result.whole = links.size() == 1
                         ? result.last_link
                         : compose(result.last_link, make_operator(device, earlier, picture));
    }
    result.settings = settings;
  } else {
    result.whole = make_operator(device, settings, picture);
  }
  // Whatever a file holds under a mask was not measured, and must not count as error.
  result.mask = final_mask(settings, image.shape);
  for (std::size_t i = 0; !result.mask.empty() && i < image.values.size(); ++i) {
    if (result.mask[i / image.shape.channels] == 0) image.values[i] = 0;
  }
  if (image.bit_depth < 32 &&
      std::ranges::any_of(image.values, [](float value) { return std::isnan(value); }))
    image.bit_depth = 32;
  return result;
}

// The weights are those of weighted least squares, which is the usual approximation to the Poisson
// likelihood of a scan (Sauer and Bouman, "A Local Update Strategy for Iterative Reconstruction
// from Projections", 1993). They are inverse deviations and not inverse variances, which would let
// total variation blur the middle of a dense object. They stop at 1 for the best quarter of the
// pixels, and for all whose noise is below what a model could fit anyway.
std::optional<Linearized> Linearized::of(const Image& measured, const Settings& settings,
                                         double noise) {
  constexpr float kModelError = 0.01F;  // as a fraction of the span
  const std::vector<const Settings*> links = links_of(settings);
  const auto invert = links.empty() ? nullptr : operator_kind_of(*links.back()).invert;
  if (invert == nullptr) return {};
  // Rounding to whole codes is noise too.
  if (measured.bit_depth < 32) noise = std::max(noise, 1 / (std::sqrt(12) * measured.max_code()));
  Linearized result{measured, {}};
  result.image.bit_depth = 32;
  std::vector<float> deviations =
      invert(*links.back(), result.image.values, static_cast<float>(noise));
  require_size("the result of invert", deviations.size(), measured.shape.values());
  deviations = smoothed_deviations(deviations, measured.shape);
  std::vector<float> sorted = deviations;
  const float usual =
      max(quantile(sorted, 0.25), kModelError * ValueRange::of(result.image).span());
  if (std::ranges::max(deviations) <= usual) return result;
  const int channels = measured.shape.channels;
  result.weights.resize(measured.shape.pixels());
  for (std::size_t i = 0; i < deviations.size(); ++i) {
    result.weights[i / channels] +=
        usual / (max(deviations[i], usual) * static_cast<float>(channels));
  }
  double signal = 1e-30;
  double logarithms = 0;
  for (std::size_t i = 0; i < deviations.size(); ++i) {
    const float value = result.image.values[i];
    if (!(value > 0 && std::isfinite(value))) continue;
    signal += value;
    logarithms += value * std::log(result.weights[i / channels] + 1e-30);
  }
  result.usual_weight = std::exp(logarithms / signal);
  return result;
}

bool has_known_pixels(const Settings& settings) {
  const std::vector<const Settings*> links = links_of(settings);
  return links.size() == 1 && family_of(settings) == OperatorFamily::kMask &&
         operator_kind_of(*links.front()).measured_pixels != nullptr;
}

Image with_known_pixels(Device& device, Image picture, const Image& measured,
                        const Settings& settings) {
  if (!has_known_pixels(settings) || picture.shape != measured.shape)
    throw UsageError("--keep-known needs a mask as the only operator");
  const Examined examined = Examined::of(device, measured, settings, picture.domain());
  for (std::size_t i = 0; i < picture.values.size(); ++i) {
    if (examined.mask[i / picture.shape.channels] == 1 && std::isfinite(measured.values[i]))
      picture.values[i] = measured.values[i];
  }
  return picture;
}

float quantile(std::vector<float>& values, double fraction) {
  const auto at = values.begin() +
                  static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

}  // namespace limn
