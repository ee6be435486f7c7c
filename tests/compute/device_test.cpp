#include "compute/block_layout.h"
#include "support/support.h"

namespace limn::test {

DEVICE_TEST("a buffer starts at zero and keeps what it is given") {
  Buffer<int> buffer(device, 3);
  CHECK(buffer.download() == std::vector{0, 0, 0});
  buffer.upload(std::vector{4, 5});
  CHECK(buffer.download() == std::vector{4, 5, 0});
  CHECK_ERROR(buffer.upload(std::vector{1, 2, 3, 4}), "do not fit");
}

DEVICE_TEST("blocks hold each pixel at its index, and zeros past the edge") {
  const Shape shape{13, 6, 3};
  const std::vector<float> picture = Dice(1).uniforms(shape.values(), 1, 2);
  for (const int log2_height : {0, 2}) {
    const BlockLayout layout = BlockLayout::padded(shape, 2, log2_height, 16, 8);
    std::vector<float> expected(layout.size());
    for (int i = 0; i < shape.values(); ++i) {
      expected.at(layout.index(i / 3 % 13, i / 3 / 13) + i % 3 * layout.block_pixels()) =
          picture[i];
    }
    Buffer<float> blocks(device);
    to_blocks(device, Buffer<float>(device, picture).data(), 3, layout, blocks);
    CHECK(blocks.download() == expected);
  }
}

GPU_TEST("a full GPU says so, and works afterwards") {
  const auto gpu = open_gpu();
  CHECK_ERROR(Buffer<char>(*gpu, std::size_t{1} << 44), "the GPU's memory is full");
  CHECK(Buffer<int>(*gpu, std::vector{7}).download() == std::vector{7});
  CHECK_ERROR(open_device("cuda:999"), "there is no cuda:999");
}

TEST_CASE("an unknown device is refused with the choices") {
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda:1x", ""})
    CHECK_ERROR(open_device(name), "choose from auto, cpu");
}

GPU_TEST("released memory serves again, and is zero in a new buffer") {
  const auto gpu = open_gpu();
  const float* first = Buffer(*gpu, std::vector<float>(1000, 7)).data();
  const Buffer<float> second(*gpu, 1000);
  CHECK(second.data() == first);
  CHECK(second.download() == std::vector<float>(1000));
}

}  // namespace limn::test
