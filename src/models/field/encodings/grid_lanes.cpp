// The compiler vectorises the loops that find a block of rows' entries and weights. Reading and
// adding to the entries is scalar, which is as fast as a vector gather.
#include "compute/lanes.h"
#include "models/field/encodings/grid.h"

namespace limn {
namespace {

constexpr int kBlockRows = 64;

class Block {
 public:
  // Spare rows repeat the last.
  Block(const GridView& grid, const Matrix<const float>& inputs, std::int64_t first)
      : grid_(grid), rows_(static_cast<int>(min(inputs.rows - first, kBlockRows))) {
    for (float& weight : inside_) weight = 1;
    for (int axis = 0; axis < grid.dims; ++axis) {
      for (int r = 0; r < kBlockRows; ++r)
        units_[axis][r] = inputs(first + min(r, rows_ - 1), axis);
      for (int r = 0; r < kBlockRows; ++r) {
        inside_[r] = grid_.contains(units_[axis][r]) ? inside_[r] : 0;
        units_[axis][r] = grid_.to_unit(units_[axis][r]);
      }
    }
  }

  [[nodiscard]] int rows() const { return rows_; }

  // Calls `body(row, entry, weight)` for each corner around each row.
  template <typename Body>
  void for_each_corner(const GridLevel level, Body body) {
    for (int axis = 0; axis < grid_.dims; ++axis) {
      for (int r = 0; r < kBlockRows; ++r) {
        const GridPlace place = grid_.locate(units_[axis][r], level.scale);
        terms_[axis][r] = place.cell * level.factors[axis];
        weights_[axis][r] = place.weight;
      }
    }
    // Two at a time, so that additions to one entry need not wait for each other.
    for (int pair = 0; pair < 1 << (grid_.dims - 1); ++pair) {
      const Corner near = corner(level, 2 * pair);
      const Corner far = corner(level, 2 * pair + 1);
      for (int r = 0; r < rows_; ++r) {
        body(r, near.entries[r], near.weights[r]);
        body(r, far.entries[r], far.weights[r]);
      }
    }
  }

 private:
  struct Corner {
    std::uint32_t entries[kBlockRows];
    float weights[kBlockRows];
  };

  [[nodiscard]] Corner corner(const GridLevel& level, int sides) const {
    Corner found;
    for (int r = 0; r < kBlockRows; ++r) {
      found.entries[r] = 0;
      found.weights[r] = inside_[r];
    }
    for (int axis = 0; axis < grid_.dims; ++axis) {
      const bool is_far = (sides >> axis & 1) != 0;
      const std::uint32_t step = is_far ? level.factors[axis] : 0;
      for (int r = 0; r < kBlockRows; ++r) {
        found.entries[r] = level.combine(found.entries[r], terms_[axis][r] + step);
        found.weights[r] *= is_far ? weights_[axis][r] : 1 - weights_[axis][r];
      }
    }
    for (std::uint32_t& entry : found.entries) entry = level.first_entry + level.wrap(entry);
    return found;
  }

  GridView grid_;
  int rows_;
  float inside_[kBlockRows];
  float units_[kMaxGridDims][kBlockRows];
  std::uint32_t terms_[kMaxGridDims][kBlockRows];
  float weights_[kMaxGridDims][kBlockRows];
};

template <int kFeatures>
void gather_block(const GridView& grid, const float* __restrict table, Block&& block,
                  const Matrix<float> features) {
  for (int level = 0; level < grid.level_count; ++level) {
    float sums[kBlockRows][kFeatures] = {};
    block.for_each_corner(grid.levels[level], [&](int r, std::size_t entry, float weight) {
      LIMN_UNROLL
      for (int f = 0; f < kFeatures; ++f) sums[r][f] += weight * table[entry * kFeatures + f];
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
  float own[kBlockRows][kFeatures];
  for (int r = 0; r < block.rows(); ++r) {
    LIMN_UNROLL
    for (int f = 0; f < kFeatures; ++f) own[r][f] = gradients(r, level * kFeatures + f);
  }
  block.for_each_corner(grid.levels[level], [&](int r, std::size_t entry, float weight) {
    float* sums = table + entry * kFeatures;
    LIMN_UNROLL
    for (int f = 0; f < kFeatures; ++f) sums[f] += weight * own[r][f];
  });
}

}  // namespace

template <>
LIMN_LANES_ENTRY void GridLanes<kThisVectorSet>::gather(const GridView& grid, const float* table,
                                                        const Matrix<const float>& inputs,
                                                        const Matrix<float>& features) {
  with_constant<1, 2, 4, 8>(grid.features, [&](auto width) {
    for (std::int64_t first = 0; first < inputs.rows; first += kBlockRows) {
      gather_block<width()>(grid, table, {grid, inputs, first},
                            features.some_rows(first, kBlockRows));
    }
  });
}

template <>
LIMN_LANES_ENTRY void GridLanes<kThisVectorSet>::scatter(const GridView& grid, int level,
                                                         const Matrix<const float>& inputs,
                                                         const Matrix<const float>& gradients,
                                                         float* table) {
  with_constant<1, 2, 4, 8>(grid.features, [&](auto width) {
    for (std::int64_t first = 0; first < inputs.rows; first += kBlockRows) {
      scatter_block<width()>(grid, level, {grid, inputs, first},
                             gradients.some_rows(first, kBlockRows), table);
    }
  });
}

}  // namespace limn
