#pragma once

#include "models/splats/fused.h"
#include "models/splats/pyramid_math.h"

namespace limn {

// What the CPU's fused step keeps between its passes.
struct CpuWorkspace {
  Loss loss;
  float levels;
  const float* target;   // laid out like gradient[0]
  const float* weights;  // likewise, with one channel; or null
  float* residual;       // likewise; null when it is not wanted
  std::array<BlockedPicture, kPyramidLevels> gradient;
  Gaussian<float>* gaussians;
  Box* boxes;
  float* moments;
  BoxGridView grid;
  int drawn;  // how many splats the grid holds

  [[nodiscard]] LIMN_HOST_DEVICE int channels() const { return gradient[0].layout.shape.channels; }
};

template <VectorSet kSet>
struct FusedLanes {
  static void place(const SplatFit& fit, const CpuWorkspace& work, int begin, int end);
  static void render(const SplatFit& fit, const CpuWorkspace& work, const Box& tile,
                     ErrorSums<float>* sums);
  // For a range of the grid's order, followed by the splats born since it was built.
  static void gather(const SplatFit& fit, const CpuWorkspace& work, int begin, int end);
  // Ends as place() does.
  static void update(const SplatFit& fit, const CpuWorkspace& work, int begin, int end);
};

}  // namespace limn
