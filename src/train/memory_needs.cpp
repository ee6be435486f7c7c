// Estimates a fit's memory from its model's Footprint.
#include "train/memory_needs.h"

#include "config/inverse_defaults.h"
#include "core/memory.h"
#include "limn/field.h"
#include "limn/trainer.h"
#include "losses/picture_loss.h"
#include "operators/catalog.h"
#include "optimizers/fista.h"
#include "train/best_state.h"

namespace limn {
namespace {

constexpr std::string_view kSmallerPicture = "use a smaller picture";

std::string_view smaller_picture(const Domain& picture) {
  return picture.is_volume()
             ? "use a smaller volume; for a scan, lower the operator's size and slices"
             : kSmallerPicture;
}

double bytes_in(Shape shape) { return sizeof(float) * static_cast<double>(shape.values()); }

bool has_operator(const Config& config) { return !links_of(config.operator_settings()).empty(); }

// In bytes of the device's memory. `limn bench estimates` compares the constants with real fits.
struct MemoryNeeds {
  double parameters;
  double model;
  double model_on_host;  // what a GPU leaves there
  double training;

  static MemoryNeeds of(const Device& device, const Config& config, const Domain& picture) {
    // The general step keeps a picture, its gradient and its residual. An operator adds its own
    // buffers, and those that find its gain.
    constexpr double kGeneralStepBytesPerValue = 12;
    constexpr double kOperatorBytesPerValue = 22;
    // The first guess and its normalised copy stay in the host's memory.
    constexpr double kGuessBytesPerValue = 14;
    const Footprint footprint = footprint_of(model_settings_of(config), picture);
    double bytes_per_value = footprint.bytes_per_value;
    const LossTerms terms = LossTerms::of(config.loss());
    if (!config.train().as<bool>("fused"))
      bytes_per_value = std::max(bytes_per_value, kGeneralStepBytesPerValue);
    if (!terms.is_plain())
      bytes_per_value = std::max(bytes_per_value, kGeneralStepBytesPerValue + 4);
    if (has_operator(config))
      bytes_per_value = kOperatorBytesPerValue + (device.is_cuda() ? 0 : kGuessBytesPerValue);
    bytes_per_value += PictureLoss::bytes_per_value(terms);
    // The trainer keeps a copy of the best parameters.
    const double best =
        BestState::is_kept(static_cast<std::size_t>(footprint.parameters)) ? sizeof(float) : 0;
    double model = footprint.parameters * (footprint.bytes_per_parameter + best);
    if (Fista::is_chosen(config.optimizer())) {
      // It keeps two more numbers for each parameter, and its step only the gradient.
      model = footprint.parameters * (3 * sizeof(float) + best);
      bytes_per_value = sizeof(float) + (device.is_cuda() ? 0 : 2 * sizeof(float));
    }
    const double on_host = footprint.parameters * footprint.host_bytes_per_parameter;
    // A deterministic GPU sums a network's gradients in copies, and an encoding's in 64 bits.
    const bool has_scratch = device.is_cuda() && config.train().as<bool>("deterministic") &&
                             model_kind_of(config.model()).has_network;
    const double scratch =
        has_scratch ? std::max<double>(kMaxScratchBytes, 8 * footprint.parameters) : 0;
    return {footprint.parameters, device.is_cuda() ? model : model + on_host, on_host,
            scratch + bytes_per_value * static_cast<double>(picture.shape().values())};
  }
};

std::string_view smaller_model(const Config& config) {
  return model_kind_of(config.model()).how_to_shrink;
}

void require_on(const Device& device, const std::string& work, double bytes,
                std::string_view cure) {
  if (!device.is_cuda()) return require_host_memory(work, bytes, cure);
  if (bytes > kMinCheckedBytes)
    require_memory(work, bytes, device.free_bytes(), concat(cure, ", or add --device cpu"),
                   "the GPU's memory");
}

}  // namespace

void require_model_memory(const Device& device, const Config& config, const Domain& picture) {
  require_on(device, "the model", MemoryNeeds::of(device, config, picture).model,
             model_kind_of(config.model()).is_grid && picture.is_volume() ? smaller_picture(picture)
                                                                          : smaller_model(config));
}

void require_training_memory(const Device& device, const Config& config, const Domain& picture) {
  require_on(device, "training", MemoryNeeds::of(device, config, picture).training,
             smaller_picture(picture));
}

void require_picture_memory(const Device& device, Shape picture) {
  const std::string work = "a picture of " + to_string(picture);
  require_host_memory(work, bytes_in(picture), "draw a smaller one");
  if (device.is_cuda()) require_on(device, work, bytes_in(picture), "draw a smaller one");
}

FitMemory FitMemory::of(const Device& device, const Config& config, Shape given,
                        const Domain& domain) {
  // A checkpoint copies the parameters, Adam's moments and about one more number for each. From a
  // GPU, they pass through further buffers.
  constexpr double kSavedBytesPerParameter = 16;
  constexpr double kDownloadedBytesPerParameter = 18;
  constexpr double kGpuDriverBytes = 5e6;
  // An operator needs the measurement's prediction and gradient, and some copies of it.
  constexpr double kMeasurementCopies = 5;
  const MemoryNeeds needs = MemoryNeeds::of(device, config, domain);
  const double picture = bytes_in(domain.shape());
  // FISTA works in place, and the host's copy does not count on a GPU.
  const double copies = !has_operator(config)                  ? 1
                        : Fista::is_chosen(config.optimizer()) ? (device.is_cuda() ? 4 : 5)
                                                               : kMeasurementCopies;
  const double lasting = needs.model + bytes_in(given) * copies;
  // Training frees its buffers, and the checkpoint takes their place. A small picture is drawn and
  // scored while that is being written.
  const double checkpoint =
      bytes_in(given) + needs.parameters * (device.is_cuda() ? kDownloadedBytesPerParameter
                                                             : kSavedBytesPerParameter);
  const double saving =
      is_small(domain.shape()) ? checkpoint + 2 * picture : std::max(checkpoint, 2 * picture);
  const double guesses = has_operator(config) ? bytes_in(given) + 3 * picture : 0;
  const bool is_mostly_model = 2 * needs.model > lasting + needs.training &&
                               !(domain.is_volume() && model_kind_of(config.model()).is_grid);
  if (!device.is_cuda())
    return {lasting + std::max(needs.training, guesses + saving), 0, is_mostly_model};
  return {kGpuDriverBytes + needs.model_on_host + bytes_in(given) + guesses + saving,
          lasting + std::max(needs.training, picture), is_mostly_model};
}

void require_fit_memory(const Device& device, const Config& config, Shape given,
                        const Domain& picture) {
  const FitMemory memory = FitMemory::of(device, config, given, picture);
  const std::string work = "fitting " + to_string(picture);
  const std::string_view cure =
      memory.is_mostly_model ? smaller_model(config) : smaller_picture(picture);
  require_on(device, work, memory.gpu, cure);
  require_host_memory(work, memory.host, cure);
}

void require_memory_for_all(const Device& device, const std::string& work,
                            const std::vector<Config>& configs, const std::vector<Config>& freed,
                            const Domain& given) {
  double host = 0;
  double gpu = 0;
  for (const std::vector<Config>* list : {&configs, &freed}) {
    for (const Config& config : *list) {
      const auto [resolved, picture] = resolve(config, given);
      const FitMemory memory = FitMemory::of(device, resolved, given.shape(), picture);
      // Scoring draws the whole picture beside the buffers of training.
      const double scoring = bytes_in(picture.shape());
      const double sign = list == &freed ? -1 : 1;
      host += sign * (memory.host + scoring);
      gpu += sign * (memory.gpu + scoring);
    }
  }
  if (device.is_cuda()) require_on(device, work, gpu, kSmallerPicture);
  require_host_memory(work, host, kSmallerPicture);
}

}  // namespace limn
