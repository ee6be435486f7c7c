#include "optimizers/adam.h"

#include "compute/for_each.h"

namespace limn {
namespace {

LIMN_HOST_DEVICE void step_row(std::int64_t row, AdamView adam, int width, const float* gradients,
                               float* step) {
  const float correction = adam.rule.correction(adam.ages[row] += 1);
  for (std::int64_t i = row * width; i < (row + 1) * width; ++i) {
    step[i] = adam.rule.step(gradients[i], correction, adam.means[i], adam.squares[i]);
  }
}

LIMN_HOST_DEVICE void follow_row(std::int64_t row, const int* rows, int width, const float* from,
                                 float* to) {
  const std::int64_t old = rows[row];
  for (int i = 0; i < width; ++i) to[row * width + i] = old == kNewRow ? 0 : from[old * width + i];
}

}  // namespace

Component Adam::describe() {
  return {"Adam",
          "Steps along the running mean of the gradient, over the root of its running square.",
          {{.key = "learning_rate",
            .initial = 1e-3,
            .most = 100,
            .help = "Scales every step. For splats, 1 is the tuned pace."},
           {.key = "beta1",
            .initial = 0.9,
            .most = 0.9999,
            .help = "How much of the gradient's running mean a step keeps."},
           {.key = "beta2",
            .initial = 0.999,
            .most = 0.99999,
            .help = "How much of the gradient's running square a step keeps."},
           {.key = "epsilon",
            .initial = 1e-8,
            .least = 1e-30,
            .help = "Added to the root of the running square."},
           {.key = "max_update",
            .initial = 1e6,
            .least = 0.01,
            .most = 1e6,
            .help = "The largest step, in units of the learning rate."}}};
}

Adam::Adam(Device& device, const Settings& settings, ParameterLayout layout)
    : device_(device),
      layout_(layout),
      means_(device, layout.size()),
      squares_(device, layout.size()),
      ages_(device, layout.rows) {
  configure(settings);
}

void Adam::configure(const Settings& settings) {
  rule_ = {settings.as<float>("learning_rate"), settings.as<float>("beta1"),
           settings.as<float>("beta2"), settings.as<float>("epsilon"),
           settings.as<float>("max_update")};
}

void Adam::compute_step(std::span<const float> gradients, std::span<float> step) {
  for_each<step_row>(device_, std::ssize(gradients) / layout_.row_width, view(), layout_.row_width,
                     gradients.data(), step.data());
}

void Adam::follow(const Optimizer& source, std::span<const int> rows) {
  const auto& old = dynamic_cast<const Adam&>(source);
  const auto move_rows = [&](int width, const Buffer<float>& from, Buffer<float>& to) {
    for_each<follow_row>(device_, std::ssize(rows), rows.data(), width, from.data(), to.data());
  };
  move_rows(layout_.row_width, old.means_, means_);
  move_rows(layout_.row_width, old.squares_, squares_);
  move_rows(1, old.ages_, ages_);
}

void Adam::save(Arrays& state) const {
  state["adam.means"] = {{layout_.rows, layout_.row_width}, means_.download()};
  state["adam.squares"] = {{layout_.rows, layout_.row_width}, squares_.download()};
  state["adam.ages"] = {{layout_.rows}, ages_.download()};
}

void Adam::load(const Arrays& state) {
  means_.upload(require_array(state, "adam.means", {layout_.rows, layout_.row_width}).values);
  squares_.upload(require_array(state, "adam.squares", {layout_.rows, layout_.row_width}).values);
  ages_.upload(require_array(state, "adam.ages", {layout_.rows}).values);
}

}  // namespace limn
