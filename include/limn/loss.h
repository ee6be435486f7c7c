// Pointwise losses, which compare a predicted picture with its target one value at a time.
#pragma once

#include <vector>

#include "limn/device.h"
#include "limn/settings.h"
#include "losses/loss_math.h"

namespace limn {

// The settings table of each loss. The pointwise ones come first, in the order of Loss's formulas.
const std::vector<Component>& loss_components();
// Returns the loss that a config's `loss` section selects. Throws UsageError unless it is
// pointwise. Only a Trainer takes the others, such as SSIM.
Loss make_loss(const Settings& settings);

class MeshSurface;

// A target picture, and the loss that compares a prediction with it. The pointers are into the
// device's memory, which the caller owns.
struct Objective {
  Loss loss;
  Shape shape;
  // The target's Image::max_code(). If it is above 0, overshooting black or white costs nothing.
  float levels = 0;
  const float* target = nullptr;   // shape.values() values
  const float* weights = nullptr;  // a weight for each pixel, or null for all ones
  // On the host: the mesh whose distances the target holds, or null. A model may sample that
  // instead.
  const MeshSurface* surface = nullptr;
};

// Compares `prediction` with the target, and adds the errors to `*sums`. It writes the gradient of
// the summed, weighted loss to `gradient`, and sqrt(weight) * (prediction - target) to `residual`.
// Either may be null. All pointers are into the device's memory, and each array has the target's
// shape.
void evaluate_loss(Device& device, const Objective& objective, const float* prediction,
                   float* gradient, float* residual, ErrorSums<float>* sums);

}  // namespace limn
