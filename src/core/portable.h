// The macros and maths functions with which one formula compiles for the host and for the GPU, in
// float or double. compute/simd.h overloads the same names for SIMD vectors, so a formula must call
// them without a namespace.
#pragma once

#include <atomic>
#include <cmath>
#include <concepts>
#include <type_traits>

#ifdef __CUDACC__
#define LIMN_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define LIMN_HOST_DEVICE inline __attribute__((always_inline))
#endif

#if defined(__CUDA_ARCH__)
#define LIMN_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define LIMN_UNROLL
#else
#define LIMN_UNROLL _Pragma("GCC unroll 16")
#endif

#ifdef __CUDA_ARCH__
#define LIMN_DO_NOT_UNROLL _Pragma("unroll 1")
#else
#define LIMN_DO_NOT_UNROLL
#endif

namespace limn {

inline constexpr float kPi = 3.14159265F;
inline constexpr float kLog2E = 1.44269504F;

template <typename T>
concept Scalar = std::is_arithmetic_v<T>;

// `min` and `max` return `bound` if `value` is NaN, and `clamp` returns `low`.
template <Scalar T>
LIMN_HOST_DEVICE T min(T value, std::type_identity_t<T> bound) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) return fminf(value, bound);
#endif
  return value < bound ? value : bound;
}

template <Scalar T>
LIMN_HOST_DEVICE T max(T value, std::type_identity_t<T> bound) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) return fmaxf(value, bound);
#endif
  return value > bound ? value : bound;
}

template <typename T>
LIMN_HOST_DEVICE T clamp(T value, std::type_identity_t<T> low, std::type_identity_t<T> high) {
  return min(max(value, low), high);
}

// The conditional operator as a function, so that SIMD vectors can overload it.
template <Scalar T>
LIMN_HOST_DEVICE T select(bool condition, T yes, std::type_identity_t<T> no) {
  return condition ? yes : no;
}

// Divides and rounds up. `value` must not be negative, and `divisor` must be positive.
template <std::integral T>
LIMN_HOST_DEVICE constexpr T divide_up(T value, std::type_identity_t<T> divisor) {
  return (value + divisor - 1) / divisor;
}

using std::abs;
using std::atan;
using std::ceil;
using std::copysign;
using std::cos;
using std::exp2;
using std::floor;
using std::log2;
using std::rint;
using std::sin;
using std::sqrt;

// Returns a * b + c. Use it in a sum of several products to fix which one the GPU fuses with the
// addition, since the compiler's choice changes the rounding.
template <typename Real>
LIMN_HOST_DEVICE Real multiply_add(Real a, Real b, Real c) {
#ifdef __CUDA_ARCH__
  return fma(a, b, c);
#else
  return a * b + c;
#endif
}

// Returns values[index]. The index is a whole number held in a float, as it is in a SIMD lane.
LIMN_HOST_DEVICE float gather(const float* values, float index) {
  return values[static_cast<int>(index)];
}

// Returns a * b + c without rounding the product, on either device. The host computes in double,
// because its fma() may be a slow library call.
LIMN_HOST_DEVICE float exact_multiply_add(float a, float b, float c) {
#ifdef __CUDA_ARCH__
  return fmaf(a, b, c);
#else
  return static_cast<float>(static_cast<double>(a) * b + c);
#endif
}

// Divides with correct IEEE rounding, which the GPU's fast division lacks.
LIMN_HOST_DEVICE float exact_quotient(float dividend, float divisor) {
#ifdef __CUDA_ARCH__
  return __fdiv_rn(dividend, divisor);
#else
  return dividend / divisor;
#endif
}

// Adds `value` to `*to`. This is atomic only on the GPU; on the CPU, one thread must own `*to`.
LIMN_HOST_DEVICE void accumulate(float* to, float value) {
#ifdef __CUDA_ARCH__
  atomicAdd(to, value);
#else
  *to += value;
#endif
}

// Takes the next place in a list whose length is `*count`. This is atomic on both devices.
LIMN_HOST_DEVICE int take_place(int* count) {
#ifdef __CUDA_ARCH__
  return atomicAdd(count, 1);
#else
  return std::atomic_ref(*count).fetch_add(1, std::memory_order_relaxed);
#endif
}

// A number as its integer part and its fractional part.
struct Split {
  int whole;       // the floor, clamped to the range of an int
  float fraction;  // the remainder, from 0 to 1
};

LIMN_HOST_DEVICE Split split_at_floor(float value) {
#ifdef __CUDA_ARCH__
  return {__float2int_rd(value), value - floorf(value)};
#else
  value = clamp(value, -0x1p31F, 0x1p31F - 128);
  int whole = static_cast<int>(value);
  whole -= value < static_cast<float>(whole) ? 1 : 0;
  return {whole, value - static_cast<float>(whole)};
#endif
}

// Turns `value` into a compile-time constant by calling `body(std::integral_constant<int,
// value>{})`. It does nothing unless `value` is among kValues.
template <int... kValues, typename Body>
void with_constant(int value, Body&& body) {
  ((value == kValues ? body(std::integral_constant<int, kValues>{}) : void()), ...);
}

// Raises `base`, which must be positive, to `exponent`.
template <typename Real>
LIMN_HOST_DEVICE Real power(Real base, float exponent) {
  return exp2(log2(base) * exponent);
}

}  // namespace limn
