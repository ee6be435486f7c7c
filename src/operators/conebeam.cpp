// Cone-beam CT with a flat detector, on a circular orbit. cone.cpp projects it.
#include "operators/kind_settings.h"
#include "operators/ray_kind.h"

namespace limn {

OperatorKind conebeam_kind() {
  std::vector<Setting> table = fan_settings();
  for (Setting& setting : row_settings()) table.push_back(std::move(setting));
  table.push_back(automatic(number_setting(
      "row_center", -1e9, -1e6, 1e6,
      "The row, counted from 0, that the source's plane meets. Automatic is the middle.")));
  OperatorKind kind = ray_kind(
      {"conebeam", "Line integrals through a volume, from a point to a flat detector.", table},
      "CT, cone beam", "angles=50");
  kind.takes_pictures = false;
  return kind;
}

}  // namespace limn
