// What a model draws or an operator takes: the size of a picture or a volume, and what its channels
// mean.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "limn/shape.h"

namespace limn {

// The length of each axis of an array, from the slowest to the fastest.
using Extents = std::vector<std::int64_t>;

// What the channels of a pixel mean. The number of channels cannot tell: two may be grey and
// alpha, the parts of a complex number, or two stains of a specimen.
enum class ChannelKind {
  kColor,       // grey, or red, green and blue
  kColorAlpha,  // the same, followed by opacity
  kComplex,     // a real part and an imaginary part
  kData,        // independent numbers, which limn never blends or converts
  // Colour that is already multiplied by the opacity that follows it. It can hold light that hides
  // nothing, such as a flame, and decoders choose it only for a picture that has some.
  kPremultiplied,
};

// The meaning of channels that nobody has declared: of two or four, the last is alpha, and more are
// data.
inline ChannelKind usual_channel_kind(int channels) {
  if (channels > kMaxChannels) return ChannelKind::kData;
  return channels % 2 == 0 ? ChannelKind::kColorAlpha : ChannelKind::kColor;
}

// Whether a pixel of `channels` channels can have that meaning. Colour has one or three channels,
// colour with alpha two or four, a complex number two, and data any number.
bool is_possible(ChannelKind kind, int channels);

// The kind's name in files: "color", "color_alpha", "complex", "data" or "premultiplied".
std::string_view channel_kind_name(ChannelKind kind);

// The size of a picture or a volume, with the number and the meaning of its channels. A volume's
// values lie as those of one tall picture, with its slices one under another.
struct Domain {
  Extents size;  // the slices if it is a volume, then the height, and then the width
  int channels = 0;
  ChannelKind kind = ChannelKind::kColor;

  // The domain of a picture of that shape, whose channels have the meaning `kind`.
  static Domain of(const Shape& shape, ChannelKind kind) {
    return {{shape.height, shape.width}, shape.channels, kind};
  }
  // The same, with the usual meaning for that number of channels.
  static Domain of(const Shape& shape) { return of(shape, usual_channel_kind(shape.channels)); }

  // The same for a volume of `slices` such pictures, or for the picture itself if that is 0.
  static Domain of_slices(int slices, const Shape& slice, ChannelKind kind) {
    Domain domain = of(slice, kind);
    if (slices > 0) domain.size.insert(domain.size.begin(), slices);
    return domain;
  }

  [[nodiscard]] bool is_volume() const { return size.size() > 2; }
  // The number of slices, which is 1 for a picture.
  [[nodiscard]] int depth() const { return is_volume() ? static_cast<int>(size[0]) : 1; }
  // The width, height and channels of one slice. Throws std::out_of_range if `size` has under two
  // axes.
  [[nodiscard]] Shape slice() const {
    const std::size_t rows = is_volume() ? 1 : 0;
    return {static_cast<int>(size.at(rows + 1)), static_cast<int>(size.at(rows)), channels};
  }
  // The same with all the slices, one under another.
  [[nodiscard]] Shape shape() const { return {slice().width, slice().height * depth(), channels}; }
  // Whether the last channel is opacity.
  [[nodiscard]] bool has_alpha() const {
    return kind == ChannelKind::kColorAlpha || kind == ChannelKind::kPremultiplied;
  }
  // Whether the channels are grey or RGB, with or without alpha. Only those are colour managed.
  [[nodiscard]] bool is_color() const { return kind == ChannelKind::kColor || has_alpha(); }
  // The number of channels, not counting alpha.
  [[nodiscard]] int color_channels() const { return channels - (has_alpha() ? 1 : 0); }
  bool operator==(const Domain&) const = default;
};

// Describes a domain for a message, as in "256x256x128, 1 channel", with the width first.
std::string to_string(const Domain& domain);

// The largest volume: voxels on a side, and values in all.
inline constexpr int kMaxVolumeSide = 1 << 15;
inline constexpr std::int64_t kMaxVolumeValues = INT32_MAX;

// Throws Error if the domain is empty, or exceeds the limits on a picture or on a volume.
void check_size(const Domain& domain);

// Whether a program that goes by the number of channels would wrongly take the last for alpha.
inline bool could_pass_for_alpha(const Domain& domain) {
  return !domain.is_color() && is_possible(ChannelKind::kColorAlpha, domain.channels);
}

}  // namespace limn
