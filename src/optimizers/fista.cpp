#include "optimizers/fista.h"

#include <cmath>

#include "compute/arithmetic.h"
#include "compute/for_each.h"
#include "core/random.h"
#include "optimizers/fista_math.h"

namespace limn {

Component Fista::describe() {
  return {"FISTA",
          "An accelerated proximal gradient method, for pixels or voxels under total variation. It "
          "needs a linear operator and the L2 loss.",
          {{.key = "learning_rate",
            .initial = 1,
            .most = 100,
            .help = "The step, as a fraction of the one that the operator's gain allows."},
           {.key = "beta1",
            .initial = 0.95,
            .most = 0.9999,
            .help = "The limit on the momentum, which grows from 0."},
           {.key = "debias",
            .initial = 1,
            .most = 4,
            .help = "The multiple of the residual that is added back half way, which restores "
                    "contrast. With 0, the result is that of plain total variation."},
           {.key = "symmetry",
            .initial = 0.5,
            .help = "How far total variation takes backward differences as well as forward ones. "
                    "Scans of real objects gain from it, and phantoms with hard edges lose."},
           {.key = "dual_steps",
            .type = SettingType::kInteger,
            .least = 1,
            .most = 100,
            .zero_is_automatic = true,
            .help = "The inner steps that solve for total variation in each step. Automatic is 2 "
                    "to 10, as its weight grows."}}};
}

Fista::Fista(Device& device, const Settings& settings, const ParameterLayout& layout)
    : Optimizer(device, settings, layout),
      result_(keep_for_each_row("result", layout.row_width)),
      duals_(keep_for_each_row("duals", layout.row_width)),
      unexplained_(device) {}

void Fista::debias(std::span<float> gradient, float fraction_done) {
  constexpr float kStart = 0.5F;
  if (fraction_done < kStart || option("debias") == 0) return unexplained_.resize(0);
  if (unexplained_.size() != gradient.size()) {
    unexplained_.resize(gradient.size());
    device_.copy(unexplained_.data(), gradient.data(), gradient.size_bytes());
  }
  add_scaled(device_, std::ssize(gradient), option("debias"), unexplained_.data(), gradient.data());
}

void Fista::save_more(Arrays& state, const std::string& own) const {
  if (!unexplained_.empty())
    state[own + "unexplained"] = {{std::ssize(unexplained_)}, unexplained_.download()};
}

void Fista::load_more(const Arrays& state, const std::string& own) {
  const auto saved = state.find(own + "unexplained");
  unexplained_ =
      saved == state.end() ? Buffer<float>(device_) : Buffer<float>(device_, saved->second.values);
}

void Fista::adopt(const float* parameters) {
  device_.copy(result_, parameters, layout_.size() * sizeof(float));
}

// An inner step reaches one voxel further, and a larger weight flattens larger regions.
int Fista::dual_steps(float weight) const {
  constexpr float kNegligibleWeight = 1e-12F;
  constexpr float kStepsPerWeight = 400;
  if (weight <= kNegligibleWeight) return 0;
  const int asked = settings().as<int>("dual_steps");
  return asked > 0 ? asked : static_cast<int>(clamp(kStepsPerWeight * weight, 2, 10));
}

void Fista::move(const Update& update) {
  if (!prior_)
    throw UsageError("FISTA is only for pixels or voxels, and cannot be nested; choose Adam");
  const Domain& grid = prior_->grid;
  const float step = option("learning_rate") * update.rate;
  const float backward_share = option("symmetry") / 2;
  const float dual_unit = std::sqrt(backward_share) + std::sqrt(1 - backward_share);
  const ProximalPass pass{grid.slice(),
                          grid.depth(),
                          device_.is_cuda() ? 1 : static_cast<int>(grid.slice().index(0, 1)),
                          step * prior_->tv * dual_unit,
                          prior_->is_positive ? 0 : -INFINITY,
                          backward_share,
                          update.gradients,
                          update.parameters,
                          duals_};
  const std::int64_t runs = update.size / pass.run;
  for_each<descend_value>(device_, update.size, update.parameters, step * gradient_factor_,
                          update.gradients);
  // The squared norm of the gradient's operator is at most four for each axis, and the duals are
  // stable up to twice the step that this gives.
  constexpr float kOverRelaxation = 1.5F;
  const auto dual_rate = kOverRelaxation / static_cast<float>(4 * grid.size.size());
  const int inner_steps = dual_steps(pass.weight);
  for (int i = 0; i < inner_steps; ++i) {
    const float dither = 0.05F + 0.9F * Random(steps_).fork(i).uniform();
    for_each<denoise_run>(device_, runs, pass);
    for_each<raise_duals>(device_, runs, pass, dual_rate / pass.weight, dual_unit, dither);
  }
  const auto count = static_cast<float>(steps_);
  for_each<extrapolate_run>(device_, runs, pass, min((count - 1) / (count + 2), option("beta1")),
                            result_);
  discard(update);
}

}  // namespace limn
