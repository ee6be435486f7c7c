// The command line of both limn and limn-viewer.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compute/device.h"
#include "train/config.h"

namespace limn {

enum class Command { kView, kFit, kRender, kExport, kApply, kCompare, kInfo, kBench, kDoctor };

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitInterrupted = 130;

struct Options {
  Command command = Command::kView;
  std::vector<std::string> arguments;  // as typed, without the program's name
  std::string device = "auto";
  bool json = false;
  bool quiet = false;
  ConfigChanges changes;
  std::vector<Path> inputs;
  Path output;
  std::string operator_spec;  // also among the changes
  bool stretch = false;

  // fit
  std::optional<double> target_psnr;
  Path render;
  std::int64_t render_every = 0;
  Path log;
  Path reference;

  // apply
  bool adjoint = false;
  bool fbp = false;
  double noise = 0;

  // render, and the window's size
  std::vector<int> size;  // width and height, or empty
  std::optional<double> scale;
  std::vector<double> crop;  // x, y, width and height, or empty

  // bench
  std::vector<std::string> benchmarks;
  Path data;
  Path mesh;

  // The viewer. `limn doctor` and `limn bench` start it with the last two.
  bool no_interop = false;
  bool probe = false;
  bool measure_pace = false;

  // A message for standard error, unless --quiet.
  void note(const std::string& message) const;
  // Notes why, if it has to settle for the CPU.
  [[nodiscard]] std::unique_ptr<Device> open_chosen_device() const;
};

void report_error(const std::string& message);

// Parses the command line, answers --help and --version, and turns exceptions into exit statuses.
int run_program(int argc, char** argv, int (*body)(const Options&));

}  // namespace limn
