// Chooses the defaults that depend on what is being fitted: the model, the solver, and a scanner's
// own geometry.
#pragma once

#include <functional>
#include <optional>

#include "limn/config.h"

namespace limn {

// The file name that a scanner's own list of angles has in a config.
inline constexpr std::string_view kScanAngles = "scan";

// Returns `apply(defaults)`, where `apply` makes the user's changes and the defaults suit `input`.
// A volume's model is a grid if there is an operator, and otherwise a network.
Config config_for_input(const Image& input, const std::function<Config(Config)>& apply);
Config config_for_input(const Image& input, const ConfigChanges& changes);

// For checks that come before an input is read. It applies the changes to a picture's defaults, or
// else to the first of a volume's that accept them.
Config config_for_any_input(const ConfigChanges& changes);

// Gives the angles of a scanner's file to an operator that takes angles and has been given none.
Config with_scan_angles(Config config, const Image& input);

// Whether FISTA can solve the config's fit, as far as its settings tell.
bool suits_fista(const Config& config);
// The config of the voxels from which a new fit's network should start, if there is one.
std::optional<Config> voxel_start_of(const Config& config, const Domain& given);
// After a change of model, operator or loss, moves to or from FISTA if the defaults would.
Config with_usual_solver(Config config, const Domain& given);

}  // namespace limn
