// A warp's 32 samples on the tensor cores, in half precision.
#pragma once

#include <cuda_fp16.h>

#include "compute/launch.cuh"

namespace limn {

inline constexpr int kTile = 16;                      // the side of a fragment
inline constexpr int kWarpTiles = kWarpSize / kTile;  // of samples

__device__ inline __half2 as_halves(std::uint32_t word) { return reinterpret_cast<__half2&>(word); }
__device__ inline std::uint32_t as_word(__half2 pair) {
  return reinterpret_cast<std::uint32_t&>(pair);
}
__device__ inline std::uint32_t to_word(float first, float second) {
  return as_word(__floats2half2_rn(first, second));
}
__device__ inline float2 to_floats(std::uint32_t word) { return __half22float2(as_halves(word)); }

// A tile of 16x16 as four of 8x8: top left, bottom left, top right, bottom right. In each, a lane
// has two neighbours in row lane / 4. A product comes out in this same form, ready for the next.
struct alignas(16) Fragment {
  std::uint32_t words[4];

  [[nodiscard]] __device__ static int row(int word, int lane = lane_index()) {
    return word % 2 * 8 + lane / 4;
  }
  [[nodiscard]] __device__ static int column(int word, int lane = lane_index()) {
    return word / 2 * 8 + lane % 4 * 2;
  }
};

// A tile as the second factor of a product, which takes eight rows at a time from adjacent
// registers.
struct RightFragment {
  struct Rows {
    std::uint32_t near;
    std::uint32_t far;
  };
  Rows top;
  Rows bottom;

  // The word of a Fragment that is this one's `word`.
  [[nodiscard]] __device__ static int word_of_fragment(int word) { return word % 2 * 2 + word / 2; }
};

// Each adds left * right' to a tile of 16x8.
__device__ inline void multiply_add(std::uint32_t& top, std::uint32_t& bottom, const Fragment& left,
                                    RightFragment::Rows right) {
  const std::uint32_t* a = left.words;
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3,%4,%5}, {%6,%7}, {%0,%1};"
#else
  asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3}, {%6}, {%0,%1};"
      "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0,%1}, {%4,%5}, {%7}, {%0,%1};"
#endif
      : "+r"(top), "+r"(bottom)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(right.near), "r"(right.far));
}

__device__ inline void multiply_add(float (&sums)[4], const Fragment& left,
                                    RightFragment::Rows right) {
  const std::uint32_t* a = left.words;
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
#else
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%8}, "
      "{%0,%1,%2,%3};"
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%6,%7}, {%9}, "
      "{%0,%1,%2,%3};"
#endif
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(right.near), "r"(right.far));
}

// sums += left * right'
__device__ inline void multiply_add(Fragment& sums, const Fragment& left,
                                    const RightFragment& right) {
  multiply_add(sums.words[0], sums.words[1], left, right.top);
  multiply_add(sums.words[2], sums.words[3], left, right.bottom);
}

// A matrix of [out][in] in global memory as whole fragments, so that a lane loads 16 bytes at once
// and a warp 512 in a row. The first-level cache serves the other warps.
struct PackedMatrix {
  const uint4* fragments;
  int out_tiles;

  [[nodiscard]] __device__ RightFragment load(int out_tile, int in_tile) const {
    const uint4 words =
        __ldca(fragments + (in_tile * out_tiles + out_tile) * kWarpSize + lane_index());
    return {{words.x, words.y}, {words.z, words.w}};
  }
};

// A warp's samples in shared memory. Each eight columns lie together, 16 bytes to a sample, so that
// any 8x8 of them fills the banks once.
struct Slab {
  static constexpr int kColumnBytes = kWarpSize * sizeof(__half);

  char* start;

  [[nodiscard]] __device__ Slab from_column(int column) const {
    return {start + column * kColumnBytes};
  }

  template <typename T>
  [[nodiscard]] __device__ T& at(int sample, int column) const {
    return *reinterpret_cast<T*>(start + (column >> 3) * 8 * kColumnBytes + sample * 16 +
                                 (column & 7) * 2);
  }

  [[nodiscard]] __device__ Fragment load(int sample_tile, int column_tile) const {
    Fragment tile;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(tile.words[0]), "=r"(tile.words[1]), "=r"(tile.words[2]),
                   "=r"(tile.words[3])
                 : "r"(row_address(sample_tile, column_tile, lane_index() / 8))
                 : "memory");
    return tile;
  }

  // With a row for each column, as a Fragment or a RightFragment.
  template <typename Tile>
  [[nodiscard]] __device__ Tile load_transposed(int sample_tile, int column_tile) const {
    const int word = lane_index() / 8;
    const int quarter =
        std::is_same_v<Tile, Fragment> ? RightFragment::word_of_fragment(word) : word;
    std::uint32_t words[4];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(row_address(sample_tile, column_tile, quarter))
                 : "memory");
    return {words[0], words[1], words[2], words[3]};
  }

  __device__ void store(int sample_tile, int column_tile, const Fragment& tile) const {
#pragma unroll
    for (int word = 0; word < 4; ++word) {
      reinterpret_cast<std::uint32_t*>(&at<char>(
          sample_tile * kTile + word % 2 * 8, column_tile * kTile + word / 2 * 8))[lane_index()] =
          tile.words[word];
    }
  }

 private:
  // Eight lanes name the rows of each quarter.
  [[nodiscard]] __device__ unsigned row_address(int sample_tile, int column_tile,
                                                int quarter) const {
    return static_cast<unsigned>(__cvta_generic_to_shared(
               &at<char>(quarter % 2 * 8 + lane_index() % 8, quarter / 2 * 8))) +
           (sample_tile * 16 + column_tile * kColumnBytes) * kTile;
  }
};

// One layer's values or gradients for a warp's samples, in registers.
template <int kTiles>
struct Layer {
  Fragment tiles[kWarpTiles][kTiles] = {};

  // Calls `body(fragment, sample_tile, column_tile)`.
  template <typename Body>
  __device__ void for_each(Body body) {
#pragma unroll
    for (int s = 0; s < kWarpTiles; ++s) {
#pragma unroll
      for (int c = 0; c < kTiles; ++c) body(tiles[s][c], s, c);
    }
  }

  __device__ void store(Slab slab) {
    for_each([&](const Fragment& tile, int s, int c) { slab.store(s, c, tile); });
  }

  // The slab's first `in_tiles` times the matrix.
  __device__ static Layer product(Slab slab, int in_tiles, const uint4* matrix) {
    Layer result;
#pragma unroll 2
    for (int k = 0; k < in_tiles; ++k) {
      result.add(slab.load(0, k), slab.load(1, k), {matrix, kTiles}, 0, k);
    }
    return result;
  }

  // This layer times kOutTiles of the matrix's outputs.
  template <int kOutTiles>
  [[nodiscard]] __device__ Layer<kOutTiles> times(PackedMatrix matrix,
                                                  int first_out_tile = 0) const {
    Layer<kOutTiles> result;
#pragma unroll
    for (int k = 0; k < kTiles; ++k)
      result.add(tiles[0][k], tiles[1][k], matrix, first_out_tile, k);
    return result;
  }

  __device__ void add(const Fragment& first_samples, const Fragment& second_samples,
                      PackedMatrix matrix, int first_out_tile, int in_tile) {
#pragma unroll
    for (int c = 0; c < kTiles; ++c) {
      const RightFragment weights = matrix.load(first_out_tile + c, in_tile);
      multiply_add(tiles[0][c], first_samples, weights);
      multiply_add(tiles[1][c], second_samples, weights);
    }
  }
};

}  // namespace limn
