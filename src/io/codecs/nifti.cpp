// Reads NIfTI-1 and NIfTI-2 files, plain or gzipped.
#include <cstring>

#include "io/codecs/raw_array.h"

namespace limn {
namespace {

constexpr std::string_view kNifti = "NIfTI file";
constexpr std::size_t kNifti2HeaderBytes = 540;

// The two versions have the same fields, in other places and of other types.
class NiftiHeader {
 public:
  explicit NiftiHeader(std::string bytes) : bytes_(std::move(bytes)) {
    const std::size_t size = bytes_.size();
    bytes_.resize(kNifti2HeaderBytes);
    is_second_ = bytes_.compare(4, 3, "n+2") == 0;
    if (!is_second_ && bytes_.compare(344, 3, "n+1") != 0) {
      throw Error("it is not a whole NIfTI file; unpack any other .gz file, and save an .hdr and ",
                  ".img pair as .nii");
    }
    if (is_second_ && size < kNifti2HeaderBytes) throw truncated(kNifti);
  }

  [[nodiscard]] bool is_big_endian() const { return bytes_[0] == 0; }
  [[nodiscard]] double dimension(int i) const {
    return is_second_ ? at<std::int64_t>(16, i) : at<std::int16_t>(40, i);
  }
  [[nodiscard]] int datatype() const {
    return static_cast<int>(at<std::int16_t>(is_second_ ? 12 : 70));
  }
  [[nodiscard]] double data_offset() const {
    return is_second_ ? at<std::int64_t>(168) : at<float>(108);
  }
  // The slope and the intercept that turn stored numbers into values.
  [[nodiscard]] double scaling(int i) const { return real(112, 176, i); }

  // The affine matrix counts if it is set, then the quaternion, and then the voxel's sides alone.
  [[nodiscard]] Placement placement() const {
    const auto side = [&](int axis) { return real(76, 104, 1 + axis); };
    const auto is_set = [&](int form) {
      return (is_second_ ? at<std::int32_t>(344, form) : at<std::int16_t>(252, form)) > 0;
    };
    if (!is_set(0) && !is_set(1))
      return Placement::of_spacing(std::abs(side(0)), std::abs(side(1)), std::abs(side(2)));
    const auto quaternion = [&](int i) { return real(256, 352, i); };
    const double b = quaternion(0);
    const double c = quaternion(1);
    const double d = quaternion(2);
    const double a = std::sqrt(std::max(1 - b * b - c * c - d * d, 0.0));
    const double rotation[3][3] = {
        {a * a + b * b - c * c - d * d, 2 * (b * c - a * d), 2 * (b * d + a * c)},
        {2 * (b * c + a * d), a * a + c * c - b * b - d * d, 2 * (c * d - a * b)},
        {2 * (b * d - a * c), 2 * (c * d + a * b), a * a + d * d - b * b - c * c}};
    const double handedness = side(-1) < 0 ? -1 : 1;
    Placement placement;
    for (int row = 0; row < 3; ++row) {
      for (int axis = 0; axis < 4; ++axis) {
        const double value = is_set(1) ? real(280, 400, 4 * row + axis)
                             : axis == 3
                                 ? quaternion(3 + row)
                                 : rotation[row][axis] * side(axis) * (axis == 2 ? handedness : 1);
        // NIfTI's space points to the right and forwards.
        placement.vectors[axis][row] =
            static_cast<float>(clamp(row < 2 ? -value : value, -1e30, 1e30));
      }
    }
    return placement.or_default();
  }

 private:
  // Element `i` of the array at `offset`.
  template <typename T>
  [[nodiscard]] double at(std::size_t offset, int i = 0) const {
    std::string bytes = bytes_.substr(offset + i * sizeof(T), sizeof(T));
    if (is_big_endian()) std::ranges::reverse(bytes);
    T value;
    std::memcpy(&value, bytes.data(), sizeof(T));
    return static_cast<double>(value);
  }
  [[nodiscard]] double real(std::size_t in_first, std::size_t in_second, int i) const {
    return is_second_ ? at<double>(in_second, i) : at<float>(in_first, i);
  }

