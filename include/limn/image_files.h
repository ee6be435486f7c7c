// Reading, finding and writing image files. docs/formats.md lists the formats.
#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "limn/files.h"
#include "limn/image.h"

namespace limn {

// Called with a picture's shape once its header has been read. It may throw to refuse the picture.
using Admission = std::function<void(Shape)>;

// Reads images, with the choices that a file may leave open.
struct ImageReader {
  // The order of an array's or a stack's axes, from z, y, x and c, such as "cyx". With z, a stack,
  // an animation or a folder of slices is read as a volume. If it is empty, the file's metadata or
  // the array's shape decide. Other formats heed only the order of x and y, so "xy" transposes any
  // picture.
  std::string axes = {};
  // The OpenEXR layer, part or channel to read, or the HDF5 data set. If it is empty, the beauty
  // layer or the scan is read.
  std::string layer = {};
  Admission admit = {};  // it is not called for a volume

  // The most values that describe() decodes.
  static constexpr std::int64_t kMostDescribedValues = 1 << 25;

  // Throws UsageError if `axes` is no order of axes.
  void validate() const;
  // As decode_image(). It also throws Error if the file has no such axes or layer, or if its shape
  // is ambiguous. Image::notes says what was assumed.
  [[nodiscard]] Image decode(std::string_view bytes) const;
  // Whether `path` is a folder that load() reads as one volume.
  [[nodiscard]] bool stacks(const Path& path) const;
  // Reads and decodes an image file, or such a folder. An Error names the file.
  [[nodiscard]] Image load(const Path& path) const;
  // As decode(), except that a picture of over kMostDescribedValues values comes back with what its
  // header says and with no values. So it takes little time and memory at any size.
  [[nodiscard]] Image describe(std::string_view bytes) const;
};

// Decodes the bytes of an image file, whose format is told from its content. EXIF orientation is
// applied, and an animation or a stack gives its first frame. A channel is alpha only where the
// file says so. Throws Error for a damaged file, an unknown format, or a picture that is too large.
Image decode_image(std::string_view bytes, const Admission& admit = {});
// Reads and decodes an image file, as decode_image() does. An Error names the file.
Image load_image(const Path& path);
// Throws Error unless `start`, the first bytes of a file, are those of a format that decode_image()
// reads. If they belong to a well-known format that limn lacks, the message names it.
void require_known_format(std::string_view start);
// A phrase such as "a DICOM file" if `start` belongs to a well-known format that limn lacks. It is
// empty otherwise.
std::string_view unsupported_format_of(std::string_view start);

// Notes for the user on an image that has just been read: its own notes, frames that were passed
// over, pixels that are not finite, and how a last channel was taken that the file does not declare
// to be alpha.
std::vector<std::string> remarks_on(const Image& image);

// The extensions of the formats that limn reads.
inline constexpr std::array kImageExtensions{
    ".avif", ".bmp",  ".exr", ".gif", ".hdr", ".heic", ".heif", ".hif", ".jfif",
    ".jpe",  ".jpeg", ".jpg", ".jxl", ".npy", ".pam",  ".pbm",  ".pfm", ".pgm",
    ".png",  ".pnm",  ".ppm", ".tga", ".tif", ".tiff", ".webp"};

// The extensions of the formats of volumes and scans. A compressed NIfTI file ends in .nii.gz.
inline constexpr std::array kVolumeExtensions{".h5", ".hdf", ".hdf5", ".nii", ".nrrd"};

// Whether the path has one of those extensions, in any letter case.
bool is_named_as_an_image(const Path& path);

// Whether the path names an OpenEXR or an HDF5 file, in which ImageReader::layer chooses a part.
bool has_layers(const Path& path);

// The files under a folder, at any depth. Hidden files and folders are in neither list.
struct FolderListing {
  std::vector<Path> images;       // those named as images, or else as meshes, sorted
  std::vector<Path> passed_over;  // all others, with pipes, devices and links to folders, sorted

  // Lists `folder`, without the folder `skipped`. Throws Error if it cannot be listed or holds no
  // images.
  static FolderListing of(const Path& folder, const Path& skipped = {});
  // A note for each file that is passed over, with its path and the reason.
  [[nodiscard]] std::vector<std::string> remarks() const;
};

// The sorted paths of all files under `folder`, at any depth, that are named as images. If there
// are none, they are those of the meshes. Hidden files and folders are left out, and so is the
// folder `skipped`. Throws Error if the folder cannot be listed or holds no images.
std::vector<Path> images_in(const Path& folder, const Path& skipped = {});
// Makes `paths` absolute, and replaces each folder among them by images_in() that folder.
std::vector<Path> files_among(const std::vector<Path>& paths);

// A format that limn can write, and what it can hold.
struct ImageFormat {
  std::string_view name;
  std::array<std::string_view, 2> extensions;  // with their dots; the second may be empty
  std::string (*encode)(const Image&);         // returns a file's bytes
  int most_bits;                               // the greatest bit depth, which is 32 for floats
  bool holds_alpha;
  bool holds_profile;  // whether it can embed an ICC profile
  int most_side;       // the greatest width or height, in pixels
  // Whether it can store two or four channels without declaring the last of them to be alpha.
  bool holds_data = false;
  // Whether it keeps premultiplied colour. Other formats are given with_straight_alpha().
  bool holds_premultiplied = false;
  bool holds_volumes = false;  // and more than kMaxChannels channels

  // The format that the path's extension names. Throws UsageError if limn writes no such format.
  static const ImageFormat& of(const Path& path);
  // Whether it can store unbounded float32 values.
  [[nodiscard]] bool holds_floats() const { return most_bits == 32; }
  // Throws Error if the format cannot hold a picture of that size, or that many channels. A format
  // without `holds_data` keeps the values of data channels, but marks them as colour and alpha.
  void require_can_hold(const Domain& domain) const;

#ifndef LIMN_NO_COMPAT  // Older names.
  void require_room_for(Shape shape) const { require_can_hold(Domain::of(shape)); }
#endif
};

// Writes `image` atomically, in the format that the path's extension names. Linear HDR colour is
// encoded as sRGB if that format has no floats. Throws UsageError for an unknown extension, and
// Error if the format cannot hold the image or the file cannot be written.
void save_image(const Path& path, const Image& image);

// The file name of the built-in photograph, which assets/README.md credits.
inline constexpr const char* kSampleName = "coffee.png";
// Decodes the built-in photograph.
Image sample_image();

}  // namespace limn
