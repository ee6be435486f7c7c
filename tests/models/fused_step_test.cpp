#include "limn/image_files.h"
#include "limn/trainer.h"
#include "support/support.h"

namespace limn::test {
namespace {

// A fit on the CPU, stopped after `steps` of its 100.
Checkpoint halfway(const Image& target, Config config, int steps,
                   const std::vector<float>& weights = {}) {
  const auto cpu = open_device("cpu").device;
  Trainer trainer(*cpu, target, config.set("train.steps", 100).set("model.pyramid", 0), weights);
  while (trainer.steps() < steps) trainer.advance(1);
  return trainer.checkpoint();
}

struct Stepped {
  StepStats before;
  Arrays state;
};

Stepped step_once(Device& device, const Checkpoint& checkpoint, bool fused) {
  Trainer trainer(device, checkpoint);
  trainer.configure(Config(trainer.config()).set("train.fused", fused ? 1 : 0));
  return {trainer.advance(1).front(), trainer.checkpoint().state};
}

// The share of entries that differ by more than `tolerance`, relative to their row's largest.
double share_apart(const Array& actual, const Array& expected, double tolerance) {
  const std::size_t width = expected.shape.back();
  double apart = 0;
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    double scale = 0;
    for (std::size_t k = i - i % width; k < i - i % width + width; ++k)
      scale = std::max<double>(scale, std::abs(expected.values[k]));
    if (!(std::abs(actual.values.at(i) - expected.values[i]) <= tolerance * scale)) ++apart;
  }
  return apart / static_cast<double>(expected.values.size());
}

// The reference is the general step on the CPU. The GPU's gradient is rounded to half precision,
// and a pixel on the edge of a cutoff can fall either way, so a few entries may differ.
void check_step(Device& device, const Checkpoint& checkpoint) {
  const Stepped expected = step_once(*open_device("cpu").device, checkpoint, false);
  for (const bool fused : {true, false}) {
    CAPTURE(fused);
    const Stepped actual = step_once(device, checkpoint, fused);
    CHECK(actual.before.loss == doctest::Approx(expected.before.loss).epsilon(1e-3).scale(0));
    CHECK(actual.before.psnr == doctest::Approx(expected.before.psnr).epsilon(1e-3));
    CHECK(actual.state.at("splats.alive") == expected.state.at("splats.alive"));
    CHECK(share_apart(actual.state.at("adam.ages"), expected.state.at("adam.ages"), 0) < 0.01);
    CHECK(share_apart(actual.state.at("splats.memory"), expected.state.at("splats.memory"), 1e-3) <
          0.01);
    CHECK(share_apart(actual.state.at("adam.means"), expected.state.at("adam.means"), 1e-2) < 0.01);
    CHECK(share_apart(actual.state.at("adam.squares"), expected.state.at("adam.squares"), 1e-2) <
          0.01);
    CHECK(share_apart(actual.state.at("splats.parameters"), expected.state.at("splats.parameters"),
                      1e-4) < 0.01);
  }
}

double fitted_psnr(Device& device, const Image& target, const Config& config) {
  Trainer trainer(device, target, config);
  trainer.finish();
  return trainer.measure().psnr;
}

}  // namespace

DEVICE_TEST("the fused step equals the general step") {
  for (int channels = 1; channels <= kMaxChannels; ++channels) {
    // Step 25 grows and moves splats, step 53 only moves them, and step 56 does neither.
    for (const int steps : {24, 52, 55}) {
      INFO(channels, " channels, after ", steps, " steps");
      check_step(device,
                 halfway(photograph({77, 45, channels}), Config().set("model.count", 400), steps));
    }
  }
}

DEVICE_TEST("the fused step equals the general step with waves") {
  const Config config = Config().set("model.count", 300).parse("model.kernel", "gabor");
  for (int channels = 1; channels <= kMaxChannels; ++channels) {
    // Step 25 grows and moves splats, and step 67 turns some Gaussians into waves.
    for (const int steps : {24, 66}) {
      INFO(channels, " channels, after ", steps, " steps");
      check_step(device, halfway(photograph({77, 45, channels}), config, steps));
    }
  }
  check_step(device, halfway(photograph({70, 41, 3}), Config(config).set("model.dmax", 0.12), 24));
}

DEVICE_TEST("with the pyramid, a step still sees the picture that the splats draw") {
  for (const char* kernel : {"gaussian", "gabor"}) {
    CAPTURE(kernel);
    Trainer trainer(
        device, photograph({200, 130, 3}),
        Config().set("model.count", 150).set("train.steps", 120).parse("model.kernel", kernel));
    // Long enough for the GPU to deal out its tiles and splats anew.
    while (trainer.steps() < 100) trainer.advance(100 - trainer.steps());
    const double drawn = trainer.measure().loss;
    CHECK(trainer.advance(1).front().loss == doctest::Approx(drawn).epsilon(0.01).scale(0));
  }
}

TEST_CASE("early steps are coarse, unless the fit has a splat for every few pixels") {
  CpuDevice cpu;
  const auto gap_with = [&](int count) {
    Trainer trainer(cpu, photograph({96, 64, 3}),
                    Config().set("model.count", count).set("train.steps", 200));
    while (trainer.steps() < 40) trainer.advance(40 - trainer.steps());
    const double drawn = trainer.measure().loss;
    return std::abs(trainer.advance(1).front().loss / drawn - 1);
  };
  CHECK(gap_with(150) > 0.003);
  CHECK(gap_with(1500) < 0.003);
}

