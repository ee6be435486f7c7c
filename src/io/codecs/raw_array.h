// What the formats that hold a plain array of numbers share: .npy, NRRD and NIfTI.
#pragma once

#include "io/axes.h"
#include "io/codecs/codecs.h"

namespace limn {

struct RawArray {
  ArrayAxes axes;
  char kind;  // as for sample_reader()
  int size;   // the bytes of one number
  bool is_big_endian = false;
  bool by_columns = false;  // whether it is in Fortran's order

  // The bytes that all its numbers take.
  [[nodiscard]] double bytes() const;
  // Checks the size as Encoded::checked() does, and returns an image with no values. An array of
  // uint8 is an ordinary picture. Other integers are counts, and keep their values as floats.
  [[nodiscard]] Image describe(const Encoded& file, double min_bytes,
                               std::string_view format) const;
  // The values of that image. Throws Error if `data` is too short.
  [[nodiscard]] std::vector<float> read(std::string_view data, std::string_view format) const;
};

// Reorders a volume's placement to follow an order of axes that the user has given. The file's own
// order is zyx.
Placement placement_in_order(const Placement& stored, std::string_view order);

// Returns the first `count` bytes of a gzip stream, or fewer if it ends sooner. Throws Error if it
// is damaged.
std::string gunzip(std::string_view stream, std::size_t count, std::string_view format);

}  // namespace limn
