// The angles between a scan's neighbouring views, from which back-projection weighs each view.
#pragma once

#include <vector>

namespace limn {

// Brings an angle into [0, period).
double within_period(double degrees, double period);

struct ViewGaps {
  // A gap of more than this many steps is a missing wedge.
  static constexpr int kMinMissingSteps = 4;

  std::vector<std::size_t> order;  // the views, sorted by their angles within the period
  std::vector<double> gaps;        // each follows the view at that place in the order

  // There must be at least one view.
  ViewGaps(const std::vector<double>& degrees, double period);

  // The step of the scan's coarsest part. It is far above the mean where views repeat or crowd.
  [[nodiscard]] double coarse_step() const;
};

}  // namespace limn
