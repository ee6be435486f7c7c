#include "optimizers/adam.h"

#include <cfloat>

#include "compute/for_each.h"
#include "optimizers/kinds.h"

namespace limn {
namespace {

LIMN_HOST_DEVICE void step_row(std::int64_t row, AdamView adam, int width, Update update) {
  const bool moves = !update.is_vetoed();
  const float correction = moves ? adam.rule.correction(adam.ages[row] += 1) : 0;
  for (std::int64_t i = row * width; i < (row + 1) * width; ++i) {
    const float gradient = update.take_gradient(i);
    if (!moves) continue;
    update.parameters[i] += adam.rule.step(gradient, correction, adam.means[i], adam.squares[i]);
  }
}

LIMN_HOST_DEVICE void step_parameter(std::int64_t i, const AdamGroup& group) {
  const float gradient = group.update.take_gradient(i);
  if (group.update.is_vetoed() || abs(gradient) < group.rule.least_gradient) return;
  float weight = group.update.parameters[i];
  float mean = group.means[i];
  float square = group.squares[i];
  float age = group.ages[i];
  group.rule.update(gradient, weight, mean, square, age);
  group.update.parameters[i] = weight;
  group.means[i] = mean;
  group.squares[i] = square;
  group.ages[i] = static_cast<std::uint16_t>(age);
}

LIMN_HOST_DEVICE void step_either(std::int64_t i, AdamGroup matrices, AdamGroup others) {
  i < matrices.update.size ? step_parameter(i, matrices)
                           : step_parameter(i - matrices.update.size, others);
}

template <typename T>
struct alignas(4 * sizeof(T)) Four {
  T values[4];

