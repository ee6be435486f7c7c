// Trains one fit and saves it, so that no work is lost. A fit that fails, is interrupted or cannot
// be written goes to a recovery checkpoint, from which the same command resumes.
#include "apps/cli/fitter.h"

#include <future>
#include <iomanip>

#include "apps/cli/error_map.h"
#include "apps/cli/fit_report.h"
#include "apps/cli/job_recovery.h"
#include "apps/cli/output.h"
#include "apps/cli/progress_bar.h"
#include "apps/cli/slab_job.h"
#include "apps/cli/step_log.h"
#include "config/input_config.h"
#include "config/inverse_defaults.h"
#include "export/web_page.h"
#include "io/system.h"
#include "limn/exports.h"
#include "limn/packing.h"
#include "limn/surfaces.h"
#include "limn/unpacking.h"
#include "problem/measurement.h"
#include "train/memory_needs.h"
#include "train/scores.h"

namespace limn {
namespace {

// With --target-psnr, training pauses this often to see whether it may stop.
constexpr int kStepsBetweenPsnrChecks = 16;
// Recovery checkpoints are at least this many times as far apart as one takes to save.
constexpr int kMinRecoverySpacing = 10;

class Fitter {
 public:
  Fitter(const Options& options, const Plan& plan, const Job& job, const JobContext& context,
         bool is_sample)
      : options_(options),
        plan_(plan),
        job_(job),
        context_(context),
        recipe_(is_sample ? Recipe() : Recipe::of(plan, job)),
        output_recipe_(recipe_),
        recovery_(job, recipe_) {}

  JobResult run() {
    EarlierWork earlier = options_.force ? EarlierWork() : find_earlier_work(job_, recipe_);
    // A table and these two pictures need more than a packed file or an earlier report holds.
    if (!options_.table.empty() || !job_.error_map.empty() || options_.keep_known)
      earlier.finished.reset();
    if (earlier.finished) {
      if (!job_.picture.empty()) render_saved_fit(std::move(*earlier.finished));
      return {{{{"input", job_.input.string()}, {"skipped", true}, {"recipe", recipe_.whole}},
               concat(job_.input.string(), ": skipped, as ", job_.output.string(),
                      " is done; --force fits it again")}};
    }
    if (std::error_code ignored; job_.is_in_batch)
      std::filesystem::create_directories(job_.output.parent_path(), ignored);
    for (const Path& path : {job_.output, job_.picture, job_.log, job_.error_map}) {
      if (!path.empty()) require_writable(path);
    }
    Input input = load();
    continues_output_ = job_.is_in_place() || earlier.checkpoint;
    if (!options_.force) {
      EarlierWork recovered =
          recovery_.furthest(earlier.checkpoint ? earlier.checkpoint->progress["steps"] : -1);
      if (recovered.checkpoint) earlier = std::move(recovered);
    }
    if (!earlier.checkpoint) return fit(std::move(input));
    // The checkpoint holds its own target, so the input's memory is freed first.
    input = {};
    trainer_ = std::make_unique<Trainer>(device(), std::move(*earlier.checkpoint));
    options_.note(concat("going on from step ", with_commas(trainer_->steps()), " of ",
                         earlier.path.string(), "; --force starts afresh"));
    return train_and_save();
  }

  JobResult fit(Input input) {
    if (auto* image = std::get_if<Image>(&input)) {
      const Config config = sized(config_for_input(*image, options_.changes), image->domain());
      if (image->slices > 0 || options_.slab > 0) {
        if (const int slab = choose_slab(options_, job_, device(), config, image->domain());
            slab > 0)
          return run_in_slabs(options_, job_, device(), *image, config, slab);
      }
      trainer_ = std::make_unique<Trainer>(device(), std::move(*image), config);
    } else {
      resume(std::get<Checkpoint>(std::move(input)));
    }
    return train_and_save();
  }

 private:
  Device& device() { return context_.device(); }

  // The picture that is there may be from other settings, so a finished job draws it again.
  void render_saved_fit(Input saved) {
    const auto* checkpoint = std::get_if<Checkpoint>(&saved);
    context_.reserve(checkpoint != nullptr ? checkpoint->target.shape
                                           : std::get<Packed>(saved).picture.shape);
    trainer_ = open_trainer(device(), std::move(saved));
    save_picture(options_, job_.picture, trainer_->render(), trainer_->problem().range());
  }

  void print_notes() {
    for (const std::string& note : trainer_->take_notes())
      options_.note(concat(job_.input.string(), ": ", note));
  }

