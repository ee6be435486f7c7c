// Simple operations on an image's values, on the host.
#include "limn/image.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "limn/error.h"

namespace limn {
namespace {

// This has no early exit, so that the compiler vectorises it.
bool are_finite(const std::vector<float>& values) {
  int faults = 0;
  for (const float value : values)
    faults |= abs(value) <= std::numeric_limits<float>::max() ? 0 : 1;
  return faults == 0;
}

// Applies `change` to every value but alpha.
template <typename Change>
Image with_colors_changed(Image image, Change change) {
  const int colors = image.domain().color_channels();
  for (auto pixel = image.values.begin(); pixel != image.values.end();
       pixel += image.shape.channels) {
    std::transform(pixel, pixel + colors, pixel, change);
  }
  return image;
}

}  // namespace

void declare_array_channels(Image& image) {
  if (image.shape.channels == 4 && image.bit_depth == 8) return;
  if (image.shape.channels > kMaxChannels) {
    image.channel_kind = ChannelKind::kData;
    return;
  }
  image.may_have_alpha = image.shape.channels % 2 == 0;
  image.channel_kind = image.may_have_alpha ? ChannelKind::kData : ChannelKind::kColor;
}

Placement Placement::of_spacing(double x, double y, double z) {
  Placement placement;
  for (int axis = 0; const double side : {x, y, z}) {
    if (side > 1e-30 && side < 1e30) placement.vectors[axis][axis] = static_cast<float>(side);
    ++axis;
  }
  return placement;
}

Placement Placement::or_default() const {
  for (int i = 0; i < std::ssize(vectors); ++i) {
    if (!std::isfinite(spacing(i)) || (i < 3 && spacing(i) == 0)) return {};
  }
  return *this;
}

float Placement::spacing(int axis) const {
  return std::hypot(vectors[axis][0], vectors[axis][1], vectors[axis][2]);
}

Placement Placement::resampled(const Domain& from, const Domain& to) const {
  Placement result = *this;
  for (int axis = 0; axis < 3; ++axis) {
    const float ratio =
        static_cast<float>(from.size[2 - axis]) / static_cast<float>(to.size[2 - axis]);
    for (int i = 0; i < 3; ++i) {
      result.vectors[axis][i] *= ratio;
      result.vectors[3][i] += 0.5F * (ratio - 1) * vectors[axis][i];
    }
  }
  return result;
}

std::vector<float> channel_means(const Image& image) {
  const int channels = image.shape.channels;
  std::vector<double> sums(channels);
  if (channels == 1) {
    // A volume is large, and this may add several values at once.
    sums[0] = std::reduce(image.values.begin(), image.values.end(), 0.0,
                          [](double a, double b) { return a + b; });
  } else {
    for (std::size_t i = 0; i < image.values.size(); i += channels) {
      for (int c = 0; c < channels; ++c) sums[c] += image.values[i + c];
    }
  }
  for (double& sum : sums) sum /= static_cast<double>(image.shape.pixels());
  return {sums.begin(), sums.end()};
}

Color mean_color(const Image& image) {
  Color mean{};
  std::copy_n(channel_means(image).begin(), min(image.shape.channels, kMaxChannels), mean.begin());
  return mean;
}

Image slices_of(const Image& volume, int first, int count) {
  const Shape slice = volume.domain().slice();
  Image part{{slice.width, slice.height * count, slice.channels},
             volume.bit_depth,
             {volume.values.begin() + first * slice.values(),
              volume.values.begin() + (first + count) * slice.values()},
             volume.profile,
             volume.is_linear};
  part.channel_kind = volume.channel_kind;
  part.slices = count;
  part.placement = volume.placement;
  for (int i = 0; i < 3; ++i)
    part.placement.vectors[3][i] += static_cast<float>(first) * volume.placement.vectors[2][i];
  return part;
}

Image slice_of(const Image& volume, int index) {
  Image slice = slices_of(volume, index, 1);
  slice.slices = 0;
  slice.placement = {};
  return slice;
}

void require_finite(const Image& image, const std::string& name) {
  if (are_finite(image.values)) return;
  const auto found =
      std::ranges::find_if(image.values, [](float value) { return !std::isfinite(value); });
  const std::int64_t index = found - image.values.begin();
  const Shape shape = image.domain().slice();
  throw Error(name, " holds values that are not finite: ", std::isnan(*found) ? "NaN" : "infinity",
              " at ", image.slices > 0 ? concat("slice ", index / shape.values(), ", ") : "",
              "row ", index % shape.values() / shape.channels / shape.width, ", column ",
              index / shape.channels % shape.width,
              shape.channels > 1 ? concat(", channel ", index % shape.channels) : "",
              ", counted from 0; replace them with numbers");
}

std::int64_t count_unknown_pixels(const Image& image) {
  if (image.bit_depth < 32 || are_finite(image.values)) return 0;
  std::int64_t count = 0;
  for (auto pixel = image.values.begin(); pixel != image.values.end();
       pixel += image.shape.channels) {
    if (!std::all_of(pixel, pixel + image.shape.channels,
                     [](float value) { return std::isfinite(value); }))
      ++count;
  }
  return count;
}

ValueRange ValueRange::between(float low, float high) {
  if (!(high - low < 1e30F))
    throw Error("values from ", low, " to ", high, " span too much; scale them down");
  if (high - low > 1e-30F + 1e-6F * abs(high)) return {low, high};
  return low >= 0 && low <= 1 ? ValueRange() : ValueRange{min(low, 0), max(low, 0)};
}

ValueRange ValueRange::of(const Image& image) {
  float lowest = std::numeric_limits<float>::infinity();
  float highest = -lowest;
  for (const float value : image.values) {
    // Few values pass the first test, so the branch is far faster than a chain of minima.
    if ((value >= lowest && value <= highest) || !std::isfinite(value)) continue;
    lowest = min(lowest, value);
    highest = max(highest, value);
  }
  return lowest <= highest ? between(lowest, highest) : ValueRange();
}

ValueRange ValueRange::or_usual() const {
  return low >= -0.25F && high <= 1.25F && high >= 0.25F ? ValueRange() : *this;
}

Image stretched(Image image, ValueRange range) {
  for (float& value : image.values) value = range.fraction_of(value);
  image.is_linear = false;
  return image;
}

Image as_saved(Image image) {
  if (const float max_code = image.max_code(); max_code > 0) {
    for (float& value : image.values) value = to_code(value, max_code) / max_code;
  }
  return image;
}

void drop_alpha(Image& image) {
  if (image.channel_kind)
    image.channel_kind = image.domain().is_color() ? ChannelKind::kColor : ChannelKind::kData;
  const int colors = --image.shape.channels;
  if (image.values.empty()) return;
  for (std::int64_t i = 0; i < image.shape.values(); ++i)
    image.values[i] = image.values[i + i / colors];
  image.values.resize(image.shape.values());
}

Image premultiplied(Image image) {
  if (image.domain().kind != ChannelKind::kColorAlpha) return image;
  const int colors = image.shape.channels - 1;
  for (auto pixel = image.values.begin(); pixel != image.values.end(); pixel += colors + 1) {
    pixel[colors] = clamp(pixel[colors], 0, 1);
    for (int c = 0; c < colors; ++c) pixel[c] *= pixel[colors];
  }
  image.channel_kind = ChannelKind::kPremultiplied;
  return image;
}

Image with_straight_alpha(Image image) {
  if (image.channel_kind != ChannelKind::kPremultiplied) return image;
  const int colors = image.shape.channels - 1;
  for (auto pixel = image.values.begin(); pixel != image.values.end(); pixel += colors + 1) {
    pixel[colors] = clamp(*std::max_element(pixel, pixel + colors + 1), 0, 1);
    unpremultiply(&*pixel, colors + 1);
  }
  image.channel_kind = ChannelKind::kColorAlpha;
  return image;
}

Image exposed(Image image, double stops) {
  const auto gain = static_cast<float>(std::exp2(stops));
  return with_colors_changed(std::move(image), [&](float value) { return gain * value; });
}

Image windowed(Image image, ValueRange window) {
  return with_colors_changed(std::move(image),
                             [&](float value) { return window.fraction_of(value); });
}

Image for_display(Image image) {
  if (!std::exchange(image.is_linear, false) || !image.domain().is_color()) return image;
  return with_colors_changed(with_straight_alpha(std::move(image)),
                             [](float value) { return to_srgb(value); });
}

}  // namespace limn
