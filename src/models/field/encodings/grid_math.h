// A lookup in the multiresolution grid of Müller, Evans, Schied and Keller, "Instant Neural
// Graphics Primitives with a Multiresolution Hash Encoding", 2022.
//
// Each level is a regular grid over the inputs, and is finer than the one before. Each vertex maps
// to an entry of the level's table, which holds a few trainable features. A level's output
// interpolates the entries at the corners of the cell around the input. A coarse level has an entry
// for every vertex. A fine one hashes its vertices into a smaller table, and leaves the network to
// resolve the collisions.
//
// tiny-cuda-nn's and torch-ngp's conventions differ only in the numbers that grid_plan.cpp puts in
// these structs.
#pragma once

#include <cstdint>

#include "compute/matrix.h"

namespace limn {

inline constexpr int kMaxGridDims = 7;
inline constexpr int kMaxGridLevels = 128;

// One level of a grid. To find a vertex's entry, multiply each of its coordinates by that axis's
// factor, combine() the products, and wrap() the result.
struct alignas(16) GridLevel {
  float scale;                // the number of cells across the unit interval
  std::uint32_t first_entry;  // where this level's table starts among those of all levels
  std::uint32_t entries;      // the size of this level's table
  std::uint32_t reciprocal;   // (2^32 - 1) / entries
  std::uint32_t is_hashed;
  std::uint32_t factors[kMaxGridDims];  // the hash's multipliers, or else each axis's stride

  [[nodiscard]] LIMN_HOST_DEVICE std::uint32_t combine(std::uint32_t a, std::uint32_t b) const {
    return is_hashed != 0 ? a ^ b : a + b;
  }
  // Returns index % entries without a division, by Barrett reduction. The estimated quotient is at
  // most one too small. If it is right, `rest - entries` wraps round to a larger number than
  // `rest`.
  [[nodiscard]] LIMN_HOST_DEVICE std::uint32_t wrap(std::uint32_t index) const {
    const auto quotient = static_cast<std::uint32_t>(std::uint64_t{index} * reciprocal >> 32);
    const std::uint32_t rest = index - quotient * entries;
    return min(rest, rest - entries);
  }
};

// The weight of a cell's far vertex, as the coefficients of a cubic in the position within the
// cell. A cell's near vertex is the one with the lower coordinate, and its far vertex has the
// higher.
struct Interpolation {
  float linear = 1;
  float square = 0;
  float cube = 0;
};

// Where an input lies along one axis of a level.
struct GridPlace {
  std::uint32_t cell;
  float weight;  // the weight of the cell's far vertex
  float slope;   // that weight's derivative by the position, in cells
  float bend;    // its second derivative
};

// All that a kernel needs to know about a grid, apart from its table.
struct GridView {
  const GridLevel* levels;  // in the device's memory
  int level_count;
  int dims;      // the number of inputs
  int features;  // the number of features in an entry
  Interpolation interpolation;
  float shift;  // an offset on every position, in cells
  float bound;  // the inputs span -bound to bound, or 0 to 1 if this is 0

  // A grid with a bound gives zeros for an input that it does not contain.
  [[nodiscard]] LIMN_HOST_DEVICE bool contains(float input) const {
    return bound == 0 || abs(input) <= bound;
  }
  // Maps the span of the inputs to [0, 1].
  [[nodiscard]] LIMN_HOST_DEVICE float to_unit(float input) const {
    return limited(bound == 0 ? input : exact_quotient(input + bound, 2 * bound));
  }
  // Keeps every position finite. With no bound, that is all that to_unit() does.
  static LIMN_HOST_DEVICE float limited(float unit) { return clamp(unit, -1e20F, 1e20F); }

  // Places a result of to_unit() in a level with this scale.
  [[nodiscard]] LIMN_HOST_DEVICE GridPlace locate(float unit, float scale) const {
    const auto [cell, t] = split_at_floor(exact_multiply_add(unit, scale, shift));
    const auto& [linear, square, cube] = interpolation;
    return {static_cast<std::uint32_t>(cell), t * (linear + t * (square + t * cube)),
            linear + t * (2 * square + t * 3 * cube), 2 * square + t * 6 * cube};
  }
};

// The cell of one level that holds one sample. Its corners are numbered so that bit d is set for
// those on the far side along axis d.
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

  // A corner's entry, counted from the start of the whole table.
  [[nodiscard]] LIMN_HOST_DEVICE std::uint32_t entry(int corner) const {
    std::uint32_t index = 0;
    LIMN_UNROLL
    for (int axis = 0; axis < kDims; ++axis) {
      index =
          level.combine(index, (places[axis].cell + (corner >> axis & 1)) * level.factors[axis]);
    }
    return level.first_entry + level.wrap(index);
  }

  // A corner's interpolation weight. Given one axis or two, it returns the weight's first or second
  // derivative along them, by the position in cells.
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
