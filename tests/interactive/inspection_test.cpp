#include "interactive/inspection.h"

#include <algorithm>

#include "interactive/config_changes.h"
#include "limn/frame.h"
#include "support/support.h"

namespace limn::test {
namespace {

const Shape kInspected{40, 30, 3};
const Viewport kFourfold{160, 120, 0, 0, 4, 4};

std::vector<std::uint32_t> pixels_of(Trainer& trainer, const View& view, const Pick& pick = {}) {
  Frame frame{{}, Buffer<std::uint32_t>(trainer.device())};
  Painter(trainer.device()).paint(trainer, view, frame, pick);
  return frame.download().pixels;
}

// In the picture's pixels, the centres of those of the view that an overlay changes.
std::vector<Point2> overlaid(Trainer& trainer, View view, const Pick& pick = {}) {
  const std::vector<std::uint32_t> with = pixels_of(trainer, view, pick);
  view.overlay = Overlay::kNone;
  const std::vector<std::uint32_t> without = pixels_of(trainer, view);
  std::vector<Point2> spots;
  for (int y = 0; y < kFourfold.height; ++y) {
    for (int x = 0; x < kFourfold.width; ++x) {
      if (with[y * kFourfold.width + x] != without[y * kFourfold.width + x])
        spots.push_back({(x + 0.5) / 4, (y + 0.5) / 4});
    }
  }
  return spots;
}

std::unique_ptr<Trainer> with_rows(Device& device, const std::string& otype,
                                   const std::vector<float>& rows, int count) {
  auto trainer = std::make_unique<Trainer>(
      device, photograph(kInspected),
      Config().parse("model.otype", otype).set("model.count", count).set("train.steps", 20));
  trainer->finish();
  trainer->refine(rows);
  return trainer;
}

}  // namespace

DEVICE_TEST("a splat's outline is its ellipse, and its box is dmax wide") {
  const auto fit = with_rows(device, "splats", {19.5F, 14.5F, 8, 3, 0.5F, 0.2F, 0.1F, 0}, 1);
  const std::vector<Point2> ellipse =
      overlaid(*fit, {.viewport = kFourfold, .overlay = Overlay::kOutlines});
  CHECK(ellipse.size() > 100);
  for (const Point2 spot : ellipse) {
    const double along = (spot.x - 20) * std::cos(0.5) + (spot.y - 15) * std::sin(0.5);
    const double across = (spot.y - 15) * std::cos(0.5) - (spot.x - 20) * std::sin(0.5);
    REQUIRE(std::abs(std::hypot(along / 8, across / 3) - 1) < 0.08);
  }
  fit->configure(Config(fit->config()).set("model.dmax", 0.6));
  const std::vector<Point2> box =
      overlaid(*fit, {.viewport = kFourfold, .overlay = Overlay::kBoxes});
  CHECK(std::abs(std::ranges::max(box, {}, &Point2::x).x - (20 + 0.6 * 39 / 2)) < 0.25);
  CHECK(std::abs(std::ranges::min(box, {}, &Point2::y).y - (15 - 0.6 * 29 / 2)) < 0.25);

  CHECK(pick_at(*fit, {21, 15}).row == 0);
  CHECK(pick_at(*fit, {39, 1}).row == -1);
  CHECK(describe_pick(*fit, {Point2(), 0})[2] == "sigma\t8.00, 3.00");
}

DEVICE_TEST("a triangle's outline is its edges") {
  const auto fit =
      with_rows(device, "triangles", {5.1F, 5.1F, 30.1F, 5.1F, 5.1F, 25.1F, 1, 0.2F, 0.1F, 0}, 1);
  const std::vector<Point2> edges =
      overlaid(*fit, {.viewport = kFourfold, .overlay = Overlay::kOutlines});
  CHECK(edges.size() > 250);
  for (const Point2 spot : edges) {
    const double x = (spot.x - 5.1) / 25;
    const double y = (spot.y - 5.1) / 20;
    REQUIRE(std::abs(std::min({x, y, 1 - x - y})) < 0.015);
  }
  CHECK(pick_at(*fit, {10, 10}).row == 0);
  CHECK(pick_at(*fit, {25, 20}).row == -1);
}

DEVICE_TEST("a grid shows its cells, and collisions only where a level is hashed") {
  const ConfigChanges grid{
      {},
      {"model.otype=field", "encoding.n_levels=2", "encoding.base_resolution=5",
       "encoding.per_level_scale=4", "encoding.log2_hashmap_size=6"}};
  Trainer fit(device, photograph(kInspected), grid.applied_to({}));
  // A cell is ten pixels wide, and the grid begins half of one early.
  const std::vector<Point2> cells =
      overlaid(fit, {.viewport = kFourfold, .overlay = Overlay::kCells});
  CHECK(cells.size() == 4 * 120 + 3 * 160 - 12);
  for (const Point2 spot : cells)
    REQUIRE(std::min(std::fmod(spot.x + 5, 10), std::fmod(spot.y + 5, 10)) < 0.25);

  View collisions{.viewport = kFourfold, .overlay = Overlay::kCollisions};
  collisions.overlay_level = 2;
  CHECK(overlaid(fit, collisions).size() > 160 * 120 * 0.9);
  fit.configure(Config(fit.config()).set("encoding.log2_hashmap_size", 12));
  CHECK(overlaid(fit, collisions).size() < 160 * 120 * 0.15);
}

DEVICE_TEST("the wipe, single channels, the gain and the pixels' values follow the picture") {
  Trainer fit(device, photograph(kInspected), Config().set("train.steps", 5));
  fit.finish();
  const Viewport whole = Viewport::whole(kInspected);
  const std::vector<std::uint32_t> wiped =
      pixels_of(fit, {.viewport = whole, .mode = ViewMode::kWipe, .wipe = 13});
  const std::vector<std::uint32_t> target = pixels_of(fit, {whole, ViewMode::kTarget});
  const std::vector<std::uint32_t> drawn = pixels_of(fit, {whole});
  const std::vector<std::uint32_t> green =
      pixels_of(fit, {.viewport = whole, .mode = ViewMode::kTarget, .channel = 1});
  const std::vector<std::uint32_t> error = pixels_of(
      fit, {.viewport = whole, .mode = ViewMode::kError, .channel = 1, .error_gain = 0.125F});
  for (std::size_t i = 0; i < target.size(); ++i) {
    REQUIRE(wiped[i] == (i % 40 < 13 ? target : drawn)[i]);
    REQUIRE(green[i] == (0xff000000 | (target[i] >> 8 & 255) * 0x10101));
    const int gap =
        std::abs(static_cast<int>(target[i] >> 8 & 255) - static_cast<int>(drawn[i] >> 8 & 255));
    REQUIRE(static_cast<int>(error[i] & 255) == std::min(3 * gap, 255));
  }
  const PatchValues values = PatchValues::of(fit, {38, -1, 5, 2});
  REQUIRE(values.patch == Patch{38, 0, 2, 1});
  CHECK(values.target.values[3] == fit.target().values[39 * 3]);
  CHECK(values.fit.values[3] == doctest::Approx(fit.render().values[39 * 3]).epsilon(1e-3));
}

DEVICE_TEST("a fit spends its budget where the weights are high") {
  const Image picture = photograph({96, 64, 3});
  const auto in_patch = [](std::size_t pixel) {
    return pixel % 96 / 32 == 1 && pixel / 96 / 22 == 1;
  };
  for (const char* otype : {"splats", "field", "triangles"}) {
    Trainer fit(device, picture,
                with_budget(Config()
                                .parse("model.otype", "pixels")
                                .set("train.steps", 150)
                                .set("train.deterministic", 1),
                            otype, picture.domain(), 1500));
    const auto error_in_patch = [&] {
      fit.begin_schedule();
      fit.finish();
      const Image drawn = fit.render();
      double sum = 0;
      for (std::size_t i = 0; i < drawn.values.size(); ++i)
        sum += in_patch(i / 3) ? std::pow(drawn.values[i] - picture.values[i], 2) : 0;
      return sum;
    };
    error_in_patch();
    const double plain = error_in_patch();
    std::vector<float> weights(picture.shape.pixels());
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = in_patch(i) ? 16 : 1;
    fit.reweigh(weights);
    INFO(std::string(otype));
    CHECK(error_in_patch() < 0.7 * plain);
    CHECK(fit.steps() == 450);
  }
}

}  // namespace limn::test
