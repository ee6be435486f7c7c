// A power law, such as a camera's response.
#include "limn/operators.h"
#include "operators/curve.h"
#include "operators/kind_settings.h"

namespace limn {
namespace {

struct Gamma {
  // Within this distance of zero the curve is straight, so that its slope stays finite.
  static constexpr float kToe = 1e-4F;

  float gamma;

  [[nodiscard]] LIMN_HOST_DEVICE float value(float x) const { return x * ratio(x); }
  [[nodiscard]] LIMN_HOST_DEVICE float slope(float x) const {
    return (abs(x) > kToe ? gamma : 1) * ratio(x);
  }
  [[nodiscard]] LIMN_HOST_DEVICE float inverse(float y) const {
    return abs(y) > value(kToe) ? copysign(power(abs(y), 1 / gamma), y) : y / ratio(0);
  }
  // value(x) / x, which is constant within the toe.
  [[nodiscard]] LIMN_HOST_DEVICE float ratio(float x) const {
    return power(max(abs(x), kToe), gamma - 1);
  }
};

std::vector<float> invert_gamma(const Settings& link, std::vector<float>& values, float noise) {
  const Gamma curve{link.as<float>("gamma")};
  std::vector<float> deviations(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) continue;
    // A difference, unlike the slope, stays finite where the curve is flat.
    deviations[i] = curve.inverse(abs(values[i]) + noise) - curve.inverse(abs(values[i]));
    values[i] = curve.inverse(values[i]);
  }
  return deviations;
}

}  // namespace

OperatorPtr make_gamma(Device& device, Shape picture, float gamma) {
  require_positive("gamma", gamma);
  return std::make_shared<CurveOperator<Gamma>>(device, Space::of(picture), Gamma{gamma});
}

OperatorKind gamma_kind() {
  return {.settings = {"gamma",
                       "Raises each value to a power.",
                       {number_setting("gamma", 2.2, 0.1, 5, "The power.")}},
          .make = [](Device& device, const Settings& link, const Domain& picture) -> OperatorPtr {
            return std::make_shared<CurveOperator<Gamma>>(device, Space::of_domain(picture),
                                                          Gamma{link.as<float>("gamma")});
          },
          .label = "Gamma",
          .sliders =
              [](const Settings& /*link*/, const Domain& /*picture*/, bool /*is_measured*/) {
                return std::vector<SliderHint>{{"gamma", "gamma", 0.2F, 5}};
              },
          .invert = invert_gamma,
          .takes_volumes = true};
}

}  // namespace limn
