// The helpers that the image codecs have in common.
#include "io/codecs/codecs.h"

#include <half.h>

#include <algorithm>
#include <cstring>

#include "core/memory.h"
#include "limn/image_files.h"

namespace limn {
namespace {

template <typename T>
float read_sample(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return static_cast<float>(value);
}

// The reader for whichever of Types has that size, or null.
template <typename... Types>
SampleReader reader_among(int bytes) {
  SampleReader reader = nullptr;
  ((reader = static_cast<int>(sizeof(Types)) == bytes ? read_sample<Types> : reader), ...);
  return reader;
}

}  // namespace

bool Encoded::skips_pixels(Shape shape) const {
  return only_describes && shape.values() > ImageReader::kMostDescribedValues;
}

Shape Encoded::checked(double width, double height, int channels, double min_bytes,
                       std::string_view format) const {
  check_picture_size(width, height);
  if (min_bytes > static_cast<double>(bytes.size())) {
    throw Error("the ", format,
                " is truncated or damaged: it holds less than its header says, which is ",
                fixed(width, 0), "x", fixed(height, 0), " pixels; copy or download it again");
  }
  const Shape shape{static_cast<int>(width), static_cast<int>(height), channels};
  if (skips_pixels(shape)) return shape;
  // Each value takes four bytes as a float, and about two as the sample that it is made from.
  require_host_memory("a picture of " + to_string(shape), 6 * static_cast<double>(shape.values()),
                      "shrink or crop it first");
  if (admit) admit(shape);
  return shape;
}

Image Encoded::checked(const Domain& domain, int bit_depth, double min_bytes,
                       std::string_view format) const {
  check_size(domain);
  Image image = Image::of(domain, bit_depth);
  image.channel_kind.reset();
  if (!domain.is_volume()) {
    image.shape =
        checked(image.shape.width, image.shape.height, domain.channels, min_bytes, format);
  } else if (min_bytes > static_cast<double>(bytes.size())) {
    throw Error("the ", format, " is truncated or damaged: it holds less than its header says, ",
                "which is ", to_string(domain), "; copy or download it again");
  } else if (!skips_pixels(image.shape)) {
    require_host_memory("a volume of " + to_string(domain),
                        6 * static_cast<double>(image.shape.values()), "shrink or crop it first");
  }
  return image;
}

Image stack_frames(int count, const std::function<Image(int)>& frame,
                   const std::function<std::string(int)>& name_of) {
  Image volume = frame(0);
  if (count == 1) return volume;
  const Domain first = volume.domain();
  const int bit_depth = volume.bit_depth;
  const Domain whole = Domain::of_slices(count, volume.shape, first.kind);
  volume.shape = Encoded().checked(whole, bit_depth, 0, "stack").shape;
  volume.slices = count;
  volume.frames = 1;
  volume.values.reserve(volume.shape.values());
  for (int index = 1; index < count; ++index) {
    const Image next = frame(index);
    if (next.domain() != first || next.bit_depth != bit_depth) {
      throw Error(name_of ? name_of(index) : concat("slice ", index, ", counted from 0,"), " is ",
                  to_string(next.shape), " of ", next.bit_depth, " bits, and the first is ",
                  to_string(first), " of ", bit_depth, " bits; save them all alike");
    }
    volume.values.insert(volume.values.end(), next.values.begin(), next.values.end());
  }
  return volume;
}

Error unsupported(std::string_view kind) {
  return Error("it is ", kind, ", which limn does not read; convert it to PNG, TIFF or OpenEXR");
}

Error truncated(std::string_view format) {
  return Error("the ", format, " is truncated; copy or download it again");
}

Error damaged(std::string_view format, std::string_view cause) {
  return Error("the ", format, " is damaged or of a kind that limn cannot read (", cause,
               "); copy or export it again");
}

SampleReader sample_reader(char kind, int bytes) {
  if (kind == 'f') return reader_among<Imath::half, float, double>(bytes);
  if (kind == 'i')
    return reader_among<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(bytes);
  if (kind != 'u' && kind != 'b') return nullptr;
  return reader_among<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(bytes);
}

std::vector<std::uint8_t> pack_samples(const Image& image, int bit_depth) {
  const auto max_code = static_cast<float>((1 << bit_depth) - 1);
  std::vector<std::uint8_t> samples(image.values.size() * bit_depth / 8);
  std::uint8_t* to = samples.data();
  for (const float value : image.values) {
    const auto code = static_cast<unsigned>(to_code(value, max_code));
    if (bit_depth == 16) *to++ = static_cast<std::uint8_t>(code >> 8);
    *to++ = static_cast<std::uint8_t>(code);
  }
  return samples;
}

Image unpack_samples(std::span<const std::uint8_t> samples, Shape shape, int bit_depth) {
  Image image{shape, bit_depth, std::vector<float>(shape.values())};
  const float max_code = image.max_code();
  for (std::size_t i = 0; i < image.values.size(); ++i) {
    const int code = bit_depth == 16 ? samples[2 * i] << 8 | samples[2 * i + 1] : samples[i];
    image.values[i] = static_cast<float>(code) / max_code;
  }
  return image;
}

void declare_color(Image& image) { image.channel_kind = usual_channel_kind(image.shape.channels); }

void require_possible_kind(const Image& image) {
  if (image.channel_kind && !is_possible(*image.channel_kind, image.shape.channels)) {
    throw Error("an image of ", to_string(image.shape), " cannot have the channel kind ",
                channel_kind_name(*image.channel_kind), "; set Image::channel_kind to match");
  }
}

bool has_unusual_kind(const Image& image) {
  return image.domain().kind != usual_channel_kind(image.shape.channels);
}

void divide_by_alpha(Image& image) {
  const int colors = image.domain().color_channels();
  if (colors == image.shape.channels) return;
  for (auto pixel = image.values.begin(); pixel != image.values.end(); pixel += colors + 1) {
    for (int c = 0; c < colors && pixel[colors] > 0; ++c) pixel[c] /= pixel[colors];
  }
  image = as_saved(std::move(image));
}

void accept_premultiplied(Image& image) {
  if (!image.domain().has_alpha()) return;
  const int colors = image.shape.channels - 1;
  const auto each_color = [&](auto visit) {
    for (auto pixel = image.values.begin(); pixel != image.values.end(); pixel += colors + 1) {
      for (int c = 0; c < colors; ++c) {
        if (std::isfinite(pixel[c])) visit(pixel[c], pixel[colors]);
      }
    }
  };
  float peak = 0;
  each_color([&](float color, float /*alpha*/) { peak = max(peak, color); });
  // The brightest straight colour that is plausible, and the excess that rounding could explain.
  const bool has_floats = image.bit_depth == 32;
  const float brightest = has_floats ? max(4 * peak, 1.0F) : 1;
  const float rounding = has_floats ? 1e-3F * min(peak, 1.0F) : 2.0F / 255;
  bool glows = false;
  each_color(
      [&](float color, float alpha) { glows = glows || color > alpha * brightest + rounding; });
  if (!glows) return divide_by_alpha(image);
  image.channel_kind = ChannelKind::kPremultiplied;
}

void drop_opaque_alpha(Image& image) {
  const std::size_t channels = image.shape.channels;
  if (!image.domain().has_alpha()) return;
  for (std::size_t i = channels - 1; i < image.values.size(); i += channels) {
    if (image.values[i] < 1) return;
  }
  drop_alpha(image);
}

void attach_profile(Image& image, std::string_view profile) {
  // An ICC header has its colour space at byte 16, and the signature "acsp" at byte 36.
  constexpr std::size_t kHeaderBytes = 132;
  if (image.domain().is_color() && profile.size() >= kHeaderBytes &&
      profile.substr(36, 4) == "acsp" &&
      profile.substr(16, 4) == (image.shape.channels < 3 ? "GRAY" : "RGB ")) {
    image.profile = profile;
  } else if (profile.size() >= kHeaderBytes && profile.substr(16, 4) == "CMYK") {
    image.notes.emplace_back(
        "its colours are approximate, as limn converts CMYK without its profile; save it as RGB");
  }
}

}  // namespace limn
