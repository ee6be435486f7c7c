// What the descriptors of the ray transforms have in common.
#pragma once

#include "limn/operator_kind.h"
#include "limn/ray_geometry.h"

namespace limn {

// The settings of a scan whose views span `arc` degrees by default.
std::vector<Setting> ray_settings(double arc);
// The settings of a scan from a point source.
std::vector<Setting> fan_settings();
// The settings that a scan of a volume adds.
std::vector<Setting> row_settings();

// Whether the link has center=find.
bool seeks_center(const Settings& link);
// Whether a resolved fan has the source that follows from nothing but its number of bins.
bool guesses_source(const Settings& link);
// The geometry that a link's resolved settings describe.
RayGeometry geometry_of(const Settings& link);

// The kind of a ray transform with these settings. It is a fan if they include `source_distance`,
// and takes volumes if they include `rows`.
OperatorKind ray_kind(Component settings, std::string_view label, std::string_view demo);

}  // namespace limn
