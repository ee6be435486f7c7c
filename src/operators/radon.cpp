// The Radon transform, or parallel-beam CT. rays.cpp projects it.
#include "operators/ray_kind.h"

namespace limn {

OperatorKind radon_kind() {
  std::vector<Setting> table = ray_settings(180);
  for (Setting& setting : row_settings()) table.push_back(std::move(setting));
  return ray_kind(
      {"radon", "Line integrals along parallel rays, in pixel lengths; one row an angle.", table},
      "CT, parallel beam", "angles=60");
}

}  // namespace limn
