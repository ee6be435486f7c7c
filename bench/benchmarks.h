// The benchmarks that `limn bench` runs for docs/performance.md, and the helpers that they share.
#pragma once

#include <functional>

#include "apps/cli/output.h"
#include "compute/cpu_device.h"
#include "limn/trainer.h"

namespace limn {

// What every benchmark works with: the command line, the chosen device and the test images.
struct Bench {
  const Options& options;
  Device& device;
  std::vector<Path> paths;  // the images' files, or empty for the built-in sample
  std::vector<Image> images;

  // Prints one result. `work` says what was measured, and `on` is the device that did it.
  void report(const std::string& work, const Device& on, Json figures,
              const std::string& text) const;

  // Fits each image with `config` and the command line's changes, and reports the mean PSNR and
  // time. The time covers training alone, by the host's clock.
  void time_fits(const std::string& work, Device& on, const Config& config,
                 bool reports_ssim = false) const;
  // Returns the median time of one call of `work`. On a GPU, each sample queues `repeats` calls
  // between two waits, which spreads the cost of waiting.
  [[nodiscard]] double median_seconds(const std::function<void()>& work, int repeats = 1) const;
  // Reports the median time of `forward` alone, and of `forward` followed by `backward`.
  void time_both_ways(const std::string& work, const std::function<void()>& forward,
                      const std::function<void()>& backward) const;
  void report_memory(const std::string& work, double bytes) const;
  // Returns uniform random numbers from `low` to `high`, which are the same in every run.
  [[nodiscard]] Buffer<float> random_buffer(std::size_t size, float low, float high,
                                            std::uint32_t seed) const;
};

// Measures the GPU memory that has been taken since the gauge was made. It asks the driver, so the
// kernels' code counts too. On the CPU it reads 0.
class MemoryGauge {
 public:
  explicit MemoryGauge(Device& device) : device_(device), initial_free_bytes_(free_bytes()) {}

  [[nodiscard]] double bytes() const { return initial_free_bytes_ - free_bytes(); }

 private:
  [[nodiscard]] double free_bytes() const {
    device_.release_spare_memory();
    return device_.is_cuda() ? device_.free_bytes() : 0;
  }

  Device& device_;
  double initial_free_bytes_;
};

// A temporary folder, which is removed with its contents.
struct ScratchFolder {
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  Path path;
};

// Tiles a picture of this size with those of the images that have the first one's shape.
Image mosaic(std::span<const Image> images, int width, int height);

// The name of some work, followed by the settings in which the command line has changed it.
std::string with_overrides(const std::string& work, const Config& own, const Config& changed);

// Runs a program to its end, and returns what it printed. Throws Error if it fails.
std::string output_of(const std::vector<std::string>& command);

double median_of(std::vector<double> values);

// Calls `body` with a CPU device of all cores, then of one core, and then of two cores for each
// SIMD instruction set that this machine supports.
void for_each_cpu(const std::function<void(Device&)>& body);

// A file in the data under $LIMN_TEST_DATA, or an empty path if there is none.
Path optional_data(const Path& name);
// The files of --mesh and --large, or else those under $LIMN_TEST_DATA. Each is empty if there is
// none.
Path mesh_path(const Options& options);
Path large_path(const Options& options);

Config splat_config(int count, int steps);
Config default_field();
// The settings of tiny-cuda-nn's sample config_hash.json.
Config hash_config();

// Each bench_ function is one of the names that `limn bench` takes.

void bench_splats(const Bench& bench);
void bench_waves(const Bench& bench);
void bench_ssim(const Bench& bench);
void bench_curves(const Bench& bench);
void bench_renderer(const Bench& bench);
// Measures how much the window slows the training of `count` splats. An empty path means the
// sample.
void time_viewer(const Bench& bench, const Path& image, int count);
void bench_viewer(const Bench& bench);
void bench_viewer_in_3d(const Bench& bench);
void bench_response(const Bench& bench);
void bench_splats_on_cpu(const Bench& bench);

void bench_field(const Bench& bench);
void bench_points(const Bench& bench);
void bench_networks(const Bench& bench);
void bench_grid(const Bench& bench);
void bench_launch(const Bench& bench);
void bench_field_on_cpu(const Bench& bench);

void bench_triangles(const Bench& bench);
void bench_blend(const Bench& bench);
void bench_silhouette(const Bench& bench);
void bench_triangles_on_cpu(const Bench& bench);

void bench_rays(const Bench& bench);
void bench_recovery(const Bench& bench);

// The volume under $LIMN_TEST_DATA, or an empty path.
Path bonsai_path();
void bench_cone(const Bench& bench);
void bench_scans(const Bench& bench);
void bench_volume_fields(const Bench& bench);
void bench_large_scan(const Bench& bench);

void bench_meshes(const Bench& bench);

void bench_packed(const Bench& bench);
void bench_drawing(const Bench& bench);
void bench_large(const Bench& bench);
void bench_deterministic(const Bench& bench);
void bench_folder(const Bench& bench);

void bench_memory(const Bench& bench);
void bench_memory_estimates(const Bench& bench);

}  // namespace limn
