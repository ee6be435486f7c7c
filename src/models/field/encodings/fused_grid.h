// The two forms in which a grid reaches the GPU's fused network: as a table for the kernel to read,
// or as features that have been looked up already.
#pragma once

#include "models/field/encodings/grid_math.h"

namespace limn {

// A grid that the fused kernel reads itself. It must follow tiny-cuda-nn's convention, and have two
// or three dimensions and an even number of features. Its levels are held by value, so that they
// travel among the kernel's arguments, which are the cheapest memory to read. The pointers are into
// the device's memory.
struct FusedGrid {
  static constexpr int kMaxLevels = 24;

  GridView view;
  const float* table;
  float* gradients;  // laid out like the table, or null for inference
  GridLevel levels[kMaxLevels];

  [[nodiscard]] int parameters() const {
    const GridLevel& last = levels[view.level_count - 1];
    return static_cast<int>(last.first_entry + last.entries) * view.features;
  }
  // The number of pairs of features for each sample. The kernel works on a pair at a time.
  [[nodiscard]] LIMN_HOST_DEVICE int pairs() const { return view.level_count * view.features / 2; }
};

// A grid's features in float16, for when the grid has kernels of its own around the fused one.
// That kernel replaces the features with their gradients. The pointers are into the GPU's memory.
struct HalfFeatures {
  std::uint32_t* words;  // a pair of features in each, laid out as [pair][sample]
  std::int64_t samples;
  int pairs;
  float gradient_factor;    // a factor still to be applied to the gradients
  const float* loss_scale;  // a factor still to be divided out of them; null stands for 1

  [[nodiscard]] LIMN_HOST_DEVICE std::uint32_t& at(std::int64_t sample, int pair) const {
    return words[pair * samples + sample];
  }
  [[nodiscard]] LIMN_HOST_DEVICE float remaining_factor() const {
    return gradient_factor / (loss_scale != nullptr ? *loss_scale : 1);
  }
};

}  // namespace limn
