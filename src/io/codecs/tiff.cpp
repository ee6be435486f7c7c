// Reads TIFF and BigTIFF, through libtiff. tiff_pages.cpp decides which directories are read.
#include "io/codecs/tiff_file.h"
#include "io/codecs/tiff_pages.h"

namespace limn {
namespace {

// Many cameras' raw files are TIFFs whose first picture is a small preview. Fitting that would
// mislead.
bool is_camera_raw(const Tiff& tiff) {
  const int photometric = tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
  constexpr int kLinearRaw = 34892;
  std::uint16_t count = 0;
  void* list = nullptr;
  return photometric == PHOTOMETRIC_CFA || photometric == kLinearRaw ||
         TIFFGetField(tiff.get(), TIFFTAG_DNGVERSION, &list) == 1 ||
         ((tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0 &&
          TIFFGetField(tiff.get(), TIFFTAG_SUBIFD, &count, &list) == 1);
}

// A lower bound on the file's size. It must reach the end of its last strip or tile, and hold
// `sample_bytes` at the best plausible compression.
double min_bytes_of(const Tiff& tiff, double sample_bytes) {
  const int compression = tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION);
  const bool is_plain = compression == COMPRESSION_NONE;
  const bool is_common = compression == COMPRESSION_PACKBITS || compression == COMPRESSION_LZW ||
                         compression == COMPRESSION_DEFLATE ||
                         compression == COMPRESSION_ADOBE_DEFLATE;
  // Even uncompressed samples may take half the room, if chroma is subsampled.
  double min_bytes = sample_bytes / (is_plain ? 2 : is_common ? 4096 : 65536);
  const std::uint32_t blocks =
      (TIFFIsTiled(tiff.get()) != 0 ? TIFFNumberOfTiles : TIFFNumberOfStrips)(tiff.get());
  for (std::uint32_t block = 0; block < blocks; ++block) {
    min_bytes =
        std::max(min_bytes, static_cast<double>(TIFFGetStrileOffset(tiff.get(), block)) +
                                static_cast<double>(TIFFGetStrileByteCount(tiff.get(), block)));
  }
  return min_bytes;
}

// Reads every strip or tile into `image`. A strip is treated as a tile that spans the width.
// `sample(row, i)` returns value number `i` of one of a tile's rows.
template <typename Sample>
void read_samples(const Tiff& tiff, int bits, Sample sample, Image& image) {
  const Shape shape = image.shape;
  const bool is_tiled = TIFFIsTiled(tiff.get()) != 0;
  const std::int64_t width = is_tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : shape.width;
  const std::int64_t height =
      is_tiled
          ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
          : std::min<std::int64_t>(tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), shape.height);
  check_picture_size(static_cast<double>(width), static_cast<double>(height));
  if (width * height > std::max<std::int64_t>(4 * shape.pixels(), 1 << 22))
    throw damaged("TIFF", "its tiles dwarf it");
  // Even a plane of its own holds both parts of a complex sample.
  const bool has_planes = tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const int interleaved =
      shape.channels / (has_planes ? tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) : 1);
  const std::int64_t row_bytes = divide_up(width * interleaved * bits, 8);
  // A bit-packed sample is read as three bytes, so the last needs two spare ones.
  std::vector<char> block(height * row_bytes + 2);
  std::uint32_t number = 0;
  for (int first = 0; first < shape.channels; first += interleaved) {
    for (std::int64_t top = 0; top < shape.height; top += height) {
      for (std::int64_t left = 0; left < shape.width; left += width) {
        tiff.require((is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
                         tiff.get(), number++, block.data(), height * row_bytes) > 0);
        for (std::int64_t y = 0; y < std::min(height, shape.height - top); ++y) {
          float* row =
              &image.values[shape.index(static_cast<int>(left), static_cast<int>(top + y)) + first];
          for (std::int64_t i = 0; i < std::min(width, shape.width - left) * interleaved; ++i) {
            row[i * (shape.channels / interleaved)] = sample(&block[y * row_bytes], i);
          }
        }
      }
    }
  }
}

