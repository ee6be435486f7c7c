// The job of `limn fit` for a scan that is reconstructed in slabs.
#pragma once

#include "apps/cli/fitter.h"

namespace limn {

// The slices of each slab, or 0 if the input should be fitted whole. Throws Error if it neither
// fits in memory nor can go in slabs.
int choose_slab(const Options& options, const Job& job, const Device& device, const Config& config,
                const Domain& given);

JobResult run_in_slabs(const Options& options, const Job& job, Device& device,
                       const Image& projections, const Config& config, int slab);

}  // namespace limn
