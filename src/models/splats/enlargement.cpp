#include "models/splats/enlargement.h"

#include "compute/arithmetic.h"
#include "operators/viewport_filter.h"

namespace limn {
namespace {

// This blur hides the needles, and more of it would lose the splats' clean edges.
constexpr double kNeedleVariance = 0.12;
constexpr double kPixelVariance = 1.0 / 12;  // that of a mean over a pixel's square
// The second part is added in bands of about this many pixels, which limits its memory.
constexpr int kEnlargedBandPixels = 1 << 22;

}  // namespace

void SplatEnlarger::draw(const DrawSplats& draw_splats, const Viewport& viewport, float* picture) {
  // Both blurs fade out towards a zoom of 1, so the picture does not jump there.
  const auto blur_of = [&](double variance) {
    const auto along = [&](double zoom) { return variance * max(1 - 1 / (zoom * zoom), 0.0); };
    return SplatBlur{along(viewport.zoom_x), along(viewport.zoom_y)};
  };
  const Viewport read = pixels_read_for(viewport, picture_);
  const Shape centers{read.width, read.height, picture_.channels};
  const Shape drawn{viewport.width, viewport.height, picture_.channels};
  const int band_rows = clamp(kEnlargedBandPixels / drawn.width, 1, drawn.height);
  lacking_.resize(centers.values());
  scratch_.resize(max(centers.values(), drawn.index(0, band_rows)));

  draw_splats(read, {}, lacking_.data());
  draw_splats(read, blur_of(kNeedleVariance + kPixelVariance), scratch_.data());
  add_scaled(device_, centers.values(), -1.0F, scratch_.data(), lacking_.data());
  draw_splats(viewport, blur_of(kNeedleVariance), picture);
  for (int row = 0; row < drawn.height; row += band_rows) {
    Viewport band = viewport;
    band.height = min(band_rows, drawn.height - row);
    band.left -= read.left;
    band.top += row / viewport.zoom_y - read.top;
    resample_to_viewport(device_, lacking_.data(), centers, band, scratch_.data());
    add_scaled(device_, drawn.index(0, band.height), 1.0F, scratch_.data(),
               picture + drawn.index(0, row));
  }
}

}  // namespace limn
