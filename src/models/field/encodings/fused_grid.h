#pragma once

#include "models/field/encodings/grid_math.h"

namespace limn {

// A grid as the fused kernel takes it: in tiny-cuda-nn's convention, with two or three dimensions
// and an even number of features. Its levels travel among the kernel's arguments, which are the
// cheapest memory to read. The pointers are into the device's memory.
struct FusedGrid {
  static constexpr int kMaxLevels = 24;

  GridView view;
  const float* table;
  float* gradients;
  GridLevel levels[kMaxLevels];

  [[nodiscard]] int parameters() const {
    const GridLevel& last = levels[view.level_count - 1];
    return static_cast<int>(last.first_entry + last.entries) * view.features;
  }
  [[nodiscard]] LIMN_HOST_DEVICE int pairs() const { return view.level_count * view.features / 2; }
};

// A grid's features on their way to the fused kernel, and their gradients on the way back, when its
// table is too large to read from inside. The pointers are into the GPU's memory.
struct HalfFeatures {
  std::uint32_t* words;  // two halves each, pair by pair
  std::int64_t samples;
  int pairs;
  float gradient_factor;
  const float* loss_scale;  // the gradients still carry it; null is 1

  [[nodiscard]] LIMN_HOST_DEVICE std::uint32_t& at(std::int64_t sample, int pair) const {
    return words[pair * samples + sample];
  }
};

}  // namespace limn
