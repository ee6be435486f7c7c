// Chooses the defaults that depend on what is being fitted: the model, the solver, and a scanner's
// own geometry.
#pragma once

#include <functional>

#include "limn/config.h"

namespace limn {

// Returns `apply(defaults)`, where `apply` makes the user's changes and the defaults suit `input`.
// A volume's model is a grid if there is an operator, and otherwise a network.
Config config_for_input(const Image& input, const std::function<Config(Config)>& apply);
Config config_for_input(const Image& input, const ConfigChanges& changes);

// For checks that come before an input is read. It applies the changes to a picture's defaults, or
// else to the first of a volume's that accept them.
Config config_for_any_input(const ConfigChanges& changes);

// Gives the angles of a scanner's file to an operator that takes angles and has been given none.
Config with_scan_angles(Config config, const Image& input);

}  // namespace limn
