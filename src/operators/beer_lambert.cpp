// The Beer-Lambert law, which turns line integrals into the intensities that a detector counts.
#include <algorithm>

#include "core/frames.h"
#include "limn/operators.h"
#include "operators/curve.h"
#include "operators/kind_settings.h"

namespace limn {
namespace {

struct BeerLambert {
  // The exponent, to base 2, is capped so that a wild step of a fit cannot overflow.
  static constexpr int kMaxExponent = 24;
  // The inverse clips to this fraction of the intensity, because noise can make a count zero or
  // negative.
  static constexpr float kMinTransmission = 1e-6F;

  float intensity;
  float attenuation;

  [[nodiscard]] LIMN_HOST_DEVICE float value(float x) const {
    return intensity * exp2(min(-kLog2E * attenuation * x, kMaxExponent));
  }
  [[nodiscard]] LIMN_HOST_DEVICE float slope(float x) const { return -attenuation * value(x); }
  [[nodiscard]] LIMN_HOST_DEVICE float inverse(float y) const {
    return -log2(max(y / intensity, kMinTransmission)) / (kLog2E * attenuation);
  }
};

OperatorPtr plain_curve(Device& device, const Settings& link, const Domain& domain) {
  return std::make_shared<CurveOperator<BeerLambert>>(
      device, Space::of_domain(domain),
      BeerLambert{link.as<float>("intensity"), link.as<float>("attenuation")});
}

bool has_fields(const Settings& link) {
  if (link.file("dark").content && !link.file("flat").content)
    throw UsageError("a dark field needs a flat one; add flat=FILE");
  return link.file("flat").content != nullptr;
}

// A value for each value of one view, which is a sinogram's row or a stack's slice. The rows of a
// sinogram's field are frames, so they are averaged.
std::vector<float> field_of_view(const SettingFile& file, const Domain& measured) {
  const Shape slice = measured.slice();
  const std::int64_t size = measured.is_volume() ? slice.values() : slice.index(0, 1);
  if (!file.content) return std::vector<float>(size);
  const Array& given = *file.content;
  if (given.shape.size() != 3 || given.shape[1] != slice.width ||
      given.shape[2] != slice.channels ||
      (measured.is_volume() && given.shape[0] != slice.height)) {
    throw Error(
        "the field ", file.name, " does not fit the detector: expected ",
        to_string(Extents{measured.is_volume() ? slice.height : 1, slice.width, slice.channels}),
        ", got ", to_string(given.shape));
  }
  return mean_frame(given.values, size);
}

// Turns counts into what an even detector with no dark current would give. A pixel that the flat
// field does not light is left out.
void correct_by_fields(Examination& examination) {
  Image& measured = examination.measured;
  const Settings& link = examination.link;
  const std::vector<float> flat = field_of_view(link.file("flat"), measured.domain());
  const std::vector<float> dark = field_of_view(link.file("dark"), measured.domain());
  const float max_code = max(measured.max_code(), 1.0F);
  const auto intensity = link.as<float>("intensity");
  for (auto value = measured.values.begin(); value != measured.values.end();) {
    for (std::size_t i = 0; i < flat.size(); ++i, ++value) {
      const float light = flat[i] - dark[i];
      *value = light > 0 ? intensity * (*value * max_code - dark[i]) / light : NAN;
    }
  }
  measured.bit_depth = 32;
  examination.made = plain_curve(examination.device, link, measured.domain());
}

void examine_counts(Examination& examination) {
  Image& measured = examination.measured;
  const bool is_corrected = has_fields(examination.link);
  if (is_corrected) correct_by_fields(examination);
  const double intensity = examination.link.get("intensity");
  // Integer samples were scaled to [0, 1], but an intensity well above 1 is a count.
  if (const float max_code = measured.max_code(); max_code > 0 && intensity >= 2) {
    for (float& value : measured.values) value = std::rint(value * max_code);
    measured.bit_depth = 32;
  }
  float brightest = 0;
  for (const float value : measured.values)
    brightest = std::isfinite(value) ? max(brightest, value) : brightest;
  // Poisson noise alone takes a small count far above its mean.
  const double noise = intensity >= 2 ? 6 * std::sqrt(intensity) : 0;
  if (brightest > 0.5 * intensity && brightest < 1.5 * intensity + noise) return;
  if (is_corrected) {
    if (brightest > 0.5 * intensity && brightest < 4 * intensity) return;
    return examination.notes.push_back(
        concat("warning: the brightest measurement is ", brightest / intensity,
               " times the flat field; give both in the same units"));
  }
  examination.notes.push_back(
      concat("warning: the brightest measurement is ", brightest, ", and the intensity ", intensity,
             "; set beer_lambert's intensity to what is measured with nothing in the way"));
}

// Whole numbers are counts of photons, whose variance is their mean. A count of zero has no
// logarithm, and is taken for half a photon.
std::vector<float> invert_counts(const Settings& link, std::vector<float>& values, float noise) {
  const auto intensity = link.as<float>("intensity");
  const auto attenuation = link.as<float>("attenuation");
  const bool are_counts = intensity >= 2 && std::ranges::all_of(values, [](float value) {
                            return !std::isfinite(value) || value == std::rint(value);
                          });
  const float floor = are_counts ? 0.5F : max(noise / 2, 1e-20F * max(intensity, 1.0F));
  std::vector<float> deviations(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) continue;
    const float light = max(values[i], floor);
    deviations[i] = (are_counts ? std::sqrt(light) : noise) / (light * attenuation);
    values[i] = std::log(intensity / light) / attenuation;
  }
  return deviations;
}

}  // namespace

OperatorPtr make_beer_lambert(Device& device, Shape picture, float intensity, float attenuation) {
  require_positive("intensity", intensity);
  require_positive("attenuation", attenuation);
  return std::make_shared<CurveOperator<BeerLambert>>(device, Space::of(picture),
                                                      BeerLambert{intensity, attenuation});
}

OperatorKind beer_lambert_kind() {
  return {
      .settings =
          {"beer_lambert",
           "The light that passes: intensity * exp(-attenuation * x).",
           {number_setting("intensity", 1, 1e-20, 1e20,
                           "The measurement where nothing is in the way."),
            number_setting("attenuation", 1, 1e-20, 1e20, "The attenuation for each unit of x."),
            file_setting("flat",
                         "The counts with nothing in the way. The measurement is divided by them."),
            file_setting("dark", "The counts with no beam, which are first taken from both.")}},
      .make =
          [](Device& device, const Settings& link, const Domain& picture) {
            if (has_fields(link)) {
              throw UsageError(
                  "flat and dark correct a measurement for `limn fit` or `limn apply --fbp`, so "
                  "beer_lambert must be the last operator; to simulate counts, give intensity");
            }
            return plain_curve(device, link, picture);
          },
      .file = OperatorFile::kField,
      .label = "Beer-Lambert",
      .sliders =
          [](const Settings& /*link*/, const Domain& /*picture*/, bool /*is_measured*/) {
            return std::vector<SliderHint>{{"attenuation", "attenuation", 1e-3F, 10, "%.2g"}};
          },
      .examine = examine_counts,
      .invert = invert_counts,
      .takes_volumes = true};
}

}  // namespace limn
