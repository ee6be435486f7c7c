// Improves a packed file of Gaussians by a search among their quantised values.
#pragma once

#include "limn/codec.h"
#include "limn/loss.h"

namespace limn {

// `rows` is model.count. The splats must have no waves, and no dmax box that cuts them.
std::unique_ptr<QuantizedSearch> make_splat_search(Device& device, const Objective& objective,
                                                   int rows, Color background);

}  // namespace limn
