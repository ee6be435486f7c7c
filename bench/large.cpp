// Benchmarks of drawing and fitting large pictures.
#include "bench/benchmarks.h"
#include "core/stopwatch.h"
#include "io/system.h"

namespace limn {

Image mosaic(std::span<const Image> images, int width, int height) {
  const Shape tile = images.front().shape;
  std::vector<const Image*> alike;
  for (const Image& image : images) {
    if (image.shape == tile) alike.push_back(&image);
  }
  Image whole{{width, height, tile.channels}, images.front().bit_depth, {}};
  for (int y = 0; y < height; ++y) {
    std::size_t number = static_cast<std::size_t>(y / tile.height) * divide_up(width, tile.width);
    for (int x = 0; x < width; x += tile.width) {
      const auto row =
          alike[number++ % alike.size()]->values.begin() + tile.index(0, y % tile.height);
      whole.values.insert(whole.values.end(), row, row + tile.index(min(tile.width, width - x), 0));
    }
  }
  return whole;
}

Path large_path(const Options& options) {
  return options.large.empty() ? optional_data("large/albert.jpg") : options.large;
}

void bench_drawing(const Bench& bench) {
  const Image image = mosaic(bench.images, 3840, 2160);
  const auto time_drawing = [&](const char* name, const Config& config) {
    Trainer trainer(bench.device, image, bench.options.changes.applied_to(config));
    trainer.finish();
    const double seconds =
        bench.median_seconds([&] { trainer.draw(Viewport::whole(image.shape)); }, 10);
    const double decibels = trainer.measure().psnr;
    bench.report(
        concat("drawing 3840x2160 from ", name), bench.device,
        {{"seconds", seconds}, {"psnr", decibels}, {"parameters", trainer.parameter_count()}},
        concat(fixed(seconds * 1e3, 3), " ms; ", fixed(decibels, 2), " dB, ",
               with_commas(trainer.parameter_count()), " parameters"));
  };
  time_drawing("500,000 splats", splat_config(500'000, 1000));
  time_drawing("the default field", default_field());
}

void bench_large(const Bench& bench) {
  const MemoryGauge gauge(bench.device);
  const auto fit = [&](const Image& image, int count) {
    const Config config = bench.options.changes.applied_to(splat_config(count, 300));
    // A first fit loads the kernels.
    Trainer(bench.device, image, config).finish();
    Trainer trainer(bench.device, image, config);
    const Stopwatch clock;
    trainer.finish();
    const double seconds = clock.seconds();
    const double decibels = trainer.measure().psnr;
    bench.report(concat(image.shape.width, "x", image.shape.height, ", ", with_commas(count),
                        " splats, 300 steps"),
                 bench.device, {{"psnr", decibels}, {"seconds", seconds}, {"bytes", gauge.bytes()}},
                 concat(fixed(decibels, 2), " dB in ", readable_seconds(seconds), ", ",
                        readable_bytes(gauge.bytes())));
  };
  const Image& first = bench.images.front();
  fit(first, 10'000);
  fit(mosaic({&first, 1}, 2 * first.shape.width, 5 * first.shape.height), 100'000);
  fit(load_image(large_path(bench.options)), 500'000);
  if (has_display()) time_viewer(bench, large_path(bench.options), 500'000);
}

}  // namespace limn
