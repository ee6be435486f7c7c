// Finds the directories of a TIFF file that hold its picture, and what their order means.
#pragma once

#include <optional>

#include "io/axes.h"
#include "io/codecs/tiff_file.h"

namespace limn {

struct TiffPages {
  // The offsets of the directories of full size, without thumbnails and masks.
  std::vector<std::uint64_t> directories;
  // The axes of the array that those pages form. It is empty if each page is simply a frame.
  std::optional<ArrayAxes> axes = {};
  // Whether a microscope's metadata declare the channels, which are then not red, green and blue.
  bool are_stains = false;
  // The values that ImageJ assigns to the codes 0 and 1, as it does for signed integers.
  std::optional<ValueRange> calibration = {};
  std::vector<std::string> notes = {};
  Placement placement = {};  // that of the pages as a volume

  // Reads ImageJ's, OME's or tifffile's description, which `order` overrules if it is not empty. It
  // leaves `tiff` at the first of the directories.
  static TiffPages of(const Tiff& tiff, std::string_view order);
};

}  // namespace limn
