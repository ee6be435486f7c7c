#pragma once

#include <string_view>

#include "core/image.h"
#include "io/files.h"

namespace limn {

// The content decides the format: PNG, JPEG, TIFF or .npy.
Image decode_image(std::string_view bytes);
Image load_image(const Path& path);

// The extension decides the format: .png, .jpg, .tif or .npy.
void save_image(const Path& path, const Image& image);
// Throws UsageError unless save_image() knows the extension.
void require_image_extension(const Path& path);
bool holds_floats(const Path& path);
// Throws unless that format can hold so many channels.
void require_image_channels(const Path& path, int channels);

// The built-in photograph; assets/README.md credits it.
inline constexpr const char* kSampleName = "coffee.png";
Image sample_image();

}  // namespace limn
