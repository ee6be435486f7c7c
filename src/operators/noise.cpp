// Additive Gaussian noise. The operator itself is the identity, and its family brings the prior.
#include "limn/operators.h"
#include "operators/kind_settings.h"

namespace limn {
namespace {

// Papers give sigma in steps of 1/255, and such a number would smooth the whole picture away.
void check_noise_units(Examination& examination) {
  const double sigma = examination.link.get("sigma");
  const float span = ValueRange::of(examination.measured).span();
  if (sigma <= span) return;
  throw UsageError("noise of sigma ", sigma,
                   " is more than the whole span of the values, which is ", span,
                   "; give sigma in their units, such as 0.098 for 25 of 255, or leave it out");
}

}  // namespace

OperatorKind noise_kind() {
  return {.settings = {"noise",
                       "Gaussian noise, which the fit removes.",
                       {automatic(number_setting(
                           "sigma", 0, 1e-9, 1e9,
                           "The noise's standard deviation, where 8 or 16 bits span 0 to 1. "
                           "Automatic estimates it."))}},
          .family = OperatorFamily::kNoise,
          .make =
              [](Device& device, const Settings& link, const Domain& picture) {
                return operator_kinds().front().make(device, link, picture);
              },
          .label = "Noise",
          .demo = "sigma=0.1",
          .sliders =
              [](const Settings& /*link*/, const Domain& /*picture*/, bool /*is_measured*/) {
                return std::vector<SliderHint>{{"sigma", "sigma", 0.005F, 0.4F}};
              },
          .examine = check_noise_units,
          .noise = [](const Settings& link) { return link.get("sigma"); },
          .takes_volumes = true};
}

}  // namespace limn
