// The command line, which limn and limn-viewer both parse in the same way.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "limn/config.h"
#include "limn/device.h"
#include "limn/image_files.h"

namespace limn {

// The subcommand. With none, limn opens the viewer.
enum class Command {
  kView,
  kFit,
  kRender,
  kExport,
  kApply,
  kCompare,
  kInfo,
  kBench,
  kDoctor,
  kDecoder
};

// Exit statuses. A usage error is a mistake in the arguments or settings, and 130 is what shells
// report for a process that Ctrl-C ended.
inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitInterrupted = 130;

// One --sweep, whose key is a setting or the name of a flag.
struct Sweep {
  std::string key;
  std::vector<std::string> values;
};

// The parsed flags of every command. Those that were not given keep these defaults.
struct Options {
  Command command = Command::kView;
  std::vector<std::string> arguments;  // the words as typed, without the program's name
  std::string device = "auto";
  int threads = 0;  // the number of CPU threads, or 0 for all cores
  bool json = false;
  bool quiet = false;
  ConfigChanges changes;  // --config, --set and the flags that stand for settings
  std::vector<Path> inputs;
  Path output;                // -o, or the viewer's --output-dir
  std::string operator_spec;  // --operator, which `changes` holds too
  bool stretch = false;
  double exposure = 0;  // in stops

  // These are for `limn fit`.
  std::optional<double> target_psnr;
  Path render;
  std::int64_t render_every = 0;
  Path log;
  Path reference;
  std::int64_t bytes = 0;     // the size limit of a packed file, or 0 for none
  double bits_per_pixel = 0;  // the same limit in other units; it excludes `bytes`
  int jobs = 0;               // concurrent fits on each device, or 0 for automatic
  bool force = false;
  double recovery_seconds = 60;
  std::int64_t parameters = 0;  // the model's size, or 0 to go by its settings
  bool keep_known = false;
  int slab = 0;  // the slices of each slab, or 0 to use slabs only if memory is short
  std::vector<Sweep> sweeps;
  Path table;

  // These are for `limn fit` and `limn compare`.
  Path error_map;
  double error_range = 0;  // the error that the map shows as white, or 0 for automatic

  // These are for `limn apply`.
  bool adjoint = false;
  bool fbp = false;
  double noise = 0;

  // These are for `limn render`. The viewer also takes `size`, for its window.
  std::vector<int> size;  // width and height, or empty
  std::optional<double> scale;
  std::vector<double> crop;  // x, y, width and height, or empty
  std::optional<int> slice;
  std::optional<int> resolution;

  // These are for `limn bench`.
  std::vector<std::string> benchmarks;
  Path data;
  Path mesh;
  Path large;

  // These are for the viewer. All but the first are hidden flags, through which `limn doctor`,
  // `limn bench` and the tests question it.
  bool no_interop = false;
  bool probe = false;
  bool measure_pace = false;
  bool measure_response = false;
  bool narrate = false;

  // These say how the input images are read.
  std::string axes;
  std::string layer;

  [[nodiscard]] ImageReader reader(Admission admit = {}) const {
    return {axes, layer, std::move(admit)};
  }
  // Whether --bytes or --bpp was given.
  [[nodiscard]] bool limits_size() const { return bytes > 0 || bits_per_pixel > 0; }
  // The size limit in bytes for a packed file of this picture, or 0 for no limit.
  [[nodiscard]] std::int64_t bytes_for(Shape picture) const;

  // Prints a message on standard error, unless --quiet was given.
  void note(const std::string& message) const;
  // Opens the device that --device names. If "auto" falls back to the CPU, a note says why.
  [[nodiscard]] std::unique_ptr<Device> open_chosen_device() const;
};

// Prints an error on standard error, even with --quiet.
void report_error(const std::string& message);

// The whole of main(). It parses the command line, answers --help and --version, and otherwise
// calls `body`. An exception becomes a message and an exit status.
int run_program(int argc, char** argv, int (*body)(const Options&));

}  // namespace limn
