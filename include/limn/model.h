// The interface between a model, which draws a picture from parameters, and the trainer.
// limn/model_kind.h registers a model, and limn/host_model.h is the shortest way to write one.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "limn/array.h"
#include "limn/buffer.h"
#include "limn/codec.h"
#include "limn/domain.h"
#include "limn/image.h"
#include "limn/loss.h"
#include "limn/optimizer.h"
#include "limn/settings.h"

namespace limn {

// Where a step lies in its schedule.
struct Progress {
  std::int64_t step = 1;   // counts over the whole life of the fit, from 1
  float fraction = 0;      // how much of the schedule has passed, always under 1
  std::uint32_t seed = 0;  // the value of train.seed
};

// What the loss says about the picture in one step. The pointers are into the device's memory.
struct Feedback {
  const float* picture;          // as draw_soft() has just drawn it
  const float* gradient;         // the loss's gradient with respect to the picture
  const float* residual;         // the picture's error, whatever the loss; densification follows it
  const ErrorSums<float>* sums;  // the error sums of that gradient and residual
  const float* weights;          // the loss's weight for each pixel, or null
  // Null, unless the loss holds some pixels tighter than others, as SSIM does the smooth ones. It
  // is then like L2 with these weights, and `residual` is the error times their square roots.
  const float* curvature = nullptr;
};

// One whole step of training: the trainer's general step, or a model's fused one.
class TrainingStep {
 public:
  virtual ~TrainingStep() = default;

  // Takes a step, and adds the errors of the picture before it to `*sums`.
  virtual void run(Progress progress, ErrorSums<float>* sums) = 0;
  // Call this after anything else has changed the parameters or the model's settings.
  virtual void invalidate() = 0;
};

// A model draws a picture, with values of about 0 to 1, from parameters that the caller owns. Every
// span is in the device's memory, and work is queued on the device.
class Model {
 public:
  virtual ~Model() = default;

  // Size and settings.

  // The number of rows of parameters, their width, and which of them form matrices.
  [[nodiscard]] virtual ParameterLayout layout() const = 0;
  // How many of the leading parameters are in use. A model that densifies leaves the rest alone.
  [[nodiscard]] virtual std::int64_t active_parameters() const = 0;
  // The `model` section of the config, with a number for each setting that was left automatic.
  [[nodiscard]] virtual Settings resolved_settings() const = 0;
  // Takes changed settings. A change of Effect::kRebuild makes a new model and calls inherit().
  virtual void configure(const Settings& settings) = 0;
  // Throws UsageError for an optimiser that makes no sense for this model.
  virtual void check_optimizer(const Settings& /*optimizer*/) const {}
  // Whether too high a learning rate does lasting harm, as it does to a network's neurons. If so,
  // the trainer keeps a copy of the parameters when the user raises the rate.
  [[nodiscard]] virtual bool can_diverge() const { return can_be_wrecked(); }

  // The trainer starts a model with exactly one of the next three.

  // Starts from a first guess at the picture.
  virtual void initialize(const Image& picture, std::uint32_t seed,
                          std::span<float> parameters) = 0;
  // Starts from what save() wrote. The state comes from a file, so this throws if it is malformed.
  virtual void load(const Arrays& state, std::span<float> parameters) = 0;
  // Starts from a model of the same kind with other settings. It returns the map of rows (see
  // kNewRow) that the optimiser's state must follow, or nothing if it had to start untrained.
  virtual std::vector<int> inherit(const Model& source, std::span<const float> source_parameters,
                                   std::uint32_t seed, std::span<float> parameters) = 0;

  // Saving and exporting.

  // Adds all that load() needs to `state`, under names that begin with the model's own.
  virtual void save(std::span<const float> parameters, Arrays& state) const = 0;
  // Returns the parameters in the form that other programs read.
  [[nodiscard]] virtual Arrays export_arrays(std::span<const float> parameters) const = 0;
  // Changes exported arrays so that they draw `range` in place of 0 to 1. By default it only adds
  // the range, which the reader must then apply.
  virtual void stretch_export(Arrays& arrays, ValueRange range) const {
    arrays["range"] = {{2}, {range.low, range.high}};
  }
  // Returns the coder of this model's parameters for an .lmz file.
  [[nodiscard]] virtual std::unique_ptr<Codec> codec() const = 0;

  // Drawing.

  // Draws the viewport row by row, with the channels of a pixel together.
  virtual void draw(std::span<const float> parameters, const Viewport& viewport,
                    std::span<float> picture) = 0;
  // Whether the model draws, and so fits, colours multiplied by the picture's alpha.
  [[nodiscard]] virtual bool premultiplies() const { return false; }

  // A model with hard edges trains on blurred ones, which have gradients. These give the blur in
  // pixels, and the picture that training sees, at this fraction of the schedule.
  [[nodiscard]] virtual float softness(float /*fraction*/) const { return 0; }
  virtual void draw_soft(std::span<const float> parameters, const Viewport& viewport,
                         float /*fraction*/, std::span<float> picture) {
    draw(parameters, viewport, picture);
  }

