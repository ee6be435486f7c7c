// The interface of optimisers. Their settings and defaults are those of tiny-cuda-nn.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "limn/array.h"
#include "limn/buffer.h"
#include "limn/settings.h"
#include "optimizers/update.h"

namespace limn {

// The size of one weight matrix of a network.
struct MatrixShape {
  int rows;
  int columns;

  [[nodiscard]] LIMN_HOST_DEVICE int size() const { return rows * columns; }
  bool operator==(const MatrixShape&) const = default;
};

// How a model arranges its parameters. They lie in rows of equal width, such as one row for each
// splat. A row is always added, moved and pruned as a whole.
struct ParameterLayout {
  std::int64_t rows = 0;
  int row_width = 1;
  // The weight matrices that the leading parameters form, each row-major. Some optimisers treat
  // these differently from the rest, which for a field are the tables of its grid.
  std::vector<MatrixShape> matrices = {};

  // The number of parameters in all.
  [[nodiscard]] std::int64_t size() const { return rows * row_width; }
  // The number of parameters in `matrices`.
  [[nodiscard]] std::int64_t matrix_parameters() const;
};

// A map of rows says how a model's rows have changed. Its entry i is the number of the old row that
// row i continues, or kNewRow if row i is new.
inline constexpr int kNewRow = -1;

// Updates parameters from their gradients. The caller owns both, and the optimiser owns its state,
// such as Adam's moments. All spans and pointers are into the device's memory, and work is queued
// on the device, which must outlive the optimiser.
class Optimizer {
 public:
  // If the settings hold one nested optimiser, this makes that one too.
  Optimizer(Device& device, Settings settings, ParameterLayout layout);
  virtual ~Optimizer() = default;

  [[nodiscard]] const Settings& settings() const { return settings_; }
  // Takes changed settings. A change of Effect::kRebuild needs a new optimiser instead.
  void configure(const Settings& settings);

  // Takes one step, and leaves the gradients at zero for the next one.
  void step(const Update& update) {
    ++steps_;
    move(update);
  }

  // Some optimisers keep other parameters to draw with, such as a moving average of the trained
  // ones. This returns them, or an empty span if there are none. The optimiser owns them.
  [[nodiscard]] virtual std::span<const float> inference_parameters() const { return {}; }
  // Returns inference_parameters() if there are any, and otherwise `trained`.
  [[nodiscard]] std::span<const float> result(std::span<const float> trained) const {
    const std::span<const float> own = inference_parameters();
    return own.empty() ? trained : own;
  }

  // Carries state over from `source` by a map of rows (see kNewRow), in which a new row starts from
  // zero. Rows past the end of the map keep their state. `source` may be this optimiser, provided
  // that no row changes place. Nothing is carried over from another kind of optimiser, or by one
  // that has any state which is not kept by rows.
  void follow(const Optimizer& source, std::span<const int> rows);

  // Replaces any copy of the parameters that this optimiser keeps, such as a moving average. Call
  // it with parameters that were trained without this optimiser.
  virtual void adopt(const float* parameters);
  // Sets all state back to zero, the number of steps included.
  void reset();

  // Adds the optimiser's state to `state`, under names that start with `prefix`.
  void save(Arrays& state, const std::string& prefix = "") const;
  // Restores what save() wrote. Throws Error if an array is missing or malformed.
  void load(const Arrays& state, const std::string& prefix = "");

 protected:
  // Does the work of step(). It must zero the gradients, even if the update is vetoed.
  virtual void move(const Update& update) = 0;

  // save() and load() call these, for state whose size is not known beforehand. `own` starts the
  // names of this optimiser's arrays.
  virtual void save_more(Arrays& /*state*/, const std::string& /*own*/) const {}
  virtual void load_more(const Arrays& /*state*/, const std::string& /*own*/) {}

  // Each of these allocates an array of state, which starts at zero and is saved under `name`. The
  // optimiser owns it. follow() can map only state that is kept for each row, so an optimiser that
  // calls keep() starts afresh when its model is rebuilt.
  float* keep(const std::string& name, std::int64_t size);
  float* keep_for_each_row(const std::string& name, int width);
  // Allocates a 16-bit counter for each row, which takes half the memory of a float.
  std::uint16_t* keep_count_for_each_row(const std::string& name);

  // The current value of one of this optimiser's settings.
  [[nodiscard]] float option(std::string_view key) const { return settings_.as<float>(key); }
  // The decay that the settings relative_decay and absolute_decay describe.
  [[nodiscard]] WeightDecay weight_decay() const {
    return {option("relative_decay"), option("absolute_decay")};
  }
  // Zeroes the gradients without changing any parameter.
  void discard(const Update& update);

  Device& device_;
  ParameterLayout layout_;
  std::int64_t steps_ = 0;  // the number of steps, counting the one in progress
  std::vector<std::unique_ptr<Optimizer>> nested_;

 private:
  // One named array of state.
  struct State {
    std::string name;
    std::vector<std::int64_t> shape;  // {rows, width} if kept by rows, and otherwise {size}
    Buffer<float> values;
    Buffer<std::uint16_t> counts;  // used in place of `values` for counters

    [[nodiscard]] bool follows_rows() const { return shape.size() == 2; }
  };

  Settings settings_;
  std::vector<State> states_;
};

// The settings table of each optimiser.
const std::vector<Component>& optimizer_components();
// Makes the optimiser that a config's `optimizer` section selects. Throws UsageError if the members
// of a Composite do not fit `layout`, and Error if the device's memory is full.
std::unique_ptr<Optimizer> make_optimizer(Device& device, const Settings& settings,
                                          const ParameterLayout& layout);

}  // namespace limn
