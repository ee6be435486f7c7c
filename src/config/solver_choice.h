// Chooses between FISTA and the model's own optimiser, and how many steps each needs.
#pragma once

#include <optional>

#include "limn/config.h"

namespace limn {

// The defaults of the first model that can fit the domain, and is a grid or is not.
Config defaults_for_domain(const Domain& domain, bool wants_grid);

// Whether FISTA can solve the config's fit, as far as its settings tell.
bool suits_fista(const Config& config);
// Whether FISTA is also the default for that fit, as it is for the scan of a volume.
bool prefers_fista(const Config& config, const Domain& given);
// The config of the voxels from which a new fit's network should start, if there is one.
std::optional<Config> voxel_start_of(const Config& config, const Domain& given);
// After a change of model, operator or loss, moves to or from FISTA if the defaults would.
Config with_usual_solver(Config config, const Domain& given);
// Gives a number to an automatic length, for the two kinds of fit that need few steps. Use the
// result only to make a schedule, because a saved number would outlive a change of solver.
Config with_usual_steps(Config config, const Domain& given, bool has_weights);

}  // namespace limn
