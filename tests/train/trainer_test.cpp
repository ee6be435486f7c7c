#include "limn/trainer.h"

#include <algorithm>

#include "compute/cpu_device.h"
#include "limn/metrics.h"
#include "support/support.h"

namespace limn::test {
namespace {

const Shape kTrainedShape{96, 64, 3};

Config steps(int count) { return Config().set("train.steps", count).set("model.count", 300); }

// The CPU, until told to refuse memory as a full GPU does.
class FillableDevice final : public CpuDevice {
 public:
  int allocations_left = 1 << 30;

  void* allocate(std::size_t bytes) override {
    if (allocations_left-- <= 0) throw Error("the memory is full");
    return CpuDevice::allocate(bytes);
  }
};

}  // namespace

DEVICE_TEST("a fit runs its schedule, and reports the PSNR of the saved picture") {
  Trainer trainer(device, photograph(kTrainedShape), steps(100));
  const double first = trainer.advance(1).front().psnr;
  trainer.finish();
  CHECK(trainer.steps() == 100);
  CHECK(trainer.parameter_count() == 300 * 8);
  CHECK(first < 20);
  const double last = trainer.measure().psnr;
  CHECK(last > 33);
  CHECK(last == doctest::Approx(psnr(as_saved(trainer.render()), trainer.target())).epsilon(1e-4));
  // The step draws its wide splats coarsely on the CPU.
  CHECK(trainer.advance(1).front().psnr == doctest::Approx(last).epsilon(1e-3));
}

DEVICE_TEST("every schedule ends with all splats alive") {
  for (const Config& config : {steps(1), steps(2), steps(0).set("train.seconds", 1e-4),
                               steps(0).set("train.seconds", 0.03)}) {
    Trainer trainer(device, photograph(kTrainedShape), config);
    trainer.finish();
    CHECK(trainer.parameter_count() == 300 * 8);
    CHECK(trainer.seconds() > 0);
  }
}

DEVICE_TEST("each loss gives the fit that is best by its own measure") {
  Image speckled = photograph(kTrainedShape);
  Dice dice(1);
  for (float& value : speckled.values) value = dice.uniform(0, 1) < 0.1F ? 250.0F / 255 : value;
  const auto loss_of = [&](const char* trained_with, const char* measured_with) {
    Trainer trainer(device, speckled,
                    steps(200).parse("loss.otype", trained_with).set("train.deterministic", 1));
    trainer.finish();
    trainer.configure(steps(100).parse("loss.otype", measured_with));
    return trainer.measure().loss;
  };
  CHECK(loss_of("L1", "L1") < 0.9 * loss_of("L2", "L1"));
  CHECK(loss_of("L2", "L2") < 0.95 * loss_of("L1", "L2"));
}

DEVICE_TEST("splats take every loss, and the optimisers that suit them") {
  const auto fitted = [&](const Config& config) {
    Trainer trainer(device, photograph({48, 32, 3}), Config(config).set("model.count", 100));
    trainer.finish();
    CHECK(all_finite(trainer.render().values));
    return trainer.measure().psnr;
  };
  for (const Component& loss : loss_components()) {
    INFO(std::string(loss.otype));
    if (loss.otype == "Sum" || loss.otype == "TotalVariation") {
      CHECK_ERROR(fitted(steps(1).parse("loss.otype", loss.otype)), "no term that compares");
      continue;
    }
    const bool is_for_densities = loss.otype == "CrossEntropy" || loss.otype == "Variance";
    CHECK(fitted(steps(100).parse("loss.otype", loss.otype)) > (is_for_densities ? 0 : 25));
  }
  CHECK(fitted(steps(200).parse("optimizer.otype", "SGD")) > 28);
  CHECK(fitted(steps(200)
                   .parse("optimizer.otype", "Batched")
                   .set("optimizer.batch_size_multiplier", 2)) > 28);
  const Config decayed = steps(100).parse("optimizer.otype", "ExponentialDecay");
  CHECK(fitted(decayed) >
        fitted(Config(decayed).set("optimizer.decay_start", 0).set("optimizer.decay_interval", 5)) +
            5);
  CHECK_ERROR(fitted(steps(1).parse("optimizer.otype", "EMA")),
              "splats cannot use the optimizer EMA");
  CHECK_ERROR(fitted(steps(1).set("optimizer.adabound", 1)),
              "splats cannot use optimizer.adabound");
}

DEVICE_TEST("pixels of zero weight do not steer the fit") {
  const Image clean = photograph(kTrainedShape);
  Image damaged = clean;
  std::vector<float> weights(kTrainedShape.pixels(), 1);
  for (std::size_t pixel = 0; pixel < weights.size(); pixel += 7) {
    weights[pixel] = 0;
    damaged.values[3 * pixel + 1] = 1;
  }
  Trainer trainer(device, damaged, steps(100), weights);
  trainer.finish();
  CHECK(psnr(as_saved(trainer.render()), clean) > 31);
}

DEVICE_TEST("changing the count keeps what has been learnt") {
  Trainer trainer(device, photograph(kTrainedShape), steps(100));
  trainer.finish();
  const double before = trainer.measure().psnr;
  trainer.configure(steps(100).set("model.count", 900));
  CHECK(trainer.measure().psnr == doctest::Approx(before).epsilon(1e-4));
  trainer.begin_schedule();
  trainer.finish();
  CHECK(trainer.parameter_count() == 900 * 8);
  CHECK(trainer.measure().psnr > before + 3);

  trainer.configure(steps(100).set("model.count", 800));
  CHECK(trainer.parameter_count() == 800 * 8);
  CHECK(trainer.measure().psnr > before);
}

DEVICE_TEST("a far higher count does not crush the wide splats in hand") {
  Trainer first(device, photograph(kTrainedShape), steps(100).set("model.count", 30));
  first.finish();
  const double before = first.measure().psnr;
  first.configure(steps(1000).set("model.count", 3000).set("optimizer.learning_rate", 0.01));
  first.begin_schedule();
  Trainer saved(device, reopened(first));
  for (Trainer* trainer : {&first, &saved}) {
    trainer->advance(1);
    CHECK(trainer->measure().psnr > before - 1);  // the step also gives birth
  }
}

DEVICE_TEST("a fit recovers from a wild learning rate") {
  // The way back is chaotic, so the median of three is judged.
  std::vector<double> decibels;
  for (const int seed : {1, 2, 3}) {
    Trainer trainer(device, photograph(kTrainedShape),
                    steps(100).set("train.seed", seed).set("optimizer.learning_rate", 30));
    // The last step is left out, because it would return the fit to its best state.
    while (trainer.steps() < 99) trainer.advance(99 - trainer.steps());
    trainer.configure(steps(300).set("train.seed", seed));
    trainer.begin_schedule();
    trainer.finish();
    decibels.push_back(trainer.measure().psnr);
  }
  std::ranges::sort(decibels);
  CHECK(decibels[1] > 37);
}

DEVICE_TEST("training a finished fit further never makes it worse") {
  Trainer first(device, photograph(kTrainedShape), steps(100));
  first.finish();
  const double before = first.measure().psnr;
  for (const int more : {1, 3, 20, 400}) {
    CAPTURE(more);
    Trainer further(device, reopened(first));
    further.resume(steps(more));
    further.advance(1);
    Trainer interrupted(device, reopened(further));
    interrupted.finish();
    CHECK(interrupted.steps() == 100 + more);
    CHECK(interrupted.measure().psnr > before + (more == 400 ? 0.1 : -1e-3));
  }
}

TEST_CASE("a further schedule that ends worse gives back the fit that it started from") {
  CpuDevice cpu;
  Trainer good(cpu, photograph(kTrainedShape), steps(100));
  good.finish();
  Checkpoint saved = good.checkpoint();
  saved.config = steps(100).set("optimizer.learning_rate", 50).to_json();
  Trainer wild(cpu, saved);
  wild.resume(Config(wild.config()).set("train.steps", 10));
  wild.advance(1);
  REQUIRE(wild.measure().psnr < good.measure().psnr - 3);
  Trainer interrupted(cpu, reopened(wild));
  interrupted.finish();
  CHECK(interrupted.export_arrays() == good.export_arrays());
}

TEST_CASE("a CPU fit is the same on any number of threads, and across a checkpoint") {
  CpuDevice one(1);
  CpuDevice two(2);
  Trainer whole(one, photograph(kTrainedShape), steps(60));
  whole.finish();
  Trainer first_half(two, photograph(kTrainedShape), steps(60));
  while (first_half.steps() < 21) first_half.advance(1);
  Trainer second_half(two, reopened(first_half));
  second_half.resume(second_half.config());
  second_half.finish();
  CHECK(second_half.steps() == 60);
  CHECK(second_half.checkpoint().state == whole.checkpoint().state);

  Trainer reseeded(two, photograph(kTrainedShape), steps(60).set("train.seed", 2));
  reseeded.finish();
  CHECK(reseeded.export_arrays() != whole.export_arrays());
}

GPU_TEST("a checkpoint moves between the devices and trains on") {
  const auto gpu = open_gpu();
  CpuDevice cpu;
  Trainer first(*gpu, photograph(kTrainedShape), steps(150));
  while (first.steps() < 50) first.advance(1);
  Trainer second(cpu, reopened(first));
  CHECK(second.measure().psnr == doctest::Approx(first.measure().psnr).epsilon(1e-4));
  while (second.steps() < 100) second.advance(1);
  Trainer third(*gpu, reopened(second));
  third.finish();
  CHECK(third.steps() == 150);
  CHECK(third.measure().psnr > 33);
}

TEST_CASE("running out of memory at any point of a change leaves the fit as it was") {
  FillableDevice device;
  Trainer trainer(device, photograph(kTrainedShape), steps(30));
  trainer.finish();
  const Arrays before = trainer.checkpoint().state;
  int failures = 0;
  for (;; ++failures) {
    device.allocations_left = failures;
    if (error_of([&] { trainer.configure(steps(30).set("model.count", 600)); }).empty()) break;
    CHECK(trainer.config().get("model.count") == 300);
    CHECK(trainer.checkpoint().state == before);
  }
  CHECK(failures > 5);
}

TEST_CASE("the trainer names what is wrong with its input") {
  CpuDevice cpu;
  CHECK_ERROR(Trainer(cpu, {{2, 2, 5}, 8, std::vector<float>(20)},
                      Config().parse("model.otype", "triangles")),
              "up to 4 channels");
  CHECK_ERROR(Trainer(cpu, {{1, 1, 17}, 8, std::vector<float>(17)}, {}), "16 channels");
  CHECK_ERROR(Trainer(cpu, {{2, 2, 1}, 8, {0, 0}}, {}), "holds 2 values");
  CHECK_ERROR(Trainer(cpu, {{1, 1, 1}, 32, {NAN}}, {}), "nothing to fit");
  CHECK_ERROR(Trainer(cpu, {{1, 1, 1}, 8, {0}}, {}, {-1}), "weights");

  const Checkpoint good = Trainer(cpu, photograph(kTrainedShape), steps(5)).checkpoint();
  const auto opened_after = [&](const std::function<void(Checkpoint&)>& damage) {
    Checkpoint bad = good;
    damage(bad);
    const Trainer trainer(cpu, bad);
  };
  CHECK_ERROR(opened_after([](Checkpoint& bad) { bad.state.erase("adam.means"); }),
              "lacks the array adam.means");
  CHECK_ERROR(
      opened_after([](Checkpoint& bad) { bad.config = steps(5).set("model.count", 7).to_json(); }),
      "does not match");
  CHECK_ERROR(opened_after([](Checkpoint& bad) { bad.state["splats.alive"].values[0] = 301; }),
              "living splats");
  CHECK_ERROR(opened_after([](Checkpoint& bad) { bad.state["splats.parameters"].values[2] = 0; }),
              "impossible size");
  CHECK_ERROR(opened_after([](Checkpoint& bad) { bad.state["splats.parameters"].values[0] = NAN; }),
              "not finite");
  CHECK_ERROR(opened_after([](Checkpoint& bad) { bad.progress["steps"] = -1; }), "usable steps");
}

}  // namespace limn::test
