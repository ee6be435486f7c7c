// A copy of a fit's best parameters, for when training diverges.
#pragma once

#include <utility>

#include "limn/model.h"

namespace limn {

// It looks at a fit only at a few fixed steps, because each look makes a GPU wait, and so that a
// fit repeats exactly. The copy stays on the device.
class BestState {
 public:
  explicit BestState(Device& device) : device_(device), parameters_(device) {}

  // Makes room for the copy, so that training allocates nothing.
  void reserve(std::size_t parameters) { parameters_.resize(is_kept(parameters) ? parameters : 0); }
  // The largest volumes leave no room for a copy, so a fit of one that diverges can only fail.
  static bool is_kept(std::size_t parameters) { return parameters <= std::size_t{1} << 29; }

  [[nodiscard]] bool exists() const { return static_cast<bool>(restore_model_); }
  [[nodiscard]] std::int64_t step() const { return step_; }
  [[nodiscard]] double psnr() const { return psnr_; }

  // Forgets the copy, because the settings now ask for another fit. It takes some steps to get
  // there from `step`, so the next look comes only after those.
  void forget(std::int64_t step) {
    restore_model_ = nullptr;
    next_look_ = step + kSettlingSteps;
  }

  // Call this before a batch that starts at `step`. Returns the most steps that it may take.
  std::int64_t before_batch(std::int64_t step, Model& model, std::span<const float> parameters) {
    if (step >= next_look_) {
      if (!parameters_.empty() && (!exists() || latest_psnr_ > psnr_)) {
        device_.copy(parameters_.data(), parameters.data(), parameters.size_bytes());
        restore_model_ = model.bookmark();
        step_ = step;
        awaits_psnr_ = true;
      }
      // These steps do not depend on where an interrupted fit went on.
      const std::int64_t period = step < kSettlingSteps              ? kSettlingSteps
                                  : step < kMaxStepsBetweenLooks / 2 ? kMaxStepsBetweenLooks / 2
                                                                     : kMaxStepsBetweenLooks;
      next_look_ = (step / period + 1) * period;
    }
    return next_look_ - step;
  }
  // Call this after it, with the PSNR from before its first step and from before its last.
  void after_batch(double first_psnr, double last_psnr) {
    if (std::exchange(awaits_psnr_, false)) psnr_ = first_psnr;
    latest_psnr_ = last_psnr;
  }
  // Makes the next batch start with a look, as the first of a schedule should.
  void look_at(std::int64_t step) { next_look_ = step; }

  void restore(std::span<float> parameters) const {
    device_.copy(parameters.data(), parameters_.data(), parameters.size_bytes());
    restore_model_();
  }

 private:
  static constexpr std::int64_t kSettlingSteps = 32;
  static constexpr std::int64_t kMaxStepsBetweenLooks = 256;

  Device& device_;
  Buffer<float> parameters_;
  std::function<void()> restore_model_;  // empty while there is no copy
  std::int64_t step_ = 0;
  double psnr_ = 0;
  bool awaits_psnr_ = false;
  double latest_psnr_ = 0;
  std::int64_t next_look_ = 0;
};

}  // namespace limn
