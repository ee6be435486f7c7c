// A picture in host memory, and simple operations on its values.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/portable.h"
#include "limn/domain.h"

namespace limn {

struct Mesh;

// Where a volume's voxels lie, in its file's own units of length. The space is that of DICOM, whose
// axes point to a patient's left, back and head.
struct Placement {
  // The step from one voxel to the next along x, along y and along z, and then the centre of the
  // first voxel.
  std::array<std::array<float, 3>, 4> vectors{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}}};

  // Voxels of these sides, along the space's own axes. A side that is not positive becomes 1.
  static Placement of_spacing(double x, double y, double z);
  // Returns these vectors if they are finite and no step is zero, and otherwise the default.
  [[nodiscard]] Placement or_default() const;
  // The distance between voxels along x, y or z, for an `axis` of 0, 1 or 2.
  [[nodiscard]] float spacing(int axis) const;
  // The placement of the same box with the size `to` in place of `from`. Both are volumes.
  [[nodiscard]] Placement resampled(const Domain& from, const Domain& to) const;
  bool operator==(const Placement&) const = default;
};

// A picture or a volume in host memory. Its values stay in the encoding of the file that they came
// from.
struct Image {
  Shape shape;  // a volume's slices lie one under another
  // 8 or 16 for integer samples, which are scaled to [0, 1], or 32 for unbounded floats.
  int bit_depth = 8;
  // The shape.values() samples. Alpha is straight, unless the channel kind is kPremultiplied.
  std::vector<float> values;
  // The bytes of the ICC profile, or empty if there is none.
  std::string profile = {};
  // Whether the values are linear HDR, as in OpenEXR, and not encoded for a display.
  bool is_linear = false;
  // The number of frames in the file that this came from. A picture holds only the first.
  int frames = 1;
  // What the channels mean. Decoders set this from the file's metadata. If it is left empty, the
  // meaning is usual_channel_kind(), by which the last of two or four channels is alpha.
  std::optional<ChannelKind> channel_kind = {};
  // Whether the channels are called data only because their source, such as an array, has no way to
  // declare alpha. A model that cannot fit such data then takes the last channel for alpha.
  bool may_have_alpha = false;
  // What the decoder chose or assumed, and which flag changes that. remarks_on() includes these.
  std::vector<std::string> notes = {};
  // The number of slices of a volume, or of views in a stack of projections. A picture has 0.
  int slices = 0;
  Placement placement = {};
  // The angle of each view in degrees, if this is a scanner's file of parallel projections.
  std::vector<float> view_degrees = {};
  // The mesh whose signed distances this volume holds, if distance_volume() made it. A field then
  // learns from the mesh itself, and so is far finer than the voxels.
  std::shared_ptr<const Mesh> surface = {};
  // Whether it holds a mesh's signed distances even without `surface`, which a packed file drops.
  bool holds_distances = false;
  // Whether it is a scanner's file that lists no angles.
  bool lacks_view_degrees = false;

  // An image of that domain, with no values.
  static Image of(const Domain& domain, int bit_depth) {
    return {.shape = domain.shape(),
            .bit_depth = bit_depth,
            .values = {},
            .channel_kind = domain.kind,
            .slices = domain.is_volume() ? domain.depth() : 0};
  }

  // The picture's size, with the meaning of its channels.
  [[nodiscard]] Domain domain() const {
    return Domain::of_slices(slices, {shape.width, shape.height / max(slices, 1), shape.channels},
                             channel_kind.value_or(usual_channel_kind(shape.channels)));
  }
  // Whether its zero level is a shape, whose coordinates `placement` gives.
  [[nodiscard]] bool stands_for_mesh() const { return surface != nullptr || holds_distances; }
  // Whether it comes from a scanner's file of projections.
  [[nodiscard]] bool is_scan() const { return !view_degrees.empty() || lacks_view_degrees; }
  // The integer code that stands for 1.0 in a file of this bit depth: 255 or 65535, or 0 for
  // floats.
  [[nodiscard]] float max_code() const {
    return bit_depth == 32 ? 0.0F : static_cast<float>((1 << bit_depth) - 1);
  }

#ifndef LIMN_NO_COMPAT  // Older names.
  [[nodiscard]] float levels() const { return max_code(); }
#endif
};

// The integer code from 0 to `max_code` under which `value` is saved. Values are clipped to [0, 1].
template <typename Real>
LIMN_HOST_DEVICE Real to_code(Real value, float max_code) {
  return rint(clamp(value, 0.0F, 1.0F) * max_code);
}

