// Reads an operator's files as arrays.
#include "config/operator_files.h"

#include <algorithm>
#include <numeric>

#include "config/angle_list.h"
#include "core/frames.h"
#include "limn/image_files.h"
#include "operators/catalog.h"

namespace limn {
namespace {

// With `may_stack`, a file of several frames is a volume.
Image load_plain_numbers(const Path& path, bool may_stack) {
  Image image = load_image(path);
  if (image.frames > 1 && may_stack) image = ImageReader{"zyxc"}.load(path);
  require_finite(image, path.string());
  if (image.frames > 1 || (image.slices > 0 && !may_stack))
    throw Error(path.string(), " holds ", max(image.frames, image.slices),
                " frames; save the one to use alone");
  // An array of uint8 holds plain numbers here, so undo the decoder's scaling to [0, 1].
  if (extension_of(path) == ".npy" && image.bit_depth == 8) {
    for (float& value : image.values) value = std::rint(value * image.max_code());
  }
  return image;
}

// The mean of each pixel's colours, times its alpha. A complex pixel gives its magnitude.
Array as_grey(const Image& image, const Path& path) {
  if (image.domain().kind == ChannelKind::kData && image.shape.channels > 1 &&
      !image.may_have_alpha) {
    throw Error("the mask ", path.string(), " has ", image.shape.channels,
                " channels of data; save the one to use alone");
  }
  const int colors = image.shape.channels < 3 ? 1 : 3;
  Array grey{image.domain().size, {}};
  for (auto pixel = image.values.begin(); pixel != image.values.end();
       pixel += image.shape.channels) {
    if (image.channel_kind == ChannelKind::kComplex) {
      grey.values.push_back(std::hypot(pixel[0], pixel[1]));
      continue;
    }
    const auto mean = static_cast<float>(std::accumulate(pixel, pixel + colors, 0.0) / colors);
    grey.values.push_back(colors < image.shape.channels ? mean * pixel[colors] : mean);
  }
  return grey;
}

Array load_kernel(const Path& path) {
  Image image = premultiplied(load_plain_numbers(path, false));
  if (image.domain().kind == ChannelKind::kComplex)
    throw Error("the kernel ", path.string(), " is complex; save its real part or its intensity");
  if (image.domain().has_alpha()) drop_alpha(image);
  const Shape shape = image.shape;
  Array first{{shape.height, shape.width}, {}};
  for (auto pixel = image.values.begin(); pixel != image.values.end(); pixel += shape.channels) {
    if (std::count(pixel, pixel + shape.channels, *pixel) != shape.channels)
      return {{shape.height, shape.width, shape.channels}, image.values};
    first.values.push_back(*pixel);
  }
  return first;
}

// Scales the mask down to a maximum of 1, so that one of 0 and 255 means the same as one of 0 and
// 1. In a file of integers, a few codes or a single one beside 0 are labels, and all mean "kept".
Array load_mask(const Path& path) {
  constexpr float kMaxLabel = 4;
  const Image image = load_plain_numbers(path, true);
  Array mask = as_grey(image, path);
  const float peak = std::ranges::max(mask.values);
  const bool has_two_levels =
      std::ranges::all_of(mask.values, [&](float value) { return value == 0 || value == peak; });
  const float peak_code = extension_of(path) == ".npy" ? peak : peak * image.max_code();
  const bool has_labels =
      image.bit_depth < 32 &&
      (std::rint(peak_code) <= kMaxLabel || (has_two_levels && std::ranges::min(mask.values) == 0));
  for (float& value : mask.values)
    value = has_labels ? (value > 0 ? 1.0F : 0.0F) : value / std::max(peak, 1.0F);
  return mask;
}

Array load_angles(Settings& link) {
  const Path path = link.file().name;
  const AngleList list = AngleList::read(path);
  constexpr std::string_view kUnit = "angle_unit";
  if (!list.unit.empty() && link.has(kUnit) && link.get(kUnit) == link.describe(kUnit).initial)
    link.parse(kUnit, list.unit);
  return {{std::ssize(list.angles)}, list.angles};
}

// The mean of the frames, in counts, as rows, columns and channels.
Array load_field(const Path& path) {
  const Image image = std::filesystem::is_directory(path) ? ImageReader{"zyx"}.load(path)
                                                          : load_plain_numbers(path, true);
  const Shape frame = image.domain().slice();
  Array mean{{frame.height, frame.width, frame.channels}, mean_frame(image.values, frame.values())};
  if (image.bit_depth < 32 && extension_of(path) != ".npy") {
    for (float& value : mean.values) value *= image.max_code();
  }
  return mean;
}

// Calls `visit(link, file, name)` for each file that is named. A checkpoint keeps it as `name`.
template <typename AnySettings, typename Visit>
void for_each_file(AnySettings& operator_settings, Visit visit) {
  for (int index = 0; auto* link : links_of(operator_settings)) {
    for (int number = 0; auto& file : link->files()) {
      if (!file.name.empty())
        visit(*link, file, concat("operator.", index, ".file", number > 0 ? concat(number) : ""));
      ++number;
    }
    ++index;
  }
}

}  // namespace

void load_operator_files(Settings& operator_settings) {
  for_each_file(operator_settings, [](Settings& link, SettingFile& file, const std::string&) {
    if (file.content) return;
    const OperatorFile kind = operator_kind_of(link).file;
    file.content = std::make_shared<Array>(kind == OperatorFile::kAngles  ? load_angles(link)
                                           : kind == OperatorFile::kMask  ? load_mask(file.name)
                                           : kind == OperatorFile::kField ? load_field(file.name)
                                                                          : load_kernel(file.name));
  });
}

void require_operator_files(const Settings& operator_settings) {
  for_each_file(
      operator_settings, [](const Settings&, const SettingFile& file, const std::string&) {
        if (!file.content)
          throw UsageError(file.name, " has not been read; call Config::load_files() first");
      });
}

void save_operator_files(const Settings& operator_settings, Arrays& state) {
  for_each_file(operator_settings,
                [&](const Settings&, const SettingFile& file, const std::string& name) {
                  if (file.content) state[name] = *file.content;
                });
}

void restore_operator_files(Settings& operator_settings, const Arrays& state) {
  for_each_file(
      operator_settings, [&](const Settings&, SettingFile& file, const std::string& name) {
        const auto found = state.find(name);
        file.content = std::make_shared<Array>(
            require_array(state, name, found != state.end() ? found->second.shape : Extents()));
      });
}

}  // namespace limn
