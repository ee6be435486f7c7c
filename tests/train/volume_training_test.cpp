#include <algorithm>

#include "compute/cpu_device.h"
#include "config/input_config.h"
#include "config/solver_choice.h"
#include "limn/metrics.h"
#include "limn/problem.h"
#include "limn/trainer.h"
#include "optimizers/fista.h"
#include "problem/simulation.h"
#include "support/support.h"

namespace limn::test {
namespace {

// A block with a ball and a hole in it.
Image phantom(const Extents& size) {
  Image volume = Image::of({size, 1}, 32);
  for (std::int64_t i = 0; i < volume.shape.values(); ++i) {
    const auto part = [&](std::int64_t index, int axis) {
      return (static_cast<double>(index % size[axis]) + 0.5) / static_cast<double>(size[axis]) -
             0.5;
    };
    const double x = part(i, 2);
    const double y = part(i / size[2], 1);
    const double z = part(i / size[2] / size[1], 0);
    float value = std::max({std::abs(x), std::abs(y), std::abs(z)}) < 0.35 ? 0.4F : 0;
    if (std::hypot(x - 0.12, y, z - 0.1) < 0.17) value = 1;
    if (std::hypot(x + 0.17, y - 0.1, z + 0.1) < 0.12) value = 0;
    volume.values.push_back(value);
  }
  return volume;
}

// The default config for a scan of the volume, and that scan.
std::pair<Config, Image> scanned(Device& device, const Image& volume, const std::string& spec) {
  Settings settings = Config().parse("operator", spec).operator_settings();
  resolve_for_picture(settings, volume.domain());
  const OperatorPtr scan = make_operator(device, settings, volume.domain());
  const Buffer<float> in(device, volume.values);
  Buffer<float> out(device, scan->range().size());
  scan->forward({in.data(), out.data()});
  const Extents& sides = scan->range().shape;
  Image measured = Image::of({{sides[0], sides[1], sides[2]}, 1}, 32);
  measured.values = out.download();
  const Config config = config_for_input(measured, [&](Config defaults) {
    defaults.replace(settings);
    return defaults;
  });
  return {config, measured};
}

}  // namespace

TEST_CASE("a fit that turns to another scanner's file takes that file's angles") {
  const std::unique_ptr<Device> cpu = open_device("cpu").device;
  Image scan = scanned(*cpu, phantom({2, 12, 12}), "radon:angles=3").second;
  scan.view_degrees = {0, 60, 120};
  Trainer trainer(*cpu, scan, config_for_input(scan, ConfigChanges{{}, {"operator=radon"}}));
  scan.view_degrees = {0, 120, 240};
  trainer.retarget(scan, trainer.config());
  CHECK(trainer.config().operator_settings().file().content->values == scan.view_degrees);
}

DEVICE_TEST("voxels beat back-projection by far, whatever the scan's geometry") {
  const Image truth = phantom({14, 20, 20});
  for (const char* spec :
       {"radon:angles=9", "conebeam:angles=9", "conebeam:angles=9,source_distance=18,spacing=0.6",
        "conebeam:angles=30,arc=130"}) {
    INFO(std::string(spec));
    const auto [config, measured] = scanned(device, truth, spec);
    REQUIRE(Fista::is_chosen(config.optimizer()));
    Trainer trainer(device, measured, config);
    const double at_first = psnr_against(truth, trainer.render());
    trainer.finish();
    CHECK(psnr_against(truth, trainer.render()) > std::max(at_first + 6, 24.0));
  }
}

TEST_CASE("FISTA takes more steps for a sparser scan") {
  const auto steps = [](const Domain& given, const char* spec, bool has_weights = false) {
    const Config voxels = defaults_for_domain(given, true).parse("operator", spec);
    return with_usual_steps(with_usual_solver(voxels, given), given, has_weights)
        .get("train.steps");
  };
  CHECK(steps({{360, 8, 512}, 1}, "radon") == 32);
  CHECK(steps({{8, 8, 512}, 1}, "radon") == 80);
  CHECK(steps({{360, 8, 512}, 1}, "radon:views=8") == 80);
  CHECK(steps({{2, 8, 512}, 1}, "radon") == 100);
  const Domain dense{{360, 8, 512}, 1};
  CHECK(steps(dense, "conebeam:arc=200") == 32);
  CHECK(steps(dense, "radon:arc=90") == 100);
  CHECK(steps(dense, "radon", true) == 100);
  CHECK(steps(dense, "blur+radon") == 100);
  CHECK(steps(dense, "radon+mask") == 300);
}

DEVICE_TEST("FISTA is stable with dead pixels, and ignores the scale of its weights") {
  const Image truth = phantom({2, 96, 96});
  const auto [config, measured] = scanned(device, truth, "radon:angles=200");
  const auto fit = [&, &usual = config](const Image& given, float weight) {
    Trainer trainer(device, given, Config(usual).set("train.steps", 40),
                    std::vector(weight > 0 ? given.shape.pixels() : 0, weight));
    trainer.finish();
    CHECK(!trainer.returned_to_best());
    return trainer.render();
  };
  const Image plain = fit(measured, 0);
  for (const float weight : {1.0F, 0.01F, 50.0F})
    CHECK(relative_gap(fit(measured, weight).values, plain.values) < 5e-3);
  Image holed = measured;
  for (std::size_t i = 0; i < holed.values.size(); i += 11) holed.values[i] = NAN;
  CHECK(psnr_against(truth, fit(holed, 0)) > 30);
}

TEST_CASE("FISTA gives the same volume when it is told the weight that it would choose") {
  CpuDevice cpu;
  const auto [config, measured] = scanned(cpu, phantom({2, 12, 12}), "radon:angles=7");
  Trainer automatic(cpu, measured, config);
  Trainer told(cpu, measured, automatic.resolved_config());
  automatic.finish();
  told.finish();
  CHECK(told.render().values == automatic.render().values);
}

TEST_CASE("FISTA at too high a rate returns to its best state, and names the rate") {
  CpuDevice cpu;
  const auto [config, measured] = scanned(cpu, phantom({2, 24, 24}), "radon:angles=30");
  Trainer trainer(cpu, measured, Config(config).set("optimizer.learning_rate", 4));
  trainer.finish();
  CHECK(trainer.returned_to_best());
  CHECK(join(trainer.take_notes(), " ").find("lower optimizer.learning_rate") != std::string::npos);
}

DEVICE_TEST("a volume that is large enough to be sampled starts from its back-projection") {
  Image truth = phantom({66, 64, 64});
  for (float& value : truth.values) value *= 30;
  const auto [config, measured] = scanned(device, truth, "radon:angles=12");
  const Config resolved = resolve(config, measured.domain()).first;
  Problem problem(device, measured, resolved, {});
  CHECK(problem.measured_range() == ValueRange::of(measured));
  CHECK(problem.range().high == doctest::Approx(30).epsilon(0.2));

  const Buffer<float> views(device, measured.values);
  Buffer<float> volume(device, truth.values.size());
  make_operator(device, resolved.operator_settings(), truth.domain())
      ->estimate(views.data(), volume.data());
  std::vector<float> expected = volume.download();
  CHECK(relative_gap(problem.estimate().values, expected) < 1e-5);
  for (float& value : expected) value = std::clamp(value, 0.0F, problem.range().high);
  CHECK(relative_gap(Trainer(device, measured, config).render().values, expected) < 1e-5);
  for (float& value : expected) value /= problem.range().high;
  CHECK(relative_gap(problem.guess().values, expected) < 1e-5);
  CHECK(relative_gap(problem.mean_of_guess(), channel_means(problem.guess())) < 0.01);
}

DEVICE_TEST("a field starts from the voxels' reconstruction of a scan, unless told not to") {
  const Image truth = phantom({10, 14, 14});
  const auto [of_voxels, measured] = scanned(device, truth, "conebeam:angles=9");
  const auto fit = [&, &scan = of_voxels, &views = measured](const char* voxel_start) {
    const Config config = config_for_input(views, [&](Config defaults) {
      defaults.parse("model.otype", "field").parse("train.voxel_start", voxel_start);
      defaults.set("model.batch_size", 512).set("train.steps", 4).replace(scan.operator_settings());
      return defaults;
    });
    Trainer trainer(device, views, config);
    trainer.finish();
    return psnr_against(truth, trainer.render());
  };
  Trainer voxels(device, measured, of_voxels);
  voxels.finish();
  CHECK(fit("true") > psnr_against(truth, voxels.render()) - 1);
  CHECK(fit("false") < 20);
}

DEVICE_TEST("some of a scan's views give what a scan of just those does") {
  const Image truth = phantom({6, 14, 14});
  for (const std::string kind : {"radon", "conebeam"}) {
    const auto [config, all] = scanned(device, truth, kind + ":angles=24");
    const auto [sparse_config, sparse] = scanned(device, truth, kind + ":angles=6");
    Trainer chosen(device, all, config);
    chosen.configure(Config(config).set("operator.views", 6));
    chosen.restart();
    chosen.finish();
    Trainer expected(device, sparse, sparse_config);
    expected.finish();
    CHECK(relative_gap(chosen.target().values, sparse.values) < 1e-5);
    CHECK(psnr_against(expected.render(), chosen.render()) > 45);
    CHECK(Trainer(device, reopened(chosen)).target().slices == 6);
    CHECK_ERROR(scanned(device, truth, kind + ":views=6"), "give angles");
  }
}

TEST_CASE("FISTA goes on from a checkpoint as if it had not stopped") {
  CpuDevice cpu;
  const auto [config, measured] = scanned(cpu, phantom({5, 8, 9}), "conebeam:angles=5");
  Trainer whole(cpu, measured, config);
  while (whole.schedule().fraction_done() < 0.7) whole.advance(1);
  Trainer resumed(cpu, reopened(whole));
  whole.finish();
  resumed.finish();
  CHECK(resumed.render().values == whole.render().values);
  CHECK(resumed.domain().size == Extents{5, 8, 9});
}

DEVICE_TEST("a field fits a volume, and gives its voxels at their centres") {
  const Image truth = phantom({9, 12, 17});
  Trainer trainer(device, truth, Config().parse("model.otype", "field").set("train.steps", 150));
  trainer.finish();
  const Image drawn = trainer.render();
  CHECK(psnr_against(truth, drawn) > 35);
  const Buffer<float> points(device, std::vector<float>{10.5F, 5.5F, 5.5F, 4.5F, 2.5F, 6.5F});
  Buffer<float> values(device, 2);
  trainer.evaluate(points.span(), values.span());
  CHECK(relative_gap(values.download(), std::vector{drawn.values[(5 * 12 + 5) * 17 + 10],
                                                    drawn.values[(6 * 12 + 2) * 17 + 4]}) < 5e-3);
}

TEST_CASE("flat models refuse a volume, and name those that fit it") {
  CpuDevice cpu;
  for (const char* model : {"splats", "triangles"})
    CHECK_ERROR(Trainer(cpu, phantom({4, 4, 4}), Config().parse("model.otype", model)),
                "field or pixels");
}

}  // namespace limn::test
