#include "models/box_grid.h"

#include <algorithm>

#include "support/support.h"

namespace limn::test {

DEVICE_TEST("a tile finds each box that touches it exactly once") {
  Dice dice(1);
  BoxGrid grid(device);
  for (int round = 0; round < 30; ++round) {
    const BoxGridShape shape{dice.between(1, 300), dice.between(1, 200)};
    std::vector<Box> boxes(dice.between(0, 200));
    for (Box& box : boxes) {
      const int side = 1 << dice.between(0, 9);
      box = {dice.between(-9, shape.width), dice.between(-9, shape.height), 0, 0};
      box.right = box.left + dice.between(-1, side);
      box.bottom = box.top + dice.between(-1, side);
      box = box.within({0, 0, shape.width - 1, shape.height - 1});
    }
    const Buffer<Box> on_device(device, boxes);
    const BoxGridView built = grid.build(shape, on_device.span());
    const auto starts =
        download<int>(device, {built.starts, static_cast<std::size_t>(shape.all_cells() + 1)});
    const auto indices = download<int>(device, {built.indices, boxes.size()});
    const BoxGridView view{shape, starts.data(), nullptr, nullptr};

    const GpuTiling tiles(shape.width, shape.height);
    int mistakes = 0;
    for (int tile = 0; tile < tiles.count(); ++tile) {
      std::vector<int> seen(boxes.size());
      view.for_each_range(tiles.box(tile), [&](int begin, int end) {
        for (int place = begin; place < end; ++place) ++seen.at(indices.at(place));
      });
      for (std::size_t i = 0; i < boxes.size(); ++i) {
        if (!boxes[i].within(tiles.box(tile)).empty() && seen[i] != 1) ++mistakes;
      }
    }
    CHECK(mistakes == 0);
  }
}

}  // namespace limn::test
