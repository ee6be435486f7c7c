#include "train/frame.h"

#include <array>

#include "compute/for_each.h"

namespace limn {
namespace {

using Channels = std::array<float, kMaxChannels>;

LIMN_HOST_DEVICE std::uint32_t pack(float red, float green, float blue) {
  const auto byte = [](float value) { return static_cast<std::uint32_t>(to_level(value, 255)); };
  return byte(red) | byte(green) << 8 | byte(blue) << 16 | 0xffU << 24;
}

// Transparency shows a checkerboard.
LIMN_HOST_DEVICE std::uint32_t show_color(const Channels& values, int channels, int x, int y) {
  const float alpha = clamp(channels == 2 ? values[1] : channels == 4 ? values[3] : 1.0F, 0, 1);
  const float under = (1 - alpha) * ((x / 8 + y / 8) % 2 == 0 ? 0.4F : 0.6F);
  const auto over = [&](float value) { return clamp(value, 0, 1) * alpha + under; };
  return channels < 3 ? pack(over(values[0]), over(values[0]), over(values[0]))
                      : pack(over(values[0]), over(values[1]), over(values[2]));
}

// Black, red, yellow, white.
LIMN_HOST_DEVICE std::uint32_t show_error(float error) {
  const float heat = 3 * error / kFullError;
  return pack(heat, heat - 1, heat - 2);
}

LIMN_HOST_DEVICE void paint_fit(std::int64_t pixel, const float* picture, Shape shape,
                                std::uint32_t* pixels) {
  Channels values{};
  LIMN_UNROLL
  for (int c = 0; c < kMaxChannels; ++c) {
    if (c < shape.channels) values[c] = picture[pixel * shape.channels + c];
  }
  const int index = static_cast<int>(pixel);
  pixels[pixel] = show_color(values, shape.channels, index % shape.width, index / shape.width);
}

// The picture's pixels under one of the view's: the nearest when enlarged, and all when shrunk.
struct Footprint {
  int first;
  int end;

  LIMN_HOST_DEVICE static Footprint of(int position, double corner, double zoom, int side) {
    const auto centre = static_cast<float>(corner + (position + 0.5) / zoom);
    const float half = 0.5F * max(static_cast<float>(1 / zoom), 1.0F);
    const int first = clamp(static_cast<int>(floor(centre - half + 0.5F)), 0, side - 1);
    return {first, clamp(static_cast<int>(floor(centre + half + 0.5F)), first + 1, side)};
  }
};

// How the target's values, as the loss sees them, are shown.
struct Shading {
  ValueRange range;
  bool is_spectrum;  // then by their magnitude, over 16 octaves

  [[nodiscard]] LIMN_HOST_DEVICE std::uint32_t show(Channels values, int channels, int x,
                                                    int y) const {
    if (is_spectrum) {
      const float grey = 1 + log2(values[0] * values[0] + values[1] * values[1] + 1e-30F) / 32;
      return pack(grey, grey, grey);
    }
    for (float& value : values) value = range.share_of(value);
    return show_color(values, channels, x, y);
  }
};

// Paints the target, or with `fit` the error.
LIMN_HOST_DEVICE void paint_source(std::int64_t pixel, const float* target, const float* fit,
                                   Shape shape, float levels, Shading shading, Viewport viewport,
                                   std::uint32_t* pixels) {
  const int x = static_cast<int>(pixel) % viewport.width;
  const int y = static_cast<int>(pixel) / viewport.width;
  const Footprint across = Footprint::of(x, viewport.left, viewport.zoom_x, shape.width);
  const Footprint down = Footprint::of(y, viewport.top, viewport.zoom_y, shape.height);
  const float share = 1 / static_cast<float>((across.end - across.first) * (down.end - down.first));
  Channels mean{};
  float squared_error = 0;
  for (int row = down.first; row < down.end; ++row) {
    for (int column = across.first; column < across.end; ++column) {
      const std::int64_t at = shape.index(column, row);
      LIMN_UNROLL
      for (int c = 0; c < kMaxChannels; ++c) {
        if (c >= shape.channels) continue;
        mean[c] += share * target[at + c];
        if (fit == nullptr) continue;
        squared_error +=
            share * compare(L2{}, LossInput<float>{fit[at + c], target[at + c]}, 1.0F, levels)
                        .sums.squared_saved_error;
      }
    }
  }
  pixels[pixel] = fit != nullptr
                      ? show_error(sqrt(squared_error / static_cast<float>(shape.channels)))
                      : shading.show(mean, shape.channels, x, y);
}

void paint_panel(Trainer& trainer, ViewMode mode, Viewport viewport, Look look,
                 std::uint32_t* pixels) {
  const Shape picture = trainer.shape();
  const Shape shown{viewport.width, viewport.height, picture.channels};
  if (mode == ViewMode::kFit) {
    return for_each<paint_fit>(trainer.device(), shown.pixels(),
                               trainer.draw(viewport, look).data(), shown, pixels);
  }
  // A measurement of another shape is stretched over the picture.
  const Problem& problem = trainer.problem();
  const Objective objective = problem.objective({});
  const double across = static_cast<double>(objective.shape.width) / picture.width;
  const double down = static_cast<double>(objective.shape.height) / picture.height;
  const Viewport stretched{viewport.width,      viewport.height,          viewport.left * across,
                           viewport.top * down, viewport.zoom_x / across, viewport.zoom_y / down};
  const ValueRange range = problem.measured_range().or_usual();
  const Shading shading{{range.low / problem.unit(), range.high / problem.unit()},
                        objective.shape.channels == 2 && picture.channels == 1};
  for_each<paint_source>(trainer.device(), shown.pixels(), objective.target,
                         mode == ViewMode::kError ? trainer.predict(look).data() : nullptr,
                         objective.shape, objective.levels, shading, stretched, pixels);
}

}  // namespace

void paint_frame(Trainer& trainer, const View& view, Frame& frame) {
  const auto panel_size = static_cast<std::size_t>(view.viewport.width) * view.viewport.height;
  frame.pixels.resize(view.panels() * panel_size);
  frame.view = view;
  for (int panel = 0; panel < view.panels(); ++panel) {
    paint_panel(trainer, view.panels() > 1 ? static_cast<ViewMode>(panel) : view.mode,
                view.viewport, view.look, frame.pixels.data() + panel * panel_size);
  }
  trainer.device().finish();
}

}  // namespace limn
