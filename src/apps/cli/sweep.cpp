// Applies each point's values to a copy of the options, and names its results after them.
#include "apps/cli/sweep.h"

#include <algorithm>

#include "apps/cli/fit_jobs.h"
#include "config/input_config.h"

namespace limn {
namespace {

constexpr std::size_t kMaxSweepPoints = 10'000;

void apply_sweep_value(Options& options, const std::string& key, const std::string& value) {
  const auto size = [&] {
    const double number = parse_number(value).value_or(0);
    if (!(number >= (key == "bpp" ? 1e-6 : 1) && number <= (key == "bpp" ? 128 : 1e12)))
      throw UsageError("--sweep ", key, " takes sizes as --", key, " does, not '", value, "'");
    if (options.parameters > 0 || options.limits_size())
      throw UsageError("give only one of parameters, bytes and bpp");
    return number;
  };
  std::vector<std::string>& assignments = options.changes.assignments;
  if (key == "parameters") {
    options.parameters = std::llround(size());
  } else if (key == "bytes") {
    options.bytes = std::llround(size());
  } else if (key == "bpp") {
    options.bits_per_pixel = size();
  } else if (key == "model" || key == "model.otype") {
    // The model comes first, because the other settings may belong to it.
    std::erase_if(assignments,
                  [](const std::string& text) { return text.starts_with("model.otype="); });
    assignments.insert(assignments.begin(), "model.otype=" + value);
  } else {
    assignments.push_back(concat(key == "steps" || key == "seed" ? "train." : "", key, "=", value));
  }
}

// As in count=500, with nothing that could name another folder.
std::string sweep_tag(const std::string& key, const std::string& value) {
  std::string tag = concat(key.substr(key.rfind('.') + 1), "=", value);
  std::ranges::replace(tag, '/', '_');
  return tag;
}

}  // namespace

std::vector<SweepPoint> sweep_points(const Options& options) {
  std::vector<SweepPoint> points{{options, {}}};
  std::set<std::string> keys;
  for (const Sweep& sweep : options.sweeps) {
    if (!keys.insert(sweep.key).second ||
        std::set(sweep.values.begin(), sweep.values.end()).size() < sweep.values.size()) {
      throw UsageError("--sweep repeats ", sweep.key, " or one of its values; give each once");
    }
    if (points.size() * sweep.values.size() > kMaxSweepPoints)
      throw UsageError("a sweep has at most ", with_commas(kMaxSweepPoints), " points");
    for (const SweepPoint& earlier : std::exchange(points, {})) {
      for (const std::string& value : sweep.values) {
        SweepPoint& point = points.emplace_back(earlier);
        point.values.push_back(value);
        apply_sweep_value(point.options, sweep.key, value);
      }
    }
  }
  if (options.sweeps.empty()) return points;
  for (auto& [own, values] : points) {
    if (std::ranges::none_of(own.inputs, holds_a_fit))
      static_cast<void>(config_for_any_input(own.changes));
    std::vector<std::string> tags;
    for (std::size_t i = 0; i < values.size(); ++i)
      tags.push_back(sweep_tag(options.sweeps[i].key, values[i]));
    const std::string tag = join(tags, "-");
    for (Path* path : {&own.render, &own.log, &own.error_map}) {
      if (!path->empty()) *path = tagged(*path, tag);
    }
    if (!own.output.empty())
      own.output = writes_to_folder(own) ? own.output / tag / "" : tagged(own.output, tag);
  }
  return points;
}

}  // namespace limn
