// Fan-beam CT with a flat detector. rays.cpp projects it.
#include "operators/ray_kind.h"

namespace limn {

OperatorKind fanbeam_kind() {
  return ray_kind({"fanbeam", "Line integrals from a point to a flat detector.", fan_settings()},
                  "CT, fan beam", "angles=90");
}

}  // namespace limn
