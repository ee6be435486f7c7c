// Reads NumPy's .npy files as images. io/array_files.cpp writes them.
#include <algorithm>
#include <cstring>

#include "io/codecs/raw_array.h"
#include "limn/error.h"

namespace limn {
namespace {

// Returns the text from the value of `key` onwards, in the header's Python dictionary.
std::string_view entry(std::string_view header, std::string_view key) {
  const std::size_t at = header.find(':', header.find(key));
  const std::size_t start =
      at == std::string_view::npos ? at : header.find_first_not_of(" '\"(", at + 1);
  if (start == std::string_view::npos) throw Error("its .npy header lacks ", key);
  return header.substr(start);
}

Extents sides_of(std::string_view header) {
  const std::string_view text = entry(header, "shape");
  Extents sides;
  std::istringstream parts(std::string(text.substr(0, text.find(')'))));
  for (std::string part; std::getline(parts >> std::ws, part, ',');) {
    const double side = parse_number(trimmed(part)).value_or(0);
    sides.push_back(side >= 0 && side < 0x1p53 ? static_cast<std::int64_t>(side) : 0);
  }
  return sides;
}

}  // namespace

Image decode_npy(const Encoded& file) {
  const std::string_view bytes = file.bytes;
  // The header's length takes two bytes in version 1 of the format, and four in later ones.
  const std::size_t start = bytes.size() > 6 && bytes[6] > 1 ? 12 : 10;
  std::uint32_t length = 0;
  if (bytes.size() >= start) std::memcpy(&length, &bytes[8], start - 8);
  if (bytes.size() < start + length) throw truncated(".npy file");
  const std::string_view header = bytes.substr(start, length);
  const std::string_view described = entry(header, "descr");
  const std::string_view type = described.substr(0, described.find_first_of("'\""));
  ArrayAxes axes = ArrayAxes::of(sides_of(header), file.axes);

  // The type is a byte order, a kind and a size, such as "<f4". A complex number becomes two
  // channels.
  const bool is_complex = type.size() > 2 && type[1] == 'c';
  if (is_complex && axes.length('c') > 1) {
    throw Error("it has ", axes.length('c'),
                " complex channels, and limn fits one; save one alone, ",
                "or call their axis z in --axes to fit a volume");
  }
  const int parts = is_complex ? 2 : 1;
  const double size = type.size() > 2 ? parse_number(type.substr(2)).value_or(0) / parts : 0;
  const char kind = is_complex ? 'f' : size > 0 ? type[1] : '?';
  if (!(size <= 8) || sample_reader(kind, static_cast<int>(size)) == nullptr)
    throw Error("limn cannot read the type '", type, "'; save it as float32");
  const bool by_columns = entry(header, "fortran_order").starts_with("True");
  if (is_complex) {
    // The two parts are one more axis, which is the fastest in either order.
    std::ranges::replace(axes.letters, 'c', 'z');
    axes.sides.insert(by_columns ? axes.sides.begin() : axes.sides.end(), parts);
    axes.letters.insert(by_columns ? axes.letters.begin() : axes.letters.end(), 'c');
    if (by_columns && axes.slice_axis >= 0) ++axes.slice_axis;
  }
  const RawArray array{axes, kind, static_cast<int>(size), type[0] == '>', by_columns};
  Image image =
      array.describe(file, static_cast<double>(start + length) + array.bytes(), ".npy file");
  if (is_complex) {
    image.channel_kind = ChannelKind::kComplex;
    image.may_have_alpha = false;
  }
  if (!file.skips_pixels(image.shape))
    image.values = array.read(bytes.substr(start + length), ".npy file");
  return image;
}

}  // namespace limn
