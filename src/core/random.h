#pragma once

#include <cstdint>

#include "core/portable.h"

namespace limn {

// Counter-based random numbers: a value depends on its seed and its path of forks alone, never on
// which thread asks first.
class Random {
 public:
  LIMN_HOST_DEVICE explicit Random(std::uint32_t seed) : bits_(scramble(seed + kGoldenRatio)) {}

  // An independent generator for each `counter`.
  [[nodiscard]] LIMN_HOST_DEVICE Random fork(std::uint32_t counter) const {
    return Random(bits_ + counter * kGoldenRatio);
  }

  // In [0, 1).
  [[nodiscard]] LIMN_HOST_DEVICE float uniform() const {
    return static_cast<float>(bits_ >> 8) * 0x1p-24F;
  }

  // In [0, limit).
  [[nodiscard]] LIMN_HOST_DEVICE int below(int limit) const {
    return static_cast<int>((std::uint64_t{bits_} * static_cast<std::uint32_t>(limit)) >> 32);
  }

 private:
  static constexpr std::uint32_t kGoldenRatio = 0x9e3779b9;

  // MurmurHash3's finaliser.
  LIMN_HOST_DEVICE static std::uint32_t scramble(std::uint32_t bits) {
    bits = (bits ^ (bits >> 16)) * 0x85ebca6b;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35;
    return bits ^ (bits >> 16);
  }

  std::uint32_t bits_;
};

}  // namespace limn
