#include "models/field/step_guard.h"

#include "compute/for_each.h"

namespace limn {
namespace {

using State = StepGuard::State;

// Each sample's gradient travels undivided by the batch's size, so a modest scale is enough.
constexpr float kMostLossScale = 32;
constexpr float kLeastLossScale = 0x1p-40F;
constexpr int kStepsBetweenDoublings = 128;
constexpr int kStepsBetweenCopies = 256;

// In place of a verdict.
constexpr int kBooked = -1;

// Its square must still be finite.
constexpr float kMaxGradient = 1e15F;

LIMN_HOST_DEVICE void settle(State& state, int parity) {
  if (state.overflowed[parity] == kBooked) {
    state.overflowed[parity] = 0;
    return;
  }
  if (state.overflowed[parity] != 0) {
    state.skipped = min(state.skipped, 1 << 30) + 1;
    state.skipped_in_a_row = min(state.skipped_in_a_row, 1 << 30) + 1;
    state.taken_in_a_row = 0;
    state.loss_scale = max(state.loss_scale / 2, kLeastLossScale);
  } else {
    state.skipped_in_a_row = 0;
    state.taken_in_a_row = (state.taken_in_a_row + 1) % kStepsBetweenDoublings;
    if (state.taken_in_a_row == 0) state.loss_scale = min(2 * state.loss_scale, kMostLossScale);
  }
  state.overflowed[parity] = 0;
}

// The verdict on the step before is in by now, so the first thread books it, unless there is none.
LIMN_HOST_DEVICE void inspect(std::int64_t i, const float* gradients, State* state, int parity) {
  if (i == 0) settle(*state, 1 - parity);
  if (!(abs(gradients[i]) < kMaxGradient)) state->overflowed[parity] = 1;
}

LIMN_HOST_DEVICE void book(std::int64_t /*i*/, State* state, int parity) {
  settle(*state, parity);
  state->overflowed[parity] = kBooked;
}

// Parameters are known to be good once they have given finite gradients.
LIMN_HOST_DEVICE void keep_if_good(std::int64_t i, Update update, State* state, float* good) {
  if (update.is_vetoed()) return;
  good[i] = update.parameters[i];
  if (i == 0) state->has_good_parameters = 1;
}

}  // namespace

StepGuard::StepGuard(Device& device, const ParameterLayout& layout)
    : device_(device),
      weights_(layout.matrix_parameters()),
      state_(device, 1),
      good_parameters_(device.allocate_on_host(layout.size() * sizeof(float))) {
  reset();
}

void StepGuard::reset(std::int64_t skipped) {
  steps_ = 0;
  State state{};
  state.overflowed[1] = kBooked;
  state.loss_scale = kMostLossScale;
  state.skipped = static_cast<int>(skipped);
  state_.upload({&state, 1});
}

void StepGuard::save(Arrays& arrays) const {
  const State state = settled_state();
  arrays["field.skipped_steps"] = {{1}, {static_cast<float>(state.skipped)}};
  arrays["field.loss_scale"] = {{2}, {state.loss_scale, static_cast<float>(state.taken_in_a_row)}};
}

void StepGuard::load(const Arrays& arrays) {
  const float skipped = require_array(arrays, "field.skipped_steps", {1}).values[0];
  reset(static_cast<std::int64_t>(clamp(skipped, 0, 1e9F)));
  if (!arrays.contains("field.loss_scale")) return;
  const std::vector<float>& saved = require_array(arrays, "field.loss_scale", {2}).values;
  State state = state_.download().front();
  state.loss_scale = clamp(saved[0], kLeastLossScale, kMostLossScale);
  state.taken_in_a_row = static_cast<int>(clamp(saved[1], 0, kStepsBetweenDoublings - 1));
  state_.upload({&state, 1});
}

void StepGuard::step(Optimizer& optimizer, Update update) {
  const auto parity = static_cast<int>(steps_ % 2);
  for_each<inspect>(device_, weights_, update.gradients, state_.data(), parity);
  update.veto = &state_.data()->overflowed[parity];
  if (steps_ % kStepsBetweenCopies == 0 || steps_ == 16 || steps_ == 64) {
    for_each<keep_if_good>(device_, update.size, update, state_.data(),
                           static_cast<float*>(good_parameters_.get()));
  }
  ++steps_;
  optimizer.step(update);
  // The next step must see the scale that a checkpoint would hold.
  if (device_.is_deterministic()) for_each<book>(device_, 1, state_.data(), parity);
}

State StepGuard::settled_state() const {
  State state = state_.download().front();
  settle(state, static_cast<int>((steps_ + 1) % 2));
  return state;
}

std::int64_t StepGuard::skipped() const { return settled_state().skipped; }

void StepGuard::verify(std::span<float> parameters, Optimizer& optimizer, int patience) {
  const State state = settled_state();
  if (state.skipped_in_a_row < patience) return;
  if (state.has_good_parameters != 0) {
    device_.copy(parameters.data(), good_parameters_.get(), parameters.size_bytes());
  }
  optimizer.reset();
  optimizer.adopt(parameters.data());
  reset(state.skipped);
  throw Error("training overflowed in ", state.skipped_in_a_row, " steps in a row, and stopped",
              state.has_good_parameters != 0 ? " with the last good parameters; lower"
                                             : " without one good step; start afresh with a lower",
              " optimizer.learning_rate, or look for values that are not finite in the data");
}

}  // namespace limn
