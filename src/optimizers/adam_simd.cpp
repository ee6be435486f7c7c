// Adam on the CPU, with one parameter in each SIMD lane. Every lane computes an update, and those
// whose gradient is under the rule's threshold then keep their old values.
#include "compute/simd.h"
#include "optimizers/adam.h"

namespace limn {

template <>
LIMN_SIMD_ENTRY void AdamSimd<kThisVectorSet>::update(const AdamGroup& group, std::int64_t begin,
                                                      std::int64_t end) {
  const FullAdamRule rule = group.rule;
  const BiasCorrection correction = rule.bias_correction();
  const std::array arrays{group.update.parameters, group.means, group.squares};
  in_vectors(begin, end, [&](std::int64_t i, auto count) {
    const Lanes gradient = Lanes::load(group.update.gradients + i, count);
    const LaneMask moves = abs(gradient) >= rule.min_gradient;
    Lanes().store(group.update.gradients + i, count);
    if (!moves.any()) return;
    std::array<Lanes, arrays.size()> before;
    LIMN_UNROLL
    for (std::size_t k = 0; k < arrays.size(); ++k) before[k] = Lanes::load(arrays[k] + i, count);
    float ages[kLanes] = {};
    for (int lane = 0; lane < count; ++lane) ages[lane] = group.ages[i + lane];
    auto after = before;
    Lanes age = Lanes::load(ages);
    rule.update(gradient, after[0], after[1], after[2], age, correction);
    select(moves, age, Lanes::load(ages)).store(ages);
    for (int lane = 0; lane < count; ++lane)
      group.ages[i + lane] = static_cast<std::uint16_t>(ages[lane]);
    LIMN_UNROLL
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      select(moves, after[k], before[k]).store(arrays[k] + i, count);
    }
  });
}

}  // namespace limn
