// Elementwise arithmetic on arrays in a device's memory.
#pragma once

#include <cstdint>

#include "limn/device.h"

namespace limn {

// Adds `factor` times each of `size` values of `from` to those of `to`.
void add_scaled(Device& device, std::int64_t size, float factor, const float* from, float* to);

}  // namespace limn
