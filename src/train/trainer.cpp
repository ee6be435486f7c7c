#include "train/trainer.h"

#include <algorithm>
#include <cmath>

#include "core/stopwatch.h"
#include "metrics/metrics.h"
#include "models/field/field_model.h"
#include "train/alpha.h"
#include "train/general_step.h"

namespace limn {
namespace {

// Steps are queued in batches, and the host waits for the device once a batch.
constexpr std::int64_t kMaxBatch = 512;

constexpr std::string_view kPreviousPrefix = "previous.";

Image checked(Image target) {
  check_picture_size(target.shape.width, target.shape.height);
  if (target.shape.channels < 1 || target.shape.channels > kMaxChannels) {
    throw Error("limn fits 1 to ", kMaxChannels, " channels, not ", target.shape.channels);
  }
  if (target.bit_depth != 8 && target.bit_depth != 16 && target.bit_depth != 32) {
    throw Error("the target's bit depth must be 8, 16 or 32, not ", target.bit_depth);
  }
  if (std::ssize(target.values) != target.shape.values()) {
    throw Error("the target holds ", target.values.size(), " values, which is not ",
                to_string(target.shape));
  }
  if (!std::all_of(target.values.begin(), target.values.end(),
                   [](float x) { return std::isfinite(x); })) {
    throw Error("the target holds values that are not finite");
  }
  return target;
}

const std::vector<float>& checked(const std::vector<float>& weights, Shape shape) {
  const auto usable = [](float weight) { return weight >= 0 && std::isfinite(weight); };
  if (!weights.empty() && (std::ssize(weights) != shape.pixels() ||
                           !std::all_of(weights.begin(), weights.end(), usable))) {
    throw Error("weights must hold one number of at least 0 for each of ", shape.pixels(),
                " pixels");
  }
  return weights;
}

std::vector<float> saved_weights(const Checkpoint& checkpoint) {
  const auto found = checkpoint.state.find("weights");
  return found != checkpoint.state.end() ? found->second.values : std::vector<float>();
}

bool differ(const Settings& a, const Settings& b) { return a.change_from(b) != Effect::kNone; }

bool models_differ(const Config& a, const Config& b) {
  return differ(a.model(), b.model()) || differ(a.encoding(), b.encoding()) ||
         differ(a.network(), b.network());
}

// A grid's settings become numbers once, so that changing one of them moves no other.
Config settled(Config config, Shape picture) {
  config.replace(fit_grid_to_picture(config.encoding(), picture));
  return config;
}

double learning_rate(const Config& config) { return config.get("optimizer.learning_rate"); }

// Of the picture's mean colour, which takes no fitting.
double flat_psnr(const Image& image) {
  const Color mean = mean_color(image);
  double squares = 0;
  for (std::size_t i = 0; i < image.values.size(); ++i) {
    squares += std::pow(image.values[i] - mean[i % image.shape.channels], 2);
  }
  return psnr_from_error(squares, image.shape.values());
}

}  // namespace

// What a change of Effect::kRebuild replaces.
struct Trainer::Learner {
  std::unique_ptr<Model> model;
  Buffer<float> parameters;
  std::unique_ptr<Optimizer> optimizer;
  Buffer<float> premultiplied_target;  // if the model needs it
  std::unique_ptr<TrainingStep> step;

  [[nodiscard]] std::span<const float> shown_parameters() const {
    return optimizer->result(parameters.span());
  }

  [[nodiscard]] Arrays save() const {
    Arrays state;
    model->save(parameters.span(), state);
    optimizer->save(state);
    return state;
  }

