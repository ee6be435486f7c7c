#include <png.h>

#include <cstring>

#include "core/error.h"
#include "io/codecs.h"

namespace limn {
namespace {

// libpng's error handler must not return. Its frames hold nothing that needs cleaning up, so an
// exception can pass through them.
[[noreturn]] void throw_read_error(png_structp /*png*/, png_const_charp message) {
  throw Error("the PNG is damaged (", message, "); copy or export it again");
}
[[noreturn]] void throw_write_error(png_structp /*png*/, png_const_charp message) {
  throw Error("cannot encode the PNG: ", message);
}
void ignore_warning(png_structp /*png*/, png_const_charp /*message*/) {}

Error truncated() { return Error("the PNG is truncated; copy or download it again"); }

void read_bytes(png_structp png, png_bytep to, std::size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) throw truncated();
  std::memcpy(to, rest.data(), count);
  rest.remove_prefix(count);
}

void append_bytes(png_structp png, png_bytep from, std::size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(from, from + count);
}

struct Reader {
  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_read_error, ignore_warning);
  png_infop info = png_create_info_struct(png);
  ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }
};

struct Writer {
  png_structp png =
      png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_write_error, ignore_warning);
  png_infop info = png_create_info_struct(png);
  ~Writer() { png_destroy_write_struct(&png, &info); }
};

std::vector<png_bytep> rows_of(std::vector<std::uint8_t>& samples, int height) {
  std::vector<png_bytep> rows(height);
  for (std::size_t y = 0; y < rows.size(); ++y) rows[y] = &samples[y * (samples.size() / height)];
  return rows;
}

}  // namespace

Image decode_png(std::string_view bytes) {
  const Reader reader;
  const auto [png, info] = std::pair(reader.png, reader.info);
  std::string_view rest = bytes;
  png_set_read_fn(png, &rest, read_bytes);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_read_info(png, info);
  check_picture_size(png_get_image_width(png, info), png_get_image_height(png, info));
  constexpr std::size_t kBestDeflateRatio = 1032;
  if (png_get_rowbytes(png, info) * png_get_image_height(png, info) / kBestDeflateRatio >
      bytes.size()) {
    throw truncated();
  }
  png_set_expand(png);  // palettes, depths under 8 and tRNS
  png_set_interlace_handling(png);
  png_read_update_info(png, info);

  const Shape shape{static_cast<int>(png_get_image_width(png, info)),
                    static_cast<int>(png_get_image_height(png, info)), png_get_channels(png, info)};
  std::vector<std::uint8_t> samples(png_get_rowbytes(png, info) * shape.height);
  png_read_image(png, rows_of(samples, shape.height).data());
  png_read_end(png, nullptr);
  return unpack_samples(samples, shape, png_get_bit_depth(png, info));
}

std::string encode_png(const Image& image) {
  constexpr int kColorTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                 PNG_COLOR_TYPE_RGB_ALPHA};
  const Writer writer;
  const auto [png, info] = std::pair(writer.png, writer.info);
  const int bit_depth = image.bit_depth == 8 ? 8 : 16;
  std::string bytes;
  png_set_write_fn(png, &bytes, append_bytes, [](png_structp /*png*/) {});
  png_set_user_limits(png, kMaxSide, kMaxSide);
  png_set_compression_level(png, 3);  // a third of the default's time, for a few percent in size
  png_set_IHDR(png, info, image.shape.width, image.shape.height, bit_depth,
               kColorTypes[image.shape.channels - 1], PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  std::vector<std::uint8_t> samples = pack_samples(image, bit_depth);
  png_write_image(png, rows_of(samples, image.shape.height).data());
  png_write_end(png, nullptr);
  return bytes;
}

}  // namespace limn
