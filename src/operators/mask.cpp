// A mask, which keeps some pixels. Fitting through it is inpainting.
#include <algorithm>

#include "compute/for_each.h"
#include "core/random.h"
#include "limn/operators.h"
#include "operators/kind_settings.h"
#include "operators/soft_masks.h"

namespace limn {
namespace {

LIMN_HOST_DEVICE void mask_pixel(std::int64_t pixel, Batch batch, Shape shape, const float* mask) {
  const float factor = mask[batch.count > 1 ? pixel % shape.pixels() : pixel];
  for (std::int64_t i = pixel * shape.channels; i < (pixel + 1) * shape.channels; ++i) {
    batch.out[i] = factor * batch.in[i];
  }
}

class Mask final : public LinearOperator {
 public:
  Mask(Device& device, const Domain& picture, const std::vector<float>& mask)
      : LinearOperator(device, Space::of_domain(picture), Space::of_domain(picture)),
        picture_(picture.shape()),
        mask_(device, mask) {
    require_size("mask", mask.size(), picture_.pixels());
  }

  void forward(const Batch& batch) override {
    for_each<mask_pixel>(device(), batch.count * picture_.pixels(), batch, picture_, mask_.data());
  }
  void transpose(const Batch& batch) override { forward(batch); }

 private:
  Shape picture_;
  Buffer<float> mask_;
};

// The file's mask, of which a random fraction `keep` of the pixels remains.
std::vector<float> kept_pixels(const Settings& link, Shape picture) {
  std::vector<float> mask = file_mask(link, picture);
  const Random random(link.as<std::uint32_t>("seed"));
  const auto keep = link.as<float>("keep");
  for (std::size_t i = 0; i < mask.size(); ++i) mask[i] *= random.fork(i).uniform() < keep ? 1 : 0;
  return mask;
}

Domain resolve_mask(Settings& link, const Domain& domain) {
  constexpr double kDefaultKeep = 0.2;
  resolve_setting(link, "keep", link.file().content ? 1 : kDefaultKeep);
  require_mask_fits(link, domain);
  return domain;
}

// Inpainting programs paint the holes white, which is the opposite of limn's convention. Such a
// mask keeps few pixels, and hides others that hold a picture.
void examine_mask(Examination& examination) {
  harden_mask(examination);
  const Settings& link = examination.link;
  if (!link.file().content) return;
  const Image& measured = examination.measured;
  const std::vector<float> mask = file_mask(link, measured.shape);
  const auto hidden = std::ranges::count(mask, 0.0F);
  if (hidden == std::ssize(mask))
    throw Error("the mask ", link.file().name, " keeps no pixel; white marks what was measured");
  if (2 * hidden <= std::ssize(mask)) return;
  std::optional<float> first;
  for (std::size_t i = 0; i < mask.size(); ++i) {
    const float value = measured.values[i * measured.shape.channels];
    if (mask[i] != 0 || !std::isfinite(value)) continue;
    if (!first) first = value;
    if (value == *first) continue;
    return examination.notes.push_back(
        concat("the mask ", link.file().name, " hides ", 100 * hidden / std::ssize(mask),
               "% of the picture; if white marks the holes in it, invert it"));
  }
}

}  // namespace

OperatorPtr make_mask(Device& device, Shape picture, const std::vector<float>& mask) {
  return std::make_shared<Mask>(device, Domain::of(picture), mask);
}

OperatorKind mask_kind() {
  return {
      .settings = {"mask",
                   "Keeps some pixels, and sets the rest to zero.",
                   {file_setting("file", "An image that is white where pixels are kept."),
                    automatic(number_setting("keep", 0, 1e-4, 1,
                                             "The fraction of those pixels that is kept, at "
                                             "random. Automatic is all with a file, or else 0.2.")),
                    seed_setting(), soft_setting()}},
      .family = OperatorFamily::kMask,
      .make = [](Device& device, const Settings& link, const Domain& picture) -> OperatorPtr {
        return std::make_shared<Mask>(device, picture, kept_pixels(link, picture.shape()));
      },
      .range_of = resolve_mask,
      .domain_of = resolve_mask,
      .file = OperatorFile::kMask,
      .measured_pixels = kept_pixels,
      .label = "Mask",
      .demo = "keep=0.5",
      .sliders =
          [](const Settings& /*link*/, const Domain& /*picture*/, bool /*is_measured*/) {
            return std::vector<SliderHint>{{"keep", "keep", 0.01F, 1, "%.2g"}};
          },
      .is_paintable = true,
      .examine = examine_mask,
      .takes_volumes = true};
}

}  // namespace limn
