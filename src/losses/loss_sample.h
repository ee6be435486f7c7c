#pragma once

#include "core/portable.h"

namespace limn {

template <typename Real>
struct LossInput {
  Real prediction;
  Real target;
  Real luminance = 0.0F;  // of the prediction's whole pixel
  Real density = 1.0F;    // with which the sample was drawn
};

// `channel(c)` gives a prediction's values. With six or more, the second three add to the first.
template <typename Channel>
LIMN_HOST_DEVICE auto luminance_of(int channels, Channel channel) {
  if (channels < 3) return channel(0);
  const auto of_three = [&](int first) {
    return 0.299F * channel(first) + 0.587F * channel(first + 1) + 0.114F * channel(first + 2);
  };
  return channels < 6 ? of_three(0) : of_three(0) + of_three(3);
}

template <typename Real>
struct LossSample {
  Real value;
  Real gradient;  // with respect to the prediction
};

}  // namespace limn
