// Brings a fit and its target into the form in which they are compared.
#include "train/scores.h"

#include "limn/metrics.h"

namespace limn {

ScoredPair::ScoredPair(Trainer& trainer, Image picture) : target_(trainer.target()) {
  const Problem& problem = trainer.problem();
  if (problem.has_operator()) {
    // A linear scale can be undone exactly, so the prediction is that of `picture`.
    ours_ = {target_.shape, 32, download(trainer.device(), trainer.predict_picture(picture))};
    ours_.channel_kind = target_.channel_kind;
    ours_.slices = target_.slices;
    for (float& value : ours_.values) value *= problem.unit();
    ours_ = stretched(std::move(ours_), problem.measured_range());
    own_given_ = stretched(target_, problem.measured_range());
  } else {
    ours_ = as_saved(std::move(picture));
  }
  // The metrics skip NaN, which keeps pixels with no weight out of the scores.
  const std::vector<float> weights = problem.weights();
  for (std::size_t i = 0; !weights.empty() && i < ours_.values.size(); ++i) {
    if (weights[i / ours_.shape.channels] == 0) ours_.values[i] = NAN;
  }
}

double ScoredPair::psnr() const { return limn::psnr(ours_, given()); }

double ScoredPair::ssim() const { return limn::ssim(ours_, given()); }

double psnr_of(Trainer& trainer) { return ScoredPair(trainer, trainer.render()).psnr(); }

}  // namespace limn
