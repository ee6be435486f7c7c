#include "apps/python/fit_setup.h"

#include "config/input_config.h"
#include "interactive/volume_layout.h"
#include "io/axes.h"
#include "limn/exports.h"
#include "limn/frame.h"
#include "limn/packing.h"
#include "limn/surfaces.h"
#include "operators/catalog.h"
#include "problem/preprocess.h"

namespace limn::python {
namespace {

// A checkpoint cannot hold an operator object, so that is given to it again.
std::unique_ptr<Trainer> reopened(Device& device, Input input, const OperatorPtr& own) {
  auto* checkpoint = std::get_if<Checkpoint>(&input);
  if (own && checkpoint != nullptr &&
      is_custom(Config().apply_json(checkpoint->config).operator_settings()))
    return std::make_unique<Trainer>(device, std::move(*checkpoint), own);
  return open_trainer(device, std::move(input));
}

// Starts a whole new schedule on `image`, from the parameters of another picture's fit.
std::unique_ptr<Trainer> warm_started(Device& device, Image image, const Request& request,
                                      const OperatorPtr& own, const std::vector<float>& weights) {
  // A trainer that cannot keep its parameters restarts, which shows in its count of steps.
  Checkpoint start = decode_checkpoint(request.start);
  start.progress["steps"] = std::max(start.progress["steps"], 1.0);
  std::unique_ptr<Trainer> trainer = reopened(device, std::move(start), own);
  const Shape before = trainer->shape();
  suit_channels_to_model(image, trainer->config());
  Config config = request.applied_to(trainer->config(), own);
  if (request.packed_bytes > 0) config = sized_for(config, image.domain(), request.packed_bytes);
  trainer->retarget(std::move(image), config);
  if (!weights.empty()) trainer->reweigh(weights);
  if (trainer->steps() == 0) {
    throw UsageError("init is a fit of ", to_string(before), ", which cannot start this one of ",
                     to_string(trainer->shape()),
                     "; they need the same size, model and range of values");
  }
  trainer->begin_schedule();
  return trainer;
}

// A picture behind an operator has the measurement's bit depth, which may not hold its values.
void save_picture(Trainer& trainer, const Path& path) {
  Image picture = trainer.render();
  if (const ValueRange range = trainer.problem().range(); outgrows_codes(picture, range)) {
    if (ImageFormat::of(path).holds_floats()) {
      picture.bit_depth = 32;
    } else if (!picture.is_linear) {
      trainer.add_note(concat(path.string(), " holds 0 to 1, and the values span ", range.low,
                              " to ", range.high, "; write .npy or .tif to keep them"));
    }
  }
  save_image(path, picture);
}

}  // namespace

std::string rebuilt_checkpoint(const Trainer& trainer, const std::vector<std::string>& assignments,
                               const Arrays& arrays) {
  Checkpoint checkpoint =
      trainer.clone_untrained(ConfigChanges{{}, assignments}.applied_to(trainer.config()))
          ->checkpoint();
  for (const auto& [name, array] : arrays) checkpoint.state[name] = array;
  checkpoint.progress["steps"] = static_cast<double>(trainer.steps());
  checkpoint.progress["seconds"] = trainer.seconds();
  checkpoint.progress["schedule_finished"] = 1;
  return encode_checkpoint(checkpoint);
}

std::unique_ptr<Trainer> begin_fit(Device& device, Input input, const Request& request,
                                   const HostFloats& weights) {
  const OperatorPtr own = request.own_operator(device);
  auto* image = std::get_if<Image>(&input);
  if (image == nullptr) {
    if (weights.is_valid()) throw UsageError("weights go with an image; a saved fit keeps its own");
    if (!request.start.empty()) throw UsageError("init goes with an image, not with a saved fit");
    std::unique_ptr<Trainer> trainer = reopened(device, std::move(input), own);
    trainer->resume(request.applied_to(trainer->config(), own));
    return trainer;
  }
  const Extents sides = image->domain().size;
  const Array given = weights.is_valid() ? copy_of(weights) : Array{sides, {}};
  if (given.shape != sides)
    throw UsageError("weights must have the shape ", to_string(sides), ", not ",
                     to_string(given.shape));
  if (!request.start.empty())
    return warm_started(device, std::move(*image), request, own, given.values);
  Config config = config_for_input(
      *image, [&](const Config& defaults) { return request.applied_to(defaults, own); });
  if (request.packed_bytes > 0) config = sized_for(config, image->domain(), request.packed_bytes);
  check_memory(device, config, image->domain());
  return std::make_unique<Trainer>(device, std::move(*image), config, given.values);
}

void retarget_to_own_render(Trainer& trainer) {
  const bool was_trained = trainer.steps() > 0;
  trainer.retarget_to_own_picture();
  if (was_trained && trainer.steps() == 0)
    throw Error("this picture cannot be packed as it is; save it as .limn");
}

void save(Trainer& trainer, const Path& path, std::int64_t packed_bytes) {
  if (extension_of(path) == ".limn") return save_checkpoint(path, trainer.checkpoint());
  if (is_named_as_an_image(path)) return save_picture(trainer, path);
  if (is_mesh_path(path) && trainer.problem().given().stands_for_mesh())
    return void(save_surface(path, trainer));
  require_export_extension(path);
  write_file(path, exported(trainer, path, packed_bytes));
}

void save_preview(Trainer& trainer, const Path& path) {
  constexpr double kMaxPreviewSide = 1024;
  Shape own = trainer.shape();
  if (trainer.domain().is_volume())
    own.width = own.height = VolumeLayout::of(trainer.domain(), {}).side;
  // A surface has detail at any size.
  const double zoom = trainer.target().surface
                          ? kMaxPreviewSide / 2 / own.width
                          : std::min(1.0, kMaxPreviewSide / std::max(own.width, own.height));
  const auto shrunk = [&](int side) { return std::max(static_cast<int>(side * zoom), 1); };
  const View view{.viewport = {shrunk(own.width), shrunk(own.height), 0, 0, zoom, zoom},
                  .look = {.stretched = !trainer.target().is_linear}};
  Frame frame{{}, Buffer<std::uint32_t>(trainer.device())};
  Painter(trainer.device()).paint(trainer, view, frame);
  save_image(path, frame.download().to_image());
}

Image image_from(const HostFloats& array, int bit_depth, const std::string& order) {
  try {
    const ArrayAxes axes = ArrayAxes::of(extents_of(array), order, "axes=");
    if (axes.frames() > 1 && order.empty()) throw Error("pass axes= to fit a volume");
    check_size(axes.domain());
    Image image = Image::of(axes.domain(), bit_depth);
    image.channel_kind.reset();
    image.values = axes.gather([&](std::int64_t i) { return array.data()[i]; });
    if (!axes.note.empty()) image.notes.push_back(axes.note);
    image.frames = axes.frames();
    declare_array_channels(image);
    // A masked array of integers has NaN in its holes, which only floats can hold.
    if (std::ranges::any_of(image.values, [](float value) { return std::isnan(value); }))
      image.bit_depth = 32;
    return image;
  } catch (const Error& failure) {
    if (!order.empty()) throw UsageError(failure.what());
    throw UsageError("image must be height by width, with up to ", kMaxDataChannels,
                     " channels last, not ", to_string(extents_of(array)), "; ", failure.what());
  }
}

}  // namespace limn::python
