#include "operators/view_gaps.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace limn {

double within_period(double degrees, double period) {
  return degrees - period * std::floor(degrees / period);
}

ViewGaps::ViewGaps(const std::vector<double>& degrees, double period) : order(degrees.size()) {
  const auto angle = [&](std::size_t view) { return within_period(degrees[view], period); };
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, angle);
  for (std::size_t i = 0; i < order.size(); ++i) {
    const std::size_t next = (i + 1) % order.size();
    gaps.push_back(angle(order[next]) - angle(order[i]) + (next == 0 ? period : 0));
  }
}

double ViewGaps::coarse_step() const {
  constexpr std::ptrdiff_t kMaxWedges = 4;
  std::vector<double> widest = gaps;
  const auto step = widest.begin() + std::min(kMaxWedges, std::ssize(widest) - 1);
  std::ranges::nth_element(widest, step, std::greater());
  return *step;
}

}  // namespace limn
