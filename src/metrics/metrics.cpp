// PSNR, SSIM and MS-SSIM on the CPU. limn/metrics.h cites the papers.
#include "limn/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "compute/cpu_device.h"
#include "limn/error.h"

namespace limn {
namespace {

// The side of SSIM's Gaussian window and its standard deviation, in pixels, as in the paper.
constexpr int kWindow = 11;
constexpr double kWindowSigma = 1.5;

void require_same_shape(const Image& a, const Image& b) {
  if (a.shape != b.shape || a.domain().depth() != b.domain().depth()) {
    throw Error("the pictures differ in shape: ", to_string(a.domain()), " and ",
                to_string(b.domain()));
  }
}

// Decides which values of two pictures of equal shape are compared.
class ComparedValues {
 public:
  ComparedValues(const Image& a, const Image& b)
      : a_(a), b_(b), a_has_alpha_(has_alpha_beside(a, b)), b_has_alpha_(has_alpha_beside(b, a)) {}

  [[nodiscard]] bool contains(std::size_t i) const {
    if (!std::isfinite(a_.values[i]) || !std::isfinite(b_.values[i])) return false;
    // A picture with alpha has two or four channels, so this is the index of the pixel's last.
    const std::size_t alpha = i | (a_.shape.channels - 1);
    const bool is_transparent =
        (a_has_alpha_ && a_.values[alpha] == 0) || (b_has_alpha_ && b_.values[alpha] == 0);
    return i == alpha || !is_transparent;
  }

 private:
  // An image that declares no kind takes that of the image it is compared with.
  static bool has_alpha_beside(const Image& image, const Image& other) {
    const Domain domain = (image.channel_kind ? image : other).domain();
    return domain.kind == ChannelKind::kColorAlpha && is_possible(domain.kind, domain.channels);
  }

