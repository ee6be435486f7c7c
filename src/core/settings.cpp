#include "core/settings.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace limn {

std::string Setting::show(double value) const {
  if (zero_is_automatic && value == 0) return "auto";
  if (type == SettingType::kFlag) return value != 0 ? "true" : "false";
  return type == SettingType::kInteger && value == std::floor(value) && std::abs(value) < 1e15
             ? fixed(value, 0)
             : concat(value);
}

std::string Setting::range() const {
  if (type == SettingType::kFlag) return "true or false";
  return concat(type == SettingType::kInteger ? "a whole number" : "a number", " from ",
                show(least), " to ", show(most), zero_is_automatic ? ", or auto" : "");
}

Settings::Settings(std::string_view section, const Component& component)
    : section_(section), component_(&component) {
  for (const Setting& setting : component.table) values_.push_back(setting.initial);
}

std::size_t Settings::index_of(std::string_view key) const {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (component_->table[i].key == key) return i;
  }
  std::vector<std::string> keys;
  for (const Setting& setting : component_->table) keys.emplace_back(setting.key);
  if (!component_->otype.empty()) keys.emplace_back("otype");
  throw UsageError("unknown setting ", section_, ".", key, "; ", suggest(key, keys));
}

const Setting& Settings::describe(std::string_view key) const {
  return component_->table[index_of(key)];
}

void Settings::set(std::string_view key, double value) {
  const Setting& setting = describe(key);
  const bool whole = setting.type == SettingType::kNumber || value == std::floor(value);
  const bool in_range = value >= setting.least && value <= setting.most;
  if (!(whole && in_range) && !(setting.zero_is_automatic && value == 0)) {
    throw UsageError(section_, ".", key, " must be ", setting.range(), ", not ", value);
  }
  values_[index_of(key)] = value;
}

void Settings::parse(std::string_view key, std::string_view text) {
  const Setting& setting = describe(key);
  const std::string word = lowercase(text);
  std::optional<double> value = parse_number(word);
  if (setting.zero_is_automatic && value == 0) value.reset();  // only the word asks for it
  if (setting.zero_is_automatic && word == "auto") value = 0;
  if (setting.type == SettingType::kFlag && word == "true") value = 1;
  if (setting.type == SettingType::kFlag && word == "false") value = 0;
  if (!value) {
    throw UsageError(section_, ".", key, " must be ", setting.range(), ", not '", text, "'");
  }
  set(key, *value);
}

Effect Settings::change_from(const Settings& before) const {
  if (component_ != before.component_) return Effect::kRebuild;
  Effect effect = Effect::kNone;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (values_[i] != before.values_[i]) effect = std::max(effect, component_->table[i].effect);
  }
  return effect;
}

}  // namespace limn
