// Quantises splats for an .lmz file. The lattice is the set of values that a packed splat may take.
//
// Each parameter gets the precision at which one level changes the picture by about the codec's
// `step`. So a strong splat gets more bits than a faint one, and a thin splat's position gets more
// bits across it than along it. The scheme is limn's own. docs/spec/lmz.md specifies it, with every
// constant here: changing one changes the format.
#pragma once

#include "limn/codec.h"
#include "models/color_math.h"
#include "models/splats/splat_rows.h"

namespace limn {

// A quantised splat. The precision of each field follows from the fields before it. That is
// computed in integer arithmetic, so that every machine decodes a stream alike.
struct SplatSymbols {
  // Luma and chroma, in steps, times the norm of the splat's weights.
  std::array<int, kMaxChannels> color{};
  // The octaves from kMinSigma to the smaller sigma, with size_bits() fractional bits.
  int width = 0;
  // The octaves from the smaller sigma to the larger, likewise.
  int stretch = 0;
  // The direction of the longer axis, in half turns, with angle_bits() fractional bits.
  int angle = 0;
  bool is_wave = false;
  // The radians per sigma along the longer axis and across it, with size_bits() fractional bits.
  std::array<int, 2> wave{};
  // The centre's position within its cell, with place_bits() bits.
  int x = 0;
  int y = 0;
  int cell = 0;

  // The sum of the squares of what the splat draws, in steps squared.
  [[nodiscard]] LIMN_HOST_DEVICE std::uint64_t energy() const {
    std::uint64_t sum = 0;
    for (const std::int64_t part : color) sum += part * part;
    return sum;
  }
  // The logarithm of the splat's norm. All logarithms here are in sixteenths of an octave.
  [[nodiscard]] LIMN_HOST_DEVICE int strength() const {
    return rough_log(energy() + (energy() == 0 ? 1 : 0)) / 2;
  }
  [[nodiscard]] LIMN_HOST_DEVICE static int bits_for(int log) { return clamp(log >> 4, 0, 14); }

  [[nodiscard]] LIMN_HOST_DEVICE int size_bits() const { return bits_for(strength() - 8); }
  // Converts `width` or `stretch` to such a logarithm.
  [[nodiscard]] LIMN_HOST_DEVICE int log_of(int size) const { return 16 * size >> size_bits(); }

  // The rounder a splat is, the less its angle matters.
  [[nodiscard]] LIMN_HOST_DEVICE int angle_bits() const {
    const int log = log_of(stretch);
    return stretch == 0 ? 0 : bits_for(strength() + 18 + min(log, 2 * log - 24));
  }

  // The nearest of eight directions, or `otherwise` if the angle is too coarse to tell.
  [[nodiscard]] LIMN_HOST_DEVICE int direction(int otherwise) const {
    return angle_bits() < 3 ? otherwise : ((angle << 4 >> angle_bits()) + 1) / 2 % 8;
  }

  // The bits of x and of y. The precision of y follows the splat's whole vertical extent. That of x
  // follows the width of a single row, which is less if the splat is slanted.
  [[nodiscard]] LIMN_HOST_DEVICE std::array<int, 2> place_bits(int log2_cell) const {
    // A wave has details that are finer than its sigmas.
    const auto finer = [&](int radians) {
      const std::uint64_t unit = 1 << size_bits();
      return rough_log(unit * unit + std::int64_t{radians} * radians) / 2 - 16 * size_bits();
    };
    const int large = log_of(width) - 21 + log_of(stretch) - finer(wave[0]);
    const int small = min(log_of(width) - 21 - finer(wave[1]), large);
    const int turn = angle << 14 >> angle_bits();
    const int log_sine = min(rough_log(min(turn, (1 << 14) - turn) + 1) - 200, 0);
    const int down = max(large + log_sine, small);
    const int cell_log = strength() + 16 * log2_cell;
    return {bits_for(cell_log - (small + large - down)), bits_for(cell_log - down)};
  }
};

// Converts between rows of parameters and SplatSymbols. Centres lie in square cells, which are
// numbered row by row and also cover the margin around the picture.
class SplatLattice {
 public:
  static constexpr int kMaxOctaves = 17;

  // `rows` is model.count. The cells are the largest whose area is at most the area per splat.
  SplatLattice(Shape picture, bool waves, int rows, float step)
      : format_{picture.channels, waves}, step_(step) {
    constexpr int kMargins = 2 * static_cast<int>(kCentreMargin);
    const std::int64_t area = std::int64_t{picture.width + kMargins} * (picture.height + kMargins);
    while (std::int64_t{rows} << (2 * log2_cell_ + 2) <= area) ++log2_cell_;
    across_ = divide_up(picture.width + kMargins, 1 << log2_cell_);
    down_ = divide_up(picture.height + kMargins, 1 << log2_cell_);
  }

  [[nodiscard]] LIMN_HOST_DEVICE const SplatFormat& format() const { return format_; }
  [[nodiscard]] LIMN_HOST_DEVICE int log2_cell() const { return log2_cell_; }
  [[nodiscard]] LIMN_HOST_DEVICE int across() const { return across_; }
  [[nodiscard]] LIMN_HOST_DEVICE int down() const { return down_; }

  // Quantises a row of parameters.
  [[nodiscard]] SplatSymbols nearest(const float* numbers) const {
    return nearest(format_.read(numbers));
  }
  // Dequantises into a row of parameters.
  void write(const SplatSymbols& symbols, float* numbers) const {
    format_.write(splat_of(symbols), numbers);
  }
  // The same two for an unpacked splat.
  [[nodiscard]] LIMN_HOST_DEVICE SplatSymbols nearest(const AnySplat& whole) const;
  [[nodiscard]] LIMN_HOST_DEVICE AnySplat splat_of(const SplatSymbols& symbols) const;
  // The change of a splat's luma or chroma that one level of its colour makes.
  [[nodiscard]] LIMN_HOST_DEVICE float color_level(const float* shape, bool is_wave) const {
    return step_ / norm_of_weights(shape, is_wave);
  }

