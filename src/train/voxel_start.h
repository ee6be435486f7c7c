// Starts a scan's model from the reconstruction of plain voxels.
#pragma once

#include "train/train_state.h"

namespace limn {

// A network's step through a scan evaluates and differentiates it at every voxel. So it is far
// quicker to solve for the voxels, and to fit the network to those in small batches.
//
// This does so if voxel_start_of() gives a config, and the model has a fused step. `state` must be
// initialised. Returns the fraction at which its schedule should begin, which is 0 if it was left
// as it is.
double start_from_voxels(Device& device, const Config& config, TrainState& state);

}  // namespace limn
