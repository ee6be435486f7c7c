// Estimates how noisy a measurement is.
#pragma once

#include <vector>

#include "limn/image.h"
#include "limn/operator_family.h"

namespace limn {

// Estimates the standard deviation of white Gaussian noise. `mask` has a value for each pixel,
// which is 0 for one that says nothing, or is empty. So has `weights`.
double estimate_noise(const Image& measured, const std::vector<float>& mask,
                      const std::vector<float>& weights, OperatorFamily family);

}  // namespace limn
