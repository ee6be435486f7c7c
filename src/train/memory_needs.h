// Checks that a fit will find its memory before it allocates any. Each function throws an Error
// that says what to change. The configs must be resolved.
#pragma once

#include "limn/config.h"

namespace limn {

// Whether a picture is so small that extra copies of it take too little memory to matter.
inline bool is_small(Shape picture) { return picture.pixels() <= 1 << 22; }

// The most bytes that a fit takes, from reading its input to saving its result.
struct FitMemory {
  double host;
  double gpu;  // 0 on the CPU
  bool is_mostly_model;

  static FitMemory of(const Device& device, const Config& config, Shape given,
                      const Domain& domain);
};

// Checks for the parameters, their gradients and the optimiser's state.
void require_model_memory(const Device& device, const Config& config, const Domain& picture);
// Checks for the buffers that a training step needs.
void require_training_memory(const Device& device, const Config& config, const Domain& picture);
// Checks for one rendered picture, on the host and on the device.
void require_picture_memory(const Device& device, Shape picture);
// Checks for all that FitMemory counts.
void require_fit_memory(const Device& device, const Config& config, Shape given,
                        const Domain& picture);
// Checks for several fits that train and are scored together. `freed` is what is about to be
// closed.
void require_memory_for_all(const Device& device, const std::string& work,
                            const std::vector<Config>& configs, const std::vector<Config>& freed,
                            const Domain& given);

}  // namespace limn
