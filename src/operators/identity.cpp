// The identity, which stands for no operator.
#include "limn/operator_kind.h"
#include "limn/operators.h"

namespace limn {
namespace {

class Identity final : public LinearOperator {
 public:
  Identity(Device& device, const Space& space) : LinearOperator(device, space, space) {}

  void forward(const Batch& batch) override {
    device().copy(batch.out, batch.in, batch.count * domain().size() * sizeof(float));
  }
  void transpose(const Batch& batch) override { forward(batch); }
  void estimate(const float* y, float* x) override { forward({y, x}); }
};

}  // namespace

OperatorPtr make_identity(Device& device, Shape picture) {
  return std::make_shared<Identity>(device, Space::of(picture));
}

OperatorKind identity_kind() {
  return {
      .settings = {"Identity", "The input is the picture itself.", {}},
      .make = [](Device& device, const Settings& /*link*/, const Domain& picture) -> OperatorPtr {
        return std::make_shared<Identity>(device, Space::of_domain(picture));
      },
      .label = "None",
      .takes_volumes = true};
}

}  // namespace limn
