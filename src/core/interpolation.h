// The steps of linear interpolation, each in the fewest of a GPU's instructions.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/portable.h"

namespace limn {

// The weight of linear interpolation for a sample that is this far away.
LIMN_HOST_DEVICE float hat(float offset) {
#ifdef __CUDA_ARCH__
  // This is one instruction, whereas the compiler's flushing of denormal numbers would take three.
  asm("{ abs.f32 %0, %0; sub.sat.f32 %0, 1.0, %0; }" : "+f"(offset));
  return offset;
#else
  return max(1 - abs(offset), 0);
#endif
}

// Returns a * b + c, limited to the range from 0 to 1. On a GPU that is one instruction.
LIMN_HOST_DEVICE float saturated_multiply_add(float a, float b, float c) {
#ifdef __CUDA_ARCH__
  asm("fma.rn.sat.f32 %0, %0, %1, %2;" : "+f"(a) : "f"(b), "f"(c));
  return a;
#else
  return clamp(a * b + c, 0, 1);
#endif
}

// Asks a GPU to bring this address into its cache. The address may be invalid.
LIMN_HOST_DEVICE void prefetch([[maybe_unused]] const float* values,
                               [[maybe_unused]] std::ptrdiff_t index) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L1 [%0];" ::"l"(values + index));
#endif
}

// The floor of a product within 2^22 of zero, as an index into global memory.
//
// A GPU adds eight times as fast as it converts, and a sum with kShift holds the integer in its
// lowest bits. The address is written in assembly because the compiler would merge it with the
// 64-bit sums that gave `values`, and repeat those for each index.
class FloorIndex {
 public:
  LIMN_HOST_DEVICE explicit FloorIndex(float position, float factor = 1) {
#ifdef __CUDA_ARCH__
    shifted_ = __fmaf_rd(position, factor, kShift);
#else
    shifted_ = floor(position * factor) + kShift;
#endif
  }
  [[nodiscard]] LIMN_HOST_DEVICE float value() const { return shifted_ - kShift; }
  [[nodiscard]] LIMN_HOST_DEVICE const float* in(const float* values) const {
#ifdef __CUDA_ARCH__
    const std::uint64_t base =
        reinterpret_cast<std::uint64_t>(values) - 4ULL * __float_as_uint(kShift);
    asm("mad.wide.u32 %0, %1, 4, %2;" : "=l"(values) : "r"(__float_as_uint(shifted_)), "l"(base));
    __builtin_assume(__isGlobal(values));
    return values;
#else
    return values + static_cast<int>(value());
#endif
  }

 private:
  static constexpr float kShift = 0x1.8p23F;
  float shifted_;
};

}  // namespace limn