  // A model may have levels of detail. up_to_level() returns parameters that draw only the coarsest
  // `level` of them, and that last until its next call.
  [[nodiscard]] virtual int levels() const { return 0; }
  virtual std::span<const float> up_to_level(std::span<const float> parameters, int /*level*/) {
    return parameters;
  }

  // Training. The general step calls draw_soft(), adapt(), backward() and apply(), in this order.

  // The trainer calls this when a schedule starts, or starts again.
  virtual void begin_schedule() {}
  // Densifies: adds primitives, and moves unimportant ones, to where the error is. It returns a map
  // of rows that holds kNewRow for each of those and otherwise the row's own index, so that the
  // optimiser can reset their state. An empty map means that nothing changed.
  virtual std::span<const int> adapt(std::span<float> /*parameters*/, const Feedback& /*feedback*/,
                                     Progress /*progress*/) {
    return {};
  }
  // Turns the picture's gradient into `gradients`, which are zero before this call. A model may
  // leave part of that work to apply(), so nothing may draw it between the two.
  virtual void backward(std::span<const float> parameters, const Feedback& feedback,
                        Progress progress, std::span<float> gradients) = 0;
  // Moves the parameters with the optimiser, whose step also zeroes the gradients again.
  virtual void apply(std::span<float> parameters, const Feedback& feedback, Progress progress,
                     Optimizer& optimizer, std::span<float> gradients) = 0;

  // The trainer calls this after each batch of steps. If training cannot go on, the model restores
  // its last good parameters and throws.
  virtual void verify(std::span<float> /*parameters*/, Optimizer& /*optimizer*/,
                      bool /*schedule_ends*/) {}
  // The number of steps skipped because their float16 gradients overflowed.
  [[nodiscard]] virtual std::int64_t skipped_steps() const { return 0; }

  // Returns a step that gives the general step's result in a few fused kernels, or null if the
  // model has none for this optimiser. The step refers to this model and to the arguments.
  virtual std::unique_ptr<TrainingStep> fuse(const Objective& /*objective*/,
                                             Optimizer& /*optimizer*/,
                                             std::span<float> /*parameters*/) {
    return nullptr;
  }

  // The trainer keeps a copy of the best parameters, and returns to it if a fit diverges. A model
  // that draws from other state too, which training changes, returns a function that restores that
  // state to what it is now. A later call may invalidate the function.
  virtual std::function<void()> bookmark() {
    return [] {};
  }

  // The older name of can_diverge(). It is virtual, so it stays even under LIMN_NO_COMPAT.
  [[nodiscard]] virtual bool can_be_wrecked() const { return false; }

  // Returns a search that improves a packed file's squared error against the objective's target, or
  // null if the model has none. The objective has no weights. The search refers to this model.
  [[nodiscard]] virtual std::unique_ptr<QuantizedSearch> search_quantized(
      const Objective& /*objective*/) const {
    return nullptr;
  }

  // Only for a model of a volume, whose draw() takes the slices one under another. It writes the
  // channels at each of `points`. Those hold x, y and z, where voxel i covers [i, i + 1).
  virtual void evaluate(std::span<const float> /*parameters*/, std::span<const float> /*points*/,
                        std::span<float> /*values*/) {
    throw UsageError("only the fit of a volume can be evaluated at points");
  }
};

// Two arrays that exports often hold: a colour, and the picture's height and width.
Array color_array(const Color& color, Shape picture);
Array size_array(Shape picture);

// The settings table of each registered model.
const std::vector<Component>& model_components();

// A default that a model gives to a setting of some component, in place of that component's own.
struct Preset {
  std::string_view otype;  // the component, such as "Adam"
  std::string_view key;
  double value;
};

// The presets of the kind that a config's `model` section selects.
std::vector<Preset> presets_of(const Settings& model);

// Factors on a model's defaults, for an operator that leaves part of the picture unmeasured.
struct CapacityScale {
  float capacity = 1;         // a factor on the automatic number of parameters
  float finest = 1;           // a factor on the size of the smallest detail
  float rate = 1;             // a factor on the learning rate
  bool has_operator = false;  // whether there is such an operator
};

// The parts of a config that decide what a model is.
struct ModelSettings {
  Settings model;
  Settings encoding;  // these two matter only with ModelKind::has_network
  Settings network;
  CapacityScale restraint = {};  // what the config's operator calls for
};

// The memory that a model would take, known before it is made.
struct Footprint {
  double parameters;           // the number of parameters
  double bytes_per_parameter;  // device memory, including gradients and Adam's state
  double bytes_per_value;      // device memory for each value of the picture, with no operator
  double host_bytes_per_parameter = 0;  // what stays in the host's memory even on a GPU
};

// Predicts the memory of the model that `settings.model` selects.
Footprint footprint_of(const ModelSettings& settings, const Domain& domain);
// Makes that model, which keeps a reference to `device`. The caller owns its parameters.
std::unique_ptr<Model> make_model(Device& device, const ModelSettings& settings,
                                  const Domain& domain);

}  // namespace limn