  Input load() {
    // The memory check needs the device, which may still be opening. A large picture is checked
    // before it is decoded. A small one is decoded first, so that it need not wait.
    const auto require_memory = [&](Shape shape) {
      const Domain domain = Domain::of(shape);
      check_memory(device(),
                   sized(config_for_input(Image::of(domain, 8), options_.changes), domain), domain);
    };
    Input input = read_input(job_.input, options_.reader([&](Shape shape) {
      context_.reserve(shape);
      if (!is_small(shape)) require_memory(shape);
    }));
    if (auto* image = std::get_if<Image>(&input)) {
      suit_channels_to_model(*image, config_for_any_input(options_.changes));
      if (image->slices > 0) context_.reserve(image->shape);
      if (image->slices == 0 && is_small(image->shape)) require_memory(image->shape);
      if (!job_.output.empty()) check_output(job_.output, job_.input);
      note_remarks(options_, job_.input, *image);
    } else if (const auto* checkpoint = std::get_if<Checkpoint>(&input)) {
      context_.reserve(checkpoint->target.shape);
      // The checkpoint keeps its first recipe, so that the batch that made it still finds it done.
      if (job_.is_in_place()) output_recipe_.whole = Recipe::of(checkpoint->progress).whole;
    } else {
      throw Error(
          job_.input.string(),
          " is packed, and holds no target to train on; fit its image, or use `limn render`");
    }
    return input;
  }

  // Sizes the model for --parameters, --bytes or --bpp.
  [[nodiscard]] Config sized(Config config, const Domain& given) const {
    config.load_files();
    if (options_.parameters > 0) return sized_to_parameters(config, given, options_.parameters);
    if (!options_.limits_size()) return config;
    return sized_for(config, given, options_.bytes_for(resolve(config, given).second.shape()));
  }

  // Continues a checkpoint that was given as the input, with the command line's settings.
  void resume(Checkpoint checkpoint) {
    trainer_ = std::make_unique<Trainer>(device(), std::move(checkpoint));
    const Config config = sized(options_.changes.applied_to(trainer_->config()),
                                trainer_->problem().given().domain());
    for (const std::string& warning : config.warnings()) options_.note(warning);
    const bool was_trained = trainer_->steps() > 0;
    // A fit that already meets --target-psnr must not be given a new schedule.
    is_good_enough() ? trainer_->configure(config) : trainer_->resume(config);
    // If the step count has gone back to 0, the new settings have discarded what was learnt.
    if (!was_trained || trainer_->steps() > 0) return;
    const std::string message =
        "with these settings the fit of " + job_.input.string() + " starts afresh";
    if (job_.is_in_place()) {
      throw UsageError(message, "; choose another name for -o, so that the old one is not lost");
    }
    options_.note(message);
  }

  bool is_good_enough() {
    return options_.target_psnr && trainer_->measure().psnr >= *options_.target_psnr;
  }

  JobResult train_and_save() {
    // Whatever could fail after training is checked before it.
    if (!job_.picture.empty()) ImageFormat::of(job_.picture).require_can_hold(trainer_->domain());
    if (options_.limits_size())
      require_room_to_pack(*trainer_, options_.bytes_for(trainer_->shape()));
    if (job_.exports()) require_export();
    if (job_.writes_page())
      require_web_page_can_show(model_settings_of(trainer_->config()), trainer_->domain());
    if (options_.keep_known) static_cast<void>(with_known(trainer_->flat_picture()));
    note_size();
    Outcome outcome{{}, load_reference(options_, trainer_->domain())};
    const double seconds_before = trainer_->seconds();
    print_notes();
    StepLog log(job_.log, trainer_->steps());
    catch_interrupts();
    try {
      train(log);
    } catch (const std::exception&) {
      // A schedule that has ended in an error has nothing worth keeping.
      trainer_->release_workspace();
      trainer_->schedule().finished ? recovery_.clear() : save_unpacked();
      throw;
    }
    print_notes();
    outcome.seconds = trainer_->seconds() - seconds_before;
    if (!job_.log.empty()) log.append(std::array{trainer_->measure()});
    if (job_.packs() && !was_cut_short_) {
      save_packed(outcome);
    } else if (job_.exports() && !was_cut_short_) {
      save_export();
      outcome.picture = trainer_->render();
    } else {
      trainer_->release_workspace();
      save_unpacked([&] { try_to_score(outcome); });
      if (!outcome.scores) outcome.picture = trainer_->render();
    }
    if (!job_.log.empty()) written_.push_back(job_.log);
    if (options_.keep_known) {
      if (!outcome.scores) outcome.scores = Scores::of(options_, *trainer_, outcome.picture);
      outcome.picture = with_known(std::move(outcome.picture));
    }
    if (!job_.error_map.empty()) save_errors(outcome);
    if (!job_.picture.empty()) {
      save_picture(options_, job_.picture, outcome.picture, trainer_->problem().range());
      written_.push_back(job_.picture);
    }
    if (!was_cut_short_) recovery_.clear();
    log.finish();
    outcome.total_seconds = clock_.seconds();
    for (const Path& path : written_) {
      if (context_.is_alone) options_.note("wrote " + path.string());
    }
    Report report = report_fit(options_, job_, *trainer_, std::move(outcome));
    if (job_.is_in_batch) report.json["recipe"] = recipe_.whole;
    return {std::move(report), was_cut_short_, was_cut_short_ ? how_to_go_on() : ""};
  }

