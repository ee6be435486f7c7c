// Hole filling, the treatment of alpha, and the choice of a logarithmic scale.
#include "problem/preprocess.h"

#include <algorithm>

#include "limn/model_kind.h"
#include "losses/loss_terms.h"
#include "operators/catalog.h"

namespace limn {
namespace {

using KnownPixels = std::vector<bool>;  // a flag for each pixel

// Fills the first `colors` channels of each unknown pixel by push-pull interpolation (Gortler,
// Grzeszczuk, Szeliski and Cohen, "The Lumigraph", 1996). The known pixels are averaged into a
// picture of half the size, whose own holes are filled by recursion. Each unknown pixel is then
// interpolated bilinearly from that picture.
void fill_holes(Image& image, const KnownPixels& known, int colors) {
  const Shape shape = image.shape;
  if (std::ranges::find(known, false) == known.end()) return;
  if (shape.pixels() == 1) return void(std::fill_n(image.values.begin(), colors, 0));

  Image half{{divide_up(shape.width, 2), divide_up(shape.height, 2), colors}, 32, {}};
  half.values.resize(half.shape.values());
  std::vector<std::uint8_t> counts(half.shape.pixels());
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      if (!known[shape.index(x, y) / shape.channels]) continue;
      const std::int64_t at = half.shape.index(x / 2, y / 2);
      const float fraction = 1.0F / static_cast<float>(++counts[at / colors]);
      for (int c = 0; c < colors; ++c) {
        half.values[at + c] +=
            fraction * (image.values[shape.index(x, y) + c] - half.values[at + c]);
      }
    }
  }
  fill_holes(half, KnownPixels(counts.begin(), counts.end()), colors);

  // A pixel's centre lies a quarter of the way from its own coarse pixel to this neighbour.
  const auto neighbor = [](int position, int side) {
    return clamp(position / 2 + (position % 2 == 0 ? -1 : 1), 0, side - 1);
  };
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      if (known[shape.index(x, y) / shape.channels]) continue;
      for (int c = 0; c < colors; ++c) {
        const auto along = [&](int row) {
          return std::lerp(half.values[half.shape.index(x / 2, row) + c],
                           half.values[half.shape.index(neighbor(x, half.shape.width), row) + c],
                           0.25F);
        };
        image.values[shape.index(x, y) + c] =
            std::lerp(along(y / 2), along(neighbor(y, half.shape.height)), 0.25F);
      }
    }
  }
}

template <typename Test>
KnownPixels pixels_where(const Image& image, Test test) {
  KnownPixels passed(image.shape.pixels());
  for (std::size_t i = 0; i < passed.size(); ++i)
    passed[i] = test(&image.values[i * image.shape.channels]);
  return passed;
}

// Whether the image has wholly transparent pixels. It is false if the last channel leaves [0, 1],
// because that channel then holds something else than alpha, such as part of a vector.
bool hides_color(const Image& image) {
  bool hides = false;
  for (std::size_t i = image.shape.channels - 1; i < image.values.size();
       i += image.shape.channels) {
    if (image.values[i] < 0 || image.values[i] > 1.001F) return false;
    hides = hides || image.values[i] == 0;
  }
  return hides;
}

// Whether both ends of `range` are codes of the picture's bit depth. They are if it was taken from
// such a picture, and that depth then holds all of its detail.
bool ends_at_codes(ValueRange range, const Image& picture) {
  const double max_code = picture.max_code();
  const auto is_code = [&](double value) {
    constexpr double kRounding = 0x1p-22;
    const double code = value * max_code;
    return value >= 0 && value <= 1 && std::abs(code - std::rint(code)) <= kRounding * code;
  };
  return max_code > 0 && is_code(range.low) && is_code(range.high);
}

}  // namespace

Preprocess Preprocess::of(const Config& config) {
  enum class Alpha { kChannel, kMask, kNone, kLast };  // the choices of train.alpha
  const auto alpha = config.train().as<Alpha>("alpha");
  Preprocess preprocess{alpha == Alpha::kMask, config.train().as<Tone>("tone")};
  if (alpha == Alpha::kNone || alpha == Alpha::kLast)
    preprocess.last_is_alpha = alpha == Alpha::kLast;
  const bool has_operator = !links_of(config.operator_settings()).empty();
  if (has_operator && (preprocess.alpha_is_mask || preprocess.tone == Tone::kLogarithmic)) {
    throw UsageError(preprocess.alpha_is_mask ? "train.alpha=mask" : "train.tone=log",
                     " does not go with an operator; leave out one of them");
  }
  // The relative losses already allow for linear HDR, so only the others get a logarithmic scale by
  // default.
  const bool is_relative = LossTerms::of(config.loss()).is_relative();
  if (preprocess.tone == Tone::kAutomatic && is_relative) preprocess.tone = Tone::kLinear;
  preprocess.needs_zero = is_relative && !has_operator;
  preprocess.needs_straight_alpha = model_kind_of(config.model()).needs_color && !has_operator;
  return preprocess;
}

Domain Preprocess::reinterpret(Domain given) const {
  if (!is_possible(ChannelKind::kColorAlpha, given.channels)) return given;
  if (last_is_alpha == false && given.has_alpha()) {
    given.kind = ChannelKind::kData;
  } else if (given.kind == ChannelKind::kPremultiplied ? alpha_is_mask || needs_straight_alpha
                                                       : alpha_is_mask || last_is_alpha == true) {
    given.kind = ChannelKind::kColorAlpha;
  }
  return given;
}

