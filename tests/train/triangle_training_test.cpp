#include <algorithm>

#include "compute/cpu_device.h"
#include "limn/metrics.h"
#include "limn/trainer.h"
#include "support/support.h"

namespace limn::test {
namespace {

constexpr Shape kMosaicShape{70, 45, 3};

Config triangles(int count, int steps) {
  return Config()
      .parse("model.otype", "triangles")
      .set("model.count", count)
      .set("train.steps", steps);
}

double finished_triangle_psnr(Trainer& trainer) {
  trainer.finish();
  return trainer.measure().psnr;
}

// A ring of `inside` on `outside`.
Image ring(const std::vector<float>& inside, const std::vector<float>& outside) {
  Image image{{64, 48, static_cast<int>(inside.size())}, 8, {}};
  for (int y = 0; y < 48; ++y) {
    for (int x = 0; x < 64; ++x) {
      const std::vector<float>& color =
          std::abs(std::hypot(x - 30, y - 24) - 15) < 5 ? inside : outside;
      image.values.insert(image.values.end(), color.begin(), color.end());
    }
  }
  return image;
}

// The share of the pixels whose last channel is off by more than a half.
double wrong_share(const Image& a, const Image& b) {
  double wrong = 0;
  for (std::size_t i = a.shape.channels - 1; i < a.values.size(); i += a.shape.channels) {
    wrong += std::abs(a.values[i] - b.values[i]) > 0.5 ? 1 : 0;
  }
  return wrong / static_cast<double>(a.shape.pixels());
}

}  // namespace

DEVICE_TEST("triangles fit a photograph, and annealing makes the hard result the one optimised") {
  Trainer annealed(device, photograph(kMosaicShape), triangles(40, 200));
  const float first_softness = annealed.softness();
  double soft_psnr = 0;
  while (!annealed.schedule().finished) soft_psnr = annealed.advance(50).back().psnr;
  CHECK(annealed.softness() < first_softness / 2);
  CHECK(annealed.parameter_count() == 400);
  const double hard_psnr = annealed.measure().psnr;
  CHECK(hard_psnr > 28);
  CHECK(std::abs(hard_psnr - soft_psnr) < 0.6);
  CHECK(psnr(as_saved(annealed.render()), annealed.target()) ==
        doctest::Approx(hard_psnr).epsilon(1e-4));

  Trainer blurred(device, photograph(kMosaicShape), triangles(40, 200).set("model.sigma", 2));
  CHECK(finished_triangle_psnr(blurred) < hard_psnr - 2);
  CHECK(blurred.softness() == 2);
  const std::vector<float> soft =
      download(device, blurred.draw(Viewport::whole(kMosaicShape), {.soft_edges = true}));
  CHECK(psnr(as_saved({kMosaicShape, 8, soft}), blurred.target()) > blurred.measure().psnr + 1);
}

DEVICE_TEST("a mask is fitted as a silhouette, which spare triangles do not spoil") {
  for (const float ink : {0.0F, 1.0F}) {
    Trainer trainer(device, ring({ink}, {1 - ink}), triangles(30, 200));
    trainer.finish();
    CHECK(wrong_share(trainer.render(), trainer.target()) < 0.02);
    const Arrays arrays = trainer.export_arrays();
    CHECK(arrays.at("background").values == std::vector{1 - ink});
    CHECK(arrays.at("colors").values == std::vector(30, ink));
    Trainer more(device, trainer.target(), triangles(150, 200));
    CHECK(finished_triangle_psnr(more) > trainer.measure().psnr);
  }
}

DEVICE_TEST("a logo keeps its own background, and a framed photograph gets its mean") {
  const auto background_of = [&](const Image& target) {
    Trainer trainer(device, target, triangles(30, 50));
    trainer.finish();
    return trainer.export_arrays().at("background").values;
  };
  const Image logo = ring({0.8F, 0.2F, 0}, {0.2F, 0.4F, 1});
  CHECK(background_of(logo) == std::vector(logo.values.begin(), logo.values.begin() + 3));
  Image framed = photograph({60, 60, 1});
  for (int i = 0; i < 60; ++i) {
    for (const int at : {i, 59 * 60 + i, 60 * i, 60 * i + 59}) framed.values[at] = 1;
  }
  CHECK(background_of(framed)[0] == doctest::Approx(mean_color(framed)[0]));
}

DEVICE_TEST("alpha is fitted as the silhouette, and the colour that it hides does not count") {
  Trainer trainer(device, ring({0.8F, 0.4F, 0, 1}, {0, 0, 1, 0}), triangles(40, 200));
  trainer.finish();
  const Image picture = trainer.render();
  CHECK(wrong_share(picture, trainer.target()) < 0.02);
  CHECK(trainer.export_arrays().at("background").values.back() == 0);
  float worst = 0;
  for (std::size_t i = 0; i < picture.values.size(); i += 4) {
    if (picture.values[i + 3] > 0.3F) worst = std::max(worst, picture.values[i + 2]);
  }
  CHECK(worst < 0.1F);
  CHECK(trainer.measure().psnr > 22);
  CHECK_ERROR(trainer.configure(triangles(40, 200).parse("operator", "blur")), "remove the alpha");

  Trainer opaque(device, ring({0.8F, 1}, {0.2F, 1}), triangles(4, 20));
  opaque.finish();
  CHECK(opaque.render().values.back() == 1);
}

DEVICE_TEST("triangles draw at any size, and shrinking averages them") {
  Trainer trainer(device, photograph({64, 40, 3}), triangles(20, 60));
  trainer.finish();
  const Image large = trainer.render({256, 160, 0, 0, 4, 4});
  Image averaged{{64, 40, 3}, 8, std::vector<float>(64 * 40 * 3)};
  for (int i = 0; i < large.shape.values(); ++i) {
    averaged.values[averaged.shape.index(i / 3 % 256 / 4, i / 3 / 256 / 4) + i % 3] +=
        large.values[i] / 16;
  }
  CHECK(psnr(averaged, trainer.render()) > 45);
  const Image part = trainer.render({1, 1, 10, 20, 4, 4});
  CHECK(part.values[1] ==
        doctest::Approx(large.values[large.shape.index(40, 80) + 1]).epsilon(1e-4));
}

DEVICE_TEST("the number of triangles is live, and keeps what has been learnt") {
  Trainer trainer(device, photograph(kMosaicShape), triangles(40, 150));
  const double first = finished_triangle_psnr(trainer);
  trainer.configure(triangles(80, 150));
  CHECK(trainer.measure().psnr == doctest::Approx(first));
  trainer.begin_schedule();
  const double more = finished_triangle_psnr(trainer);
  CHECK(more > first + 1);
  trainer.configure(triangles(76, 150));
  CHECK(trainer.parameter_count() == 760);
  CHECK(trainer.measure().psnr > more - 1);
}

DEVICE_TEST("triangles stay finite and can be saved, whatever the picture and the settings") {
  for (const Shape shape : {Shape{1, 1, 1}, {1, 90, 2}, {33, 2, 3}, {20, 20, 4}}) {
    for (const char* change :
         {"optimizer.learning_rate=100", "model.sigma=0.01", "model.sigma=256",
          "optimizer.otype=SGD", "optimizer.otype=Batched", "loss.otype=RelativeL1"}) {
      INFO(std::string(change));
      Trainer trainer(device, photograph(shape),
                      ConfigChanges{{}, {change}}.applied_to(triangles(30, 30)));
      CHECK(Trainer(device, reopened(trainer)).parameter_count() == 0);
      trainer.finish();
      CHECK(relative_gap(Trainer(device, reopened(trainer)).render().values,
                         trainer.render().values) == 0);
    }
  }
}

TEST_CASE("triangles learn with SGD and with other losses, and refuse what averages parameters") {
  CpuDevice cpu;
  for (const char* change : {"optimizer.otype=SGD", "loss.otype=L1", "loss.otype=RelativeL2"}) {
    INFO(std::string(change));
    Trainer trainer(cpu, photograph(kMosaicShape),
                    ConfigChanges{{}, {change}}.applied_to(triangles(40, 200)));
    CHECK(finished_triangle_psnr(trainer) > 25);
  }
  CHECK_ERROR(
      Trainer(cpu, photograph(kMosaicShape), triangles(4, 4).parse("optimizer.otype", "EMA")),
      "triangles cannot use the optimizer EMA");
}

TEST_CASE("CPU triangles are the same on any number of threads, and across a checkpoint") {
  CpuDevice one(1);
  CpuDevice two(2);
  const Image photo = photograph({150, 70, 3});
  Trainer whole(one, photo, triangles(60, 80));
  whole.finish();
  Trainer first_half(two, photo, triangles(60, 80));
  while (first_half.steps() < 27) first_half.advance(1);
  Trainer second_half(two, reopened(first_half));
  second_half.finish();
  CHECK(second_half.checkpoint().state == whole.checkpoint().state);

  Checkpoint damaged = whole.checkpoint();
  damaged.state.at("triangles.parameters").values[6] = 7;
  CHECK_ERROR(Trainer(one, damaged), "a saved triangle is impossible");
}

// The step is SGD's. Adam would blow the rounding errors in a hidden triangle's gradient up to a
// whole step.
DEVICE_TEST("a step of triangles is that of the plain CPU path, with soft and with hard edges") {
  CpuDevice plain(1, VectorSet::kOff);
  for (const int step : {85, 95}) {
    Trainer teacher(plain, photograph(kMosaicShape),
                    triangles(40, 100).parse("optimizer.otype", "SGD"));
    while (teacher.steps() < step) teacher.advance(1);
    Trainer student(device, reopened(teacher));
    std::array<std::vector<float>, 2> moves;
    for (Trainer* trainer : {&teacher, &student}) {
      const std::vector<float> before =
          trainer->checkpoint().state.at("triangles.parameters").values;
      trainer->advance(1);
      std::vector<float>& move = moves[trainer == &student ? 1 : 0] =
          trainer->checkpoint().state.at("triangles.parameters").values;
      std::transform(move.begin(), move.end(), before.begin(), move.begin(), std::minus());
    }
    CHECK(relative_gap(moves[1], moves[0]) < 1e-2);
  }
}

DEVICE_TEST("triangles do not spoil a translucent background that is already exact") {
  Image flat{{16, 16, 4}, 8, {}};
  for (int i = 0; i < 256; ++i) {
    for (const float code : {128.0F, 212.0F, 218.0F, 142.0F}) flat.values.push_back(code / 255);
  }
  Trainer trainer(device, flat, triangles(100, 200));
  trainer.finish();
  CHECK(!trainer.returned_to_best());
  CHECK(trainer.measure().psnr > 50);
}

}  // namespace limn::test
