#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "compute/device.h"
#include "core/array.h"
#include "core/settings.h"

namespace limn {

// Parameters lie in rows, such as one for each splat. A row is born, moved and pruned whole.
struct ParameterLayout {
  std::int64_t rows = 0;
  int row_width = 1;

  [[nodiscard]] std::int64_t size() const { return rows * row_width; }
};

// In a map of rows, entry i names the old row that row i continues, or else is kNewRow.
inline constexpr int kNewRow = -1;

// Turns gradients into a step, which the model applies. Spans are in the device's memory.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  virtual void configure(const Settings& settings) = 0;

  // The spans cover the rows in use, which come first.
  virtual void compute_step(std::span<const float> gradients, std::span<float> step) = 0;

  // Takes the state of the leading rows from `source`, an optimiser of the same kind. That may be
  // this one, if no row moves.
  virtual void follow(const Optimizer& source, std::span<const int> rows) = 0;

  virtual void save(Arrays& state) const = 0;
  virtual void load(const Arrays& state) = 0;
};

const std::vector<Component>& optimizer_components();
std::unique_ptr<Optimizer> make_optimizer(Device& device, const Settings& settings,
                                          ParameterLayout layout);

}  // namespace limn
