#pragma once

#include "cli/fit_jobs.h"
#include "cli/output.h"
#include "train/trainer.h"

namespace limn {

struct Outcome {
  Image picture;    // of the packed file, if there is one
  Image reference;  // empty for none
  std::int64_t packed_bytes = 0;
  double seconds = 0;  // of training and packing
  double total_seconds = 0;
};

// A fit's figures. It notes what went amiss.
Report report_fit(const Options& options, const Job& job, Trainer& trainer, Outcome outcome);

}  // namespace limn
