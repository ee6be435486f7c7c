#include "apps/cli/slab_job.h"

#include "apps/cli/output.h"
#include "apps/cli/progress_bar.h"
#include "limn/metrics.h"
#include "train/slabs.h"

namespace limn {

int choose_slab(const Options& options, const Job& job, const Device& device, const Config& config,
                const Domain& given) {
  // No one model holds the result, so there is nothing but the volume to save.
  const bool saves_only_volume = !job.picture.empty() && job.output.empty() && job.log.empty() &&
                                 job.error_map.empty() && options.table.empty() &&
                                 options.render_every == 0;
  constexpr std::string_view kOnlyVolume = "give --render, and no other output";
  const bool is_separable = can_fit_in_slabs(config, given);
  if (options.slab > 0) {
    if (!is_separable)
      throw UsageError(
          "--slab needs a parallel beam as the only operator, with a row for each slice");
    if (!saves_only_volume) throw UsageError("with --slab, ", kOnlyVolume);
    return options.slab;
  }
  try {
    check_memory(device, config, given);
    return 0;
  } catch (const UsageError&) {
    throw;
  } catch (const Error& failure) {
    if (!is_separable) throw;
    if (!saves_only_volume) throw Error(failure.what(), "; or, to work in slabs, ", kOnlyVolume);
  }
  return largest_slab(device, config, given);
}

JobResult run_in_slabs(const Options& options, const Job& job, Device& device,
                       const Image& projections, const Config& config, int slab) {
  const Domain domain = resolve(config, projections.domain()).second;
  ImageFormat::of(job.picture).require_can_hold(domain);
  const Image reference = load_reference(options, domain);
  const SlabFit fit = [&] {
    ProgressBar bar(!options.quiet);
    return fit_in_slabs(device, projections, config, slab,
                        [&](Trainer& trainer, int number, int count) {
                          while (!trainer.schedule().finished) {
                            trainer.advance(INT32_MAX);
                            bar.update((number + trainer.schedule().fraction_done()) / count,
                                       concat("slab ", number + 1, " of ", count));
                          }
                        });
  }();
  for (const std::string& note : fit.notes) options.note(concat(job.input.string(), ": ", note));
  save_picture(options, job.picture, fit.volume, fit.range);
  options.note("wrote " + job.picture.string());

  const int slabs = divide_up(domain.depth(), slab);
  Json json{{"input", job.input.string()},
            {"model", config.model().component().otype},
            {"device", device.id()}};
  json.update(sides_of(domain));
  json.update({{"slabs", slabs}, {"finished", true}, {"seconds", fit.seconds}});
  std::string text = concat(job.input.string(), ": ", to_string(domain), " in ", slabs,
                            slabs == 1 ? " slab" : " slabs");
  if (!reference.values.empty()) {
    json["reference_psnr"] = psnr_against(reference, fit.volume);
    text += concat(", ", fixed(json["reference_psnr"], 2), " dB to the reference");
  }
  return {{json, concat(text, " (", readable_seconds(fit.seconds), " on ", device.name(), ")")}};
}

}  // namespace limn