Domain Preprocess::domain_for(const Domain& given) const {
  const Domain domain = reinterpret(given);
  return alpha_is_mask && domain.has_alpha() ? Domain{domain.size, domain.color_channels()}
                                             : domain;
}

ValueRange drawn_range(ValueRange own, int bit_depth, const Domain& domain) {
  constexpr float kMinUsualSpan = 0.25F;
  // Alpha shares the range with colour, and must stay an opacity.
  if (domain.has_alpha()) return own.low >= 0 && own.high <= 1 ? ValueRange() : own.or_usual();
  // In 8 bits, the detail of a narrow range is mostly rounding.
  return bit_depth > 8 && own.span() < kMinUsualSpan ? own : own.or_usual();
}

bool outgrows_codes(const Image& picture, ValueRange range) {
  return !ends_at_codes(range, picture) &&
         drawn_range(range, picture.bit_depth, picture.domain()) != ValueRange();
}

void suit_channels_to_model(Image& image, const Config& config) {
  // With an operator, the channels are the measurement's, which no model draws.
  if (image.may_have_alpha && model_kind_of(config.model()).needs_color &&
      links_of(config.operator_settings()).empty())
    image.channel_kind.reset();
}

Prepared prepare(const Image& given, const std::vector<float>& weights, Preprocess preprocess) {
  const Domain domain = preprocess.reinterpret(given.domain());
  if (given.channel_kind == ChannelKind::kPremultiplied &&
      domain.kind == ChannelKind::kColorAlpha) {
    Image straight = with_straight_alpha(given);
    Prepared prepared = prepare(straight, weights, preprocess);
    if (prepared.image.values.empty()) prepared.image = std::move(straight);
    return prepared;
  }
  const int channels = domain.channels;
  const bool masks = preprocess.alpha_is_mask && domain.has_alpha();
  const bool has_holes = masks || count_unknown_pixels(given) > 0;
  const bool bleeds = !masks && domain.kind == ChannelKind::kColorAlpha && hides_color(given);
  if (!has_holes && !bleeds && domain == given.domain()) return {};

  Prepared prepared{given, {}};
  prepared.image.channel_kind = domain.kind;
  if (has_holes) {
    const KnownPixels known = pixels_where(given, [&](const float* pixel) {
      return std::all_of(pixel, pixel + channels,
                         [](float value) { return std::isfinite(value); }) &&
             (!masks || pixel[channels - 1] > 0);
    });
    if (std::ranges::find(known, true) == known.end()) {
      throw Error("there is nothing to fit: every pixel is ",
                  masks ? "transparent; leave out train.alpha=mask" : "NaN or infinite");
    }
    prepared.weights = weights.empty() ? std::vector<float>(known.size(), 1) : weights;
    for (std::size_t i = 0; i < known.size(); ++i) {
      prepared.weights[i] *= !known[i] ? 0
                             : masks   ? min(given.values[(i + 1) * channels - 1], 1.0F)
                                       : 1;
    }
    if (masks) drop_alpha(prepared.image);
    fill_holes(prepared.image, known, prepared.image.shape.channels);
  }
  if (bleeds) {
    fill_holes(
        prepared.image,
        pixels_where(prepared.image, [&](const float* pixel) { return pixel[channels - 1] > 0; }),
        channels - 1);
  }
  return prepared;
}

// Automatic tone is logarithmic for linear HDR, and for other floats that look like it: none is
// negative, and the brightest is far above the median. The knee is a fraction of that median.
std::optional<Scale> logarithmic_scale(const Image& image, Tone tone) {
  if (tone == Tone::kLinear ||
      (tone == Tone::kAutomatic && (image.bit_depth < 32 || image.slices > 0)))
    return {};
  constexpr int kMedianSamples = 65536;
  constexpr int kMinHdrPeak = 2;
  constexpr int kMinHdrPeakOverMedian = 100;
  constexpr int kMedianOverKnee = 4;
  // The median is taken from a sample of the pixels. The stride is odd, and so never zero.
  const std::int64_t stride = image.shape.pixels() / kMedianSamples | 1;
  const int colors = image.domain().color_channels();
  float min_value = 0;
  float max_value = 0;
  std::vector<float> positives;
  for (std::int64_t pixel = 0; pixel < image.shape.pixels(); ++pixel) {
    for (int c = 0; c < colors; ++c) {
      const float value = image.values[pixel * image.shape.channels + c];
      min_value = min(min_value, value);
      max_value = max(max_value, value);
      if (value > 0 && pixel % stride == 0) positives.push_back(value);
    }
  }
  if (positives.empty() || max_value < 1e-20F) return {};
  const auto median = positives.begin() + std::ssize(positives) / 2;
  std::nth_element(positives.begin(), median, positives.end());
  const bool has_high_range =
      min_value == 0 && max_value > kMinHdrPeak && max_value > kMinHdrPeakOverMedian * *median;
  if (tone == Tone::kAutomatic && !image.is_linear && !has_high_range) return {};
  return Scale{{min_value, max_value},
               max(*median / kMedianOverKnee, 1e-9F * max(max_value, -min_value))};
}

}  // namespace limn