// The meaning that the ExtraSamples tag gives to a pixel's last sample.
int last_extra_sample(const Tiff& tiff) {
  std::uint16_t count = 0;
  const std::uint16_t* meanings = nullptr;
  TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &count, &meanings);
  return count > 0 ? meanings[count - 1] : EXTRASAMPLE_UNSPECIFIED;
}

// A grey or RGB file is colour if it has no further samples, or only one that is declared to be
// alpha. With any other further samples, such as a second stain or an infrared band, it is data.
ChannelKind tiff_channel_kind(const Tiff& tiff, int channels) {
  const int colors = tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_RGB ? 3 : 1;
  if (channels == colors || channels == 1) return ChannelKind::kColor;
  return channels == colors + 1 && last_extra_sample(tiff) != EXTRASAMPLE_UNSPECIFIED
             ? ChannelKind::kColorAlpha
             : ChannelKind::kData;
}

// How the current directory stores a pixel.
struct TiffSamples {
  int photometric;
  int count;  // the numbers in a pixel, of which a complex sample has two
  int bits;   // the size of each
  char kind;  // as for sample_reader()
  bool is_complex;

  static TiffSamples of(const Tiff& tiff) {
    const int format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const int parts = format >= SAMPLEFORMAT_COMPLEXINT ? 2 : 1;
    return {tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC),
            tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) * parts,
            tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) / parts,
            format == SAMPLEFORMAT_IEEEFP || format == SAMPLEFORMAT_COMPLEXIEEEFP ? 'f'
            : format == SAMPLEFORMAT_INT || format == SAMPLEFORMAT_COMPLEXINT     ? 'i'
                                                                                  : 'u',
            parts == 2};
  }

  [[nodiscard]] bool is_grey_or_rgb() const { return photometric <= PHOTOMETRIC_RGB; }
  // Whether the samples are codes from black to white, and not plain numbers.
  [[nodiscard]] bool are_codes() const { return kind == 'u' && bits <= 16; }
  // It is null for codes that do not fill whole bytes.
  [[nodiscard]] SampleReader reader() const {
    return bits % 8 == 0 ? sample_reader(kind, bits / 8) : nullptr;
  }
  // Whether libtiff's conversion to RGB must do the reading. That takes at most 8 bits of a palette
  // or of CMYK.
  [[nodiscard]] bool need_conversion() const {
    const bool is_deep = bits > 8 && are_codes() &&
                         ((photometric == PHOTOMETRIC_PALETTE && count == 1) ||
                          (photometric == PHOTOMETRIC_SEPARATED && count == 4));
    return !is_grey_or_rgb() && !is_deep;
  }
  [[nodiscard]] int channels() const { return is_grey_or_rgb() ? count : 3; }
  [[nodiscard]] int bit_depth() const {
    return need_conversion() ? 8 : !are_codes() ? 32 : bits <= 8 ? 8 : 16;
  }
  // The number that stands for 1.
  [[nodiscard]] float white() const {
    return are_codes() ? static_cast<float>((1 << bits) - 1) : 1;
  }

  void require_readable() const {
    if (is_grey_or_rgb() && count > (is_complex ? 2 : kMaxDataChannels)) {
      throw Error("the TIFF has ", is_complex ? concat(count / 2, " complex") : concat(count),
                  " channels, and limn fits up to ", is_complex ? 1 : kMaxDataChannels,
                  "; save some of them alone");
    }
    if (count < 1 || bits < 1) throw damaged("TIFF", "its pixels have no samples");
    if (!need_conversion() && reader() == nullptr && !are_codes())
      throw Error("the TIFF has numbers of ", bits, " bits; save it with 8, 16, 32 or 64");
  }
};

