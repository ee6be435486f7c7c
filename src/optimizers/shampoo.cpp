// Shampoo (Gupta et al. 2018) on top of Adam: a matrix's Adam step M becomes L^-1/4 M R^-1/4, where
// L and R are running means of M M' and M' M.
#include "compute/multiply.h"
#include "optimizers/kinds.h"
#include "optimizers/matrix_norm.h"

namespace limn {
namespace {

// A running mean without the bias towards zero.
struct Blend {
  float kept;
  float added;

  static Blend of(double beta, std::int64_t step) {
    const double added = (1 - beta) / (1 - std::pow(beta, step));
    return {static_cast<float>(1 - added), static_cast<float>(added)};
  }
  LIMN_HOST_DEVICE float operator()(float mean, float value) const {
    return kept * mean + added * value;
  }
};

struct Moments {
  Blend first;
  Blend second;
  float epsilon;
  float l2_reg;
  float* means;
  float* squares;
  float* adam_steps;
};

// The gradients are still to be read, so a vetoed step leaves zeros there.
LIMN_HOST_DEVICE void find_adam_step(std::int64_t i, Update update, Moments moments) {
  if (update.is_vetoed()) {
    update.gradients[i] = 0;
  } else {
    const float gradient = update.gradients[i] + moments.l2_reg * update.parameters[i];
    moments.means[i] = moments.first(moments.means[i], gradient);
    moments.squares[i] = moments.second(moments.squares[i], gradient * gradient);
  }
  moments.adam_steps[i] = moments.means[i] / (sqrt(moments.squares[i]) + moments.epsilon);
}

// With `norms`, the steps are scaled from the first norm to the second.
LIMN_HOST_DEVICE void take_step(std::int64_t i, Update update, const float* steps, float rate,
                                WeightDecay decay, const SumOfSquares* norms) {
  if (update.is_vetoed()) return;
  if (norms != nullptr) rate *= sqrt(norms[1].value / (norms[0].value + 1e-30F));
  update.parameters[i] = decay(update.parameters[i], rate) - rate * steps[i];
}

LIMN_HOST_DEVICE float identity_at(std::int64_t i, int side) { return i % (side + 1) == 0 ? 1 : 0; }

// Starts the iteration for (1 - blend) A + blend I, scaled to eigenvalues within (0, 1]. The floor
// on `blend` outweighs rounding, which could make one negative.
LIMN_HOST_DEVICE void start_root(std::int64_t i, int side, const float* statistic,
                                 const SumOfSquares* norm, float blend, float* rest, float* root) {
  const float largest = (1 - blend) * sqrt(norm->value);
  const float diagonal = max(blend, 1e-6F * largest + 1e-30F);
  const float scale = 1 / (largest + diagonal);
  rest[i] = ((1 - blend) * statistic[i] + diagonal * identity_at(i, side)) * scale;
  root[i] = sqrt(sqrt(scale)) * identity_at(i, side);
}

LIMN_HOST_DEVICE void find_factor(std::int64_t i, int side, const float* rest, float* factor) {
  factor[i] = 0.25F * (5 * identity_at(i, side) - rest[i]);
}

class Shampoo final : public Optimizer {
 public:
  static Component describe() {
    return {"Shampoo",
            "Adam, with each matrix's step preconditioned from both sides.",
            {learning_rate_setting(),
             beta1_setting(),
             beta2_setting(0.99),
             {.key = "beta3",
              .initial = 0.9,
              .most = 0.99999,
              .help = "How much of the preconditioners' statistics a step keeps."},
             {.key = "beta_shampoo",
              .initial = 0.9,
              .most = 0.99999,
              .help = "How much of the running mean of preconditioned steps a step keeps."},
             epsilon_setting(),
             {.key = "identity",
              .initial = 0.01,
              .help = "The share of the identity that is blended into the statistics."},
             {.key = "cg_on_momentum",
              .type = SettingType::kFlag,
              .initial = 1,
              .help = "Takes the statistics of Adam's steps, and not of the gradients."},
             {.key = "frobenius_normalization",
              .type = SettingType::kFlag,
              .initial = 1,
              .help = "Scales each matrix's step to the norm of Adam's."},
             l2_reg_setting(1e-5),
             relative_decay_setting(),
             absolute_decay_setting()}};
  }

