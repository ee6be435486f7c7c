// `limn apply` simulates what an operator measures of a picture. With --adjoint or --fbp it goes
// the other way, from a measurement to a picture.
#include "apps/cli/commands.h"
#include "apps/cli/output.h"
#include "config/input_config.h"
#include "limn/image_files.h"
#include "operators/catalog.h"
#include "problem/simulation.h"
#include "problem/source_image.h"

namespace limn {

int apply(const Options& options) {
  const ImageFormat& format = ImageFormat::of(options.output);
  check_output(options.output, options.inputs.front());
  for (const Path& input : other_files_read(options)) check_output(options.output, input);
  Image input = options.reader().load(options.inputs.front());
  // A scanner's angles describe the input as a measurement, and not as the picture.
  if (!options.adjoint && !options.fbp) input.view_degrees.clear();
  const Config config = config_for_input(input, options.changes);
  Settings operator_settings = config.operator_settings();
  if (options.fbp || count_unknown_pixels(input) == 0)
    note_remarks(options, options.inputs.front(), input);
  const std::unique_ptr<Device> device = options.open_chosen_device();

  // Some operators take only grey or only RGB, so a picture with more channels is converted first.
  const int channels = channels_taken_by(operator_settings);
  if (!options.adjoint && !options.fbp && channels > 0 && input.slices == 0 &&
      channels < input.shape.channels) {
    input = SourceImage{std::move(input), {}}.clean_picture(config);
    options.note(concat("the operator takes the picture in ", channels == 1 ? "grey" : "RGB"));
  }

  const auto run = options.adjoint ? apply_transpose
                   : options.fbp   ? filtered_back_projection
                                   : simulate;
  Image result = run(*device, input, operator_settings);
  for (const std::string& note : result.notes) options.note(note);
  if (run == simulate)
    add_noise(result, operator_settings, options.noise, config.train().as<std::uint32_t>("seed"));
  if (!format.holds_floats()) result.bit_depth = input.bit_depth;
  save_picture(options, options.output, result, ValueRange::of(result));
  report_picture(options, result.domain());
  return 0;
}

}  // namespace limn
