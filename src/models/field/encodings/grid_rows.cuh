// A two-dimensional grid inside the fused kernel, for a tile of up to eight rows of 32 pixels.
// Neighbouring pixels share most of their vertices, and this method, which is limn's own, uses that
// to save loads and atomic additions.
//
// A warp takes two features of one level through all the rows, with each lane keeping to one
// column. All the pixels of a row lie in the same row of cells. So gradients can be summed in
// registers down the columns, and by shuffles along the rows. A vertex then gets one atomic
// addition from the tile, however many pixels touch it.
#pragma once

#include <cuda_fp16.h>

#include "models/field/encodings/grid_points.cuh"
#include "models/field/pixel_tiles.h"

namespace limn {

class GridRows {
 public:
  // Takes one pair of features for `rows` rows of pixels, whose top left pixel is `corner`.
  __device__ GridRows(const FusedGrid& grid, const PixelTiles& tiles, PixelTiles::Corner corner,
                      int rows, int pair)
      : pair_(grid, pair),
        rows_(rows),
        cells_per_pixel_(min(abs(tiles.x.step), abs(tiles.y.step)) * pair_.level.scale),
        column_(grid.view.locate(tiles.x.input(corner.left + lane_index()), pair_.level.scale)),
        row_of_lane_(
            grid.view.locate(tiles.y.input(corner.top + lane_index()), pair_.level.scale)) {}

  // Interpolates from a float16 copy of the table, and calls `put(row, features)` for each row of
  // this lane's column. The second input must not decrease from one row to the next.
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

  // Adds `factor` times the gradients to the table's gradients. `get(row, column)` gives the
  // gradient of the pair of features at a pixel.
  template <typename Get>
  __device__ void scatter(float* table, float factor, Get get) const {
    constexpr float kMinCellsApart = 1.1F;
    const GridPair::Gradients gradients = pair_.gradients_in(table);
    pair_.with_indexing([&](auto entry) {
      const auto add = [&](std::uint32_t x, std::uint32_t y, float2 part, bool is_wanted) {
        gradients.add(entry(x, y), part, is_wanted);
      };
      cells_per_pixel_ < kMinCellsApart ? scatter_sharing(factor, get, add)
                                        : scatter_apart(factor, get, add);
    });
  }

 private:
  static constexpr int kMaxRows = 1 << PixelTiles::kLog2GpuHeight;

  // Scatters for a level whose cells hold several pixels, and adds to each vertex only once.
  template <typename Get, typename Add>
  __device__ void scatter_sharing(float factor, Get get, Add add) const {
    const Runs runs(column_.cell);
    const float far = factor * column_.weight;
    const auto add_row = [&](std::uint32_t y, float2 sum) {
      runs.add((factor - far) * sum, far * sum, [&](int side, float2 part, bool is_wanted) {
        add(column_.cell + side, y, part, is_wanted);
      });
    };
    // Each mask has a bit for each row. It is set if the rows that follow no longer touch the
    // vertices above that row's cell, or those below it.
    const std::uint32_t cell = row_of_lane_.cell;
    const std::uint32_t next = __shfl_down_sync(kWholeWarp, cell, 1);
    const std::uint32_t gap = lane_index() + 1 < rows_ ? next - cell : 2;
    const unsigned leaves_upper = __ballot_sync(kWholeWarp, gap > 0);
    const unsigned leaves_lower = __ballot_sync(kWholeWarp, gap > 1);
    float2 upper{};
    float2 lower{};
#pragma unroll 1
    for (int row = 0; row < rows_; ++row) {
      const float2 gradient = get(row, lane_index());
      const float weight = weight_of(row);
      upper = upper + (1 - weight) * gradient;
      lower = lower + weight * gradient;
      if ((leaves_upper >> row & 1) == 0) continue;
      const std::uint32_t y = cell_of(row);
      add_row(y, upper);
      upper = lower;
      lower = {};
      if ((leaves_lower >> row & 1) == 0) continue;
      add_row(y + 1, upper);
      upper = {};
    }
  }

  // Scatters for a level whose cells are smaller than pixels, which then share few vertices. Two
  // adjacent lanes take the two sides of one pixel's cell, so that their additions mostly merge.
  template <typename Get, typename Add>
  __device__ void scatter_apart(float factor, Get get, Add add) const {
    const int side = lane_index() & 1;
    const auto column = [](int half) { return (half * kWarpSize + lane_index()) / 2; };
    std::uint32_t xs[2];
    float weights[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      xs[half] = __shfl_sync(kWholeWarp, column_.cell, column(half)) + side;
      const float far = __shfl_sync(kWholeWarp, column_.weight, column(half));
      weights[half] = factor * (side != 0 ? far : 1 - far);
    }
#pragma unroll 2
    for (int row = 0; row < rows_; ++row) {
      const std::uint32_t y = cell_of(row);
      const float lower = weight_of(row);
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const float2 part = weights[half] * get(row, column(half));
        const bool is_wanted = part.x != 0 || part.y != 0;
        add(xs[half], y, (1 - lower) * part, is_wanted);
        add(xs[half], y + 1, lower * part, is_wanted);
      }
    }
  }

