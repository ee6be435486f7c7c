// Benchmarks of the CT ray transform, and of recovering pictures through operators.
#include "bench/benchmarks.h"
#include "limn/metrics.h"
#include "problem/simulation.h"

namespace limn {
namespace {

void time_rays(const Bench& bench) {
  constexpr Shape kPicture{512, 512, 1};
  for (const char* spec : {"radon:angles=500", "fanbeam:angles=500"}) {
    Settings settings = Config().parse("operator", spec).operator_settings();
    resolve_for_picture(settings, Domain::of(kPicture));
    const OperatorPtr rays = make_operator(bench.device, settings, Domain::of(kPicture));
    Buffer<float> picture = bench.random_buffer(kPicture.values(), 0, 1, 1);
    Buffer<float> sinogram(bench.device, rays->range().size());
    Buffer<float> back_projection(bench.device, picture.size());
    bench.time_both_ways(
        concat(spec, ", 512x512, ", settings.get("detectors"), " bins"),
        [&] {
          rays->forward({picture.data(), sinogram.data()});
        },
        [&] {
          rays->transpose({sinogram.data(), back_projection.data()});
        });
  }
}

// Simulates a measurement of each image and fits through the operator. Reports the mean time, and
// the mean PSNR against the clean images.
void time_recovery(const Bench& bench, const std::string& spec, double noise,
                   const Component& model) {
  Config config = bench.options.changes.applied_to(
      Config().parse("model.otype", model.otype).parse("operator", spec));
  const auto count = static_cast<double>(bench.images.size());
  double decibels = 0;
  double seconds = 0;
  for (const Image& image : bench.images) {
    Settings operator_settings = config.operator_settings();
    Image measured = simulate(bench.device, image, operator_settings);
    add_noise(measured, operator_settings, noise, 1);
    // A first fit loads the kernels.
    if (bench.device.is_cuda() && &image == bench.images.data())
      Trainer(bench.device, measured, config).finish();
    Trainer trainer(bench.device, std::move(measured), config);
    trainer.finish();
    seconds += trainer.seconds() / count;
    decibels += psnr_against(image, trainer.render()) / count;
  }
  bench.report(concat(spec, ", noise ", noise, ", ", model.otype), bench.device,
               {{"images", bench.images.size()}, {"psnr", decibels}, {"seconds", seconds}},
               concat(fixed(decibels, 2), " dB in ", readable_seconds(seconds)));
}

}  // namespace

void bench_rays(const Bench& bench) {
  if (bench.device.is_cuda()) return time_rays(bench);
  for_each_cpu([&](Device& cpu) { time_rays({bench.options, cpu, {}, {}}); });
}

void bench_recovery(const Bench& bench) {
  for (const Component& model : model_components()) {
    time_recovery(bench, "blur:sigma=2", 0.01, model);
    time_recovery(bench, "mask:keep=0.2", 0, model);
    time_recovery(bench, "downsample:factor=4", 0, model);
    time_recovery(bench, "noise:sigma=0.098039", 0, model);
  }
}

}  // namespace limn
