// Entropy-codes quantised splats for an .lmz file, with a range coder and a ContextMixer.
//
// The order of splats does not matter. So they are sorted into the cells of a grid, and only the
// count in each cell and the offsets within it are coded, which costs far less than whole
// positions. The other symbols take their contexts from the splat's earlier symbols and from the
// splats nearby.
//
// The scheme is limn's own. docs/spec/lmz.md specifies it, with every constant here: changing one
// changes the format.
#pragma once

#include <vector>

#include "models/entropy/context_mixer.h"
#include "models/splats/splat_lattice.h"

namespace limn {

class CpuDevice;

// A coarse summary of a coded splat, which is the context for the next ones nearby.
struct SplatSummary {
  int strength = 0;  // only in the older stream
  int width = 0;
  int angle = 0;
  bool is_wave = false;
  // Luma's entry is 1 if it is negative. That of another channel is 0 if it is zero, 1 if it has
  // luma's sign, and 2 if it has the other.
  std::array<int, kMaxChannels> hues{};
};

// What a decoder knows of a splat's surroundings before it reads the splat.
struct SplatContext {
  SplatSummary near;
  int crowding = 0;     // how full the nearby cells are, from 0 to 19
  int earlier = 0;      // the number of splats before it in its cell
  int luma_before = 0;  // 1 plus the luma_level() of the last of those, or 0
  int band = 0;
};

// The first node of each quantity.
struct SplatNodes {
  static constexpr int kSizeNodes = kTallyNodes + 12;
  static constexpr int kAnother = 0;
  static constexpr int kKind = kAnother + 4;
  static constexpr int kSigns = kKind + 1;
  static constexpr int kColors = kSigns + kMaxChannels;
  static constexpr int kWidth = kColors + kMaxChannels * kMagnitudeNodes;
  static constexpr int kStretch = kWidth + kSizeNodes;
  static constexpr int kAngle = kStretch + kSizeNodes;
  static constexpr int kWaves = kAngle + 16;
  static constexpr int kCount = kWaves + 2 * kMagnitudeNodes;
};
using SplatWeights = ContextWeights<SplatNodes::kCount>;

// The size of a splat's luma, in half octaves.
LIMN_HOST_DEVICE int luma_level(const SplatSymbols& splat) {
  return min(rough_log(std::abs(splat.color[0]) + 1) / 8, 14);
}

// In these three functions an encoder reads each symbol, and a decoder writes it.

template <typename Coder>
LIMN_HOST_DEVICE void code_splat_color(Coder& coder, const SplatFormat& format, SplatSymbols& splat,
                                       const SplatContext& context, SplatSummary& own) {
  int before = 0;
  for (int c = 0; c < format.channels; ++c) {
    if (splat.is_wave && format.is_chroma(c)) {
      before = 0;
      continue;
    }
    const int luma = c == 0 ? 0 : luma_level(splat);
    int size = std::abs(splat.color[c]);
    coder.select(c == 0 ? context.luma_before + (context.earlier > 1 ? 16 : 0) : luma,
                 c < 2 ? context.crowding / 2 : min(before, 4));
    code_magnitude(coder, SplatNodes::kColors + c * kMagnitudeNodes, size);
    before = size;
    if (size == 0) continue;
    bool is_against = (splat.color[c] < 0) != (own.hues[0] != 0);
    coder.select(3 * context.near.hues[c] + (c == 0 ? min(context.earlier, 1) : own.hues[c - 1]),
                 luma / 2 * 2 + own.hues[0]);
    coder.flag(SplatNodes::kSigns + c, is_against);
    splat.color[c] = is_against != (own.hues[0] != 0) ? -size : size;
    own.hues[c] = min(c, 1) + (is_against ? 1 : 0);
  }
}

// Codes a logarithmic size as its whole octaves, and then its fraction of an octave.
template <typename Coder>
LIMN_HOST_DEVICE void code_splat_size(Coder& coder, int node, int bits, int& size) {
  int whole = size >> bits;
  code_tally(coder, node, SplatLattice::kMaxOctaves, whole);
  code_tree(coder, node + kTallyNodes + 4 * min(whole, 2), 2, bits, size);
  size |= whole << bits;
}

template <typename Coder>
LIMN_HOST_DEVICE SplatSummary code_splat(Coder& coder, const SplatLattice& lattice,
                                         SplatSymbols& splat, const SplatContext& context) {
  const SplatSummary& near = context.near;
  SplatSummary own;
  if (lattice.format().waves) {
    coder.select(near.is_wave ? 1 : 0, context.crowding);
    coder.flag(SplatNodes::kKind, splat.is_wave);
  }
  own.is_wave = splat.is_wave;
  code_splat_color(coder, lattice.format(), splat, context, own);
  const int strength = min(splat.strength() / 8, 15);
  const int bits = splat.size_bits();
  coder.select(strength, context.crowding);
  code_splat_size(coder, SplatNodes::kWidth, bits, splat.width);
  const int width = min(splat.log_of(splat.width) / 6, 9);
  own.width = min(width / 2, 3);
  coder.select(strength, 4 * width + min(context.crowding / 4, 3));
  code_splat_size(coder, SplatNodes::kStretch, bits, splat.stretch);
  const int stretch = min(splat.log_of(splat.stretch) / 12, 3);
  const int angle_bits = splat.angle_bits();
  coder.select(min(angle_bits, 7), 8 * stretch + near.angle);
  code_tree(coder, SplatNodes::kAngle, 4, angle_bits, splat.angle);
  own.angle = splat.direction(near.angle);
  if (splat.is_wave) {
    coder.select(strength, 4 * width + stretch);
    code_magnitude(coder, SplatNodes::kWaves, splat.wave[1]);
    int along = std::abs(splat.wave[0]);
    int is_negative = splat.wave[0] < 0 ? 1 : 0;
    code_magnitude(coder, SplatNodes::kWaves + kMagnitudeNodes, along);
    if (along != 0) coder.bits(1, is_negative);
    splat.wave[0] = is_negative != 0 ? -along : along;
  }
  const std::array place = splat.place_bits(lattice.log2_cell());
  code_bits(coder, place[0], splat.x);
  code_bits(coder, place[1], splat.y);
  return own;
}

// Codes one band of splats, and leaves what it has learnt in `weights`, which must start as zeros.
//
// For an encoder, `splats` must be sorted by cell. For a decoder, it must hold as many default
// symbols as the band has splats. Unless `contexts` is null, it gets each splat's context.
template <typename RangeCoder>
[[gnu::flatten]] void code_splat_band(RangeCoder& range_coder, const SplatLattice& lattice,
                                      std::span<SplatSymbols> splats, SplatWeights& weights,
                                      SplatContext* contexts = nullptr) {
  ContextMixer coder(range_coder, weights, lattice.across());
  // The splat last coded in or beside each column, and a decaying count of the splats in it.
  std::vector<SplatSummary> neighbours(lattice.across() + 2);
  std::vector<int> counts(lattice.across() + 2);
  auto next = splats.begin();
  int cell = next->cell;
  code_bits(coder, 30, cell);
  for (; next != splats.end(); ++cell) {
    if (cell >= lattice.across() * lattice.down())
      throw Error("a coded splat lies outside the picture");
    const int column = cell % lattice.across() + 1;
    coder.move_to(column - 1);
    const int crowd = counts[column - 1] + counts[column] + counts[column + 1];
    SplatContext context{neighbours[column], min(rough_log(crowd + 1) / 8, 19)};
    for (; next != splats.end(); ++next, ++context.earlier) {
      // A flag says whether the cell holds another splat.
      bool is_here = next->cell == cell;
      coder.select(context.crowding,
                   context.earlier > 0 ? context.luma_before : context.near.width);
      coder.flag(SplatNodes::kAnother + min(context.earlier, 3), is_here);
      if (!is_here) break;
      next->cell = cell;
      if (contexts != nullptr) *contexts++ = context;
      context.near = code_splat(coder, lattice, *next, context);
      context.luma_before = 1 + luma_level(*next);
    }
    if (context.earlier > 0) std::fill_n(neighbours.begin() + column - 1, 3, context.near);
    counts[column] = (counts[column] * 5 >> 3) + 16 * min(context.earlier, 8);
  }
}

// Splats as the encoder codes them. Each band is a stream of its own, so that several cores can
// work at once.
struct CodedSplats {
  std::vector<std::string> bands;
  std::vector<SplatWeights> weights;   // what each band has learnt
  std::vector<SplatContext> contexts;  // one for each of the given splats
  int count = 0;

  // The splats may be in any order. Those that draw nothing are left out.
  static CodedSplats of(CpuDevice& cpu, const SplatLattice& lattice,
                        const std::vector<SplatSymbols>& splats);
};

}  // namespace limn