 private:
  // The L2 norm of a splat's weights. For a wave it is an estimate.
  LIMN_HOST_DEVICE static float norm_of_weights(const float* splat, bool is_wave) {
    constexpr float kWaveNorm = 0.75F;  // relative to that of its envelope
    return (is_wave ? kWaveNorm : 1) * sqrt(kPi * splat[kA] * splat[kB]);
  }

  // Dequantises the sigmas and the angle, and leaves the centre at zero.
  LIMN_HOST_DEVICE static std::array<float, kColor> frame_of(const SplatSymbols& symbols) {
    const auto sigma = [per_octave = static_cast<float>(1 << symbols.size_bits())](int size) {
      return kMinSigma *
             exp2(min(static_cast<float>(size) / per_octave, SplatLattice::kMaxOctaves));
    };
    return {
        0, 0, sigma(symbols.width + symbols.stretch), sigma(symbols.width),
        kPi * static_cast<float>(symbols.angle) / static_cast<float>(1 << symbols.angle_bits())};
  }

  // Dequantises one coordinate, in pixels: the middle of part number `part` of a cell's 2^bits
  // parts.
  LIMN_HOST_DEVICE static float middle_of_part(int cell, int part, int bits, int log2_cell) {
    const double cells = cell + (part + 0.5) / (1 << bits);
    return static_cast<float>(cells * (1 << log2_cell) - kCentreMargin);
  }

  SplatFormat format_;
  float step_;
  int log2_cell_ = 0;
  int across_;
  int down_;
};

LIMN_HOST_DEVICE SplatSymbols SplatLattice::nearest(const AnySplat& whole) const {
  const float* splat = whole.shape.data();
  SplatSymbols symbols;
  symbols.is_wave = whole.is_wave();
  Color color = whole.color;
  if (format_.channels >= 3) to_luma_chroma(color.data());
  const double gain = norm_of_weights(splat, symbols.is_wave) / step_;
  for (int c = 0; c < format_.channels; ++c) {
    if (!symbols.is_wave || !format_.is_chroma(c)) symbols.color[c] = to_symbol(gain * color[c]);
  }

  const int per_octave = 1 << symbols.size_bits();
  const auto octaves = [&](float sigma) {
    return clamp(to_symbol(log2(sigma / kMinSigma) * per_octave), 0, kMaxOctaves * per_octave);
  };
  symbols.width = octaves(min(splat[kA], splat[kB]));
  symbols.stretch = octaves(max(splat[kA], splat[kB])) - symbols.width;
  const int angles = 1 << symbols.angle_bits();
  symbols.angle =
      to_symbol((splat[kAngle] / kPi + (splat[kA] < splat[kB] ? 0.5 : 0)) * angles) & (angles - 1);

  if (symbols.is_wave) {
    // The wave is expressed in the quantised frame, so that the frame's errors do not change it. A
    // cosine is even, so the sign is chosen to make the second component non-negative.
    const std::array own = own_wave(frame_of(symbols).data(), whole.wave.data());
    const double scale = copysign(per_octave, own[1]);
    symbols.wave = {to_symbol(scale * own[0]), to_symbol(scale * own[1])};
    // A wave vector must not round to zero, which would make the splat a Gaussian.
    if (symbols.wave[1] == 0)
      symbols.wave = {std::abs(symbols.wave[0]), symbols.wave[0] == 0 ? 1 : 0};
  }

  const std::array bits = symbols.place_bits(log2_cell_);
  const auto place = [&](double pixels, int cells, int fine, int& part) {
    const double parts = (pixels + kCentreMargin) / (1 << log2_cell_) * (1 << fine);
    const auto number = static_cast<std::int64_t>(
        clamp(parts, 0, static_cast<double>((std::int64_t{cells} << fine) - 1)));
    part = static_cast<int>(number & ((1 << fine) - 1));
    return static_cast<int>(number >> fine);
  };
  // Rounding y moves the splat to another row. Sliding x along its slant hides most of that error.
  const int row = place(splat[kY], down_, bits[1], symbols.y);
  const Covariance<float> shape = covariance_of(splat);
  const double slide =
      shape.xy / shape.yy * (middle_of_part(row, symbols.y, bits[1], log2_cell_) - splat[kY]);
  symbols.cell = row * across_ + place(splat[kX] + slide, across_, bits[0], symbols.x);
  return symbols;
}

LIMN_HOST_DEVICE AnySplat SplatLattice::splat_of(const SplatSymbols& symbols) const {
  AnySplat splat{frame_of(symbols)};
  const std::array bits = symbols.place_bits(log2_cell_);
  splat.shape[kX] = middle_of_part(symbols.cell % across_, symbols.x, bits[0], log2_cell_);
  splat.shape[kY] = middle_of_part(symbols.cell / across_, symbols.y, bits[1], log2_cell_);
  const float gain = color_level(splat.shape.data(), symbols.is_wave);
  for (int c = 0; c < format_.channels; ++c)
    splat.color[c] = gain * static_cast<float>(symbols.color[c]);
  if (format_.channels >= 3) from_luma_chroma(splat.color.data(), 1);
  if (symbols.is_wave) {
    const float level = 1 / static_cast<float>(1 << symbols.size_bits());
    add_own_wave(splat.shape.data(), level * static_cast<float>(symbols.wave[0]),
                 level * static_cast<float>(symbols.wave[1]), splat.wave.data());
  }
  return splat;
}

}  // namespace limn
