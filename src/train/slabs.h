// Reconstructs a parallel-beam scan in slabs of slices, when all of it would not fit in memory.
#pragma once

#include <functional>

#include "limn/trainer.h"

namespace limn {

// Whether the config's operator measures each slice by one row of these projections.
bool can_fit_in_slabs(const Config& config, const Domain& projections);

// The most slices that a slab may have in the memory at hand. Throws Error if even one is too many.
int largest_slab(const Device& device, const Config& config, const Domain& projections);

struct SlabFit {
  Image volume;
  Config config;  // resolved, as the first slab had it
  ValueRange range;
  std::vector<std::string> notes;
  double seconds = 0;  // of training
};

// Each slab also fits a margin of its neighbours' slices, so that total variation leaves no seam.
// `train(trainer, number, count)` must run the schedule of each slab's fit.
SlabFit fit_in_slabs(Device& device, const Image& projections, const Config& config, int slices,
                     const std::function<void(Trainer&, int, int)>& train);

}  // namespace limn
