// Reads pixel values, and passes picks to the model's Inspector.
#include "interactive/inspection.h"

#include "limn/model_kind.h"

namespace limn {

PatchValues PatchValues::of(Trainer& trainer, Patch wanted, DrawOptions options) {
  const Shape shape = trainer.shape();
  const int left = max(wanted.left, 0);
  const int top = max(wanted.top, 0);
  const Patch patch{left, top, min(wanted.left + wanted.width, shape.width) - left,
                    min(wanted.top + wanted.height, shape.height) - top};
  if (patch.width <= 0 || patch.height <= 0 || trainer.domain().is_volume()) return {};
  PatchValues values{
      patch, trainer.render({patch.width, patch.height, 1.0 * left, 1.0 * top}, options), {}};
  const Image& given = trainer.problem().given();
  if (given.shape.width != shape.width || given.shape.height != shape.height) return values;
  values.target = {{patch.width, patch.height, given.shape.channels}, given.bit_depth, {}};
  for (int y = top; y < top + patch.height; ++y) {
    values.target.values.insert(values.target.values.end(),
                                given.values.begin() + given.shape.index(left, y),
                                given.values.begin() + given.shape.index(left + patch.width, y));
  }
  return values;
}

Pick pick_at(const Trainer& trainer, Point2 point) {
  const auto make_inspector = model_kind_of(trainer.config().model()).make_inspector;
  if (make_inspector == nullptr || trainer.domain().is_volume()) return {point};
  return {point, make_inspector(trainer.device())->pick(trainer.fit_view(), point)};
}

std::vector<std::string> describe_pick(const Trainer& trainer, const Pick& pick) {
  const auto make_inspector = model_kind_of(trainer.config().model()).make_inspector;
  const std::int64_t rows = trainer.parameter_count() / trainer.model().layout().row_width;
  if (make_inspector == nullptr || pick.row < 0 || pick.row >= rows) return {};
  return make_inspector(trainer.device())->describe(trainer.fit_view(), pick.row);
}

}  // namespace limn