  void load(const Arrays& state) {
    model->load(state, parameters.span());
    optimizer->load(state);
    step->invalidate();
  }
};

Trainer::Trainer(Device& device, Image target, const Config& config,
                 const std::vector<float>& weights, std::nullptr_t /*no learner yet*/)
    : device_(device),
      target_(checked(std::move(target))),
      config_(settled(config, target_.shape)),
      device_target_(device, target_.values),
      weights_(device, checked(weights, target_.shape)),
      measure_(make_operator(device, config.measurement(), target_.shape)),
      picture_(device),
      sums_(device, kMaxBatch) {}

Trainer::Trainer(Device& device, Image target, const Config& config,
                 const std::vector<float>& weights)
    : Trainer(device, std::move(target), config, weights, nullptr) {
  restart();
}

Trainer::Trainer(Device& device, Checkpoint checkpoint)
    : Trainer(device, std::move(checkpoint.target), Config().apply_json(checkpoint.config),
              saved_weights(checkpoint), nullptr) {
  const auto saved = [&](const std::string& key, double most = 1e15) {
    const auto found = checkpoint.progress.find(key);
    if (found == checkpoint.progress.end() || !(found->second >= 0 && found->second <= most)) {
      throw Error("the saved fit lacks a usable ", key);
    }
    return found->second;
  };
  steps_ = static_cast<std::int64_t>(saved("steps"));
  seconds_ = saved("seconds");
  schedule_ = Schedule::of(config_.train(), saved("schedule_start", 1));
  schedule_.record(static_cast<std::int64_t>(saved("schedule_steps")), saved("schedule_seconds"),
                   saved("schedule_finished") != 0);
  learner_ = make_learner(config_);
  for (const auto& [name, array] : checkpoint.state) {
    if (name.starts_with(kPreviousPrefix))
      previous_.state[name.substr(kPreviousPrefix.size())] = array;
  }
  if (!previous_.state.empty()) {
    learner_->load(previous_.state);
    previous_.psnr = measure().psnr;
  }
  learner_->load(checkpoint.state);
}

Trainer::~Trainer() = default;

Checkpoint Trainer::checkpoint() const {
  Checkpoint checkpoint{config_.to_json(),
                        {{"steps", steps_},
                         {"seconds", seconds_},
                         {"schedule_start", schedule_.start},
                         {"schedule_steps", schedule_.steps_done},
                         {"schedule_seconds", schedule_.seconds_done},
                         {"schedule_finished", schedule_.finished}},
                        target_,
                        learner_->save()};
  if (!weights_.empty()) {
    checkpoint.state["weights"] = {{target_.shape.height, target_.shape.width},
                                   weights_.download()};
  }
  for (const auto& [name, array] : previous_.state)
    checkpoint.state[concat(kPreviousPrefix, name)] = array;
  return checkpoint;
}

Objective Trainer::objective(const Config& config) const {
  return {make_loss(config.loss()), target_.shape, target_.levels(), device_target_.data(),
          weights_.data()};
}

std::unique_ptr<Trainer::Learner> Trainer::make_learner(const Config& config) {
  std::unique_ptr<Model> model = make_model(
      device_, {config.model(), config.encoding(), config.network()}, measure_->domain());
  model->check_optimizer(config.optimizer());
  const ParameterLayout layout = model->layout();
  auto learner = std::make_unique<Learner>(Learner{
      std::move(model), Buffer<float>(device_, layout.size()),
      make_optimizer(device_, config.optimizer(), layout), Buffer<float>(device_), nullptr});
  const std::span<float> parameters = learner->parameters.span();
  Objective goal = objective(config);
  if (learner->model->premultiplies()) {
    learner->premultiplied_target = {device_, target_.values};
    premultiply(device_, target_.shape, learner->premultiplied_target.data());
    goal.target = learner->premultiplied_target.data();
  }
  if (config.train().as<bool>("fused") && measure_->is_identity()) {
    learner->step = learner->model->fuse(goal, *learner->optimizer, parameters);
  }
  if (!learner->step) {
    learner->step = std::make_unique<GeneralStep>(device_, *learner->model, *measure_, goal,
                                                  *learner->optimizer, parameters);
  }
  return learner;
}

void Trainer::restart() { start(config_); }

void Trainer::start(const Config& config) {
  std::unique_ptr<Learner> fresh = make_learner(config);
  fresh->model->initialize(target_, config.train().as<std::uint32_t>("seed"),
                           fresh->parameters.span());
  start(config, std::move(fresh));
}

void Trainer::start(const Config& config, std::unique_ptr<Learner> fresh) {
  config_ = config;
  fallback_ = {};
  learner_ = std::move(fresh);
  steps_ = 0;
  seconds_ = step_seconds_ = 0;
  begin_schedule();
  device_.finish();
}

void Trainer::begin_schedule() {
  schedule_ = Schedule::of(config_.train());
  learner_->model->begin_schedule();
  previous_ = {};
}

void Trainer::reconfigure(const Config& wanted) {
  const Config config = settled(wanted, target_.shape);
  if (&config.model().component() != &config_.model().component()) return start(config);
  const Effect effect = config.change_from(config_);
  if (effect == Effect::kRebuild) {
    std::unique_ptr<Learner> next = make_learner(config);
    const Buffer<int> rows(
        device_,
        next->model->inherit(*learner_->model, learner_->parameters.span(),
                             config.train().as<std::uint32_t>("seed"), next->parameters.span()));
    if (rows.empty()) return start(config, std::move(next));
    if (steps_ > 0) next->optimizer->adopt(next->parameters.data());
    next->optimizer->follow(*learner_->optimizer, rows.span());
    device_.finish();
    learner_ = std::move(next);
    step_seconds_ = 0;
  } else {
    learner_->model->check_optimizer(config.optimizer());
    if (!survives_new_rate(learning_rate(config))) return start(config);
    learner_->model->configure(config.model());
    learner_->optimizer->configure(config.optimizer());
    learner_->step->invalidate();
  }
  if (config.get("train.steps") != config_.get("train.steps") ||
      config.get("train.seconds") != config_.get("train.seconds")) {
    // What is left of the schedule is fitted into the new length.
    const bool finished = schedule_.finished;
    schedule_ = Schedule::of(config.train(), schedule_.fraction(0, 0));
    schedule_.finished = finished;
  }
  if (effect == Effect::kRebuild || models_differ(config, config_)) {
    previous_ = {};
    fallback_ = {};
  }
  config_ = config;
}

// Where too high a rate can wreck the model, a rise keeps the fit in hand, and a fall returns to it
// from a wreck. False if there is nothing better than a wreck to go on from.
bool Trainer::survives_new_rate(double rate) {
  constexpr double kWreckDecibels = 6;
  if (rate == learning_rate(config_) || steps_ == 0 || !learner_->model->can_be_wrecked())
    return true;
  double psnr = measure().psnr;
  if (rate > learning_rate(config_)) {
    if (fallback_.state.empty() || psnr > fallback_.psnr) fallback_ = {learner_->save(), psnr};
    return true;
  }
  if (!fallback_.state.empty() && psnr < fallback_.psnr - kWreckDecibels) {
    learner_->load(fallback_.state);
    psnr = fallback_.psnr;
  }
  return psnr > flat_psnr(target_) + 0.5;
}

void Trainer::resume(const Config& config) {
  const Config before = resolved_config();
  reconfigure(config);
  if (models_differ(resolved_config(), before) || differ(config.loss(), before.loss()) ||
      differ(config.optimizer(), before.optimizer())) {
    if (schedule_.finished) begin_schedule();
    return;
  }
  if (!schedule_.finished) return;
  // Go on as if one long schedule had been planned: a fresh start would first undo the fine work.
  const Schedule more = Schedule::of(config.train());
  previous_ = {learner_->save(), measure().psnr};
  if (more.steps > 0) config_.set("train.steps", static_cast<double>(steps_ + more.steps));
  if (more.seconds > 0) config_.set("train.seconds", seconds_ + more.seconds);
  schedule_ = Schedule::of(config_.train());
  schedule_.record(steps_, seconds_, false);
}

void Trainer::keep_the_better_fit() {
  if (!previous_.state.empty() && measure().psnr < previous_.psnr) learner_->load(previous_.state);
  previous_ = {};
}

std::span<const Measurement> Trainer::advance(std::int64_t max_steps, double max_seconds) {
  const Stopwatch clock;
  std::int64_t count = 1;  // until a step has been timed
  if (step_seconds_ > 0) {
    const auto in_time =
        static_cast<std::int64_t>(std::min<double>(max_seconds / step_seconds_, kMaxBatch));
    count = std::max<std::int64_t>(
        std::min({max_steps, in_time, schedule_.safe_steps(step_seconds_)}), 1);
  }
  const bool ends = schedule_.ends_with(count, step_seconds_);
  const auto seed = config_.train().as<std::uint32_t>("seed");
  sums_.zero();
  for (std::int64_t i = 1; i <= count; ++i) {
    learner_->step->run(
        {steps_ + i, schedule_.fraction(i, static_cast<double>(i) * step_seconds_), seed},
        sums_.data() + i - 1);
  }
  const std::vector<ErrorSums<float>> sums =
      download<ErrorSums<float>>(device_, sums_.span().first(count));

  const double elapsed = clock.seconds();
  step_seconds_ = elapsed / static_cast<double>(count);
  measurements_.clear();
  for (std::int64_t i = 0; i < count; ++i) {
    measurements_.push_back(
        summarize(sums[i], steps_ + i, seconds_ + static_cast<double>(i) * step_seconds_));
  }
  steps_ += count;
  seconds_ += elapsed;
  schedule_.record(count, elapsed, ends);
  learner_->model->verify(learner_->parameters.span(), *learner_->optimizer, ends);
  if (ends) keep_the_better_fit();
  return measurements_;
}

void Trainer::finish() {
  while (!schedule_.finished) advance(kMaxBatch);
}

Measurement Trainer::summarize(const ErrorSums<float>& sums, std::int64_t step,
                               double seconds) const {
  const std::int64_t values = target_.shape.values();
  return {step, seconds, sums.loss / static_cast<double>(values),
          psnr_from_error(sums.squared_saved_error, values)};
}

Measurement Trainer::measure() {
  const std::span<const float> picture = draw(Viewport::whole(target_.shape));
  sums_.zero();
  evaluate_loss(device_, objective(config_), picture.data(), nullptr, nullptr, sums_.data());
  return summarize(download<ErrorSums<float>>(device_, sums_.span().first(1)).front(), steps_,
                   seconds_);
}

std::span<const float> Trainer::draw(const Viewport& viewport, Look look) {
  check_picture_size(viewport.width, viewport.height);
  const Shape shape{viewport.width, viewport.height, target_.shape.channels};
  picture_.resize(shape.values());
  Model& model = *learner_->model;
  std::span<const float> parameters = learner_->shown_parameters();
  if (look.level > 0 && look.level < levels())
    parameters = model.up_to_level(parameters, look.level);
  look.soft_edges ? model.draw_soft(parameters, viewport, schedule_.fraction(0, 0), picture_.span())
                  : model.draw(parameters, viewport, picture_.span());
  if (model.premultiplies()) unpremultiply(device_, shape, picture_.data());
  return picture_.span();
}

Image Trainer::render(const Viewport& viewport) {
  return {{viewport.width, viewport.height, target_.shape.channels},
          target_.bit_depth,
          download(device_, draw(viewport))};
}

Config Trainer::resolved_config() const {
  Config resolved = config_;
  resolved.replace(learner_->model->resolved_settings());
  return resolved;
}

std::int64_t Trainer::parameter_count() const { return learner_->model->active_parameters(); }

int Trainer::levels() const { return learner_->model->levels(); }

float Trainer::softness() const { return learner_->model->softness(schedule_.fraction(0, 0)); }

std::int64_t Trainer::skipped_steps() const { return learner_->model->skipped_steps(); }

Arrays Trainer::export_arrays() const {
  return learner_->model->export_arrays(learner_->shown_parameters());
}

std::unique_ptr<Trainer> open_trainer(Device& device, Input input, const ConfigChanges& changes) {
  if (auto* image = std::get_if<Image>(&input)) {
    return std::make_unique<Trainer>(device, std::move(*image), changes.applied_to({}));
  }
  auto trainer = std::make_unique<Trainer>(device, std::get<Checkpoint>(std::move(input)));
  const Config config = settled(changes.applied_to(trainer->config()), trainer->target().shape);
  if (config.change_from(trainer->config()) != Effect::kNone) trainer->resume(config);
  return trainer;
}

}  // namespace limn
