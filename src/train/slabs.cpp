#include "train/slabs.h"

#include <algorithm>

#include "core/memory.h"

namespace limn {
namespace {

constexpr int kSlabMargin = 6;

// A slab has its own numbers of rows and slices.
Config for_any_slab(Config config) {
  for (const char* key : {"operator.rows", "operator.slices"}) {
    if (config.has(key)) config.parse(key, "auto");
  }
  return config;
}

Image rows_of(const Image& projections, int first, int count) {
  Domain domain = projections.domain();
  const Shape view = domain.slice();
  domain.size[1] = count;
  Image part = Image::of(domain, projections.bit_depth);
  part.values.reserve(part.shape.values());
  for (auto start = projections.values.begin(); start != projections.values.end();
       start += view.values()) {
    part.values.insert(part.values.end(), start + view.index(0, first),
                       start + view.index(0, first + count));
  }
  return part;
}

// The row whose values are largest, which is sure to cross the object.
int densest_row(const Image& projections) {
  const Shape view = projections.domain().slice();
  std::vector<double> sums(view.height);
  for (int line = 0; line < projections.shape.height; ++line) {
    const float* values = &projections.values[view.index(0, line)];
    for (std::int64_t i = 0; i < view.index(0, 1); ++i)
      sums[line % view.height] += std::isfinite(values[i]) ? values[i] : 0;
  }
  return static_cast<int>(std::ranges::max_element(sums) - sums.begin());
}

}  // namespace

bool can_fit_in_slabs(const Config& config, const Domain& projections) {
  if (!projections.is_volume()) return false;
  const Settings link = resolve(config, projections).first.operator_settings();
  const auto keeps_slices_apart = operator_kind_of(link).keeps_slices_apart;
  return keeps_slices_apart != nullptr && keeps_slices_apart(link);
}

int largest_slab(const Device& device, const Config& config, const Domain& projections) {
  const Domain volume = resolve(config, projections).second;
  const double result_bytes = sizeof(float) * static_cast<double>(volume.shape().values());
  require_host_memory("a volume of " + to_string(volume), 2 * result_bytes, "crop the scan first");
  for (int slices = volume.depth();; slices = divide_up(slices, 2)) {
    Domain slab = projections;
    // The result takes memory too. It is far smaller than a fit, so this allows for it by a factor.
    constexpr int kRoomFactor = 2;
    slab.size[1] =
        (device.is_cuda() ? 1 : kRoomFactor) * min(slices + 2 * kSlabMargin, volume.depth());
    try {
      check_memory(device, for_any_slab(config), slab);
      return slices;
    } catch (const Error&) {
      if (slices == 1) throw;
    }
  }
}

SlabFit fit_in_slabs(Device& device, const Image& projections, const Config& config, int slices,
                     const std::function<void(Trainer&, int, int)>& train) {
  const Domain whole = resolve(config, projections.domain()).second;
  SlabFit fit{Image::of(whole, 32), for_any_slab(config), {}, {}};
  fit.volume.values.resize(fit.volume.shape.values());
  const int count = divide_up(whole.depth(), slices);
  // The first slab decides the axis, and the weight of total variation in the volume's own units.
  const int leader = densest_row(projections) / slices;
  for (int number = 0; number < count; ++number) {
    const int first = (leader + number) % count * slices;
    const int end = min(first + slices, whole.depth());
    const int from = max(first - kSlabMargin, 0);
    Trainer trainer(device,
                    rows_of(projections, from, min(end + kSlabMargin, whole.depth()) - from),
                    fit.config);
    if (number == 0) {
      fit.config = for_any_slab(trainer.resolved_config());
      fit.range = trainer.problem().range();
    } else {
      const double tv =
          fit.config.get("train.tv") * fit.range.span() / trainer.problem().range().span();
      trainer.configure(
          Config(fit.config).set("train.tv", std::min(tv, config.describe("train.tv").most)));
    }
    // The first slab has told what is assumed of the scan.
    if (number > 0) trainer.take_notes();
    train(trainer, number, count);
    // A slab of empty air is rightly no better than a flat colour.
    if (number == 0 || trainer.returned_to_best())
      std::ranges::move(trainer.take_notes(), std::back_inserter(fit.notes));
    fit.seconds += trainer.seconds();
    const Image slab = trainer.render();
    const std::int64_t size = whole.slice().values();
    std::copy(slab.values.begin() + (first - from) * size,
              slab.values.begin() + (end - from) * size, fit.volume.values.begin() + first * size);
  }
  return fit;
}

}  // namespace limn
