// Lanes, a SIMD vector of floats that can stand in for a float in the formulas of the *_math.h
// files. It is a thin wrapper over Google's Highway library.
//
// Only *_simd.cpp files include this. Each is compiled once for every VectorSet, and the caller
// picks one copy with with_vector_set(). The linker keeps just one copy of an inline function, and
// might give ordinary code the one compiled for AVX-512. So such a file must emit no function that
// ordinary code shares: its entry points are marked LIMN_SIMD_ENTRY, and everything else in it is
// inlined or local. tests/compute/test_vector_objects.py checks this.
#pragma once

#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include <array>
#include <cstring>

#include "compute/vector_set.h"
#include "core/portable.h"

// Inlines everything that the marked function calls.
#define LIMN_SIMD_ENTRY __attribute__((flatten))

namespace limn {
namespace {  // Each instruction set needs its own Lanes.

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr VectorSet kThisVectorSet = VectorSet::LIMN_VECTOR_SET;

using LaneTag = hn::CappedTag<float, 16>;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(LaneTag()));

// A count of lanes that is known at compile time to be a whole vector. It selects the fast
// overloads of load() and store().
struct AllLanes {
  constexpr operator int() const { return kLanes; }
};

// The result of comparing two Lanes: one bool for each lane.
struct LaneMask {
  hn::Mask<LaneTag> bits;

  [[nodiscard]] bool any() const { return !hn::AllFalse(LaneTag(), bits); }
  friend LaneMask operator&&(LaneMask a, LaneMask b) { return {hn::And(a.bits, b.bits)}; }
  friend LaneMask operator||(LaneMask a, LaneMask b) { return {hn::Or(a.bits, b.bits)}; }
};

// kLanes floats. A float converts to it implicitly, by filling every lane.
struct Lanes {
  using Vector = hn::Vec<LaneTag>;
  Vector all;

  Lanes() : all(hn::Zero(LaneTag())) {}
  Lanes(float value) : all(hn::Set(LaneTag(), value)) {}
  Lanes(Vector vector) : all(vector) {}

  static Lanes load(const float* from) { return hn::LoadU(LaneTag(), from); }
  void store(float* to) const { hn::StoreU(all, LaneTag(), to); }
  // Stores the lanes as integers. They must be whole numbers from 0 to under 2^23, because adding
  // 2^23 to such a number leaves it in the low bits of the float.
  void store(unsigned* to) const {
    const hn::RebindToUnsigned<LaneTag> bits;
    hn::StoreU(hn::BitCast(bits, hn::Xor((*this + 0x1p23F).all, Lanes(0x1p23F).all)), bits, to);
  }
  // These load or store only the first `count` lanes. The other lanes load as zero.
  static Lanes load(const float* from, AllLanes /*count*/) { return load(from); }
  static Lanes load(const float* from, int count) {
    float values[kLanes] = {};
    std::memcpy(values, from, count * sizeof(float));
    return load(values);
  }
  void store(float* to, AllLanes /*count*/) const { store(to); }
  void store(float* to, int count) const {
    float values[kLanes];
    store(values);
    std::memcpy(to, values, count * sizeof(float));
  }
  [[nodiscard]] float sum() const { return hn::GetLane(hn::SumOfLanes(LaneTag(), all)); }

  Lanes& operator+=(Lanes other) { return *this = *this + other; }
  Lanes& operator-=(Lanes other) { return *this = *this - other; }
  Lanes& operator*=(Lanes other) { return *this = *this * other; }
  friend Lanes operator+(Lanes a, Lanes b) { return hn::Add(a.all, b.all); }
  friend Lanes operator-(Lanes a, Lanes b) { return hn::Sub(a.all, b.all); }
  friend Lanes operator*(Lanes a, Lanes b) { return hn::Mul(a.all, b.all); }
  friend Lanes operator/(Lanes a, Lanes b) { return hn::Div(a.all, b.all); }
  friend Lanes operator-(Lanes a) { return hn::Neg(a.all); }
  friend LaneMask operator<(Lanes a, Lanes b) { return {hn::Lt(a.all, b.all)}; }
  friend LaneMask operator>(Lanes a, Lanes b) { return {hn::Gt(a.all, b.all)}; }
  friend LaneMask operator<=(Lanes a, Lanes b) { return {hn::Le(a.all, b.all)}; }
  friend LaneMask operator>=(Lanes a, Lanes b) { return {hn::Ge(a.all, b.all)}; }

