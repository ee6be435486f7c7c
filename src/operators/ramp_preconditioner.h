// The preconditioner of a volume's ray transform.
#pragma once

#include "limn/buffer.h"
#include "limn/domain.h"
#include "limn/ray_geometry.h"

namespace limn {

// Filters each row of a detector with about the response f / (f + knee), as rays.cpp explains for a
// picture. A stack has too many rows to convolve, so this subtracts a few exponential smoothings of
// each. Those take two recursions along the row, whatever its width.
class RampPreconditioner {
 public:
  static constexpr int kTerms = 4;
  struct Terms {
    float decays[kTerms];  // from one bin to the next
    float weights[kTerms];
  };

  RampPreconditioner(Device& device, const Domain& volume, const RayGeometry& geometry, int rows);

  // The result lasts until the next call.
  const float* apply(const float* projections);

 private:
  Device& device_;
  Shape lines_;  // one row for each row of each view
  Terms terms_{};
  Buffer<float> filtered_;
};

}  // namespace limn
