#pragma once

#include <cstdint>

#include "core/portable.h"

namespace limn {

// Some whole tiles of a grid of pixels, whose centres are a field's two inputs.
struct PixelTiles {
  // The GPU's, which its fused kernel relies on: a warp takes a row.
  static constexpr int kLog2GpuWidth = 5;
  static constexpr int kLog2GpuHeight = 3;

  struct Axis {
    int pixels;
    int log2_tile;
    float first;  // the input at pixel 0
    float step;

    [[nodiscard]] LIMN_HOST_DEVICE int tiles() const { return ((pixels - 1) >> log2_tile) + 1; }
    // A tile's overhang repeats the last pixel.
    [[nodiscard]] LIMN_HOST_DEVICE float input(int pixel) const {
      return exact_multiply_add(static_cast<float>(min(pixel, pixels - 1)), step, first);
    }
  };

  struct Corner {
    int left;
    int top;
  };

  Axis x;
  Axis y;
  // The k-th tile is number (first + k) * stride, modulo total().
  int count = 0;
  int first = 0;
  int stride = 1;

  [[nodiscard]] LIMN_HOST_DEVICE int total() const { return x.tiles() * y.tiles(); }
  [[nodiscard]] LIMN_HOST_DEVICE int log2_tile_pixels() const { return x.log2_tile + y.log2_tile; }
  [[nodiscard]] std::int64_t samples() const { return std::int64_t{count} << log2_tile_pixels(); }

  [[nodiscard]] LIMN_HOST_DEVICE Corner corner(int k) const {
    const auto tile = static_cast<int>(
        stride == 1 && first == 0 ? k : (std::int64_t{first} + k) * stride % total());
    return {tile % x.tiles() << x.log2_tile, tile / x.tiles() << y.log2_tile};
  }
  // A pixel's number in the picture, or -1 in the overhang.
  [[nodiscard]] LIMN_HOST_DEVICE int place(int column, int row) const {
    return column < x.pixels && row < y.pixels ? row * x.pixels + column : -1;
  }
};

}  // namespace limn
