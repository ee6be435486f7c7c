// A two-dimensional grid under a few rows of 32 pixels, one to each lane.
//
// A warp takes two features of one level through all the rows. Each lane keeps its column, and the
// row's cell is the same for all, so gradients are summed in registers down the rows and by
// shuffles along them. A vertex then gets one atomic addition, however many pixels it has.
#pragma once

#include <cuda_fp16.h>

#include "models/field/encodings/grid_points.cuh"
#include "models/field/pixel_tiles.h"

namespace limn {

class GridRows {
 public:
  __device__ GridRows(const FusedGrid& grid, const PixelTiles& tiles, PixelTiles::Corner corner,
                      int rows, int pair)
      : pair_(grid, pair),
        rows_(rows),
        column_(grid.view.locate(tiles.x.input(corner.left + lane_index()), pair_.level.scale)),
        row_of_lane_(
            grid.view.locate(tiles.y.input(corner.top + lane_index()), pair_.level.scale)) {}

  // Calls `put(row, features)`. The inputs must not fall from row to row.
  template <typename Put>
  __device__ void gather(const __half* table, Put put) const {
    pair_.with_indexing([&](auto entry) {
      const auto load = [&](std::uint32_t cell) {
        const auto side = [&](int k) {
          return __ldca(
              reinterpret_cast<const __half2*>(pair_.in(table, entry(column_.cell + k, cell))));
        };
        return Edge{side(0), side(1)};
      };
      const std::uint32_t cells = cell_of(rows_ - 1) - cell_of(0) + 1;
      if (cells <= 3) {
        gather_sharing<3>(load, put);
      } else if (cells <= kMaxRows) {
        gather_sharing<kMaxRows>(load, put);
      } else {
        gather_apart(load, put);
      }
    });
  }

  // `get(row)` gives the gradients of the features.
  template <typename Get>
  __device__ void scatter(float* table, float factor, Get get) const {
    const Runs runs(column_.cell);
    pair_.with_indexing([&](auto entry) {
      const auto add_row = [&](std::uint32_t cell, float2 sum) {
        runs.add(factor * (1 - column_.weight) * sum, factor * column_.weight * sum,
                 [&](int side, float2 share) {
                   add_atomically<2>(pair_.in(table, entry(column_.cell + side, cell)),
                                     {share.x, share.y});
                 });
      };
      std::uint32_t cell = cell_of(0);
      float2 upper{};
      float2 lower{};
      for (int row = 0; row <= rows_; ++row) {
        const std::uint32_t next = row < rows_ ? cell_of(row) : cell + 2;
        for (int passed = 0; passed < 2 && cell != next; ++passed, ++cell) {
          add_row(cell, upper);
          upper = lower;
          lower = {};
        }
        if (row == rows_) break;
        cell = next;
        const float2 gradient = get(row);
        const float weight = weight_of(row);
        upper = upper + (1 - weight) * gradient;
        lower = lower + weight * gradient;
      }
    });
  }

 private:
  static constexpr int kMaxRows = 1 << PixelTiles::kLog2GpuHeight;

  // Two vertices side by side.
  struct Edge {
    __half2 near;
    __half2 far;
  };

  __device__ static __half2 blend(__half2 near, __half2 far, float weight) {
    return __hfma2(__float2half2_rn(weight), __hsub2(far, near), near);
  }
  [[nodiscard]] __device__ __half2 along(const Edge& edge) const {
    return blend(edge.near, edge.far, column_.weight);
  }

  // Either way, all loads are in flight together: the block waits for its slowest warp.
  template <int kCells, typename Load, typename Put>
  __device__ void gather_sharing(Load load, Put put) const {
    const std::uint32_t first = cell_of(0);
    const std::uint32_t last = cell_of(rows_ - 1);
    Edge edges[kCells + 1] = {};
#pragma unroll
    for (int k = 0; k <= kCells; ++k) {
      if (k <= last - first + 1) edges[k] = load(first + k);
    }
    int row = 0;
#pragma unroll
    for (int k = 0; k < kCells; ++k) {
      const int end =
          __popc(__ballot_sync(kWholeWarp, lane_index() < rows_ && row_of_lane_.cell - first <= k));
      const __half2 upper = along(edges[k]);
      const __half2 lower = along(edges[k + 1]);
#pragma unroll 1
      for (; row < end; ++row) put(row, blend(upper, lower, weight_of(row)));
    }
  }

  template <typename Load, typename Put>
  __device__ void gather_apart(Load load, Put put) const {
    Edge edges[kMaxRows][2];
#pragma unroll
    for (int row = 0; row < kMaxRows; ++row) {
      const std::uint32_t cell = cell_of(row);
      edges[row][0] = load(cell);
      edges[row][1] = load(cell + 1);
    }
#pragma unroll
    for (int row = 0; row < kMaxRows; ++row) {
      const __half2 features = blend(along(edges[row][0]), along(edges[row][1]), weight_of(row));
      if (row < rows_) put(row, features);
    }
  }

  // The runs of lanes that share a cell. The first lane of each adds for them all.
  class Runs {
   public:
    __device__ explicit Runs(std::uint32_t cell) {
      const std::uint32_t gap = cell - __shfl_up_sync(kWholeWarp, cell, 1);
      leads_ = lane_index() == 0 || gap != 0;
      follows_on_ = gap == 1;
      const unsigned leaders = __ballot_sync(kWholeWarp, leads_);
      const unsigned later = leaders >> lane_index() >> 1;
      lanes_after_ = later != 0 ? __ffs(later) - 1 : kWarpSize - 1 - lane_index();
      previous_leader_ = kWarpSize - 1 - __clz((leaders & ((1U << lane_index()) - 1)) | 1);
      const unsigned followers = __ballot_sync(kWholeWarp, follows_on_);
      hands_on_ = (followers >> (lane_index() + lanes_after_) >> 1 & 1) != 0;
      any_follow_ = followers != 0;
      longest_ = 1;
      while (__any_sync(kWholeWarp, lanes_after_ >= longest_)) longest_ *= 2;
    }

    template <typename Add>
    __device__ void add(float2 near, float2 far, Add add_to) const {
      for (int distance = 1; distance < longest_; distance *= 2) {
        const float counts = distance <= lanes_after_ ? 1 : 0;
        near = near + counts * from_lane(near, lane_index() + distance);
        far = far + counts * from_lane(far, lane_index() + distance);
      }
      // A cell's far vertex is the next one's near vertex.
      if (any_follow_) near = near + (follows_on_ ? 1.0F : 0.0F) * from_lane(far, previous_leader_);
      if (leads_ && (near.x != 0 || near.y != 0)) add_to(0, near);
      if (leads_ && !hands_on_ && (far.x != 0 || far.y != 0)) add_to(1, far);
    }

   private:
    __device__ static float2 from_lane(float2 value, int lane) {
      return {__shfl_sync(kWholeWarp, value.x, lane), __shfl_sync(kWholeWarp, value.y, lane)};
    }

    bool leads_;
    bool follows_on_;
    bool hands_on_;
    bool any_follow_;
    int lanes_after_;
    int previous_leader_;
    int longest_;
  };

  [[nodiscard]] __device__ std::uint32_t cell_of(int row) const {
    return __shfl_sync(kWholeWarp, row_of_lane_.cell, row);
  }
  [[nodiscard]] __device__ float weight_of(int row) const {
    return __shfl_sync(kWholeWarp, row_of_lane_.weight, row);
  }

  GridPair pair_;
  int rows_;
  GridPlace column_;
  GridPlace row_of_lane_;  // lane r works out row r
};

}  // namespace limn
