// Computes the PSNR and SSIM of a fit, and formats its report.
#include "apps/cli/fit_report.h"

#include <iomanip>

#include "apps/cli/output.h"
#include "io/system.h"
#include "limn/metrics.h"
#include "limn/surfaces.h"
#include "train/scores.h"

namespace limn {

Scores Scores::of(const Options& options, Trainer& trainer, Image picture) {
  const ScoredPair pair(trainer, std::move(picture));
  const bool shows_all = options.json || !options.table.empty();
  return {pair.psnr(), pair.ssim(), shows_all ? limn::ms_ssim(pair.ours(), pair.given()) : NAN};
}

std::string add_other_scores(Trainer& trainer, const Image& picture, double psnr, Json& json) {
  const Problem& problem = trainer.problem();
  if (problem.has_operator()) return " to the measurement";
  const auto add = [&](const char* key, double decibels, const char* meaning) {
    json[key] = decibels;
    return concat("; ", fixed(decibels, 2), " dB ", meaning);
  };
  if (problem.scale().knee > 0)
    return add("log_psnr", trainer.measure_picture(picture).psnr, "on the logarithmic scale");
  if (trainer.ignores_hidden_color())
    return add("visible_psnr", trainer.measure_picture(picture).psnr,
               "with colour weighed by alpha");
  if (problem.range() == ValueRange()) return "";
  return add("range_psnr", psnr + 20 * std::log10(problem.range().span()),
             "of the data's own range");
}

Report report_fit(const Options& options, const Job& job, Trainer& trainer, Outcome outcome) {
  const Shape shape = trainer.shape();
  const double to_reference =
      outcome.reference.values.empty() ? 0 : psnr_against(outcome.reference, outcome.picture);
  const auto [decibels, similarity, multiscale] =
      outcome.scores ? *outcome.scores : Scores::of(options, trainer, outcome.picture);
  const std::int64_t skipped = trainer.skipped_steps();
  const std::string_view model = trainer.config().model().component().otype;
  Json json{{"input", job.input.string()},
            {"model", model},
            {"device", trainer.device().id()},
            {"width", shape.width},
            {"height", trainer.domain().slice().height},
            {"channels", shape.channels},
            {"parameters", trainer.parameter_count()},
            {"steps", trainer.steps()},
            {"skipped_steps", skipped},
            {"finished", trainer.schedule().finished},
            {"seconds", outcome.seconds},
            {"total_seconds", outcome.total_seconds},
            {"psnr", decibels},
            {"ssim", similarity},
            {"ms_ssim", multiscale}};
  if (trainer.domain().is_volume()) json["slices"] = trainer.domain().depth();
  std::string scores = concat(fixed(decibels, 2), " dB, SSIM ", fixed(similarity, 4));
  scores += add_other_scores(trainer, outcome.picture, decibels, json);
  if (trainer.target().surface && outcome.packed_bytes == 0) {
    const SurfaceScores surface = SurfaceScores::of(trainer);
    json.update({{"iou", surface.iou}, {"chamfer", surface.chamfer}});
    scores = concat("IoU ", fixed(surface.iou, 4), ", Chamfer distance ", std::setprecision(3),
                    surface.chamfer);
  }
  // --target-psnr applies to what training measures.
  const auto as_trained = json.contains("log_psnr")       ? json["log_psnr"].get<double>()
                          : json.contains("visible_psnr") ? json["visible_psnr"].get<double>()
                                                          : decibels;
  if (!outcome.reference.values.empty()) {
    json["reference_psnr"] = to_reference;
    scores += concat(", ", fixed(to_reference, 2), " dB to the reference");
  }
  if (outcome.packed_bytes > 0) {
    json.update(size_figures(outcome.packed_bytes, shape));
    scores += ", decoded from " + size_text(outcome.packed_bytes, shape);
  }
  const std::string text =
      concat(job.input.string(), ": ", scores, " (", model, ", ",
             with_commas(trainer.parameter_count()), " parameters, ", with_commas(trainer.steps()),
             " steps, ", readable_seconds(outcome.seconds), " on ", trainer.device().name(), ")");
  if (skipped > 0)
    options.note(concat("skipped ", with_commas(skipped), " steps whose gradients overflowed"));
  if (options.target_psnr && as_trained < *options.target_psnr && !was_interrupted()) {
    options.note(concat(job.packs() ? "the packed file is" : "the schedule ended", " short of ",
                        *options.target_psnr, " dB; choose a larger model or more --steps"));
  }
  return {json, text};
}

}  // namespace limn
