#pragma once

#include <memory>
#include <span>
#include <vector>

#include "io/checkpoint.h"
#include "models/model.h"
#include "train/config.h"
#include "train/problem.h"
#include "train/schedule.h"

namespace limn {

// How the fit stood after `step` steps and `seconds` of training.
struct Measurement {
  std::int64_t step = 0;
  double seconds = 0;
  double loss = 0;  // the mean over all values
  double psnr = 0;  // of the picture as it would be saved, or else of the predicted measurement
};

// Other ways to see a fit than as its result.
struct Look {
  int level = 0;            // the finest of a grid that is drawn; 0 for all
  bool soft_edges = false;  // of triangles, as training sees them
  bool stretched = false;   // with the range of the picture's values as 0 to 1

  bool operator==(const Look&) const = default;
};

// One fit on one device. It starts no thread, and each call returns with its work done.
class Trainer {
 public:
  // `target` is what the config's operator measured. `weights` has one for each of its pixels, or
  // is empty.
  Trainer(Device& device, Image target, const Config& config,
          const std::vector<float>& weights = {});
  Trainer(Device& device, Checkpoint checkpoint);
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  ~Trainer();

  // Takes at least one step, and stops at either limit or at the schedule's end. Past the end it
  // trains at a constant rate. Returns how the fit stood before each step, as far as its batch
  // shows. If it keeps overflowing, it stops with the last good parameters and throws.
  std::span<const Measurement> advance(std::int64_t max_steps, double max_seconds = 0.02);
  // Runs the rest of the schedule.
  void finish();

  // Changes settings and keeps what has been learnt, where the new model can hold it; otherwise it
  // restarts. If it throws, nothing has changed.
  void reconfigure(const Config& wanted);
  // Likewise, with another measurement and no weights.
  void retarget(Image target, const Config& wanted);
  // Starts a whole schedule from the parameters in hand.
  void begin_schedule();
  // What `limn fit` does with a checkpoint: an unfinished schedule goes on, and a finished one is
  // followed by another, which with unchanged settings never ends in a worse fit.
  void resume(const Config& config);
  // Forgets what has been learnt.
  void restart();

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] Config resolved_config() const;  // with the model's automatic settings as numbers
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] std::int64_t steps() const { return steps_; }
  [[nodiscard]] double seconds() const { return seconds_; }
  [[nodiscard]] std::int64_t parameter_count() const;
  [[nodiscard]] int levels() const;                  // of a field's grid, or else 0
  [[nodiscard]] float softness() const;              // of triangles' edges in training, or else 0
  [[nodiscard]] std::int64_t skipped_steps() const;  // because they overflowed
  [[nodiscard]] const Problem& problem() const;
  [[nodiscard]] const Image& target() const { return problem().measured(); }
  [[nodiscard]] const Shape& shape() const { return problem().picture(); }

  // Then measure() compares colours multiplied by their alpha.
  [[nodiscard]] bool ignores_hidden_color() const;

  Measurement measure();
  // Not clamped. The span is in the device's memory and lasts until the next call of any of these.
  std::span<const float> draw(const Viewport& viewport, Look look = {});
  // The measurement of the whole picture, in units of Problem::unit().
  std::span<const float> predict(Look look = {});
  Image render(const Viewport& viewport, Look look = {});
  Image render() { return render(Viewport::whole(shape())); }

  [[nodiscard]] Checkpoint checkpoint() const;
  [[nodiscard]] Arrays export_arrays() const;

 private:
  struct Learner;
  struct Snapshot {
    Arrays state;  // empty for none
    double psnr = 0;
  };

  [[nodiscard]] std::unique_ptr<Learner> make_learner(const Config& config,
                                                      std::shared_ptr<Problem> problem);
  [[nodiscard]] Measurement summarize(const ErrorSums<float>& sums, std::int64_t step,
                                      double seconds) const;
  void change(const Config& config, const std::shared_ptr<Problem>& problem);
  void start(const Config& config, const std::shared_ptr<Problem>& problem);
  void start(const Config& config, std::unique_ptr<Learner> fresh);
  bool survives_new_rate(double rate);
  void keep_the_better_fit();

  Device& device_;
  Config config_;
  std::unique_ptr<Learner> learner_;
  Schedule schedule_;
  std::int64_t steps_ = 0;
  double seconds_ = 0;
  double step_seconds_ = 0;  // lately; 0 until known
  Snapshot previous_;        // the finished fit that resume() set out to improve
  Snapshot fallback_;        // the best fit that the learning rate was raised on
  Buffer<float> picture_;
  Buffer<ErrorSums<float>> sums_;
  std::vector<Measurement> measurements_;
};

// A new fit of an image, or a saved fit, which is resumed if `changes` change anything.
std::unique_ptr<Trainer> open_trainer(Device& device, Input input,
                                      const ConfigChanges& changes = {});

}  // namespace limn
