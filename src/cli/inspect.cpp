// compare and info.
#include "cli/commands.h"
#include "cli/output.h"
#include "io/image_files.h"
#include "metrics/metrics.h"
#include "train/trainer.h"

namespace limn {
namespace {

Json describe(const char* kind, const Image& image) {
  return {{"kind", kind},
          {"width", image.shape.width},
          {"height", image.shape.height},
          {"channels", image.shape.channels},
          {"bit_depth", image.bit_depth}};
}

std::string format_of(const Image& image) {
  return concat(to_string(image.shape), " of ", image.bit_depth, " bits");
}

}  // namespace

int compare(const Options& options) {
  const Image a = load_image(options.inputs[0]);
  const Image b = load_image(options.inputs[1]);
  require_finite(a, options.inputs[0].string());
  require_finite(b, options.inputs[1].string());
  const double decibels = psnr(a, b);
  const double similarity = ssim(a, b);
  const double multiscale = ms_ssim(a, b);
  print_result(options, {{"psnr", decibels}, {"ssim", similarity}, {"ms_ssim", multiscale}},
               concat("PSNR     ", fixed(decibels, 2), " dB\nSSIM     ", fixed(similarity, 4),
                      "\nMS-SSIM  ", fixed(multiscale, 4)));
  return 0;
}

int info(const Options& options) {
  Input input = load_input(options.inputs.front());
  if (const auto* image = std::get_if<Image>(&input)) {
    print_result(options, describe("image", *image), "image  " + format_of(*image));
    return 0;
  }
  const std::unique_ptr<Device> cpu = open_device("cpu").device;
  Trainer trainer(*cpu, std::get<Checkpoint>(std::move(input)));
  const std::string_view model = trainer.config().model().component().otype;
  const std::string config = trainer.resolved_config().to_json();
  const Schedule& schedule = trainer.schedule();
  const double decibels = trainer.measure().psnr;
  const Image picture{trainer.shape(), trainer.target().bit_depth, {}};
  Json json = describe("checkpoint", picture);
  json.update({{"model", model},
               {"parameters", trainer.parameter_count()},
               {"steps", trainer.steps()},
               {"seconds", trainer.seconds()},
               {"finished", schedule.finished},
               {"psnr", decibels},
               {"config", Json::parse(config)}});
  print_result(
      options, json,
      concat("checkpoint  ", format_of(picture), "\nmodel       ", model, ", ",
             with_commas(trainer.parameter_count()), " parameters", "\ntraining    ",
             with_commas(trainer.steps()), " steps in ", readable_seconds(trainer.seconds()), "; ",
             schedule.finished ? "finished"
                               : fixed(100 * schedule.share_done(), 0) + "% of its schedule",
             "\nPSNR        ", fixed(decibels, 2), " dB", "\nconfig      ", config));
  return 0;
}

}  // namespace limn
