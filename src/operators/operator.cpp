#include "operators/operator.h"

#include "core/error.h"

namespace limn {
namespace {

class Identity final : public Operator {
 public:
  Identity(Device& device, Shape shape) : device_(device), shape_(shape) {}

  [[nodiscard]] Shape domain() const override { return shape_; }
  [[nodiscard]] Shape range() const override { return shape_; }
  [[nodiscard]] bool is_identity() const override { return true; }

  void apply(std::span<const float> picture, std::span<float> measurement) override {
    if (std::ssize(picture) != shape_.values() || std::ssize(measurement) != shape_.values()) {
      throw Error("the operator expected ", to_string(shape_));
    }
    device_.copy(measurement.data(), picture.data(), picture.size_bytes());
  }
  void adjoint(std::span<const float> measurement, std::span<float> picture) override {
    apply(measurement, picture);
  }

 private:
  Device& device_;
  Shape shape_;
};

}  // namespace

const std::vector<Component>& operator_components() {
  static const std::vector<Component> components{
      {"Identity", "The input is the picture itself.", {}}};
  return components;
}

std::unique_ptr<Operator> make_operator(Device& device, const Settings& /*settings*/,
                                        Shape measured) {
  return std::make_unique<Identity>(device, measured);
}

}  // namespace limn
