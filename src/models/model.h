#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "compute/buffer.h"
#include "core/array.h"
#include "core/image.h"
#include "core/settings.h"
#include "losses/loss.h"
#include "optimizers/optimizer.h"

namespace limn {

// Where a step lies in its schedule.
struct Progress {
  std::int64_t step = 1;  // over the whole life of the fit, from 1
  float fraction = 0;     // of the schedule, under 1
  std::uint32_t seed = 0;
};

// What a step has learnt about the picture. The pointers are into the device's memory.
struct Feedback {
  const float* gradient;  // of the loss, with respect to the picture
  const float* residual;  // where the picture is wrong, whatever the loss
  const ErrorSums<float>* sums;
};

// One whole step of training: the trainer's general one, or a model's fused one.
class TrainingStep {
 public:
  virtual ~TrainingStep() = default;

  // Adds the errors of the picture before the step to `*sums`.
  virtual void run(Progress progress, ErrorSums<float>* sums) = 0;
  // Call this after anything else has changed the parameters or the model's settings.
  virtual void invalidate() = 0;
};

// Draws a picture from parameters that the caller owns. Spans are in the device's memory.
class Model {
 public:
  virtual ~Model() = default;

  [[nodiscard]] virtual ParameterLayout layout() const = 0;
  // The leading parameters that are in use; a growing model leaves the rest alone.
  [[nodiscard]] virtual std::int64_t active_parameters() const = 0;
  // The settings, with a number for each that was left automatic.
  [[nodiscard]] virtual Settings resolved_settings() const = 0;
  // For changes short of Effect::kRebuild.
  virtual void configure(const Settings& settings) = 0;

  // Three ways to begin: afresh, from a saved state, or from a model of the same kind with other
  // settings. inherit() returns the map of rows that the optimiser must follow.
  virtual void initialize(const Image& picture, std::uint32_t seed,
                          std::span<float> parameters) = 0;
  virtual void load(const Arrays& state, std::span<float> parameters) = 0;
  virtual std::vector<int> inherit(const Model& source, std::span<const float> source_parameters,
                                   std::span<float> parameters) = 0;
  virtual void save(std::span<const float> parameters, Arrays& state) const = 0;
  // The parameters in the form that other programs read.
  [[nodiscard]] virtual Arrays export_arrays(std::span<const float> parameters) const = 0;

  virtual void draw(std::span<const float> parameters, const Viewport& viewport,
                    std::span<float> picture) = 0;

  // The general step calls adapt(), backward() and apply() in this order, with the same arguments.
  virtual void begin_schedule() = 0;
  // Adds and moves rows. Returns their map, in which no row changes place, or nothing.
  virtual std::span<const int> adapt(std::span<float> parameters, const Feedback& feedback,
                                     Progress progress) = 0;
  virtual void backward(std::span<const float> parameters, const Feedback& feedback,
                        Progress progress, std::span<float> gradients) = 0;
  virtual void apply(std::span<float> parameters, const Feedback& feedback, Progress progress,
                     std::span<const float> step) = 0;

  // The general step's result in a few kernels, or null if there is no such step for this
  // optimiser. It refers to this model and to the arguments.
  virtual std::unique_ptr<TrainingStep> fuse(const Objective& objective, Optimizer& optimizer,
                                             std::span<float> parameters) = 0;
};

const std::vector<Component>& model_components();

// The optimiser settings with which a kind of model starts, where they differ from the table's.
std::vector<std::pair<std::string_view, double>> optimizer_defaults(const Component& model);

std::unique_ptr<Model> make_model(Device& device, const Settings& settings, Shape picture);

}  // namespace limn
