#include "io/image_files.h"

#include "core/error.h"
#include "io/array_files.h"
#include "io/codecs.h"

asm(".pushsection .rodata\n"
    "limn_sample_begin: .incbin \"" LIMN_SAMPLE_PATH
    "\"\n"
    "limn_sample_end:\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const char limn_sample_begin[], limn_sample_end[];

namespace limn {
namespace {

std::string encode_image_as_npy(const Image& image) {
  Array array{{image.shape.height, image.shape.width}, image.values};
  if (image.shape.channels > 1) array.shape.push_back(image.shape.channels);
  return encode_npy(array);
}

auto encoder_for(const Path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".png") return encode_png;
  if (extension == ".jpg" || extension == ".jpeg") return encode_jpeg;
  if (extension == ".tif" || extension == ".tiff") return encode_tiff;
  if (extension == ".npy") return encode_image_as_npy;
  throw UsageError("cannot write a picture to ", path.string(),
                   "; end the name in .png, .jpg, .tif or .npy",
                   extension == ".svg" ? ", or use `limn export`" : "");
}

}  // namespace

Image decode_image(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG")) return decode_png(bytes);
  if (bytes.starts_with("\xff\xd8")) return decode_jpeg(bytes);
  if (bytes.starts_with("II") || bytes.starts_with("MM")) return decode_tiff(bytes);
  if (bytes.starts_with("\x93NUMPY")) return decode_npy(bytes);
  throw Error("it is not a PNG, JPEG, TIFF or .npy image; convert it to one of those");
}

Image load_image(const Path& path) {
  const std::string bytes = read_file(path);
  try {
    return decode_image(bytes);
  } catch (const Error& failure) {
    throw Error("cannot read ", path.string(), ": ", failure.what());
  }
}

void save_image(const Path& path, const Image& image) {
  write_file(path, encoder_for(path)(image));
}

void require_image_extension(const Path& path) { encoder_for(path); }

bool holds_floats(const Path& path) {
  return encoder_for(path) == encode_tiff || encoder_for(path) == encode_image_as_npy;
}

void require_image_channels(const Path& path, int channels) {
  encoder_for(path)({{1, 1, channels}, 8, std::vector<float>(channels)});
}

Image sample_image() {
  // The linker places the two symbols; to the compiler they are unrelated arrays.
  const auto size = reinterpret_cast<std::uintptr_t>(limn_sample_end) -
                    reinterpret_cast<std::uintptr_t>(limn_sample_begin);
  return decode_image({limn_sample_begin, size});
}

}  // namespace limn
