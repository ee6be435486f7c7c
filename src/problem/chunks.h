// Divides an array among threads, each of which reduces its own chunk. The result is then the same
// on every run.
#pragma once

#include "core/portable.h"
#include "limn/device.h"

namespace limn {

struct Chunks {
  std::int64_t size;    // the array's
  std::int64_t length;  // the most values in a chunk
  bool are_interleaved;

  // On a GPU, neighbouring threads read neighbouring values.
  static Chunks on(const Device& device, std::int64_t size, std::int64_t length) {
    return {size, length, device.is_cuda()};
  }

  [[nodiscard]] LIMN_HOST_DEVICE std::int64_t count() const { return divide_up(size, length); }

  // Calls `body(index)` for the values of one chunk.
  template <typename Body>
  LIMN_HOST_DEVICE void visit(std::int64_t number, Body body) const {
    const std::int64_t stride = are_interleaved ? count() : 1;
    std::int64_t i = are_interleaved ? number : number * length;
    for (std::int64_t k = 0; k < length && i < size; ++k, i += stride) body(i);
  }
};

}  // namespace limn
