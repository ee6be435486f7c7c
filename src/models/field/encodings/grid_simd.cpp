// A grid's forward and backward passes on the CPU.
//
// Samples are taken in blocks, and the compiler vectorises the loops that find a block's entries
// and weights. Reading the entries and adding to them is scalar, which is as fast as a vector
// gather.
#include <bit>

#include "compute/simd.h"
#include "models/field/encodings/grid.h"

namespace limn {
namespace {

constexpr int kGridBlockRows = 64;
constexpr int kCornersAtOnce = 4;
// A larger level misses the cache so often that its entries are prefetched.
constexpr std::uint32_t kCachedFloats = 1 << 15;

// An entry's features as one vector, so that each operation on them takes one instruction.
template <int kFeatures>
struct Features {
  using Vector [[gnu::vector_size(kFeatures * sizeof(float))]] = float;
  Vector all;

  static Features load(const float* from) {
    Features features;
    std::memcpy(&features, from, sizeof(features));
    return features;
  }
  void store(float* to) const { std::memcpy(to, this, sizeof(*this)); }
};

// Up to kGridBlockRows consecutive samples, with an array over the samples for each quantity.
class Block {
 public:
  // Takes the rows of `inputs` from `first` on. If there are too few, the spare rows repeat the
  // last.
  Block(const GridView& grid, const Matrix<const float>& inputs, std::int64_t first)
      : grid_(grid), rows_(static_cast<int>(min(inputs.rows - first, kGridBlockRows))) {
    for (float& weight : inside_) weight = 1;
    for (int axis = 0; axis < grid.dims; ++axis) {
      for (int r = 0; r < kGridBlockRows; ++r)
        units_[axis][r] = inputs(first + min(r, rows_ - 1), axis);
      for (int r = 0; r < kGridBlockRows; ++r) {
        inside_[r] = grid_.contains(units_[axis][r]) ? inside_[r] : 0;
        units_[axis][r] = grid_.to_unit(units_[axis][r]);
      }
    }
  }

  [[nodiscard]] int rows() const { return rows_; }

  // Calls `body(row, entries, weights)` for each group of corners of each row's cell in one level.
  // Each of `entries` points to a corner's features in `table`.
  template <int kFeatures, typename T, typename Body>
  void for_each_cell(const GridLevel level, T* table, Body body) {
    for (int axis = 0; axis < grid_.dims; ++axis) {
      for (int r = 0; r < kGridBlockRows; ++r) {
        const GridPlace place = grid_.locate(units_[axis][r], level.scale);
        terms_[axis][r] = place.cell * level.factors[axis];
        weights_[axis][r] = place.weight;
      }
    }
    table += std::size_t{level.first_entry} * kFeatures;
    grid_.dims == 1 ? in_groups<2, kFeatures>(level, table, body)
                    : in_groups<kCornersAtOnce, kFeatures>(level, table, body);
  }

 private:
  // One corner of every row's cell.
  struct Corner {
    std::uint32_t entries[kGridBlockRows];
    float weights[kGridBlockRows];
  };

  template <int kCorners, int kFeatures, typename T, typename Body>
  void in_groups(const GridLevel& level, T* table, Body body) const {
    for (int first = 0; first < 1 << grid_.dims; first += kCorners) {
      Corner corners[kCorners];
      for (int k = 0; k < kCorners; ++k) {
        find_corner(level, first + k, corners[k]);
        // The far side along the first axis mostly shares the near side's cache line.
        if (k % 2 == 1 || level.entries * kFeatures < kCachedFloats) continue;
        for (const std::size_t entry : corners[k].entries) {
          __builtin_prefetch(table + entry * kFeatures, std::is_const_v<T> ? 0 : 1);
        }
      }
      // Neighbouring rows are often neighbouring pixels, whose additions to a shared entry would
      // wait for each other.
      constexpr int kRowStride = 9;
      for (int i = 0; i < kGridBlockRows; ++i) {
        const int r = i * kRowStride % kGridBlockRows;
        if (r >= rows_) continue;
        std::array<T*, kCorners> entries;
        std::array<float, kCorners> weights;
        LIMN_UNROLL
        for (int k = 0; k < kCorners; ++k) {
          entries[k] = table + std::size_t{corners[k].entries[r]} * kFeatures;
          weights[k] = corners[k].weights[r];
        }
        body(r, entries, weights);
      }
    }
  }

