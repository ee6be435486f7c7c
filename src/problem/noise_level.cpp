// The estimate comes from fourth differences along up to 128 rows. A smooth signal adds little to
// those differences, and taking the lower quartile of their magnitudes ignores edges. This is a
// variant of the usual median absolute deviation.
//
// A scan's projections have no flat areas but the air. So their differences are taken down the
// columns too, which cancels more of the object.
#include "problem/noise_level.h"

#include <algorithm>

#include "problem/measurement.h"

namespace limn {

double estimate_noise(const Image& measured, const std::vector<float>& mask,
                      const std::vector<float>& weights, OperatorFamily family) {
  constexpr int kWindow = 5;
  constexpr float kTaps[kWindow] = {1, -4, 6, -4, 1};
  constexpr double kSquaredTaps = 70;
  const Shape shape = measured.shape;
  const int slice_rows = measured.domain().slice().height;
  const bool are_projections = family == OperatorFamily::kTomography && measured.slices > 0;
  const int rows = are_projections && slice_rows >= kWindow ? kWindow : 1;

  // Returns NaN if the window from value `first` on says nothing of the noise.
  const auto along_row = [&](std::int64_t first) {
    float sum = 0;
    bool is_constant = true;
    for (int k = 0; k < kWindow; ++k) {
      const std::int64_t pixel = first / shape.channels + k;
      const float value = measured.values[first + k * shape.channels];
      // Line integrals are often clipped at zero, which hides half of the noise in the air.
      if ((!mask.empty() && mask[pixel] == 0) || (!weights.empty() && weights[pixel] == 0) ||
          (are_projections && value == 0))
        return NAN;
      sum += kTaps[k] * value;
      is_constant = is_constant && value == measured.values[first];
    }
    // In a picture that is known to be noisy, a constant run is padding or a clipped area.
    return is_constant && family == OperatorFamily::kNoise ? NAN : sum;
  };
  std::vector<float> differences;
  for (int y = 0; y < shape.height; y += 1 + shape.height / 128) {
    const int top = y - max(y % slice_rows + rows - slice_rows, 0);
    for (std::int64_t i = shape.index(0, top); i < shape.index(shape.width - (kWindow - 1), top);
         ++i) {
      float sum = 0;
      for (int k = 0; k < rows; ++k) sum += kTaps[k] * along_row(i + shape.index(0, k));
      if (std::isfinite(sum)) differences.push_back(std::abs(sum));
    }
  }
  // The lower quartile of |x| is this many standard deviations.
  constexpr double kQuartileOfNormal = 0.3186;
  const double gain = rows > 1 ? kSquaredTaps : std::sqrt(kSquaredTaps);
  return differences.empty() ? 0 : quantile(differences, 0.25) / (kQuartileOfNormal * gain);
}

}  // namespace limn
