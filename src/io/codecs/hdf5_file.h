// Reads data sets from an HDF5 file in memory, through libhdf5, which is loaded on first use.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "limn/domain.h"

namespace limn {

// libhdf5 is not safe for threads, so only one of these exists at a time.
class Hdf5File {
 public:
  // Throws Error if the library is missing or the file is damaged.
  explicit Hdf5File(std::string_view bytes);
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;
  ~Hdf5File();

  // The shape of a data set, or nothing if there is none of that name.
  [[nodiscard]] std::optional<Extents> sides(const std::string& name) const;
  // Whether its numbers are unsigned bytes.
  [[nodiscard]] bool holds_bytes(const std::string& name) const;
  // All its values. Throws Error if they cannot be read as numbers.
  [[nodiscard]] std::vector<float> read(const std::string& name) const;
  // The text of one of its attributes, or an empty string.
  [[nodiscard]] std::string attribute(const std::string& name, const char* key) const;

 private:
  std::lock_guard<std::mutex> lock_;
  std::int64_t file_;
};

}  // namespace limn
