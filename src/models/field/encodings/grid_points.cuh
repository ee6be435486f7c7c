// A grid of two or three dimensions inside the fused kernel, where each lane has a point of its
// own.
#pragma once

#include "compute/launch.cuh"
#include "models/field/encodings/fused_grid.h"

namespace limn {

__device__ inline float2 operator+(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }
__device__ inline float2 operator*(float k, float2 a) { return {k * a.x, k * a.y}; }
__device__ inline float2 blend(float2 near, float2 far, float weight) {
  return {near.x + weight * (far.x - near.x), near.y + weight * (far.y - near.y)};
}

// Two features of one level.
struct GridPair {
  const GridLevel& level;
  std::uint32_t first_feature;
  std::uint32_t features;  // of an entry

  __device__ GridPair(const FusedGrid& grid, int pair)
      : level(grid.levels[pair >> grid.view.features / 4]),  // that is, log2(features / 2)
        first_feature(level.first_entry * grid.view.features +
                      (2 * pair & (grid.view.features - 1))),
        features(grid.view.features) {}

  // In bytes, so that each entry costs one multiply-add.
  template <typename T>
  [[nodiscard]] __device__ T* in(T* table, std::uint32_t entry) const {
    const std::uint32_t entry_bytes = features * sizeof(T);
    return reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(table + first_feature) +
                                std::uint64_t{entry} * entry_bytes);
  }

  // Calls `body(entry)`, where entry(x, y, z) is a vertex's. The choice is made once for all of
  // them.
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

template <int kDims>
class GridPoint {
 public:
  static constexpr int kCorners = 1 << kDims;

  // `input(axis)` gives the lane's point.
  template <typename Input>
  __device__ GridPoint(const FusedGrid& grid, Input input) : grid_(grid) {
#pragma unroll
    for (int axis = 0; axis < kDims; ++axis) units_[axis] = grid.view.to_unit(input(axis));
  }

  // Of kCount pairs from `first` on, whose loads are all in flight together. Past the end, zeros.
  template <int kCount>
  __device__ void gather(int first, float2 (&features)[kCount]) const {
    float2 corners[kCount][kCorners];
    GridPlace places[kCount][3] = {};
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      const GridPair pair(grid_, min(first + k, grid_.pairs() - 1));
      locate(pair, units_, places[k]);
      std::uint32_t entries[kCorners];
      pair.with_indexing([&](auto entry) {
#pragma unroll
        for (int c = 0; c < kCorners; ++c) entries[c] = entry_at(entry, places[k], c);
      });
#pragma unroll
      for (int c = 0; c < kCorners; ++c) {
        corners[k][c] = __ldg(reinterpret_cast<const float2*>(pair.in(grid_.table, entries[c])));
      }
    }
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
#pragma unroll
      for (int axis = kDims - 1; axis >= 0; --axis) {
#pragma unroll
        for (int c = 0; c < 1 << axis; ++c) {
          corners[k][c] = blend(corners[k][c], corners[k][c + (1 << axis)], places[k][axis].weight);
        }
      }
      features[k] = first + k < grid_.pairs() ? corners[k][0] : float2{};
    }
  }

  // `gradient(lane, pair)` gives that of a lane's features. Two lanes share each point, one to a
  // side of the first axis, so that their additions mostly merge into one request.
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
        pair.with_indexing([&](auto entry) {
#pragma unroll
          for (int even = 0; even < kCorners; even += 2) {
            const int corner = even | (lane_index() & 1);
            float2 share = own;
#pragma unroll
            for (int axis = 0; axis < kDims; ++axis) {
              share = ((corner >> axis & 1) != 0 ? places[axis].weight : 1 - places[axis].weight) *
                      share;
            }
            if (share.x == 0 && share.y == 0) continue;
            add_atomically<2>(pair.in(grid_.gradients, entry_at(entry, places, corner)),
                              {share.x, share.y});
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

  template <typename Entry>
  __device__ static std::uint32_t entry_at(Entry entry, const GridPlace (&places)[3], int corner) {
    return entry(places[0].cell + (corner & 1), places[1].cell + (corner >> 1 & 1),
                 places[2].cell + (corner >> 2));
  }

  const FusedGrid& grid_;
  float units_[kDims];
};

}  // namespace limn
