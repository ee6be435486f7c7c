// Reads and writes NRRD files, whose text header is followed by a raw or gzipped array.
#include <iomanip>
#include <iterator>
#include <map>

#include "io/codecs/raw_array.h"
#include "limn/files.h"

namespace limn {
namespace {

constexpr std::string_view kNrrd = "NRRD file";

class NrrdHeader {
 public:
  explicit NrrdHeader(std::string_view bytes) {
    while (!bytes.empty()) {
      std::string_view line = bytes.substr(0, bytes.find('\n'));
      bytes.remove_prefix(std::min(line.size() + 1, bytes.size()));
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (line.empty()) break;
      const std::size_t colon = line.find(": ");
      if (line.starts_with('#') || colon == std::string::npos) continue;
      // A field may be spelt with or without its spaces.
      std::string key = lowercase(line.substr(0, colon));
      std::erase(key, ' ');
      fields_[key] = lowercase(trimmed(line.substr(colon + 2)));
    }
    data_ = bytes;
  }

  [[nodiscard]] std::string_view data() const { return data_; }
  [[nodiscard]] std::string text(const std::string& key) const {
    const auto found = fields_.find(key);
    return found != fields_.end() ? found->second : "";
  }
  // The words of a field, apart from the brackets and commas of its vectors.
  [[nodiscard]] std::vector<std::string> words(const std::string& key) const {
    std::string all = text(key);
    for (const char mark : {'(', ')', ','}) std::ranges::replace(all, mark, ' ');
    std::istringstream stream(all);
    return {std::istream_iterator<std::string>(stream), {}};
  }
  // The words of a field that are numbers.
  [[nodiscard]] std::vector<float> numbers(const std::string& key) const {
    std::vector<float> values;
    for (const std::string& word : words(key)) {
      if (const std::optional<double> value = parse_number(word); value && std::abs(*value) < 1e30)
        values.push_back(static_cast<float>(*value));
    }
    return values;
  }

