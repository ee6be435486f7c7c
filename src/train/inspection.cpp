#include "train/inspection.h"

#include <numeric>

#include "models/splats/splat_math.h"
#include "models/triangles/triangle_math.h"

namespace limn {
namespace {

// Each is 0 or less for a row that draws nothing there.
double splat_claim(const float* splat, int channels, Spot spot) {
  const Gaussian<float> gaussian = gaussian_of(splat);
  const auto dx = static_cast<float>(spot.x - 0.5 - gaussian.x);
  const auto dy = static_cast<float>(spot.y - 0.5 - gaussian.y);
  const float* color = splat + kColor;
  return weight_at(gaussian.u(dx, dy), gaussian.v(dy), Clip::limit_for(kFitCutoff), true) *
         std::sqrt(std::inner_product(color, color + channels, color, 1e-12));
}

bool covers(const float* triangle, Spot spot) {
  const Corners corners = corners_of(triangle);
  const Point point{static_cast<float>(spot.x), static_cast<float>(spot.y)};
  for (int i = 0; i < 3; ++i) {
    if (twice_area({corners[i], corners[(i + 1) % 3], point}) < 0) return false;
  }
  return true;
}

}  // namespace

PatchValues PatchValues::of(Trainer& trainer, Patch wanted) {
  const Shape shape = trainer.shape();
  const int left = max(wanted.left, 0);
  const int top = max(wanted.top, 0);
  const Patch patch{left, top, min(wanted.left + wanted.width, shape.width) - left,
                    min(wanted.top + wanted.height, shape.height) - top};
  if (patch.width <= 0 || patch.height <= 0) return {};
  PatchValues values{patch, trainer.render({patch.width, patch.height, 1.0 * left, 1.0 * top}), {}};
  const Image& given = trainer.problem().given();
  if (given.shape.width != shape.width || given.shape.height != shape.height) return values;
  values.target = {{patch.width, patch.height, given.shape.channels}, given.bit_depth, {}};
  for (int y = top; y < top + patch.height; ++y) {
    values.target.values.insert(values.target.values.end(),
                                given.values.begin() + given.shape.index(left, y),
                                given.values.begin() + given.shape.index(left + patch.width, y));
  }
  return values;
}

Pick pick_at(const Trainer& trainer, Spot spot) {
  const bool has_splats = trainer.config().model().is("splats");
  if (!has_splats && !trainer.config().model().is("triangles")) return {spot};
  const std::vector<float> rows = download(trainer.device(), trainer.parameters());
  const std::vector<float> depths =
      has_splats ? std::vector<float>() : trainer.model_state().at("triangles.depths").values;
  const std::size_t width = trainer.model().layout().row_width;
  Pick pick{spot};
  double best = 0;
  for (std::size_t row = 0; row < rows.size() / width; ++row) {
    const float* own = &rows[row * width];
    const double claim = has_splats          ? splat_claim(own, trainer.shape().channels, spot)
                         : covers(own, spot) ? 1.0 + depths[row]
                                             : 0;
    if (claim <= 0 || claim < best) continue;
    best = claim;
    pick.row = static_cast<int>(row);
  }
  return pick;
}

std::vector<std::string> describe_pick(const Trainer& trainer, const Pick& pick) {
  const std::int64_t width = trainer.model().layout().row_width;
  if (pick.row < 0 || (pick.row + 1) * width > trainer.parameter_count()) return {};
  const std::vector<float> row =
      download(trainer.device(), trainer.parameters().subspan(pick.row * width, width));
  const auto numbers = [&](const char* name, std::int64_t first, std::int64_t end, int decimals) {
    std::vector<std::string> texts;
    for (std::int64_t i = first; i < end; ++i) texts.push_back(fixed(row[i], decimals));
    return concat(name, "\t", join(texts, ", "));
  };
  if (trainer.config().model().is("splats")) {
    return {concat("Splat ", pick.row), numbers("centre", kX, kA, 2),
            numbers("sigma", kA, kAngle, 2),
            concat("angle\t", fixed(row[kAngle] * 180 / kPi, 1), "°"),
            numbers("colour", kColor, width, 3)};
  }
  if (!trainer.config().model().is("triangles")) return {};
  return {concat("Triangle ", pick.row),
          numbers("corners", 0, 2, 2),
          numbers("", 2, 4, 2),
          numbers("", 4, 6, 2),
          numbers("opacity", kOpacity, kPaint, 3),
          numbers("colour", kPaint, width, 3)};
}

}  // namespace limn