  LIMN_HOST_DEVICE static Four& at(T* array, std::int64_t index) {
    return reinterpret_cast<Four*>(array)[index];
  }
};

// Wide accesses bring a large table nearer to the speed of the GPU's memory.
LIMN_HOST_DEVICE void step_four(std::int64_t i, AdamGroup group) {
  const Four<float> gradients = Four<float>::at(group.update.gradients, i);
  float largest = 0;
  LIMN_UNROLL
  for (const float gradient : gradients.values) largest += abs(gradient);
  if (largest != 0) Four<float>::at(group.update.gradients, i) = {};
  if (group.update.is_vetoed() || largest < group.rule.least_gradient) return;
  Four<float> weights = Four<float>::at(group.update.parameters, i);
  Four<float> means = Four<float>::at(group.means, i);
  Four<float> squares = Four<float>::at(group.squares, i);
  Four<std::uint16_t> ages = Four<std::uint16_t>::at(group.ages, i);
  LIMN_UNROLL
  for (int k = 0; k < 4; ++k) {
    if (abs(gradients.values[k]) < group.rule.least_gradient) continue;
    float age = ages.values[k];
    group.rule.update(gradients.values[k], weights.values[k], means.values[k], squares.values[k],
                      age);
    ages.values[k] = static_cast<std::uint16_t>(age);
  }
  Four<float>::at(group.update.parameters, i) = weights;
  Four<float>::at(group.means, i) = means;
  Four<float>::at(group.squares, i) = squares;
  Four<std::uint16_t>::at(group.ages, i) = ages;
}

bool suits_fours(const AdamGroup& group) {
  const auto is_aligned = [](const float* values) {
    return reinterpret_cast<std::uintptr_t>(values) % sizeof(Four<float>) == 0;
  };
  return group.update.size >= 1 << 21 && group.update.size % 4 == 0 &&
         is_aligned(group.update.parameters) && is_aligned(group.update.gradients) &&
         is_aligned(group.means);
}

Setting flag(std::string_view key, bool initial, std::string_view help) {
  return {.key = key, .type = SettingType::kFlag, .initial = initial ? 1.0 : 0.0, .help = help};
}

}  // namespace

Component Adam::describe() {
  return {
      "Adam",
      "Steps along the running mean of the gradient, over the root of its running square.",
      {learning_rate_setting(),
       beta1_setting(),
       beta2_setting(0.999),
       epsilon_setting(),
       {.key = "max_update",
        .initial = 1e6,
        .least = 0.01,
        .most = 1e6,
        .help = "The largest step, in units of the learning rate."},
       l2_reg_setting(1e-8),
       relative_decay_setting(),
       absolute_decay_setting(),
       flag("adabound", false, "Holds each parameter's rate within bounds that close in on 0.1."),
       {.key = "clipping_magnitude", .most = 1e9, .help = "The largest weight; 0 for no limit."},
       {.key = "gradient_clipping_magnitude",
        .most = 1e9,
        .help = "The largest gradient; 0 for no limit."},
       {.key = "non_matrix_learning_rate_factor",
        .initial = 1,
        .most = 1e4,
        .help = "Multiplies the learning rate of a grid."},
       {.key = "non_matrix_l2_reg", .most = 1e3, .help = "Stands in for l2_reg in a grid."},
       flag("optimize_matrix_params", true, "Off, the network is frozen."),
       flag("optimize_non_matrix_params", true, "Off, a grid is frozen."),
       flag("skip_zero_grad_non_matrix_params", true,
            "Leaves a grid's parameter wholly alone in a step that gives it no gradient.")}};
}

Adam::Adam(Device& device, const Settings& settings, const ParameterLayout& layout)
    : Optimizer(device, settings, layout),
      means_(keep_for_each_row("means", layout.row_width)),
      squares_(keep_for_each_row("squares", layout.row_width)) {
  if (layout.row_width > 1) {
    row_ages_ = keep_for_each_row("ages", 1);
  } else {
    parameter_ages_ = keep_count_for_each_row("ages");
  }
}

AdamView Adam::view() const {
  return {{option("learning_rate"), option("beta1"), option("beta2"), option("epsilon"),
           option("max_update")},
          means_,
          squares_,
          row_ages_};
}

AdamGroup Adam::group(const Update& update, bool of_matrices) const {
  const auto limit = [&](const char* key) { return option(key) > 0 ? option(key) : FLT_MAX; };
  FullAdamRule rule{view().rule,
                    weight_decay(),
                    option(of_matrices ? "l2_reg" : "non_matrix_l2_reg"),
                    limit("gradient_clipping_magnitude"),
                    limit("clipping_magnitude"),
                    /*least_rate=*/0,
                    /*most_rate=*/FLT_MAX,
                    /*least_gradient=*/0};
  rule.learning_rate *= update.rate * (of_matrices ? 1 : option("non_matrix_learning_rate_factor"));
  if (option("adabound") != 0) {
    const float elapsed = (1 - rule.beta2) * static_cast<float>(steps_);
    rule.least_rate = 0.1F - 0.1F / (elapsed + 1);
    rule.most_rate = 0.1F + 0.1F / elapsed;
  }
  if (!of_matrices && option("skip_zero_grad_non_matrix_params") != 0)
    rule.least_gradient = FLT_MIN;
  if (option(of_matrices ? "optimize_matrix_params" : "optimize_non_matrix_params") == 0) {
    rule.least_gradient = INFINITY;
  }
  const std::int64_t first = of_matrices ? 0 : layout_.matrix_parameters();
  const std::int64_t end = of_matrices ? layout_.matrix_parameters() : update.size;
  return {rule, update.part(first, end - first), means_ + first, squares_ + first,
          parameter_ages_ + first};
}

void Adam::move(const Update& update) {
  if (layout_.row_width > 1) {
    AdamView adam = view();
    adam.rule.learning_rate *= update.rate;
    return for_each<step_row>(device_, update.size / layout_.row_width, adam, layout_.row_width,
                              update);
  }
  const std::array groups{group(update, true), group(update, false)};
  if (device_.is_cuda() && suits_fours(groups[1])) {
    for_each<step_either>(device_, groups[0].update.size, groups[0], groups[1]);
    return for_each<step_four>(device_, groups[1].update.size / 4, groups[1]);
  }
  if (device_.is_cuda()) return for_each<step_either>(device_, update.size, groups[0], groups[1]);
  if (update.is_vetoed()) return discard(update);
  CpuDevice& cpu = CpuDevice::of(device_);
  for (const AdamGroup& part : groups) {
    cpu.in_parallel(part.update.size, 1 << 14, [&](auto begin, auto end) {
      with_vector_set(cpu.vectors(), [&](auto set) { AdamLanes<set()>::update(part, begin, end); });
    });
  }
}

}  // namespace limn
