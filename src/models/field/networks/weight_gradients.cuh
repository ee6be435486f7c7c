// The gradient of a weight matrix, which is gradients^T * inputs summed over the samples.
#pragma once

#include "models/field/networks/fragments.cuh"
#include "models/field/networks/network.h"

namespace limn {

// Adds gradients^T * inputs for the samples of one slab. The sums are tiles of 16x8, so
// kHalfTiles is twice the number of whole tiles across.
template <int kDown, int kHalfTiles>
__device__ void add_outer_products(float (&sums)[kDown][kHalfTiles][4], Slab gradients,
                                   Slab inputs) {
#pragma unroll
  for (int s = 0; s < kWarpTiles; ++s) {
    Fragment left[kDown];
#pragma unroll
    for (int i = 0; i < kDown; ++i) left[i] = gradients.load_transposed<Fragment>(s, i);
#pragma unroll
    for (int j = 0; j < kHalfTiles; j += 2) {
      const auto right = inputs.load_transposed<RightFragment>(s, j / 2);
#pragma unroll
      for (int i = 0; i < kDown; ++i) {
        multiply_add(sums[i][j], left[i], right.top);
        multiply_add(sums[i][j + 1], left[i], right.bottom);
      }
    }
  }
}

// Where a warp's sums lie in a matrix of this size.
struct MatrixPart {
  int top;
  int left;
  int rows;
  int columns;
};

// Adds `factor` times those of the sums that lie within the matrix. Only with kMayOverhang can some
// lie past its last column.
template <bool kMayOverhang, int kDown, int kHalfTiles>
__device__ void add_to_matrix(const float (&sums)[kDown][kHalfTiles][4], float factor,
                              MatrixPart part, float* matrix) {
#pragma unroll
  for (int i = 0; i < 2 * kDown; ++i) {
    const int row = part.top + i / 2 * kTile + Fragment::row(i % 2);
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
    // Here add_pairs() needs no other lane, and one branch is faster than a test for each pair.
    if (row >= part.rows) continue;
#endif
    const int first = row * part.columns + part.left + Fragment::column(0);
#pragma unroll
    for (int j = 0; j < kHalfTiles; ++j) {
      const float* pair = sums[i / 2][j] + i % 2 * 2;
      add_pairs(matrix + 8 * j, first, {factor * pair[0], factor * pair[1]},
                row < part.rows && (!kMayOverhang || part.left + 8 * j < part.columns));
    }
  }
}

// Slabs in global memory, for a network whose activations leave too few warps in a block's shared
// memory. Each holds the inputs of every layer, and then the gradients of every layer's outputs.
struct SpilledSlabs {
  char* memory = nullptr;
  NetworkShape shape = {};

  [[nodiscard]] LIMN_HOST_DEVICE int input_column(int layer) const {
    return layer == 0 ? 0 : shape.inputs + (layer - 1) * shape.width;
  }
  [[nodiscard]] LIMN_HOST_DEVICE int gradient_column(int layer) const {
    return input_column(shape.hidden_layers + 1) + layer * shape.width;
  }
  [[nodiscard]] LIMN_HOST_DEVICE int slab_bytes() const {
    return (gradient_column(shape.hidden_layers) + shape.padded_outputs()) * Slab::kColumnBytes;
  }
  [[nodiscard]] __device__ Slab at(int slab, int column) const {
    return Slab{memory + std::int64_t{slab} * slab_bytes()}.from_column(column);
  }
};

// A block takes one square of one matrix, through every `splits`-th slab. Its warps lie four down
// and two across.
struct SpilledWork {
  static constexpr int kSide = 128;
  static constexpr int kThreads = 256;

  SpilledSlabs slabs;
  int count;
  int splits;
  float* gradients;
  float factor;
  const float* loss_scale;

  [[nodiscard]] LIMN_HOST_DEVICE int squares_in(int layer) const {
    const MatrixShape matrix = slabs.shape.matrix(layer);
    return divide_up(matrix.rows, kSide) * divide_up(matrix.columns, kSide);
  }
};

static __global__ void __launch_bounds__(SpilledWork::kThreads, 2)
    add_spilled_gradients(const __grid_constant__ SpilledWork work) {
  constexpr int kSide = SpilledWork::kSide;
  constexpr int kVectors = kSide * Slab::kColumnBytes / sizeof(uint4);
  constexpr int kLoads = kVectors / SpilledWork::kThreads;
  __shared__ __align__(128) uint4 staged[2][kVectors];  // the gradients and the inputs
  const NetworkShape& shape = work.slabs.shape;
  int layer = 0;
  int square = blockIdx.x / work.splits;
  for (; square >= work.squares_in(layer); ++layer) square -= work.squares_in(layer);
  const auto [rows, columns] = shape.matrix(layer);
  const int top = square % divide_up(rows, kSide) * kSide;
  const int left = square / divide_up(rows, kSide) * kSide;

  // The next slab's values wait in registers while this one is multiplied.
  uint4 loaded[2][kLoads] = {};
  const auto load = [&](int slab) {
#pragma unroll
    for (int i = 0; i < 2 * kLoads; ++i) {
      const bool is_input = i >= kLoads;
      const int vector = i % kLoads * SpilledWork::kThreads + threadIdx.x;
      const Slab from = work.slabs.at(slab, is_input ? work.slabs.input_column(layer) + left
                                                     : work.slabs.gradient_column(layer) + top);
      if (slab < work.count &&
          vector < (is_input ? columns - left : rows - top) * (kVectors / kSide))
        loaded[is_input][i % kLoads] = reinterpret_cast<const uint4*>(from.start)[vector];
    }
  };
  const MatrixPart part{top + warp_index() % 4 * 2 * kTile, left + warp_index() / 4 * 4 * kTile,
                        layer == shape.hidden_layers ? shape.outputs : rows, columns};
  const bool has_part = part.top < part.rows && part.left < columns;
  float sums[2][8][4] = {};
  load(blockIdx.x % work.splits);
  for (int slab = blockIdx.x % work.splits; slab < work.count; slab += work.splits) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 2 * kLoads; ++i)
      staged[i / kLoads][i % kLoads * SpilledWork::kThreads + threadIdx.x] =
          loaded[i / kLoads][i % kLoads];
    __syncthreads();
    load(slab + work.splits);
    if (has_part) {
      add_outer_products(sums, Slab{reinterpret_cast<char*>(staged[0])}.from_column(part.top - top),
                         Slab{reinterpret_cast<char*>(staged[1])}.from_column(part.left - left));
    }
  }
  if (has_part) {
    add_to_matrix<true>(sums, work.factor / (work.loss_scale != nullptr ? *work.loss_scale : 1),
                        part, work.gradients + shape.first_weight(layer));
  }
}

}  // namespace limn
