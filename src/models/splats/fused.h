// The interface of the fused splat step, which fused_cpu.cpp and fused_cuda.cu implement. A step
// has two halves, render() and update(), and densification runs between them.
#pragma once

#include <memory>

#include "limn/loss.h"
#include "models/splats/pyramid_math.h"
#include "models/splats/rasterizer.h"
#include "models/splats/spawn_math.h"
#include "models/splats/step_math.h"

namespace limn {

// The arguments of one fused step. The pointers are into the device's memory.
struct SplatFit {
  float* parameters;
  float* stats;  // the Densifier's
  AdamView adam;
  int active_count;
  Color background;
  Clip clip;
  SplatStepParams step_params;
  bool use_pyramid;
  ErrorSums<float>* sums;  // render() adds the picture's errors here, and update() reads them
  float samples_per_detail = kSamplesPerDetail;  // as in pyramid_level()
};

class FusedSplatKernels {
 public:
  virtual ~FusedSplatKernels() = default;

  // Projects and bins the splats for the first render(). After that, update() does so for the next.
  virtual void prepare(const SplatFit& fit) = 0;
  // Draws the picture, compares it with the target, and keeps the loss's gradient. The returned
  // residual is valid only if `wants_residual` is set.
  virtual Residual render(const SplatFit& fit, bool wants_residual) = 0;
  // Gathers each splat's moments from the gradient, and takes its Adam step. `after_refine` says
  // that splats have been spawned since render().
  virtual void update(const SplatFit& fit, bool after_refine) = 0;
};

// A copy of the target and its weights, in the block layout that a device's kernels load.
struct BlockedObjective {
  BlockedObjective(Device& device, const Objective& objective, BlockLayout (*blocks)(Shape))
      : layout(blocks(objective.shape)), target(device), weights(device) {
    const Shape shape = objective.shape;
    to_blocks(device, objective.target, shape.channels, layout, target);
    if (objective.weights != nullptr) {
      to_blocks(device, objective.weights, 1, blocks({shape.width, shape.height, 1}), weights);
    }
  }

  BlockLayout layout;
  Buffer<float> target;
  Buffer<float> weights;  // empty if all pixels weigh the same
};

// `count` is the final number of splats.
std::unique_ptr<FusedSplatKernels> make_cpu_kernels(Device& device, const Objective& objective,
                                                    int count, bool waves);
std::unique_ptr<FusedSplatKernels> make_gpu_kernels(Device& device, const Objective& objective,
                                                    int count, bool waves);

}  // namespace limn
