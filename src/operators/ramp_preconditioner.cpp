#include "operators/ramp_preconditioner.h"

#include "compute/for_each.h"
#include "operators/ray_views.h"

namespace limn {
namespace {

LIMN_HOST_DEVICE void sharpen_line(std::int64_t index, const float* in, Shape lines,
                                   RampPreconditioner::Terms terms, float* out) {
  constexpr int kTerms = RampPreconditioner::kTerms;
  const std::int64_t first = index / lines.channels * lines.index(0, 1) + index % lines.channels;
  // The first pass takes a bin and those before it, and the second those after it.
  float before[kTerms] = {};
  for (int bin = 0; bin < lines.width; ++bin) {
    const std::int64_t at = first + bin * lines.channels;
    float value = in[at];
    LIMN_UNROLL
    for (int k = 0; k < kTerms; ++k) {
      before[k] = terms.decays[k] * before[k] + in[at];
      value -= terms.weights[k] * before[k];
    }
    out[at] = value;
  }
  float after[kTerms] = {};
  for (int bin = lines.width - 1; bin >= 0; --bin) {
    const std::int64_t at = first + bin * lines.channels;
    float value = out[at];
    LIMN_UNROLL
    for (int k = 0; k < kTerms; ++k) {
      value -= terms.weights[k] * after[k];
      after[k] = terms.decays[k] * (after[k] + in[at]);
    }
    out[at] = value;
  }
}

}  // namespace

// A smoothing with the corner frequency k has the response k^2 / (k^2 + f^2). Weighting each k by
// (2 / pi) knee / (knee^2 + k^2) gives knee / (f + knee) in all. Each term stands for a range of k.
// The ranges leave out the lowest, so the filter stays positive definite.
RampPreconditioner::RampPreconditioner(Device& device, const Domain& volume,
                                       const RayGeometry& geometry, int rows)
    : device_(device),
      lines_{geometry.detectors, static_cast<int>(geometry.degrees.size()) * rows, volume.channels},
      filtered_(device) {
  using std::numbers::pi;
  // With a higher knee, streaks along one view would have more gain than the smooth pictures.
  constexpr double kKneeFactor = 0.4;
  const double side =
      std::sqrt(static_cast<double>(volume.slice().pixels())) / spacing_at_axis(geometry);
  const double knee = kKneeFactor * static_cast<double>(geometry.degrees.size()) / (pi * side);
  const double lowest = std::min(1 / (pi * side), knee / 2);
  const double ratio =
      std::pow(std::clamp(4 * knee, 2 * lowest, 1.0 + 2 * lowest) / lowest, 1.0 / kTerms);
  for (int k = 0; k < kTerms; ++k) {
    const double low = lowest * std::pow(ratio, k);
    const double high = k + 1 < kTerms ? low * ratio : INFINITY;
    const double decay = std::exp(-2 * pi * low * std::sqrt(ratio));
    const double share = 2 / pi * (std::atan(high / knee) - std::atan(low / knee));
    terms_.decays[k] = static_cast<float>(decay);
    terms_.weights[k] = static_cast<float>(share * (1 - decay) / (1 + decay));
  }
}

const float* RampPreconditioner::apply(const float* projections) {
  filtered_.resize(lines_.values());
  for_each<sharpen_line>(device_, std::int64_t{lines_.height} * lines_.channels, projections,
                         lines_, terms_, filtered_.data());
  return filtered_.data();
}

}  // namespace limn
