// Trainer, the main class of the library, which fits a model to an image or to a measurement.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "limn/checkpoint.h"
#include "limn/config.h"
#include "limn/inspector.h"
#include "limn/model.h"
#include "limn/problem.h"
#include "limn/schedule.h"

namespace limn {

struct TrainState;

// The quality of a fit after `step` steps and `seconds` of training.
struct StepStats {
  std::int64_t step = 0;
  double seconds = 0;
  double loss = 0;  // the mean over all values
  // In decibels, for the picture as it would be saved. With an operator, it compares the predicted
  // measurement with the given one.
  double psnr = 0;
};

// Ways to draw a fit other than as its final result.
struct DrawOptions {
  int level = 0;             // the finest level of a grid that is drawn; 0 for all
  bool soft_edges = false;   // whether triangles have the blurred edges that training sees
  bool stretched = false;    // whether values stay normalised, from about 0 to 1
  bool keeps_known = false;  // whether the pixels that a mask let through replace the fit's

  bool operator==(const DrawOptions&) const = default;
};

// One fit on one device. It owns the model, its parameters and the optimiser's state. The device
// must outlive it. A Trainer starts no thread of its own, and only one thread may use it at a time.
// Training has finished on the device when a call returns.
class Trainer {
 public:
  // Starts a new fit. `target` is the picture, or its measurement if the config has an operator.
  // `weights` has a loss weight for each of its pixels, or is empty. Throws UsageError for settings
  // that do not suit the target, and Error for an unusable target or a lack of memory.
  Trainer(Device& device, Image target, const Config& config,
          const std::vector<float>& weights = {});
  // Opens a saved fit, and throws Error if its parts do not agree. `own_operator` is for a fit that
  // was made with Config::use_operator(). Without it, such a fit can be drawn, but not trained or
  // scored.
  Trainer(Device& device, Checkpoint checkpoint, const OperatorPtr& own_operator = nullptr);
  // Opens a packed fit, as a finished one. It has no target, so its own picture stands in for one.
  Trainer(Device& device, const Packed& packed);
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  ~Trainer();

  // Trains for one batch: at least one step, and at most `max_steps`, about `max_seconds`, or the
  // rest of the schedule. A batch may be shorter, so call this in a loop. Past the schedule's end,
  // it trains at a constant learning rate.
  //
  // Returns the stats from before each step, which last until the next call. If gradients keep
  // overflowing, it restores the last good parameters and throws Error.
  //
  // A schedule that ends far below the fit's best state, or below a flat colour, returns to that
  // state and leaves a note. If even that is of no use, this throws Error.
  std::span<const StepStats> advance(std::int64_t max_steps, double max_seconds = 0.02);
  // Runs the rest of the schedule.
  void finish();

  // Returns what the user should be told since the last call: what was assumed of a measurement,
  // and whether the fit diverged.
  std::vector<std::string> take_notes() { return std::exchange(notes_, {}); }
  void add_note(std::string note) { notes_.push_back(std::move(note)); }

  // Changes settings. It keeps what has been learnt if the new model can hold it, and otherwise
  // restarts. If it throws, nothing has changed. It reads no file, so call Config::load_files()
  // after naming one.
  void configure(const Config& wanted);
  // The same, with another target and no weights. Like the constructor and resume(), this reads any
  // of the operator's files that have not been read.
  void retarget(Image target, const Config& wanted);
  // The same, with another loss weight for each pixel, or with none if `weights` is empty.
  void reweigh(std::vector<float> weights);
  // Makes the fit's own picture its target, on the same scale, with no operator and no weights.
  void retarget_to_own_picture();
  // Starts a whole new schedule from the current parameters.
  void begin_schedule();
  // Applies `config` as `limn fit` does to a checkpoint. An unfinished schedule continues, and a
  // finished one is followed by another. If only its length has changed, that one never ends in a
  // worse fit.
  void resume(const Config& config);
  // Replaces the leading parameters by ones that were trained elsewhere, and marks the schedule as
  // finished. Throws Error if they could not be saved and opened again.
  void adopt(const std::vector<float>& parameters);
  // Discards what has been learnt, and starts the schedule again.
  void restart();
  // Returns a new fit of the same target, with the same weights and on the same device.
  [[nodiscard]] std::unique_ptr<Trainer> clone_untrained(const Config& config) const;
  // Frees the memory that only training needs, until the next step.
  void release_workspace();
  // Fine-tunes part of a fit, for incremental quantisation. It sets the leading parameters to
  // `parameters`, and then takes `steps` steps at one fixed `fraction` of the schedule. `held` has
  // a flag for each row, and the flagged rows do not move.
  void refine(const std::vector<float>& parameters, const std::vector<std::uint8_t>& held = {},
              int steps = 0, float fraction = 0);

