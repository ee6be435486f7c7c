// What all optimisers share: allocating their state, mapping it to new rows, and saving it.
#include "limn/optimizer.h"

#include <algorithm>
#include <functional>

#include "compute/for_each.h"

namespace limn {
namespace {

// Saved arrays hold floats, which are exact only up to 2^24. So the number of steps is saved as two
// digits in this base.
constexpr std::int64_t kStepsBase = 1 << 24;

template <typename T>
LIMN_HOST_DEVICE void follow_row(std::int64_t row, const int* rows, std::int64_t width,
                                 const T* from, T* to) {
  const std::int64_t old = rows[row];
  for (int i = 0; i < width; ++i) to[row * width + i] = old == kNewRow ? 0 : from[old * width + i];
}

}  // namespace

std::int64_t ParameterLayout::matrix_parameters() const {
  std::int64_t count = 0;
  for (const MatrixShape& matrix : matrices) count += matrix.size();
  return count;
}

Optimizer::Optimizer(Device& device, Settings settings, ParameterLayout layout)
    : device_(device), layout_(std::move(layout)), settings_(std::move(settings)) {
  if (settings_.component().nesting == Nesting::kOne) {
    nested_.push_back(make_optimizer(device, settings_.nested().at(0), layout_));
  }
}

void Optimizer::configure(const Settings& settings) {
  settings_ = settings;
  for (std::size_t i = 0; i < nested_.size(); ++i) nested_[i]->configure(settings.nested()[i]);
}

float* Optimizer::keep(const std::string& name, std::int64_t size) {
  return states_
      .emplace_back(
          State{name, {size}, Buffer<float>(device_, size), Buffer<std::uint16_t>(device_)})
      .values.data();
}

float* Optimizer::keep_for_each_row(const std::string& name, int width) {
  float* values = keep(name, layout_.rows * width);
  states_.back().shape = {layout_.rows, width};
  return values;
}

std::uint16_t* Optimizer::keep_count_for_each_row(const std::string& name) {
  keep(name, 0);
  State& state = states_.back();
  state.shape = {layout_.rows, 1};
  state.counts.resize(layout_.rows);
  return state.counts.data();
}

void Optimizer::discard(const Update& update) {
  device_.zero(update.gradients, update.size * sizeof(float));
}

void Optimizer::follow(const Optimizer& source, std::span<const int> rows) {
  if (&source.settings_.component() != &settings_.component()) return;
  if (settings_.component().nesting == Nesting::kOne) nested_[0]->follow(*source.nested_[0], rows);
  if (!std::all_of(states_.begin(), states_.end(), std::mem_fn(&State::follows_rows))) return;
  steps_ = source.steps_;
  for (std::size_t i = 0; i < states_.size(); ++i) {
    const auto move_rows = [&]<typename T>(const Buffer<T>& from, Buffer<T>& to) {
      if (to.empty()) return;
      for_each<follow_row<T>>(device_, std::ssize(rows), rows.data(), states_[i].shape[1],
                              from.data(), to.data());
    };
    move_rows(source.states_[i].values, states_[i].values);
    move_rows(source.states_[i].counts, states_[i].counts);
  }
}

void Optimizer::adopt(const float* parameters) {
  for (const auto& member : nested_) {
    member->adopt(parameters);
    parameters += member->layout_.size();
  }
}

void Optimizer::reset() {
  steps_ = 0;
  for (State& kept : states_) {
    kept.values.zero();
    kept.counts.zero();
  }
  for (const auto& member : nested_) member->reset();
}

void Optimizer::save(Arrays& state, const std::string& prefix) const {
  const std::string own = concat(prefix, lowercase(settings_.component().otype), ".");
  const auto [high, low] = std::div(steps_, kStepsBase);
  state[own + "steps"] = {{2}, {static_cast<float>(high), static_cast<float>(low)}};
  for (const State& kept : states_) {
    Array& array = state[own + kept.name] = {kept.shape, kept.values.download()};
    for (const std::uint16_t count : kept.counts.download()) array.values.push_back(count);
  }
  save_more(state, own);
  for (std::size_t i = 0; i < nested_.size(); ++i) nested_[i]->save(state, concat(own, i, "."));
}

void Optimizer::load(const Arrays& state, const std::string& prefix) {
  const std::string own = concat(prefix, lowercase(settings_.component().otype), ".");
  steps_ = 0;
  for (const float digit : require_array(state, own + "steps", {2}).values) {
    if (digit < 0 || digit >= kStepsBase) throw Error("the saved ", own, "steps is not a count");
    steps_ = steps_ * kStepsBase + static_cast<std::int64_t>(digit);
  }
  for (State& kept : states_) {
    const std::vector<float>& saved = require_array(state, own + kept.name, kept.shape).values;
    std::vector<std::uint16_t> counts(kept.counts.size());
    for (std::size_t i = 0; i < counts.size(); ++i)
      counts[i] = static_cast<std::uint16_t>(clamp(saved[i], 0, UINT16_MAX));
    counts.empty() ? kept.values.upload(saved) : kept.counts.upload(counts);
  }
  load_more(state, own);
  for (std::size_t i = 0; i < nested_.size(); ++i) nested_[i]->load(state, concat(own, i, "."));
}

}  // namespace limn
