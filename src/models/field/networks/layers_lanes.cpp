#include "compute/lanes.h"
#include "models/field/networks/layers.h"

namespace limn {

template <>
int LayerLanes<kThisVectorSet>::lanes() {
  return kLanes;
}

template <>
LIMN_LANES_ENTRY void LayerLanes<kThisVectorSet>::activate(Activation activation, float* values,
                                                           float* slopes, std::int64_t count) {
  const auto run = [&](Activation chosen) {
    in_vectors(0, count, [&](std::int64_t i, auto lanes) {
      const Activated<Lanes> result = limn::activate(chosen, Lanes::load(values + i, lanes));
      result.value.store(values + i, lanes);
      if (slopes != nullptr) result.slope.store(slopes + i, lanes);
    });
  };
  // The usual one gets a loop without the choice in it.
  activation == Activation::kRelu ? run(Activation::kRelu) : run(activation);
}

template <>
LIMN_LANES_ENTRY void LayerLanes<kThisVectorSet>::scale(float* values, const float* factors,
                                                        std::int64_t count) {
  in_vectors(0, count, [&](std::int64_t i, auto lanes) {
    (Lanes::load(values + i, lanes) * Lanes::load(factors + i, lanes)).store(values + i, lanes);
  });
}

}  // namespace limn
