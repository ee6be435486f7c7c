#include "optimizers/fista.h"

#include <cstring>

#include "compute/arithmetic.h"
#include "compute/for_each.h"

namespace limn {
namespace {

// The dual of total variation is a vector of at most unit length for each value. Ten bits for each
// part are enough, and let a volume of 1024^3 fit in 24 GB. The top two bits stay zero, so as a
// float the word is finite, as a checkpoint needs.
struct PackedDual {
  static constexpr int kBits = 10;
  static constexpr float kUnit = (1 << (kBits - 1)) - 1;

  LIMN_HOST_DEVICE static float part(const float* dual, int axis) {
    std::uint32_t word;
    memcpy(&word, dual, sizeof(word));
    const auto on_top = static_cast<std::int32_t>(word << (32 - kBits * (axis + 1)));
    return static_cast<float>(on_top >> (32 - kBits)) * (1 / kUnit);
  }
  LIMN_HOST_DEVICE static void store(const float (&parts)[3], float factor, float* dual) {
    std::uint32_t word = 0;
    LIMN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      // The offset makes the number positive, so that the conversion rounds it to the nearest.
      const auto code = static_cast<std::uint32_t>(clamp(parts[axis] * factor, -1, 1) * kUnit +
                                                   ((1 << kBits) + 0.5F));
      word |= (code & ((1 << kBits) - 1)) << (kBits * axis);
    }
    memcpy(dual, &word, sizeof(word));
  }
};

// The pointers are into the device's memory.
struct ProximalPass {
  Shape slice;
  int depth;
  int run;  // the values that one call takes: a row on the CPU, and one on a GPU
  float weight;
  float floor;
  const float* descended;  // the grid after the gradient's step
  float* point;            // free for other use until the step's end
  float* duals;

  // Calls `body(index, back, next)` for the values of a run. The last two are the distances in
  // memory to its neighbours along x, y and z, which are 0 past an edge.
  template <typename Body>
  LIMN_HOST_DEVICE void in_run(std::int64_t number, Body body) const {
    const auto row_values = static_cast<int>(slice.index(0, 1));
    const auto slice_values = static_cast<int>(slice.values());
    const int first = static_cast<int>(number) * run;
    const int row = first / row_values;
    const int y = row % slice.height;
    const int z = row / slice.height;
    for (int i = first; i < first + run; ++i) {
      const int across = i - row * row_values;
      const int back[] = {across >= slice.channels ? slice.channels : 0, y > 0 ? row_values : 0,
                          z > 0 ? slice_values : 0};
      const int next[] = {across + slice.channels < row_values ? slice.channels : 0,
                          y + 1 < slice.height ? row_values : 0, z + 1 < depth ? slice_values : 0};
      body(i, back, next);
    }
  }

  // The denoised value that the duals give. A dual's part is zero at the far edge.
  [[nodiscard]] LIMN_HOST_DEVICE float denoised(int i, const int (&back)[3]) const {
    float divergence = 0;
    LIMN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      divergence += PackedDual::part(duals + i, axis) -
                    (back[axis] > 0 ? PackedDual::part(duals + i - back[axis], axis) : 0);
    }
    const float value = descended[i] + weight * divergence;
    return value < floor ? floor : value;
  }
};

LIMN_HOST_DEVICE void descend_value(std::int64_t i, const float* point, float step,
                                    float* gradients) {
  gradients[i] = point[i] - step * gradients[i];
}

LIMN_HOST_DEVICE void denoise_run(std::int64_t number, ProximalPass pass) {
  pass.in_run(number, [&](int i, const int(&back)[3], const int(&/*next*/)[3]) {
    pass.point[i] = pass.denoised(i, back);
  });
}

LIMN_HOST_DEVICE void raise_duals(std::int64_t number, ProximalPass pass, float step) {
  pass.in_run(number, [&](int i, const int(&/*back*/)[3], const int(&next)[3]) {
    float parts[3];
    float squares = 0;
    LIMN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      parts[axis] = PackedDual::part(pass.duals + i, axis) +
                    step * (pass.point[i + next[axis]] - pass.point[i]);
      squares += parts[axis] * parts[axis];
    }
    PackedDual::store(parts, 1 / sqrt(max(squares, 1.0F)), pass.duals + i);
  });
}

LIMN_HOST_DEVICE void extrapolate_run(std::int64_t number, ProximalPass pass, float momentum,
                                      float* result) {
  pass.in_run(number, [&](int i, const int(&back)[3], const int(&/*next*/)[3]) {
    const float value = pass.denoised(i, back);
    pass.point[i] = value + momentum * (value - result[i]);
    result[i] = value;
  });
}

}  // namespace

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
           {.key = "dual_steps",
            .type = SettingType::kInteger,
            .initial = 3,
            .least = 1,
            .most = 100,
            .help = "The inner steps that solve for total variation in each step."}}};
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

void Fista::move(const Update& update) {
  if (!prior_)
    throw UsageError("FISTA is only for pixels or voxels, and cannot be nested; choose Adam");
  const Domain& grid = prior_->grid;
  const float step = option("learning_rate") * update.rate;
  const ProximalPass pass{grid.slice(),
                          grid.depth(),
                          device_.is_cuda() ? 1 : static_cast<int>(grid.slice().index(0, 1)),
                          step * prior_->tv,
                          prior_->is_positive ? 0 : -INFINITY,
                          update.gradients,
                          update.parameters,
                          duals_};
  const std::int64_t runs = update.size / pass.run;
  for_each<descend_value>(device_, update.size, update.parameters, step * gradient_factor_,
                          update.gradients);
  // The squared norm of the gradient's operator is at most four for each axis.
  const auto dual_curvature = static_cast<float>(4 * grid.size.size());
  constexpr float kNegligibleWeight = 1e-12F;
  for (int i = 0; pass.weight > kNegligibleWeight && i < settings().as<int>("dual_steps"); ++i) {
    for_each<denoise_run>(device_, runs, pass);
    for_each<raise_duals>(device_, runs, pass, 1 / (dual_curvature * pass.weight));
  }
  const auto count = static_cast<float>(steps_);
  for_each<extrapolate_run>(device_, runs, pass, min((count - 1) / (count + 2), option("beta1")),
                            result_);
  discard(update);
}

}  // namespace limn