  friend Lanes select(LaneMask mask, Lanes yes, Lanes no) {
    return hn::IfThenElse(mask.bits, yes.all, no.all);
  }
#if HWY_TARGET == HWY_SCALAR  // Highway's scalar forms branch on NaN, which makes them slow.
  friend Lanes min(Lanes a, Lanes b) { return limn::min(a.all.raw, b.all.raw); }
  friend Lanes max(Lanes a, Lanes b) { return limn::max(a.all.raw, b.all.raw); }
#else
  friend Lanes min(Lanes a, Lanes b) { return hn::Min(a.all, b.all); }
  friend Lanes max(Lanes a, Lanes b) { return hn::Max(a.all, b.all); }
#endif
  friend Lanes abs(Lanes a) { return hn::Abs(a.all); }
  friend Lanes copysign(Lanes size, Lanes sign) { return hn::CopySign(size.all, sign.all); }
  friend Lanes floor(Lanes a) { return hn::Floor(a.all); }
  friend Lanes gather(const float* values, Lanes index) {
    return hn::GatherIndex(LaneTag(), values,
                           hn::ConvertTo(hn::RebindToSigned<LaneTag>(), index.all));
  }
  friend Lanes select(bool condition, Lanes yes, Lanes no) { return condition ? yes : no; }
  friend Lanes sqrt(Lanes a) { return hn::Sqrt(a.all); }
  friend Lanes log2(Lanes a) { return hn::Log2(LaneTag(), a.all); }
  friend Lanes sin(Lanes a) { return hn::Sin(LaneTag(), a.all); }
  friend Lanes cos(Lanes a) { return hn::Cos(LaneTag(), a.all); }
  friend Lanes atan(Lanes a) { return hn::Atan(LaneTag(), a.all); }

  // Adding 1.5 * 2^23 to `a` rounds it to a whole number, which lands in the float's low bits. This
  // holds for |a| < 2^22.
  static constexpr float kRounder = 0x1.8p23F;
  friend Lanes rint(Lanes a) { return (a + kRounder) - kRounder; }

  // Splits `a` into a whole number, which is added to the exponent's bits, and a remainder `f`,
  // whose power comes from a polynomial. The relative error is within 3e-7, for half the
  // instructions of Highway's Exp. `a` must be under 127, and below -125 the result is about zero.
  friend Lanes exp2(Lanes a) {
    a = max(a, -125.0F);
    const Lanes shifted = a + kRounder;
    const Lanes f = a - (shifted - kRounder);
    const Lanes fraction =
        ((((1.32647272e-3F * f + 9.67151265e-3F) * f + 5.55073374e-2F) * f + 2.40222421e-1F) * f +
         6.93146978e-1F) *
            f +
        1.0F;
    const hn::RebindToUnsigned<LaneTag> bits;
    const auto exponent = hn::ShiftLeft<23>(hn::BitCast(bits, shifted.all));
    return hn::BitCast(LaneTag(), hn::Add(hn::BitCast(bits, fraction.all), exponent));
  }
};

// Calls `body(first, count)` for each vector of [begin, end). `count` is an AllLanes for each whole
// vector, and an int for a partial one at the end.
template <typename Body>
void in_vectors(std::int64_t begin, std::int64_t end, Body body) {
  for (; begin + kLanes <= end; begin += kLanes) body(begin, AllLanes{});
  if (begin < end) body(begin, static_cast<int>(end - begin));
}

// The numbers from `first` up, one in each lane.
inline Lanes counting_from(std::int64_t first) {
  return hn::Iota(LaneTag(), static_cast<float>(first));
}

// Loads `count` records of kFields floats each, and transposes them so that each lane holds one
// record. Spare lanes repeat the last record.
template <int kFields>
std::array<Lanes, kFields> load_records(const float* records, int count) {
  float columns[kFields][kLanes];
  for (int lane = 0; lane < kLanes; ++lane) {
    const float* record = records + min(lane, count - 1) * kFields;
    LIMN_UNROLL
    for (int field = 0; field < kFields; ++field) columns[field][lane] = record[field];
  }
  std::array<Lanes, kFields> fields;
  for (int field = 0; field < kFields; ++field) fields[field] = Lanes::load(columns[field]);
  return fields;
}

// The inverse of load_records(). It writes only the first `count` records.
template <std::size_t kFields>
void store_records(const std::array<Lanes, kFields>& fields, int count, float* records) {
  float columns[kFields][kLanes];
  for (std::size_t field = 0; field < kFields; ++field) fields[field].store(columns[field]);
  for (int lane = 0; lane < count; ++lane, records += kFields) {
    LIMN_UNROLL
    for (std::size_t field = 0; field < kFields; ++field) records[field] = columns[field][lane];
  }
}

}  // namespace
}  // namespace limn