  std::string bytes_;
  bool is_second_;
};

struct NiftiType {
  int code;
  char kind;
  int size;
  int parts = 1;  // those of a colour or a complex number
};

NiftiType nifti_type(int code) {
  constexpr NiftiType kTypes[] = {
      {2, 'u', 1},    {4, 'i', 2},      {8, 'i', 4},       {16, 'f', 4},     {32, 'f', 4, 2},
      {64, 'f', 8},   {128, 'u', 1, 3}, {256, 'i', 1},     {512, 'u', 2},    {768, 'u', 4},
      {1024, 'i', 8}, {1280, 'u', 8},   {1792, 'f', 8, 2}, {2304, 'u', 1, 4}};
  const auto* found = std::ranges::find(kTypes, code, &NiftiType::code);
  if (found == std::end(kTypes))
    throw Error("limn cannot read NIfTI's data type ", code, "; save it as float32");
  return *found;
}

// The fourth axis is time, whose first frame is taken, and the fifth holds a vector's components.
ArrayAxes nifti_axes(const NiftiHeader& header, int parts, std::string_view order) {
  const double rank = header.dimension(0);
  if (rank < 2 || rank > 7) throw damaged(kNifti, "its number of axes is impossible");
  Extents sides;
  for (int i = 7; i > 0; --i)
    sides.push_back(i <= rank ? static_cast<std::int64_t>(clamp(header.dimension(i), 0, 1e9)) : 1);
  if (std::ranges::min(sides) < 1) throw damaged(kNifti, "it is empty");
  sides.push_back(parts);
  if (!order.empty()) return ArrayAxes::of(sides, order);
  ArrayAxes axes{sides, parts > 1 ? "zzzzzyxc" : "zzczzyxz", "", sides[4] > 1 ? 4 : -1};
  if (axes.length('c') > kMaxDataChannels)
    throw Error("it has ", sides[2], " components, and limn fits up to ", kMaxDataChannels);
  if (sides[3] > 1 && sides[3] <= kMaxDataChannels)
    axes.note = "if its fourth axis holds channels, add --axes czyx";
  return axes;
}

}  // namespace

Image decode_nifti(const Encoded& file) {
  const bool is_packed = file.bytes.starts_with("\x1f\x8b");
  const NiftiHeader header(is_packed ? gunzip(file.bytes, kNifti2HeaderBytes, kNifti)
                                     : std::string(file.bytes.substr(0, kNifti2HeaderBytes)));
  const NiftiType type = nifti_type(header.datatype());
  const RawArray array{nifti_axes(header, type.parts, file.axes), type.kind, type.size,
                       header.is_big_endian()};
  // Some programs leave the offset at 0, and the data then follow a first version's header.
  const double offset = max(header.data_offset(), 352.0);
  const double end = offset + array.bytes();
  Image image = array.describe(file, end / (is_packed ? kBestDeflateRatio : 1), kNifti);
  if (type.parts == image.shape.channels && type.parts > 1) {
    image.channel_kind = type.parts == 2 ? ChannelKind::kComplex : usual_channel_kind(type.parts);
    image.may_have_alpha = false;
  }
  if (image.slices > 0) image.placement = placement_in_order(header.placement(), file.axes);
  const double slope = header.scaling(0);
  const double intercept = std::isfinite(header.scaling(1)) ? header.scaling(1) : 0;
  const bool is_scaled =
      type.parts < 3 && std::isfinite(slope) && slope != 0 && (slope != 1 || intercept != 0);
  const float max_code = image.max_code();
  if (is_scaled) image.bit_depth = 32;
  if (file.skips_pixels(image.shape)) return image;

  const std::string unpacked =
      is_packed ? gunzip(file.bytes, static_cast<std::size_t>(end), kNifti) : "";
  std::string_view data = is_packed ? unpacked : file.bytes;
  data.remove_prefix(std::min(static_cast<std::size_t>(offset), data.size()));
  image.values = array.read(data, kNifti);
  if (!is_scaled) return image;
  for (float& value : image.values)
    value = static_cast<float>(slope * (max_code > 0 ? rint(value * max_code) : value) + intercept);
  return image;
}

}  // namespace limn
