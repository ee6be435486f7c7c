// Packed files, or .lmz files, which hold a compressed model. docs/spec/lmz.md specifies them.
#pragma once

#include <string>
#include <string_view>

#include "limn/image.h"

namespace limn {

// The bytes with which every packed file starts.
inline constexpr std::string_view kPackedSignature = "\x89LMZ";
// The newest version of the format. Version 2 adds the meaning of the picture's channels, and
// version 3 volumes, more channels and a smaller stream of splats.
// A file has the oldest version that can hold it.
inline constexpr std::uint32_t kPackedVersion = 3;

// A quantised and entropy-coded model. It can be drawn, but has no target or optimiser state with
// which to train on.
struct Packed {
  std::string config;             // the sections of the config that describe the model, as JSON
  Image picture;                  // all that describes the picture, with no values
  ValueRange range;               // the picture's values that the model draws as 0 and 1
  float knee = 0;                 // the knee of the asinh tone curve, or 0 if there is no curve
  float step = 0;                 // the quantiser's step size
  std::uint32_t recipe = 0;       // a checksum of the input and settings behind it, or 0 for none
  std::string parameters;         // the range coder's output
  std::uint32_t min_version = 1;  // the Codec::packed_version() of the codec that wrote that
};

// Returns the bytes of an .lmz file.
std::string encode_packed(const Packed& packed);
// Parses the bytes of an .lmz file, and leaves the parameters coded for unpack() to decode. Throws
// Error if the bytes are damaged or of a newer version.
Packed decode_packed(std::string_view bytes);

}  // namespace limn
