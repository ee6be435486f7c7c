// Turns a config's `operator` section into an Operator. The section holds one operator, or a Chain
// of them. Each operator in it is called a link.
#pragma once

#include <vector>

#include "limn/operator_kind.h"

namespace limn {

// The settings table of each registered operator.
const std::vector<Component>& operator_components();

// The links of a Chain from first to last, or else the operator itself. Identities are left out, so
// the result is empty for no operator.
std::vector<const Settings*> links_of(const Settings& settings);
std::vector<Settings*> links_of(Settings& settings);

// The family whose defaults a fit through the whole chain takes.
OperatorFamily family_of(const Settings& settings);
// Whether any link has filtered back-projection.
bool has_fbp(const Settings& settings);
// Throws UsageError if none has, and names the operators that do.
void require_fbp(const Settings& settings);
// The standard deviation of the noise that the settings state, or 0. Throws UsageError for noise in
// a chain.
double stated_noise(const Settings& settings);
// How many channels a picture must have for the operator, or 0 for any.
int channels_taken_by(const Settings& settings);
// Whether its last link gives complex frequencies.
bool measures_spectrum(const Settings& settings);

// Both give a number to each automatic setting, from the domain that is known, and return the
// domain on the operator's other side. The operator's files must be loaded.
Domain resolve_for_measurement(Settings& settings, Domain measured);
Domain resolve_for_picture(Settings& settings, Domain picture);

// These two take resolved settings. The mask is the last link's OperatorKind::measured_pixels, or
// empty if it has none.
std::vector<float> final_mask(const Settings& settings, Shape measured);
OperatorPtr make_operator(Device& device, const Settings& settings, Domain picture);

// What OperatorKind::remarks says of each link.
std::vector<std::string> remarks_on(const Settings& settings);
// The settings of the chain without its last link.
Settings without_last_link(const Settings& settings);

// The operator of a scanner's file, if the user names none.
inline constexpr std::string_view kScannerOperator = "radon:center=find";

// Returns the link that stands for a program's own operator object.
Settings custom_settings(OperatorPtr instance, OperatorFamily family);
// Whether `link` is such a link.
bool is_custom(const Settings& link);

}  // namespace limn
