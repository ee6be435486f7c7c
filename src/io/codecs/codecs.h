// The decoders and encoders of image formats, and the helpers that they have in common.
//
// A decoder sets Image::channel_kind, unless its file is ambiguous. Its errors give only the cause,
// and the caller adds the file's name. An encoder expects an image that
// ImageFormat::require_can_hold() has accepted.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "limn/error.h"
#include "limn/image.h"

namespace limn {

// A decoder's input: the bytes of a file, and the choices of an ImageReader.
struct Encoded {
  std::string_view bytes;
  std::function<void(Shape)> admit = {};  // may throw
  std::string_view axes = {};
  std::string_view layer = {};
  bool only_describes = false;

  // Whether the decoder should return a picture of that shape with its metadata and no values.
  [[nodiscard]] bool skips_pixels(Shape shape) const;

  // Checks the size that a header claims, and returns it as a Shape. A decoder calls this before it
  // allocates, so that a damaged header cannot exhaust the memory. `min_bytes` is the size of the
  // smallest file of this format that could hold such a picture.
  [[nodiscard]] Shape checked(double width, double height, int channels, double min_bytes,
                              std::string_view format) const;
  // The same for a picture or a volume. The result has no values, and its channels have no kind.
  [[nodiscard]] Image checked(const Domain& domain, int bit_depth, double min_bytes,
                              std::string_view format) const;

  // Whether the user wants a stack's frames as one volume.
  [[nodiscard]] bool stacks() const { return axes.find('z') != std::string_view::npos; }
};

Image decode_png(const Encoded& file);
Image decode_jpeg(const Encoded& file);
Image decode_tiff(const Encoded& file);
Image decode_webp(const Encoded& file);
Image decode_heif(const Encoded& file);
Image decode_jxl(const Encoded& file);
Image decode_exr(const Encoded& file);
Image decode_radiance(const Encoded& file);
Image decode_bmp(const Encoded& file);
Image decode_gif(const Encoded& file);
Image decode_tga(const Encoded& file);
Image decode_pnm(const Encoded& file);
Image decode_npy(const Encoded& file);
Image decode_nrrd(const Encoded& file);
Image decode_nifti(const Encoded& file);
Image decode_hdf5(const Encoded& file);

// Makes a volume of `frame(0)` to `frame(count - 1)`. Throws Error unless they are all alike,
// which calls the odd one `name_of(index)` if that is given.
Image stack_frames(int count, const std::function<Image(int)>& frame,
                   const std::function<std::string(int)>& name_of = {});

// Whether a BMP is compressed by run lengths, and the bytes of the same picture as a plain BMP.
bool is_run_length_bmp(std::string_view bytes);
std::string expanded_bmp(const Encoded& file);

// TGA has no signature, so this tests whether the first 18 bytes are a plausible header.
bool looks_like_tga(std::string_view start);

std::string encode_png(const Image& image);
std::string encode_jpeg(const Image& image);
std::string encode_tiff(const Image& image);
std::string encode_webp(const Image& image);
std::string encode_exr(const Image& image);
std::string encode_nrrd(const Image& image);

// The greatest factor by which Deflate can compress anything.
inline constexpr double kBestDeflateRatio = 1032;

// The errors that decoders have in common. `kind` is a phrase such as "a DICOM file".
Error unsupported(std::string_view kind);
Error truncated(std::string_view format);
Error damaged(std::string_view format, std::string_view cause);

// Reads one sample in the host's byte order, and converts it to float without scaling it.
using SampleReader = float (*)(const char* bytes);
// The reader for one of NumPy's kinds of number ('f', 'i', 'u' or 'b') and a size in bytes. It is
// null if there is no such type.
SampleReader sample_reader(char kind, int bytes);

// These convert between values in [0, 1] and integer samples of 8 or 16 bits. The samples are
// big-endian, as in PNG.
std::vector<std::uint8_t> pack_samples(const Image& image, int bit_depth);
Image unpack_samples(std::span<const std::uint8_t> samples, Shape shape, int bit_depth);

// Declares the channels to be colour, followed by alpha if there are two or four. This is for the
// formats that can store nothing else.
void declare_color(Image& image);

// Throws Error if the image declares a kind that its number of channels cannot have.
void require_possible_kind(const Image& image);
// Whether the channels mean something else than their number alone would suggest.
bool has_unusual_kind(const Image& image);

// Converts premultiplied alpha to straight alpha. It does nothing to an image without alpha.
void divide_by_alpha(Image& image);
// Takes colour that a file stores premultiplied. It is divided by alpha, unless that would lose or
// blow up light where alpha is about 0. The kind then becomes kPremultiplied.
void accept_premultiplied(Image& image);
// Removes alpha if every pixel is opaque.
void drop_opaque_alpha(Image& image);
// Sets the image's profile, provided that `profile` is an ICC profile, the channels are colour, and
// both are grey or both RGB. So the channel kind must be set first. A CMYK profile gets a note.
void attach_profile(Image& image, std::string_view profile);

// The value of EXIF's orientation tag, which should be 1 to 8, or 1 if there is no such tag.
int exif_orientation(std::string_view exif);
// Flips and transposes an image as an EXIF orientation asks. An invalid one is ignored. An image
// with no values has only its shape changed.
Image upright(Image image, int orientation);
// Transposes an image if the order of axes puts x before y.
Image transposed_if_asked(Image image, std::string_view axes);

}  // namespace limn
