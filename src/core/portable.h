// What a formula needs to run on the host and on the GPU, for float and for double.
// compute/lanes.h gives the same names to vectors, so a formula calls them unqualified.
#pragma once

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

namespace limn {

inline constexpr float kPi = 3.14159265F;
inline constexpr float kLog2E = 1.44269504F;

template <typename T>
concept Scalar = std::is_arithmetic_v<T>;

// `min`, `max` and `clamp` answer a NaN first argument with the bound.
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

template <Scalar T>
LIMN_HOST_DEVICE T select(bool condition, T yes, std::type_identity_t<T> no) {
  return condition ? yes : no;
}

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

// a * b + c, for where it matters which product the GPU fuses with the sum.
template <typename Real>
LIMN_HOST_DEVICE Real multiply_add(Real a, Real b, Real c) {
#ifdef __CUDA_ARCH__
  return fma(a, b, c);
#else
  return a * b + c;
#endif
}

// For a positive base.
template <typename Real>
LIMN_HOST_DEVICE Real power(Real base, float exponent) {
  return exp2(log2(base) * exponent);
}

}  // namespace limn
