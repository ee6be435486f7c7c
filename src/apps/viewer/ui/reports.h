// Describes runs as text: a command line that repeats a fit, and CSV of the table and the plot.
#pragma once

#include "apps/viewer/ui/state.h"
#include "limn/image_files.h"

namespace limn {

// Returns a line for a POSIX shell that repeats the fit. If the viewer simulated the measurement,
// the line starts with a `limn apply` that does so too. `reader` has read the run's file.
std::string command_for(const RunStatus& status, const ImageReader& reader);
// Says why that line will not give exactly this fit, or returns an empty string if it will.
std::string caveat_of_command(const RunStatus& status);

// Returns the KEY=VALUE assignments that give another picture the same settings. They leave out the
// operator, and any value that only follows from this picture's size.
std::vector<std::string> chosen_settings(const RunStatus& status);

// The name that tells a run from those beside it, such as "field" or "wave splats".
std::string model_name(const RunStatus& status);

// One row of the table that compares the runs.
struct Figures {
  std::string model;
  std::int64_t parameters;
  std::int64_t bytes;  // the parameters' size as float32
  double psnr;
  std::optional<double> ssim;
  double step_seconds;  // the mean time of a step

  static Figures of(const RunStatus& status);
};

std::string table_csv(const UiState& state);
std::string curves_csv(const UiState& state);

}  // namespace limn
