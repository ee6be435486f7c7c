// The benchmark of packed files.
#include "bench/benchmarks.h"
#include "core/stopwatch.h"
#include "limn/metrics.h"
#include "limn/packing.h"
#include "limn/unpacking.h"

namespace limn {
namespace {

// Times encoding and decoding. Each counts all the work between an image and a file's bytes, both
// in host memory, so encoding includes the fit.
void time_packing(const Bench& bench, double bits_per_pixel) {
  Device& device = bench.device;
  const Config config = bench.options.changes.applied_to({});
  const auto encode = [&](const Image& image) {
    const auto bytes =
        static_cast<std::int64_t>(bits_per_pixel * static_cast<double>(image.shape.pixels()) / 8);
    Trainer trainer(device, image, sized_for(config, image.shape, bytes));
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
  bench.report(with_overrides(concat("packed to ", bits_per_pixel, " bits a pixel"), {}, config),
               device,
               {{"images", bench.images.size()},
                {"psnr", decibels},
                {"bpp", bits},
                {"encode_seconds", encoding},
                {"decode_seconds", decoding}},
               concat(fixed(decibels, 2), " dB at ", fixed(bits, 3), ", encoded in ",
                      readable_seconds(encoding), ", decoded in ", readable_seconds(decoding)));
}

}  // namespace

void bench_packed(const Bench& bench) {
  for (const double bits :
       bench.device.is_cuda() ? std::vector{0.25, 0.5, 1.0, 2.0} : std::vector{1.0})
    time_packing(bench, bits);
}

}  // namespace limn
