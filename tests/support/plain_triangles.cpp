#include "support/plain_triangles.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace limn::test {

double signed_distance(const double* corners, double x, double y) {
  double nearest = INFINITY;
  int turns = 0;
  for (int i = 0; i < 6; i += 2) {
    const double side_x = corners[(i + 2) % 6] - corners[i];
    const double side_y = corners[(i + 3) % 6] - corners[i + 1];
    const double dx = x - corners[i];
    const double dy = y - corners[i + 1];
    const double share =
        std::clamp((dx * side_x + dy * side_y) / (side_x * side_x + side_y * side_y), 0.0, 1.0);
    nearest = std::min(
        nearest, std::sqrt(std::pow(dx - share * side_x, 2) + std::pow(dy - share * side_y, 2)));
    turns += side_x * dy > side_y * dx ? 1 : -1;
  }
  return std::abs(turns) == 3 ? -nearest : nearest;
}

double plain_sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

std::vector<double> finite_differences(
    std::vector<double> values, const std::vector<float>& weights, double step,
    const std::function<std::vector<double>(const std::vector<double>&)>& draw) {
  std::vector<double> slopes;
  for (double& value : values) {
    const double kept = value;
    const auto total_at = [&](double moved) {
      value = moved;
      return std::inner_product(weights.begin(), weights.end(), draw(values).begin(), 0.0);
    };
    slopes.push_back((total_at(kept + step) - total_at(kept - step)) / (2 * step));
    value = kept;
  }
  return slopes;
}

}  // namespace limn::test
