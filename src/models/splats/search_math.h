// The formulas of the search among quantised Gaussians. splat_search.cpp describes that search.
#pragma once

#include "compute/vector_set.h"
#include "core/random.h"
#include "models/splats/splat_stream.h"

namespace limn {

// Sums over the pixels of a candidate for a splat's shape, whose weight at a pixel is w.
struct CandidateSums {
  float own = 0;      // of w^2
  float present = 0;  // of w times the weight of the splat as it is
  Color residual{};   // of w times the residual's luma and chroma

  LIMN_HOST_DEVICE CandidateSums& operator+=(const CandidateSums& other) {
    own += other.own;
    present += other.present;
    LIMN_UNROLL
    for (int c = 0; c < kMaxChannels; ++c) residual[c] += other.residual[c];
    return *this;
  }
};

// The target minus the picture, as a plane for each of luma, the chromas and any other channel.
struct ResidualPlanes {
  // A vector may read this many values past a row's end, and ignores them.
  static constexpr int kPadding = 16;

  float* values;  // in the device's memory
  Clip clip;
  int channels;

  [[nodiscard]] LIMN_HOST_DEVICE float* row(int channel, int y) const {
    return values + (std::int64_t{channel} * clip.height + y) * clip.width;
  }
};

// How a GPU thread walks along a row. The CPU has the same for a vector of pixels.
struct OnePixel {
  using Real = float;
  static constexpr int kCount = 1;
  static LIMN_HOST_DEVICE float load(const float* from) { return *from; }
  static LIMN_HOST_DEVICE float offsets() { return 0; }
  static LIMN_HOST_DEVICE float total(float sum) { return sum; }
};

// Sums over every `parts`-th row of the candidate's ellipse, from row number `part`.
template <typename Pixels>
LIMN_HOST_DEVICE CandidateSums measure_candidate(const ResidualPlanes& planes,
                                                 const Gaussian<float> candidate,
                                                 const Gaussian<float> present, int part,
                                                 int parts) {
  using Real = typename Pixels::Real;
  const float limit = planes.clip.limit;
  const Box box = Outline::of(candidate, planes.clip).box;
  Real own = 0.0F;
  Real shared = 0.0F;
  Real residual[kMaxChannels] = {};
  for (int y = box.top + part; y <= box.bottom; y += parts) {
    const float dy = static_cast<float>(y) - candidate.y;
    const float present_dy = static_cast<float>(y) - present.y;
    const float v = candidate.v(dy);
    const float middle = candidate.x + candidate.slope * dy;
    const float present_middle = present.x + present.slope * present_dy;
    const float half_row = sqrt(max(limit - v * v, 0.0F)) / candidate.u_scale;
    const float present_v = present.v(present_dy);
    const float* rows[kMaxChannels];
    LIMN_UNROLL
    for (int c = 0; c < kMaxChannels; ++c) rows[c] = planes.row(min(c, planes.channels - 1), y);
    const int last = Outline::last_to(middle + half_row, box.left, box.right);
    for (int x = Outline::first_from(middle - half_row, box.left, box.right); x <= last;
         x += Pixels::kCount) {
      const Real column = Pixels::offsets() + static_cast<float>(x);
      const Real u = (column - middle) * candidate.u_scale;
      const Real weight =
          select(column <= static_cast<float>(last), exp2(-u * u - v * v), Real(0.0F));
      own += weight * weight;
      shared += weight * weight_at<Real>((column - present_middle) * present.u_scale, present_v,
                                         limit, column >= 0.0F);
      LIMN_UNROLL
      for (int c = 0; c < kMaxChannels; ++c) {
        if (c < planes.channels) residual[c] += weight * Pixels::load(rows[c] + x);
      }
    }
  }
  CandidateSums sums{Pixels::total(own), Pixels::total(shared)};
  LIMN_UNROLL
  for (int c = 0; c < kMaxChannels; ++c) sums.residual[c] = Pixels::total(residual[c]);
  return sums;
}

// The CPU's kernel. It measures `count` candidates for one splat, of which the first is its present
// shape.
template <VectorSet kSet>
struct SearchSimd {
  static void measure(const ResidualPlanes& planes, const Gaussian<float>* candidates, int count,
                      CandidateSums* sums);
};

// Returns a random neighbour of a splat on the lattice.
LIMN_HOST_DEVICE SplatSymbols neighbour_of(const SplatSymbols& symbols, const SplatLattice& lattice,
                                           float spread, Random random) {
  std::uint32_t draws = 0;
  const auto uniform = [&] { return random.fork(draws++).uniform(); };
  // Neighbours differ in how far they go, so that some change only one or two symbols.
  const float levels = spread * (0.3F + uniform());
  const auto jitter = [&] {
    const float first = uniform();
    return levels * (first - uniform());
  };
  // One level of any parameter changes a splat by about this fraction of itself.
  const float level = 2 / sqrt(static_cast<float>(symbols.energy()));
  AnySplat splat = lattice.splat_of(symbols);
  float* shape = splat.shape.data();
  const float a = shape[kA];
  const float b = shape[kB];
  const float along = level * jitter() * a;
  const float across = level * jitter() * b;
  shape[kX] += along * cos(shape[kAngle]) - across * sin(shape[kAngle]);
  shape[kY] += along * sin(shape[kAngle]) + across * cos(shape[kAngle]);
  shape[kA] = max(a * exp2(kLog2E * level * jitter()), kMinSigma);
  shape[kB] = max(b * exp2(kLog2E * level * jitter()), kMinSigma);
  // The rounder a splat is, the further it must turn to change.
  shape[kAngle] += level * jitter() * 2 / max(a / b - b / a, 0.7F);
  // The energy stays about the same. It still varies, because it decides the others' precision.
  const float gain = sqrt(a * b / (shape[kA] * shape[kB])) * (1 + 0.5F * level * jitter());
  for (float& value : splat.color) value *= gain;
  return lattice.nearest(splat);
}

// Whether two splats give their shapes the same numbers of bits, so that equal symbols mean equal
// shapes.
LIMN_HOST_DEVICE bool have_same_precision(const SplatSymbols& a, const SplatSymbols& b,
                                          int log2_cell) {
  if (a.size_bits() != b.size_bits() || a.angle_bits() != b.angle_bits()) return false;
  const std::array first = a.place_bits(log2_cell);
  const std::array second = b.place_bits(log2_cell);
  return first[0] == second[0] && first[1] == second[1];
}

// A draw from the Gumbel distribution that depends on the symbols alone, so that a candidate gains
// nothing from coming up twice. Subtracting such noise from each cost, and taking the least,
// samples the Boltzmann distribution.
LIMN_HOST_DEVICE float gumbel_noise(const SplatSymbols& symbols, Random random) {
  for (const int part : symbols.color) random = random.fork(part);
  random = random.fork(symbols.width).fork(symbols.stretch).fork(symbols.angle);
  const float uniform = random.fork(symbols.x).fork(symbols.y).fork(symbols.cell).uniform();
  constexpr float kMargin = 1e-5F;
  return -log2(-log2(clamp(uniform, kMargin, 1 - kMargin)) / kLog2E) / kLog2E;
}

}  // namespace limn
