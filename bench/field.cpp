// Benchmarks of the neural field: whole fits, training steps on batches of points, and grids alone.
#include "bench/benchmarks.h"
#include "limn/neural_field.h"

namespace limn {
namespace {

std::string microseconds(double seconds) { return fixed(seconds * 1e6, 1) + " us"; }

// The settings of tiny-cuda-nn's sample config_oneblob.json, which has a deep network.
Config one_blob_config(int width) {
  return Config::of_tiny_cuda_nn(R"({"encoding": {"otype": "OneBlob", "n_bins": 64},
      "network": {"otype": "FullyFusedMLP"}, "optimizer": {"learning_rate": 1e-2, "beta2": 0.99}})")
      .set("network.n_neurons", width);
}

// Times a training step and inference on batches of 2^min_log2 to 2^max_log2 random points. The
// target is a smooth function.
void time_points(const Bench& bench, const std::string& name, const Config& config, int dims,
                 int min_log2, int max_log2) {
  const std::size_t max_points = std::size_t{1} << max_log2;
  const Buffer<float> inputs = bench.random_buffer(dims * max_points, 0, 1, 1);
  const std::vector<float> points = inputs.download();
  std::vector<float> values(3 * max_points);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const float* point = &points[i / 3 * dims];
    values[i] = 0.5F + 0.4F * std::sin(20 * point[0] + static_cast<float>(i % 3)) *
                           std::cos(13 * point[dims - 1]);
  }
  const Buffer<float> targets(bench.device, values);
  Buffer<float> outputs(bench.device, values.size());
  NeuralField field(bench.device, dims, 3, config);
  for (int log2 = min_log2; log2 <= max_log2; ++log2) {
    const std::span<const float> batch = inputs.span().first(dims << log2);
    const int repeats = log2 < 19 ? 30 : 8;
    const double step = bench.median_seconds(
        [&] { field.training_step(batch, targets.span().first(3 << log2)); }, repeats);
    const double inference = bench.median_seconds(
        [&] { field.inference(batch, outputs.span().first(3 << log2)); }, repeats);
    bench.report(concat(name, ", 2^", log2, " points"), bench.device,
                 {{"seconds", step},
                  {"inference_seconds", inference},
                  {"loss", field.loss()},
                  {"skipped_steps", field.skipped_steps()}},
                 concat("step ", microseconds(step), ", inference ", microseconds(inference),
                        ", loss ", field.loss(), ", ", field.skipped_steps(), " skipped"));
  }
}

// Times torch-ngp's grid encoding with no network behind it.
void time_grid(const Bench& bench, int dims, int features) {
  constexpr std::int64_t kPoints = 1 << 20;
  Config config = default_field()
                      .parse("encoding.otype", "TorchNgpGrid")
                      .set("encoding.lvl_channels", features);
  const std::unique_ptr<Encoding> grid = make_encoding(bench.device, config.encoding(), dims);
  const Buffer<float> table = bench.random_buffer(grid->parameter_count(), -1, 1, 1);
  const Buffer<float> points = bench.random_buffer(kPoints * dims, -1, 1, 2);
  Buffer<float> values(bench.device, kPoints * grid->width());
  Buffer<float> gradients(bench.device, table.size());
  const auto inputs = Matrix<const float>::of(points.data(), kPoints, dims);
  const auto outputs = Matrix<float>::of(values.data(), kPoints, grid->width());
  bench.time_both_ways(
      concat("grid, ", dims, "D, ", features, " features, 2^20 points"),
      [&] { grid->forward(table.data(), inputs, outputs); },
      [&] {
        gradients.zero();
        grid->backward(table.data(), inputs, outputs, gradients.data(), {});
      });
}

}  // namespace

Config default_field() { return Config().parse("model.otype", "field"); }

Config hash_config() {
  return Config::of_tiny_cuda_nn(R"({
      "encoding": {"otype": "HashGrid", "log2_hashmap_size": 15, "per_level_scale": 1.5},
      "network": {"otype": "FullyFusedMLP", "n_neurons": 64, "n_hidden_layers": 2},
      "optimizer": {"learning_rate": 1e-2, "beta2": 0.99, "epsilon": 1e-15, "l2_reg": 1e-6}})");
}

void bench_field(const Bench& bench) {
  // At a constant learning rate the last step's PSNR swings, so one seed would say little.
  for (int seed = 1; seed <= 5; ++seed) {
    bench.time_fits(
        concat("config_hash, L2, 300 steps, seed ", seed), bench.device,
        hash_config().parse("loss.otype", "L2").set("train.steps", 300).set("train.seed", seed));
  }
  for (const int steps : {300, 380, 1000}) {
    bench.time_fits(concat("default field, ", with_commas(steps), " steps"), bench.device,
                    default_field().set("train.steps", steps));
  }
  const Image& image = bench.images.front();
  for (const auto& [name, config] :
       {std::pair{"config_hash", hash_config()}, {"default field", default_field()}}) {
    Trainer trainer(bench.device, image, Config(config).set("train.steps", 100));
    trainer.finish();
    const double seconds =
        bench.median_seconds([&] { trainer.draw(Viewport::whole(image.shape)); }, 30);
    bench.report(concat(name, ", inference of ", image.shape.width, "x", image.shape.height),
                 bench.device, {{"seconds", seconds}}, microseconds(seconds));
  }
}

void bench_points(const Bench& bench) {
  time_points(bench, "config_hash in 2D", hash_config(), 2, 18, 18);
  time_points(bench, "config_hash in 3D", hash_config().set("encoding.log2_hashmap_size", 19), 3,
              18, 18);
}

void bench_networks(const Bench& bench) {
  for (const int width : {64, 128}) {
    time_points(bench, concat("config_oneblob, ", width, " wide"), one_blob_config(width), 2, 14,
                21);
  }
}

void bench_grid(const Bench& bench) {
  time_grid(bench, 2, 2);
  time_grid(bench, 3, 2);
  time_grid(bench, 5, 8);
}

void bench_field_on_cpu(const Bench& bench) {
  for_each_cpu([&](Device& cpu) {
    bench.time_fits("default field, 520 steps", cpu, default_field().set("train.steps", 520));
  });
}

}  // namespace limn
