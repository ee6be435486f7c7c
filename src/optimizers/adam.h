#pragma once

#include "compute/buffer.h"
#include "optimizers/adam_math.h"
#include "optimizers/optimizer.h"

namespace limn {

// Each row counts its own steps, so a new one starts with a full bias correction.
class Adam final : public Optimizer {
 public:
  static Component describe();

  Adam(Device& device, const Settings& settings, ParameterLayout layout);

  void configure(const Settings& settings) override;
  void compute_step(std::span<const float> gradients, std::span<float> step) override;
  void follow(const Optimizer& source, std::span<const int> rows) override;
  void save(Arrays& state) const override;
  void load(const Arrays& state) override;

  [[nodiscard]] AdamView view() { return {rule_, means_.data(), squares_.data(), ages_.data()}; }

 private:
  Device& device_;
  ParameterLayout layout_;
  AdamRule rule_{};
  Buffer<float> means_;
  Buffer<float> squares_;
  Buffer<float> ages_;
};

}  // namespace limn
