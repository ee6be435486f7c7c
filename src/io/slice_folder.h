// Reads a folder of slices as one volume.
#pragma once

#include "limn/image_files.h"

namespace limn {

// Stacks the images that lie directly in `folder`, in the order of their names. Numbers in those
// count by value, so 2.png comes before 10.png. Throws Error if the images are not all alike.
Image load_slices(const Path& folder, const ImageReader& reader);

}  // namespace limn
