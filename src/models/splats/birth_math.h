// Where splats are born.
#pragma once

#include "compute/block_layout.h"
#include "core/random.h"
#include "models/splats/splat_math.h"

namespace limn {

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

  LIMN_HOST_DEVICE static Site sample(const Residual& residual, Random random, int attempt) {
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

// As models/births.h describes.
template <int kChannels>
struct SplatNursery {
  Residual residual;
  float* parameters;
  float sigma;
  float max_sigma;

  [[nodiscard]] LIMN_HOST_DEVICE int tries(bool is_move) const { return is_move ? 74 : 20; }

  [[nodiscard]] LIMN_HOST_DEVICE Site<kChannels> sample(Random random, int attempt) const {
    return Site<kChannels>::sample(residual, random, attempt);
  }

  // A faint, thin splat that lies along the residual's ridge.
  LIMN_HOST_DEVICE void deliver(const Site<kChannels>& site, int row) const {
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
    float* splat = parameters + row * (kColor + kChannels);
    splat[kX] = static_cast<float>(site.x);
    splat[kY] = static_cast<float>(site.y);
    splat[kA] = clamp(sigma * kRootAspect, kMinSigma, max_sigma);
    splat[kB] = clamp(sigma / kRootAspect, kMinSigma, max_sigma);
    splat[kAngle] = 0.5F * std::atan2(sine, cosine);
    LIMN_UNROLL
    for (int c = 0; c < kChannels; ++c) splat[kColor + c] = -kBirthGain * site.blurred[c];
  }
};

}  // namespace limn
