// Finds the boxes that touch a tile.
//
// Each box is filed once, under its top left corner, in the finest of a stack of grids whose cells
// are at least half its size. A tile then looks through a few cells of each grid. Memory is fixed
// by the number of boxes and pixels, so nothing overflows and the host never waits for a count.
#pragma once

#include <span>

#include "compute/buffer.h"
#include "models/box.h"

namespace limn {

struct BoxGridShape {
  static constexpr int kFinestLog2Cell = 3;

  int width = 0;
  int height = 0;

  [[nodiscard]] LIMN_HOST_DEVICE int across(int log2_cell) const {
    return ((width - 1) >> log2_cell) + 1;
  }
  [[nodiscard]] LIMN_HOST_DEVICE int cells(int log2_cell) const {
    return across(log2_cell) * (((height - 1) >> log2_cell) + 1);
  }
  [[nodiscard]] LIMN_HOST_DEVICE static int largest_box(int log2_cell) { return 2 << log2_cell; }

  // Cell 0 holds the empty boxes. The others must lie within the picture.
  [[nodiscard]] LIMN_HOST_DEVICE int cell_of(const Box& box) const {
    if (box.empty()) return 0;
    int first = 1;
    int log2_cell = kFinestLog2Cell;
    while (max(box.width(), box.height()) > largest_box(log2_cell)) first += cells(log2_cell++);
    return first + (box.top >> log2_cell) * across(log2_cell) + (box.left >> log2_cell);
  }

  [[nodiscard]] int all_cells() const {
    // The coarsest grid is that of a box the size of the picture, and has at most 2x2 cells.
    return cell_of({0, 0, width - 1, height - 1}) + 4;
  }
};

// The pointers are into the device's memory.
struct BoxGridView {
  BoxGridShape shape;
  const int* starts;   // of each cell in the two arrays below
  const Box* boxes;    // sorted by cell
  const int* indices;  // their original places

  // Calls `body(begin, end)` with ranges of the sorted boxes that hold all that touch `tile`.
  template <typename Body>
  LIMN_HOST_DEVICE void for_each_range(const Box& tile, Body&& body) const {
    const int right = min(tile.right, shape.width - 1);
    const int bottom = min(tile.bottom, shape.height - 1);
    int first = 1;
    for (int log2_cell = BoxGridShape::kFinestLog2Cell;; first += shape.cells(log2_cell++)) {
      const int reach = BoxGridShape::largest_box(log2_cell) - 1;
      const int left = max(tile.left - reach, 0);
      for (int row = max(tile.top - reach, 0) >> log2_cell; row <= bottom >> log2_cell; ++row) {
        const int* cells = starts + first + row * shape.across(log2_cell);
        body(cells[left >> log2_cell], cells[(right >> log2_cell) + 1]);
      }
      if (reach + 1 >= max(shape.width, shape.height)) return;
    }
  }
};

class BoxGrid {
 public:
  explicit BoxGrid(Device& device);

  // On the CPU, boxes of one cell keep their order. The view lasts until the next call.
  BoxGridView build(BoxGridShape shape, std::span<const Box> boxes);

 private:
  void sort_on_cpu(BoxGridShape shape, std::span<const Box> boxes);
  void sort_on_gpu(BoxGridShape shape, std::span<const Box> boxes);

  Device& device_;
  Buffer<int> starts_;
  Buffer<int> ranks_;  // of each box within its cell
  Buffer<Box> sorted_;
  Buffer<int> indices_;
  Buffer<char> scan_space_;
};

}  // namespace limn
