#include "compute/arithmetic.h"

#include "compute/for_each.h"

namespace limn {
namespace {

LIMN_HOST_DEVICE void add_scaled_value(std::int64_t i, float factor, const float* from, float* to) {
  to[i] += factor * from[i];
}

}  // namespace

void add_scaled(Device& device, std::int64_t size, float factor, const float* from, float* to) {
  for_each<add_scaled_value>(device, size, factor, from, to);
}

}  // namespace limn