// Reads the samples as they are stored, with codes scaled to [0, 1].
Image read_numbers(const Tiff& tiff, Shape shape, const TiffSamples& samples) {
  shape.channels = samples.count;
  Image image{shape, samples.bit_depth(), std::vector<float>(shape.values())};
  const int bits = samples.bits;
  const float white = samples.white();
  const SampleReader read = samples.reader();
  const auto sample = [&](const char* row, std::int64_t i) {
    if (read != nullptr) return read(row + i * (bits / 8)) / white;
    const auto* bytes = reinterpret_cast<const unsigned char*>(row) + i * bits / 8;
    const int window = bytes[0] << 16 | bytes[1] << 8 | bytes[2];
    return static_cast<float>(window >> (24 - bits - i * bits % 8) & ((1 << bits) - 1)) / white;
  };
  read_samples(tiff, bits, sample, image);
  return image;
}

std::vector<float> colors_from_palette(const Tiff& tiff, const Image& indices, float last_index) {
  std::array<const std::uint16_t*, 3> palette{};
  tiff.require(
      TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, palette.data(), &palette[1], &palette[2]) == 1);
  std::vector<float> colors;
  colors.reserve(3 * indices.values.size());
  for (const float index : indices.values) {
    for (const std::uint16_t* primary : palette)
      colors.push_back(static_cast<float>(primary[std::lrint(index * last_index)]) / 65535);
  }
  return colors;
}

std::vector<float> colors_from_inks(const Image& inks) {
  std::vector<float> colors;
  colors.reserve(3 * inks.shape.pixels());
  for (auto pixel = inks.values.begin(); pixel != inks.values.end(); pixel += 4) {
    for (int c = 0; c < 3; ++c) colors.push_back((1 - pixel[c]) * (1 - pixel[3]));
  }
  return colors;
}

// Reads palettes, YCbCr, CMYK and the like through libtiff's conversion to 8-bit RGB.
std::vector<float> colors_from_libtiff(const Tiff& tiff, Shape shape) {
  if (char cause[1024]; TIFFRGBAImageOK(tiff.get(), cause) != 1)
    throw Error("limn cannot read this kind of TIFF (", cause, "); save it as RGB or grey");
  std::vector<std::uint32_t> pixels(shape.pixels());
  // Asking for the file's own orientation leaves the pixels as they are stored.
  tiff.require(TIFFReadRGBAImageOriented(tiff.get(), shape.width, shape.height, pixels.data(),
                                         tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION), 1) == 1);
  std::vector<float> colors;
  colors.reserve(shape.values());
  for (const std::uint32_t pixel : pixels) {
    for (int c = 0; c < 3; ++c) colors.push_back(static_cast<float>(pixel >> 8 * c & 255) / 255);
  }
  return colors;
}

// The values of the current directory, whose size and channels are `shape`.
std::vector<float> read_page(const Tiff& tiff, Shape shape) {
  const TiffSamples samples = TiffSamples::of(tiff);
  samples.require_readable();
  if (samples.channels() != shape.channels) throw damaged("TIFF", "its pages differ in kind");
  if (samples.need_conversion()) return colors_from_libtiff(tiff, shape);
  Image numbers = read_numbers(tiff, shape, samples);
  if (samples.photometric == PHOTOMETRIC_PALETTE)
    return colors_from_palette(tiff, numbers, samples.white());
  if (samples.photometric == PHOTOMETRIC_SEPARATED) return colors_from_inks(numbers);
  if (samples.photometric == PHOTOMETRIC_MINISWHITE && samples.are_codes()) {
    for (std::size_t i = 0; i < numbers.values.size(); i += shape.channels)
      numbers.values[i] = 1 - numbers.values[i];
  }
  return std::move(numbers.values);
}

// Gathers the first picture or volume of an array that is spread over pages of the shape `page`.
std::vector<float> read_array_of_pages(const Tiff& tiff, const TiffPages& pages, Shape page) {
  std::int64_t loaded = -1;
  std::vector<float> values;
  return pages.axes->gather([&](std::int64_t i) {
    if (const std::int64_t number = i / page.values(); number != loaded) {
      tiff.turn_to(pages.directories.at(loaded = number));
      values = read_page(tiff, page);
    }
    return values[i % page.values()];
  });
}

