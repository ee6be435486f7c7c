// Opening, editing and undoing the fit of a Run.
#include "interactive/fit_session.h"

#include <random>

#include "config/input_config.h"
#include "config/operator_files.h"
#include "config/solver_choice.h"
#include "interactive/config_changes.h"
#include "limn/unpacking.h"

namespace limn {
namespace {

// The loss's weight under the detail brush.
constexpr float kDetailWeight = 16;
// A fit that restarts after training for this long gets a new id, so that its recovery checkpoint
// is not overwritten.
constexpr double kKeepRecoverySeconds = 30;

// Starts a fit of the source image. If the operator cannot measure that image, it tries again with
// the image as a measurement.
std::unique_ptr<Trainer> start_clean_or_measured(Device& device, SourceImage& source,
                                                 const Config& asked) {
  const auto start = [&] {
    Config config = asked;
    Image target = source.stage(device, config, source.staging);
    return std::make_unique<Trainer>(device, std::move(target), config);
  };
  try {
    return start();
  } catch (const Error&) {
    if (source.staging.is_measured || links_of(asked.operator_settings()).empty()) throw;
    source.staging.is_measured = true;
    return start();
  }
}

}  // namespace

FitId FitSession::new_id() { return std::max(std::random_device()(), 1U); }

Trainer& FitSession::trainer() {
  if (!trainer_) throw Error("there is no fit yet; open an image first");
  return *trainer_;
}

void FitSession::describe() {
  status_.shape = trainer_->shape();
  status_.given_shape = trainer_->problem().given().shape;
  const Image blank = trainer_->problem().blank_picture();
  status_.slices = blank.slices;
  status_.placement = blank.placement;
  status_.is_mesh = trainer_->target().surface != nullptr;
  status_.given_slices = trainer_->problem().given().slices;
  status_.channel_kind = trainer_->domain().kind;
  status_.scale = trainer_->problem().scale();
  status_.staging = source_.staging;
  status_.added_noise = source_.added_noise;
  status_.closed_name = closed_.empty() ? "" : closed_.latest().status.name;
  status_.can_undo = history_.can(UndoHistory::kUndo);
  status_.can_redo = history_.can(UndoHistory::kRedo);
  status_.has_floats = source_.image.bit_depth == 32;
  status_.has_own_units =
      !source_.image.is_linear &&
      (source_.staging.is_measured || status_.has_floats ||
       (source_.image.bit_depth == 16 && trainer_->problem().scale().knee == 0 &&
        trainer_->problem().range() != ValueRange()));
  status_.has_weights = !trainer_->problem().given_weights().empty();
  status_.asked = asked_config();
  status_.config = trainer_->resolved_config();
  status_.parameters = trainer_->parameter_count();
  status_.levels = trainer_->levels();
  status_.schedule = trainer_->schedule();
}

void FitSession::score(bool wants_ssim, bool keeps_known,
                       const std::function<void()>& before_work) {
  scorer_.update(trainer(), source_, wants_ssim, keeps_known, status_, before_work);
}

void FitSession::open(FitId id, const Path& path, Input input, const ConfigChanges& changes,
                      bool is_measured) {
  RunStatus fresh;
  fresh.id = id;
  fresh.source = path;
  fresh.name = path.filename().string();
  try {
    SourceImage source{{}, {false, source_.staging.noise}};
    std::unique_ptr<Trainer> opened;
    if (auto* image = std::get_if<Image>(&input)) {
      const Config config = config_for_input(*image, changes);
      source.staging.is_measured =
          (is_measured || image->bit_depth == 32) && !links_of(config.operator_settings()).empty();
      source.image = std::move(*image);
      source.asked = config.operator_settings();
      opened = start_clean_or_measured(device_, source, config);
    } else {
      const auto* checkpoint = std::get_if<Checkpoint>(&input);
      fresh.saved_config = checkpoint != nullptr ? Config().apply_json(checkpoint->config)
                                                 : config_of(std::get<Packed>(input));
      opened = open_trainer(device_, std::move(input), changes);
      source = {opened->problem().given(),
                {opened->problem().has_operator(), source.staging.noise},
                opened->config().operator_settings()};
    }
    replace_fit(std::move(opened), fresh, std::move(source));
    ++status_.pictures_opened;
  } catch (const std::exception& failure) {
    throw Error("cannot fit ", fresh.name, ": ", explain(failure));
  }
}

void FitSession::open_copy(const FitCopy& fit, const std::optional<ComparisonSpec>& comparison) {
  RunStatus status = fit.status;
  status.id = new_id();
  status.has_trained = false;
  status.edits = 0;
  auto trainer = std::make_unique<Trainer>(device_, fit.checkpoint, fit.subject.asked.instance());
  if (comparison) {
    Config config = with_budget(trainer->config(), comparison->otype,
                                fit.checkpoint.target.domain(), trainer->model().layout().size());
    config.parse("train.steps", "auto").set("train.seconds", comparison->seconds);
    trainer = trainer->clone_untrained(config);
    status.curve = {};
    status.best_rate = {};
  }
  replace_fit(std::move(trainer), status, fit.subject);
}

void FitSession::close() {
  trainer_ = nullptr;
  source_ = {};
  closed_.clear();
  forget_choices();
  device_.release_spare_memory();
  status_.id = 0;
  status_.training = false;
}

void FitSession::undo_open() {
  if (closed_.empty()) return;
  const FitCopy& latest = closed_.latest();
  auto trainer =
      std::make_unique<Trainer>(device_, latest.checkpoint, latest.subject.asked.instance());
  FitCopy last = closed_.take_latest();
  if (last.status.source != status_.source || last.status.shape != status_.shape)
    ++status_.pictures_opened;
  replace_fit(std::move(trainer), std::move(last.status), std::move(last.subject));
  closed_.rotate();
}

void FitSession::record(const View& view, std::promise<std::vector<Bitmap>> frames) {
  auto fresh = trainer().clone_untrained(trainer().config());
  RunStatus status = status_;
  status.id = new_id();
  status.curve = {};
  replace_fit(std::move(fresh), status, source_);
  recorder_.emplace(view, std::move(frames));
}

void FitSession::replace_fit(std::unique_ptr<Trainer> trainer, RunStatus status,
                             SourceImage source) {
  if (trainer_) closed_.add({status_, trainer_->checkpoint(), std::move(source_)});
  trainer_ = std::move(trainer);
  source_ = std::move(source);
  forget_choices();
  if (const std::vector<float>& weights = trainer_->problem().given_weights(); !weights.empty())
    detail_ = std::make_shared<std::vector<float>>(weights);
  status.pictures_opened = status_.pictures_opened;
  status_ = std::move(status);
}

void FitSession::forget_choices() {
  configs_by_model_.clear();
  detail_ = nullptr;
  history_.clear();
  recorder_.reset();
  pick_ = {};
  scorer_.invalidate();
}

Config FitSession::asked_config() {
  Config config = trainer().config();
  load_operator_files(source_.asked);
  config.replace(source_.asked);
  return config;
}

void FitSession::edit(const std::function<void(Choices&)>& edit_choices) {
  const Choices before = choices();
  Choices next = before;
  edit_choices(next);
  const auto kinds_in = [](const Config& config) {
    return std::array{&config.model().component(), &config.operator_settings().component(),
                      &config.loss().component()};
  };
  if (kinds_in(next.config) != kinds_in(before.config))
    next.config = with_usual_solver(next.config, source_.image.domain());
  if (next.simulation == before.simulation && next.detail == before.detail &&
      next.config.change_from(before.config) == Effect::kNone)
    return;
  std::optional<UndoStep> step;
  if (history_.needs_step()) step = present_step();
  const std::optional<RateRecord> best_rate = best_rate_after(before, next);
  apply(std::move(next));
  status_.best_rate = best_rate;
  if (step) history_.record(std::move(*step));
  mark_change_from(history_.previous(), !step);
}

std::optional<RateRecord> FitSession::best_rate_after(const Choices& before, const Choices& next) {
  constexpr std::string_view kRate = "optimizer.learning_rate";
  if (!before.config.has(kRate) || !next.config.has(kRate) || trainer().steps() == 0 ||
      next.simulation != before.simulation || next.detail != before.detail)
    return {};
  const RateRecord present{before.config.get(kRate), status_.latest.psnr};
  if (Config(next.config).set(kRate, present.rate).change_from(before.config) != Effect::kNone)
    return {};
  return status_.best_rate && !(present.psnr > status_.best_rate->psnr) ? status_.best_rate
                                                                        : present;
}

void FitSession::choose_model(const std::string& otype) {
  edit([&](Choices& next) {
    Config& config = next.config;
    const Settings operator_settings = config.operator_settings();
    configs_by_model_[std::string(config.model().component().otype)] = config;
    config = configs_by_model_.try_emplace(otype, config.parse("model.otype", otype)).first->second;
    config.replace(operator_settings);
  });
}

void FitSession::paint(const std::vector<Stroke>& mask_strokes,
                       const std::vector<Stroke>& detail_strokes) {
  if (mask_strokes.empty() && detail_strokes.empty()) return;
  edit([&](Choices& next) {
    if (trainer().domain().is_volume()) throw Error("only a picture can be painted");
    const Shape shape = trainer().shape();
    if (!mask_strokes.empty()) next.config = with_strokes(next.config, shape, mask_strokes);
    if (detail_strokes.empty()) return;
    if (trainer().problem().has_operator())
      throw Error("detail can be painted only with no operator");
    std::vector<float> weights = detail_ ? *detail_ : std::vector<float>(shape.pixels(), 1);
    draw_strokes(weights, shape, detail_strokes, kDetailWeight, 1);
    next.detail = std::make_shared<std::vector<float>>(std::move(weights));
  });
}

void FitSession::undo() {
  history_.can(UndoHistory::kUndo) ? travel(UndoHistory::kUndo) : undo_open();
}

void FitSession::redo() {
  if (history_.can(UndoHistory::kRedo)) travel(UndoHistory::kRedo);
}

void FitSession::travel(UndoHistory::Direction direction) {
  history_.travel(direction, present_step(), [this](UndoStep step) {
    // This brings back the target, which the step does not hold.
    apply(std::move(step.choices));
    step.fit.target = trainer_->problem().given();
    trainer_ = std::make_unique<Trainer>(device_, std::move(step.fit), source_.asked.instance());
    trainer_->take_notes();  // They have been shown once.
    status_.curve = std::move(step.status.curve);
    status_.latest = step.status.latest;
    status_.best_rate = step.status.best_rate;
    pick_ = {};
  });
}

void FitSession::restart() {
  trainer().restart();
  begin_schedule();
}

// Marks the curve with what has changed since `before`. With `amends`, it rewrites the last mark.
void FitSession::mark_change_from(const Choices& before, bool amends) {
  if (status_.curve.points().empty()) return;
  std::vector<std::string> changes = assignments_between(before.config, asked_config());
  if (before.detail != detail_) changes.emplace_back(detail_ ? "painted detail" : "cleared detail");
  status_.curve.mark({status_.latest, join(changes, " ")}, amends);
}

// Makes the trainer follow the choices. A clean image is measured again if the operator or the
// noise has changed.
void FitSession::apply(Choices next) {
  Config& config = next.config;
  const Settings asked = config.operator_settings();
  const bool keeps_target =
      next.simulation == source_.staging && asked.change_from(source_.asked) == Effect::kNone;
  if (keeps_target) {
    config.replace(trainer().config().operator_settings());
    trainer().configure(config);
  } else {
    Image target = source_.stage(device_, config, next.simulation);
    trainer().retarget(std::move(target), config);
    source_.staging = next.simulation;
    source_.asked = asked;
    status_.curve = {};  // its PSNR was against another measurement
  }
  // Retargeting drops the weights, so they must be set again.
  if (next.detail != (keeps_target ? detail_ : nullptr) && !trainer_->problem().has_operator())
    trainer_->reweigh(next.detail ? *next.detail : std::vector<float>());
  detail_ = next.detail;
  begin_schedule();
}

// Starts a new schedule. If the fit has restarted, this also clears what described the old one.
void FitSession::begin_schedule() {
  trainer().begin_schedule();
  ++status_.edits;
  scorer_.invalidate();
  if (trainer().steps() > 0) return;
  if (std::exchange(status_.latest.seconds, 0) > kKeepRecoverySeconds) status_.id = new_id();
  status_.curve = {};
  status_.steps_per_second = 0;
  pick_ = {};
}

}  // namespace limn
