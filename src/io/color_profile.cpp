#include "io/color_profile.h"

#include <lcms2.h>

#include <memory>

namespace limn {
namespace {

using ProfileHandle = std::unique_ptr<void, decltype(&cmsCloseProfile)>;

ProfileHandle linear_srgb() {
  const cmsCIExyY white{0.3127, 0.3290, 1};
  const cmsCIExyYTRIPLE primaries{{0.64, 0.33, 1}, {0.30, 0.60, 1}, {0.15, 0.06, 1}};
  const std::unique_ptr<cmsToneCurve, decltype(&cmsFreeToneCurve)> line(cmsBuildGamma(nullptr, 1),
                                                                        cmsFreeToneCurve);
  cmsToneCurve* const curves[] = {line.get(), line.get(), line.get()};
  return {cmsCreateRGBProfile(&white, &primaries, curves), cmsCloseProfile};
}

}  // namespace

std::vector<float> color_table_of(std::string_view profile) {
  if (profile.empty()) return {};
  const ProfileHandle source(cmsOpenProfileFromMem(profile.data(), profile.size()),
                             cmsCloseProfile);
  if (!source) return {};
  const bool is_grey = cmsGetColorSpace(source.get()) == cmsSigGrayData;
  const std::unique_ptr<void, decltype(&cmsDeleteTransform)> transform(
      cmsCreateTransform(source.get(), is_grey ? TYPE_GRAY_FLT | EXTRA_SH(2) : TYPE_RGB_FLT,
                         linear_srgb().get(), TYPE_RGB_FLT, INTENT_RELATIVE_COLORIMETRIC, 0),
      cmsDeleteTransform);
  if (!transform) return {};
  constexpr int kSide = kColorTableSide;
  std::vector<float> codes;
  for (int entry = 0; entry < kSide * kSide * kSide; ++entry) {
    for (const int level : {entry / (kSide * kSide), entry / kSide % kSide, entry % kSide}) {
      codes.push_back(static_cast<float>(level) / (kSide - 1));
    }
  }
  std::vector<float> table(codes.size());
  cmsDoTransform(transform.get(), codes.data(), table.data(), codes.size() / 3);
  return table;
}

}  // namespace limn
