// Densification for models that are made of primitives, such as splats and triangles, and some
// helpers that those models share.
//
// A fit starts with few primitives and grows to a fixed count. Each new primitive goes to the best
// of several random sites, as scored by the residual. Every few steps, the least important
// primitives are relocated in the same way.
//
// This plays the part of adaptive density control (Kerbl et al., "3D Gaussian Splatting for
// Real-Time Radiance Field Rendering", 2023). Relocating within a fixed budget, in place of
// pruning, is as in Kheradmand et al., "3D Gaussian Splatting as Markov Chain Monte Carlo", 2024.
// The rules themselves are limn's own: no primitive is cloned or split.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "limn/buffer.h"
#include "limn/model.h"
#include "models/densify/densifier_math.h"

namespace limn {

// Returns `schedule` with the overrides of models/tunable.h. The constants are named
// `prefix`.densify.FIELD, such as splats.densify.growth_end. This throws UsageError for a schedule
// that cannot be followed.
DensifySchedule tuned(const std::string& prefix, DensifySchedule schedule);

// Tracks which primitives are active and how important each is, and decides which rows to spawn.
// The active primitives are the leading rows of the model's parameters.
class Densifier {
 public:
  // `name` is the model's name, which prefixes the saved arrays. `count` is the final count.
  Densifier(Device& device, std::string name, int count, DensifySchedule schedule);

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] int active_count() const { return active_count_; }
  // kStatFields floats for each row, in the device's memory. The model updates them in each step.
  [[nodiscard]] float* stats() { return stats_.data(); }
  // Downloads the importance of each active primitive.
  [[nodiscard]] std::vector<float> importance() const;

  // Starts a fit with this many active primitives.
  void initialize(int active_count);
  // Takes over the strongest primitives of `source`, as many as there is room for. Returns the rows
  // that they had there, in ascending order.
  std::vector<int> inherit(const Densifier& source, const std::vector<float>& strengths);
  // Restores what save() wrote. Throws Error if the state is malformed.
  void load(const Arrays& state);
  void save(Arrays& state) const;
  // Returns a state that load() accepts, for primitives that have taken no step.
  static Arrays untrained_state(const std::string& name, int count, int active_count);
  // Returns to an earlier number of active primitives.
  void shrink_to(int active_count) { active_count_ = grown_from_ = active_count; }
  // Makes the next schedule grow from the present count.
  void begin_schedule() { grown_from_ = active_count_; }
  // The fraction of the primitives that this schedule adds.
  [[nodiscard]] float new_fraction() const {
    return 1 - static_cast<float>(grown_from_) / static_cast<float>(count_);
  }

  // Decides how many primitives this step adds and relocates.
  [[nodiscard]] RefinePlan plan(Progress progress) const;
  // Spawns each new or relocated row at the best of some random sites. Returns the map of rows (see
  // kNewRow), in the device's memory. spawner.h defines this function, and says what a Spawner is.
  template <typename Spawner>
  std::span<const int> refine(const RefinePlan& refine_plan, const Spawner& spawner);

 private:
  [[nodiscard]] Cull cull_on_cpu(const RefinePlan& refine_plan) const;
  const int* count_importance_on_gpu(const RefinePlan& refine_plan);

  Device& device_;
  std::string name_;
  int count_;
  DensifySchedule schedule_;
  int active_count_ = 0;
  int grown_from_ = 0;  // the active count when the schedule began
  Buffer<float> stats_;
  Buffer<int> rows_;        // the map that refine() returns
  Buffer<int> histograms_;  // two histograms: the GPU fills one while it clears the other
  int histogram_half_ = 0;
};

// Returns model.count if it is set. Otherwise returns one primitive for about every `pixels_each`
// pixels, kept within the bounds and rounded to two significant digits.
int resolve_count(const Settings& model, Shape picture, double pixels_each, double min_count,
                  double max_count);

// The mean distance between primitives, in pixels: the side of a square with the area per
// primitive.
float mean_spacing(Shape picture, int count);

// Copies these rows of `from` to the start of `to`. Both are in the device's memory.
void pick_rows(Device& device, std::span<const float> from, int width, const std::vector<int>& rows,
               std::span<float> to);

}  // namespace limn
