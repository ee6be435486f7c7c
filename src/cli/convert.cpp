// render and export: from a checkpoint to another file.
#include <cmath>

#include "cli/commands.h"
#include "cli/output.h"
#include "io/array_files.h"
#include "io/image_files.h"
#include "train/trainer.h"

namespace limn {
namespace {

Checkpoint load_checkpoint(const Path& path) {
  Input input = load_input(path);
  if (std::holds_alternative<Image>(input)) {
    throw Error(path.string(),
                " is an image, not a checkpoint; make one with `limn fit IMAGE -o OUT.limn`");
  }
  return std::get<Checkpoint>(std::move(input));
}

Viewport choose_viewport(const Options& options, Shape shape) {
  const std::vector<double> whole{0, 0, static_cast<double>(shape.width),
                                  static_cast<double>(shape.height)};
  const std::vector<double>& crop = options.crop.empty() ? whole : options.crop;
  if (crop[0] < 0 || crop[1] < 0 || crop[2] < 0.01 || crop[3] < 0.01 ||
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

}  // namespace

int render(const Options& options) {
  require_image_extension(options.output);
  check_output(options.output, options.inputs.front());
  Checkpoint checkpoint = load_checkpoint(options.inputs.front());
  const std::unique_ptr<Device> device = options.open_chosen_device();
  Trainer trainer(*device, std::move(checkpoint));
  const Image picture = trainer.render(choose_viewport(options, trainer.shape()));
  save_picture(options, options.output, picture, trainer.problem().range());
  report_picture(options, picture.shape);
  return 0;
}

int export_parameters(const Options& options) {
  const bool wants_config = extension_of(options.output) == ".json";
  if (!wants_config) require_arrays_extension(options.output);
  check_output(options.output, options.inputs.front());
  const std::unique_ptr<Device> cpu = open_device("cpu").device;
  const Trainer trainer(*cpu, load_checkpoint(options.inputs.front()));
  if (wants_config) {
    write_file(options.output, trainer.resolved_config().to_json(2) + "\n");
    print_result(options, {{"output", options.output.string()}},
                 options.output.string() + ": the config");
    return 0;
  }
  const Arrays arrays = trainer.export_arrays();
  save_arrays(options.output, arrays);
  Json shapes;
  std::vector<std::string> names;
  for (const auto& [name, array] : arrays) {
    shapes[name] = array.shape;
    names.push_back(name);
  }
  print_result(options, {{"output", options.output.string()}, {"arrays", shapes}},
               concat(options.output.string(), ": ",
                      extension_of(options.output) == ".svg"
                          ? with_commas(arrays.at("vertices").shape.front()) + " triangles"
                          : join(names, ", ")));
  return 0;
}

}  // namespace limn
