// A grid of two or three dimensions inside the fused kernel, for scattered points. Each lane has a
// point of its own, and works on two features at a time.
#pragma once

#include "compute/launch.cuh"
#include "models/field/encodings/fused_grid.h"

namespace limn {

__device__ inline float2 operator+(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }
__device__ inline float2 operator*(float k, float2 a) { return {k * a.x, k * a.y}; }
__device__ inline float2 blend(float2 near, float2 far, float weight) {
  return {near.x + weight * (far.x - near.x), near.y + weight * (far.y - near.y)};
}

// One pair of features of one level, and the way to find it in the table. Pairs are numbered in the
// order of the network's inputs.
struct GridPair {
  const GridLevel& level;
  std::uint32_t first_feature;  // the pair's offset in the table, at the level's first entry
  std::uint32_t features;       // the number of features in an entry

  // An entry has 2, 4 or 8 features, and for those, features / 4 is the log2 of its number of
  // pairs.
  __device__ GridPair(const FusedGrid& grid, int pair)
      : level(grid.levels[pair >> grid.view.features / 4]),
        first_feature(level.first_entry * grid.view.features +
                      (2 * pair & (grid.view.features - 1))),
        features(grid.view.features) {}

  // The address of this pair in one of the level's entries. The arithmetic is in bytes, so that
  // each entry costs a single multiply-add.
  template <typename T>
  [[nodiscard]] __device__ T* in(T* table, std::uint32_t entry) const {
    const std::uint32_t entry_bytes = features * sizeof(T);
    return reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(table + first_feature) +
                                std::uint64_t{entry} * entry_bytes);
  }

  // This pair's part of a table of gradients.
  struct Gradients {
    float* first;
    std::uint32_t features;

    // Adds to one of the level's entries. The whole warp must call it.
    __device__ void add(std::uint32_t entry, float2 part, bool is_wanted) const {
      add_pairs(first, entry * features, part, is_wanted);
    }
  };
  [[nodiscard]] __device__ Gradients gradients_in(float* table) const {
    float* first = table + first_feature;
    // This keeps the address in registers. The compiler would compute it again for each addition.
    asm("" : "+l"(first));
    __builtin_assume(__isGlobal(first));
    return {first, features};
  }

  // Calls `body(entry)`, where `entry(x, y, z)` gives a vertex's entry within the level. This
  // branches once between hashed and dense indexing, and not at every vertex. A hashed table's size
  // is a power of two.
  template <typename Body>
  __device__ void with_indexing(Body body) const {
    using Word = std::uint32_t;
    const Word by_y = level.factors[1];
    const Word by_z = level.factors[2];
    if (level.is_hashed != 0) {
      body([&](Word x, Word y, Word z = 0) {
        return (x ^ y * by_y ^ z * by_z) & (level.entries - 1);
      });
    } else {
      body([&](Word x, Word y, Word z = 0) { return level.wrap(x + y * by_y + z * by_z); });
    }
  }
};

// Applies the `entry` of GridPair::with_indexing() to a corner, numbered as in GridCell.
template <typename Entry>
__device__ std::uint32_t entry_at_corner(Entry entry, const GridPlace (&places)[3], int corner) {
  return entry(places[0].cell + (corner & 1), places[1].cell + (corner >> 1 & 1),
               places[2].cell + (corner >> 2));
}

// Multiplies a float or a float2 by that corner's weight in the interpolation.
template <int kDims, typename Value>
__device__ Value weighted_at_corner(Value value, const GridPlace (&places)[3], int corner) {
#pragma unroll
  for (int axis = 0; axis < kDims; ++axis)
    value = ((corner >> axis & 1) != 0 ? places[axis].weight : 1 - places[axis].weight) * value;
  return value;
}

// One lane's point in a grid.
template <int kDims>
class GridPoint {
 public:
  static constexpr int kCorners = 1 << kDims;

  // `input(axis)` gives the coordinates of the lane's point.
  template <typename Input>
  __device__ GridPoint(const FusedGrid& grid, Input input) : grid_(grid) {
#pragma unroll
    for (int axis = 0; axis < kDims; ++axis) units_[axis] = grid.view.to_unit(input(axis));
  }

