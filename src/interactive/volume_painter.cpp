#include "interactive/volume_painter.h"

#include "compute/for_each.h"
#include "interactive/ray_march_math.h"
#include "models/inspecting.h"

namespace limn {
namespace {

// The most points of the grid that rays march through.
constexpr double kMaxGpuMarchPoints = 1 << 24;
constexpr double kMaxCpuMarchPoints = 1 << 21;
constexpr std::int64_t kMaxSampledPoints = 1 << 21;  // at a time

int side_along(const Domain& volume, int axis) { return static_cast<int>(volume.size[2 - axis]); }

// The voxel that the cursor is in.
int cursor_voxel(const Domain& volume, const VolumeView& view, int axis) {
  const auto side = static_cast<float>(side_along(volume, axis));
  return static_cast<int>(clamp(view.cursor[axis] * side, 0, side - 1));
}

PointGrid slice_points(const Domain& volume, const VolumeView& view, int cell) {
  const int across = VolumeLayout::across_axis(cell);
  const int down = VolumeLayout::down_axis(cell);
  const int through = VolumeLayout::through_axis(cell);
  return {{side_along(volume, across), side_along(volume, down), 1},
          {across, down, through},
          {0.5F, 0.5F, static_cast<float>(cursor_voxel(volume, view, through)) + 0.5F},
          {1, 1, 1}};
}

PointGrid coarse_points(const Device& device, const Domain& volume) {
  const double max_points = device.is_cuda() ? kMaxGpuMarchPoints : kMaxCpuMarchPoints;
  const double pitch =
      std::max(std::cbrt(static_cast<double>(volume.shape().pixels()) / max_points), 1.0);
  PointGrid grid{{}, {0, 1, 2}, {}, {}};
  for (int axis = 0; axis < 3; ++axis) {
    grid.counts[axis] = static_cast<int>(std::ceil(side_along(volume, axis) / pitch));
    grid.pitches[axis] =
        static_cast<float>(side_along(volume, axis)) / static_cast<float>(grid.counts[axis]);
    grid.first[axis] = grid.pitches[axis] / 2;
  }
  return grid;
}

// The chosen channel, or else the mean of the first `count`.
LIMN_HOST_DEVICE void reduce_channels(std::int64_t i, const float* values, int channels, int chosen,
                                      int count, float* reduced) {
  const float* own = values + i * channels + max(chosen, 0);
  float sum = 0;
  for (int c = 0; c < count; ++c) sum += own[c];
  reduced[i] = sum / static_cast<float>(count);
}

LIMN_HOST_DEVICE void find_voxel_error(std::int64_t voxel, Objective objective,
                                       const float* predicted, int chosen, float* errors) {
  const int channels = objective.shape.channels;
  float sum = 0;
  for (int c = max(chosen, 0); c < (chosen < 0 ? channels : min(chosen + 1, channels)); ++c) {
    const std::int64_t i = voxel * channels + c;
    sum +=
        compare(L2{}, LossInput<float>{predicted[i], objective.target[i]}, 1.0F, objective.levels)
            .sums.squared_saved_error;
  }
  errors[voxel] = sqrt(sum / static_cast<float>(chosen < 0 ? channels : 1));
}

struct VolumePanel {
  VolumeLayout layout;
  Viewport viewport;  // over a square of `side` pixels
  float side;
  VoxelGrid across_z;
  VoxelGrid across_x;
  VoxelGrid across_y;
  float cursor[3];  // the middle of the cursor's voxel, as fractions
  RayMarcher marcher;
  TargetDisplay display;
  bool is_error;

