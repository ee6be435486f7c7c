// A lookup in a multiresolution grid. tiny-cuda-nn's and torch-ngp's conventions differ only in the
// numbers that grid_plan.cpp puts in these structs.
#pragma once

#include <cstdint>

#include "compute/matrix.h"

namespace limn {

inline constexpr int kMaxGridDims = 7;
inline constexpr int kMaxGridLevels = 128;

// A vertex's entry is the sum or the XOR of its coordinates times `factors`, modulo `entries`.
struct alignas(16) GridLevel {
  float scale;
  std::uint32_t first_entry;
  std::uint32_t entries;
  std::uint32_t reciprocal;  // (2^32 - 1) / entries
  std::uint32_t is_hashed;
  std::uint32_t factors[kMaxGridDims];

  [[nodiscard]] LIMN_HOST_DEVICE std::uint32_t combine(std::uint32_t a, std::uint32_t b) const {
    return is_hashed != 0 ? a ^ b : a + b;
  }
  // Without dividing: the quotient is at most one too small.
  [[nodiscard]] LIMN_HOST_DEVICE std::uint32_t wrap(std::uint32_t index) const {
    const auto quotient = static_cast<std::uint32_t>(std::uint64_t{index} * reciprocal >> 32);
    const std::uint32_t rest = index - quotient * entries;
    return min(rest, rest - entries);
  }
};

// The weight of a cell's far vertex, as a cubic in the position within the cell.
struct Interpolation {
  float linear = 1;
  float square = 0;
  float cube = 0;
};

// Where an input lies along one axis of a level.
struct GridPlace {
  std::uint32_t cell;
  float weight;  // of the cell's far vertex
  float slope;   // of that weight, against the position in cells
  float bend;    // and the slope's own
};

struct GridView {
  const GridLevel* levels;  // in the device's memory
  int level_count;
  int dims;
  int features;  // of an entry
  Interpolation interpolation;
  float shift;  // of a position, in cells
  float bound;  // inputs span 0 to 1 if this is 0, and otherwise -bound to bound

  [[nodiscard]] LIMN_HOST_DEVICE bool contains(float input) const {
    return bound == 0 || abs(input) <= bound;
  }
  // The limit keeps every position finite.
  [[nodiscard]] LIMN_HOST_DEVICE float to_unit(float input) const {
    return clamp(bound == 0 ? input : exact_quotient(input + bound, 2 * bound), -1e20F, 1e20F);
  }

  [[nodiscard]] LIMN_HOST_DEVICE GridPlace locate(float unit, float scale) const {
    const auto [cell, t] = split_at_floor(exact_multiply_add(unit, scale, shift));
    const auto& [linear, square, cube] = interpolation;
    return {static_cast<std::uint32_t>(cell), t * (linear + t * (square + t * cube)),
            linear + t * (2 * square + t * 3 * cube), 2 * square + t * 6 * cube};
  }
};

// The cell of one level that holds a row of inputs. Bit d of a corner picks its side along axis d.
template <int kDims>
struct GridCell {
  GridLevel level;
  GridPlace places[kDims];
  bool is_inside = true;

  LIMN_HOST_DEVICE GridCell(const GridView& grid, int level_index,
                            const Matrix<const float>& inputs, std::int64_t row)
      : level(grid.levels[level_index]) {
    LIMN_UNROLL
    for (int axis = 0; axis < kDims; ++axis) {
      const float input = inputs(row, axis);
      is_inside = is_inside && grid.contains(input);
      places[axis] = grid.locate(grid.to_unit(input), level.scale);
    }
  }

  [[nodiscard]] LIMN_HOST_DEVICE std::uint32_t entry(int corner) const {
    std::uint32_t index = 0;
    LIMN_UNROLL
    for (int axis = 0; axis < kDims; ++axis) {
      index =
          level.combine(index, (places[axis].cell + (corner >> axis & 1)) * level.factors[axis]);
    }
    return level.first_entry + level.wrap(index);
  }

  // Or its derivative along one axis, or along two.
  [[nodiscard]] LIMN_HOST_DEVICE float weight(int corner, int first_axis = -1,
                                              int second_axis = -1) const {
    float product = 1;
    LIMN_UNROLL
    for (int axis = 0; axis < kDims; ++axis) {
      const GridPlace& place = places[axis];
      const bool is_far = (corner >> axis & 1) != 0;
      const float slope = axis == first_axis && axis == second_axis ? place.bend : place.slope;
      product *= axis == first_axis || axis == second_axis
                     ? (is_far ? slope : -slope)
                     : (is_far ? place.weight : 1 - place.weight);
    }
    return product;
  }
};

}  // namespace limn
