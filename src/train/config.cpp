#include "train/config.h"

#include <nlohmann/json.hpp>

#include "core/json_limits.h"
#include "models/model.h"
#include "train/sections.h"

namespace limn {
namespace {

using Json = nlohmann::ordered_json;

std::size_t section_named(std::string_view name) {
  std::vector<std::string> names;
  for (const ConfigSection& section : config_sections()) {
    if (section.name == name) return names.size();
    names.emplace_back(section.name);
  }
  throw UsageError("unknown section of settings '", name, "'; ", suggest(name, names));
}

struct Key {
  std::size_t section;
  std::string_view name;
};

Key split(std::string_view key) {
  const std::size_t dot = key.find('.');
  if (dot != std::string_view::npos)
    return {section_named(key.substr(0, dot)), key.substr(dot + 1)};
  for (const ConfigSection& section : config_sections()) {
    if (section.name == key)
      throw UsageError("unknown setting ", key, "; did you mean ", key, ".otype?");
    for (const Setting& setting : section.components.front().table) {
      if (setting.key == key)
        throw UsageError("unknown setting ", key, "; did you mean ", section.name, ".", key, "?");
    }
  }
  throw UsageError("unknown setting '", key, "'; `limn fit --help` lists them");
}

std::string text_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace

Config::Config() {
  for (const ConfigSection& section : config_sections()) {
    sections_.emplace_back(section.name, section.components.front());
  }
  for (const auto& [key, value] : optimizer_defaults(model().component()))
    sections_[kOptimizer].set(key, value);
}

const Setting& Config::describe(std::string_view key) const {
  const auto [section, name] = split(key);
  return sections_[section].describe(name);
}

double Config::get(std::string_view key) const {
  const auto [section, name] = split(key);
  return sections_[section].get(name);
}

Config& Config::set(std::string_view key, double value) {
  const auto [section, name] = split(key);
  sections_[section].set(name, value);
  return *this;
}

Config& Config::parse(std::string_view key, std::string_view text) {
  const auto [section, name] = split(key);
  if (name == "otype" && section != kTrain) {
    choose(section, text);
  } else {
    sections_[section].parse(name, text);
  }
  return *this;
}

void Config::replace(const Settings& section) {
  sections_[section_named(section.section())] = section;
}

void Config::choose(std::size_t section, std::string_view otype) {
  const auto& [name, components] = config_sections()[section];
  std::vector<std::string> otypes;
  for (const Component& component : components) {
    if (lowercase(component.otype) == lowercase(otype)) {
      if (&component != &sections_[section].component()) sections_[section] = {name, component};
      return;
    }
    otypes.emplace_back(component.otype);
  }
  throw UsageError("unknown ", name, " '", otype, "'; choose from ", join(otypes, ", "));
}

Config& Config::apply_json(std::string_view json) {
  Json root;
  try {
    root = Json::parse(json, refuse_deep_json, true, /*ignore_comments=*/true);
  } catch (const Json::exception& failure) {
    const std::string_view message = failure.what();
    throw UsageError(message.substr(message.find("] ") + 2));  // past the library's error code
  }
  if (!root.is_object())
    throw UsageError(R"(a config must be an object, such as {"model": {"count": 5000}})");
  for (const auto& [name, section] : root.items()) {
    section_named(name);
    if (!section.is_object())
      throw UsageError(name, " must be an object of settings, not ", section.dump());
    if (section.contains("otype")) parse(name + ".otype", text_of(section["otype"]));
    for (const auto& [key, value] : section.items()) parse(concat(name, ".", key), text_of(value));
  }
  return *this;
}

std::string Config::to_json() const {
  Json root;
  for (const Settings& settings : sections_) {
    Json& section = root[std::string(settings.section())] = Json::object();
    if (!settings.component().otype.empty()) section["otype"] = settings.component().otype;
    for (const Setting& setting : settings.component().table) {
      Json& entry = section[std::string(setting.key)];
      const double value = settings.get(setting.key);
      if (setting.zero_is_automatic && value == 0) {
        entry = "auto";
      } else if (setting.type == SettingType::kFlag) {
        entry = value != 0;
      } else if (setting.type == SettingType::kInteger) {
        entry = static_cast<std::int64_t>(value);
      } else {
        entry = value;
      }
    }
  }
  return root.dump();
}

Config ConfigChanges::applied_to(Config config) const {
  if (!file.empty()) {
    const std::string json = read_file(file);
    try {
      config.apply_json(json);
    } catch (const UsageError& failure) {
      throw UsageError(file.string(), ": ", failure.what());
    }
  }
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw UsageError("--set takes KEY=VALUE, such as model.count=5000, not '", assignment, "'");
    }
    config.parse(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  return config;
}

}  // namespace limn
