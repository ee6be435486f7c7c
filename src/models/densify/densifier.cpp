// The host's part of densification: the schedule, the saved state, and the CPU's histogram.
#include "models/densify/densifier.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "models/tunable.h"

namespace limn {

DensifySchedule tuned(const std::string& prefix, DensifySchedule schedule) {
  const TunableGroup tune(prefix + ".densify");
  tune("growth_end", schedule.growth_end);
  tune("growth_exponent", schedule.growth_exponent);
  tune("relocation_end", schedule.relocation_end);
  tune("relocation_fraction", schedule.relocation_fraction);
  tune("relocation_interval", schedule.relocation_interval);
  tune("min_age", schedule.min_age);
  tune("min_spawn_fraction", schedule.min_spawn_fraction);
  tune("max_spawn_fraction", schedule.max_spawn_fraction);
  tune("max_growth_end", schedule.max_growth_end);
  tune("growth_rounds", schedule.growth_rounds);
  tune("relocation_taper", schedule.relocation_taper);
  // Otherwise plan() could ask for more rows than there are.
  if (!(schedule.growth_end > 0 && schedule.growth_end <= schedule.max_growth_end &&
        schedule.growth_exponent > 0)) {
    throw UsageError(
        "LIMN_TUNE must keep ", prefix,
        ".densify.growth_end above 0 and at most max_growth_end, and growth_exponent above 0");
  }
  return schedule;
}

Densifier::Densifier(Device& device, std::string name, int count, DensifySchedule schedule)
    : device_(device),
      name_(std::move(name)),
      count_(count),
      schedule_(schedule),
      stats_(device, static_cast<std::size_t>(count) * kStatFields),
      rows_(device, count),
      histograms_(device, std::size_t{2} * kImportanceBins) {}

std::vector<float> Densifier::importance() const {
  const std::vector<float> stats = stats_.download();
  std::vector<float> values(active_count_);
  for (int row = 0; row < active_count_; ++row)
    values[row] = stats[row * kStatFields + kImportance];
  return values;
}

void Densifier::initialize(int active_count) {
  active_count_ = grown_from_ = active_count;
  stats_.zero();
}

std::vector<int> Densifier::inherit(const Densifier& source, const std::vector<float>& strengths) {
  active_count_ = std::min(source.active_count_, count_);
  grown_from_ = std::min(source.grown_from_, count_);
  std::vector<int> rows(source.active_count_);
  std::iota(rows.begin(), rows.end(), 0);
  std::nth_element(rows.begin(), rows.begin() + active_count_, rows.end(),
                   [&](int a, int b) { return strengths[a] > strengths[b]; });
  rows.resize(active_count_);
  std::sort(rows.begin(), rows.end());
  pick_rows(device_, source.stats_.span(), kStatFields, rows, stats_.span());
  return rows;
}

void Densifier::load(const Arrays& state) {
  const std::vector<float>& counts = require_array(state, name_ + ".alive", {2}).values;
  if (counts[1] < 0 || counts[1] > counts[0] || counts[0] > static_cast<float>(count_)) {
    throw Error("the saved number of living ", name_, " does not match model.count");
  }
  stats_.upload(require_array(state, name_ + ".memory", {count_, kStatFields}).values);
  active_count_ = static_cast<int>(counts[0]);
  grown_from_ = static_cast<int>(counts[1]);
}

void Densifier::save(Arrays& state) const {
  // model.count is at most 2^24, so floats hold these counts exactly.
  state[name_ + ".alive"] = {{2},
                             {static_cast<float>(active_count_), static_cast<float>(grown_from_)}};
  state[name_ + ".memory"] = {{count_, kStatFields}, stats_.download()};
}

Arrays Densifier::untrained_state(const std::string& name, int count, int active_count) {
  return {
      {name + ".alive", {{2}, std::vector(2, static_cast<float>(active_count))}},
      {name + ".memory",
       {{count, kStatFields}, std::vector<float>(static_cast<std::size_t>(count) * kStatFields)}}};
}

RefinePlan Densifier::plan(Progress progress) const {
  const DensifySchedule& rules = schedule_;
  const auto all_rounds = static_cast<float>(rules.growth_rounds);
  // The number of primitives that would be due by now if growth ended at the time `end`.
  const auto due_if_growth = [&](float end) {
    const float rounds = std::floor(std::min(progress.fraction / end, 1.0F) * all_rounds);
    const double fraction = std::pow(rounds / all_rounds, rules.growth_exponent);
    return std::max(active_count_,
                    grown_from_ + static_cast<int>(std::lround(fraction * (count_ - grown_from_))));
  };
  const int step_limit =
      active_count_ +
      static_cast<int>(std::ceil(rules.max_spawn_fraction * static_cast<float>(count_)));
  int grown_count =
      std::clamp(step_limit, due_if_growth(rules.max_growth_end), due_if_growth(rules.growth_end));
  const Random random = Random(progress.seed).fork(static_cast<std::uint32_t>(progress.step));
  // Refining costs an extra pass, so a small amount of growth waits for the next relocation.
  const bool is_relocation_step = (progress.step - 1) % rules.relocation_interval == 0;
  if (!is_relocation_step && grown_count < std::min(count_, step_limit) &&
      static_cast<float>(grown_count - active_count_) <
          rules.min_spawn_fraction * static_cast<float>(count_))
    grown_count = active_count_;
  int relocations = 0;
  if (is_relocation_step && progress.fraction < rules.relocation_end) {
    const float taper =
        std::min(1.0F, rules.relocation_taper * (rules.relocation_end - progress.fraction) /
                           rules.relocation_end);
    const float due = rules.relocation_fraction * taper * static_cast<float>(active_count_);
    // When less than one relocation is due, one happens with that probability.
    relocations = std::max(static_cast<int>(due), random.uniform() < due ? 1 : 0);
  }
  return {active_count_, grown_count, relocations, rules.min_age, random};
}

Cull Densifier::cull_on_cpu(const RefinePlan& refine_plan) const {
  Cull cull = Cull::everything();
  if (refine_plan.relocations == 0) return cull;
  std::array<int, kImportanceBins + 1> histogram{};
  for (std::ptrdiff_t row = 0; row < refine_plan.active_count; ++row) {
    ++histogram[importance_bin(stats_.data() + row * kStatFields, refine_plan)];
  }
  const int relocations =
      refine_plan.relocations_among(refine_plan.active_count - histogram.back());
  for (int bin = 0, below = 0; bin < kImportanceBins; below += histogram[bin++]) {
    cull.consider(bin, below, histogram[bin], relocations);
  }
  return cull;
}

int resolve_count(const Settings& model, Shape picture, double pixels_each, double min_count,
                  double max_count) {
  if (model.get("count") > 0) return model.as<int>("count");
  const auto pixels = static_cast<double>(picture.pixels());
  const double count = std::clamp(pixels / pixels_each, std::min(pixels, min_count), max_count);
  const double unit = std::pow(10, std::max(std::floor(std::log10(count)) - 1, 0.0));
  return static_cast<int>(std::round(count / unit) * unit);
}

float mean_spacing(Shape picture, int count) {
  return std::sqrt(static_cast<float>(picture.pixels()) / static_cast<float>(count));
}

void pick_rows(Device& device, std::span<const float> from, int width, const std::vector<int>& rows,
               std::span<float> to) {
  const std::vector<float> table = download(device, from);
  std::vector<float> picked;
  picked.reserve(rows.size() * width);
  for (const std::ptrdiff_t row : rows) {
    picked.insert(picked.end(), table.begin() + row * width, table.begin() + (row + 1) * width);
  }
  device.copy(to.data(), picked.data(), picked.size() * sizeof(float));
}

}  // namespace limn
