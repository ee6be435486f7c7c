// Adam's settings, and the kernels that apply it to each layout of parameters.
#include "optimizers/adam.h"

#include <cfloat>

#include "compute/for_each.h"
#include "optimizers/kinds.h"

namespace limn {
namespace {

// Updates one row of several parameters, which share an age.
LIMN_HOST_DEVICE void step_row(std::int64_t row, AdamView adam, int width, Update update) {
  const bool moves = !update.is_vetoed();
  const float correction = moves ? adam.rule.correction(adam.ages[row] += 1) : 0;
  // A group is loaded before any of it is stored. The arrays might overlap, so the compiler would
  // otherwise have a GPU wait for each load in turn.
  constexpr int kGroup = 12;
  const std::int64_t end = (row + 1) * width;
  for (std::int64_t first = row * width; first < end; first += kGroup) {
    struct {
      float gradient;
      float parameter;
      float mean;
      float square;
    } loaded[kGroup] = {};
    LIMN_UNROLL
    for (int k = 0; k < kGroup; ++k) {
      if (const std::int64_t i = first + k; i < end)
        loaded[k] = {update.gradients[i], update.parameters[i], adam.means[i], adam.squares[i]};
    }
    LIMN_UNROLL
    for (int k = 0; k < kGroup; ++k) {
      const std::int64_t i = first + k;
      if (i < end) update.gradients[i] = 0;
      if (i >= end || !moves) continue;
      auto& [gradient, parameter, mean, square] = loaded[k];
      update.parameters[i] = parameter + adam.rule.step(gradient, correction, mean, square);
      adam.means[i] = mean;
      adam.squares[i] = square;
    }
  }
}

// Updates one parameter that has an age of its own.
LIMN_HOST_DEVICE void step_parameter(std::int64_t i, const AdamGroup& group) {
  const float gradient = group.update.take_gradient(i);
  if (group.update.is_vetoed() || abs(gradient) < group.rule.min_gradient) return;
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

// Covers both groups, so that one launch can update the network and its grid.
LIMN_HOST_DEVICE void step_either(std::int64_t i, AdamGroup matrices, AdamGroup others) {
  i < matrices.update.size ? step_parameter(i, matrices)
                           : step_parameter(i - matrices.update.size, others);
}

// Four adjacent values, which the GPU loads or stores with one instruction.
template <typename T>
struct alignas(4 * sizeof(T)) Four {
  T values[4];

  LIMN_HOST_DEVICE static Four& at(T* array, std::int64_t index) {
    return reinterpret_cast<Four*>(array)[index];
  }
};

// Does step_parameter() for four adjacent parameters. The wider accesses bring a large table nearer
// to the bandwidth of the GPU's memory.
LIMN_HOST_DEVICE void step_four(std::int64_t i, AdamGroup group) {
  const Four<float> gradients = Four<float>::at(group.update.gradients, i);
  float total_magnitude = 0;
  LIMN_UNROLL
  for (const float gradient : gradients.values) total_magnitude += abs(gradient);
  if (total_magnitude != 0) Four<float>::at(group.update.gradients, i) = {};
  if (group.update.is_vetoed() || total_magnitude < group.rule.min_gradient) return;
  Four<float> weights = Four<float>::at(group.update.parameters, i);
  Four<float> means = Four<float>::at(group.means, i);
  Four<float> squares = Four<float>::at(group.squares, i);
  Four<std::uint16_t> ages = Four<std::uint16_t>::at(group.ages, i);
  LIMN_UNROLL
  for (int k = 0; k < 4; ++k) {
    if (abs(gradients.values[k]) < group.rule.min_gradient) continue;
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

// Whether the group is large enough to gain from step_four(), and aligned as that needs.
bool can_step_four(const AdamGroup& group) {
  constexpr int kMinParameters = 1 << 21;
  const auto is_aligned = [](const float* values) {
    return reinterpret_cast<std::uintptr_t>(values) % sizeof(Four<float>) == 0;
  };
  return group.update.size >= kMinParameters && group.update.size % 4 == 0 &&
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
                    /*min_rate=*/0,
                    /*max_rate=*/FLT_MAX,
                    /*min_gradient=*/0};
  rule.learning_rate *= update.rate * (of_matrices ? 1 : option("non_matrix_learning_rate_factor"));
  if (option("adabound") != 0) {
    // The bounds close in on one rate, so that Adam gradually turns into SGD. See Luo, Xiong, Liu
    // and Sun, "Adaptive Gradient Methods with Dynamic Bound of Learning Rate", 2019.
    constexpr float kFinalRate = 0.1F;
    const float elapsed = (1 - rule.beta2) * static_cast<float>(steps_);
    rule.min_rate = kFinalRate - kFinalRate / (elapsed + 1);
    rule.max_rate = kFinalRate + kFinalRate / elapsed;
  }
  // A threshold of FLT_MIN skips only zero gradients, and an infinite one freezes the whole group.
  if (!of_matrices && option("skip_zero_grad_non_matrix_params") != 0) rule.min_gradient = FLT_MIN;
  if (option(of_matrices ? "optimize_matrix_params" : "optimize_non_matrix_params") == 0) {
    rule.min_gradient = INFINITY;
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
  if (device_.is_cuda() && can_step_four(groups[1])) {
    for_each<step_either>(device_, groups[0].update.size, groups[0], groups[1]);
    return for_each<step_four>(device_, groups[1].update.size / 4, groups[1]);
  }
  if (device_.is_cuda()) return for_each<step_either>(device_, update.size, groups[0], groups[1]);
  if (update.is_vetoed()) return discard(update);
  CpuDevice& cpu = CpuDevice::of(device_);
  constexpr std::int64_t kGrain = 1 << 14;
  for (const AdamGroup& part : groups) {
    cpu.in_parallel(part.update.size, kGrain, [&](auto begin, auto end) {
      with_vector_set(cpu.vectors(), [&](auto set) { AdamSimd<set()>::update(part, begin, end); });
    });
  }
}

}  // namespace limn
