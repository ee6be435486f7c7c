// Downsampling, which resample.cpp applies. Fitting through it is super-resolution.
#include <algorithm>

#include "limn/operators.h"
#include "operators/kind_settings.h"

namespace limn {
namespace {

Domain downsampled(const Settings& link, const Domain& picture) {
  const auto side = [&](int full) { return std::max(std::round(full / link.get("factor")), 1.0); };
  const Shape slice = picture.slice();
  return picture.is_volume()
             ? resized(picture, side(slice.width), side(slice.height), side(picture.depth()))
             : resized(picture, side(slice.width), side(slice.height));
}

Domain downsampled_range(Settings& link, const Domain& picture) {
  resolve_picture_size(link, picture.slice());
  if (picture.is_volume()) resolve_slices(link, picture);
  return downsampled(link, picture);
}

Domain downsampled_domain(Settings& link, const Domain& small) {
  const auto side = [&](const char* key, int measured) {
    return link.get(key) > 0 ? link.get(key) : std::round(measured * link.get("factor"));
  };
  const double width = side("width", small.slice().width);
  const double height = side("height", small.slice().height);
  return small.is_volume() ? resized(small, width, height, side("slices", small.depth()))
                           : resized(small, width, height);
}

OperatorPtr make_downsample(Device& device, const Settings& link, const Domain& picture) {
  return make_volume_downsampling(device, picture, downsampled(link, picture).size,
                                  link.as<Filter>("filter"));
}

}  // namespace

OperatorKind downsample_kind() {
  return {.settings =
              {"downsample",
               "Shrinks the picture, with antialiasing.",
               {number_setting("factor", 2, 1, 1024, "Each side is divided by this, and rounded."),
                choice("filter", {"cubic", "triangle", "box"},
                       "The filter, which widens with the factor."),
                size_setting("width",
                             "The picture's width. Automatic is the image's, or else the "
                             "measurement's times the factor."),
                size_setting("height", "The picture's height, which is automatic in the same way."),
                optional(size_setting("slices",
                                      "A volume's slices, which are automatic in the same way."))}},
          .family = OperatorFamily::kDownsample,
          .make = make_downsample,
          .range_of = downsampled_range,
          .domain_of = downsampled_domain,
          .label = "Downsample",
          .demo = "factor=4",
          .sliders =
              [](const Settings& /*link*/, const Domain& /*picture*/, bool /*is_measured*/) {
                return std::vector<SliderHint>{{"factor", "factor", 1, 16}};
              },
          .takes_volumes = true};
}

}  // namespace limn
