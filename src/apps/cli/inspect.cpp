// `limn info`, which describes an image or a saved fit.
#include "apps/cli/commands.h"
#include "apps/cli/fit_report.h"
#include "apps/cli/output.h"
#include "limn/image_files.h"
#include "limn/trainer.h"
#include "limn/unpacking.h"
#include "train/scores.h"

namespace limn {
namespace {

Json describe(const char* kind, const Image& image) {
  Json json{{"kind", kind}};
  json.update(sides_of(image.domain()));
  json.update({{"channel_kind", channel_kind_name(image.domain().kind)},
               {"bit_depth", image.bit_depth},
               {"linear", image.is_linear},
               {"profile", !image.profile.empty()}});
  const Placement& place = image.placement;
  if (image.slices > 0) json["spacing"] = {place.spacing(0), place.spacing(1), place.spacing(2)};
  return json;
}

std::string format_of(const Image& image) {
  return concat(
      to_string(image.domain()), " of ", image.bit_depth, " bits",
      image.domain().is_color() ? "" : concat(", as ", channel_kind_name(image.domain().kind)),
      image.is_linear ? ", linear HDR" : "", image.profile.empty() ? "" : ", with a colour profile",
      image.placement == Placement()
          ? ""
          : concat(", voxels of ", image.placement.spacing(0), " x ", image.placement.spacing(1),
                   " x ", image.placement.spacing(2)),
      image.is_scan() ? ", a scan's projections" : "");
}

void describe_packed(const Options& options, const Packed& packed) {
  const Config config = config_of(packed);
  const std::string_view model = config.model().component().otype;
  const std::int64_t bytes = std::ssize(encode_packed(packed));
  Json json = describe("packed", packed.picture);
  json.update(size_figures(bytes, packed.picture.shape));
  json.update({{"model", model}, {"config", Json::parse(config.model_json())}});
  print_result(options, json,
               concat("packed  ", format_of(packed.picture), "\nmodel   ", model, "\nsize    ",
                      size_text(bytes, packed.picture.shape), "\nconfig  ", config.model_json()));
}

}  // namespace

int info(const Options& options) {
  Input input = describe_input(options.inputs.front(), options.reader());
  if (const auto* image = std::get_if<Image>(&input)) {
    Json json = describe("image", *image);
    json["frames"] = image->frames;
    print_result(options, json, "image  " + format_of(*image));
    note_remarks(options, options.inputs.front(), *image);
    return 0;
  }
  if (const auto* packed = std::get_if<Packed>(&input)) {
    describe_packed(options, *packed);
    return 0;
  }
  const std::unique_ptr<Device> cpu = open_device("cpu", options.threads).device;
  Trainer trainer(*cpu, std::get<Checkpoint>(std::move(input)));
  const std::string_view model = trainer.config().model().component().otype;
  const std::string config = trainer.resolved_config().to_json();
  const Schedule& schedule = trainer.schedule();
  // A program's own operator is not in the file, so a fit through one has no score here.
  const bool has_score = !is_custom(trainer.config().operator_settings());
  const Image picture = has_score ? trainer.render() : trainer.problem().blank_picture();
  const double decibels = has_score ? ScoredPair(trainer, picture).psnr() : NAN;
  Json json = describe("checkpoint", picture);
  json.update({{"model", model},
               {"parameters", trainer.parameter_count()},
               {"steps", trainer.steps()},
               {"seconds", trainer.seconds()},
               {"finished", schedule.finished},
               {"psnr", decibels},
               {"config", Json::parse(config)}});
  const std::string score = has_score ? concat(fixed(decibels, 2), " dB",
                                               add_other_scores(trainer, picture, decibels, json))
                                      : "unknown without its own operator";
  print_result(
      options, json,
      concat("checkpoint  ", format_of(picture), "\nmodel       ", model, ", ",
             with_commas(trainer.parameter_count()), " parameters", "\ntraining    ",
             with_commas(trainer.steps()), " steps in ", readable_seconds(trainer.seconds()), "; ",
             schedule.finished ? "finished"
                               : fixed(100 * schedule.fraction_done(), 0) + "% of its schedule",
             "\nPSNR        ", score, "\nconfig      ", config));
  return 0;
}

}  // namespace limn
