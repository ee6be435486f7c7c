// The size of a picture, limn's limits on it, and the viewport through which it is drawn.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "core/portable.h"

namespace limn {

// The largest picture: pixels on a side, pixels in all, and channels in a pixel.
inline constexpr int kMaxSide = 1 << 20;
inline constexpr std::int64_t kMaxPixels = std::int64_t{1} << 29;
inline constexpr int kMaxChannels = 4;
// Channels of data may be this many, for a model with ModelKind::fits_many_channels.
inline constexpr int kMaxDataChannels = 16;

// A picture's size. Its values are stored row by row from the top, with interleaved channels.
struct Shape {
  int width = 0;
  int height = 0;
  int channels = 0;

  // The number of pixels.
  [[nodiscard]] LIMN_HOST_DEVICE std::int64_t pixels() const {
    return std::int64_t{width} * height;
  }
  // The number of values, counting every channel of every pixel.
  [[nodiscard]] LIMN_HOST_DEVICE std::int64_t values() const { return pixels() * channels; }
  // The index of the first channel of the pixel in column `x` and row `y`.
  [[nodiscard]] LIMN_HOST_DEVICE std::int64_t index(int x, int y) const {
    return (std::int64_t{y} * width + x) * channels;
  }
  bool operator==(const Shape&) const = default;
};

// Describes a shape for a message, as in "768x512, 3 channels".
std::string to_string(const Shape& shape);

// Throws Error if a picture of this many pixels is empty, or exceeds kMaxSide or kMaxPixels. The
// sides are doubles so that a caller can check a size before narrowing it to an int.
void check_picture_size(double width, double height);

// A grid of output pixels laid over a picture, for drawing a part of it or drawing it at another
// size. The picture's pixel (i, j) covers [i, i + 1) x [j, j + 1).
struct Viewport {
  int width = 0;
  int height = 0;
  double left = 0;  // the grid's top left corner, in the picture's pixels
  double top = 0;
  double zoom_x = 1;  // output pixels for each pixel of the picture
  double zoom_y = 1;

  // The viewport that shows the whole picture at its own size.
  static Viewport whole(const Shape& shape) { return {shape.width, shape.height}; }
  bool operator==(const Viewport&) const = default;
};

// Turns a channel count from 1 to kMaxChannels into a compile-time constant. It returns
// `body(std::integral_constant<int, channels>{})`.
template <typename Body>
decltype(auto) with_channels(int channels, Body&& body) {
  switch (channels) {
    case 1: return body(std::integral_constant<int, 1>{});
    case 2: return body(std::integral_constant<int, 2>{});
    case 3: return body(std::integral_constant<int, 3>{});
    default: return body(std::integral_constant<int, 4>{});
  }
}

}  // namespace limn
