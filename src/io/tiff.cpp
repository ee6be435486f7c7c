#include <tiffio.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "core/error.h"
#include "io/codecs.h"
#include "io/files.h"

namespace limn {
namespace {

// A TIFF file in memory.
class Tiff {
 public:
  Tiff(std::string_view bytes, const char* mode) : bytes_(bytes) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, nullptr);
    file_.reset(TIFFClientOpenExt(
        "", mode, this, read, write, seek, [](thandle_t) { return 0; },
        [](thandle_t self) -> toff_t { return of(self).bytes_.size(); }, nullptr, nullptr,
        options.get()));
    require(file_ != nullptr);
  }
  Tiff(const Tiff&) = delete;
  Tiff& operator=(const Tiff&) = delete;

  [[nodiscard]] TIFF* get() const { return file_.get(); }
  void require(bool worked) const {
    if (!worked) throw Error("the TIFF is damaged or of an unusual kind (", error_, ")");
  }
  template <typename T>
  [[nodiscard]] T field(ttag_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }
  std::string finish() {
    require(TIFFFlush(get()) == 1);
    file_.reset();
    return std::move(bytes_);
  }

 private:
  static Tiff& of(thandle_t self) { return *static_cast<Tiff*>(self); }

  static int keep_message(TIFF* /*file*/, void* kept, const char* /*module*/, const char* format,
                          va_list arguments) {
    char text[200];
    std::vsnprintf(text, sizeof(text), format, arguments);
    if (kept != nullptr) *static_cast<std::string*>(kept) = text;
    return 1;
  }
  static tmsize_t read(thandle_t self, void* to, tmsize_t size) {
    Tiff& tiff = of(self);
    if (tiff.position_ > tiff.bytes_.size()) return 0;
    const std::size_t count = tiff.bytes_.copy(static_cast<char*>(to), size, tiff.position_);
    tiff.position_ += count;
    return static_cast<tmsize_t>(count);
  }
  static tmsize_t write(thandle_t self, void* from, tmsize_t size) {
    Tiff& tiff = of(self);
    tiff.bytes_.resize(std::max<std::size_t>(tiff.bytes_.size(), tiff.position_ + size));
    std::memcpy(&tiff.bytes_[tiff.position_], from, size);
    tiff.position_ += size;
    return size;
  }
  static toff_t seek(thandle_t self, toff_t offset, int whence) {
    Tiff& tiff = of(self);
    return tiff.position_ = offset + (whence == SEEK_CUR   ? tiff.position_
                                      : whence == SEEK_END ? tiff.bytes_.size()
                                                           : 0);
  }

  std::string bytes_;
  toff_t position_ = 0;
  std::string error_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> file_{nullptr, TIFFClose};
};

// Strips are read as tiles that span the width.
void read_samples(const Tiff& tiff, SampleReader read, int sample_bytes, Image& image) {
  const Shape shape = image.shape;
  const bool is_tiled = TIFFIsTiled(tiff.get()) != 0;
  const std::int64_t width = is_tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : shape.width;
  const std::int64_t height =
      is_tiled
          ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
          : std::min<std::int64_t>(tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), shape.height);
  check_picture_size(static_cast<double>(width), static_cast<double>(height));
  const int together =
      tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? 1 : shape.channels;
  std::vector<char> block(width * height * together * sample_bytes);
  const float levels = std::max(image.levels(), 1.0F);
  std::uint32_t number = 0;
  for (int first = 0; first < shape.channels; first += together) {
    for (std::int64_t top = 0; top < shape.height; top += height) {
      for (std::int64_t left = 0; left < shape.width; left += width) {
        tiff.require((is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
                         tiff.get(), number++, block.data(), std::ssize(block)) > 0);
        for (std::int64_t y = 0; y < std::min(height, shape.height - top); ++y) {
          float* row =
              &image.values[shape.index(static_cast<int>(left), static_cast<int>(top + y)) + first];
          for (std::int64_t i = 0; i < std::min(width, shape.width - left) * together; ++i) {
            row[i * (shape.channels / together)] =
                read(&block[(y * width * together + i) * sample_bytes]) / levels;
          }
        }
      }
    }
  }
}

// Palettes, single bits, YCbCr and the like, as libtiff shows them.
Image read_as_rgb(const Tiff& tiff, Shape shape) {
  std::vector<std::uint32_t> pixels(shape.pixels());
  tiff.require(TIFFReadRGBAImageOriented(tiff.get(), shape.width, shape.height, pixels.data(),
                                         ORIENTATION_TOPLEFT, 1) == 1);
  Image image{shape, 8, {}};
  for (const std::uint32_t pixel : pixels) {
    for (int c = 0; c < shape.channels; ++c)
      image.values.push_back(static_cast<float>(pixel >> 8 * c & 255) / 255);
  }
  return image;
}

}  // namespace

Image decode_tiff(std::string_view bytes) {
  const Tiff tiff(bytes, "rm");
  const auto width = tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
  const auto height = tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  check_picture_size(width, height);
  const int channels = tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const int bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const int format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const int photometric = tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
  const char kind = format == SAMPLEFORMAT_IEEEFP ? 'f' : format == SAMPLEFORMAT_INT ? 'i' : 'u';
  const SampleReader read =
      bits % 8 == 0 && format <= SAMPLEFORMAT_VOID ? sample_reader(kind, bits / 8) : nullptr;
  Shape shape{static_cast<int>(width), static_cast<int>(height), channels};
  if (read == nullptr || channels < 1 || channels > kMaxChannels ||
      (photometric != PHOTOMETRIC_MINISBLACK && photometric != PHOTOMETRIC_RGB)) {
    shape.channels = photometric <= PHOTOMETRIC_MINISBLACK ? 1 : 3;
    return read_as_rgb(tiff, shape);
  }
  Image image{shape, kind == 'u' && bits <= 16 ? bits : 32, std::vector<float>(shape.values())};
  read_samples(tiff, read, bits / 8, image);
  return image;
}

std::string encode_tiff(const Image& image) {
  const Shape shape = image.shape;
  std::string samples(bytes_of<float>(image.values));
  if (image.bit_depth < 32) samples = bytes_of<std::uint8_t>(pack_samples(image, image.bit_depth));
  if (image.bit_depth == 16)
    TIFFSwabArrayOfShort(reinterpret_cast<std::uint16_t*>(samples.data()), shape.values());
  Tiff tiff({}, samples.size() < 1U << 31 ? "w" : "w8");
  for (const auto& [tag, value] : std::initializer_list<std::pair<ttag_t, int>>{
           {TIFFTAG_IMAGEWIDTH, shape.width},
           {TIFFTAG_IMAGELENGTH, shape.height},
           {TIFFTAG_ROWSPERSTRIP, shape.height},
           {TIFFTAG_SAMPLESPERPIXEL, shape.channels},
           {TIFFTAG_BITSPERSAMPLE, image.bit_depth},
           {TIFFTAG_SAMPLEFORMAT, image.bit_depth == 32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT},
           {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
           {TIFFTAG_PHOTOMETRIC, shape.channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB}}) {
    tiff.require(TIFFSetField(tiff.get(), tag, value) == 1);
  }
  const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
  if (has_alpha(shape)) TIFFSetField(tiff.get(), TIFFTAG_EXTRASAMPLES, 1, &alpha);
  tiff.require(TIFFWriteEncodedStrip(tiff.get(), 0, samples.data(), std::ssize(samples)) > 0);
  return tiff.finish();
}

}  // namespace limn
