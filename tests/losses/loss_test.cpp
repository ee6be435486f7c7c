#include "losses/loss.h"

#include "support/support.h"

namespace limn::test {

TEST_CASE("each loss's gradient matches finite differences") {
  Dice dice(1);
  for (int index = 0; index < Loss::kCount; ++index) {
    Loss{index}.visit([&](auto formula) {
      for (int round = 0; round < 100; ++round) {
        const double prediction = dice.uniform(-1, 2);
        const double target = dice.uniform(0, 1);
        const double slope =
            (formula(prediction + 1e-7, target).value - formula(prediction - 1e-7, target).value) /
            2e-7;
        CHECK(formula(prediction, target).gradient == doctest::Approx(slope));
      }
    });
  }
}

DEVICE_TEST("losses weigh pixels, and forgive overshooting black and white") {
  const Shape shape{101, 53, 2};
  Dice dice(2);
  const std::vector<float> prediction = dice.uniforms(shape.values(), -0.2F, 1.2F);
  const std::vector<float> target =
      as_saved({shape, 8, dice.uniforms(shape.values(), -0.2F, 1.2F)}).values;
  const std::vector<float> weights = dice.uniforms(shape.pixels(), 0, 2);
  for (const Component& component : loss_components()) {
    const bool squared = component.otype == "L2";
    std::vector<double> gradient;
    std::vector<double> residual;
    double loss = 0;
    double saved_error = 0;
    for (std::size_t i = 0; i < target.size(); ++i) {
      const double error = static_cast<double>(prediction[i]) - target[i];
      const bool forgiven = (target[i] == 0 && error <= 0) || (target[i] == 1 && error >= 0);
      const double weight = forgiven ? 0 : weights[i / 2];
      loss += weight * (squared ? error * error : std::abs(error));
      gradient.push_back(weight * (squared ? 2 * error : std::copysign(1.0, error)));
      residual.push_back(weight * error);
      saved_error +=
          std::pow(std::round(std::clamp(prediction[i], 0.0F, 1.0F) * 255.0) / 255 - target[i], 2);
    }

    const Buffer<float> on_device[] = {{device, prediction}, {device, target}, {device, weights}};
    Buffer<float> to_gradient(device, target.size());
    Buffer<float> to_residual(device, target.size());
    Buffer<ErrorSums<float>> sums(device, 1);
    evaluate_loss(
        device,
        {make_loss({"loss", component}), shape, 255, on_device[1].data(), on_device[2].data()},
        on_device[0].data(), to_gradient.data(), to_residual.data(), sums.data());
    CHECK(relative_gap(to_gradient.download(), gradient) < 1e-6);
    CHECK(relative_gap(to_residual.download(), residual) < 1e-6);
    CHECK(sums.download()[0].loss == doctest::Approx(loss).epsilon(1e-5));
    CHECK(sums.download()[0].squared_saved_error == doctest::Approx(saved_error).epsilon(1e-5));
  }
}

}  // namespace limn::test
