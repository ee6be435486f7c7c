// Tells an image's format from its first bytes, and chooses a format to write from an extension.
#include "limn/image_files.h"

#include <algorithm>

#include "io/array_files.h"
#include "io/axes.h"
#include "io/codecs/codecs.h"
#include "io/slice_folder.h"
#include "limn/mesh.h"

namespace limn {
namespace {

using namespace std::string_view_literals;

// The magic bytes that a format has at some offset in every file.
struct Signature {
  std::string_view bytes;
  std::size_t offset = 0;

  [[nodiscard]] bool is_in(std::string_view file) const {
    return file.size() >= offset && file.substr(offset).starts_with(bytes);
  }
};

using Decoder = Image (*)(const Encoded&);

constexpr std::pair<Signature, Decoder> kDecoders[] = {
    {{"\x89PNG"}, decode_png},
    {{"\xff\xd8"}, decode_jpeg},
    {{"II*\0"sv}, decode_tiff},
    {{"MM\0*"sv}, decode_tiff},
    {{"II+\0"sv}, decode_tiff},
    {{"MM\0+"sv}, decode_tiff},
    {{"WEBP", 8}, decode_webp},
    {{"v/1\1"}, decode_exr},
    {{"#?RADIANCE"}, decode_radiance},
    {{"#?RGBE"}, decode_radiance},
    {{"BM"}, decode_bmp},
    {{"GIF8"}, decode_gif},
    {{"\x93NUMPY"}, decode_npy},
    {{"ftypavi", 4}, decode_heif},
    {{"ftyphe", 4}, decode_heif},
    {{"ftypmif", 4}, decode_heif},
    {{"ftypmsf", 4}, decode_heif},
    {{"\xff\x0a"}, decode_jxl},
    {{"JXL ", 4}, decode_jxl},
    {{"NRRD000"}, decode_nrrd},
    {{"\x89HDF\r\n"}, decode_hdf5},
    // NIfTI starts with its header's size, in either byte order. Only it may be gzipped whole.
    {{"\x5c\1\0\0"sv}, decode_nifti},
    {{"\0\0\1\x5c"sv}, decode_nifti},
    {{"\x1c\2\0\0"sv}, decode_nifti},
    {{"\0\0\2\x1c"sv}, decode_nifti},
    {{"\x1f\x8b"}, decode_nifti}};

constexpr const char* kRaw = "a camera's raw file";
constexpr const char* kDrawing = "an SVG or other XML file";

// Well-known formats that limn cannot read, so that the message can name them. The first match
// counts.
constexpr std::pair<Signature, const char*> kUnsupported[] = {
    {{"ftypcrx", 4}, kRaw},
    {{"ftyp", 4}, "a video"},
    {{"\x1a\x45\xdf\xa3"}, "a video"},
    {{"CR\2\0"sv, 8}, kRaw},
    {{"IIRO"}, kRaw},
    {{"IIRS"}, kRaw},
    {{"IIU\0"sv}, kRaw},
    {{"FUJIFILM"}, kRaw},
    {{"jP  ", 4}, "a JPEG 2000 image"},
    {{"\xff\x4f\xff\x51"}, "a JPEG 2000 image"},
    {{"8BPS"}, "a Photoshop document"},
    {{"%PDF"}, "a PDF document"},
    {{"<svg"}, kDrawing},
    {{"<?xml"}, kDrawing},
    {{"DICM", 128}, "a DICOM file"},
    {{"SIMPLE  ="}, "a FITS file"},
    {{"qoif"}, "a QOI image"},
    {{"DDS "}, "a DDS texture"},
    {{"PK\3\4"}, "a ZIP or .npz archive"}};

// The decoder for a file that begins with `start`. Throws Error if there is none.
Decoder decoder_for(std::string_view start) {
  if (const std::string_view kind = unsupported_format_of(start); !kind.empty())
    throw unsupported(kind);
  for (const auto& [signature, decode] : kDecoders) {
    if (signature.is_in(start)) return decode;
  }
  const auto is_among = [&](std::size_t at, std::string_view letters) {
    return start.size() > at && letters.find(start[at]) != std::string_view::npos;
  };
  if (is_among(0, "P") && is_among(1, "1234567fF") && is_among(2, " \t\r\n#")) return decode_pnm;
  if (looks_like_tga(start)) return decode_tga;
  throw Error(
      "it is not a PNG, JPEG, TIFF, WebP, HEIC, AVIF, JPEG XL, OpenEXR, Radiance, BMP, GIF, TGA, "
      "PNM, .npy, NRRD, NIfTI or HDF5 image, or its start is damaged; convert it to one of those");
}

std::string encode_image_as_npy(const Image& image) {
  Extents shape = image.domain().size;
  if (image.shape.channels > 1) shape.push_back(image.shape.channels);
  return encode_npy(shape, image.values);
}

constexpr ImageFormat kImageFormats[] = {
    {"PNG", {".png"}, encode_png, 16, true, true, kMaxSide},
    {"JPEG", {".jpg", ".jpeg"}, encode_jpeg, 8, false, true, 65500},
    {"TIFF", {".tif", ".tiff"}, encode_tiff, 32, true, true, kMaxSide, true, true, true},
    {"WebP", {".webp"}, encode_webp, 8, true, true, 16383},
    {"OpenEXR", {".exr"}, encode_exr, 32, true, false, kMaxSide, true, true},
    {".npy", {".npy"}, encode_image_as_npy, 32, true, false, kMaxSide, true, true, true},
    {"NRRD", {".nrrd"}, encode_nrrd, 32, true, false, kMaxSide, true, false, true}};

Image decode_as_asked(const ImageReader& reader, std::string_view bytes, bool only_describes) {
  reader.validate();
  const Decoder decode = decoder_for(bytes);
  if (!reader.layer.empty() && decode != decode_exr && decode != decode_hdf5)
    throw Error("it has no layers, which only OpenEXR and HDF5 files have; leave out --layer");
  Image image = decode({bytes, reader.admit, reader.axes, reader.layer, only_describes});
  if (image.frames > 1 && reader.axes.find('z') != std::string::npos)
    throw Error("limn cannot stack the frames of this format; save them as a TIFF, or in a folder");
  const bool has_fixed_axes = decode != decode_npy && decode != decode_tiff &&
                              decode != decode_nrrd && decode != decode_nifti &&
                              decode != decode_hdf5;
  return transposed_if_asked(std::move(image), has_fixed_axes ? reader.axes : "");
}

// A warning if the lowest value is one that maps use for "no data", and lies far below all others.
std::string undeclared_gaps_in(const Image& image) {
  if (image.bit_depth < 32) return "";
  float lowest = 0;
  for (const float value : image.values)
    lowest = std::isfinite(value) ? min(lowest, value) : lowest;
  constexpr std::array kMarkers{-9999.0F, -32767.0F, -32768.0F, -99999.0F, -999999.0F};
  if (lowest > -1e38F && std::ranges::count(kMarkers, lowest) == 0) return "";
  const std::int64_t count = std::ranges::count(image.values, lowest);
  if (std::ranges::count_if(image.values, [&](float value) { return value < lowest / 2; }) > count)
    return "";
  return concat("warning: ", with_commas(count), count == 1 ? " value is " : " values are ", lowest,
                ", and fitted as such; if that means no data, save NaN there, or declare it in a "
                "TIFF's GDAL_NODATA tag");
}

}  // namespace

void ImageReader::validate() const { require_axis_order(axes); }

Image ImageReader::decode(std::string_view bytes) const {
  return decode_as_asked(*this, bytes, false);
}

bool ImageReader::stacks(const Path& path) const {
  std::error_code ignored;
  return axes.find('z') != std::string::npos && std::filesystem::is_directory(path, ignored);
}

Image ImageReader::load(const Path& path) const {
  if (stacks(path)) return load_slices(path, *this);
  if (is_mesh_path(path)) {
    const Mesh mesh = load_mesh(path);
    try {
      return distance_volume(mesh);
    } catch (const Error& failure) {
      throw Error("cannot fit ", path.string(), ": ", failure.what());
    }
  }
  return decode_file(path, require_known_format,
                     [&](std::string_view bytes) { return decode(bytes); });
}

Image ImageReader::describe(std::string_view bytes) const {
  return decode_as_asked(*this, bytes, true);
}

Image decode_image(std::string_view bytes, const Admission& admit) {
  return ImageReader{.admit = admit}.decode(bytes);
}

Image load_image(const Path& path) { return ImageReader().load(path); }

void require_known_format(std::string_view start) { decoder_for(start); }

std::string_view unsupported_format_of(std::string_view start) {
  const bool is_known =
      std::ranges::any_of(kDecoders, [&](const auto& known) { return known.first.is_in(start); });
  for (const auto& [signature, kind] : kUnsupported) {
    // HEIC has a video's container, and what looks like DICOM's signature could be another format's
    // pixels. Only raw files pass for a format that limn reads.
    if (signature.is_in(start) && (!is_known || std::string_view(kind) == kRaw)) return kind;
  }
  return {};
}

std::vector<std::string> remarks_on(const Image& image) {
  std::vector<std::string> remarks = image.notes;
  if (image.frames > 1) {
    remarks.push_back(concat("using the first of its ", with_commas(image.frames), " frames",
                             image.slices > 0 ? "" : "; --axes zyx reads them all as a volume"));
  }
  if (const Domain domain = image.domain();
      domain.kind == ChannelKind::kData && could_pass_for_alpha(domain)) {
    remarks.push_back(concat("taking its ", domain.channels,
                             " channels as data, since it declares no alpha; if the last is "
                             "transparency, add --set train.alpha=last"));
  } else if (domain.has_alpha() && !image.channel_kind) {
    remarks.emplace_back(
        "taking its last channel as alpha, though the file does not say so; if it is data, add "
        "--set train.alpha=none");
  }
  if (const std::int64_t unknown = count_unknown_pixels(image); unknown > 0) {
    remarks.push_back(concat("warning: ", with_commas(unknown),
                             unknown == 1 ? " pixel is" : " pixels are",
                             " NaN or infinite, and left out"));
  }
  if (std::string gaps = undeclared_gaps_in(image); !gaps.empty())
    remarks.push_back(std::move(gaps));
  return remarks;
}

const ImageFormat& ImageFormat::of(const Path& path) {
  const std::string extension = extension_of(path);
  for (const ImageFormat& format : kImageFormats) {
    if (!extension.empty() && std::ranges::count(format.extensions, extension) > 0) return format;
  }
  throw UsageError("cannot write a picture to ", path.string(),
                   "; end the name in .png, .jpg, .webp, .tif, .exr, .npy or .nrrd",
                   extension == ".svg" ? ", or use `limn export`" : "");
}

void ImageFormat::require_can_hold(const Domain& domain) const {
  if (domain.is_volume() && !holds_volumes) {
    throw Error(name, " cannot hold a volume; write .nrrd, .tif or .npy, or draw one slice with ",
                "`limn render --slice`");
  }
  if (domain.channels > kMaxChannels && !holds_volumes)
    throw Error(name, " cannot hold ", domain.channels, " channels; write .tif, .npy or .nrrd");
  if (domain.has_alpha() && !holds_alpha)
    throw Error(name, " cannot hold transparency; write a PNG");
  if (could_pass_for_alpha(domain) && !holds_alpha)
    throw Error(name, " cannot hold ", domain.channels, " channels; write .tif, .exr or .npy");
  if (const Shape shape = domain.slice(); max(shape.width, shape.height) > most_side) {
    throw Error(name, " holds at most ", with_commas(most_side), " pixels a side; write a PNG");
  }
}

void save_image(const Path& path, const Image& image) {
  const ImageFormat& format = ImageFormat::of(path);
  require_possible_kind(image);
  format.require_can_hold(image.domain());
  const bool needs_straight_alpha =
      image.channel_kind == ChannelKind::kPremultiplied && !format.holds_premultiplied;
  write_file(path, needs_straight_alpha || (image.is_linear && !format.holds_floats())
                       ? format.encode(for_display(with_straight_alpha(image)))
                       : format.encode(image));
}

}  // namespace limn
