// Decodes a packed file, and draws it without a Trainer.
#include "limn/unpacking.h"

#include <future>

#include "config/inverse_defaults.h"
#include "limn/trainer.h"
#include "problem/alpha.h"
#include "train/memory_needs.h"

namespace limn {
namespace {

// Runs `work`, and reports any Error as a fault of the file, even one about a setting.
template <typename Work>
auto as_file_error(Work work) {
  try {
    return work();
  } catch (const Error& failure) {
    throw Error("the packed file is damaged, or from a newer limn: ", failure.what());
  }
}

}  // namespace

Config config_of(const Packed& packed) {
  return as_file_error([&] {
    const Config stored = Config().apply_json(packed.config);
    // Only the model's sections are taken from the file, so it cannot name an operator or its
    // files.
    Config config;
    config.parse("model.otype", stored.model().component().otype);
    for (const Settings& section : {stored.model(), stored.encoding(), stored.network()})
      config.replace(section);
    config = resolve(config, packed.picture.domain()).first;
    if (footprint_of(model_settings_of(config), packed.picture.domain()).parameters >
        kMaxParametersPerByte * static_cast<double>(packed.parameters.size())) {
      throw Error("it holds less than its header says");
    }
    return config;
  });
}

void load_packed(Model& model, const Packed& packed, std::span<float> parameters) {
  as_file_error(
      [&] { model.load(model.codec()->decode(packed.parameters, packed.step), parameters); });
}

Image unpack(Device& device, const Packed& packed, const Viewport& viewport) {
  const bool is_whole = viewport == Viewport::whole(packed.picture.shape);
  if (!is_whole) check_picture_size(viewport.width, viewport.height);
  const Config config = config_of(packed);
  const Shape shape{viewport.width, viewport.height, packed.picture.shape.channels};
  require_model_memory(device, config, packed.picture.domain());
  require_picture_memory(device, shape);
  // Zeroing the picture's memory takes half as long as decoding, so another thread does it
  // meanwhile.
  std::future<std::vector<float>> values =
      std::async([&] { return std::vector<float>(shape.values()); });
  const std::unique_ptr<Model> model =
      make_model(device, model_settings_of(config), packed.picture.domain());
  Buffer<float> parameters(device, model->layout().size());
  load_packed(*model, packed, parameters.span());

  Image image = packed.picture;
  image.shape = shape;
  if (!is_whole) {
    image.slices = 0;
    image.holds_distances = false;
  }
  image.values = values.get();
  Buffer<float> on_gpu(device, device.is_cuda() ? shape.values() : 0);
  const std::span<float> picture = device.is_cuda() ? on_gpu.span() : image.values;
  model->draw(parameters.span(), viewport, picture);
  if (model->premultiplies()) unpremultiply(device, shape, picture.data());
  apply_scale(device, {packed.range, packed.knee}, image.domain(), picture.data());
  if (device.is_cuda()) device.copy(image.values.data(), picture.data(), picture.size_bytes());
  return image;
}

}  // namespace limn