  [[nodiscard]] Device& device() const { return device_; }
  // The config as resolve() returned it, in which the model may still have automatic settings.
  [[nodiscard]] const Config& config() const { return config_; }
  // The config with numbers for the model's automatic settings and for train.tv as well.
  [[nodiscard]] Config resolved_config() const;
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  // The steps and the seconds of training so far, over all schedules.
  [[nodiscard]] std::int64_t steps() const { return steps_; }
  [[nodiscard]] double seconds() const { return seconds_; }
  // The number of parameters in use, which grows as a model densifies.
  [[nodiscard]] std::int64_t parameter_count() const;
  // The model's levels of detail, such as those of a field's grid, or 0 if it has none.
  [[nodiscard]] int levels() const;
  // The blur of triangles' edges in training, in pixels, or 0 for other models.
  [[nodiscard]] float softness() const;
  // The number of steps skipped because their float16 gradients overflowed.
  [[nodiscard]] std::int64_t skipped_steps() const;
  // Whether the present schedule has diverged, and so has ended by returning to its best state.
  [[nodiscard]] bool returned_to_best() const { return returned_to_best_; }
  // The target and the model. The references last until the settings or the target change.
  [[nodiscard]] const Problem& problem() const;
  [[nodiscard]] const Model& model() const;
  // The target after preprocessing.
  [[nodiscard]] const Image& target() const { return problem().measured(); }
  // The shape and the domain of the picture, which with an operator may differ from the target's.
  [[nodiscard]] const Shape& shape() const { return problem().picture(); }
  [[nodiscard]] const Domain& domain() const { return problem().domain(); }

  // Whether the model fits colours premultiplied by alpha. If so, measure() compares those.
  [[nodiscard]] bool ignores_hidden_color() const;

  // Draws the fit and returns its present loss and PSNR, without training.
  StepStats measure();
  // What measure() would return if the fit drew `picture`, which is in the picture's own units.
  StepStats measure_picture(const Image& picture);
  // The same for a flat picture of the mean colour. A fit that is no better has learnt nothing.
  StepStats measure_flat();
  // The flat picture of the mean colour, normalised.
  [[nodiscard]] Image flat_picture() const;
  // Draws the viewport in the picture's own units, without clamping. The span is in the device's
  // memory, and lasts until the next call of measure(), draw(), predict() or render().
  std::span<const float> draw(const Viewport& viewport, DrawOptions options = {});
  // The same for a classical method in place of the fit: Lanczos for the picture itself or a
  // smaller one, and otherwise the operator's own estimate, such as filtered back-projection.
  std::span<const float> draw_baseline(const Viewport& viewport, DrawOptions options = {});
  // Applies the operator to the whole picture. The result is in units of Problem::unit(), and lasts
  // as that of draw() does.
  std::span<const float> predict(DrawOptions options = {});
  // The same for `picture`, which is in the picture's own units, in place of what the fit draws.
  std::span<const float> predict_picture(const Image& picture);
  // Only for a volume. It writes the channels at each of `points`, as Model::evaluate() does, in
  // the volume's own units. Both spans are in the device's memory.
  void evaluate(std::span<const float> points, std::span<float> values, DrawOptions options = {});
  // A number that changes whenever the fit may have, and that no other fit has had.
  [[nodiscard]] std::uint64_t revision() const;
  // Draws the viewport, or the whole picture or volume, into host memory. Throws Error if that is
  // too large.
  Image render(const Viewport& viewport, DrawOptions options = {});
  Image render() { return render(Viewport::whole(shape())); }

