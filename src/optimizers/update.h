#pragma once

#include <cstdint>

#include "core/portable.h"

namespace limn {

// What one step of an optimiser works on. The pointers are into the device's memory.
struct Update {
  float* parameters;
  float* gradients;           // left at zero, ready for the next sum
  std::int64_t size;          // of the rows in use, which come first
  float rate = 1;             // multiplies the learning rate
  const int* veto = nullptr;  // if it points to anything but zero, the gradients are thrown away

  [[nodiscard]] LIMN_HOST_DEVICE bool is_vetoed() const { return veto != nullptr && *veto != 0; }

  // Most of a large grid's gradient is zero already, and is spared the write.
  [[nodiscard]] LIMN_HOST_DEVICE float take_gradient(std::int64_t i) const {
    const float gradient = gradients[i];
    if (gradient != 0) gradients[i] = 0;
    return gradient;
  }

  [[nodiscard]] Update part(std::int64_t first, std::int64_t count) const {
    return {parameters + first, gradients + first, count, rate, veto};
  }
};

struct WeightDecay {
  float relative;
  float absolute;

  template <typename Real>
  LIMN_HOST_DEVICE Real operator()(Real weight, Real rate) const {
    return weight * (1.0F - rate * relative) - copysign(rate * absolute, weight);
  }
};

}  // namespace limn
