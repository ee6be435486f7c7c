// The rules of densification that the CPU and the GPU share: the statistics of each primitive, and
// the choice of which primitives to relocate. densifier.h describes the algorithm.
#pragma once

#include "core/random.h"
#include "limn/shape.h"

namespace limn {

// When primitives are added and relocated. Times are fractions of the training schedule.
struct DensifySchedule {
  // The time by which all primitives should be active.
  float growth_end;
  // The fraction of the new primitives that is due is (time / growth_end) to this power.
  double growth_exponent;
  // The time at which relocation stops.
  float relocation_end;
  // The fraction of the active primitives that one relocation moves.
  float relocation_fraction;
  // The number of steps from one relocation to the next.
  int relocation_interval;
  // A primitive must have trained for this many steps before it can be relocated.
  float min_age;
  // Growth by less than this fraction of the final count waits for the next relocation.
  float min_spawn_fraction = 0;
  // Primitives that are spawned together pile onto the same errors. So one step adds at most this
  // fraction of the final count, unless growth would then end later than `max_growth_end`.
  float max_spawn_fraction = 1;
  float max_growth_end = 1;
  // Growth is divided into this many rounds of equal duration.
  int growth_rounds = 50;
  // Relocation tapers off linearly over the last 1 / relocation_taper of its duration.
  float relocation_taper = 3;
};

// The statistics of one primitive. Its importance is a running mean of how much the squared error
// would grow without it. Its age is in steps, and is 0 if it was spawned in this step.
enum StatField { kImportance, kAge, kStatFields };

// Adds one step's importance to a primitive's exponential moving average.
template <typename Real>
LIMN_HOST_DEVICE void update_stats(Real* stats, Real importance) {
  // The weight of the newest value. It is higher in the first steps, which have no history.
  constexpr float kMinNewestWeight = 0.55F;
  stats[kAge] += 1.0F;
  stats[kImportance] +=
      (importance - stats[kImportance]) * max(1.0F / stats[kAge], kMinNewestWeight);
}

// Scales the importance of a primitive at (x, y) by the loss's weight there, because what it draws
// is worth less where the loss weighs less. The running mean mostly forgets this by the next
// relocation.
LIMN_HOST_DEVICE void discount_importance(float* stats, const float* weights, Shape picture,
                                          float x, float y) {
  // A primitive centred on a pixel of no weight may still reach pixels that have some.
  constexpr float kMinWeight = 1.0F / 16;
  const auto column = static_cast<int>(clamp(x + 0.5F, 0, static_cast<float>(picture.width - 1)));
  const auto row = static_cast<int>(clamp(y + 0.5F, 0, static_cast<float>(picture.height - 1)));
  stats[kImportance] *= max(weights[std::int64_t{row} * picture.width + column], kMinWeight);
}

// What densification does in one step.
struct RefinePlan {
  int active_count;  // the number of active primitives before the step
  int grown_count;   // the number after it; the rows in between are new
  int relocations;   // the expected number of primitives to relocate
  float min_age;     // as in DensifySchedule
  Random random;
  bool follows_discount = false;  // whether the kernel just before it changes the statistics

  [[nodiscard]] bool any() const { return grown_count > active_count || relocations > 0; }
  // The number to relocate if this many primitives are old enough. In a short schedule those are
  // only the first few, which carry most of the picture.
  [[nodiscard]] LIMN_HOST_DEVICE int relocations_among(int candidates) const {
    constexpr int kMinCandidatesEach = 8;
    return min(relocations, divide_up(candidates, kMinCandidatesEach));
  }
};

// A histogram of log importance finds the least important primitives, so that no sort is needed.
inline constexpr int kImportanceBins = 1024;

// Returns a primitive's bin, or kImportanceBins if it is too young to be relocated.
LIMN_HOST_DEVICE int importance_bin(const float* stats, const RefinePlan& refine_plan) {
  constexpr int kOctavesBelowOne = 32;
  constexpr int kBinsPerOctave = 24;
  if (stats[kAge] < refine_plan.min_age) return kImportanceBins;
  return static_cast<int>(
      clamp((log2(stats[kImportance] + 1e-12F) + kOctavesBelowOne) * kBinsPerOctave, 0,
            kImportanceBins - 1));
}

// The threshold for relocation. Primitives in bins below `bin` are relocated. Those in `bin` itself
// are relocated with probability `chance`, so they need no order among themselves.
struct Cull {
  int bin;
  float chance;

  // Selects every primitive that is old enough. This stands if there are none.
  LIMN_HOST_DEVICE static Cull everything() { return {kImportanceBins, 0}; }

  // Makes the bin `candidate` the threshold if the last relocation falls into it. That bin holds
  // `within` primitives, and the lower ones hold `below`.
  LIMN_HOST_DEVICE void consider(int candidate, int below, int within, int relocations) {
    if (below < relocations && relocations <= below + within) {
      *this = {candidate, static_cast<float>(relocations - below) / static_cast<float>(within)};
    }
  }

  // Whether `row` is spawned in this step, because it is either new or relocated.
  [[nodiscard]] LIMN_HOST_DEVICE bool respawns(int row, const float* stats,
                                               const RefinePlan& refine_plan) const {
    if (row >= refine_plan.active_count) return true;
    if (refine_plan.relocations == 0) return false;
    const int own = importance_bin(stats + row * kStatFields, refine_plan);
    return own < bin || (own == bin && refine_plan.random.fork(row).uniform() < chance);
  }
};

}  // namespace limn