  // The parameters in use, in the device's memory. Under an optimiser that keeps an average, they
  // are that average, which is also what draw() shows.
  [[nodiscard]] std::span<const float> parameters() const;
  // Copies the whole state of the fit to the host.
  [[nodiscard]] Checkpoint checkpoint() const;
  // The same without the target, which the caller must put back before it opens the result.
  [[nodiscard]] Checkpoint checkpoint_without_target() const;
  // What Model::save() writes for the parameters that draw() shows.
  [[nodiscard]] Arrays model_state() const;
  // The parameters in the form that other programs read. docs/formats.md lists the arrays.
  [[nodiscard]] Arrays export_arrays() const;
  // What a model's Inspector and Exporters work from. It lasts until the fit changes.
  [[nodiscard]] FitView fit_view() const;

#ifndef LIMN_NO_COMPAT  // Older names.
  [[nodiscard]] std::unique_ptr<Trainer> afresh(const Config& config) const {
    return clone_untrained(config);
  }
  void reconfigure(const Config& wanted) { configure(Config(wanted).load_files()); }
  void rest() { release_workspace(); }
#endif

 private:
  // Steps are queued in batches, and the host waits for the device once a batch.
  static constexpr std::int64_t kMaxBatch = 512;

  // A saved state of the model and the optimiser, with how good it is.
  struct Snapshot {
    Arrays state;  // empty for none
    double merit = 0;
  };

  [[nodiscard]] StepStats summarize(const ErrorSums<float>& sums, std::int64_t step,
                                    double seconds) const;
  // Normalises a picture into `picture_`.
  void upload(const Image& picture);
  // Evaluates the loss of the normalised picture in `picture_`.
  StepStats measure_drawing();
  // Moves to another config or problem, and keeps the parameters if it can.
  void change(const Config& config, const std::shared_ptr<Problem>& problem);
  // These two begin an untrained fit.
  void start(const Config& config, const std::shared_ptr<Problem>& problem);
  void start(const Config& config, std::unique_ptr<TrainState> fresh);
  // The schedule that a config asks for, with the automatic length that suits this fit.
  [[nodiscard]] Schedule schedule_of(const Config& config, double start = 0) const;
  // The training step, which is made on first use.
  TrainingStep& step();
  void check_viewport(const Viewport& viewport) const;
  [[nodiscard]] std::span<const float> parameters_to_draw(DrawOptions options);
  void draw_into(std::span<float> picture, const Viewport& viewport, DrawOptions options);
  bool recover_for_rate(double rate);
  double merit();
  void keep_better_fit();
  void require_convergence();
  std::optional<StepStats> return_to_best(const StepStats& last, double margin);
  // Queues the notes of a problem that is about to replace the present one, unless it shares them.
  void adopt_notes(const Problem& next);

  Device& device_;
  Config config_;
  std::unique_ptr<TrainState> state_;
  Schedule schedule_;
  std::int64_t steps_ = 0;
  double seconds_ = 0;
  double step_seconds_ = 0;        // the duration of a step in the last batch; 0 until known
  Snapshot previous_;              // the finished fit that resume() set out to improve
  Snapshot fallback_;              // the best fit from before a rise of the learning rate
  Buffer<float> picture_;          // what draw() returns
  Buffer<ErrorSums<float>> sums_;  // one entry for each step of a batch
  std::vector<StepStats> stats_;   // what advance() returns
  std::vector<std::string> notes_;
  bool returned_to_best_ = false;
};

// Returns `config` with its model sized to about that many parameters, for an image of the `given`
// shape. A model whose size cannot be chosen stays as it is.
Config sized_to_parameters(Config config, Shape given, std::int64_t parameters);
Config sized_to_parameters(Config config, const Domain& given, std::int64_t parameters);

// Resolves a config for an image of the `given` domain. It gives a number to each automatic setting
// of the operator and of a field's grid, so that a later change to one of them moves no other.
// Returns that config, and the domain of the picture. Throws UsageError if the config's files have
// not been loaded, and Error if the operator cannot have produced such an image.
std::pair<Config, Domain> resolve(Config config, const Domain& given);

// Throws Error unless there is enough memory to read an image of this shape and to fit it. The
// message says what to change.
void check_memory(const Device& device, const Config& config, Shape given);
void check_memory(const Device& device, const Config& config, const Domain& given);

// Starts a new fit of an image, from defaults that suit it, or opens a saved fit. A checkpoint is
// passed to Trainer::resume() if `changes` change anything. A packed fit ignores them.
std::unique_ptr<Trainer> open_trainer(Device& device, Input input,
                                      const ConfigChanges& changes = {});

}  // namespace limn
