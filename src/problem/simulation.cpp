// Simulated measurements, and direct reconstructions.
#include "problem/simulation.h"

#include <algorithm>

#include "config/operator_files.h"
#include "core/random.h"
#include "limn/problem.h"

namespace limn {
namespace {

// Uploads `input`, calls `work(in, out)`, and downloads an image of the domain `result`.
template <typename Work>
Image run(Device& device, const Image& input, const Settings& settings, const Domain& result,
          Work work) {
  const Buffer<float> in(device, input.values);
  Buffer<float> out(device, result.shape().values());
  work(in.data(), out.data());
  Image output = Image::of(result, 32);
  output.values = out.download();
  if (result.is_volume() && family_of(settings) != OperatorFamily::kTomography)
    output.placement = input.placement.resampled(input.domain(), result);
  if (output.shape.channels == input.shape.channels) output.profile = input.profile;
  output.is_linear = input.is_linear;
  output.notes = remarks_on(settings);
  return output;
}

}  // namespace

Image simulate(Device& device, const Image& picture, Settings& operator_settings) {
  require_finite(picture, "the picture");
  load_operator_files(operator_settings);
  const Domain range = resolve_for_picture(operator_settings, picture.domain());
  const OperatorPtr op = make_operator(device, operator_settings, picture.domain());
  return run(device, picture, operator_settings, range, [&](const float* x, float* y) {
    op->forward({x, y});
  });
}

void add_noise(Image& measured, const Settings& operator_settings, double sigma,
               std::uint32_t seed) {
  sigma = std::hypot(sigma, stated_noise(operator_settings));
  if (sigma == 0) return;
  const std::vector<float> mask = final_mask(operator_settings, measured.shape);
  // The generator is forked first, so that the noise is independent of a mask with the same seed.
  const Random random = Random(seed).fork(UINT32_MAX);
  for (std::size_t i = 0; i < measured.values.size(); ++i) {
    if (!mask.empty() && mask[i / measured.shape.channels] == 0) continue;
    // The Box-Muller transform turns two uniform numbers into a normal one.
    const float radius = std::sqrt(-2 * std::log(1 - random.fork(2 * i).uniform()));
    measured.values[i] +=
        static_cast<float>(sigma) * radius * std::cos(2 * kPi * random.fork(2 * i + 1).uniform());
  }
}

Image apply_transpose(Device& device, const Image& measured, Settings& operator_settings) {
  require_finite(measured, "the measurement");
  load_operator_files(operator_settings);
  const Domain picture = resolve_for_measurement(operator_settings, measured.domain());
  const OperatorPtr op = make_operator(device, operator_settings, picture);
  if (!op->is_linear()) throw UsageError("a nonlinear operator has no adjoint");
  return run(device, measured, operator_settings, picture, [&](const float* y, float* x) {
    op->transpose({y, x});
  });
}

Image filtered_back_projection(Device& device, const Image& measured, Settings& operator_settings) {
  require_fbp(operator_settings);
  load_operator_files(operator_settings);
  resolve_for_measurement(operator_settings, measured.domain());
  Config config;
  config.replace(operator_settings);
  Problem problem(device, measured, config, {});
  Image picture = problem.blank_picture();
  picture.bit_depth = 32;
  picture.values = problem.estimate().values;
  picture.notes = problem.notes();
  return picture;
}

}  // namespace limn
