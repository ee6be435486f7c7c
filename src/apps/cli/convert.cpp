// `limn render` and `limn export`, which turn a saved fit into another file, and `limn decoder`.
#include <cmath>

#include "apps/cli/commands.h"
#include "apps/cli/output.h"
#include "config/inverse_defaults.h"
#include "export/web_page.h"
#include "limn/exports.h"
#include "limn/image_files.h"
#include "limn/metrics.h"
#include "limn/surfaces.h"
#include "limn/unpacking.h"
#include "operators/viewport_filter.h"

namespace limn {
namespace {

constexpr double kMinCropSide = 0.01;  // in the fit's pixels

Input load_fit(const Path& path) {
  Input input = load_input(path);
  if (std::holds_alternative<Image>(input)) {
    throw Error(path.string(),
                " is an image, not a checkpoint; make one with `limn fit IMAGE -o OUT.limn`");
  }
  return input;
}

// Works out what to draw, and at what size, from --crop, --scale and --size.
Viewport choose_viewport(const Options& options, Shape shape) {
  const std::vector<double> whole{0, 0, static_cast<double>(shape.width),
                                  static_cast<double>(shape.height)};
  const std::vector<double>& crop = options.crop.empty() ? whole : options.crop;
  if (crop[0] < 0 || crop[1] < 0 || crop[2] < kMinCropSide || crop[3] < kMinCropSide ||
      crop[0] + crop[2] > whole[2] || crop[1] + crop[3] > whole[3]) {
    throw UsageError("--crop must be a part of the ", shape.width, "x", shape.height, " picture");
  }
  const double scale = options.scale.value_or(1);
  if (!(scale > 0)) throw UsageError("--scale must be above 0, not ", scale);
  const double width =
      options.size.empty() ? std::max(1.0, std::round(crop[2] * scale)) : options.size[0];
  const double height =
      options.size.empty() ? std::max(1.0, std::round(crop[3] * scale)) : options.size[1];
  check_picture_size(width, height);
  return {static_cast<int>(width), static_cast<int>(height), crop[0], crop[1],
          width / crop[2],         height / crop[3]};
}

// A slice is resampled on its own, so that nothing of its neighbours gets in at its edges.
Image draw_slice(Device& device, const Domain& volume, int z, const Viewport& viewport,
                 const std::function<Image(const Viewport&)>& draw) {
  if (!volume.is_volume()) throw UsageError("--slice is for the fit of a volume");
  if (z < 0 || z >= volume.depth())
    throw UsageError("--slice must be from 0 to ", volume.depth() - 1);
  const Shape slice = volume.slice();
  Image picture = draw({slice.width, slice.height, 0, 1.0 * z * slice.height});
  const Buffer<float> own(device, picture.values);
  picture.shape = {viewport.width, viewport.height, slice.channels};
  picture.slices = 0;
  Buffer<float> resampled(device, picture.shape.values());
  resample_to_viewport(device, own.data(), slice, viewport, resampled.data());
  picture.values = resampled.download();
  return picture;
}

// Writes a packed file, or a web page that holds one.
void export_packed(const Options& options, Input input) {
  const bool is_page = extension_of(options.output) == ".html";
  std::string packed;
  std::optional<double> decoded_psnr;
  if (const auto* given = std::get_if<Packed>(&input)) {
    if (!is_page) throw UsageError(options.inputs.front().string(), " is packed already; copy it");
    packed = encode_packed(*given);
  } else {
    // Packing trains the fit a little, so it is the only export that is worth starting a GPU for.
    const std::unique_ptr<Device> device = options.open_chosen_device();
    const std::unique_ptr<Trainer> trainer = open_trainer(*device, std::move(input));
    if (is_page) require_web_page_can_show(model_settings_of(trainer->config()), trainer->domain());
    packed = exported(*trainer, Path(options.output).replace_extension(".lmz"));
    // A plain PSNR means something only if the target is the picture, and all its pixels count.
    if (!trainer->problem().has_operator() && trainer->problem().weights().empty())
      decoded_psnr = psnr(as_saved(unpack(*device, decode_packed(packed))), trainer->target());
  }
  write_file(options.output, is_page ? web_page(packed, options.output.stem().string()) : packed);

  const Shape shape = decode_packed(packed).picture.shape;
  Json json{{"output", options.output.string()}};
  json.update(size_figures(std::ssize(packed), shape));
  std::string text =
      concat(is_page ? "a page that holds " : "", size_text(std::ssize(packed), shape));
  if (decoded_psnr) {
    json["psnr"] = *decoded_psnr;
    text += concat(", ", fixed(*decoded_psnr, 2), " dB when decoded");
  }
  print_result(options, json, concat(options.output.string(), ": ", text));
}

// Writes the surface of a mesh's fit, or its distances as a volume.
void export_shape(const Options& options, Input input) {
  const std::unique_ptr<Device> device = options.open_chosen_device();
  const std::unique_ptr<Trainer> trainer = open_trainer(*device, std::move(input));
  const int resolution = options.resolution.value_or(kUsualMeshResolution);
  if (!is_mesh_path(options.output)) {
    ImageFormat::of(options.output).require_can_hold(trainer->domain());
    const Image volume = extract_distances(*trainer, resolution);
    save_image(options.output, volume);
    return report_picture(options, volume.domain());
  }
  const std::int64_t faces = save_surface(options.output, *trainer, resolution);
  print_result(options, {{"output", options.output.string()}, {"faces", faces}},
               concat(options.output.string(), ": ", with_commas(faces), " triangles"));
}

}  // namespace

int render(const Options& options) {
  const ImageFormat& format = ImageFormat::of(options.output);
  check_output(options.output, options.inputs.front());
  Input input = load_fit(options.inputs.front());
  const std::unique_ptr<Device> device = options.open_chosen_device();
  const auto save = [&](const Domain& domain, ValueRange range, const auto& draw) {
    const Viewport viewport = choose_viewport(options, domain.slice());
    const bool draws_volume = domain.is_volume() && !options.slice;
    if (draws_volume && viewport != Viewport::whole(domain.slice()))
      throw UsageError("--scale, --size and --crop draw a picture; add --slice to choose one");
    format.require_can_hold(
        draws_volume ? domain
                     : Domain{{viewport.height, viewport.width}, domain.channels, domain.kind});
    const Image picture = draws_volume ? draw(Viewport::whole(domain.shape()))
                          : options.slice
                              ? draw_slice(*device, domain, *options.slice, viewport, draw)
                              : draw(viewport);
    save_picture(options, options.output, picture, range);
    report_picture(options, picture.domain());
  };
  const bool has_changes = !options.changes.assignments.empty();
  if (const auto* packed = std::get_if<Packed>(&input); packed != nullptr && !has_changes) {
    save(packed->picture.domain(), packed->range,
         [&](const Viewport& viewport) { return unpack(*device, *packed, viewport); });
  } else {
    const std::unique_ptr<Trainer> trainer = open_trainer(*device, std::move(input));
    if (has_changes) {
      const Config changed = options.changes.applied_to(trainer->config());
      if (changed.change_from(trainer->config()) == Effect::kRebuild)
        throw UsageError("that setting needs training; give it to `limn fit`");
      trainer->configure(changed);
    }
    save(trainer->domain(), trainer->problem().range(),
         [&](const Viewport& viewport) { return trainer->render(viewport); });
  }
  return 0;
}

int export_parameters(const Options& options) {
  const bool may_be_shape = is_mesh_path(options.output) || is_named_as_an_image(options.output);
  if (!may_be_shape) require_export_extension(options.output);
  check_output(options.output, options.inputs.front());
  const std::string extension = extension_of(options.output);
  Input input = load_fit(options.inputs.front());
  const auto* packed = std::get_if<Packed>(&input);
  const Image& fitted = packed != nullptr ? packed->picture : std::get<Checkpoint>(input).target;
  if (may_be_shape && fitted.stands_for_mesh()) {
    export_shape(options, std::move(input));
    return 0;
  }
  if (options.resolution)
    throw UsageError("--resolution is for the surface or the distances of a mesh's fit");
  require_export_extension(options.output);
  if (extension == ".lmz" || extension == ".html") {
    export_packed(options, std::move(input));
    return 0;
  }
  const std::unique_ptr<Device> device = open_device("cpu", options.threads).device;
  const std::unique_ptr<Trainer> trainer = open_trainer(*device, std::move(input));
  const Exporter& exporter = exporter_for(trainer->config(), options.output);
  write_file(options.output, exported(*trainer, options.output));

  note_export(options, trainer->config());
  Json json{{"output", options.output.string()}};
  const Arrays arrays = trainer->export_arrays();
  std::vector<std::string> names;
  for (const auto& [name, array] : arrays) {
    if (extension != ".json") json["arrays"][name] = array.shape;
    names.push_back(name);
  }
  const std::string text =
      exporter.summary != nullptr ? exporter.summary(arrays) : join(names, ", ");
  print_result(options, json, concat(options.output.string(), ": ", text));
  return 0;
}

int write_decoder(const Options& options) {
  write_file(options.output, web_decoder());
  print_result(options, {{"output", options.output.string()}},
               concat(options.output.string(), ": the JavaScript module of <limn-image>"));
  return 0;
}

}  // namespace limn
