// The commands of limn. Each returns the process's exit status, or throws.
#pragma once

#include "apps/options/options.h"

namespace limn {

int view(const Options& options);
int fit(const Options& options);
// Fits the built-in sample and saves its picture. It stands in for the viewer if there is no
// display.
int fit_sample(const Options& options);
int render(const Options& options);
int export_parameters(const Options& options);
int apply(const Options& options);
int compare(const Options& options);
int info(const Options& options);
int bench(const Options& options);
int write_decoder(const Options& options);
int doctor(const Options& options);

// Returns the command line that starts limn-viewer. Throws Error if the viewer was not built.
std::vector<std::string> viewer_command(const std::vector<std::string>& arguments);

}  // namespace limn
