// Decides which axes of an array are slices, rows, columns and channels.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "limn/domain.h"

namespace limn {

// Throws UsageError unless `order` is empty, or names x and y, and at most z and c besides, once
// each. `flag` is how the user gives an order, such as "--axes " or "axes=".
void require_axis_order(std::string_view order, std::string_view flag = "--axes ");

// The meaning of each axis of an array.
struct ArrayAxes {
  Extents sides;
  // A letter for each axis. Each of y, x and c occurs at most once. Every other axis is a z, of
  // which a picture takes index 0. A volume takes all of its `slice_axis`.
  std::string letters;
  // What was assumed and how to change it, or empty if the shape leaves no doubt.
  std::string note = {};
  int slice_axis = -1;  // the axis of a volume's slices, or -1 for a picture

  // Names the axes by `order`, which may leave out axes of length 1. With no order it goes by the
  // shape, as docs/formats.md describes. Throws Error if the shape is ambiguous, does not match the
  // order, or has too many channels.
  static ArrayAxes of(const Extents& sides, std::string_view order = {},
                      std::string_view flag = "--axes ");

  // The product of the lengths of the axes with that letter, which is 1 if there are none.
  [[nodiscard]] double length(char letter) const;
  // The number of pictures or volumes that the array holds.
  [[nodiscard]] int frames() const;
  // The size of one of those. Its kind of channels is the usual one.
  [[nodiscard]] Domain domain() const;

  // Returns the first picture's or volume's values, in an Image's order. `read(i)` gives element
  // `i` of the array as it lies in memory, and is called with rising `i`. `by_columns` is Fortran's
  // order.
  template <typename Read>
  [[nodiscard]] std::vector<float> gather(Read read, bool by_columns = false) const {
    const auto [first, second, third, last] = walk(by_columns);
    std::vector<float> values(first.count * second.count * third.count * last.count);
    for (std::int64_t i = 0; i < first.count; ++i) {
      for (std::int64_t j = 0; j < second.count; ++j) {
        for (std::int64_t k = 0; k < third.count; ++k) {
          const std::int64_t from = i * first.from + j * second.from + k * third.from;
          float* to = &values[i * first.to + j * second.to + k * third.to];
          for (std::int64_t l = 0; l < last.count; ++l)
            to[l * last.to] = read(from + l * last.from);
        }
      }
    }
    return values;
  }

 private:
  // One of the picture's axes, with its strides in the array and in the picture.
  struct Stride {
    std::int64_t count;
    std::int64_t from;
    std::int64_t to;
  };
  // The result's four axes, from the slowest in the array to the fastest.
  [[nodiscard]] std::array<Stride, 4> walk(bool by_columns) const;
};

}  // namespace limn
