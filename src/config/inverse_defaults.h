// Connects a config to its model's kind: the defaults for its operator, and its ModelSettings.
#pragma once

#include "limn/config.h"
#include "limn/model_kind.h"

namespace limn {

// The defaults of the config's model for the family of the config's operator.
InverseDefaults inverse_defaults_of(const Config& config, bool is_volume = false);

// The sections that decide the model, with the CapacityScale that the operator calls for.
ModelSettings model_settings_of(const Config& config);
// Returns the config with those sections replaced.
Config with_model_settings(Config config, const ModelSettings& settings);

}  // namespace limn
