// Finds the usual faults of a sinogram from its values alone, and corrects them.
#pragma once

#include "limn/operator_kind.h"

namespace limn {

// OperatorKind::examine for a ray transform. It also applies the settings that correct a
// measurement, which are `rings`, `views` and center=find, and takes them out of the link.
void examine_scan(Examination& examination);

}  // namespace limn
