// The network's initial weights for a field that is compared with a picture directly.
#pragma once

#include <span>

#include "limn/domain.h"
#include "models/field/networks/network.h"

namespace limn {

// Rescales random initial `weights`, which are in host memory. The network's inputs must be
// `features` of a grid, from its coarsest level to its finest.
void suit_weights_to_picture(std::span<float> weights, const NetworkShape& shape, int features,
                             const Domain& domain);

}  // namespace limn
