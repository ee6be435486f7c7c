// Reading, checking and comparing the values of settings.
#include "limn/settings.h"

#include <algorithm>
#include <cmath>

#include "core/portable.h"
#include "limn/error.h"

namespace limn {

std::string Setting::show(double value) const {
  if (is_automatic(value)) return "auto";
  if (value == kKeyword) return std::string(keyword);
  if (type == SettingType::kFile) return "none";
  if (type == SettingType::kFlag) return value != 0 ? "true" : "false";
  if (type == SettingType::kChoice) return std::string(choices.at(static_cast<std::size_t>(value)));
  return type == SettingType::kInteger && value == std::floor(value) && std::abs(value) < 1e15
             ? fixed(value, 0)
             : concat(value);
}

std::string Setting::range() const {
  if (type == SettingType::kFile) return "a file's name";
  if (type == SettingType::kFlag) return "true or false";
  if (type == SettingType::kChoice) return "one of " + join({choices.begin(), choices.end()}, ", ");
  return concat(type == SettingType::kInteger ? "a whole number" : "a number", " from ",
                show(least), " to ", show(most), keyword.empty() ? "" : concat(", ", keyword),
                is_automatic(automatic()) ? ", or auto" : "");
}

Setting choice(std::string_view key, std::vector<std::string_view> choices, std::string_view help) {
  return {.key = key,
          .type = SettingType::kChoice,
          .effect = Effect::kRebuild,
          .help = help,
          .choices = std::move(choices)};
}

Settings::Settings(std::string_view section, const Component& component, const Component* holder)
    : section_(section), component_(&component), holder_(holder) {
  for (const Setting& setting : component.table) table_.push_back(&setting);
  if (holder != nullptr) {
    for (const Setting& setting : holder->member_table) table_.push_back(&setting);
  }
  for (const Setting* setting : table_) values_.push_back(setting->initial);
  files_.resize(max(std::ranges::count(table_, SettingType::kFile, &Setting::type), 1));
}

bool Settings::has(std::string_view key) const {
  return std::any_of(table_.begin(), table_.end(),
                     [&](const Setting* setting) { return setting->key == key; });
}

std::size_t Settings::index_of(std::string_view key) const {
  for (std::size_t i = 0; i < table_.size(); ++i) {
    if (table_[i]->key == key) return i;
  }
  std::vector<std::string> keys;
  for (const Setting* setting : table_) keys.emplace_back(setting->key);
  if (!component_->otype.empty()) keys.emplace_back("otype");
  if (component_->nesting != Nesting::kNone) keys.emplace_back("nested");
  throw UsageError("unknown setting ", section_, ".", key, component_->otype.empty() ? "" : " of ",
                   component_->otype, "; ", suggest(key, keys));
}

std::size_t Settings::file_index_of(std::string_view key) const {
  const auto earlier = std::span(table_).first(index_of(key));
  return std::ranges::count(earlier, SettingType::kFile, &Setting::type);
}

const Setting& Settings::describe(std::string_view key) const { return *table_[index_of(key)]; }

void Settings::set(std::string_view key, double value) {
  const Setting& setting = describe(key);
  const double max_value = setting.type == SettingType::kChoice
                               ? static_cast<double>(setting.choices.size()) - 1
                               : setting.most;
  const bool has_right_type = setting.type == SettingType::kNumber || value == std::floor(value);
  const bool in_range = (value >= setting.least && value <= max_value) ||
                        (value == Setting::kKeyword && !setting.keyword.empty());
  if (!(has_right_type && in_range) && !setting.is_automatic(value)) {
    throw UsageError(section_, ".", key, " must be ", setting.range(), ", not ", value);
  }
  values_[index_of(key)] = value;
}

void Settings::set_if_automatic(std::string_view key, double value) {
  if (!has(key)) return;
  const Setting& setting = describe(key);
  if (setting.is_automatic(get(key))) set(key, std::clamp(value, setting.least, setting.most));
}

void Settings::parse(std::string_view key, std::string_view text) {
  const Setting& setting = describe(key);
  if (setting.type == SettingType::kFile) {
    files_[file_index_of(key)] = {std::string(text), nullptr};
    return;
  }
  const std::string word = lowercase(trimmed(text));
  std::optional<double> value;
  if (setting.type != SettingType::kChoice) value = parse_number(word);
  for (std::size_t i = 0; i < setting.choices.size(); ++i) {
    if (word == lowercase(setting.choices[i])) value = i;
  }
  // Only the word "auto" asks for an automatic value. The number that stands for it is refused.
  if (value && setting.is_automatic(*value)) value.reset();
  if (word == "auto" && setting.is_automatic(setting.automatic())) value = setting.automatic();
  if (word == setting.keyword && !word.empty()) value = Setting::kKeyword;
  if (setting.type == SettingType::kFlag && word == "true") value = 1;
  if (setting.type == SettingType::kFlag && word == "false") value = 0;
  if (!value) {
    throw UsageError(section_, ".", key, " must be ", setting.range(), ", not '", text, "'");
  }
  set(key, *value);
}

void Settings::copy_values(const Settings& source) {
  for (const Setting* setting : table_) {
    if (source.has(setting->key)) set(setting->key, source.get(setting->key));
  }
}

Effect Settings::change_from(const Settings& before) const {
  const auto are_same = [](const SettingFile& a, const SettingFile& b) {
    return a.content && b.content ? a.content == b.content || *a.content == *b.content
                                  : a.name == b.name;
  };
  if (!std::ranges::equal(files_, before.files_, are_same) || instance_ != before.instance_ ||
      table_ != before.table_ || component_ != before.component_ ||
      nested_.size() != before.nested_.size()) {
    return Effect::kRebuild;
  }
  Effect effect = Effect::kNone;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (values_[i] != before.values_[i]) effect = std::max(effect, table_[i]->effect);
  }
  for (std::size_t i = 0; i < nested_.size(); ++i) {
    effect = std::max(effect, nested_[i].change_from(before.nested_[i]));
  }
  return effect;
}

}  // namespace limn