  // The features of the two vertices at the ends of a cell's horizontal edge.
  struct Edge {
    __half2 near;
    __half2 far;
  };

  __device__ static __half2 blend(__half2 near, __half2 far, float weight) {
    return __hfma2(__float2half2_rn(weight), __hsub2(far, near), near);
  }
  // Interpolates along an edge to this lane's column.
  [[nodiscard]] __device__ __half2 along(const Edge& edge) const {
    return blend(edge.near, edge.far, column_.weight);
  }

  // Gathers for rows that span at most kCells cells, and loads each edge only once. Both this and
  // gather_apart() issue all their loads before they use any, because the block waits for its
  // slowest warp.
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

  // Gathers for a level whose cells are smaller than pixels, where each row loads its own two
  // edges.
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

  // A segmented reduction over the runs of adjacent lanes that lie in the same cell. The first lane
  // of each run is its leader, and adds to the table for them all.
  class Runs {
   public:
    __device__ explicit Runs(std::uint32_t cell) {
      const std::uint32_t gap = cell - __shfl_up_sync(kWholeWarp, cell, 1);
      is_leader_ = lane_index() == 0 || gap != 0;
      adjoins_previous_ = gap == 1;
      const unsigned leaders = __ballot_sync(kWholeWarp, is_leader_);
      const unsigned later = leaders >> lane_index() >> 1;
      lanes_after_ = later != 0 ? __ffs(later) - 1 : kWarpSize - 1 - lane_index();
      previous_leader_ = kWarpSize - 1 - __clz((leaders & ((1U << lane_index()) - 1)) | 1);
      const unsigned adjoining = __ballot_sync(kWholeWarp, adjoins_previous_);
      adjoins_next_ = (adjoining >> (lane_index() + lanes_after_) >> 1 & 1) != 0;
      any_adjoin_ = adjoining != 0;
      longest_ = 1;
      while (__any_sync(kWholeWarp, lanes_after_ >= longest_)) longest_ *= 2;
    }

    // Sums each run's gradients for its cell's near and far vertices. Every lane then calls
    // `add_to(side, sum, is_wanted)`, and only a leader's sum is wanted.
    template <typename Add>
    __device__ void add(float2 near, float2 far, Add add_to) const {
      for (int distance = 1; distance < longest_; distance *= 2) {
        const float is_in_run = distance <= lanes_after_ ? 1 : 0;
        near = near + is_in_run * from_lane(near, lane_index() + distance);
        far = far + is_in_run * from_lane(far, lane_index() + distance);
      }
      // A cell's far vertex is the next cell's near vertex, so the next run takes over that sum.
      if (any_adjoin_)
        near = near + (adjoins_previous_ ? 1.0F : 0.0F) * from_lane(far, previous_leader_);
      add_to(0, near, is_leader_);
      add_to(1, far, is_leader_ && !adjoins_next_);
    }

   private:
    __device__ static float2 from_lane(float2 value, int lane) {
      return {__shfl_sync(kWholeWarp, value.x, lane), __shfl_sync(kWholeWarp, value.y, lane)};
    }

    bool is_leader_;
    bool adjoins_previous_;  // this lane leads a run whose cell is next to the previous run's
    bool adjoins_next_;      // the next run's cell is next to this one's
    bool any_adjoin_;        // some run in the warp adjoins the previous one
    int lanes_after_;        // the number of later lanes in this run
    int previous_leader_;
    int longest_;  // the longest run's length, rounded up to a power of two
  };

  [[nodiscard]] __device__ std::uint32_t cell_of(int row) const {
    return __shfl_sync(kWholeWarp, row_of_lane_.cell, row);
  }
  [[nodiscard]] __device__ float weight_of(int row) const {
    return __shfl_sync(kWholeWarp, row_of_lane_.weight, row);
  }

  GridPair pair_;
  int rows_;
  float cells_per_pixel_;  // along the axis that has fewer
  GridPlace column_;
  GridPlace row_of_lane_;  // lane r holds the place of row r, and others read it by shuffles
};

}  // namespace limn
