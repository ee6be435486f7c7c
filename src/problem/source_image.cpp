// Simulates the viewer's measurements, and rasterises brush strokes.
#include "problem/source_image.h"

#include <algorithm>

#include "config/input_config.h"
#include "operators/catalog.h"
#include "problem/simulation.h"

namespace limn {

Image SourceImage::clean_picture(const Config& config) const {
  const int channels = channels_taken_by(config.operator_settings());
  if (channels == 0 || channels == image.shape.channels || image.slices > 0) return image;
  if (!image.domain().is_color() && image.shape.channels > 1 && !image.may_have_alpha) {
    throw Error("the operator takes ", channels == 1 ? "grey" : "RGB", ", not ",
                image.shape.channels, " ", channel_kind_name(image.domain().kind),
                " channels; save one of them, or their magnitude");
  }
  Image changed{{image.shape.width, image.shape.height, channels}, image.bit_depth, {}};
  changed.is_linear = image.is_linear;
  const int colors = image.shape.channels < 3 ? 1 : 3;
  for (auto pixel = image.values.begin(); pixel != image.values.end();
       pixel += image.shape.channels) {
    const auto color = [&](int c) { return pixel[c % colors]; };
    for (int c = 0; c < channels; ++c)
      changed.values.push_back(channels == 1 ? luminance_of(colors, color) : color(c));
  }
  return changed;
}

Image SourceImage::stage(Device& device, Config& config, const SimulationOptions& options) {
  config = with_scan_angles(std::move(config), image);
  config.load_files();
  if (options.is_measured || links_of(config.operator_settings()).empty()) return image;
  Settings operator_settings = config.operator_settings();
  Image measured = simulate(device, clean_picture(config), operator_settings);
  // A spectrum's span is set by its one largest value, which dwarfs the rest. So its noise is
  // relative to the picture's span.
  const bool is_spectrum = measures_spectrum(operator_settings);
  added_noise = options.noise * ValueRange::of(is_spectrum ? image : measured).span();
  add_noise(measured, operator_settings, added_noise, 1);
  config.replace(operator_settings);
  return measured;
}

void draw_strokes(std::span<float> values, Shape picture, const std::vector<Stroke>& strokes,
                  float added, float erased) {
  for (const Stroke& stroke : strokes) {
    const auto within = [&](double a, double b, int side) {
      return std::pair(
          static_cast<int>(std::clamp<double>(std::min(a, b) - stroke.radius, 0, side)),
          static_cast<int>(std::clamp<double>(std::max(a, b) + stroke.radius + 1, 0, side)));
    };
    const auto [left, right] = within(stroke.from_x, stroke.to_x, picture.width);
    const auto [top, bottom] = within(stroke.from_y, stroke.to_y, picture.height);
    const double along_x = stroke.to_x - stroke.from_x;
    const double along_y = stroke.to_y - stroke.from_y;
    for (std::int64_t y = top; y < bottom; ++y) {
      for (int x = left; x < right; ++x) {
        const double dx = x + 0.5 - stroke.from_x;
        const double dy = static_cast<double>(y) + 0.5 - stroke.from_y;
        // The point of the stroke that is nearest to this pixel lies this far along it.
        const double fraction = std::clamp(
            (dx * along_x + dy * along_y) / (along_x * along_x + along_y * along_y + 1e-9), 0.0,
            1.0);
        if (std::hypot(dx - fraction * along_x, dy - fraction * along_y) > stroke.radius) continue;
        values[y * picture.width + x] = stroke.adds ? added : erased;
      }
    }
  }
}

Config with_strokes(Config config, Shape picture, const std::vector<Stroke>& strokes) {
  Settings operator_settings = config.operator_settings();
  if (!operator_kind_of(operator_settings).is_paintable)
    throw Error("only the operator mask can be painted");
  SettingFile& file = operator_settings.file();
  Array mask = file.content ? *file.content
                            : Array{{picture.height, picture.width},
                                    std::vector<float>(picture.pixels(), 1)};
  draw_strokes(mask.values, picture, strokes, 0, 1);
  file = {kPaintedMask, std::make_shared<Array>(std::move(mask))};
  config.replace(operator_settings);
  return config;
}

}  // namespace limn
