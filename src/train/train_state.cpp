// Builds a fit's model and optimiser, and chooses its training step.
#include "train/train_state.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "config/inverse_defaults.h"
#include "config/solver_choice.h"
#include "problem/alpha.h"
#include "train/memory_needs.h"
#include "train/proximal_step.h"

namespace limn {
namespace {

// The mean of the caller's weights that are not zero, as the loss applies them.
double usual_given_weight(Problem& problem) {
  const std::vector<float>& weights = problem.given_weights();
  const std::int64_t count = std::ssize(weights) - std::ranges::count(weights, 0.0F);
  if (count == 0) return 1;
  return problem.trained().weight_unit() * std::accumulate(weights.begin(), weights.end(), 0.0) /
         static_cast<double>(count);
}

}  // namespace

Prior prior_of(const Config& config, Problem& problem) {
  const InverseDefaults defaults = inverse_defaults_of(config, problem.domain().is_volume());
  const double tv_term = LossTerms::of(config.loss()).tv;
  double tv = config.get("train.tv");
  if (config.describe("train.tv").is_automatic(tv)) {
    tv = tv_term > 0 ? 0 : defaults.tv_at(defaults.tv_of_noise > 0 ? problem.noise() : 0);
    // Weights say which values matter more, and not how much the prior does.
    if (Fista::is_chosen(config.optimizer())) tv *= usual_given_weight(problem);
  }
  return {static_cast<float>(tv),
          static_cast<float>(defaults.tv_smoothing),
          static_cast<float>(defaults.tv_boost),
          problem.has_operator() && problem.is_positive() && config.train().as<bool>("nonnegative"),
          static_cast<float>(tv_term),
          problem.domain().is_color() ? static_cast<float>(defaults.tv_chroma) : 1};
}

Schedule usual_schedule(const Config& config, Problem& problem, double start) {
  return Schedule::of(
      with_usual_steps(config, problem.given().domain(), problem.trained().has_weights()).train(),
      start);
}

TrainState::TrainState(Device& device, const Config& config, std::shared_ptr<Problem> to_solve)
    : problem(std::move(to_solve)),
      parameters(device),
      premultiplied_target(device),
      best(device),
      measured_pictures(device) {
  revise();
  require_model_memory(device, config, problem->domain());
  model = make_model(device, model_settings_of(config), problem->domain());
  model->check_optimizer(config.optimizer());
  parameters = Buffer<float>(device, model->layout().size());
  optimizer = make_optimizer(device, config.optimizer(), model->layout());
  if (!model->premultiplies()) return;
  if (!problem->is_direct()) {
    throw UsageError(config.model().component().otype,
                     " fit a picture with alpha only from 0 to 1 and with no operator; remove the "
                     "alpha channel, or choose another model");
  }
  premultiplied_target = {device, problem->guess().values};
  premultiply(device, problem->picture(), premultiplied_target.data());
}

void TrainState::initialize(const Config& config) {
  if (model_kind_of(config.model()).is_grid && problem->domain().is_volume())
    return problem->write_guess(parameters.span());
  model->initialize(problem->guess(), config.train().as<std::uint32_t>("seed"), parameters.span());
}

PictureLoss& TrainState::loss(Device& device, const Config& config) {
  if (made_loss) return *made_loss;
  if (const Domain target = problem->measured().domain();
      (target.is_volume() || target.channels > kMaxChannels) &&
      !LossTerms::of(config.loss()).structural.empty()) {
    throw UsageError("SSIM is a loss for pictures of up to ", kMaxChannels,
                     " channels; choose another");
  }
  Objective objective = problem->objective({});
  if (model->premultiplies()) objective.target = premultiplied_target.data();
  return made_loss.emplace(device, objective, LossTerms::of(config.loss()));
}

void TrainState::make_step(Device& device, const Config& config) {
  require_training_memory(device, config, problem->domain());
  best.reserve(parameters.size());
  PictureLoss& whole = loss(device, config);
  const Prior prior = prior_of(config, *problem);
  if (auto* fista = dynamic_cast<Fista*>(optimizer.get())) {
    if (!suits_fista(config) || !problem->trained().is_linear()) {
      throw UsageError(
          "FISTA needs the model of plain pixels or voxels, a linear operator and the ",
          "L2 loss; set optimizer.otype=Adam");
    }
    step = std::make_unique<ProximalStep>(device, *problem, prior, *fista, parameters.span());
  } else if (config.train().as<bool>("fused") && is_plain(*problem, whole.terms(), prior)) {
    step = model->fuse(whole.objective(), *optimizer, parameters.span());
  }
  if (step) return;
  step = std::make_unique<GeneralStep>(device, *model, *problem, whole, prior, *optimizer,
                                       parameters.span());
}

void TrainState::revise() {
  static std::atomic<std::uint64_t> latest;
  revision = ++latest;
}

void TrainState::invalidate() {
  revise();
  if (step) step->invalidate();
}

Arrays TrainState::save() const {
  Arrays state;
  model->save(parameters.span(), state);
  optimizer->save(state);
  return state;
}

void TrainState::load(const Arrays& state) {
  model->load(state, parameters.span());
  optimizer->load(state);
  invalidate();
}

}  // namespace limn
