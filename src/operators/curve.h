// An operator that applies one scalar function to each value. A Formula supplies that function as
// value(), its derivative as slope(), and its inverse as inverse().
#pragma once

#include "compute/for_each.h"
#include "limn/operator.h"

namespace limn {

enum class CurvePart { kValue, kSlope, kInverse };

template <typename Formula>
LIMN_HOST_DEVICE void apply_curve(std::int64_t i, Batch batch, Formula formula, CurvePart part) {
  batch.out[i] = part == CurvePart::kValue   ? formula.value(batch.in[i])
                 : part == CurvePart::kSlope ? formula.slope(batch.at[i]) * batch.in[i]
                                             : formula.inverse(batch.in[i]);
}

template <typename Formula>
class CurveOperator final : public Operator {
 public:
  CurveOperator(Device& device, const Space& space, Formula formula)
      : Operator(device, space, space), formula_(formula) {}

  void forward(const Batch& batch) override { run(batch, CurvePart::kValue); }
  void differential(const Batch& batch) override { run(batch, CurvePart::kSlope); }
  // The Jacobian is diagonal, so it is its own transpose.
  void transpose(const Batch& batch) override { run(batch, CurvePart::kSlope); }
  void estimate(const float* y, float* x) override { run({y, x}, CurvePart::kInverse); }

 private:
  void run(const Batch& batch, CurvePart part) {
    for_each<apply_curve<Formula>>(device(), batch.count * domain().size(), batch, formula_, part);
  }

  Formula formula_;
};

}  // namespace limn