 private:
  std::map<std::string, std::string> fields_;
  std::string_view data_;
};

// The kind and the size of a type, each of which has several names.
std::pair<char, int> nrrd_type(const std::string& name) {
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  if (name == "float" || name == "double") return {'f', name == "float" ? 4 : 8};
  const int size = has("char") || has("8")     ? 1
                   : has("short") || has("16") ? 2
                   : has("long") || has("64")  ? 8
                   : has("int")                ? 4
                                               : 0;
  if (size == 0) throw Error("limn cannot read the type '", name, "'; save it as float");
  return {name.starts_with('u') ? 'u' : 'i', size};
}

// A header lists the fastest axis first. An axis holds channels if it says so, or has no direction.
ArrayAxes nrrd_axes(const NrrdHeader& header, std::string_view order) {
  Extents sides;
  for (const float side : header.numbers("sizes"))
    sides.insert(sides.begin(), static_cast<std::int64_t>(clamp(side, 0, 1e9F)));
  if (!order.empty()) return ArrayAxes::of(sides, order);
  if (sides.size() < 2 || sides.size() > 4)
    throw Error("it has ", sides.size(), " axes, and limn reads two to four");
  const std::vector<std::string> kinds = header.words("kinds");
  const std::string directions = header.text("spacedirections");
  std::string letters;
  for (std::size_t axis = 0; axis < sides.size(); ++axis) {
    const std::string kind = axis < kinds.size() ? kinds[axis] : "none";
    const bool is_declared =
        kind != "domain" && kind != "space" && kind != "time" && kind != "none" && kind != "???";
    const bool has_no_direction = (axis == 0 && directions.starts_with("none")) ||
                                  (axis + 1 == sides.size() && directions.ends_with("none"));
    const auto spatial = std::ssize(letters) - std::ranges::count(letters, 'c');
    const bool is_channels = letters.find('c') == std::string::npos && sides.size() > 2 &&
                             (is_declared || has_no_direction);
    if (!is_channels && spatial == 3) {
      throw Error("it does not say which of its four axes are the volume's; name them from the ",
                  "slowest, as in --axes zyxc or --axes czyx");
    }
    letters.insert(letters.begin(), is_channels ? 'c' : "xyz"[spatial]);
  }
  return ArrayAxes::of(sides, letters);
}

Placement nrrd_placement(const NrrdHeader& header) {
  std::vector<float> numbers = header.numbers("spacedirections");
  if (numbers.size() != 9) {
    const std::vector<float> sides = header.numbers("spacings");
    return sides.size() == 3 ? Placement::of_spacing(sides[0], sides[1], sides[2]) : Placement();
  }
  for (const float number : header.numbers("spaceorigin")) numbers.push_back(number);
  numbers.resize(12);
  const std::string space = header.text("space");
  const bool points_right = space.starts_with("r");
  const bool points_forward = space.find("anterior") != std::string::npos ||
                              space.starts_with("ras") || space.starts_with("las");
  const std::array signs{points_right ? -1.0F : 1.0F, points_forward ? -1.0F : 1.0F, 1.0F};
  Placement placement;
  for (std::size_t i = 0; i < numbers.size(); ++i)
    placement.vectors[i / 3][i % 3] = signs[i % 3] * numbers[i];
  return placement.or_default();
}

}  // namespace

Image decode_nrrd(const Encoded& file) {
  const NrrdHeader header(file.bytes);
  if (!header.text("datafile").empty())
    throw Error("its values are in another file; save it as one .nrrd file");
  const std::string encoding = header.text("encoding");
  if (encoding != "raw" && !encoding.starts_with("gz"))
    throw Error("limn does not read the encoding '", encoding, "'; save it as raw or gzip");
  for (const char* skip : {"byteskip", "lineskip"}) {
    if (parse_number(header.text(skip)).value_or(0) != 0)
      throw Error("limn does not skip parts of an NRRD file; save it again without a skip");
  }
  const auto [kind, size] = nrrd_type(header.text("type"));
  const RawArray array{nrrd_axes(header, file.axes), kind, size, header.text("endian") == "big"};
  const bool is_raw = encoding == "raw";
  Image image = array.describe(file, array.bytes() / (is_raw ? 1 : kBestDeflateRatio), kNrrd);
  if (header.text("kinds").find("rgba-color") != std::string::npos && image.shape.channels == 4)
    declare_color(image);
  if (image.slices > 0) image.placement = placement_in_order(nrrd_placement(header), file.axes);
  if (file.skips_pixels(image.shape)) return image;
  const auto bytes = static_cast<std::size_t>(array.bytes());
  image.values = is_raw ? array.read(header.data(), kNrrd)
                        : array.read(gunzip(header.data(), bytes, kNrrd), kNrrd);
  return image;
}

std::string encode_nrrd(const Image& image) {
  const Domain domain = image.domain();
  const bool has_channels = domain.channels > 1;
  std::ostringstream header;
  header << std::setprecision(9) << "NRRD0004\ntype: " << (image.bit_depth == 8 ? "uint8" : "float")
         << "\nendian: little\nencoding: raw\ndimension: "
         << domain.size.size() + (has_channels ? 1 : 0) << "\nsizes:";
  if (has_channels) header << ' ' << domain.channels;
  for (auto side = domain.size.rbegin(); side != domain.size.rend(); ++side) header << ' ' << *side;
  header << "\nkinds:"
         << (!has_channels                                ? ""
             : domain.has_alpha() && domain.channels == 4 ? " RGBA-color"
                                                          : " list");
  for (std::size_t axis = 0; axis < domain.size.size(); ++axis) header << " domain";
  if (domain.is_volume()) {
    header << "\nspace: left-posterior-superior\nspace directions:"
           << (has_channels ? " none" : "");
    for (const std::array<float, 3>& vector : image.placement.vectors) {
      if (&vector == &image.placement.vectors.back()) header << "\nspace origin:";
      // Adding zero turns -0 into 0.
      header << " (" << vector[0] + 0.0F << ',' << vector[1] + 0.0F << ',' << vector[2] + 0.0F
             << ')';
    }
  }
  std::string bytes = header.str() + "\n\n";
  return image.bit_depth == 8 ? bytes.append(bytes_of<std::uint8_t>(pack_samples(image, 8)))
                              : bytes.append(bytes_of<float>(image.values));
}

}  // namespace limn
