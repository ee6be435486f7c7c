// Writes TIFF and BigTIFF, through libtiff.
#include "io/codecs/tiff_file.h"
#include "limn/files.h"

namespace limn {

namespace {

// Writes one slice, whose samples are in the host's byte order.
void write_tiff_page(const Tiff& tiff, const Image& image, std::span<char> samples) {
  // Complex and data channels are stored as grey, followed by extra samples of no stated meaning.
  const Domain domain = image.domain();
  const Shape shape = domain.slice();
  const int colors = domain.is_color() ? domain.color_channels() : 1;
  for (const auto& [tag, value] : std::initializer_list<std::pair<ttag_t, int>>{
           {TIFFTAG_IMAGEWIDTH, shape.width},
           {TIFFTAG_IMAGELENGTH, shape.height},
           {TIFFTAG_ROWSPERSTRIP, shape.height},
           {TIFFTAG_SAMPLESPERPIXEL, shape.channels},
           {TIFFTAG_BITSPERSAMPLE, image.bit_depth},
           {TIFFTAG_SAMPLEFORMAT, image.bit_depth == 32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT},
           {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
           {TIFFTAG_PHOTOMETRIC, colors == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB}}) {
    tiff.require(TIFFSetField(tiff.get(), tag, value) == 1);
  }
  if (const int count = shape.channels - colors; count > 0) {
    const std::vector<std::uint16_t> meanings(
        count, domain.kind == ChannelKind::kPremultiplied ? EXTRASAMPLE_ASSOCALPHA
               : domain.has_alpha()                       ? EXTRASAMPLE_UNASSALPHA
                                                          : EXTRASAMPLE_UNSPECIFIED);
    tiff.require(TIFFSetField(tiff.get(), TIFFTAG_EXTRASAMPLES, count, meanings.data()) == 1);
  }
  if (const auto size = static_cast<std::uint32_t>(image.profile.size());
      size > 0 && domain.is_color()) {
    TIFFSetField(tiff.get(), TIFFTAG_ICCPROFILE, size, image.profile.data());
  }
  tiff.require(TIFFWriteEncodedStrip(tiff.get(), 0, samples.data(), std::ssize(samples)) > 0);
}

// ImageJ reads a voxel's sides from the resolution and from its own description.
void describe_tiff_stack(const Tiff& tiff, const Image& volume) {
  const Placement& placement = volume.placement;
  const std::string description =
      concat("ImageJ=1.11a\nimages=", volume.slices, "\nslices=", volume.slices,
             "\nspacing=", placement.spacing(2), "\n");
  TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, description.c_str());
  TIFFSetField(tiff.get(), TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
  TIFFSetField(tiff.get(), TIFFTAG_XRESOLUTION, 1.0 / placement.spacing(0));
  TIFFSetField(tiff.get(), TIFFTAG_YRESOLUTION, 1.0 / placement.spacing(1));
}

}  // namespace

std::string encode_tiff(const Image& image) {
  std::string samples =
      image.bit_depth < 32
          ? std::string(bytes_of<std::uint8_t>(pack_samples(image, image.bit_depth)))
          : std::string(bytes_of<float>(image.values));
  // pack_samples() is big-endian, and libtiff wants the host's order.
  if (image.bit_depth == 16)
    TIFFSwabArrayOfShort(reinterpret_cast<std::uint16_t*>(samples.data()), image.shape.values());
  Tiff tiff({}, samples.size() < 1U << 31 ? "w" : "w8");  // "w8" is BigTIFF
  if (image.slices > 0) describe_tiff_stack(tiff, image);
  const std::size_t page_bytes = samples.size() / image.domain().depth();
  for (std::size_t first = 0; first < samples.size(); first += page_bytes) {
    if (first > 0) tiff.require(TIFFWriteDirectory(tiff.get()) == 1);
    write_tiff_page(tiff, image, std::span(samples).subspan(first, page_bytes));
  }
  return tiff.finish();
}

}  // namespace limn