  void find_corner(const GridLevel& level, int sides, Corner& found) const {
    for (int r = 0; r < kGridBlockRows; ++r) {
      found.entries[r] = 0;
      found.weights[r] = inside_[r];
    }
    for (int axis = 0; axis < grid_.dims; ++axis) {
      const bool is_far = (sides >> axis & 1) != 0;
      const std::uint32_t step = is_far ? level.factors[axis] : 0;
      for (int r = 0; r < kGridBlockRows; ++r) {
        found.entries[r] = level.combine(found.entries[r], terms_[axis][r] + step);
        found.weights[r] *= is_far ? weights_[axis][r] : 1 - weights_[axis][r];
      }
    }
    if (std::has_single_bit(level.entries)) {
      for (std::uint32_t& entry : found.entries) entry &= level.entries - 1;
    } else {
      for (std::uint32_t& entry : found.entries) entry = level.wrap(entry);
    }
  }

  GridView grid_;
  int rows_;
  float inside_[kGridBlockRows];  // 1 for a row within the grid's bound, and otherwise 0
  float units_[kMaxGridDims][kGridBlockRows];  // the inputs, mapped to [0, 1]
  std::uint32_t terms_[kMaxGridDims]
                      [kGridBlockRows];          // the near vertex's coordinate times its factor
  float weights_[kMaxGridDims][kGridBlockRows];  // the far vertex's weight
};

template <int kFeatures>
void gather_block(const GridView& grid, const float* __restrict table, Block&& block,
                  const Matrix<float> features) {
  for (int level = 0; level < grid.level_count; ++level) {
    float sums[kGridBlockRows][kFeatures] = {};
    block.for_each_cell<kFeatures>(
        grid.levels[level], table, [&](int r, const auto& entries, const auto& weights) {
          auto sum = Features<kFeatures>::load(sums[r]);
          LIMN_UNROLL
          for (std::size_t k = 0; k < entries.size(); ++k)
            sum.all += weights[k] * Features<kFeatures>::load(entries[k]).all;
          sum.store(sums[r]);
        });
    for (int r = 0; r < block.rows(); ++r) {
      LIMN_UNROLL
      for (int f = 0; f < kFeatures; ++f) features(r, level * kFeatures + f) = sums[r][f];
    }
  }
}

template <int kFeatures>
void scatter_block(const GridView& grid, int level, Block&& block,
                   const Matrix<const float> gradients, float* __restrict table) {
  float own[kGridBlockRows][kFeatures];
  for (int r = 0; r < block.rows(); ++r) {
    LIMN_UNROLL
    for (int f = 0; f < kFeatures; ++f) own[r][f] = gradients(r, level * kFeatures + f);
  }
  block.for_each_cell<kFeatures>(grid.levels[level], table,
                                 [&](int r, const auto& entries, const auto& weights) {
                                   const auto gradient = Features<kFeatures>::load(own[r]);
                                   LIMN_UNROLL
                                   for (std::size_t k = 0; k < entries.size(); ++k) {
                                     auto sum = Features<kFeatures>::load(entries[k]);
                                     sum.all += weights[k] * gradient.all;
                                     sum.store(entries[k]);
                                   }
                                 });
}

}  // namespace

template <>
LIMN_SIMD_ENTRY void GridSimd<kThisVectorSet>::gather(const GridView& grid, const float* table,
                                                      const Matrix<const float>& inputs,
                                                      const Matrix<float>& features) {
  with_constant<1, 2, 4, 8>(grid.features, [&](auto width) {
    for (std::int64_t first = 0; first < inputs.rows; first += kGridBlockRows) {
      gather_block<width()>(grid, table, {grid, inputs, first},
                            features.some_rows(first, kGridBlockRows));
    }
  });
}

template <>
LIMN_SIMD_ENTRY void GridSimd<kThisVectorSet>::scatter(const GridView& grid, int level,
                                                       const Matrix<const float>& inputs,
                                                       const Matrix<const float>& gradients,
                                                       float* table) {
  with_constant<1, 2, 4, 8>(grid.features, [&](auto width) {
    for (std::int64_t first = 0; first < inputs.rows; first += kGridBlockRows) {
      scatter_block<width()>(grid, level, {grid, inputs, first},
                             gradients.some_rows(first, kGridBlockRows), table);
    }
  });
}

}  // namespace limn
