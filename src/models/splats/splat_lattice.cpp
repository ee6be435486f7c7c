#include "models/splats/splat_lattice.h"

#include <algorithm>

namespace limn {
namespace {

float norm_of_weights(const float* splat) { return sqrt(kPi * splat[kA] * splat[kB]); }

// Of part number `part` of the 2^bits in a cell, in pixels.
float middle_of_part(int cell, int part, int bits, int log2_cell) {
  const double cells = cell + (part + 0.5) / (1 << bits);
  return static_cast<float>(cells * (1 << log2_cell) - kCentreMargin);
}

}  // namespace

SplatSymbols SplatLattice::nearest(const float* splat) const {
  SplatSymbols symbols;
  Color tint{};
  std::copy_n(splat + kColor, channels_, tint.begin());
  if (channels_ >= 3) to_luma_chroma(tint.data());
  const double gain = norm_of_weights(splat) / step_;
  for (int c = 0; c < channels_; ++c) symbols.tint[c] = to_symbol(gain * tint[c]);

  const int levels = 1 << symbols.size_bits();
  const auto octaves = [&](float sigma) {
    return clamp(to_symbol(log2(sigma / kMinSigma) * levels), 0, kMaxOctaves * levels);
  };
  symbols.width = octaves(min(splat[kA], splat[kB]));
  symbols.stretch = octaves(max(splat[kA], splat[kB])) - symbols.width;
  const int angles = 1 << symbols.angle_bits();
  symbols.angle =
      to_symbol((splat[kAngle] / kPi + (splat[kA] < splat[kB] ? 0.5 : 0)) * angles) & (angles - 1);

  const std::array bits = symbols.place_bits(log2_cell_);
  const auto place = [&](double pixels, int cells, int fine, int& part) {
    const double parts = (pixels + kCentreMargin) / (1 << log2_cell_) * (1 << fine);
    const auto number = static_cast<std::int64_t>(
        clamp(parts, 0, static_cast<double>((std::int64_t{cells} << fine) - 1)));
    part = static_cast<int>(number & ((1 << fine) - 1));
    return static_cast<int>(number >> fine);
  };
  // A leaning splat that moves to another row slides along itself.
  const int row = place(splat[kY], down_, bits[1], symbols.y);
  const Covariance<float> shape = covariance_of(splat);
  const double slide =
      shape.xy / shape.yy * (middle_of_part(row, symbols.y, bits[1], log2_cell_) - splat[kY]);
  symbols.cell = row * across_ + place(splat[kX] + slide, across_, bits[0], symbols.x);
  return symbols;
}

void SplatLattice::write(const SplatSymbols& symbols, float* splat) const {
  const auto sigma = [levels = static_cast<float>(1 << symbols.size_bits())](int size) {
    return kMinSigma * exp2(min(static_cast<float>(size) / levels, kMaxOctaves));
  };
  const std::array bits = symbols.place_bits(log2_cell_);
  splat[kX] = middle_of_part(symbols.cell % across_, symbols.x, bits[0], log2_cell_);
  splat[kY] = middle_of_part(symbols.cell / across_, symbols.y, bits[1], log2_cell_);
  splat[kA] = sigma(symbols.width + symbols.stretch);
  splat[kB] = sigma(symbols.width);
  splat[kAngle] =
      kPi * static_cast<float>(symbols.angle) / static_cast<float>(1 << symbols.angle_bits());
  Color color{};
  const float gain = step_ / norm_of_weights(splat);
  for (int c = 0; c < channels_; ++c) color[c] = gain * static_cast<float>(symbols.tint[c]);
  if (channels_ >= 3) from_luma_chroma(color.data(), 1);
  std::copy_n(color.begin(), channels_, splat + kColor);
}

}  // namespace limn
