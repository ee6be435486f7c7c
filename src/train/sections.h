#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/settings.h"

namespace limn {

// A section of the config, and the components that it offers. The first is the default.
struct ConfigSection {
  std::string_view name;
  const std::vector<Component>& components;
};

const std::array<ConfigSection, 5>& config_sections();

}  // namespace limn
