// The operator's gain: the largest eigenvalue of transpose(J) P J, where J is its Jacobian at a
// flat picture and P is the preconditioner or the identity. Without P, that is J's largest squared
// singular value.
#include <algorithm>
#include <numeric>

#include "compute/for_each.h"
#include "core/random.h"
#include "limn/problem.h"
#include "problem/chunks.h"

namespace limn {
namespace {

LIMN_HOST_DEVICE void put_random_value(std::int64_t i, float lowest, float* values) {
  values[i] = lowest + Random(i).uniform();
}

LIMN_HOST_DEVICE void sum_chunk_of_products(std::int64_t number, Chunks chunks, const float* a,
                                            const float* b, double* sums) {
  double sum = 0;
  chunks.visit(number, [&](std::int64_t i) { sum += static_cast<double>(a[i]) * b[i]; });
  sums[number] = sum;
}

double dot(Device& device, const Buffer<float>& a, const float* b) {
  const Chunks chunks = Chunks::on(device, std::ssize(a), 1024);
  Buffer<double> sums(device, chunks.count());
  for_each<sum_chunk_of_products>(device, chunks.count(), chunks, a.data(), b, sums.data());
  const std::vector<double> parts = sums.download();
  return std::accumulate(parts.begin(), parts.end(), 0.0);
}

bool is_usable(double length) { return length > 1e-30 && length < 1e30; }

double checked_gain(double gain) {
  if (!is_usable(gain)) throw Error("the operator sees nothing of the picture; check its settings");
  return gain;
}

// The three-term recurrence of Lanczos. The next vector takes the place of the one before.
LIMN_HOST_DEVICE void recur_value(std::int64_t i, const float* product, float of_product,
                                  const float* last, float of_last, float of_before,
                                  float* before) {
  before[i] = of_product * product[i] - of_last * last[i] - of_before * before[i];
}

// For a symmetric tridiagonal matrix that is positive semidefinite. `beside[k]` joins rows k - 1
// and k. A number is above every eigenvalue if taking the matrix from it leaves positive pivots.
double largest_eigenvalue(const std::vector<double>& diagonal, const std::vector<double>& beside) {
  double low = 0;
  double high = std::accumulate(diagonal.begin(), diagonal.end(), 0.0);
  constexpr int kBisections = 40;
  for (int round = 0; round < kBisections; ++round) {
    const double middle = (low + high) / 2;
    double pivot = INFINITY;
    for (std::size_t k = 0; k < diagonal.size() && pivot > 0; ++k)
      pivot = middle - diagonal[k] - beside[k] * beside[k] / pivot;
    (pivot > 0 ? high : low) = middle;
  }
  return high;
}

}  // namespace

// Power iteration (von Mises and Pollaczek-Geiringer, 1929). A few rounds are enough for a scale.
double Problem::gain(bool preconditioned) {
  double& gain = gains_[preconditioned ? 1 : 0];
  if (gain > 0) return gain;
  // A pass over a volume is costly, so one search serves curvature() too.
  if (domain_.is_volume() && operator_->is_linear()) return gain = peak_gain(preconditioned, false);
  Buffer<float> projected(device_, measured().values.size());
  Buffer<float> vector(device_, picture_.values());
  Buffer<float> flat(device_, operator_->is_linear() ? 0 : picture_.values());
  const auto gain_at = [&](float level) {
    flat.zero();
    rescale(device_, flat.data(), flat.data(), std::ssize(flat), 0, range().at(level));
    for_each<put_random_value>(device_, std::ssize(vector), 0.0F, vector.data());
    double length = std::sqrt(dot(device_, vector, vector.data()));
    constexpr int kPowerIterations = 4;
    for (int round = 0; round < kPowerIterations && is_usable(length); ++round) {
      rescale(device_, vector.data(), vector.data(), std::ssize(vector),
              static_cast<float>(1 / length));
      operator_->differential({vector.data(), projected.data(), 1, flat.data()});
      operator_->transpose(
          {preconditioned ? operator_->precondition(projected.data()) : projected.data(),
           vector.data(), 1, flat.data()});
      length = std::sqrt(dot(device_, vector, vector.data()));
    }
    return length;
  };
  // A curve is steepest at one end of the range, and a step that suits the mean would diverge
  // there.
  return gain = checked_gain(
             operator_->is_linear()
                 ? gain_at(0)
                 : std::max({gain_at(0), gain_at(mean_color(guess())[0]), gain_at(1)}));
}

// Lanczos's method (1950). In a scan of few views, a few streaks have twice the gain of the smooth
// pictures, and power iteration takes dozens of rounds to notice them. The method runs on
// J transpose(J) P, which has the same eigenvalues, and whose vectors are smaller than a volume.
double Problem::peak_gain(bool preconditioned, bool weighted) {
  const std::int64_t size = std::ssize(measured().values);
  Buffer<float> picture(device_, picture_.values());
  Buffer<float> last(device_, size);
  Buffer<float> before(device_, size);
  before.zero();
  prediction_.resize(size);
  // A small mean helps where the smoothest picture has the most gain, and hides nothing else.
  constexpr float kLowestStart = -0.45F;
  for_each<put_random_value>(device_, size, kLowestStart, last.data());
  std::vector<double> diagonal;
  std::vector<double> beside;
  // The vectors are not normalized. Their lengths are taken with P.
  double length_before = INFINITY;
  constexpr std::size_t kRounds = 6;
  while (true) {
    const float* filtered = last.data();
    if (weighted) {
      scale_by_weights(device_, measured().shape, weights_.data(), 1, filtered, prediction_.data());
      filtered = prediction_.data();
    }
    if (preconditioned)
      filtered = weighted ? precondition(filtered) : operator_->precondition(filtered);
    const double length = std::sqrt(dot(device_, last, filtered));
    // A vector of rounding errors means that the eigenvalues are all found.
    if (!is_usable(length) || (!diagonal.empty() && length < 1e-4 * diagonal.back())) break;
    beside.push_back(diagonal.empty() ? 0 : length);
    operator_->transpose({filtered, picture.data()});
    diagonal.push_back(dot(device_, picture, picture.data()) / (length * length));
    if (diagonal.size() == kRounds) break;
    operator_->forward({picture.data(), prediction_.data()});
    for_each<recur_value>(device_, size, prediction_.data(), static_cast<float>(1 / length),
                          last.data(), static_cast<float>(diagonal.back() / length),
                          static_cast<float>(length / length_before), before.data());
    std::swap(last, before);
    length_before = length;
  }
  return checked_gain(largest_eigenvalue(diagonal, beside));
}

// A ramp filter sees a hole in the weights as a sharp edge, so a few holes can double the
// curvature.
double Problem::curvature() {
  if (curvature_ > 0) return curvature_;
  // This must not wait for the first pull_back(), because the search overwrites the prediction.
  const double scale = gain(true);
  if (domain_.is_volume() && weights_.empty()) return curvature_ = 1;
  return curvature_ = peak_gain(true, !weights_.empty()) / scale;
}

}  // namespace limn
