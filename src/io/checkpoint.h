// The .limn file. docs/formats.md specifies it.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "core/array.h"
#include "core/image.h"
#include "io/files.h"

namespace limn {

inline constexpr std::uint32_t kCheckpointVersion = 1;

// A fit, whole and independent of any device.
struct Checkpoint {
  std::string config;  // JSON
  std::map<std::string, double> progress;
  Image target;
  Arrays state;
};

std::string encode_checkpoint(const Checkpoint& checkpoint);
Checkpoint decode_checkpoint(std::string_view bytes);

// What a fit can start from. The content decides which.
using Input = std::variant<Image, Checkpoint>;

bool is_checkpoint(const Path& path);  // by its name or its first bytes
Input load_input(const Path& path);
void save_checkpoint(const Path& path, const Checkpoint& checkpoint);

}  // namespace limn