// Divides one pixel's colour by its alpha, which is its last channel. If alpha would round to 0 in
// 8 bits, the colour becomes black, because the quotient would be mostly noise.
LIMN_HOST_DEVICE void unpremultiply(float* pixel, int channels) {
  const float alpha = pixel[channels - 1];
  for (int c = 0; c < channels - 1; ++c) pixel[c] = alpha >= 0.5F / 255 ? pixel[c] / alpha : 0;
}

// Encodes a linear value with sRGB's transfer function (IEC 61966-2-1). It does not clip.
LIMN_HOST_DEVICE float to_srgb(float linear) {
  return linear <= 0.0031308F ? 12.92F * linear : 1.055F * power(linear, 1 / 2.4F) - 0.055F;
}

// The values of one pixel. Entries past its last channel are unused.
using Color = std::array<float, kMaxChannels>;

// Gives a meaning to the channels of an array of real numbers. Two or four are data, because taking
// data for alpha would overwrite the other channels wherever the last is zero. The exception is
// four channels of 8 bits, as image libraries give RGBA, which are left undeclared.
void declare_array_channels(Image& image);

// The mean of each of the first kMaxChannels channels, alpha included.
Color mean_color(const Image& image);
// The mean of every channel.
std::vector<float> channel_means(const Image& image);

// Returns `count` of a volume's slices, from number `first` on, as a volume.
Image slices_of(const Image& volume, int first, int count);
// Returns one of them as a picture.
Image slice_of(const Image& volume, int index);

// Throws Error with the position of the first NaN or infinity. The message calls the image `name`.
void require_finite(const Image& image, const std::string& name);

// The number of pixels that have a NaN or an infinity in any channel.
std::int64_t count_unknown_pixels(const Image& image);

// An interval of values, whose ends are shown as black and white.
struct ValueRange {
  float low = 0;
  float high = 1;

  // The range from `low` to `high`. If the two are all but equal, it is widened: to [0, 1] if they
  // lie in that, and otherwise to reach 0. Throws Error if the span is 1e30 or more, or is NaN.
  static ValueRange between(float low, float high);
  // The range between the least and greatest finite values of all channels, as between() gives it.
  // It is [0, 1] if there are none.
  static ValueRange of(const Image& image);

  // The length of the range.
  [[nodiscard]] LIMN_HOST_DEVICE float span() const { return high - low; }
  // The value that lies `fraction` of the way from `low` to `high`.
  [[nodiscard]] LIMN_HOST_DEVICE float at(float fraction) const { return low + fraction * span(); }
  // The inverse of at(): 0 for `low`, and 1 for `high`.
  [[nodiscard]] LIMN_HOST_DEVICE float fraction_of(float value) const {
    return (value - low) / span();
  }
  // Returns [0, 1] if this range is roughly that of an ordinary picture, and otherwise this range.
  // Roughly means that it lies within [-0.25, 1.25] and reaches 0.25.
  [[nodiscard]] ValueRange or_usual() const;
  bool operator==(const ValueRange&) const = default;

#ifndef LIMN_NO_COMPAT  // Older names.
  [[nodiscard]] LIMN_HOST_DEVICE float share_of(float value) const { return fraction_of(value); }
#endif
};

// Maps `range` linearly onto [0, 1] in every channel. The result is not marked as linear HDR.
Image stretched(Image image, ValueRange range);

// Returns `image` as it would read back from a file of its bit depth: clipped and rounded for 8 or
// 16 bits, and unchanged for floats.
Image as_saved(Image image);

// Removes the last channel, which must not be the only one. Colour with alpha becomes colour, and
// what remains of other declared kinds is data.
void drop_alpha(Image& image);

// Multiplies colour by its straight alpha, which is clipped to [0, 1]. Other kinds stay as they
// are.
Image premultiplied(Image image);
// Converts premultiplied colour to straight alpha. Where a pixel gives more light than its alpha
// can carry, alpha rises, so that the picture looks the same over black. Other kinds stay as they
// are.
Image with_straight_alpha(Image image);

// Multiplies every channel but alpha by two to the power of `stops`.
Image exposed(Image image, double stops);
// Maps the colours in `window` linearly onto 0 to 1.
Image windowed(Image image, ValueRange window);
// Encodes linear HDR colour as sRGB, and clears `is_linear`. The values of alpha, of complex and
// data channels, and of an image that is not linear stay as they are. Premultiplied HDR colour gets
// straight alpha first.
Image for_display(Image image);

}  // namespace limn
