// What the descriptors of the ray transforms have in common.
#pragma once

#include "limn/operator_kind.h"

namespace limn {

// The settings of a scan whose views span `arc` degrees by default.
std::vector<Setting> ray_settings(double arc);
// Those of a scan from a point.
std::vector<Setting> fan_settings();
// What a scan of a volume adds.
std::vector<Setting> row_settings();

// The kind of a ray transform with these settings. It is a fan if they include `source_distance`,
// and takes volumes if they include `rows`.
OperatorKind ray_kind(Component settings, std::string_view label, std::string_view demo);

}  // namespace limn
