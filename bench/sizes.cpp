// Benchmarks of packed files, large pictures, folders of images, and deterministic fits.
#include <cstdlib>

#include "bench/benchmarks.h"
#include "core/stopwatch.h"
#include "io/system.h"
#include "limn/metrics.h"
#include "limn/packing.h"
#include "limn/unpacking.h"

namespace limn {
namespace {

// Times encoding and decoding. Each counts all the work between an image and a file's bytes, both
// in host memory, so encoding includes the fit.
void time_packing(const Bench& bench, double bits_per_pixel) {
  Device& device = bench.device;
  const auto encode = [&](const Image& image) {
    const auto bytes =
        static_cast<std::int64_t>(bits_per_pixel * static_cast<double>(image.shape.pixels()) / 8);
    Trainer trainer(device, image,
                    sized_for(bench.options.changes.applied_to({}), image.shape, bytes));
    trainer.finish();
    return encode_packed(pack(trainer, bytes));
  };
  // A first run loads the kernels.
  if (device.is_cuda()) encode(bench.images.front());
  const auto count = static_cast<double>(bench.images.size());
  double decibels = 0;
  double bits = 0;
  double encoding = 0;
  double decoding = 0;
  for (const Image& image : bench.images) {
    const Stopwatch clock;
    const std::string file = encode(image);
    encoding += clock.seconds() / count;
    Image decoded;
    decoding +=
        bench.median_seconds([&] { decoded = unpack(device, decode_packed(file)); }) / count;
    decibels += psnr(as_saved(decoded), image) / count;
    bits += size_figures(std::ssize(file), image.shape)["bpp"].get<double>() / count;
  }
  bench.report(concat("packed to ", bits_per_pixel, " bits a pixel"), device,
               {{"images", bench.images.size()},
                {"psnr", decibels},
                {"bpp", bits},
                {"encode_seconds", encoding},
                {"decode_seconds", decoding}},
               concat(fixed(decibels, 2), " dB at ", fixed(bits, 3), ", encoded in ",
                      readable_seconds(encoding), ", decoded in ", readable_seconds(decoding)));
}

}  // namespace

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

void bench_packed(const Bench& bench) {
  for (const double bits :
       bench.device.is_cuda() ? std::vector{0.25, 0.5, 1.0, 2.0} : std::vector{1.0})
    time_packing(bench, bits);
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

// Times `limn fit` on a folder. The whole process counts, from its start to its last file.
void bench_folder(const Bench& bench) {
  namespace fs = std::filesystem;
  const ScratchFolder scratch;
  const Path& work = scratch.path;
  fs::create_directories(work / "in");
  std::vector<Path> sources = bench.paths;
  if (sources.empty()) save_image(sources.emplace_back(work / kSampleName), bench.images.front());
  const int count = bench.device.is_cuda() ? 960 : 4;
  for (int i = 0; i < count; ++i) {
    const Path& source = sources[i % sources.size()];
    fs::copy_file(source, work / "in" / concat(i, source.extension().string()));
  }
  std::vector<std::string> command{executable_folder() / "limn",
                                   "fit",
                                   work / "in",
                                   "-o",
                                   work / "out",
                                   "--steps",
                                   "300",
                                   "--set",
                                   "model.count=10000",
                                   "--json",
                                   "--quiet",
                                   "--device",
                                   bench.device.id()};
  const Stopwatch clock;
  const ChildProcess::Result result = ChildProcess(command).wait();
  const double rate = count / clock.seconds();
  if (result.status != 0) throw Error("limn fit failed on the folder");
  double decibels = 0;
  std::istringstream lines(result.output);
  for (std::string line; std::getline(lines, line);)
    decibels += Json::parse(line)["psnr"].get<double>() / count;
  bench.report(concat("a folder of ", count, ", 10,000 splats, 300 steps"), bench.device,
               {{"psnr", decibels}, {"pictures_per_second", rate}},
               concat(fixed(decibels, 2), " dB, ", fixed(rate, 1), " pictures a second"));
}

void bench_deterministic(const Bench& bench) {
  for (const char* model : {"splats", "field", "triangles"}) {
    for (const bool is_deterministic : {false, true}) {
      bench.time_fits(concat(model, is_deterministic ? ", deterministic" : ""), bench.device,
                      Config()
                          .parse("model.otype", model)
                          .set("train.deterministic", is_deterministic ? 1 : 0));
    }
  }
}

}  // namespace limn