// Turns GDAL's marker for "no data" into NaN. In colour, a pixel is missing only if all its
// channels hold the marker, since a marker of 0 also occurs in every pure red.
void mark_missing(Image& image, const std::string& marker_text, float white) {
  const std::optional<double> marker = parse_number(trimmed(marker_text));
  if (!marker) return;
  // Programs round the lowest float differently when they write it as text.
  const auto is_marked = [&](float value) {
    return *marker < -1e38 ? value < -1e38F : value == static_cast<float>(*marker) / white;
  };
  const int together = image.domain().is_color() ? image.shape.channels : 1;
  for (auto first = image.values.begin(); first != image.values.end(); first += together) {
    if (!std::all_of(first, first + together, is_marked)) continue;
    std::fill_n(first, together, NAN);
    image.bit_depth = 32;
  }
}

std::string_view tiff_profile(const Tiff& tiff) {
  std::uint32_t size = 0;
  const char* profile = nullptr;
  TIFFGetField(tiff.get(), TIFFTAG_ICCPROFILE, &size, &profile);
  return {profile, size};
}

}  // namespace

Image decode_tiff(const Encoded& file) {
  const Tiff tiff(file.bytes, "rm");
  if (is_camera_raw(tiff)) throw unsupported("a camera's raw file");
  const TiffPages pages = TiffPages::of(tiff, file.axes);
  const TiffSamples samples = TiffSamples::of(tiff);
  samples.require_readable();
  const double width = tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
  const double height = tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  const double min_bytes = min_bytes_of(tiff, width * height * samples.count * samples.bits / 8);
  const std::optional<ArrayAxes>& axes = pages.axes;
  // A page of an array may be larger than the picture that is taken from it.
  const bool stacks_pages = !axes && file.stacks() && pages.directories.size() > 1;
  const Shape page =
      (axes || stacks_pages ? Encoded{.bytes = file.bytes, .only_describes = file.only_describes}
                            : file)
          .checked(width, height, samples.channels(), min_bytes, "TIFF");
  const auto count = static_cast<int>(pages.directories.size());
  const Domain pages_as_volume = Domain::of_slices(count, page, ChannelKind::kData);
  Image image = axes || stacks_pages ? file.checked(axes ? axes->domain() : pages_as_volume,
                                                    samples.bit_depth(), min_bytes, "TIFF")
                                     : Image{page, samples.bit_depth(), {}};
  image.frames = axes ? axes->frames() : stacks_pages ? 1 : count;
  if (image.slices > 0) image.placement = pages.placement;
  image.notes = pages.notes;
  image.channel_kind = samples.is_complex         ? ChannelKind::kComplex
                       : samples.is_grey_or_rgb() ? tiff_channel_kind(tiff, page.channels)
                                                  : ChannelKind::kColor;
  if (axes && image.shape.channels > 1) {
    image.channel_kind = ChannelKind::kData;
    if (!pages.are_stains) {
      image.channel_kind.reset();
      declare_array_channels(image);
    }
  }
  attach_profile(image, tiff_profile(tiff));
  const int orientation = tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION);
  const bool is_premultiplied = last_extra_sample(tiff) == EXTRASAMPLE_ASSOCALPHA;
  const std::string marker = tiff.text(TIFFTAG_GDAL_NODATA);

  if (!file.skips_pixels(image.shape) && !file.skips_pixels(page)) {
    image.values = axes ? read_array_of_pages(tiff, pages, page) : read_page(tiff, page);
    for (int number = 1; stacks_pages && number < count; ++number) {
      tiff.turn_to(pages.directories[number]);
      const std::vector<float> values = read_page(tiff, page);
      image.values.insert(image.values.end(), values.begin(), values.end());
    }
    mark_missing(image, marker, samples.white());
    if (is_premultiplied) accept_premultiplied(image);
    if (const auto line = pages.calibration; line && image.shape.channels == 1) {
      for (float& value : image.values) value = line->at(std::rint(value * samples.white()));
      image.bit_depth = 32;
    }
  }
  image = upright(as_saved(std::move(image)), orientation);
  return transposed_if_asked(std::move(image), axes ? "" : file.axes);
}

}  // namespace limn
