#pragma once

#include "core/portable.h"

namespace limn {

template <typename Real>
struct LossSample {
  Real value;
  Real gradient;  // with respect to the prediction
};

}  // namespace limn
