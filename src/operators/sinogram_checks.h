// Finds the usual faults of a sinogram from its values alone.
#pragma once

#include "limn/operator_kind.h"

namespace limn {

// Leaves out dead bins. It warns if the sinogram looks transposed, or like intensities.
void examine_sinogram(Examination& examination);

// The same for a stack of projections, whose warnings go by its mean sinogram.
void examine_projections(Examination& examination);

}  // namespace limn