  // Interpolates kCount pairs of features, from pair `first` on. All their loads are issued before
  // any is used, so that the latencies overlap. Pairs past the grid's last are zeros.
  //
  // The whole warp must call this. Two adjacent lanes share their two points, and each takes one
  // side of both cells along the first axis, so that their loads mostly merge into one request.
  template <int kCount>
  __device__ void gather(int first, float2 (&features)[kCount]) const {
    constexpr int kSideCorners = kCorners / 2;
    const int side = lane_index() & 1;
    float2 corners[2][kCount][kSideCorners];
    GridPlace places[2][kCount][3] = {};
#pragma unroll
    for (int point = 0; point < 2; ++point) {
      float units[kDims];
#pragma unroll
      for (int axis = 0; axis < kDims; ++axis)
        units[axis] = __shfl_sync(kWholeWarp, units_[axis], lane_index() - side + point);
#pragma unroll
      for (int k = 0; k < kCount; ++k) {
        const GridPair pair(grid_, min(first + k, grid_.pairs() - 1));
        locate(pair, units, places[point][k]);
        std::uint32_t entries[kSideCorners];
        pair.with_indexing([&](auto entry) {
#pragma unroll
          for (int c = 0; c < kSideCorners; ++c)
            entries[c] = entry_at_corner(entry, places[point][k], 2 * c + side);
        });
#pragma unroll
        for (int c = 0; c < kSideCorners; ++c)
          corners[point][k][c] =
              __ldg(reinterpret_cast<const float2*>(pair.in(grid_.table, entries[c])));
      }
    }
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      float2 parts[2];
#pragma unroll
      for (int point = 0; point < 2; ++point) {
        float2* own = corners[point][k];
        const GridPlace* place = places[point][k];
#pragma unroll
        for (int axis = kDims - 1; axis > 0; --axis) {
#pragma unroll
          for (int c = 0; c < 1 << (axis - 1); ++c)
            own[c] = blend(own[c], own[c + (1 << (axis - 1))], place[axis].weight);
        }
        parts[point] = (side != 0 ? place[0].weight : 1 - place[0].weight) * own[0];
      }
      const float2 sent = side != 0 ? parts[0] : parts[1];
      const float2 sum =
          (side != 0 ? parts[1] : parts[0]) +
          float2{__shfl_xor_sync(kWholeWarp, sent.x, 1), __shfl_xor_sync(kWholeWarp, sent.y, 1)};
      features[k] = first + k < grid_.pairs() ? sum : float2{};
    }
  }

  // Adds the whole warp's gradients to the table's. `gradient(lane, pair)` gives the gradient of a
  // pair of that lane's features. Two adjacent lanes work on each point, one for each side along
  // the first axis, so that their atomic additions mostly merge into one request.
  template <typename Gradient>
  __device__ void scatter(Gradient gradient) const {
    for (int owner = lane_index() / 2; owner < kWarpSize; owner += kWarpSize / 2) {
      float units[kDims];
#pragma unroll
      for (int axis = 0; axis < kDims; ++axis)
        units[axis] = __shfl_sync(kWholeWarp, units_[axis], owner);
      for (int number = 0; number < grid_.pairs(); ++number) {
        const GridPair pair(grid_, number);
        GridPlace places[3] = {};
        locate(pair, units, places);
        const float2 own = gradient(owner, number);
        const GridPair::Gradients gradients = pair.gradients_in(grid_.gradients);
        pair.with_indexing([&](auto entry) {
#pragma unroll
          for (int even = 0; even < kCorners; even += 2) {
            const int corner = even | (lane_index() & 1);
            const float2 contribution = weighted_at_corner<kDims>(own, places, corner);
            gradients.add(entry_at_corner(entry, places, corner), contribution,
                          contribution.x != 0 || contribution.y != 0);
          }
        });
      }
    }
  }

 private:
  __device__ void locate(const GridPair& pair, const float (&units)[kDims],
                         GridPlace (&places)[3]) const {
#pragma unroll
    for (int axis = 0; axis < kDims; ++axis)
      places[axis] = grid_.view.locate(units[axis], pair.level.scale);
  }

  const FusedGrid& grid_;
  float units_[kDims];
};

}  // namespace limn
