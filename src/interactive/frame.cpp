// The kernels that turn a fit, its target or their difference into screen pixels.
#include "limn/frame.h"

#include <algorithm>
#include <array>

#include "compute/for_each.h"
#include "interactive/surface_painter.h"
#include "interactive/volume_painter.h"
#include "operators/viewport_filter.h"

namespace limn {
namespace {

LIMN_HOST_DEVICE void paint_fit(std::int64_t pixel, const float* picture, Shape shape,
                                Display display, std::uint32_t* pixels) {
  const Channels values =
      display.load(shape.channels, [&](int c) { return picture[pixel * shape.channels + c]; });
  const int index = static_cast<int>(pixel);
  pixels[pixel] = display.show(values, shape.channels, index % shape.width, index / shape.width);
}

// The picture's pixels, along one axis, that lie under one pixel of the view. That is the nearest
// one when the view enlarges, and all that it covers when it shrinks.
struct PixelSpan {
  int first;
  int end;

  LIMN_HOST_DEVICE static PixelSpan of(int position, double corner, double zoom, int side) {
    const auto center = static_cast<float>(corner + (position + 0.5) / zoom);
    const float half = 0.5F * max(static_cast<float>(1 / zoom), 1.0F);
    const int first = clamp(static_cast<int>(floor(center - half + 0.5F)), 0, side - 1);
    return {first, clamp(static_cast<int>(floor(center + half + 0.5F)), first + 1, side)};
  }
};

// Paints one pixel of the target or, if `fit` is not null, of the error's heat map. Both are
// averaged over the pixels that it covers.
LIMN_HOST_DEVICE void paint_target_or_error(std::int64_t pixel, const float* target,
                                            const float* fit, Shape shape, float max_code,
                                            TargetDisplay target_display, Viewport viewport,
                                            std::uint32_t* pixels) {
  const int x = static_cast<int>(pixel) % viewport.width;
  const int y = static_cast<int>(pixel) / viewport.width;
  const PixelSpan across = PixelSpan::of(x, viewport.left, viewport.zoom_x, shape.width);
  const PixelSpan down = PixelSpan::of(y, viewport.top, viewport.zoom_y, shape.height);
  const float fraction =
      1 / static_cast<float>((across.end - across.first) * (down.end - down.first));
  const int channel = target_display.display.channel;
  Channels mean{};
  float squared_error = 0;
  for (int row = down.first; row < down.end; ++row) {
    for (int column = across.first; column < across.end; ++column) {
      const std::int64_t at = shape.index(column, row);
      const Channels own =
          target_display.display.load(shape.channels, [&](int c) { return target[at + c]; });
      LIMN_UNROLL
      for (int c = 0; c < kMaxChannels; ++c) mean[c] += fraction * own[c];
      for (int c = 0; fit != nullptr && c < shape.channels; ++c) {
        if (channel >= 0 && c != channel) continue;
        squared_error +=
            fraction * compare(L2{}, LossInput<float>{fit[at + c], target[at + c]}, 1.0F, max_code)
                           .sums.squared_saved_error;
      }
    }
  }
  const float error = sqrt(squared_error / static_cast<float>(channel >= 0 ? 1 : shape.channels));
  pixels[pixel] = fit != nullptr
                      ? heat_color(error * target_display.display.error_gain / kFullError)
                      : target_display.show(mean, shape.channels, x, y);
}

void paint_panel(Trainer& trainer, ViewMode mode, Viewport viewport, DrawOptions options,
                 Display display, std::uint32_t* pixels) {
  const Shape picture = trainer.shape();
  const Shape shown{viewport.width, viewport.height, picture.channels};
  if (mode == ViewMode::kFit) {
    return for_each<paint_fit>(trainer.device(), shown.pixels(),
                               trainer.draw(viewport, options).data(), shown, display, pixels);
  }
  // A measurement of another shape is stretched over the picture.
  const Objective objective = trainer.problem().objective({});
  const TargetDisplay target_display = target_display_of(trainer, display, options.stretched);
  for_each<paint_target_or_error>(
      trainer.device(), shown.pixels(), objective.target,
      mode == ViewMode::kError ? trainer.predict(options).data() : nullptr, objective.shape,
      objective.levels, target_display, stretched_over(viewport, picture, objective.shape), pixels);
}

LIMN_HOST_DEVICE void wipe_pixel(std::int64_t pixel, const std::uint32_t* left, int width, int wipe,
                                 std::uint32_t* pixels) {
  if (pixel % width < wipe) pixels[pixel] = left[pixel];
}

template <typename Part>
void keep_if(bool is_needed, std::shared_ptr<Part>& part, Device& device) {
  if (is_needed != (part != nullptr)) part = is_needed ? std::make_shared<Part>(device) : nullptr;
}

}  // namespace

Bitmap Frame::download() const {
  const std::vector<std::uint32_t> stacked = pixels.download();
  const std::ptrdiff_t size = std::ssize(stacked) / view.panels();
  std::vector<Bitmap> panels;
  for (auto first = stacked.begin(); first != stacked.end(); first += size)
    panels.push_back({view.viewport.width, view.viewport.height, {first, first + size}});
  return Bitmap::beside(panels);
}

void Painter::paint(Trainer& trainer, const View& view, Frame& frame, const Pick& pick) {
  const Image& target = trainer.target();
  if (target.profile != profile_) {
    color_table_ = {trainer.device(), color_table_of(target.profile)};
    profile_ = target.profile;
  }
  const bool is_color = trainer.domain().is_color();
  const Display display{
      std::exp2(view.exposure),
      is_color && target.is_linear && !view.look.stretched,
      !is_color || target.is_linear || color_table_.empty() ? nullptr : color_table_.data(),
      min(view.channel, trainer.shape().channels - 1),
      view.error_gain,
      trainer.domain().has_alpha(),
      trainer.domain().kind == ChannelKind::kPremultiplied,
      view.window};
  const auto panel_size = static_cast<std::size_t>(view.viewport.width) * view.viewport.height;
  const bool wipes = view.mode == ViewMode::kWipe;
  // A wipe paints the target into a second, temporary panel, and copies its left part over the fit.
  frame.pixels.resize((wipes ? 2 : view.panels()) * panel_size);
  frame.view = view;
  const bool is_volume = trainer.domain().is_volume();
  const bool is_mesh = target.surface != nullptr;
  keep_if(is_volume && !is_mesh, volumes_, trainer.device());
  keep_if(is_mesh, surfaces_, trainer.device());
  for (int panel = 0; panel < view.panels(); ++panel) {
    const ViewMode mode = view.panels() > 1 ? static_cast<ViewMode>(panel)
                          : wipes           ? ViewMode::kFit
                                            : view.mode;
    std::uint32_t* pixels = frame.pixels.data() + panel * panel_size;
    if (is_mesh) {
      surfaces_->paint(trainer, mode, view, pixels);
      continue;
    }
    if (is_volume) {
      volumes_->paint(trainer, static_cast<VolumePainter::Source>(mode), view, display, pixels);
      continue;
    }
    paint_panel(trainer, mode, view.viewport, view.look, display, pixels);
    if (view.panels() == 1 || mode == ViewMode::kFit) overlays_.draw(trainer, view, pick, pixels);
  }
  if (wipes) {
    std::uint32_t* left = frame.pixels.data() + panel_size;
    if (is_mesh) {
      surfaces_->paint(trainer, ViewMode::kTarget, view, left);
    } else if (is_volume) {
      volumes_->paint(trainer,
                      view.wipes_baseline ? VolumePainter::kBaseline : VolumePainter::kTarget, view,
                      display, left);
    } else if (view.wipes_baseline) {
      const Shape shown{view.viewport.width, view.viewport.height, trainer.shape().channels};
      for_each<paint_fit>(trainer.device(), shown.pixels(),
                          trainer.draw_baseline(view.viewport, view.look).data(), shown, display,
                          left);
    } else {
      paint_panel(trainer, ViewMode::kTarget, view.viewport, view.look, display, left);
    }
    for_each<wipe_pixel>(trainer.device(), static_cast<std::int64_t>(panel_size), left,
                         view.viewport.width, view.wipe, frame.pixels.data());
    frame.pixels.resize(panel_size);
  }
  trainer.device().finish();
}

}  // namespace limn
