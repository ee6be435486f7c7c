// `limn bench`: the table of benchmarks, and the helpers that time and report them.
#include <algorithm>
#include <cstdlib>
#include <iomanip>

#include "apps/cli/commands.h"
#include "apps/cli/progress_bar.h"
#include "bench/benchmarks.h"
#include "core/random.h"
#include "interactive/config_changes.h"
#include "io/system.h"
#include "limn/image_files.h"
#include "limn/metrics.h"

namespace limn {
namespace {

// A path in the data under $LIMN_TEST_DATA, or an empty one if that is not set.
Path test_data(const Path& name) {
  const char* root = std::getenv("LIMN_TEST_DATA");
  return root != nullptr ? Path(root) / "data" / name : Path();
}

std::vector<Path> find_images(const Options& options) {
  const Path folder = options.data.empty() ? test_data("kodak") : options.data;
  return folder.empty() ? std::vector<Path>() : images_in(folder);
}

struct Benchmark {
  std::string name;
  void (*run)(const Bench&);
  std::string missing;  // what this machine lacks to run it, or empty
};

}  // namespace

std::string with_overrides(const std::string& work, const Config& own, const Config& changed) {
  const std::string overrides = join(assignments_between(own, changed), " ");
  return overrides.empty() ? work : concat(work, ", but ", overrides);
}

std::string output_of(const std::vector<std::string>& command) {
  auto [status, output] = ChildProcess(command).wait();
  if (status != 0)
    throw Error(Path(command.front()).filename().string(), " failed with status ", status);
  return output;
}

void Bench::report(const std::string& work, const Device& on, Json figures,
                   const std::string& text) const {
  figures["work"] = work;
  figures["device"] = on.name();
  print_result(options, figures,
               concat(std::left, std::setw(46), work + " ", text, "  (", on.name(), ")"));
}

void Bench::time_fits(const std::string& work, Device& on, const Config& config,
                      bool reports_ssim) const {
  const Config changed = options.changes.applied_to(config);
  // A first fit loads the kernels, so that the timed ones do not pay for that.
  if (on.is_cuda()) Trainer(on, images.front(), changed).finish();
  double decibels = 0;
  double similarity = 0;
  double seconds = 0;
  std::int64_t parameters = 0;
  const auto count = static_cast<double>(images.size());
  {
    ProgressBar bar(!options.quiet);
    for (const Image& image : images) {
      bar.update(static_cast<double>(&image - images.data()) / count, work);
      Trainer trainer(on, image, changed);
      const Stopwatch clock;
      trainer.finish();
      seconds += clock.seconds() / count;
      const Image saved = as_saved(trainer.render());
      decibels += psnr(saved, image) / count;
      if (reports_ssim) similarity += ssim(saved, image) / count;
      parameters = std::max(parameters, trainer.parameter_count());
    }
  }
  Json figures{{"images", images.size()},
               {"psnr", decibels},
               {"seconds", seconds},
               {"parameters", parameters}};
  std::string text = concat(fixed(decibels, 2), " dB in ", readable_seconds(seconds), ", ",
                            with_commas(parameters), " parameters");
  if (reports_ssim) {
    figures["ssim"] = similarity;
    text += concat(", SSIM ", fixed(similarity, 4));
  }
  report(with_overrides(work, config, changed), on, figures, text);
}

double Bench::median_seconds(const std::function<void()>& work, int repeats) const {
  if (!device.is_cuda()) repeats = 1;
  // The CPU is slow and steady, so three samples do. A GPU's single calls vary most, so they get
  // many.
  std::vector<double> times(!device.is_cuda() ? 3 : repeats > 1 ? 5 : 31);
  for (double& time : times) {
    device.finish();
    const Stopwatch clock;
    for (int i = 0; i < repeats; ++i) work();
    device.finish();
    time = clock.seconds() / repeats;
  }
  return median_of(times);
}

void Bench::time_both_ways(const std::string& work, const std::function<void()>& forward,
                           const std::function<void()>& backward) const {
  const double one_way = median_seconds(forward);
  const double both_ways = median_seconds([&] {
    forward();
    backward();
  });
  report(work, device, {{"forward_seconds", one_way}, {"seconds", both_ways}},
         concat("forward ", fixed(one_way * 1e3, 3), " ms, with backward ",
                fixed(both_ways * 1e3, 3), " ms"));
}

Buffer<float> Bench::random_buffer(std::size_t size, float low, float high,
                                   std::uint32_t seed) const {
  std::vector<float> values(size);
  const Random random(seed);
  for (std::size_t i = 0; i < size; ++i) values[i] = low + (high - low) * random.fork(i).uniform();
  return {device, values};
}

ScratchFolder::ScratchFolder()
    : path(unused_path(std::filesystem::temp_directory_path() / "limn-bench")) {
  std::filesystem::create_directories(path);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

Path optional_data(const Path& name) {
  const Path path = test_data(name);
  return std::filesystem::exists(path) ? path : Path();
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void for_each_cpu(const std::function<void(Device&)>& body) {
  const auto on = [&](int threads, VectorSet vectors) {
    CpuDevice cpu(threads, vectors);
    body(cpu);
  };
  const std::vector<VectorSet> sets = supported_vector_sets();
  if (CpuDevice().threads() > 2) on(0, sets.back());
  on(1, sets.back());
  for (auto set = sets.rbegin(); set != sets.rend(); ++set) on(2, *set);
}

int bench(const Options& options) {
  const std::unique_ptr<Device> device = options.open_chosen_device();
  const std::string no_gpu = device->is_cuda() ? "" : "a GPU";
  const std::string no_large_image = large_path(options).empty() ? "an image, through --large" : "";
  const std::string no_mesh = mesh_path(options).empty() ? "a mesh, through --mesh" : "";
  const std::string no_bonsai =
      !bonsai_path().empty() ? "" : "data/volume/bonsai.nrrd under $LIMN_TEST_DATA";
  // The memory benchmark comes first, before any other has loaded kernels.
  const std::vector<Benchmark> all{
      {"memory", bench_memory, no_gpu},
      {"estimates", bench_memory_estimates, ""},
      {"splats", bench_splats, ""},
      {"waves", bench_waves, ""},
      {"ssim", bench_ssim, ""},
      {"curves", bench_curves, no_gpu},
      {"renderer", bench_renderer, ""},
      {"field", bench_field, no_gpu},
      {"points", bench_points, ""},
      {"networks", bench_networks, no_gpu},
      {"grid", bench_grid, ""},
      {"triangles", bench_triangles, ""},
      {"blend", bench_blend, ""},
      {"silhouette", bench_silhouette, no_mesh},
      {"rays", bench_rays, ""},
      {"recovery", bench_recovery, no_gpu},
      {"cone", bench_cone, ""},
      {"scans", bench_scans, no_bonsai},
      {"volume-fields", bench_volume_fields, no_gpu.empty() ? no_bonsai : no_gpu},
      {"large-scan", bench_large_scan, no_gpu},
      {"meshes", bench_meshes, no_mesh},
      {"packed", bench_packed, ""},
      {"drawing", bench_drawing, no_gpu},
      {"large", bench_large, no_gpu.empty() ? no_large_image : no_gpu},
      {"deterministic", bench_deterministic, no_gpu},
      {"folder", bench_folder, ""},
      {"launch", bench_launch, ""},
      {"viewer", bench_viewer, has_display() ? "" : "a display"},
      {"viewer-volumes", bench_viewer_in_3d,
       !has_display()    ? "a display"
       : no_mesh.empty() ? no_bonsai
                         : no_mesh},
      {"response", bench_response, !has_display() ? "a display" : no_large_image},
      {"cpu", bench_splats_on_cpu, ""},
      {"field-cpu", bench_field_on_cpu, ""},
      {"triangles-cpu", bench_triangles_on_cpu, ""}};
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
    if (benchmark.missing.empty()) {
      benchmark.run(context);
    } else if (wanted.empty()) {
      options.note(concat("skipping ", benchmark.name, ", which needs ", benchmark.missing));
    } else {
      throw Error("the benchmark ", benchmark.name, " needs ", benchmark.missing);
    }
  }
  return 0;
}

}  // namespace limn
