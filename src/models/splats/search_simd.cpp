// Measures the candidates for one quantised splat with SIMD vectors.
#include "compute/simd.h"
#include "models/splats/search_math.h"

namespace limn {
namespace {

struct VectorOfPixels {
  using Real = Lanes;
  static constexpr int kCount = kLanes;
  static_assert(kCount <= ResidualPlanes::kPadding);

  static Lanes load(const float* from) { return Lanes::load(from); }
  static Lanes offsets() { return hn::Iota(LaneTag(), 0); }
  static float total(Lanes sums) { return sums.sum(); }
};

}  // namespace

template <>
LIMN_SIMD_ENTRY void SearchSimd<kThisVectorSet>::measure(const ResidualPlanes& planes,
                                                         const Gaussian<float>* candidates,
                                                         int count, CandidateSums* sums) {
  for (int i = 0; i < count; ++i)
    sums[i] = measure_candidate<VectorOfPixels>(planes, candidates[i], candidates[0], 0, 1);
}

}  // namespace limn
