// Each decoder throws an Error with the cause alone; the caller names the file.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/image.h"

namespace limn {

Image decode_png(std::string_view bytes);
Image decode_jpeg(std::string_view bytes);
Image decode_tiff(std::string_view bytes);
Image decode_npy(std::string_view bytes);
std::string encode_png(const Image& image);
std::string encode_jpeg(const Image& image);
std::string encode_tiff(const Image& image);

// For NumPy's kinds of number ('f', 'i', 'u' or 'b') in the host's byte order. Null for any other.
using SampleReader = float (*)(const char* bytes);
SampleReader sample_reader(char kind, int bytes);

// Samples of 8 or 16 bits, the high byte first, as PNG holds them.
std::vector<std::uint8_t> pack_samples(const Image& image, int bit_depth);
Image unpack_samples(std::span<const std::uint8_t> samples, Shape shape, int bit_depth);

}  // namespace limn