  // Empty if the same command would go on, as it does from any file that has its recipe.
  [[nodiscard]] std::string how_to_go_on() const {
    if (kept_.empty()) return "the fit was not saved";
    if (recipe_.whole != 0 && !options_.force) return "";
    if (recipe_.whole != 0) return "run the same command without --force to go on";
    return concat("to go on, give ", kept_.string(), " to `limn fit` as its input");
  }

  // Renders and scores a small picture while the checkpoint is being written. An error is ignored
  // here, because it comes up again on the second try, when the fit is safely on disk.
  void try_to_score(Outcome& outcome) {
    if (!is_small(trainer_->shape())) return;
    try {
      outcome.picture = trainer_->render();
      outcome.scores = Scores::of(options_, *trainer_, outcome.picture);
    } catch (const std::exception&) {
    }
  }

  void train(StepLog& log) {
    Trainer& trainer = *trainer_;
    ProgressBar bar(!options_.quiet && context_.is_alone);
    double next_recovery = clock_.seconds() + options_.recovery_seconds;
    for (bool done = is_good_enough(); !done && !trainer.schedule().finished;) {
      was_cut_short_ = was_interrupted();
      if (was_cut_short_) return;
      std::int64_t steps =
          options_.target_psnr ? kStepsBetweenPsnrChecks : std::numeric_limits<int>::max();
      const std::int64_t every = options_.render_every;
      if (every > 0) steps = std::min(steps, every - trainer.steps() % every);
      const std::span<const StepStats> taken = trainer.advance(steps);
      const StepStats latest = taken.back();
      log.append(taken);
      if (every > 0 && trainer.steps() % every == 0) save_frame();
      if (options_.recovery_seconds > 0 && clock_.seconds() >= next_recovery) {
        const double began = clock_.seconds();
        save_recovery();
        // A slow disk must not take more than a small part of the time.
        next_recovery = began + std::max(options_.recovery_seconds,
                                         kMinRecoverySpacing * (clock_.seconds() - began));
      }
      // A step's PSNR is only an estimate from its batch, so a full measurement confirms it.
      done = latest.psnr >= options_.target_psnr.value_or(INFINITY) && is_good_enough();
      bar.update(trainer.schedule().fraction_done(),
                 concat("step ", with_commas(trainer.steps()), "  ", fixed(latest.psnr, 2), " dB"));
    }
  }

  // Saves the numbered picture of --render-every.
  void save_frame() {
    const Path path =
        tagged(job_.picture, concat(std::setw(6), std::setfill('0'), trainer_->steps()));
    plan_.require_unread(path);
    // Notes are left out, because the final picture prints the same ones.
    Options silent = options_;
    silent.quiet = true;
    save_picture(silent, path, trainer_->render(), trainer_->problem().range());
  }

  // Saves a recovery checkpoint. A failure is only a warning, so that training goes on.
  void save_recovery() {
    std::string message;
    try {
      kept_ = recovery_.save(trainer_->checkpoint());
      message = concat("a recovery checkpoint is kept as ", kept_.string(),
                       how_to_go_on().empty() ? "; the same command goes on from it" : "");
    } catch (const std::exception& failure) {
      message = "warning: " + explain(failure);
    }
    if (message != recovery_message_) options_.note(recovery_message_ = message);
  }

