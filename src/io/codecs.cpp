#include "io/codecs.h"

#include <cstring>

namespace limn {
namespace {

template <typename T>
float read_sample(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return static_cast<float>(value);
}

template <typename... Types>
SampleReader reader_among(int bytes) {
  SampleReader reader = nullptr;
  ((reader = static_cast<int>(sizeof(Types)) == bytes ? read_sample<Types> : reader), ...);
  return reader;
}

}  // namespace

SampleReader sample_reader(char kind, int bytes) {
  if (kind == 'f') return reader_among<float, double>(bytes);
  if (kind == 'i')
    return reader_among<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(bytes);
  if (kind != 'u' && kind != 'b') return nullptr;
  return reader_among<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(bytes);
}

std::vector<std::uint8_t> pack_samples(const Image& image, int bit_depth) {
  const auto levels = static_cast<float>((1 << bit_depth) - 1);
  std::vector<std::uint8_t> samples(image.values.size() * bit_depth / 8);
  std::uint8_t* to = samples.data();
  for (const float value : image.values) {
    const auto level = static_cast<unsigned>(to_level(value, levels));
    if (bit_depth == 16) *to++ = static_cast<std::uint8_t>(level >> 8);
    *to++ = static_cast<std::uint8_t>(level);
  }
  return samples;
}

Image unpack_samples(std::span<const std::uint8_t> samples, Shape shape, int bit_depth) {
  Image image{shape, bit_depth, std::vector<float>(shape.values())};
  const float levels = image.levels();
  for (std::size_t i = 0; i < image.values.size(); ++i) {
    const int level = bit_depth == 16 ? samples[2 * i] << 8 | samples[2 * i + 1] : samples[i];
    image.values[i] = static_cast<float>(level) / levels;
  }
  return image;
}

}  // namespace limn
