// A neural field that is ready to train on any data, in the manner of tiny-cuda-nn's trainer.
#pragma once

#include "limn/config.h"
#include "models/field/field_trainer.h"

namespace limn {

// A Field that owns its parameters, its loss and its optimiser. Spans are in the device's memory,
// and hold one row for each sample. A batch may have any number of samples. Work is queued on the
// device, and the calls that return a number wait for it.
class NeuralField {
 public:
  // `inputs` and `outputs` count the values of one sample. The field follows the config's encoding,
  // network, loss and optimiser, and its `train.seed`. The device must outlive it. Throws
  // UsageError if the config does not suit these counts.
  NeuralField(Device& device, int inputs, int outputs, const Config& config);

  // Takes one step of the optimiser on a batch. For importance sampling, `densities` gives the
  // probability density with which each target was drawn, and its loss is divided by that. Throws
  // Error if the sizes do not match. Now and then a step also waits, and checks for overflow as
  // loss() does.
  void training_step(std::span<const float> inputs, std::span<const float> targets,
                     std::span<const float> densities = {});
  // Evaluates the field with inference_parameters(). Throws Error if the sizes do not match.
  void inference(std::span<const float> inputs, std::span<float> outputs);

  // The mean loss over the latest step's batch, from before that step's update. Throws Error if
  // there has been no step. If training keeps overflowing, this restores the last good parameters
  // and throws Error.
  double loss();
  // The number of steps skipped because their gradients overflowed.
  [[nodiscard]] std::int64_t skipped_steps() const { return trainer_.guard.skipped(); }

  // The parameters that training moves, in tiny-cuda-nn's order. The caller may overwrite them.
  [[nodiscard]] std::span<float> parameters() { return values_.span().first(count_); }
  // The optimiser's own parameters if it keeps any, such as a moving average, or else parameters().
  [[nodiscard]] std::span<const float> inference_parameters() const;

 private:
  [[nodiscard]] Matrix<const float> batch_of(std::span<const float> inputs,
                                             std::size_t outputs) const;

  int inputs_;
  FieldTrainer trainer_;
  Loss loss_;
  std::size_t count_;
  // The parameters and then their gradients. They share a buffer because a GPU rounds each
  // allocation up to 2 MB.
  Buffer<float> values_;
  std::unique_ptr<Optimizer> optimizer_;
  Buffer<ErrorSums<float>> sums_;  // one for each step since the last periodic check
  std::size_t steps_queued_ = 0;
};

// Makes a field from the text of a tiny-cuda-nn config. Whatever that leaves out has tiny-cuda-nn's
// default. Throws Error if the text is malformed or a setting is wrong.
NeuralField create_from_config(Device& device, int inputs, int outputs, std::string_view json);

}  // namespace limn
