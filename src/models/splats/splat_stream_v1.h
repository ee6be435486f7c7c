// Decodes the splats of .lmz files before version 3, in which each flag has one adaptive
// probability for each context. splat_stream.h describes the layout, which is the same.
#pragma once

#include <vector>

#include "models/splats/splat_stream.h"

namespace limn {

// The adaptive probabilities of a splat's symbols.
class SplatOdds {
 public:
  SplatSummary code(RangeDecoder& coder, const SplatLattice& lattice, SplatSymbols& splat,
                    const SplatSummary& near) {
    SplatSummary own;
    if (lattice.format().waves) coder.flag(kinds_[near.is_wave ? 1 : 0], splat.is_wave);
    own.is_wave = splat.is_wave;
    code_color(coder, lattice, splat, near, own);
    own.strength = min(splat.strength() / 16, 5);
    const int bits = splat.size_bits();
    widths_[min(bits, 3)][near.width].code(coder, bits, splat.width);
    own.width = min(splat.log_of(splat.width) / 12, 3);
    stretches_[min(bits, 3)][own.width].code(coder, bits, splat.stretch);
    const int angle_bits = splat.angle_bits();
    angles_[angle_bits > 3 ? 1 : 0][near.angle].code(coder, angle_bits, splat.angle);
    own.angle = splat.direction(near.angle);
    if (splat.is_wave) {
      waves_[1][min(bits, 5)][own.width].code(coder, splat.wave[1]);
      waves_[0][min(bits, 5)][min(splat.log_of(splat.stretch) / 12, 3)].code_signed(coder,
                                                                                    splat.wave[0]);
    }
    const std::array place = splat.place_bits(lattice.log2_cell());
    code_bits(coder, place[0], splat.x);
    code_bits(coder, place[1], splat.y);
    return own;
  }

 private:
  void code_color(RangeDecoder& coder, const SplatLattice& lattice, SplatSymbols& splat,
                  const SplatSummary& near, SplatSummary& own) {
    lumas_[near.strength].code_signed(coder, splat.color[0]);
    const int luma = min(rough_log(std::abs(splat.color[0]) + 1) / 16, 5);
    int before = 0;
    for (int c = 1; c < lattice.format().channels; ++c) {
      if (splat.is_wave && lattice.format().is_chroma(c)) continue;
      int size = std::abs(splat.color[c]);
      chromas_[c - 1][luma][c == 1 ? min(near.hues[1], 1) : min(before, 2)].code(coder, size);
      bool is_against = (splat.color[c] < 0) != (splat.color[0] < 0);
      if (size != 0) coder.flag(signs_[c - 1][near.hues[c]][own.hues[c - 1]], is_against);
      splat.color[c] = is_against != (splat.color[0] < 0) ? -size : size;
      own.hues[c] = size == 0 ? 0 : is_against ? 2 : 1;
      before = size;
    }
  }

  // Codes a logarithmic size as its whole octaves, and then its fraction of an octave.
  struct SizeOdds {
    Tally<SplatLattice::kMaxOctaves> octaves;
    std::array<BitTree<2>, 3> parts;

    void code(RangeDecoder& coder, int bits, int& size) {
      int whole = size >> bits;
      octaves.code(coder, whole);
      parts[min(whole, 2)].code(coder, bits, size);
      size |= whole << bits;
    }
  };

  Odds kinds_[2];
  Magnitude waves_[2][6][4];
  Magnitude lumas_[6];
  Magnitude chromas_[kMaxChannels - 1][6][3];
  Odds signs_[kMaxChannels - 1][3][3];
  SizeOdds widths_[4][4];
  SizeOdds stretches_[4][4];
  BitTree<4> angles_[2][8];
};

// The adaptive probabilities of one stream, and its contexts from the cells above and to the left.
class SplatStreamV1 {
 public:
  explicit SplatStreamV1(const SplatLattice& lattice)
      : lattice_(lattice), neighbours_(lattice.across() + 2), crowding_(lattice.across() + 2) {}

  // `splats` must hold as many default symbols as the stream has splats.
  [[gnu::flatten]] void decode(RangeDecoder& coder, std::span<SplatSymbols> splats) {
    auto next = splats.begin();
    int cell = next->cell;
    code_bits(coder, 30, cell);
    for (; next != splats.end(); ++cell) {
      if (cell >= lattice_.across() * lattice_.down())
        throw Error("a coded splat lies outside the picture");
      const int column = cell % lattice_.across() + 1;
      const int crowd = crowding_[column - 1] + crowding_[column] + crowding_[column + 1];
      std::array<Odds, 4>& odds = another_[min(rough_log(crowd + 1) / 8, 19)];
      int count = 0;
      for (; next != splats.end(); ++next, ++count) {
        // A flag says whether the cell holds another splat.
        bool is_here = next->cell == cell;
        coder.flag(odds[min(count, 3)], is_here);
        if (!is_here) break;
        next->cell = cell;
        const SplatSummary coded = odds_.code(coder, lattice_, *next, neighbours_[column]);
        std::fill_n(neighbours_.begin() + column - 1, 3, coded);
      }
      crowding_[column] = (crowding_[column] * 5 >> 3) + 16 * min(count, 8);
    }
  }

 private:
  const SplatLattice& lattice_;
  std::vector<SplatSummary> neighbours_;  // the splat last coded in or beside each column
  std::vector<int> crowding_;             // a decaying count of the splats in each column
  std::array<Odds, 4> another_[20];       // the odds that a cell holds another splat
  SplatOdds odds_;
};

}  // namespace limn
