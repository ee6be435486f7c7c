// The benchmark of fitting a mesh's signed distance, drawing it, and extracting its surface.
#include "bench/benchmarks.h"
#include "config/input_config.h"
#include "core/stopwatch.h"
#include "interactive/volume_layout.h"
#include "limn/frame.h"
#include "limn/surfaces.h"

namespace limn {
namespace {

// The square that the viewer shows fills the frame's height.
void time_tracing(const Bench& bench, Trainer& trainer, const MemoryGauge& gauge) {
  constexpr int kWidth = 1920;
  constexpr int kHeight = 1080;
  const double zoom = 1.0 * kHeight / VolumeLayout::of(trainer.domain(), {}).side;
  const View view{.viewport = {kWidth, kHeight, (kHeight - kWidth) / (2 * zoom), 0, zoom, zoom}};
  Painter painter(bench.device);
  Frame frame{{}, Buffer<std::uint32_t>(bench.device)};
  const double seconds = bench.median_seconds([&] { painter.paint(trainer, view, frame); });
  bench.report("sphere tracing 1920x1080", bench.device, {{"seconds", seconds}},
               readable_seconds(seconds));
  bench.report_memory("training and tracing", gauge.bytes());
}

void time_extraction(const Bench& bench, Trainer& trainer) {
  constexpr int kResolution = 512;
  const Stopwatch clock;
  const auto faces = std::ssize(extract_surface(trainer, kResolution).faces) / 3;
  const double seconds = clock.seconds();
  bench.report("marching cubes at 512", bench.device, {{"seconds", seconds}, {"faces", faces}},
               concat(readable_seconds(seconds), ", ", with_commas(faces), " triangles"));
}

}  // namespace

// A fit's time runs from making the trainer, which builds the hierarchy, to its last step.
void bench_meshes(const Bench& bench) {
  Device& device = bench.device;
  const Path path = mesh_path(bench.options);
  const Stopwatch loading;
  const Image target = load_image(path);
  bench.report(concat("loading ", path.filename().string()), device,
               {{"seconds", loading.seconds()}},
               concat(readable_seconds(loading.seconds()), ", ",
                      with_commas(std::ssize(target.surface->faces) / 3), " triangles"));
  Config config = config_for_input(target, bench.options.changes);
  // A first fit loads the kernels.
  if (device.is_cuda()) Trainer(device, target, config).advance(1);
  for (const int steps : device.is_cuda() ? std::vector{50, 250, 1000} : std::vector{500}) {
    const MemoryGauge gauge(device);
    const Stopwatch clock;
    Trainer trainer(device, target, config.set("train.steps", steps));
    trainer.finish();
    const double seconds = clock.seconds();
    const SurfaceScores scores = SurfaceScores::of(trainer);
    bench.report(concat(steps, " steps"), device,
                 {{"seconds", seconds}, {"iou", scores.iou}, {"chamfer", scores.chamfer}},
                 concat("IoU ", fixed(scores.iou, 5), " in ", readable_seconds(seconds),
                        ", of which training ", readable_seconds(trainer.seconds())));
    if (steps < 1000) continue;
    time_extraction(bench, trainer);
    time_tracing(bench, trainer, gauge);
  }
}

}  // namespace limn
