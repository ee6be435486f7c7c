// Predicts each flag of a stream from several contexts at once, by logistic regression that learns
// as it codes. docs/spec/range-coder.md specifies the arithmetic, which uses integers only.
//
// A flag's log-odds are a sum of weights: one of its own, one for each of two contexts, and those
// of the nearby columns of the picture. Small tables learn far sooner than one table of every
// combination would. Compare Mahoney, "Adaptive Weighing of Context Models for Lossless Data
// Compression", 2005.
//
// Each kind of flag has a number, which is called its node.
#pragma once

#include <vector>

#include "models/entropy/range_coder.h"

namespace limn {

// The weights that hold all over a stream. Each entry has a weight, in 2^-12 octaves, above a count
// of its uses.
template <int kNodes>
struct ContextWeights {
  static constexpr int kCountBits = 10;
  static constexpr int kContexts = 40;  // the limit on the values of either context

  // The rows of the two contexts. Row 0 holds the nodes' own weights.
  static constexpr LIMN_HOST_DEVICE int first_row(int context) { return 1 + context; }
  static constexpr LIMN_HOST_DEVICE int second_row(int context) { return 1 + kContexts + context; }

  std::int32_t entries[1 + 2 * kContexts][kNodes];
};

// Wraps a RangeEncoder or a RangeDecoder.
template <typename Coder, int kNodes>
class ContextMixer {
  using Weights = ContextWeights<kNodes>;

 public:
  // `weights` must start as zeros.
  ContextMixer(Coder& coder, Weights& weights, int columns)
      : coder_(coder), weights_(weights), local_((min(columns, kMaxColumns) + 2) * kNodes) {}

  // These two hold for the flags that follow.
  void move_to(int column) { here_ = &local_[(column % kMaxColumns + 1) * kNodes]; }
  void select(int first, int second) {
    first_ = weights_.entries[Weights::first_row(first)];
    second_ = weights_.entries[Weights::second_row(second)];
  }

  void flag(int node, bool& bit) {
    const std::array entries{weights_.entries[0] + node, first_ + node, second_ + node};
    int sum = here_[node - kNodes] + here_[node] + here_[node + kNodes];
    for (const std::int32_t* entry : entries) sum += *entry >> Weights::kCountBits;
    const int zero = kProbabilities[clamp((sum >> 8) + kLevels / 2, 0, kLevels - 1)];
    coder_.split(zero, bit);
    const int error = (bit ? 0 : 65536) - zero;
    here_[node] = static_cast<std::int16_t>(here_[node] + (error >> 6) - (here_[node] >> 3));
    for (std::int32_t* entry : entries) {
      const int uses = *entry & kMaxUses;
      const auto step = static_cast<std::uint32_t>((error * kRates[uses] + (1 << 17)) >> 18);
      // Unsigned numbers wrap, as the specification says that a weight does.
      *entry = static_cast<std::int32_t>(*entry + (step << Weights::kCountBits) +
                                         (uses < kMaxUses ? 1 : 0));
    }
  }
  void bits(int count, int& value) { coder_.bits(count, value); }

 private:
  // A wider picture's columns share their weights, which limits the memory.
  static constexpr int kMaxColumns = 4096;
  static constexpr int kMaxUses = (1 << Weights::kCountBits) - 1;
  // The logistic function, at sixteen levels to an octave of odds.
  static constexpr int kLevels = 320;
  static constexpr std::array<std::uint16_t, kLevels> kProbabilities = [] {
    std::array<std::uint16_t, kLevels> table{};
    for (int level = 0; level < kLevels; ++level) {
      const std::int64_t odds = (16 + level % 16) << (level / 16);
      table[level] = static_cast<std::uint16_t>(65536 * odds / (odds + 16384));
    }
    return table;
  }();
  // A weight learns quickly at first.
  static constexpr std::array<std::int16_t, kMaxUses + 1> kRates = [] {
    std::array<std::int16_t, kMaxUses + 1> rates{};
    for (int uses = 0; uses <= kMaxUses; ++uses)
      rates[uses] = static_cast<std::int16_t>(189000 / (uses + 22) + 350);
    return rates;
  }();

  Coder& coder_;
  Weights& weights_;
  std::vector<std::int16_t> local_;  // a weight for each column and node, which soon forgets
  std::int16_t* here_ = nullptr;
  std::int32_t* first_ = nullptr;
  std::int32_t* second_ = nullptr;
};

// Adds up about what a ContextMixer would write. It learns nothing, and has no columns.
template <int kNodes>
struct BitCounter {
  using Weights = ContextWeights<kNodes>;

  const Weights& weights;
  float total = 0;
  const std::int32_t* first = nullptr;
  const std::int32_t* second = nullptr;

  LIMN_HOST_DEVICE void select(int first_context, int second_context) {
    first = weights.entries[Weights::first_row(first_context)];
    second = weights.entries[Weights::second_row(second_context)];
  }
  LIMN_HOST_DEVICE void flag(int node, const bool& bit) {
    const int sum = (weights.entries[0][node] >> Weights::kCountBits) +
                    (first[node] >> Weights::kCountBits) + (second[node] >> Weights::kCountBits);
    const float octaves = clamp(static_cast<float>(sum) / 4096, -10, 10);
    total += log2(1 + exp2(bit ? octaves : -octaves));
  }
  LIMN_HOST_DEVICE void bits(int count, const int& /*value*/) {
    total += static_cast<float>(count);
  }
};

// The next three split an integer into flags as BitTree, Tally and Magnitude do, for a coder whose
// flags are nodes. Each uses the nodes from `node` on.

// It takes 2^modeled nodes.
template <typename Coder>
LIMN_HOST_DEVICE void code_tree(Coder& coder, int node, int modeled, int count, int& value) {
  const int plain = max(count - modeled, 0);
  int above = 1;
  for (int place = count - 1; place >= plain; --place) {
    bool bit = (value >> place & 1) != 0;
    coder.flag(node + above, bit);
    above = 2 * above + (bit ? 1 : 0);
  }
  code_bits(coder, plain, value);
  value |= (above << plain) - (1 << count);
}

// A tally's later positions are rare, and share its last node.
inline constexpr int kTallyNodes = 9;

template <typename Coder>
LIMN_HOST_DEVICE void code_tally(Coder& coder, int node, int max_value, int& value) {
  int ones = 0;
  for (; ones < max_value; ++ones) {
    bool more = ones < value;
    coder.flag(node + min(ones, kTallyNodes - 1), more);
    if (!more) break;
  }
  value = ones;
}

inline constexpr int kMagnitudeNodes = kTallyNodes + 12;

template <typename Coder>
LIMN_HOST_DEVICE void code_magnitude(Coder& coder, int node, int& value) {
  int width = top_bit(2 * static_cast<std::uint64_t>(value) + 1);
  code_tally(coder, node, 26, width);
  if (width > 1) code_tree(coder, node + kTallyNodes + 2 * min(width - 2, 5), 1, width - 1, value);
  value = width > 1 ? value | 1 << (width - 1) : width;
}

}  // namespace limn
