// Matrix products on the tensor cores in float16, for the 32 samples of one warp.
//
// A tensor core's mma instruction works on small tiles whose elements are spread over the registers
// of a warp's lanes. A lane's part of a tile is called a fragment, and NVIDIA's PTX manual gives
// the layouts. Throughout, a "word" is 32 bits that hold two float16 values.
#pragma once

#include <cuda_fp16.h>

#include "compute/launch.cuh"

namespace limn {

inline constexpr int kTile = 16;                      // the side of a tile
inline constexpr int kWarpTiles = kWarpSize / kTile;  // the tiles that a warp's samples fill

__device__ inline __half2 as_half2(std::uint32_t word) { return reinterpret_cast<__half2&>(word); }
__device__ inline std::uint32_t as_word(__half2 pair) {
  return reinterpret_cast<std::uint32_t&>(pair);
}
__device__ inline std::uint32_t to_word(float first, float second) {
  return as_word(__floats2half2_rn(first, second));
}
__device__ inline float2 to_floats(std::uint32_t word) { return __half22float2(as_half2(word)); }

// One lane's part of a 16x16 tile. Its words belong to the four 8x8 quarters: top left, bottom
// left, top right and bottom right. In each quarter, a lane holds two adjacent elements of row lane
// / 4. A product comes out in this same layout, so it can be the next product's left factor without
// leaving the registers.
struct alignas(16) Fragment {
  std::uint32_t words[4];

  // The row and the column in the tile of a word's first element.
  [[nodiscard]] __device__ static int row(int word, int lane = lane_index()) {
    return word % 2 * 8 + lane / 4;
  }
  [[nodiscard]] __device__ static int column(int word, int lane = lane_index()) {
    return word / 2 * 8 + lane % 4 * 2;
  }
};

// One lane's part of a tile that is the right factor of a product. It has a Fragment's words in
// another order, because the instruction takes eight rows at a time from adjacent registers.
struct RightFragment {
  struct Rows {
    std::uint32_t near;  // from columns 0 to 7
    std::uint32_t far;   // from columns 8 to 15
  };
  Rows top;
  Rows bottom;

  // The index in a Fragment of the word that has index `word` here.
  [[nodiscard]] __device__ static int word_of_fragment(int word) { return word % 2 * 2 + word / 2; }
};

// Adds left * right^T to a 16x8 tile of float16 sums. Before sm_80 this takes two instructions.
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

// Does the same with float32 sums.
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

// Adds left * right^T to a whole 16x16 tile of float16 sums.
__device__ inline void multiply_add(Fragment& sums, const Fragment& left,
                                    const RightFragment& right) {
  multiply_add(sums.words[0], sums.words[1], left, right.top);
  multiply_add(sums.words[2], sums.words[3], left, right.bottom);
}

// A weight matrix of [out][in] in global memory, stored as whole fragments. So a lane loads 16
// bytes at once, and a warp loads 512 consecutive bytes. Once one warp has read a tile, the L1
// cache serves the others.
struct PackedMatrix {
  const uint4* fragments;
  int out_tiles;

  [[nodiscard]] __device__ RightFragment load(int out_tile, int in_tile) const {
    const uint4 words =
        __ldca(fragments + (in_tile * out_tiles + out_tile) * kWarpSize + lane_index());
    return {{words.x, words.y}, {words.z, words.w}};
  }
};

// One warp's part of shared memory: a float16 matrix with a row for each of its 32 samples. Each
// group of eight columns is stored together, with 16 bytes for each sample. So any 8x8 quarter of a
// tile covers each bank once, and loads without bank conflicts.
struct Slab {
  static constexpr int kColumnBytes = kWarpSize * sizeof(__half);

  char* start;

  // The part from `column` on, which must be a multiple of 8.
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

  // Loads a tile with a row for each column of the slab, as a Fragment or a RightFragment.
  template <typename Tile>
  [[nodiscard]] __device__ Tile load_transposed(int sample_tile, int column_tile) const {
    const int number = lane_index() / 8;
    const int quarter =
        std::is_same_v<Tile, Fragment> ? RightFragment::word_of_fragment(number) : number;
    std::uint32_t words[4];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(row_address(sample_tile, column_tile, quarter))
                 : "memory");
    return {words[0], words[1], words[2], words[3]};
  }

  // One word of this lane's Fragment of a tile. Unlike load(), it also works in global memory.
  [[nodiscard]] __device__ std::uint32_t& word(int sample_tile, int column_tile, int number) const {
    return reinterpret_cast<std::uint32_t*>(&at<char>(
        sample_tile * kTile + number % 2 * 8, column_tile * kTile + number / 2 * 8))[lane_index()];
  }

  __device__ void store(int sample_tile, int column_tile, const Fragment& tile) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) word(sample_tile, column_tile, i) = tile.words[i];
  }

 private:
  // The address that this lane passes to ldmatrix, for which eight lanes name the rows of each
  // quarter.
  [[nodiscard]] __device__ unsigned row_address(int sample_tile, int column_tile,
                                                int quarter) const {
    return static_cast<unsigned>(__cvta_generic_to_shared(
               &at<char>(quarter % 2 * 8 + lane_index() % 8, quarter / 2 * 8))) +
           (sample_tile * 16 + column_tile * kColumnBytes) * kTile;
  }
};

// One layer's activations or gradients for a warp's samples, in registers. It is kTiles tiles wide.
template <int kTiles>
struct Layer {
  Fragment tiles[kWarpTiles][kTiles] = {};

  // Calls `body(fragment, sample_tile, column_tile)` for each tile.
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

  // Applies a packed weight matrix to the first `in_tiles` tiles of the slab's columns.
  __device__ static Layer product(Slab slab, int in_tiles, const uint4* matrix) {
    Layer result;
#pragma unroll 2
    for (int k = 0; k < in_tiles; ++k) {
      result.add(slab.load(0, k), slab.load(1, k), {matrix, kTiles}, 0, k);
    }
    return result;
  }

  // Applies a weight matrix to this layer, and returns kOutTiles tiles of its outputs.
  template <int kOutTiles>
  [[nodiscard]] __device__ Layer<kOutTiles> times(PackedMatrix matrix,
                                                  int first_out_tile = 0) const {
    Layer<kOutTiles> result;
#pragma unroll
    for (int k = 0; k < kTiles; ++k)
      result.add(tiles[0][k], tiles[1][k], matrix, first_out_tile, k);
    return result;
  }

  // Adds the contribution of one tile of inputs. Each tile of weights is loaded once, and serves
  // both tiles of samples.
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
