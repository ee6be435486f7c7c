#pragma once

#include <span>
#include <vector>

#include "compute/buffer.h"
#include "models/model.h"
#include "models/splats/birth_math.h"

namespace limn {

// The living splats of a fit: it starts with a few, adds the rest where the error is, and moves
// those that have become useless. The living are the leading rows of the parameters.
class Population {
 public:
  Population(Device& device, Shape picture, int count);

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] int alive() const { return alive_; }
  [[nodiscard]] int row_width() const { return kColor + picture_.channels; }
  [[nodiscard]] float* memories() { return memories_.data(); }

  // As the functions of Model with these names.
  void initialize(const Image& picture, std::span<const float> background, float max_sigma,
                  Random random, std::span<float> parameters);
  std::vector<int> inherit(const Population& source, std::span<const float> source_parameters,
                           std::span<float> parameters);
  void load(const Arrays& state);
  void save(Arrays& state) const;
  void begin_schedule() { grown_from_ = alive_; }

  [[nodiscard]] Renewal plan(Progress progress, float max_sigma) const;
  // Returns the map of rows, in the device's memory.
  std::span<const int> renew(const Renewal& renewal, const Residual& residual,
                             std::span<float> parameters);

 private:
  [[nodiscard]] float spacing(int splats) const;
  void renew_on_cpu(const Renewal& renewal, const Residual& residual, float* parameters);
  void renew_on_gpu(const Renewal& renewal, const Residual& residual, float* parameters);

  Device& device_;
  Shape picture_;
  int count_;
  int alive_ = 0;
  int grown_from_ = 0;  // how many were alive when the schedule began
  Buffer<float> memories_;
  Buffer<int> rows_;
  Buffer<int> histograms_;  // the GPU fills one half while it clears the other
  int histogram_half_ = 0;
};

}  // namespace limn
