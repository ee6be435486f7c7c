// Compares and edits configs for the viewer: its command lines, its marks on the curve, and its
// panels of settings.
#pragma once

#include "limn/config.h"

namespace limn {

// The prefix of the keys of a nested component, such as "encoding.nested.0.". `prefix` is that of
// its `holder`, such as "encoding.".
std::string member_prefix(const std::string& prefix, const Settings& holder, std::size_t member);

// A setting's value as text that parses back to exactly the same value.
std::string exact_text(const Settings& settings, const Setting& setting);

// The assignments, each KEY=VALUE, that turn `start` into `wanted` when they are applied in order.
std::vector<std::string> assignments_between(Config start, const Config& wanted);

// The operator's spec, as --operator takes it, without its default settings. It is empty for no
// operator.
std::string spec_of(const Settings& operator_settings);

// Whether a change to this key of `config` discards what has been learnt.
bool restarts_training(const Config& config, std::string_view key);

// The default of one of `holder`'s settings, with the presets of this config's model applied.
double usual_value(const Config& config, const Settings& holder, const Setting& setting);

// These three edit the component whose keys begin with `prefix`.

// Switches to the component `otype`. If that holds a list, the old component becomes its first
// member.
void choose_component(Config& config, const std::string& prefix, std::string_view otype);
// Appends a copy of the list's last member.
void add_member(Config& config, const std::string& prefix);
// Removes the last member, unless it is the only one.
void remove_member(Config& config, const std::string& prefix);

// Switches to the model `otype` with its own defaults, sized to about this many parameters. `given`
// is the shape of the target.
Config with_budget(Config config, const std::string& otype, const Domain& given,
                   std::int64_t parameters);

}  // namespace limn
