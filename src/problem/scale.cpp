// Finds the range of a whole picture, and applies a Scale to one.
#include "problem/scale.h"

#include <algorithm>

#include "compute/for_each.h"
#include "problem/chunks.h"

namespace limn {
namespace {

int scaled_channels(Scale scale, const Domain& domain) {
  return scale.knee > 0 ? domain.color_channels() : domain.channels;
}

LIMN_HOST_DEVICE void scale_pixel(std::int64_t pixel, Scale scale, int channels, int scaled,
                                  float* picture) {
  float* values = picture + pixel * channels;
  for (int c = 0; c < scaled; ++c) values[c] = scale.at(values[c]);
}

LIMN_HOST_DEVICE void weigh_pixel(std::int64_t pixel, int channels, const float* weights,
                                  float exponent, const float* in, float* out) {
  const float factor = weights[pixel] > 0 ? power(weights[pixel], exponent) : 0;
  for (std::int64_t i = pixel * channels; i < (pixel + 1) * channels; ++i) out[i] = factor * in[i];
}

LIMN_HOST_DEVICE void find_extremes(std::int64_t number, Chunks chunks, const float* values,
                                    float* extremes) {
  float low = INFINITY;
  float high = -INFINITY;
  chunks.visit(number, [&](std::int64_t i) {
    low = min(low, values[i]);
    high = max(high, values[i]);
  });
  extremes[2 * number] = low;
  extremes[2 * number + 1] = high;
}

}  // namespace

ValueRange range_of(Device& device, std::span<const float> values) {
  const Chunks chunks = Chunks::on(device, std::ssize(values), 256);
  Buffer<float> extremes(device, 2 * chunks.count());
  for_each<find_extremes>(device, chunks.count(), chunks, values.data(), extremes.data());
  const auto [low, high] = std::ranges::minmax(extremes.download());
  return ValueRange::between(low, high);
}

Image normalized(Image image, Scale scale) {
  const int scaled = scaled_channels(scale, image.domain());
  for (std::size_t i = 0; i < image.values.size(); i += image.shape.channels) {
    for (int c = 0; c < scaled; ++c) image.values[i + c] = scale.fraction_of(image.values[i + c]);
  }
  image.is_linear = false;
  return image;
}

void apply_scale(Device& device, Scale scale, const Domain& domain, float* picture) {
  if (scale == Scale()) return;
  for_each<scale_pixel>(device, domain.shape().pixels(), scale, domain.channels,
                        scaled_channels(scale, domain), picture);
}

void scale_by_weights(Device& device, Shape shape, const float* weights, float exponent,
                      const float* in, float* out) {
  for_each<weigh_pixel>(device, shape.pixels(), shape.channels, weights, exponent, in, out);
}

}  // namespace limn
