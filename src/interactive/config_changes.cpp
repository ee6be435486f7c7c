// Compares and edits configs for the viewer.
#include "interactive/config_changes.h"

#include <algorithm>
#include <charconv>

#include "config/inverse_defaults.h"
#include "config/solver_choice.h"
#include "limn/trainer.h"

namespace limn {
namespace {

// Walks a wanted config and records an assignment for each difference. It applies each one to
// `current` at once, because choosing a component also changes other settings.
struct AssignmentFinder {
  Config current;
  std::vector<std::string> assignments = {};

  void assign(const std::string& key, std::string_view text) {
    current.parse(key, text);
    assignments.push_back(concat(key, "=", text));
  }

  void follow(const std::string& prefix, const Settings& wanted) {
    const auto own = [&]() -> const Settings& { return current.holder_of(prefix + "otype"); };
    if (&own().component() != &wanted.component())
      assign(prefix + "otype", wanted.component().otype);
    for (const Setting* setting : wanted.table()) {
      const std::string text = exact_text(wanted, *setting);
      if (text != exact_text(own(), *setting)) assign(concat(prefix, setting->key), text);
    }
    if (own().nested().size() != wanted.nested().size()) {
      std::vector<std::string> members;
      for (const Settings& member : wanted.nested())
        members.push_back(concat(R"({"otype":")", member.component().otype, "\"}"));
      assign(prefix + "nested", concat("[", join(members, ","), "]"));
    }
    for (std::size_t i = 0; i < wanted.nested().size(); ++i)
      follow(member_prefix(prefix, wanted, i), wanted.nested()[i]);
  }
};

}  // namespace

std::string member_prefix(const std::string& prefix, const Settings& holder, std::size_t member) {
  return holder.component().nesting == Nesting::kOne ? prefix + "nested."
                                                     : concat(prefix, "nested.", member, ".");
}

std::string exact_text(const Settings& settings, const Setting& setting) {
  if (setting.type == SettingType::kFile) return settings.file(setting.key).name;
  const double value = settings.get(setting.key);
  if (setting.type != SettingType::kNumber || setting.is_automatic(value) ||
      value == Setting::kKeyword)
    return setting.show(value);
  std::array<char, 32> digits;
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
}

std::vector<std::string> assignments_between(Config start, const Config& wanted) {
  AssignmentFinder finder{std::move(start)};
  for (const Settings* section : wanted.sections())
    finder.follow(concat(section->section(), "."), *section);
  return finder.assignments;
}

std::string spec_of(const Settings& operator_settings) {
  std::vector<std::string> links;
  for (const Settings* link : links_of(operator_settings)) {
    const Settings usual(link->section(), link->component());
    std::vector<std::string> changes;
    for (const Setting* setting : usual.table()) {
      const std::string text = exact_text(*link, *setting);
      if (text != exact_text(usual, *setting)) changes.push_back(concat(setting->key, "=", text));
    }
    links.push_back(
        concat(link->component().otype, changes.empty() ? "" : ":", join(changes, ",")));
  }
  return join(links, "+");
}

bool restarts_training(const Config& config, std::string_view key) {
  if (key == "model.otype" || key == "train.alpha" || key == "train.tone") return true;
  const auto restarts = model_kind_of(config.model()).restarts;
  return restarts != nullptr && restarts(model_settings_of(config), key);
}

double usual_value(const Config& config, const Settings& holder, const Setting& setting) {
  if (holder.holder() != nullptr && holder.section() == "encoding") return setting.initial;
  for (const Preset& preset : presets_of(config.model())) {
    if (holder.is(preset.otype) && preset.key == setting.key) return preset.value;
  }
  return setting.initial;
}

void choose_component(Config& config, const std::string& prefix, std::string_view otype) {
  const std::string key = prefix + "otype";
  const Settings before = config.holder_of(key);
  Settings& chosen = config.parse(key, otype).holder_of(key);
  if (chosen.component().nesting != Nesting::kMany || !chosen.nested().empty()) return;
  Settings& member =
      chosen.nested().emplace_back(before.section(), before.component(), &chosen.component());
  member.copy_values(before);
  member.nested() = before.nested();
  std::ranges::copy(before.files(), member.files().begin());
}

void add_member(Config& config, const std::string& prefix) {
  std::vector<Settings>& members = config.holder_of(prefix + "otype").nested();
  if (members.empty()) return;
  // Only one encoding of a Composite may take the remaining inputs. So the last member and its copy
  // both read the picture's two coordinates explicitly.
  Settings& last = members.back();
  if (last.has("n_dims_to_encode") && last.get("n_dims_to_encode") == 0)
    last.set("n_dims_to_encode", 2);
  members.push_back(Settings(last));
  if (members.back().has("dims_to_encode_begin")) members.back().set("dims_to_encode_begin", 0);
}

void remove_member(Config& config, const std::string& prefix) {
  std::vector<Settings>& members = config.holder_of(prefix + "otype").nested();
  if (members.size() > 1) members.pop_back();
}

Config with_budget(Config config, const std::string& otype, const Domain& given,
                   std::int64_t parameters) {
  if (config.model().is(otype)) return config;
  config.parse("model.otype", otype);
  return sized_to_parameters(with_usual_solver(std::move(config), given), given, parameters);
}

}  // namespace limn
