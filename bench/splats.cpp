// Benchmarks of Gaussian splats: whole fits, and the differentiable renderer alone.
#include "apps/cli/commands.h"
#include "bench/benchmarks.h"
#include "limn/splat_renderer.h"

namespace limn {
namespace {

void time_splats(const Bench& bench, Device& device, int count, int steps, bool waves = false) {
  bench.time_fits(concat(with_commas(count), waves ? " wave splats, " : " splats, ",
                         with_commas(steps), " steps"),
                  device, splat_config(count, steps).set("model.kernel", waves ? 1 : 0));
}

// Times the renderer on splats at random places. Each standard deviation lies between `min_sigma`
// and `max_sigma`, and each correlation within 0.5 of zero.
void time_renderer(const Bench& bench, std::size_t count, const RenderOptions& options,
                   float min_sigma, float max_sigma) {
  Device& device = bench.device;
  std::vector<float> shapes = bench.random_buffer(3 * count, 0, 1, 1).download();
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    shapes[i] = i % 3 == 2 ? shapes[i] - 0.5F : std::lerp(min_sigma, max_sigma, shapes[i]);
  }
  const Buffer<float> sigmas(device, shapes);
  const Buffer<float> coords = bench.random_buffer(2 * count, -1, 1, 2);
  const Buffer<float> colors = bench.random_buffer(3 * count, -1, 1, 3);
  const Buffer<float> picture_gradient = bench.random_buffer(options.shape.values(), -1, 1, 4);
  Buffer<float> picture(device, options.shape.values());
  Buffer<float> to_sigmas(device, sigmas.size());
  Buffer<float> to_coords(device, coords.size());
  Buffer<float> to_colors(device, colors.size());

  SplatRenderer renderer(device);
  const SplatArrays<const float> splats{sigmas.span(), coords.span(), colors.span()};
  bench.time_both_ways(
      concat("renderer, ", with_commas(static_cast<std::int64_t>(count)), " splats, ",
             options.shape.width, "x", options.shape.height, ", dmax ", options.dmax),
      [&] { renderer.forward(splats, options, picture.span()); },
      [&] {
        renderer.backward(splats, options, picture_gradient.span(),
                          {to_sigmas.span(), to_coords.span(), to_colors.span()});
      });
}

}  // namespace

Config splat_config(int count, int steps) {
  return Config().set("model.count", count).set("train.steps", steps);
}

void bench_splats(const Bench& bench) {
  for (const int steps : {550, 1000}) time_splats(bench, bench.device, 10'000, steps);
  time_splats(bench, bench.device, 50'000, 1000);
}

void bench_waves(const Bench& bench) {
  for (const int steps : {450, 1000, 1350}) time_splats(bench, bench.device, 10'000, steps, true);
  for (const int steps : {700, 1000}) time_splats(bench, bench.device, 50'000, steps, true);
}

void bench_ssim(const Bench& bench) {
  for (const std::string loss : {"L2", "SSIM"}) {
    bench.time_fits(concat("10,000 splats, 400 steps, ", loss), bench.device,
                    splat_config(10'000, 400).parse("loss.otype", loss), /*reports_ssim=*/true);
  }
}

// Measures PSNR against time. Each point is a whole fit, with a schedule of its own length.
void bench_curves(const Bench& bench) {
  for (const int steps : {30, 100, 300, 1000, 3000}) {
    for (const int count : {10'000, 50'000}) {
      for (const bool waves : {false, true}) time_splats(bench, bench.device, count, steps, waves);
    }
    bench.time_fits(concat("default field, ", with_commas(steps), " steps"), bench.device,
                    default_field().set("train.steps", steps));
  }
}

void bench_splats_on_cpu(const Bench& bench) {
  for_each_cpu([&](Device& cpu) { time_splats(bench, cpu, 10'000, 170); });
}

void bench_renderer(const Bench& bench) {
  time_renderer(bench, 10'000, {{768, 512, 3}, 0.05F}, 0.003F, 0.013F);
  time_renderer(bench, 262'144, {{720, 720, 3}, 0.1F}, 0.002F, 0.006F);
}

}  // namespace limn
