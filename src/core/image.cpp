#include "core/image.h"

namespace limn {

Color mean_color(const Image& image) {
  const int channels = image.shape.channels;
  std::array<double, kMaxChannels> sums{};
  for (std::size_t i = 0; i < image.values.size(); i += channels) {
    for (int c = 0; c < channels; ++c) sums[c] += image.values[i + c];
  }
  Color mean{};
  for (int c = 0; c < channels; ++c) {
    mean[c] = static_cast<float>(sums[c] / static_cast<double>(image.shape.pixels()));
  }
  return mean;
}

Image as_saved(Image image) {
  if (const float levels = image.levels(); levels > 0) {
    for (float& value : image.values) value = to_level(value, levels) / levels;
  }
  return image;
}

}  // namespace limn
