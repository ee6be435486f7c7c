// The members of Trainer that draw a fit, and that evaluate it at points.
#include "limn/trainer.h"
#include "problem/alpha.h"
#include "problem/measurement.h"
#include "train/memory_needs.h"
#include "train/train_state.h"

namespace limn {

void Trainer::check_viewport(const Viewport& viewport) const {
  if (viewport != Viewport::whole(shape())) check_picture_size(viewport.width, viewport.height);
}

std::span<const float> Trainer::parameters_to_draw(DrawOptions options) {
  device_.set_deterministic(config_.train().as<bool>("deterministic"));
  const std::span<const float> parameters = state_->shown_parameters();
  return options.level > 0 && options.level < levels()
             ? state_->model->up_to_level(parameters, options.level)
             : parameters;
}

void Trainer::evaluate(std::span<const float> points, std::span<float> values,
                       DrawOptions options) {
  const std::int64_t count = std::ssize(points) / 3;
  if (!domain().is_volume())
    throw UsageError("only the fit of a volume can be evaluated at points");
  require_size("points", points.size(), 3 * count);
  require_size("values", values.size(), count * shape().channels);
  if (count == 0) return;
  state_->model->evaluate(parameters_to_draw(options), points, values);
  if (!options.stretched)
    apply_scale(device_, problem().scale(), {{1, count}, shape().channels, domain().kind},
                values.data());
}

std::uint64_t Trainer::revision() const { return state_->revision; }

std::span<const float> Trainer::draw(const Viewport& viewport, DrawOptions options) {
  check_viewport(viewport);
  picture_.resize(Shape{viewport.width, viewport.height, shape().channels}.values());
  draw_into(picture_.span(), viewport, options);
  return picture_.span();
}

void Trainer::draw_into(std::span<float> picture, const Viewport& viewport, DrawOptions options) {
  const Shape drawn{viewport.width, viewport.height, shape().channels};
  Model& model = *state_->model;
  const std::span<const float> parameters = parameters_to_draw(options);
  const auto draw_fit = [&](const Viewport& part, std::span<float> values) {
    options.soft_edges ? model.draw_soft(parameters, part, schedule_.fraction(0, 0), values)
                       : model.draw(parameters, part, values);
  };
  if (options.keeps_known && has_known_pixels(config_.operator_settings())) {
    state_->measured_pictures.draw_with_known(
        problem(), config_.operator_settings(),
        [&](std::span<float> whole) { draw_fit(Viewport::whole(shape()), whole); }, viewport,
        picture.data());
  } else {
    draw_fit(viewport, picture);
  }
  if (model.premultiplies()) unpremultiply(device_, drawn, picture.data());
  if (!options.stretched)
    apply_scale(device_, problem().scale(), Domain::of(drawn, domain().kind), picture.data());
}

std::span<const float> Trainer::draw_baseline(const Viewport& viewport, DrawOptions options) {
  check_viewport(viewport);
  const Shape drawn{viewport.width, viewport.height, shape().channels};
  picture_.resize(drawn.values());
  state_->measured_pictures.draw_baseline(*state_->problem, config_.operator_settings(), viewport,
                                          picture_.data());
  if (!options.stretched)
    apply_scale(device_, problem().scale(), Domain::of(drawn, domain().kind), picture_.data());
  return picture_.span();
}

std::span<const float> Trainer::predict(DrawOptions options) {
  options.keeps_known = false;
  options.stretched = true;
  return {state_->problem->predict(draw(Viewport::whole(shape()), options).data()),
          target().values.size()};
}

Image Trainer::render(const Viewport& viewport, DrawOptions options) {
  check_viewport(viewport);
  const Shape drawn{viewport.width, viewport.height, shape().channels};
  require_picture_memory(device_, drawn);
  Image image = problem().blank_picture();
  image.shape = drawn;
  if (viewport != Viewport::whole(shape())) image.slices = 0;
  image.is_linear = image.is_linear && !options.stretched;
  if (device_.is_cuda()) {
    image.values = download(device_, draw(viewport, options));
  } else {
    image.values.resize(drawn.values());
    draw_into(image.values, viewport, options);
  }
  return image;
}

}  // namespace limn
