#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace limn {

using Path = std::filesystem::path;

// Throws for a missing, unreadable or empty file.
std::string read_file(const Path& path);

// Writes beside `path` and renames, so that `path` holds the old file or the new one, whole.
void write_file(const Path& path, std::string_view bytes);

// Throws now if write_file() is bound to fail later.
void require_writable(const Path& path);

// `path`, or the first of name-2.ext, name-3.ext, ... that does not exist.
Path unused_path(const Path& path);

std::string extension_of(const Path& path);  // in lower case, with its dot

template <typename T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace limn
