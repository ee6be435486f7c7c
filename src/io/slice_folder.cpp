#include "io/slice_folder.h"

#include <algorithm>
#include <cstring>

#include "io/codecs/codecs.h"
#include "limn/mesh.h"

namespace limn {
namespace {

// A name without its digits, which all the slices of one series share.
std::string series_of(const Path& slice) {
  std::string name = slice.filename().string();
  std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
  return name;
}

// The last number in a name, or -1.
double number_of(const Path& slice) {
  const std::string name = slice.stem().string();
  const std::size_t end = name.find_last_of("0123456789") + 1;
  const std::size_t start = name.find_last_not_of("0123456789", end - 1) + 1;
  return end == 0 ? -1 : parse_number(name.substr(start, end - start)).value_or(-1);
}

}  // namespace

Image load_slices(const Path& folder, const ImageReader& reader) {
  reader.validate();
  if (!reader.axes.starts_with('z'))
    throw UsageError("a folder's files are its first axis, so start --axes with z");
  std::vector<Path> files = FolderListing::of(folder).images;
  std::erase_if(files, is_mesh_path);
  if (files.empty()) throw Error(folder.string(), " holds meshes and no slices; leave out --axes");
  std::erase_if(files, [&](const Path& file) {
    return !std::filesystem::equivalent(file.parent_path(), folder);
  });
  if (files.empty()) throw Error(folder.string(), " has images only in its folders; name one");
  std::ranges::sort(
      files, [](const Path& a, const Path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  std::vector<std::string> notes;
  for (std::size_t i = 1; i < files.size(); ++i) {
    const Path before = files[i - 1].filename();
    const Path name = files[i].filename();
    // Scanners put flat fields and previews among the slices.
    if (series_of(name) != series_of(before) && (number_of(name) >= 0 || number_of(before) >= 0)) {
      throw Error(before.string(), " and ", name.string(), " in ", folder.string(),
                  " are not of one series; move out whatever is not a slice");
    }
    const double usual = number_of(files[1]) - number_of(files[0]);
    if (notes.empty() && number_of(name) - number_of(before) != usual) {
      notes.push_back(concat("warning: the numbers step unevenly from ", before.string(), " to ",
                             name.string(), ", so a slice may be missing"));
    }
  }
  ImageReader of_slice{reader.axes.substr(1), reader.layer};
  Image volume = stack_frames(
      static_cast<int>(files.size()),
      [&](int index) {
        Image slice = of_slice.load(files[index]);
        if (slice.slices > 0 || slice.frames > 1)
          throw Error(files[index].string(), " holds several slices; name it, and not its folder");
        return slice;
      },
      [&](int index) { return files[index].string(); });
  volume.notes.insert(volume.notes.end(), notes.begin(), notes.end());
  return volume;
}

}  // namespace limn
