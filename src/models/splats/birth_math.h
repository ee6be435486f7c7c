// Which splats are born again, and where.
#pragma once

#include "compute/block_layout.h"
#include "core/random.h"
#include "models/splats/splat_math.h"

namespace limn {

// The births of one step.
struct Renewal {
  int alive;  // before it
  int grown;  // after it: rows from `alive` to here are new
  int moves;  // how many of the least useful splats to move, on average
  float sigma;
  float max_sigma;
  Random random;

  [[nodiscard]] bool any() const { return grown > alive || moves > 0; }
  [[nodiscard]] LIMN_HOST_DEVICE int tries(int row) const { return row < alive ? 74 : 20; }
};

// The least useful splats are found by a histogram of log usefulness.
inline constexpr int kUsefulnessBins = 1024;

// kUsefulnessBins for a splat too young to judge.
LIMN_HOST_DEVICE int usefulness_bin(const float* memory) {
  if (memory[kAge] < 9) return kUsefulnessBins;
  return static_cast<int>(
      clamp((log2(memory[kUsefulness] + 1e-12F) + 32) * 24, 0, kUsefulnessBins - 1));
}

// Splats below `bin` move, and those in it by chance, so that no order among them is needed.
struct Cull {
  int bin;
  float chance;

  // For when the splats old enough to judge are no more than the moves.
  LIMN_HOST_DEVICE static Cull everything() { return {kUsefulnessBins, 0}; }

  // Takes `candidate` if the last move falls into it. `below` splats lie in lower bins.
  LIMN_HOST_DEVICE void consider(int candidate, int below, int within, int moves) {
    if (below < moves && moves <= below + within) {
      *this = {candidate, static_cast<float>(moves - below) / static_cast<float>(within)};
    }
  }

  [[nodiscard]] LIMN_HOST_DEVICE bool renews(int row, const float* memories,
                                             const Renewal& renewal) const {
    if (row >= renewal.alive) return true;
    if (renewal.moves == 0) return false;
    const int own = usefulness_bin(memories + row * kMemoryFields);
    return own < bin || (own == bin && renewal.random.fork(row).uniform() < chance);
  }
};

struct Residual {
  const float* values;  // in the device's memory
  BlockLayout layout;

  // Calls `body(i, j, values)` for the pixels up to kRadius from (x, y), repeating the edges.
  template <int kChannels, int kRadius, typename Body>
  LIMN_HOST_DEVICE void around(int x, int y, Body&& body) const {
    int columns[2 * kRadius + 1];
    LIMN_UNROLL
    for (int i = -kRadius; i <= kRadius; ++i) {
      columns[i + kRadius] = layout.column_offset(clamp(x + i, 0, layout.shape.width - 1));
    }
    LIMN_UNROLL
    for (int j = -kRadius; j <= kRadius; ++j) {
      const float* row = values + layout.row_offset(clamp(y + j, 0, layout.shape.height - 1));
      LIMN_UNROLL
      for (int i = -kRadius; i <= kRadius; ++i) {
        float pixel[kChannels];
        LIMN_UNROLL
        for (int c = 0; c < kChannels; ++c)
          pixel[c] = row[columns[i + kRadius] + c * layout.block_pixels()];
        body(i, j, pixel);
      }
    }
  }
};

// A pixel at which a splat might be born.
template <int kChannels>
struct Site {
  int x;
  int y;
  float score;
  float blurred[kChannels];  // the residual

  LIMN_HOST_DEVICE static Site sample(const Residual& residual, const Renewal& renewal, int row,
                                      int attempt) {
    const Random random = renewal.random.fork(row);
    Site site{random.fork(2 * attempt).below(residual.layout.shape.width),
              random.fork(2 * attempt + 1).below(residual.layout.shape.height),
              0,
              {}};
    float energy = 0;
    residual.around<kChannels, 1>(site.x, site.y, [&](int i, int j, const float* pixel) {
      const float tap = (i == 0 ? 1.0F : 0.6F) * (j == 0 ? 1.0F : 0.6F) / (2.2F * 2.2F);
      LIMN_UNROLL
      for (int c = 0; c < kChannels; ++c) {
        site.blurred[c] += tap * pixel[c];
        energy += tap * pixel[c] * pixel[c];
      }
    });
    site.score = 0.37F * energy;
    LIMN_UNROLL
    for (const float value : site.blurred) site.score += 0.63F * value * value;
    return site;
  }
};

// A newborn takes this share of the residual as its colour.
inline constexpr float kBirthGain = 0.13F;

// Writes a faint, thin splat that lies along the residual's ridge.
template <int kChannels>
LIMN_HOST_DEVICE void give_birth(const Site<kChannels>& site, const Residual& residual,
                                 const Renewal& renewal, float* splat, float* memory) {
  float cosine = 0;  // of twice the ridge's angle, unscaled
  float sine = 0;
  residual.around<kChannels, 2>(site.x, site.y, [&](int i, int j, const float* pixel) {
    float agreement = 0;
    LIMN_UNROLL
    for (int c = 0; c < kChannels; ++c) agreement += pixel[c] * site.blurred[c];
    agreement *= exp2(-0.25F * kLog2E * static_cast<float>(i * i + j * j));
    cosine += agreement * static_cast<float>(i * i - j * j);
    sine += agreement * static_cast<float>(2 * i * j);
  });
  constexpr float kRootAspect = 2.236068F;
  splat[kX] = static_cast<float>(site.x);
  splat[kY] = static_cast<float>(site.y);
  splat[kA] = clamp(renewal.sigma * kRootAspect, kMinSigma, renewal.max_sigma);
  splat[kB] = clamp(renewal.sigma / kRootAspect, kMinSigma, renewal.max_sigma);
  splat[kAngle] = 0.5F * std::atan2(sine, cosine);
  LIMN_UNROLL
  for (int c = 0; c < kChannels; ++c) splat[kColor + c] = -kBirthGain * site.blurred[c];
  memory[kUsefulness] = 0;
  memory[kAge] = 0;
}

}  // namespace limn
