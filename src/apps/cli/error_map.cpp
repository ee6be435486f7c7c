// The map has the viewer's colours. Its legend is a bar beneath it.
#include "apps/cli/error_map.h"

#include <algorithm>

#include "interactive/figure.h"
#include "limn/view.h"
#include "problem/measurement.h"

namespace limn {
namespace {

std::vector<float> pixel_errors(const Image& a, const Image& b) {
  const int channels = a.shape.channels;
  std::vector<float> errors(a.shape.pixels());
  for (std::size_t pixel = 0; pixel < errors.size(); ++pixel) {
    float sum = 0;
    for (std::size_t i = pixel * channels; i < (pixel + 1) * channels; ++i) {
      const float difference = a.values[i] - b.values[i];
      if (std::isfinite(difference)) sum += difference * difference;
    }
    errors[pixel] = std::sqrt(sum / static_cast<float>(channels));
  }
  return errors;
}

// The first of 1, 2 and 5 times a power of ten that all but a few of the errors stay under.
double automatic_range(std::vector<float> errors) {
  double largest = quantile(errors, 0.995);
  if (largest == 0) largest = std::ranges::max(errors);
  if (!(largest > 0 && std::isfinite(largest))) return kFullError;
  const double unit = std::pow(10, std::floor(std::log10(largest)));
  return unit * (largest <= 2 * unit ? 2 : largest <= 5 * unit ? 5 : 10);
}

}  // namespace

void save_error_map(const Options& options, const Path& path, const Image& a, const Image& b) {
  if (a.slices > 0) {
    options.note(concat(path.string(), " shows slice ", a.slices / 2, " of ", a.slices));
    return save_error_map(options, path, slice_of(a, a.slices / 2), slice_of(b, a.slices / 2));
  }
  // Colour counts as much as it is seen.
  const std::vector<float> errors = a.domain().has_alpha() && b.domain().has_alpha()
                                        ? pixel_errors(premultiplied(a), premultiplied(b))
                                        : pixel_errors(a, b);
  const double range = options.error_range > 0 ? options.error_range : automatic_range(errors);
  const Shape shape = a.shape;
  Bitmap map{shape.width, shape.height, {}};
  for (const float error : errors)
    map.pixels.push_back(heat_color(static_cast<float>(error / range)));
  const int width = max(shape.width, Figure::kMinLegendWidth);
  const int scale = max(width / (2 * Figure::kMinLegendWidth), 1);
  Figure figure(width, shape.height + scale * Figure::kLegendHeight, scale);
  figure.paste(map, 0, 0);
  figure.draw_error_legend(shape.height, concat(range));
  save_image(path, figure.to_image());
}

}  // namespace limn