DEVICE_TEST("relocation spares most splats when only a few are old enough for it") {
  constexpr int kOld = 16;
  Checkpoint young = halfway(photograph({64, 48, 3}), Config().set("model.count", 1000), 60);
  std::vector<float>& stats = young.state.at("splats.memory").values;
  for (int row = 0; row < 1000; ++row) {
    stats[2 * row] = static_cast<float>(row + 1);
    stats[2 * row + 1] = row < kOld ? 50 : 1;
  }
  Trainer trainer(device, young);
  trainer.advance(1);
  const Checkpoint after = trainer.checkpoint();
  int relocated = 0;
  for (int row = 0; row < kOld; ++row)
    relocated += after.state.at("splats.memory").values[2 * row + 1] == 1 ? 1 : 0;
  CHECK(relocated == kOld / 8);
}

DEVICE_TEST("the fused step equals the general step with L1, weights or a dmax box") {
  const Image target = photograph({70, 41, 3});
  Config config = Config().set("model.count", 300);
  check_step(device, halfway(target, Config(config).parse("loss.otype", "L1"), 24));
  check_step(device, halfway(target, config, 24, Dice(1).uniforms(target.shape.pixels(), 0, 2)));
  check_step(device, halfway(target, config.set("model.dmax", 0.12), 24));
}

DEVICE_TEST("the fused step equals the general step when a tile's list overflows") {
  Checkpoint crowded = halfway(photograph({400, 200, 1}), Config().set("model.count", 1500), 55);
  Dice dice(1);
  std::vector<float>& splats = crowded.state.at("splats.parameters").values;
  for (std::size_t at = 0; at < splats.size(); at += 6) {
    splats[at] = dice.uniform(30, 40);
    splats[at + 1] = dice.uniform(30, 40);
    splats[at + 5] *= 0.01F;
  }
  check_step(device, crowded);
}

TEST_CASE("the CPU's fused step equals the general step with thousands of specks in a tile") {
  Checkpoint specks = halfway(photograph({64, 32, 1}), Config().set("model.count", 2500), 55);
  Dice dice(1);
  std::vector<float>& splats = specks.state.at("splats.parameters").values;
  for (std::size_t at = 0; at < splats.size(); at += 6) {
    splats[at + 2] = dice.uniform(0.4F, 0.42F);
    splats[at + 3] = dice.uniform(0.45F, 0.5F);
  }
  on_each_cpu([&](Device& cpu) { check_step(cpu, specks); });
}

TEST_CASE("each level of the CPU's pyramid gives nearly the exact picture and gradient") {
  for (const float sigma : {3.5F, 7.0F, 14.0F}) {
    CAPTURE(sigma);
    Checkpoint wide = halfway(photograph({203, 131, 1}), Config().set("model.count", 60), 55);
    Dice dice(1);
    std::vector<float>& splats = wide.state.at("splats.parameters").values;
    for (std::size_t at = 0; at < splats.size(); at += 6) {
      splats[at + 2] = sigma * dice.uniform(1.2F, 2);
      splats[at + 3] = sigma;
    }
    std::ranges::fill(wide.state.at("adam.means").values, 0.0F);
    const auto step_with = [&](Device& cpu, int pyramid) {
      Trainer trainer(cpu, wide);
      trainer.configure(Config(trainer.config()).set("model.pyramid", pyramid));
      return Stepped{trainer.advance(1).front(), trainer.checkpoint().state};
    };
    on_each_cpu([&](Device& cpu) {
      const Stepped exact = step_with(cpu, 0);
      const Stepped coarse = step_with(cpu, 1);
      CHECK(coarse.before.loss == doctest::Approx(exact.before.loss).epsilon(0.003).scale(0));
      const double gap =
          relative_gap(coarse.state.at("adam.means").values, exact.state.at("adam.means").values);
      CHECK(gap > 1e-4);  // or the pyramid was not used
      CHECK(gap < 0.03);
    });
  }
}

DEVICE_TEST("the pyramid costs no quality") {
  const Image target = photograph({250, 150, 3});
  Config config = Config().set("model.count", 250).set("train.steps", 100);
  // The best of several, since an unlucky fit falls more than a decibel short.
  const auto best_of = [&](bool pyramid) {
    double best = 0;
    for (int seed = 0; seed < 6; ++seed) {
      best = std::max(
          best, fitted_psnr(device, target,
                            config.set("train.seed", seed).set("model.pyramid", pyramid ? 1 : 0)));
    }
    return best;
  };
  const double with_pyramid = best_of(true);
  CHECK(with_pyramid > 32);
  CHECK(with_pyramid > best_of(false) - 0.5);
}

// Rounding decides which splats move, so two fits differ as those of two seeds do, by about 0.05
// dB.
GPU_TEST("whole fits on the GPU end where the CPU's do") {
  constexpr int kSeeds = 8;  // half with waves
  const Image target = sample_image();
  double gap = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const Config config =
        Config().set("train.steps", 300).set("train.seed", seed).set("model.kernel", seed % 2);
    gap += fitted_psnr(*open_gpu(), target, config) -
           fitted_psnr(*open_device("cpu").device, target, config);
  }
  CHECK(std::abs(gap / kSeeds) < 0.1);
}

}  // namespace limn::test