  // Saves the fit as a checkpoint, and may call `meanwhile` while the disk is busy. It saves a
  // recovery checkpoint instead if the output is no checkpoint or cannot be written, or if an
  // interrupted fit would replace a different fit. An interrupted job with no output updates the
  // recovery checkpoint that it already has.
  void save_unpacked(const std::function<void()>& meanwhile = [] {}) {
    const bool would_replace = identity_of(job_.output) && !continues_output_;
    const bool has_recovery = job_.output.empty() && !recovery_message_.empty();
    if (job_.packs() || job_.exports() || (was_cut_short_ && (would_replace || has_recovery)))
      return save_recovery();
    if (job_.output.empty()) return;
    try {
      const Checkpoint checkpoint = output_recipe_.marked(trainer_->checkpoint());
      // If there is no memory left for a thread, this one saves.
      std::future<void> saving = std::async([&] { save_checkpoint(job_.output, checkpoint); });
      meanwhile();
      saving.get();
    } catch (const std::exception&) {
      save_recovery();
      throw;
    }
    written_.push_back(kept_ = job_.output);
    recovery_.clear();
  }

  [[nodiscard]] bool exports_surface() const {
    return is_mesh_path(job_.output) && trainer_->problem().given().stands_for_mesh();
  }

  void require_export() {
    if (exports_surface()) return;
    const Exporter& exporter = exporter_for(trainer_->config(), job_.output);
    if (!can_export(trainer_->config(), exporter))
      throw UsageError(exporter.refusal(model_settings_of(trainer_->config())));
  }

  void save_export() {
    trainer_->release_workspace();
    try {
      exports_surface() ? void(save_surface(job_.output, *trainer_))
                        : write_file(job_.output, exported(*trainer_, job_.output));
    } catch (const std::exception&) {
      save_recovery();
      throw;
    }
    written_.push_back(job_.output);
    if (!exports_surface()) note_export(options_, trainer_->config());
  }

  // Some models come only in certain sizes, or in one.
  void note_size() {
    const std::int64_t size = trainer_->model().layout().size();
    if (options_.parameters == 0 ||
        10 * std::abs(size - options_.parameters) <= options_.parameters)
      return;
    options_.note(concat("warning: the nearest that this model comes to ",
                         with_commas(options_.parameters), " parameters is ", with_commas(size)));
  }

  Image with_known(Image picture) {
    return with_known_pixels(device(), std::move(picture), trainer_->problem().given(),
                             trainer_->config().operator_settings());
  }

  void save_errors(const Outcome& outcome) {
    if (outcome.reference.values.empty()) {
      const ScoredPair pair(*trainer_, outcome.picture);
      save_error_map(options_, job_.error_map, pair.ours(), pair.given());
    } else {
      Image picture = outcome.picture;
      picture.bit_depth = outcome.reference.bit_depth;
      save_error_map(options_, job_.error_map, as_saved(std::move(picture)), outcome.reference);
    }
    written_.push_back(job_.error_map);
  }

  void save_packed(Outcome& outcome) {
    const Stopwatch clock;
    std::string bytes;
    try {
      bytes = encode_packed(pack(*trainer_, options_.bytes_for(trainer_->shape()),
                                 job_.is_in_batch ? recipe_.whole : 0));
      outcome.seconds += clock.seconds();
      outcome.packed_bytes = std::ssize(bytes);
      print_notes();
      write_file(job_.output,
                 job_.writes_page() ? web_page(bytes, job_.output.stem().string()) : bytes);
    } catch (const std::exception&) {
      save_recovery();
      throw;
    }
    written_.push_back(job_.output);
    trainer_->release_workspace();
    outcome.picture = unpack(device(), decode_packed(bytes));
  }

  const Options& options_;
  const Plan& plan_;
  const Job& job_;
  const JobContext& context_;
  Stopwatch clock_;
  Recipe recipe_;
  Recipe output_recipe_;           // the recipe that is stored in the output
  bool continues_output_ = false;  // whether the output file holds an earlier state of this fit
  bool was_cut_short_ = false;
  std::unique_ptr<Trainer> trainer_;
  JobRecovery recovery_;
  Path kept_;                     // the file that holds the latest saved state, if any
  std::string recovery_message_;  // the last note about recovery, which is not repeated
  std::vector<Path> written_;
};

}  // namespace

JobResult run_job(const Options& options, const Plan& plan, const Job& job,
                  const JobContext& context, std::optional<Image> sample) {
  Fitter fitter(options, plan, job, context, sample.has_value());
  return sample ? fitter.fit(std::move(*sample)) : fitter.run();
}

}  // namespace limn
