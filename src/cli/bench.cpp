#include <algorithm>
#include <cstdlib>
#include <iomanip>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "compute/cpu_device.h"
#include "core/random.h"
#include "io/image_files.h"
#include "io/system.h"
#include "metrics/metrics.h"
#include "models/splats/renderer.h"
#include "train/trainer.h"

#if LIMN_WITH_CUDA
#include "compute/cuda_device.h"
#endif

namespace limn {
namespace {

namespace fs = std::filesystem;

struct Bench {
  const Options& options;
  Device& device;
  std::vector<Path> paths;  // empty for the sample
  std::vector<Image> images;

  void report(const std::string& work, const Device& on, Json figures,
              const std::string& text) const {
    figures["work"] = work;
    figures["device"] = on.name();
    print_result(options, figures,
                 concat(std::left, std::setw(46), work + " ", text, "  (", on.name(), ")"));
  }

  [[nodiscard]] Config config(int count, int steps) const {
    return options.changes.applied_to(Config().set("model.count", count).set("train.steps", steps));
  }
};

std::vector<Path> find_images(const Options& options) {
  Path folder = options.data;
  const char* test_data = std::getenv("LIMN_TEST_DATA");
  if (folder.empty() && test_data != nullptr) folder = Path(test_data) / "data/kodak";
  if (folder.empty()) return {};
  std::vector<Path> paths;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string extension = extension_of(entry.path());
    if (extension == ".png" || extension == ".jpg" || extension == ".jpeg")
      paths.push_back(entry.path());
  }
  if (paths.empty())
    throw Error("there are no PNG or JPEG files in ", folder.string(),
                "; name another folder with --data");
  std::sort(paths.begin(), paths.end());
  return paths;
}

// Means over the images. The time is training alone, by the host's clock.
void time_fits(const Bench& bench, Device& device, int count, int steps) {
  if (device.is_cuda())
    Trainer(device, bench.images.front(), bench.config(count, steps))
        .finish();  // loads the kernels
  double decibels = 0;
  double seconds = 0;
  const auto images = static_cast<double>(bench.images.size());
  const std::string work = concat(with_commas(count), " splats, ", with_commas(steps), " steps");
  {
    ProgressBar bar(!bench.options.quiet);
    for (const Image& image : bench.images) {
      bar.update(static_cast<double>(&image - bench.images.data()) / images, work);
      Trainer trainer(device, image, bench.config(count, steps));
      const Stopwatch clock;
      trainer.finish();
      seconds += clock.seconds() / images;
      decibels += psnr(as_saved(trainer.render()), image) / images;
    }
  }
  bench.report(work, device,
               {{"images", bench.images.size()}, {"psnr", decibels}, {"seconds", seconds}},
               concat(fixed(decibels, 2), " dB in ", readable_seconds(seconds)));
}

void bench_splats(const Bench& bench) {
  time_fits(bench, bench.device, 10'000, 300);
  time_fits(bench, bench.device, 10'000, 1000);
  time_fits(bench, bench.device, 50'000, 1000);
}

void bench_cpu(const Bench& bench) {
  const auto time_on = [&](int threads, VectorSet vectors) {
    CpuDevice cpu(threads, vectors);
    time_fits(bench, cpu, 10'000, 300);
  };
  const std::vector<VectorSet> sets = supported_vector_sets();
  if (CpuDevice().threads() > 2) time_on(0, sets.back());
  time_on(1, sets.back());
  for (auto set = sets.rbegin(); set != sets.rend(); ++set) time_on(2, *set);
}

template <typename Work>
double median_seconds(Device& device, Work work) {
  std::vector<double> times(device.is_cuda() ? 31 : 3);
  for (double& time : times) {
    const Stopwatch clock;
    work();
    device.finish();
    time = clock.seconds();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

// Splats at random places, each sigma from `least` to `most` and rho within 0.5 of zero.
void time_renderer(const Bench& bench, std::size_t count, const RenderOptions& options, float least,
                   float most) {
  Device& device = bench.device;
  std::uint32_t counter = 0;
  const auto uniform = [&](float low, float high) {
    return low + (high - low) * Random(1).fork(counter++).uniform();
  };
  const auto random_buffer = [&](std::size_t size, const auto& next) {
    std::vector<float> values(size);
    for (std::size_t i = 0; i < size; ++i) values[i] = next(i);
    return Buffer<float>(device, values);
  };
  const auto signed_unit = [&](std::size_t /*index*/) { return uniform(-1, 1); };
  const Buffer<float> sigmas = random_buffer(3 * count, [&](std::size_t i) {
    return i % 3 == 2 ? uniform(-0.5F, 0.5F) : uniform(least, most);
  });
  const Buffer<float> coords = random_buffer(2 * count, signed_unit);
  const Buffer<float> colors = random_buffer(3 * count, signed_unit);
  const Buffer<float> picture_gradient = random_buffer(options.shape.values(), signed_unit);
  Buffer<float> picture(device, options.shape.values());
  Buffer<float> to_sigmas(device, sigmas.size());
  Buffer<float> to_coords(device, coords.size());
  Buffer<float> to_colors(device, colors.size());

  SplatRenderer renderer(device);
  const SplatArrays<const float> splats{sigmas.span(), coords.span(), colors.span()};
  const auto forward = [&] { renderer.forward(splats, options, picture.span()); };
  const double one_way = median_seconds(device, forward);
  const double both_ways = median_seconds(device, [&] {
    forward();
    renderer.backward(splats, options, picture_gradient.span(),
                      {to_sigmas.span(), to_coords.span(), to_colors.span()});
  });
  bench.report(concat("renderer, ", with_commas(static_cast<std::int64_t>(count)), " splats, ",
                      options.shape.width, "x", options.shape.height, ", dmax ", options.dmax),
               device, {{"forward_seconds", one_way}, {"seconds", both_ways}},
               concat("forward ", fixed(one_way * 1e3, 3), " ms, with backward ",
                      fixed(both_ways * 1e3, 3), " ms"));
}

void bench_renderer(const Bench& bench) {
  time_renderer(bench, 10'000, {{768, 512, 3}, 0.05F}, 0.003F, 0.013F);
  time_renderer(bench, 262'144, {{720, 720, 3}, 0.1F}, 0.002F, 0.006F);
}

// What the driver has handed out since the context was made, so the kernels' code counts too.
void bench_memory([[maybe_unused]] const Bench& bench) {
#if LIMN_WITH_CUDA
  const CudaDevice& gpu = CudaDevice::of(bench.device);
  const auto before = static_cast<double>(gpu.free_bytes());
  for (const int count : {10'000, 50'000}) {
    Trainer trainer(bench.device, bench.images.front(), bench.config(count, 300));
    trainer.finish();
    trainer.measure();
    const double bytes = before - static_cast<double>(gpu.free_bytes());
    bench.report(concat("memory, ", with_commas(count), " splats"), gpu, {{"bytes", bytes}},
                 readable_bytes(bytes));
  }
#endif
}

void bench_viewer(const Bench& bench) {
  std::vector<std::string> arguments{"--measure-pace",  "--quiet", "--device",
                                     bench.device.id(), "--set",   "model.count=10000"};
  if (bench.options.no_interop) arguments.emplace_back("--no-interop");
  if (!bench.paths.empty()) arguments.push_back(fs::absolute(bench.paths.front()));
  const auto [status, output] = ChildProcess(viewer_command(arguments)).wait();
  if (status != 0) throw Error("limn-viewer failed with status ", status);
  const Json pace = Json::parse(output);
  const double headless = pace.at("headless_steps_per_second");
  const double shown = pace.at("steps_per_second");
  bench.report("viewer, 10,000 splats, keep training", bench.device, pace,
               concat(fixed(100 * shown / headless, 1), "% of ", fixed(headless, 0),
                      " steps a second at ", fixed(pace.at("frames_per_second"), 1),
                      " frames, interop ", pace.at("interop") ? "on" : "off"));
}

struct Benchmark {
  std::string name;
  void (*run)(const Bench&);
  std::string lacks;  // what stops it from running here
};

}  // namespace

int bench(const Options& options) {
  const std::unique_ptr<Device> device = options.open_chosen_device();
  // Memory comes first, before other work has loaded any kernels.
  const std::vector<Benchmark> all{{"memory", bench_memory, device->is_cuda() ? "" : "a GPU"},
                                   {"splats", bench_splats, ""},
                                   {"renderer", bench_renderer, ""},
                                   {"viewer", bench_viewer, has_display() ? "" : "a display"},
                                   {"cpu", bench_cpu, ""}};
  std::vector<std::string> names(all.size());
  std::transform(all.begin(), all.end(), names.begin(),
                 [](const Benchmark& benchmark) { return benchmark.name; });
  const std::vector<std::string>& wanted = options.benchmarks;
  for (const std::string& name : wanted) {
    if (std::count(names.begin(), names.end(), name) == 0)
      throw UsageError("unknown benchmark '", name, "'; ", suggest(name, names));
  }

  Bench context{options, *device, find_images(options), {}};
  for (const Path& path : context.paths) context.images.push_back(load_image(path));
  if (context.paths.empty()) {
    options.note(
        "using the built-in sample; docs/performance.md uses the Kodak images, through --data");
    context.images.push_back(sample_image());
  }
  for (const Benchmark& benchmark : all) {
    if (!wanted.empty() && std::count(wanted.begin(), wanted.end(), benchmark.name) == 0) continue;
    if (benchmark.lacks.empty()) {
      benchmark.run(context);
    } else if (wanted.empty()) {
      options.note(concat("skipping ", benchmark.name, ", which needs ", benchmark.lacks));
    } else {
      throw Error("the benchmark ", benchmark.name, " needs ", benchmark.lacks);
    }
  }
  return 0;
}

}  // namespace limn
