// Trainer: training in batches, changing settings during a fit, and measuring it. The other
// trainer_*.cpp files draw a fit, save and open it, and guard it against divergence.
#include "limn/trainer.h"

#include <algorithm>
#include <cmath>

#include "config/input_config.h"
#include "config/inverse_defaults.h"
#include "config/solver_choice.h"
#include "core/stopwatch.h"
#include "limn/metrics.h"
#include "operators/catalog.h"
#include "optimizers/fista.h"
#include "problem/alpha.h"
#include "train/held_rows.h"
#include "train/voxel_start.h"

namespace limn {
namespace {

bool differ(const Settings& a, const Settings& b) { return a.change_from(b) != Effect::kNone; }

bool models_differ(const Config& a, const Config& b) {
  return differ(a.model(), b.model()) || differ(a.encoding(), b.encoding()) ||
         differ(a.network(), b.network());
}

// Replaces each keyword, such as center=find, by the number that the measurement gave.
Settings with_found_values(Settings asked, const Settings& examined) {
  const std::vector<Settings*> links = links_of(asked);
  for (std::size_t i = 0; const Settings* found : links_of(examined)) {
    Settings& link = *links.at(i++);
    for (const Setting* setting : link.table()) {
      if (link.get(setting->key) == Setting::kKeyword)
        link.set(setting->key, found->get(setting->key));
    }
  }
  return asked;
}

Config loaded_and_resolved(Config config, const Image& given) {
  return resolve(with_scan_angles(std::move(config), given).load_files(), given.domain()).first;
}

}  // namespace

Trainer::Trainer(Device& device, Image target, const Config& config,
                 const std::vector<float>& weights)
    : device_(device),
      config_(loaded_and_resolved(config, target)),
      picture_(device),
      sums_(device, kMaxBatch) {
  suit_channels_to_model(target, config_);
  start(config_, std::make_shared<Problem>(device, std::move(target), config_, weights));
}

Trainer::~Trainer() = default;

// Several fits may share a device, so each sets the device's deterministic mode before it works.
TrainingStep& Trainer::step() {
  device_.set_deterministic(config_.train().as<bool>("deterministic"));
  if (!state_->step) state_->make_step(device_, config_);
  return *state_->step;
}

void Trainer::release_workspace() {
  state_->step = nullptr;
  state_->made_loss.reset();
}

void Trainer::restart() { start(config_, state_->problem); }

std::unique_ptr<Trainer> Trainer::clone_untrained(const Config& config) const {
  return std::make_unique<Trainer>(device_, problem().given(), config, problem().given_weights());
}

void Trainer::start(const Config& config, const std::shared_ptr<Problem>& problem) {
  std::unique_ptr<TrainState> fresh = std::make_unique<TrainState>(device_, config, problem);
  fresh->initialize(config);
  start(config, std::move(fresh));
}

void Trainer::start(const Config& config, std::unique_ptr<TrainState> fresh) {
  device_.set_deterministic(config.train().as<bool>("deterministic"));
  const double first_fraction = start_from_voxels(device_, config, *fresh);
  fresh->make_step(device_, config);
  config_ = config;
  fallback_ = {};
  adopt_notes(*fresh->problem);
  state_ = std::move(fresh);
  steps_ = 0;
  seconds_ = step_seconds_ = 0;
  begin_schedule();
  schedule_.start = first_fraction;
  device_.finish();
}

void Trainer::adopt_notes(const Problem& next) {
  for (const std::string& note : next.notes()) {
    if (!state_ || std::ranges::count(problem().notes(), note) == 0) notes_.push_back(note);
  }
}

Schedule Trainer::schedule_of(const Config& config, double start) const {
  return usual_schedule(config, *state_->problem, start);
}

void Trainer::begin_schedule() {
  schedule_ = schedule_of(config_);
  returned_to_best_ = false;
  state_->model->begin_schedule();
  previous_ = {};
}

void Trainer::configure(const Config& wanted) {
  const Image& given = problem().given();
  const Config config = resolve(with_scan_angles(wanted, given), given.domain()).first;
  const bool keeps_problem = !differ(config.operator_settings(), config_.operator_settings()) &&
                             Preprocess::of(config) == Preprocess::of(config_);
  change(config, keeps_problem ? state_->problem
                               : std::make_shared<Problem>(device_, problem().given(), config,
                                                           problem().given_weights()));
}

void Trainer::retarget(Image target, const Config& wanted) {
  const Config config = loaded_and_resolved(wanted, target);
  change(config,
         std::make_shared<Problem>(device_, std::move(target), config, std::vector<float>()));
}

void Trainer::retarget_to_own_picture() {
  Image target = as_saved(render());
  target.holds_distances = problem().given().stands_for_mesh();
  const Config config = loaded_and_resolved(Config(config_).parse("operator", "Identity"), target);
  change(config, std::make_shared<Problem>(device_, std::move(target), config, std::vector<float>(),
                                           problem().scale()));
}

void Trainer::reweigh(std::vector<float> weights) {
  change(Config(config_), std::make_shared<Problem>(device_, problem().given(), config_,
                                                    std::move(weights), problem().scale()));
}

void Trainer::change(const Config& config, const std::shared_ptr<Problem>& problem) {
  const bool is_new_problem = problem != state_->problem;
  if (&config.model().component() != &config_.model().component() ||
      (is_new_problem && !problem->continues(*state_->problem))) {
    return start(config, problem);
  }
  const Effect effect = is_new_problem ? Effect::kRebuild : config.change_from(config_);
  // The new state is completed before it replaces the old one, so that a failure changes nothing.
  if (effect == Effect::kRebuild) {
    std::unique_ptr<TrainState> next = std::make_unique<TrainState>(device_, config, problem);
    const Buffer<int> rows(device_, next->model->inherit(*state_->model, state_->parameters.span(),
                                                         config.train().as<std::uint32_t>("seed"),
                                                         next->parameters.span()));
    if (rows.empty()) return start(config, std::move(next));
    if (steps_ > 0) next->optimizer->adopt(next->parameters.data());
    next->optimizer->follow(*state_->optimizer, rows.span());
    device_.set_deterministic(config.train().as<bool>("deterministic"));
    next->make_step(device_, config);
    device_.finish();
    adopt_notes(*problem);
    state_ = std::move(next);
    step_seconds_ = 0;
  } else {
    state_->model->check_optimizer(config.optimizer());
    if (!recover_for_rate(config.get("optimizer.learning_rate"))) return start(config, problem);
    state_->model->configure(config.model());
    state_->optimizer->configure(config.optimizer());
    state_->invalidate();
  }
  if (const Schedule wanted = schedule_of(config, schedule_.fraction(0, 0));
      wanted.steps != schedule_.steps || wanted.seconds != schedule_.seconds) {
    // The rest of the schedule, from its present fraction, is spread over the new length.
    const bool finished = schedule_.finished;
    schedule_ = wanted;
    schedule_.finished = finished;
  }
  if (effect == Effect::kRebuild || models_differ(config, config_)) {
    previous_ = {};
    fallback_ = {};
    state_->best.forget(steps_);
  }
  config_ = config;
}

void Trainer::resume(const Config& config) {
  const Config before = resolved_config();
  configure(Config(config).load_files());
  const Config after = resolved_config();
  if (models_differ(after, before) || differ(config.loss(), before.loss()) ||
      differ(config.optimizer(), before.optimizer()) ||
      differ(after.operator_settings(), before.operator_settings()) ||
      after.get("train.tv") != before.get("train.tv")) {
    if (schedule_.finished) begin_schedule();
    return;
  }
  if (!schedule_.finished) return;
  // Continue as if one long schedule had been planned. A new one would start at a high learning
  // rate, and first undo the fine detail. The finished fit is saved in case the result is worse.
  const Schedule more = schedule_of(config);
  // FISTA lowers a sum that includes total variation, so its PSNR is no guide.
  if (!Fista::is_chosen(config_.optimizer())) previous_ = {state_->save(), merit()};
  if (more.steps > 0) config_.set("train.steps", static_cast<double>(steps_ + more.steps));
  if (more.seconds > 0) config_.set("train.seconds", seconds_ + more.seconds);
  schedule_ = schedule_of(config_);
  schedule_.record(steps_, seconds_, false);
}

std::span<const StepStats> Trainer::advance(std::int64_t max_steps, double max_seconds) {
  TrainingStep& training = step();
  const Stopwatch clock;
  std::int64_t count = 1;  // a single step, until one has been timed
  if (step_seconds_ > 0) {
    const auto in_time =
        static_cast<std::int64_t>(std::min<double>(max_seconds / step_seconds_, kMaxBatch));
    count = std::max<std::int64_t>(
        std::min({max_steps, in_time, schedule_.safe_steps(step_seconds_)}), 1);
  }
  count =
      std::min(count, state_->best.before_batch(steps_, *state_->model, state_->parameters.span()));
  const bool ends = schedule_.ends_with(count, step_seconds_);
  const auto seed = config_.train().as<std::uint32_t>("seed");
  sums_.zero();
  for (std::int64_t i = 1; i <= count; ++i) {
    training.run({steps_ + i, schedule_.fraction(i, static_cast<double>(i) * step_seconds_), seed},
                 sums_.data() + i - 1);
  }
  // This download is the only place where a batch waits for the device.
  const std::vector<ErrorSums<float>> sums =
      download<ErrorSums<float>>(device_, sums_.span().first(count));

  const double elapsed = clock.seconds();
  step_seconds_ = elapsed / static_cast<double>(count);
  stats_.clear();
  for (std::int64_t i = 0; i < count; ++i) {
    stats_.push_back(
        summarize(sums[i], steps_ + i, seconds_ + static_cast<double>(i) * step_seconds_));
  }
  state_->best.after_batch(stats_.front().psnr, stats_.back().psnr);
  steps_ += count;
  state_->revise();
  seconds_ += elapsed;
  schedule_.record(count, elapsed, ends);
  state_->model->verify(state_->parameters.span(), *state_->optimizer, ends);
  if (ends) {
    keep_better_fit();
    require_convergence();
  }
  return stats_;
}

void Trainer::refine(const std::vector<float>& parameters, const std::vector<std::uint8_t>& held,
                     int steps, float fraction) {
  state_->parameters.upload(parameters);
  state_->invalidate();
  state_->best.forget(steps_);
  // An optimiser's average of the parameters must start again from the new ones.
  if (!state_->optimizer->inference_parameters().empty())
    state_->optimizer->adopt(state_->parameters.data());
  if (steps == 0) return;
  const HeldRows rows(device_, parameters, held);
  const auto seed = config_.train().as<std::uint32_t>("seed");
  for (int i = 0; i < steps; ++i) {
    if (i % kMaxBatch == 0) sums_.zero();
    step().run({++steps_, fraction, seed}, sums_.data() + i % kMaxBatch);
    rows.restore(state_->parameters.data());
    state_->invalidate();
  }
  device_.finish();
}

void Trainer::adopt(const std::vector<float>& parameters) {
  refine(parameters);
  // Loading checks the values, as opening a checkpoint would.
  state_->model->load(model_state(), state_->parameters.span());
  schedule_.finished = true;
  previous_ = fallback_ = {};
}

void Trainer::finish() {
  while (!schedule_.finished) advance(kMaxBatch);
}

StepStats Trainer::summarize(const ErrorSums<float>& sums, std::int64_t step,
                             double seconds) const {
  return {step, seconds, sums.loss / static_cast<double>(target().shape.values()),
          problem().psnr(sums.squared_saved_error)};
}

StepStats Trainer::measure() {
  draw(Viewport::whole(shape()), {.stretched = true});
  return measure_drawing();
}

void Trainer::upload(const Image& picture) {
  if (picture.shape != shape()) {
    throw Error("the picture is ", to_string(picture.shape), ", and the fit ", to_string(shape()));
  }
  picture_.resize(picture.values.size());
  if (problem().scale() == Scale()) return picture_.upload(picture.values);
  picture_.upload(normalized(picture, problem().scale()).values);
}

StepStats Trainer::measure_picture(const Image& picture) {
  upload(picture);
  return measure_drawing();
}

std::span<const float> Trainer::predict_picture(const Image& picture) {
  upload(picture);
  return {state_->problem->predict(picture_.data()), target().values.size()};
}

StepStats Trainer::measure_drawing() {
  const float* prediction = state_->problem->predict(picture_.data());
  if (ignores_hidden_color()) premultiply(device_, shape(), picture_.data());
  sums_.zero();
  state_->loss(device_, config_).evaluate(prediction, nullptr, nullptr, sums_.data());
  return summarize(download<ErrorSums<float>>(device_, sums_.span().first(1)).front(), steps_,
                   seconds_);
}

const Problem& Trainer::problem() const { return *state_->problem; }

const Model& Trainer::model() const { return *state_->model; }

Config Trainer::resolved_config() const {
  Config resolved = config_;
  resolved.replace(state_->model->resolved_settings());
  resolved.replace(with_found_values(config_.operator_settings(),
                                     state_->problem->trained().operator_settings()));
  try {
    resolved.set("train.tv", std::min<double>(prior_of(config_, *state_->problem).tv,
                                              resolved.describe("train.tv").most));
  } catch (const UsageError&) {
    // The prior follows the operator, so it stays automatic in a fit that was opened without it.
    if (!is_custom(config_.operator_settings())) throw;
  }
  return resolved;
}

std::int64_t Trainer::parameter_count() const { return state_->model->active_parameters(); }

bool Trainer::ignores_hidden_color() const { return state_->model->premultiplies(); }

int Trainer::levels() const { return state_->model->levels(); }

float Trainer::softness() const { return state_->model->softness(schedule_.fraction(0, 0)); }

std::int64_t Trainer::skipped_steps() const { return state_->model->skipped_steps(); }

std::span<const float> Trainer::parameters() const {
  return state_->shown_parameters().first(parameter_count());
}

FitView Trainer::fit_view() const {
  return {device_,  model(),      model_settings_of(config_),
          domain(), parameters(), [this] { return model_state(); }};
}

std::unique_ptr<Trainer> open_trainer(Device& device, Input input, const ConfigChanges& changes) {
  if (auto* image = std::get_if<Image>(&input)) {
    const Config config = config_for_input(*image, changes);
    return std::make_unique<Trainer>(device, std::move(*image), config);
  }
  if (const auto* packed = std::get_if<Packed>(&input))
    return std::make_unique<Trainer>(device, *packed);
  auto trainer = std::make_unique<Trainer>(device, std::get<Checkpoint>(std::move(input)));
  const Config config =
      loaded_and_resolved(changes.applied_to(trainer->config()), trainer->problem().given());
  if (config.change_from(trainer->config()) != Effect::kNone) trainer->resume(config);
  return trainer;
}

}  // namespace limn
