// The members of Trainer that keep a fit from ending worse than it has been, or in silence as
// nothing at all.
#include "limn/encoding.h"
#include "limn/operators.h"
#include "limn/trainer.h"
#include "optimizers/fista.h"
#include "train/train_state.h"

namespace limn {
namespace {

constexpr double kCollapseDecibels = 6;
constexpr double kMinDecibelsOverFlat = 0.5;
// A shorter schedule may simply not have got anywhere yet.
constexpr std::int64_t kMinStepsToConverge = 100;

// Compares PSNRs. Errors of under a third of a percent of the range all count as none.
class PsnrScale {
 public:
  explicit PsnrScale(const Problem& problem)
      : ceiling_(problem.psnr(kNegligibleError *
                              static_cast<double>(problem.measured().shape.values()))) {}

  // The decibels by which `a` is better than `b`. NaN is worse than anything.
  [[nodiscard]] double lead(double a, double b) const { return capped(a) - capped(b); }

 private:
  static constexpr double kNegligibleError = 1e-5;

  [[nodiscard]] double capped(double psnr) const {
    return std::isnan(psnr) ? -1e3 : std::clamp(psnr, -1e3, ceiling_);
  }

  double ceiling_;
};

// Estimates the PSNR of a flat colour from a sample of the pixels, for a direct problem.
double sampled_flat_psnr(Problem& problem) {
  constexpr int kSamples = 1024;
  const Image& image = problem.guess();
  const std::int64_t stride = image.shape.pixels() / kSamples | 1;
  double variances = 0;
  for (int c = 0; c < image.shape.channels; ++c) {
    double sum = 0;
    double squares = 0;
    double count = 0;
    for (std::int64_t pixel = 0; pixel < image.shape.pixels(); pixel += stride, ++count) {
      const double value = image.values[pixel * image.shape.channels + c];
      sum += value;
      squares += value * value;
    }
    variances += std::max(squares / count - std::pow(sum / count, 2), 0.0);
  }
  return problem.psnr(variances * static_cast<double>(image.shape.pixels()));
}

std::string in_decibels(double psnr) { return fixed(psnr, 1) + " dB"; }

}  // namespace

Image Trainer::flat_picture() const {
  const std::vector<float> mean = state_->problem->mean_of_guess();
  Image flat = problem().blank_picture();
  flat.values.resize(shape().values());
  for (auto pixel = flat.values.begin(); pixel != flat.values.end(); pixel += shape().channels)
    std::copy_n(mean.begin(), shape().channels, pixel);
  return flat;
}

StepStats Trainer::measure_flat() {
  picture_.resize(shape().values());
  const auto picture = Matrix<float>::of(picture_.data(), shape().pixels(), shape().channels);
  for (int c = 0; const float mean : state_->problem->mean_of_guess())
    fill(device_, picture.some_columns(c++, 1), mean);
  return measure_drawing();
}

// Guards a model that can diverge against a change of the learning rate. Before a rise, it saves
// the fit. On a fall, it restores that fit if this one has collapsed since. It returns false if the
// fit is then still no better than a flat picture, and so should restart.
bool Trainer::recover_for_rate(double rate) {
  const double before = config_.get("optimizer.learning_rate");
  if (rate == before || steps_ == 0 || !state_->model->can_diverge()) return true;
  double psnr = measure().psnr;
  if (rate > before) {
    if (fallback_.state.empty() || psnr > fallback_.merit) fallback_ = {state_->save(), psnr};
    return true;
  }
  if (!fallback_.state.empty() && psnr < fallback_.merit - kCollapseDecibels) {
    state_->load(fallback_.state);
    psnr = fallback_.merit;
  }
  return psnr > measure_flat().psnr + kMinDecibelsOverFlat;
}

// The PSNR, unless the loss is one that is meant to cost some. Higher is better.
double Trainer::merit() {
  const StepStats now = measure();
  return LossTerms::of(config_.loss()).is_plain() ? now.psnr : -now.loss;
}

// At the end of an extended schedule, returns to the fit from before it if that was better.
void Trainer::keep_better_fit() {
  if (!previous_.state.empty() && merit() < previous_.merit) state_->load(previous_.state);
  previous_ = {};
}

// Returns to the best state if that really is better than `last` by `margin` decibels, and gives
// its figures. Total variation is meant to cost PSNR, so under that prior it must be smoother too.
// That does not hold with no margin, which is for a fit that is worse than a flat picture.
std::optional<StepStats> Trainer::return_to_best(const StepStats& last, double margin) {
  const auto roughness = [&]() -> float {
    if (margin == 0 || !prior_of(config_, *state_->problem).has_tv()) return 0;
    Buffer<float> total(device_, 1);
    make_volume_variation(device_, domain(), 1e-3F)
        ->forward({draw(Viewport::whole(shape()), {.stretched = true}).data(), total.data()});
    return total.download().front();
  };
  const float last_roughness = roughness();
  const Arrays last_state = state_->save();
  state_->best.restore(state_->parameters.span());
  // The optimiser's moments and averages belong to the state that diverged.
  state_->optimizer = make_optimizer(device_, config_.optimizer(), model().layout());
  state_->optimizer->adopt(state_->parameters.data());
  const StepStats best = measure();
  const bool is_better = PsnrScale(problem()).lead(best.psnr, last.psnr) > margin &&
                         !(best.loss >= last.loss) && !(roughness() > last_roughness);
  if (is_better || !std::isfinite(last.loss)) return best;
  state_->load(last_state);
  return {};
}

void Trainer::require_convergence() {
  const PsnrScale scale(problem());
  BestState& best = state_->best;
  best.look_at(steps_);
  // Drawing the fit again would take a good part of a short schedule's time, so a healthy last
  // step is trusted. Early in a fit, a single step can change everything.
  constexpr std::int64_t kMinStepsToTrust = 20;
  if (const double psnr = stats_.back().psnr;
      steps_ >= kMinStepsToTrust && problem().is_direct() &&
      psnr > sampled_flat_psnr(*state_->problem) + kCollapseDecibels / 2 &&
      scale.lead(best.psnr(), psnr) < kCollapseDecibels) {
    return;
  }
  // The pictures that are drawn here take the place of the step's buffers.
  release_workspace();
  const StepStats last = measure();
  best.after_batch(last.psnr, last.psnr);
  const bool has_collapsed =
      best.exists() && scale.lead(best.psnr(), last.psnr) > kCollapseDecibels;
  const StepStats flat = measure_flat();
  const auto is_below_flat = [&](const StepStats& fit, double margin) {
    return scale.lead(flat.psnr, fit.psnr) > margin && !(fit.loss <= flat.loss);
  };
  const bool is_long = steps_ >= kMinStepsToConverge;
  std::optional<StepStats> restored;
  if (has_collapsed || (is_long && best.exists() && is_below_flat(last, kMinDecibelsOverFlat)))
    restored =
        return_to_best(last, is_below_flat(last, kMinDecibelsOverFlat) ? 0 : kCollapseDecibels);
  const StepStats& result = restored ? *restored : last;
  picture_ = Buffer<float>(device_);

  const bool has_detail = scale.lead(INFINITY, flat.psnr) > kCollapseDecibels;
  const bool has_learnt =
      !has_detail || scale.lead(result.psnr, flat.psnr) > 0.1 * kMinDecibelsOverFlat;
  const bool has_diverged = restored && scale.lead(result.psnr, last.psnr) > kCollapseDecibels;
  const std::string cure = concat(
      problem().has_operator() ? "check the operator, " : "", restored ? "" : "train for longer, ",
      problem().has_operator() || !restored ? "or " : "", "lower optimizer.learning_rate");
  if (is_long && ((has_diverged && !has_learnt) ||
                  (is_below_flat(result, kCollapseDecibels / 2) &&
                   scale.lead(INFINITY, result.psnr) > 3 * kCollapseDecibels))) {
    throw Error("the fit did not converge: it ended at ", in_decibels(last.psnr),
                ", and never beat a flat colour, which scores ", in_decibels(flat.psnr), "; ",
                cure);
  }
  if (restored) {
    returned_to_best_ = true;
    notes_.push_back(
        concat("warning: the fit diverged to ", in_decibels(last.psnr),
               ", so it returns to its best state, from step ", with_commas(best.step()), "; ",
               is_long || Fista::is_chosen(config_.optimizer()) ? cure : "train for longer"));
  }
  if (is_below_flat(result, kMinDecibelsOverFlat) || (is_long && !has_learnt)) {
    notes_.push_back(concat(
        "warning: at ", in_decibels(result.psnr), " the fit is no better than a flat colour; ",
        is_long ? concat("choose a larger model, ", cure) : "train for longer"));
  }
}

}  // namespace limn
