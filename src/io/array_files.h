#pragma once

#include <string>

#include "core/array.h"
#include "io/files.h"

namespace limn {

std::string encode_npy(const Array& array);

// The extension decides the format: .npz, .safetensors, or .svg for triangles.
void save_arrays(const Path& path, const Arrays& arrays);
// Throws UsageError unless save_arrays() knows the extension.
void require_arrays_extension(const Path& path);

}  // namespace limn
