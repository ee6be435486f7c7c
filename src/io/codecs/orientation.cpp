// Reads and applies the EXIF orientation, which says how a camera was held.
#include <algorithm>

#include "io/codecs/codecs.h"

namespace limn {

// EXIF data is a TIFF directory with no picture, which libtiff will not open. So this walks the
// directory itself. Each entry has 12 bytes, with its tag first and its value at byte 8.
int exif_orientation(std::string_view exif) {
  if (exif.starts_with("Exif")) exif.remove_prefix(std::min<std::size_t>(6, exif.size()));
  const bool is_big_endian = exif.starts_with("MM");
  // Reads an unsigned number of `size` bytes, or 0 past the end.
  const auto number = [&](std::size_t at, std::size_t size) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < size && at + size <= exif.size(); ++i) {
      value =
          value << 8 | static_cast<unsigned char>(exif[at + (is_big_endian ? i : size - 1 - i)]);
    }
    return value;
  };
  constexpr std::size_t kOrientationTag = 0x112;
  const std::size_t directory = number(4, 4);
  for (std::size_t k = 0; k < number(directory, 2); ++k) {
    const std::size_t tag = directory + 2 + 12 * k;
    if (number(tag, 2) == kOrientationTag) return static_cast<int>(number(tag + 8, 2));
  }
  return 1;
}

Image upright(Image image, int orientation) {
  if (image.slices > 0 && orientation > 1 && orientation <= 8) {
    if (image.values.empty()) return image;
    const int slices = image.slices;
    return stack_frames(slices, [&](int z) { return upright(slice_of(image, z), orientation); });
  }
  if (orientation < 2 || orientation > 8) return image;
  const Shape stored = image.shape;
  const bool transposes = orientation >= 5;
  const bool flips_x = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool flips_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  if (transposes) std::swap(image.shape.width, image.shape.height);
  if (image.values.empty()) return image;
  std::vector<float> values(image.values.size());
  for (int y = 0; y < stored.height; ++y) {
    for (int x = 0; x < stored.width; ++x) {
      const int across = flips_x ? stored.width - 1 - x : x;
      const int down = flips_y ? stored.height - 1 - y : y;
      std::copy_n(
          &image.values[stored.index(x, y)], stored.channels,
          &values[transposes ? image.shape.index(down, across) : image.shape.index(across, down)]);
    }
  }
  image.values = std::move(values);
  return image;
}

Image transposed_if_asked(Image image, std::string_view axes) {
  constexpr int kTransposed = 5;
  return upright(std::move(image), axes.find('x') < axes.find('y') ? kTransposed : 1);
}

}  // namespace limn
