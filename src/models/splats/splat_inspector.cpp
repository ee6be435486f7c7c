// The viewer's Inspector for splats: it draws their outlines and dmax boxes, and picks and
// describes the splat under a click.
#include "compute/for_each.h"
#include "models/inspecting.h"
#include "models/splats/gsasr_math.h"
#include "models/splats/splat_model.h"
#include "models/splats/splat_rows.h"

namespace limn {
namespace {

constexpr std::uint32_t kBoxColor = 0xff70e080;  // ABGR

// Draws the ellipse at one standard deviation.
LIMN_HOST_DEVICE void outline_splat(std::int64_t row, const float* parameters, int width, Pen pen) {
  const float* splat = parameters + row * width;
  const Point centre{splat[kX] + 0.5F, splat[kY] + 0.5F};
  const Point a = Point{cos(splat[kAngle]), sin(splat[kAngle])} * splat[kA];
  const Point b = Point{-sin(splat[kAngle]), cos(splat[kAngle])} * splat[kB];
  const float radius = max(splat[kA], abs(splat[kB])) * static_cast<float>(pen.viewport.zoom_x);
  const auto sides = static_cast<int>(clamp(4 * sqrt(radius), 4, 96));
  Point from = centre + a;
  for (int i = 1; i <= sides; ++i) {
    const float angle = 2 * kPi * static_cast<float>(i) / static_cast<float>(sides);
    const Point to = centre + a * cos(angle) + b * sin(angle);
    pen.line(from, to);
    from = to;
  }
}

// Draws the dmax box, which extends `reach` pixels to each side of the centre.
LIMN_HOST_DEVICE void box_splat(std::int64_t row, const float* parameters, int width, Point reach,
                                Pen pen) {
  const Point centre{parameters[row * width + kX] + 0.5F, parameters[row * width + kY] + 0.5F};
  for (int side = -1; side <= 1; side += 2) {
    const Point corner = centre + reach * static_cast<float>(side);
    pen.line(corner, {2 * centre.x - corner.x, corner.y});
    pen.line(corner, {corner.x, 2 * centre.y - corner.y});
  }
}

// The magnitude of what a splat's envelope adds at a point.
double contribution_at(const float* row, SplatFormat format, Point2 point) {
  const AnySplat splat = format.read(row);
  const Gaussian<float> gaussian = gaussian_of(splat.shape.data());
  const auto dx = static_cast<float>(point.x - 0.5 - gaussian.x);
  const auto dy = static_cast<float>(point.y - 0.5 - gaussian.y);
  return weight_at(gaussian.u(dx, dy), gaussian.v(dy), Clip::limit_for(format.cutoff()), true) *
         std::sqrt(splat.squared_color() + 1e-12);
}

class SplatInspector final : public Inspector {
 public:
  [[nodiscard]] int pick(const FitView& fit, Point2 point) const override {
    const SplatFormat format = format_of(fit);
    return best_row(fit, [&](const float* splat, std::size_t /*row*/) {
      return contribution_at(splat, format, point);
    });
  }

  [[nodiscard]] std::vector<std::string> describe(const FitView& fit, int row) const override {
    const AnySplat splat = format_of(fit).read(row_of(fit, row).data());
    const auto degrees = [](float angle) { return fixed(angle * 180 / kPi, 1) + "°"; };
    const std::span shape(splat.shape);
    std::vector<std::string> lines{
        concat("Splat ", row), line_of("centre", shape.subspan(kX, 2), 2),
        line_of("sigma", shape.subspan(kA, 2), 2), "angle\t" + degrees(shape[kAngle]),
        line_of("colour", std::span(splat.color).first(min(fit.domain.channels, kMaxChannels)), 3)};
    if (splat.is_wave()) {
      lines.push_back(concat("wave\t", fixed(2 * kPi / std::hypot(splat.wave[0], splat.wave[1]), 2),
                             " px at ", degrees(std::atan2(splat.wave[1], splat.wave[0]))));
    }
    return lines;
  }

  void draw(const FitView& fit, const OverlayTarget& target) override {
    const int width = fit.model.layout().row_width;
    const Shape shape = fit.domain.shape();
    outline_rows(fit, target, [&](const float* rows, std::int64_t count, bool is_picked) {
      const auto pen = [&](std::uint32_t color) {
        return Pen{target.viewport, target.pixels, is_picked ? kPickColor : color};
      };
      if (target.overlay == Overlay::kBoxes) {
        const Clip clip =
            gsasr_clip(shape.width, shape.height, fit.settings.model.as<float>("dmax"), 0);
        for_each<box_splat>(fit.device, count, rows, width, Point{clip.dmax_x, clip.dmax_y},
                            pen(kBoxColor));
      }
      for_each<outline_splat>(fit.device, count, rows, width, pen(kLineColor));
    });
  }

 private:
  static SplatFormat format_of(const FitView& fit) {
    return SplatFormat::of(fit.settings.model, fit.domain.shape());
  }
};

}  // namespace

std::unique_ptr<Inspector> make_splat_inspector(Device& /*device*/) {
  return std::make_unique<SplatInspector>();
}

}  // namespace limn
