#pragma once

#include <memory>
#include <span>
#include <vector>

#include "compute/device.h"
#include "core/settings.h"
#include "core/shape.h"

namespace limn {

// Turns a picture into what was measured. Spans are in the device's memory.
class Operator {
 public:
  virtual ~Operator() = default;

  [[nodiscard]] virtual Shape domain() const = 0;
  [[nodiscard]] virtual Shape range() const = 0;
  // A model's fused step compares its picture with the target directly, so it needs this.
  [[nodiscard]] virtual bool is_identity() const { return false; }

  virtual void apply(std::span<const float> picture, std::span<float> measurement) = 0;
  virtual void adjoint(std::span<const float> measurement, std::span<float> picture) = 0;
};

const std::vector<Component>& operator_components();
std::unique_ptr<Operator> make_operator(Device& device, const Settings& settings, Shape measured);

}  // namespace limn
