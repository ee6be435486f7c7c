// The members of Trainer that open checkpoints and packed files, and that save and export a fit.
#include <algorithm>

#include "config/inverse_defaults.h"
#include "config/operator_files.h"
#include "limn/trainer.h"
#include "limn/unpacking.h"
#include "train/train_state.h"

namespace limn {
namespace {

// A checkpoint that is saved during an extended schedule also holds the earlier fit, under this
// prefix.
constexpr std::string_view kPreviousPrefix = "previous.";

std::vector<float> saved_weights(const Checkpoint& checkpoint) {
  const auto found = checkpoint.state.find("weights");
  return found != checkpoint.state.end() ? found->second.values : std::vector<float>();
}

Scale saved_scale(const Checkpoint& checkpoint) {
  if (!checkpoint.state.contains("range")) return {};
  const std::vector<float>& ends = require_array(checkpoint.state, "range", {2}).values;
  const float knee = checkpoint.state.contains("knee")
                         ? require_array(checkpoint.state, "knee", {1}).values[0]
                         : 0;
  if (knee > 0 && ends[0] <= 0 && ends[1] > 0) return {{ends[0], ends[1]}, knee};
  return {ValueRange::between(ends[0], ends[1])};
}

// The checkpoint's resolved config, with the operator's files restored from its arrays.
Config saved_config(const Checkpoint& checkpoint, const OperatorPtr& own_operator) {
  Config config = Config().apply_json(checkpoint.config);
  Settings operator_settings = config.operator_settings();
  restore_operator_files(operator_settings, checkpoint.state);
  if (own_operator) {
    if (!is_custom(operator_settings))
      throw UsageError("this fit names its own operator; open it without one");
    operator_settings.instance() = own_operator;
  }
  config.replace(operator_settings);
  const auto [resolved, picture] = resolve(config, checkpoint.target.domain());
  // A damaged or hostile config must not make limn allocate a model far larger than the file.
  std::size_t largest = 0;
  for (const auto& entry : checkpoint.state)
    largest = std::max(largest, entry.second.values.size());
  if (footprint_of(model_settings_of(resolved), picture).parameters >
      static_cast<double>(largest)) {
    throw Error("the saved fit holds fewer parameters than its settings call for");
  }
  return resolved;
}

}  // namespace

Trainer::Trainer(Device& device, Checkpoint checkpoint, const OperatorPtr& own_operator)
    : device_(device),
      config_(saved_config(checkpoint, own_operator)),
      picture_(device),
      sums_(device, kMaxBatch) {
  const auto saved = [&](const std::string& key, double max_value = 1e15) {
    const auto found = checkpoint.progress.find(key);
    if (found == checkpoint.progress.end() || !(found->second >= 0 && found->second <= max_value)) {
      throw Error("the saved fit lacks a usable ", key);
    }
    return found->second;
  };
  steps_ = static_cast<std::int64_t>(saved("steps"));
  seconds_ = saved("seconds");
  state_ = std::make_unique<TrainState>(
      device_, config_,
      std::make_shared<Problem>(device, std::move(checkpoint.target), config_,
                                saved_weights(checkpoint), saved_scale(checkpoint)));
  schedule_ = schedule_of(config_, saved("schedule_start", 1));
  schedule_.record(static_cast<std::int64_t>(saved("schedule_steps")), saved("schedule_seconds"),
                   saved("schedule_finished") != 0);
  notes_ = problem().notes();
  for (const auto& [name, array] : checkpoint.state) {
    if (name.starts_with(kPreviousPrefix))
      previous_.state[name.substr(kPreviousPrefix.size())] = array;
  }
  const bool lacks_operator = is_custom(config_.operator_settings()) && !own_operator;
  if (!previous_.state.empty() && !lacks_operator) {
    state_->load(previous_.state);
    previous_.merit = merit();
  }
  state_->load(checkpoint.state);
}

Trainer::Trainer(Device& device, const Packed& packed)
    : device_(device), config_(config_of(packed)), picture_(device), sums_(device, kMaxBatch) {
  state_ = std::make_unique<TrainState>(
      device_, config_,
      std::make_shared<Problem>(device, as_saved(unpack(device, packed)), config_,
                                std::vector<float>(), Scale{packed.range, packed.knee}));
  load_packed(*state_->model, packed, state_->parameters.span());
  state_->optimizer->adopt(state_->parameters.data());
  schedule_ = schedule_of(config_);
  schedule_.finished = true;
}

Checkpoint Trainer::checkpoint() const {
  Checkpoint whole = checkpoint_without_target();
  whole.target = problem().given();
  return whole;
}

Checkpoint Trainer::checkpoint_without_target() const {
  Checkpoint checkpoint{config_.to_json(),
                        {{"steps", steps_},
                         {"seconds", seconds_},
                         {"schedule_start", schedule_.start},
                         {"schedule_steps", schedule_.steps_done},
                         {"schedule_seconds", schedule_.seconds_done},
                         {"schedule_finished", schedule_.finished}},
                        {},
                        state_->save()};
  if (const std::vector<float>& weights = problem().given_weights(); !weights.empty()) {
    checkpoint.state["weights"] = {{target().shape.height, target().shape.width}, weights};
  }
  const Scale scale = problem().scale();
  if (scale != Scale()) checkpoint.state["range"] = {{2}, {scale.range.low, scale.range.high}};
  if (scale.knee > 0) checkpoint.state["knee"] = {{1}, {scale.knee}};
  save_operator_files(config_.operator_settings(), checkpoint.state);
  for (const auto& [name, array] : previous_.state)
    checkpoint.state[concat(kPreviousPrefix, name)] = array;
  return checkpoint;
}

Arrays Trainer::model_state() const {
  Arrays state;
  state_->model->save(state_->shown_parameters(), state);
  return state;
}

Arrays Trainer::export_arrays() const {
  Arrays arrays = state_->model->export_arrays(state_->shown_parameters());
  if (const Scale scale = problem().scale(); scale.knee > 0) {
    arrays["range"] = {{2}, {scale.range.low, scale.range.high}};
    arrays["knee"] = {{1}, {scale.knee}};
  } else if (scale != Scale()) {
    state_->model->stretch_export(arrays, scale.range);
  }
  if (const Image& volume = problem().given(); volume.stands_for_mesh()) {
    // The corners of the model's box, in the mesh's coordinates.
    Array& bounds = arrays["bounds"] = {{2, 3}, std::vector<float>(6)};
    const float voxel = volume.placement.spacing(0);
    for (int axis = 0; axis < 3; ++axis) {
      bounds.values[axis] = volume.placement.vectors[3][axis] - voxel / 2;
      bounds.values[3 + axis] =
          bounds.values[axis] + voxel * static_cast<float>(domain().size[2 - axis]);
    }
  }
  return arrays;
}

}  // namespace limn
