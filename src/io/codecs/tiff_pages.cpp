// Passes over thumbnails, and reads the descriptions that give a stack of pages its axes.
#include "io/codecs/tiff_pages.h"

#include <nlohmann/json.hpp>
#include <numeric>
#include <pugixml.hpp>

#include "core/json_limits.h"

namespace limn {
namespace {

struct Directory {
  std::uint64_t offset;
  std::int64_t width;
  std::int64_t height;
  bool is_auxiliary;  // whether the file marks it as a thumbnail or a mask
};

std::vector<Directory> directories_of(const Tiff& tiff) {
  std::vector<Directory> all;
  do {
    all.push_back({TIFFCurrentDirOffset(tiff.get()), tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                   tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                   (tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) &
                    (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0});
  } while (TIFFReadDirectory(tiff.get()) == 1);
  if (!std::ranges::all_of(all, &Directory::is_auxiliary))
    std::erase_if(all, [](const Directory& directory) { return directory.is_auxiliary; });
  return all;
}

// The first directory, unless another is at least twice as wide and as high. Not every program
// marks its thumbnails.
Directory main_directory(const std::vector<Directory>& all) {
  Directory chosen = all.front();
  for (const Directory& other : all) {
    if (other.width >= 2 * chosen.width && other.height >= 2 * chosen.height) chosen = other;
  }
  return chosen;
}

// The axes along which the pages lie, from the slowest to the fastest. `letters` is empty if the
// description gives only their lengths.
struct PageAxes {
  Extents sides = {};
  std::string letters = {};

  [[nodiscard]] double pages() const {
    return std::accumulate(sides.begin(), sides.end(), 1.0, std::multiplies<double>());
  }
  void add(char letter, std::int64_t side) {
    if (side <= 1) return;
    sides.push_back(side);
    letters += letter == 'C' && letters.find('c') == std::string::npos ? 'c' : 'z';
  }
};

// ImageJ's description has a line of KEY=VALUE for each fact.
std::optional<double> imagej_number(const std::string& description, std::string_view key) {
  const std::size_t line = description.find(concat("\n", key, "="));
  if (!description.starts_with("ImageJ=") || line == std::string::npos) return {};
  const std::size_t start = line + key.size() + 2;
  return parse_number(description.substr(start, description.find('\n', start) - start));
}

PageAxes imagej_axes(const std::string& description) {
  PageAxes axes;
  for (const auto& [letter, key] : {std::pair{'T', "frames"}, {'Z', "slices"}, {'C', "channels"}})
    axes.add(letter, std::llround(clamp(imagej_number(description, key).value_or(1), 1, 1e9)));
  return axes;
}

pugi::xml_node ome_pixels(pugi::xml_document& document, const std::string& description) {
  document.load_string(description.c_str());
  return document.find_node(
      [](pugi::xml_node node) { return std::string_view(node.name()).ends_with("Pixels"); });
}

// A resolution says nothing of a voxel's shape, unless the distance between slices is given too.
Placement placement_of_pages(const Tiff& tiff, const std::string& description) {
  if (const std::optional<double> spacing = imagej_number(description, "spacing")) {
    return Placement::of_spacing(1 / tiff.field<float>(TIFFTAG_XRESOLUTION),
                                 1 / tiff.field<float>(TIFFTAG_YRESOLUTION), *spacing);
  }
  pugi::xml_document document;
  const pugi::xml_node pixels = ome_pixels(document, description);
  const auto side = [&](char axis) {
    return pixels.attribute(concat("PhysicalSize", axis).c_str()).as_double();
  };
  return side('Z') > 0 ? Placement::of_spacing(side('X'), side('Y'), side('Z')) : Placement();
}

PageAxes ome_axes(const std::string& description) {
  pugi::xml_document document;
  const pugi::xml_node pixels = ome_pixels(document, description);
  const std::string order = pixels.attribute("DimensionOrder").value();  // the fastest first
  PageAxes axes;
  for (auto letter = order.rbegin(); letter != order.rend(); ++letter) {
    if (*letter != 'X' && *letter != 'Y')
      axes.add(*letter, pixels.attribute(concat("Size", *letter).c_str()).as_int());
  }
  return axes;
}

// tifffile writes the shape of the array that it was given, and its axes if it was told them.
PageAxes tifffile_axes(const std::string& description, const Directory& page) {
  PageAxes axes;
  try {
    const nlohmann::json json = nlohmann::json::parse(description, refuse_deep_json);
    Extents sides = json.at("shape");
    const std::string letters = json.value("axes", "");
    while (sides.size() > 2 && sides.back() == 1 && page.width > 1) sides.pop_back();
    if (sides.size() < 2 || sides.back() != page.width || sides.end()[-2] != page.height) return {};
    for (std::size_t axis = 0; axis + 2 < sides.size(); ++axis)
      axes.add(axis < letters.size() ? letters[axis] : 'Z', sides[axis]);
    if (letters.empty()) axes.letters.clear();
  } catch (const std::exception&) {
    return {};
  }
  return axes;
}

ArrayAxes declared_axes(const Extents& sides, const std::string& letters) {
  ArrayAxes axes{sides, letters + "yx"};
  if (axes.length('c') > kMaxDataChannels) {
    throw Error("the TIFF has ", fixed(axes.length('c'), 0), " channels, and limn fits up to ",
                kMaxDataChannels, "; save some of them alone, or add --axes zyx to fit a volume");
  }
  return axes;
}

}  // namespace

TiffPages TiffPages::of(const Tiff& tiff, std::string_view order) {
  std::string description = tiff.text(TIFFTAG_IMAGEDESCRIPTION);
  const std::vector<Directory> all = directories_of(tiff);
  const Directory main = main_directory(all);
  TiffPages pages;
  for (const Directory& directory : all) {
    if (directory.width == main.width && directory.height == main.height)
      pages.directories.push_back(directory.offset);
  }
  const std::int64_t count = std::ssize(pages.directories);
  if (const std::int64_t others = std::ssize(all) - count; others > 0) {
    pages.notes.push_back(concat("using its picture of ", main.width, "x", main.height,
                                 ", and passing over ", others, " of other sizes"));
  }
  tiff.turn_to(pages.directories.front());
  if (const std::string own = tiff.text(TIFFTAG_IMAGEDESCRIPTION); !own.empty()) description = own;
  if (imagej_number(description, "cf") == 0) {  // a straight line
    const double offset = imagej_number(description, "c0").value_or(0);
    pages.calibration = {static_cast<float>(offset),
                         static_cast<float>(offset + imagej_number(description, "c1").value_or(1))};
  }
  if (count > 1) pages.placement = placement_of_pages(tiff, description);
  // ImageJ lists only the first page of a stack over 4 GB, and tifffile does so on request.
  if (count == 1 && (imagej_number(description, "images") > 1 ||
                     description.find(R"("truncated": true)") != std::string::npos)) {
    const char* cause = "it holds several images and lists only the first";
    if (order.find('z') != std::string::npos)
      throw Error(cause, "; save it as a BigTIFF, an NRRD or a folder");
    pages.notes.push_back(concat("warning: ", cause, ", so only that one is read"));
  }
  // Pages that have channels of their own can only be frames.
  if (count == 1 || tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) > 1 ||
      tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) > PHOTOMETRIC_MINISBLACK ||
      tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) >= SAMPLEFORMAT_COMPLEXINT) {
    return pages;
  }

  PageAxes outer = description.starts_with('<')   ? ome_axes(description)
                   : description.starts_with('{') ? tifffile_axes(description, main)
                                                  : imagej_axes(description);
  // A description of more pages than there are belongs to a set of files.
  if (outer.pages() > static_cast<double>(count)) outer = {};
  const bool is_described = !outer.sides.empty();
  // An order with one letter for the pages counts them all along that axis.
  Extents sides =
      is_described && (order.empty() || order.size() > 3) ? outer.sides : Extents{count};
  sides.insert(sides.end(), {main.height, main.width});
  if (order.size() == 2 && main.height > 1 && main.width > 1) return pages;
  pages.are_stains = outer.letters.find('c') != std::string::npos;
  // Where the file declares channels, an order of zyx only asks for a volume.
  const bool has_declared_volume =
      order == "zyx" && pages.are_stains && std::ranges::count(outer.letters, 'z') == 1;
  if (has_declared_volume) {
    pages.axes = ArrayAxes::of({outer.sides[0], outer.sides[1], main.height, main.width},
                               outer.letters + "yx");
  } else if (order.empty() && !outer.letters.empty() && main.height > 1) {
    pages.axes = declared_axes(sides, outer.letters);
  } else if (!order.empty() || is_described || main.height == 1) {
    pages.axes = ArrayAxes::of(sides, order);
    if (!pages.axes->note.empty()) pages.notes.push_back(pages.axes->note);
  } else if (count <= kMaxChannels) {
    pages.notes.emplace_back("taking its pages as frames; if they are channels, add --axes cyx");
  }
  return pages;
}

}  // namespace limn