  // The cursor's lines stop short of it, so that they do not hide what it points at.
  [[nodiscard]] LIMN_HOST_DEVICE bool marks_cursor(VolumeLayout::Place place,
                                                   VolumeLayout::Place next) const {
    constexpr float kGapPixels = 10;
    const float across = abs((place.across - (place.cell == 1 ? cursor[1] : cursor[0])) /
                             (next.across - place.across));
    const float down =
        abs((place.down - (place.cell == 0 ? cursor[1] : cursor[2])) / (next.down - place.down));
    return min(across, down) <= 0.5F && max(across, down) > kGapPixels;
  }
};

LIMN_HOST_DEVICE void paint_volume_pixel(std::int64_t pixel, VolumePanel panel,
                                         std::uint32_t* pixels) {
  const Viewport& viewport = panel.viewport;
  const int column = static_cast<int>(pixel) % viewport.width;
  const int row = static_cast<int>(pixel) / viewport.width;
  const auto x = static_cast<float>(viewport.left + (column + 0.5) / viewport.zoom_x) / panel.side;
  const auto y = static_cast<float>(viewport.top + (row + 0.5) / viewport.zoom_y) / panel.side;
  const VolumeLayout::Place place = panel.layout.place_in(VolumeLayout::cell_at(x, y), x, y);
  if (place.cell == VolumeLayout::kOutsideCell) {
    const float light = panel.marcher.shade(place.across, place.down);
    pixels[pixel] = light < 0        ? kVolumeBackground
                    : panel.is_error ? heat_color(light)
                                     : pack_color(light, light, light);
    return;
  }
  if (!place.is_in_slice()) {
    pixels[pixel] = kVolumeBackground;
    return;
  }
  const VoxelGrid slice = place.cell == 0   ? panel.across_z
                          : place.cell == 1 ? panel.across_x
                                            : panel.across_y;
  const auto read = [&](int channel) {
    return slice.at(place.across * static_cast<float>(slice.slice.width),
                    place.down * static_cast<float>(slice.slice.height), 0, channel);
  };
  const int channels = slice.slice.channels;
  const std::uint32_t color =
      panel.is_error
          ? heat_color(panel.marcher.window.fraction_of(read(0)))
          : panel.display.show(panel.display.display.load(channels, read), channels, column, row);
  const VolumeLayout::Place next =
      panel.layout.place_in(place.cell, x + 1 / (static_cast<float>(viewport.zoom_x) * panel.side),
                            y + 1 / (static_cast<float>(viewport.zoom_y) * panel.side));
  constexpr float kCursorOpacity = 0.5F;
  pixels[pixel] =
      panel.marks_cursor(place, next) ? tinted(color, kLineColor, kCursorOpacity) : color;
}

}  // namespace

VolumePainter::VolumePainter(Device& device) : device_(device), points_(device), values_(device) {
  for (int source = 0; source <= kBaseline; ++source)
    kept_.push_back({0, {}, 0, Buffer<float>(device), Buffer<float>(device)});
  for (int cell = 0; cell < VolumeLayout::kOutsideCell; ++cell) slices_.emplace_back(device);
}

void VolumePainter::keep_whole(Trainer& trainer, Source source, const View& view,
                               Buffer<float>& whole) {
  if (source == kError) {
    const Objective objective = trainer.problem().objective({});
    whole.resize(objective.shape.pixels());
    for_each<find_voxel_error>(device_, std::ssize(whole), objective,
                               trainer.predict(view.look).data(), view.channel, whole.data());
  } else if (source == kBaseline) {
    const std::span<const float> drawn =
        trainer.draw_baseline(Viewport::whole(trainer.shape()), view.look);
    whole.resize(drawn.size());
    device_.copy(whole.data(), drawn.data(), drawn.size_bytes());
  }
}

void VolumePainter::paint(Trainer& trainer, Source source, const View& view, const Display& display,
                          std::uint32_t* pixels) {
  const bool is_measured = source == kTarget || source == kError;
  Domain volume = is_measured ? trainer.target().domain() : trainer.domain();
  if (source == kError) volume = {volume.size, 1};
  Kept& kept = kept_[source];
  const bool is_stale =
      kept.revision != trainer.revision() || kept.look != view.look || kept.channel != view.channel;
  if (is_stale) keep_whole(trainer, source, view, kept.whole);
  const auto sample = [&](const PointGrid& grid, std::int64_t first, std::int64_t count,
                          Buffer<float>& values) {
    points_.resize(3 * count);
    values.resize(count * volume.channels);
    for_each<list_grid_point>(device_, count, grid, first, points_.data());
    if (source == kFit) return trainer.evaluate(points_.span(), values.span(), view.look);
    const float* whole =
        source == kTarget ? trainer.problem().objective({}).target : kept.whole.data();
    for_each<interpolate_voxels>(device_, count, VoxelGrid::of(whole, volume), points_.data(),
                                 values.data());
  };

  const PointGrid coarse = coarse_points(device_, volume);
  const int chosen = source == kError ? 0 : min(view.channel, volume.channels - 1);
  kept.coarse.resize(coarse.size());
  for (std::int64_t first = 0; is_stale && first < coarse.size(); first += kMaxSampledPoints) {
    const std::int64_t count = min(coarse.size() - first, kMaxSampledPoints);
    sample(coarse, first, count, values_);
    for_each<reduce_channels>(device_, count, values_.data(), volume.channels, chosen,
                              chosen < 0 ? volume.color_channels() : 1, kept.coarse.data() + first);
  }
  kept.revision = trainer.revision();
  kept.look = view.look;
  kept.channel = view.channel;

  const Placement own = trainer.problem().blank_picture().placement;
  const VolumeLayout layout =
      VolumeLayout::of(volume, is_measured ? trainer.target().placement : own);
  VolumePanel panel{};
  panel.layout = layout;
  panel.viewport = view.viewport;
  panel.side = static_cast<float>(VolumeLayout::of(trainer.domain(), own).side);
  for (int cell = 0; VoxelGrid * slice : {&panel.across_z, &panel.across_x, &panel.across_y}) {
    const PointGrid grid = slice_points(volume, view.volume, cell);
    sample(grid, 0, grid.size(), slices_[cell]);
    *slice = grid.holding(slices_[cell].data(), volume.channels);
    panel.cursor[cell] = (static_cast<float>(cursor_voxel(volume, view.volume, cell)) + 0.5F) /
                         static_cast<float>(side_along(volume, cell));
    ++cell;
  }
  panel.display = source == kTarget ? target_display_of(trainer, display, view.look.stretched)
                                    : TargetDisplay{{}, {}, display, false};
  panel.is_error = source == kError;
  const Display& shown = panel.display.display;
  const ValueRange window =
      panel.is_error ? ValueRange{0, kFullError / view.error_gain}
                     : ValueRange{panel.display.range.at(shown.window.low),
                                  panel.display.range.at(shown.window.at(1 / shown.gain))};
  panel.marcher =
      RayMarcher::of(coarse.holding(kept.coarse.data(), 1), window, layout, view.volume);
  // Errors have no surface worth seeing, and the largest one matters most.
  if (panel.is_error) panel.marcher.style = VolumeStyle::kMaximum;
  for_each<paint_volume_pixel>(device_, std::int64_t{view.viewport.width} * view.viewport.height,
                               panel, pixels);
}

}  // namespace limn
