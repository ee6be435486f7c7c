// NeuralField, which trains a field on the caller's own samples, as tiny-cuda-nn's trainer does.
#include "limn/neural_field.h"

namespace limn {
namespace {

// The host waits for the device only this often, to check that training has not diverged.
constexpr std::size_t kStepsBetweenChecks = 256;
// The parameters and their gradients are the halves of one buffer, each padded to this many floats.
constexpr std::size_t kAlignment = 32;

}  // namespace

NeuralField::NeuralField(Device& device, int inputs, int outputs, const Config& config)
    : inputs_(inputs),
      trainer_(device, inputs, outputs, config.encoding(), config.network()),
      loss_(make_loss(config.loss())),
      count_(trainer_.field.layout().size()),
      values_(device, 2 * divide_up(count_, kAlignment) * kAlignment),
      optimizer_(make_optimizer(device, config.optimizer(), trainer_.field.layout())),
      sums_(device, kStepsBetweenChecks) {
  trainer_.field.initialize(Random(config.train().as<std::uint32_t>("seed")), parameters());
}

Matrix<const float> NeuralField::batch_of(std::span<const float> inputs,
                                          std::size_t outputs) const {
  const std::size_t samples = inputs.size() / inputs_;
  if (inputs.size() % inputs_ != 0 || outputs != samples * trainer_.field.shape().outputs) {
    throw Error("each sample has ", inputs_, " inputs and ", trainer_.field.shape().outputs,
                " outputs, which does not fit ", inputs.size(), " and ", outputs, " values");
  }
  return Matrix<const float>::of(inputs.data(), static_cast<std::int64_t>(samples), inputs_);
}

void NeuralField::training_step(std::span<const float> inputs, std::span<const float> targets,
                                std::span<const float> densities) {
  const Matrix<const float> batch = batch_of(inputs, targets.size());
  if (!densities.empty() && densities.size() != targets.size()) {
    throw Error("there must be a density for each of the ", targets.size(), " targets, not ",
                densities.size());
  }
  if (batch.rows == 0) return;
  if (steps_queued_ == sums_.size()) {
    steps_queued_ = 0;
    sums_.zero();
    trainer_.guard.verify(parameters(), *optimizer_);
  }
  float* gradients = values_.data() + values_.size() / 2;
  const auto values = static_cast<float>(targets.size());
  trainer_.step(batch,
                {.targets = targets.data(),
                 .loss = loss_,
                 .densities = densities.empty() ? nullptr : densities.data(),
                 .sums = sums_.data() + steps_queued_++,
                 .sums_factor = 1 / values},
                values, *optimizer_, {values_.data(), gradients, std::ssize(parameters())});
}

void NeuralField::inference(std::span<const float> inputs, std::span<float> outputs) {
  trainer_.field.run(inference_parameters(), batch_of(inputs, outputs.size()),
                     {.outputs = outputs.data()});
}

double NeuralField::loss() {
  trainer_.guard.verify(parameters(), *optimizer_);
  if (steps_queued_ == 0) throw Error("there is no loss before a training step");
  return sums_.download()[steps_queued_ - 1].loss;
}

std::span<const float> NeuralField::inference_parameters() const {
  return optimizer_->result(values_.span().first(count_));
}

NeuralField create_from_config(Device& device, int inputs, int outputs, std::string_view json) {
  return {device, inputs, outputs, Config::of_tiny_cuda_nn(json)};
}

}  // namespace limn