  Shampoo(Device& device, const Settings& settings, const ParameterLayout& layout)
      : Optimizer(device, settings, layout),
        means_(keep("means", layout.size())),
        squares_(keep("squares", layout.size())),
        shaped_steps_(keep("shaped_steps", layout.matrix_parameters())),
        adam_steps_(device, layout.size()),
        scratch_(device),
        norms_(device, 2) {
    for (const MatrixShape& matrix : layout.matrices) {
      for (const int side : {matrix.rows, matrix.columns}) {
        sides_.push_back({side, keep(concat("statistic", sides_.size()), side * side),
                          keep(concat("root", sides_.size()), side * side)});
        scratch_.resize(std::max(scratch_.size(), std::size_t{4} * side * side));
      }
    }
  }

 private:
  struct Side {
    int size;
    float* statistic;
    float* root;
  };

  [[nodiscard]] Blend blend(std::string_view key) const {
    return Blend::of(settings().get(key), steps_);
  }

  void move(const Update& update) override {
    for_each<find_adam_step>(device_, update.size, update,
                             Moments{blend("beta1"), blend("beta2"), option("epsilon"),
                                     option("l2_reg"), means_, squares_, adam_steps_.data()});
    const float rate = update.rate * option("learning_rate");
    std::int64_t first = 0;
    for (std::size_t i = 0; i < sides_.size(); i += 2) {
      move_matrix(update, first, sides_[i], sides_[i + 1], rate);
      first += layout_.matrices[i / 2].size();
    }
    for_each<take_step>(device_, update.size - first, update.part(first, update.size - first),
                        adam_steps_.data() + first, rate, weight_decay(), nullptr);
    discard(update);
    if (steps_ == 1 || steps_ % (steps_ < 100 ? 10 : 200) == 0) {
      for (const Side& side : sides_) find_root(side);
    }
  }

  void move_matrix(const Update& update, std::int64_t first, const Side& left, const Side& right,
                   float rate) {
    const auto shaped = [&](float* values) {
      return Matrix<float>::of(values + first, left.size, right.size);
    };
    const auto square = [](const Side& side, float* values) {
      return Matrix<float>::of(values, side.size, side.size);
    };
    const Matrix<float> adam = shaped(adam_steps_.data());
    const Matrix<float> source = option("cg_on_momentum") != 0 ? adam : shaped(update.gradients);
    const Blend statistics = blend("beta3");
    multiply(device_, source, source.transposed(), square(left, left.statistic),
             {statistics.added, statistics.kept});
    multiply(device_, source.transposed(), source, square(right, right.statistic),
             {statistics.added, statistics.kept});
    if (steps_ == 1) return;  // there are no roots yet

    const auto half_way = Matrix<float>::of(scratch_.data(), left.size, right.size);
    const Matrix<float> step = shaped(shaped_steps_);
    const Blend momentum = blend("beta_shampoo");
    multiply(device_, square(left, left.root), adam, half_way);
    multiply(device_, half_way, square(right, right.root), step, {momentum.added, momentum.kept});
    const int size = left.size * right.size;
    sum_squares(device_, step.values, size, norms_.data());
    sum_squares(device_, adam.values, size, norms_.data() + 1);
    for_each<take_step>(device_, size, update.part(first, size), step.values, rate, weight_decay(),
                        option("frobenius_normalization") != 0 ? norms_.data() : nullptr);
  }

  // The coupled Newton iteration of Guo and Higham (2006) drives `rest` to the identity. A round
  // multiplies its least eigenvalue by 2.4, so these are enough for 1e-6.
  void find_root(const Side& side) {
    constexpr int kRounds = 22;
    static_assert(kRounds % 2 == 0, "so that the root ends in its own array");
    const int size = side.size * side.size;
    float* root = side.root;
    float* rest = scratch_.data();
    float* factor = rest + size;
    float* spare_root = factor + size;
    float* spare = spare_root + size;
    const auto product = [&](float* a, float* b, float* result) {
      const auto square = [&](float* values) {
        return Matrix<float>::of(values, side.size, side.size);
      };
      multiply(device_, square(a), square(b), square(result));
    };
    sum_squares(device_, side.statistic, size, norms_.data());
    for_each<start_root>(device_, size, side.size, side.statistic, norms_.data(),
                         option("identity"), rest, root);
    for (int round = 0; round < kRounds; ++round) {
      for_each<find_factor>(device_, size, side.size, rest, factor);
      product(root, factor, spare_root);
      std::swap(root, spare_root);
      product(factor, factor, spare);
      product(spare, spare, factor);
      product(factor, rest, spare);
      std::swap(rest, spare);
    }
  }

  float* means_;
  float* squares_;
  float* shaped_steps_;
  std::vector<Side> sides_;  // left and right of each matrix
  Buffer<float> adam_steps_;
  Buffer<float> scratch_;
  Buffer<SumOfSquares> norms_;
};

}  // namespace

OptimizerKind shampoo_optimizer() { return OptimizerKind::of<Shampoo>(); }

}  // namespace limn
