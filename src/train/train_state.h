// The model, the parameters and the optimiser of a Trainer.
#pragma once

#include "limn/config.h"
#include "limn/schedule.h"
#include "train/best_state.h"
#include "train/general_step.h"
#include "train/measured_pictures.h"

namespace limn {

// The prior that a config asks for. An automatic train.tv follows from the measurement's noise.
Prior prior_of(const Config& config, Problem& problem);

// The schedule that a config asks for, from the fraction `start` on.
Schedule usual_schedule(const Config& config, Problem& problem, double start = 0);

// The parts of a Trainer that a change of Effect::kRebuild replaces.
struct TrainState {
  // Makes the model and the optimiser. The parameters are all zero until the model initialises,
  // loads or inherits them.
  TrainState(Device& device, const Config& config, std::shared_ptr<Problem> to_solve);

  // Starts the parameters from the problem's first guess.
  void initialize(const Config& config);

  // The config's loss against the problem's target, which is premultiplied if the model needs that.
  // It is made on first use.
  PictureLoss& loss(Device& device, const Config& config);
  // Makes the model's fused step if it has one and the fit allows it, and otherwise the general
  // step.
  void make_step(Device& device, const Config& config);
  // Tells the step that something else has changed the parameters or the settings.
  void invalidate();
  // Gives `revision` a number that no state has had.
  void revise();

  // The parameters to draw and to export, which some optimisers average over recent steps.
  [[nodiscard]] std::span<const float> shown_parameters() const {
    return optimizer->result(parameters.span());
  }
  // These copy the state of the model and the optimiser to and from the host.
  [[nodiscard]] Arrays save() const;
  void load(const Arrays& state);

  std::shared_ptr<Problem> problem;
  std::unique_ptr<Model> model;
  Buffer<float> parameters;
  std::unique_ptr<Optimizer> optimizer;
  Buffer<float> premultiplied_target;  // empty unless Model::premultiplies()
  BestState best;
  MeasuredPictures measured_pictures;
  std::optional<PictureLoss> made_loss;
  std::unique_ptr<TrainingStep> step;  // null until one is needed
  std::uint64_t revision = 0;
};

}  // namespace limn
