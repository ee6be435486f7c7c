#include "train/measured_pictures.h"

#include "compute/for_each.h"
#include "operators/viewport_filter.h"
#include "problem/measurement.h"

namespace limn {
namespace {

// Whether the measurement is the picture itself, at its own size or a smaller one.
bool measures_picture(const Settings& operator_settings) {
  const std::vector<const Settings*> links = links_of(operator_settings);
  const OperatorFamily family = family_of(operator_settings);
  return links.empty() || (links.size() == 1 && (family == OperatorFamily::kDownsample ||
                                                 family == OperatorFamily::kNoise));
}

LIMN_HOST_DEVICE void keep_known_value(std::int64_t i, const float* known, float* picture) {
  if (!std::isnan(known[i])) picture[i] = known[i];
}

}  // namespace

std::string_view baseline_name(const Settings& operator_settings) {
  if (measures_picture(operator_settings)) return "Lanczos";
  return has_fbp(operator_settings) ? "Filtered back-projection" : "First guess";
}

void MeasuredPictures::draw_baseline(Problem& problem, const Settings& operator_settings,
                                     const Viewport& viewport, float* picture) {
  const Shape shape = problem.picture();
  if (problem.is_direct())
    return resample_to_viewport(device_, problem.objective({}).target, shape, viewport, picture);
  const bool is_measured = !problem.domain().is_volume() && measures_picture(operator_settings) &&
                           problem.measured().shape.channels == shape.channels;
  const Image& source = is_measured ? problem.measured() : problem.estimate();
  if (baseline_.empty()) baseline_ = {device_, normalized(source, problem.scale()).values};
  resample_to_viewport(device_, baseline_.data(), source.shape,
                       stretched_over(viewport, shape, source.shape), picture);
}

void MeasuredPictures::draw_with_known(const Problem& problem, const Settings& operator_settings,
                                       const std::function<void(std::span<float>)>& draw_fit,
                                       const Viewport& viewport, float* picture) {
  const Shape shape = problem.picture();
  if (known_.empty()) {
    Image unknown = problem.blank_picture();
    unknown.values.assign(shape.values(), NAN);
    known_ = {device_, normalized(with_known_pixels(device_, std::move(unknown), problem.given(),
                                                    operator_settings),
                                  problem.scale())
                           .values};
  }
  whole_.resize(shape.values());
  draw_fit(whole_.span());
  for_each<keep_known_value>(device_, shape.values(), known_.data(), whole_.data());
  resample_to_viewport(device_, whole_.data(), shape, viewport, picture);
}

}  // namespace limn
