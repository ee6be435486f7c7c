// A field's step of training, which the field model and NeuralField both take.
#pragma once

#include "limn/field.h"
#include "models/field/step_guard.h"

namespace limn {

struct FieldTrainer {
  // The arguments are those of Field.
  FieldTrainer(Device& device, int inputs, int outputs, const Settings& encoding,
               const Settings& network)
      : field(device, inputs, outputs, encoding, network), guard(device, field.layout()) {}

  // Asks the field for the gradient of the mean loss over this many values.
  [[nodiscard]] FieldGradients mean_gradients(float* gradients, float values) const {
    return {.parameters = gradients, .factor = 1 / values, .loss_scale = guard.loss_scale()};
  }

  // Lowers that mean. The batch is either kind that Field::run() takes.
  template <typename Batch>
  void step(const Batch& batch, const Head& head, float values, Optimizer& optimizer,
            const Update& update) {
    field.run({update.parameters, static_cast<std::size_t>(update.size)}, batch, head,
              mean_gradients(update.gradients, values));
    guard.step(optimizer, update);
  }

  Field field;
  StepGuard guard;
};

}  // namespace limn
