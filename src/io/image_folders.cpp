// Finds the images in a folder, and says why each other file is passed over.
#include <algorithm>

#include "limn/image_files.h"
#include "limn/mesh.h"

namespace limn {
namespace {

std::string reason_to_pass_over(const Path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    return "it is a link to a folder; name that folder to include it";
  if (!std::filesystem::is_regular_file(path, ignored)) return "it is not a regular file";
  const std::string start = read_start(path);
  if (const std::string_view kind = unsupported_format_of(start); !kind.empty())
    return concat("it is ", kind, ", which limn does not read");
  return "it is not named as an image";
}

bool is_mesh_file(const Path& path) {
  std::error_code ignored;
  return is_mesh_path(path) && std::filesystem::is_regular_file(path, ignored);
}

}  // namespace

bool is_named_as_an_image(const Path& path) {
  return std::ranges::count(kImageExtensions, extension_of(path)) > 0 ||
         std::ranges::count(kVolumeExtensions, extension_of(path)) > 0 ||
         lowercase(path.filename().string()).ends_with(".nii.gz");
}

bool has_layers(const Path& path) {
  const std::string extension = extension_of(path);
  return extension == ".exr" || extension == ".h5" || extension.starts_with(".hdf");
}

FolderListing FolderListing::of(const Path& folder, const Path& skipped) {
  namespace fs = std::filesystem;
  FolderListing listing;
  std::error_code failure;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied, failure),
       end;
       entry != end; entry.increment(failure)) {
    const Path& path = entry->path();
    std::error_code ignored;
    const bool is_folder = entry->is_directory(ignored);
    if (path.filename().string().starts_with('.') ||
        (is_folder && fs::equivalent(path, skipped, ignored))) {
      entry.disable_recursion_pending();
    } else if (!is_folder && !entry->is_other(ignored) && is_named_as_an_image(path)) {
      listing.images.push_back(path);
    } else if (!is_folder || entry->is_symlink(ignored)) {
      listing.passed_over.push_back(path);
    }
  }
  if (failure) throw Error("cannot list ", folder.string(), ": ", failure.message());
  std::sort(listing.images.begin(), listing.images.end());
  std::sort(listing.passed_over.begin(), listing.passed_over.end());
  // Beside images, a .ply or .obj file is more likely an export or a model that they texture.
  if (listing.images.empty()) {
    std::ranges::copy_if(listing.passed_over, std::back_inserter(listing.images), is_mesh_file);
    std::erase_if(listing.passed_over, is_mesh_file);
  }
  if (listing.images.empty()) {
    const std::vector<Path>& others = listing.passed_over;
    throw Error("there are no images in ", folder.string(),
                others.empty() ? ""
                               : concat(" (as for ", others[0].filename().string(), ", ",
                                        reason_to_pass_over(others[0]), ")"),
                "; name another folder");
  }
  return listing;
}

std::vector<std::string> FolderListing::remarks() const {
  std::vector<std::string> lines;
  lines.reserve(passed_over.size());
  for (const Path& path : passed_over)
    lines.push_back(concat("passing over ", path.string(), ": ", reason_to_pass_over(path)));
  return lines;
}

std::vector<Path> images_in(const Path& folder, const Path& skipped) {
  return FolderListing::of(folder, skipped).images;
}

std::vector<Path> files_among(const std::vector<Path>& paths) {
  std::vector<Path> files;
  for (const Path& path : paths) {
    std::error_code ignored;
    const Path whole = std::filesystem::absolute(path);
    for (Path& file :
         std::filesystem::is_directory(path, ignored) ? images_in(whole) : std::vector{whole})
      files.push_back(std::move(file));
  }
  return files;
}

}  // namespace limn