  const Image& a_;
  const Image& b_;
  bool a_has_alpha_;
  bool b_has_alpha_;
};

// Whether only the first has straight alpha, and so must be premultiplied to compare with the
// other.
bool must_premultiply(const Image& image, const Image& other) {
  return image.channel_kind == ChannelKind::kColorAlpha &&
         other.channel_kind == ChannelKind::kPremultiplied;
}

// Calls `measure` on the two pictures, with each value that is left out set to zero in both. For
// volumes it is the mean over their slices.
double measure_compared_values(const Image& a, const Image& b,
                               double (*measure)(const Image&, const Image&)) {
  require_same_shape(a, b);
  if (a.slices > 0) {
    double total = 0;
    for (int z = 0; z < a.slices; ++z)
      total += measure_compared_values(slice_of(a, z), slice_of(b, z), measure);
    return total / a.slices;
  }
  if (must_premultiply(a, b)) return measure_compared_values(premultiplied(a), b, measure);
  if (must_premultiply(b, a)) return measure_compared_values(a, premultiplied(b), measure);
  const ComparedValues compared(a, b);
  std::size_t i = 0;
  while (i < a.values.size() && compared.contains(i)) ++i;
  if (i == a.values.size()) return measure(a, b);
  std::array<Image, 2> copies{a, b};
  for (; i < a.values.size(); ++i) {
    if (!compared.contains(i)) copies[0].values[i] = copies[1].values[i] = 0;
  }
  return measure(copies[0], copies[1]);
}

// The normalised Gaussian window along one axis, shortened to fit a picture of that `side`.
std::vector<double> window_taps(int side) {
  std::vector<double> taps(std::min(side, kWindow));
  for (std::size_t i = 0; i < taps.size(); ++i) {
    const double offset = static_cast<double>(i) - static_cast<double>(taps.size() - 1) / 2;
    taps[i] = std::exp(-offset * offset / (2 * kWindowSigma * kWindowSigma));
  }
  const double total = std::accumulate(taps.begin(), taps.end(), 0.0);
  for (double& tap : taps) tap /= total;
  return taps;
}

// SSIM is the product of a luminance term and a contrast-structure term. MS-SSIM needs the second
// on its own.
struct Similarity {
  double full = 0;
  double contrast_structure = 0;
};

// Sums SSIM for each channel over the windows whose top row is `top`. `across` and `down` are the
// taps of the separable window.
template <typename Real>
std::vector<Similarity> compare_row(const Image& a, const Image& b, int top,
                                    const std::vector<double>& across,
                                    const std::vector<double>& down) {
  const std::size_t channels = a.shape.channels;
  const std::size_t length = a.shape.width * channels;
  const std::size_t windows = length - (across.size() - 1) * channels;
  // Returns the weighted mean of `moment(x, y)` under each window. The loops are kept simple and
  // separate so that the compiler vectorises them.
  const auto means_of = [&](auto moment) {
    std::vector<Real> columns(length);
    for (std::size_t tap = 0; tap < down.size(); ++tap) {
      const float* x = &a.values[(top + tap) * length];
      const float* y = &b.values[(top + tap) * length];
      const auto weight = static_cast<Real>(down[tap]);
      for (std::size_t i = 0; i < length; ++i) columns[i] += weight * moment(x[i], y[i]);
    }
    std::vector<Real> means(windows);
    for (std::size_t tap = 0; tap < across.size(); ++tap) {
      const auto weight = static_cast<Real>(across[tap]);
      for (std::size_t i = 0; i < windows; ++i) means[i] += weight * columns[i + tap * channels];
    }
    return means;
  };
  // The formula is rearranged to use the variance of x - y, which loses less to rounding than the
  // covariance would. The last two arrays start as second moments, and are overwritten by the
  // terms.
  const std::vector<Real> mean_a = means_of([](Real x, Real /*y*/) { return x; });
  const std::vector<Real> mean_b = means_of([](Real /*x*/, Real y) { return y; });
  std::vector<Real> contrast_structure = means_of([](Real x, Real y) { return x * x + y * y; });
  std::vector<Real> full = means_of([](Real x, Real y) { return (x - y) * (x - y); });
  // The paper's stabilising constants, (K1 * L)^2 and (K2 * L)^2, for a peak L of 1.
  constexpr Real kC1 = 0.01 * 0.01;
  constexpr Real kC2 = 0.03 * 0.03;
  for (std::size_t i = 0; i < windows; ++i) {
    const Real squares = mean_a[i] * mean_a[i] + mean_b[i] * mean_b[i];
    const Real squared_difference = (mean_a[i] - mean_b[i]) * (mean_a[i] - mean_b[i]);
    contrast_structure[i] =
        1 - (full[i] - squared_difference) / (contrast_structure[i] - squares + kC2);
    full[i] = contrast_structure[i] * (1 - squared_difference / (squares + kC1));
  }
  std::vector<Similarity> sums(channels);
  for (std::size_t c = 0; c < channels; ++c) {
    for (std::size_t i = c; i < windows; i += channels) {
      sums[c].full += full[i];
      sums[c].contrast_structure += contrast_structure[i];
    }
  }
  return sums;
}

// The mean over all windows, for each channel.
std::vector<Similarity> channel_similarities(const Image& a, const Image& b) {
  const std::vector<double> across = window_taps(a.shape.width);
  const std::vector<double> down = window_taps(a.shape.height);
  std::vector<std::vector<Similarity>> rows(a.shape.height - down.size() + 1);
  CpuDevice().in_parallel(std::ssize(rows), 1, [&](std::int64_t top, std::int64_t /*end*/) {
    // Single precision is enough for values from 0 to 1, but not for unbounded floats.
    const bool is_bounded = a.bit_depth < 32 && b.bit_depth < 32;
    rows[top] = (is_bounded ? compare_row<float> : compare_row<double>)(a, b, static_cast<int>(top),
                                                                        across, down);
  });
  const auto windows = static_cast<double>(rows.size() * (a.shape.width - across.size() + 1));
  std::vector<Similarity> means(a.shape.channels);
  for (const std::vector<Similarity>& row : rows) {
    for (std::size_t channel = 0; channel < means.size(); ++channel) {
      means[channel].full += row[channel].full / windows;
      means[channel].contrast_structure += row[channel].contrast_structure / windows;
    }
  }
  return means;
}

// Halves each side by averaging blocks of 2x2 pixels. An odd last row or column is dropped.
Image halved(const Image& image) {
  const Shape from = image.shape;
  Image half{{from.width / 2, from.height / 2, from.channels}, image.bit_depth, {}};
  half.values.reserve(half.shape.values());
  for (int y = 0; y + 1 < from.height; y += 2) {
    for (int x = 0; x + 1 < from.width; x += 2) {
      const float* upper = &image.values[from.index(x, y)];
      const float* lower = &image.values[from.index(x, y + 1)];
      for (int c = 0; c < from.channels; ++c) {
        const int right = c + from.channels;
        half.values.push_back((upper[c] + upper[right] + lower[c] + lower[right]) / 4);
      }
    }
  }
  return half;
}

double one_scale_similarity(const Image& a, const Image& b) {
  double total = 0;
  for (const Similarity& channel : channel_similarities(a, b)) total += channel.full;
  return total / a.shape.channels;
}

// MS-SSIM is a weighted geometric mean: of the contrast-structure term at each finer scale, and of
// the full SSIM at the coarsest.
double multiscale_similarity(const Image& a, const Image& b) {
  constexpr std::array kWeights{0.0448, 0.2856, 0.3001, 0.2363,
                                0.1333};  // the paper's, finest first
  int scales = 1;
  while (scales < std::ssize(kWeights) &&
         std::min(a.shape.width, a.shape.height) >> scales >= kWindow) {
    ++scales;
  }
  const double used = std::accumulate(kWeights.begin(), kWeights.begin() + scales, 0.0);

  std::vector<double> products(a.shape.channels, 1.0);
  std::array<Image, 2> smaller;
  for (int scale = 0; scale < scales; ++scale) {
    const Image& x = scale == 0 ? a : smaller[0];
    const Image& y = scale == 0 ? b : smaller[1];
    const std::vector<Similarity> channels = channel_similarities(x, y);
    for (std::size_t c = 0; c < channels.size(); ++c) {
      const double term = scale + 1 == scales ? channels[c].full : channels[c].contrast_structure;
      products[c] *= std::pow(std::max(term, 0.0), kWeights[scale] / used);
    }
    smaller = {halved(x), halved(y)};
  }
  return std::accumulate(products.begin(), products.end(), 0.0) / a.shape.channels;
}

}  // namespace

double psnr_from_error(double squared_error, std::int64_t values) {
  if (squared_error == 0) return std::numeric_limits<double>::infinity();
  return 10 * std::log10(static_cast<double>(values) / squared_error);
}

double psnr(const Image& a, const Image& b) {
  require_same_shape(a, b);
  if (must_premultiply(a, b)) return psnr(premultiplied(a), b);
  if (must_premultiply(b, a)) return psnr(a, premultiplied(b));
  const ComparedValues compared(a, b);
  double squared_error = 0;
  std::int64_t values = 0;
  for (std::size_t i = 0; i < a.values.size(); ++i) {
    if (!compared.contains(i)) continue;
    const double error = static_cast<double>(a.values[i]) - b.values[i];
    squared_error += error * error;
    ++values;
  }
  if (values == 0) throw Error("the pictures have no finite value in common");
  return psnr_from_error(squared_error, values);
}

double psnr_against(const Image& reference, Image picture) {
  picture.bit_depth = reference.bit_depth;
  const double peak = reference.bit_depth < 32 ? 1 : ValueRange::of(reference).or_usual().span();
  return psnr(as_saved(std::move(picture)), reference) + 20 * std::log10(peak);
}

double ssim(const Image& a, const Image& b) {
  return measure_compared_values(a, b, one_scale_similarity);
}

double ms_ssim(const Image& a, const Image& b) {
  return measure_compared_values(a, b, multiscale_similarity);
}

}  // namespace limn
