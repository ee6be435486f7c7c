// What a model needs of its optimiser if it steps in each primitive's own frame.
#pragma once

#include <string_view>

#include "limn/optimizer.h"

namespace limn {

// Splats and triangles use the optimiser only to compute an update, which they apply along each
// primitive's own axes. The optimiser never sees their parameters, so it can neither average nor
// decay them. This throws UsageError for an optimiser that would.
void check_own_frame_optimizer(std::string_view model, const Settings& optimizer);
// Whether the model must divide its gradients by a curvature to get updates of about unit size.
// That is so for SGD, whereas Adam normalises its updates itself.
bool needs_preconditioning(const Optimizer& optimizer);

}  // namespace limn
