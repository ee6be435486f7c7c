// Config: looking up keys, and reading and writing JSON.
#include "limn/config.h"

#include <algorithm>

#include "config/config_file.h"
#include "config/config_text.h"
#include "config/operator_files.h"
#include "config/operator_spec.h"
#include "config/sections.h"
#include "limn/model_kind.h"
#include "operators/catalog.h"

namespace limn {
namespace {

constexpr std::string_view kNested = "nested";

// The index of a section in config_sections(). Throws UsageError for an unknown name.
std::size_t section_named(std::string_view name) {
  std::vector<std::string> names;
  for (const ConfigSection& section : config_sections()) {
    if (section.name == name) return names.size();
    names.emplace_back(section.name);
  }
  throw UsageError("unknown section of settings '", name, "'; ", suggest(name, names));
}

// Finds a component by its name, in any letter case.
const Component& component_named(std::string_view section, std::string_view otype) {
  std::vector<std::string> otypes;
  for (const Component& component : config_sections()[section_named(section)].components) {
    if (lowercase(component.otype) == lowercase(otype)) return component;
    otypes.emplace_back(component.otype);
  }
  const bool is_open = section == "model" || section == "operator";
  throw UsageError("unknown ", section, " '", otype, "'; choose from ", join(otypes, ", "),
                   is_open ? concat(", or use the program that registers this ", section) : "");
}

// The component that tiny-cuda-nn assumes for a section whose config names none.
const Component& assumed_component(std::string_view section) {
  const ConfigSection& known = config_sections()[section_named(section)];
  return known.assumed.empty() ? known.components.front() : component_named(section, known.assumed);
}

// Throws UsageError, and suggests the full key if some section has such a setting.
[[noreturn]] void refuse_key_without_section(std::string_view key) {
  for (const ConfigSection& section : config_sections()) {
    if (section.name == key)
      throw UsageError("unknown setting ", key, "; did you mean ", key, ".otype?");
    for (const Component& component : section.components) {
      if (Settings(section.name, component).has(key)) {
        throw UsageError("unknown setting ", key, "; did you mean ", section.name, ".", key, "?");
      }
    }
  }
  throw UsageError("unknown setting '", key, "'; `limn fit --help` lists them");
}

// Removes the text up to the first dot from `key`, with that dot, and returns it.
std::string_view take_key_part(std::string_view& key) {
  const std::size_t dot = std::min(key.find('.'), key.size());
  const std::string_view word = key.substr(0, dot);
  key.remove_prefix(std::min(dot + 1, key.size()));
  return word;
}

// Returns the Settings that own a key such as "encoding.nested.0.n_levels", and shortens `key` to
// the setting's own name. A key that a wrapper lacks is looked up in what it wraps.
template <typename Sections>
auto& find(Sections& sections, std::string_view& key) {
  if (key.find('.') == std::string_view::npos) refuse_key_without_section(key);
  auto* settings = &sections[section_named(take_key_part(key))];
  while (true) {
    const Nesting nesting = settings->component().nesting;
    const bool names_nested = key.starts_with(concat(kNested, "."));
    if (nesting == Nesting::kMany && names_nested) {
      take_key_part(key);
      const std::string_view number = take_key_part(key);
      const double index = parse_number(number).value_or(-1);
      if (index < 0 || index >= static_cast<double>(settings->nested().size())) {
        throw UsageError("the nested list of ", settings->section(), " has no entry '", number,
                         "'; they count from 0");
      }
      settings = &settings->nested()[static_cast<std::size_t>(index)];
    } else if (nesting == Nesting::kOne && key != "otype" && key != kNested &&
               !settings->has(key)) {
      if (names_nested) take_key_part(key);
      settings = &settings->nested().front();
    } else {
      return *settings;
    }
  }
}

// Whether tiny-cuda-nn has this section too. A wrong key in one of limn's own is always a mistake.
bool is_shared_with_peer(const Settings& settings) {
  const std::string_view section = settings.section();
  return section != "model" && section != "operator" && section != "train";
}

// Applies JSON objects to settings.
struct Editor {
  std::vector<Preset> presets;  // the model's defaults for other components
  std::vector<std::string>& warnings;
  std::string path = {};  // the full key being applied, from which an error finds its line
  // tiny-cuda-nn ignores keys that it does not know, and its users keep their own among them.
  bool ignores_unknown = false;

  // The default settings of a component, with the model's presets applied.
  [[nodiscard]] Settings make(std::string_view section, const Component& component,
                              const Component* holder = nullptr) const {
    Settings settings(section, component, holder);
    // Presets make a grid follow the picture's size, which one nested among other encodings cannot
    // do.
    const bool takes_presets = holder == nullptr || section != "encoding";
    for (const Preset& preset : presets) {
      if (takes_presets && settings.is(preset.otype)) settings.set(preset.key, preset.value);
    }
    if (component.nesting == Nesting::kOne) {
      settings.nested().push_back(make(section, assumed_component(section), &component));
    }
    return settings;
  }

  // Switches `settings` to the component `otype`. If that is a wrapper, it wraps the old component.
  // Settings that come from the holder's member_table keep their values.
  void choose(Settings& settings, std::string_view otype) const {
    const Component& component = component_named(settings.section(), otype);
    if (&component == &settings.component()) return;
    Settings chosen = make(settings.section(), component, settings.holder());
    if (component.nesting == Nesting::kOne) {
      Settings& inner =
          chosen.nested().front() = {settings.section(), settings.component(), &component};
      inner.copy_values(settings);
      inner.nested() = settings.nested();
    }
    if (settings.holder() != nullptr) {
      for (const Setting& member_setting : settings.holder()->member_table)
        chosen.set(member_setting.key, settings.get(member_setting.key));
    }
    settings = std::move(chosen);
  }

  void ignore(const std::string& name, std::string_view word,
              const std::vector<std::string>& known) const {
    const std::string advice = suggest(word, known);
    const std::string warning = concat("ignoring ", name, ", as tiny-cuda-nn does",
                                       advice.ends_with('?') ? "; " + advice : "");
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  }

  // Applies `otype` first, because it decides which other keys exist.
  void apply(Settings& settings, Json object) {
    if (!object.is_object()) {
      throw UsageError(settings.section(), " must be an object of settings, not ", object.dump());
    }
    translate_dialect(object, settings, warnings);
    const std::string holder = path;
    const bool has_otype = !settings.component().otype.empty();
    path += ".otype";
    if (has_otype && object.contains("otype")) choose(settings, text_of(object["otype"]));
    for (const auto& [key, value] : object.items()) {
      path = concat(holder, ".", key);
      if (key == kNested && settings.component().nesting != Nesting::kNone) {
        apply_nested(settings, value.is_string() ? parse_json(ConfigText(text_of(value))) : value);
      } else if (ignores_unknown && key != "otype" && !settings.has(key) &&
                 is_shared_with_peer(settings)) {
        std::vector<std::string> keys;
        for (const Setting* setting : settings.table()) keys.emplace_back(setting->key);
        ignore(concat(settings.section(), ".", key), key, keys);
      } else if (key != "otype" || !has_otype) {
        settings.parse(key, text_of(value));
      }
    }
  }

  void apply_nested(Settings& holder, const Json& nested) {
    const Component& component = holder.component();
    if (component.nesting == Nesting::kOne) return apply(holder.nested().front(), nested);
    if (!nested.is_array()) {
      throw UsageError(holder.section(), ".nested must be a list, not ", nested.dump());
    }
    holder.nested().clear();
    const std::string list = path;
    for (const Json& member : nested) {
      path = concat(list, ".", holder.nested().size());
      Settings settings = make(holder.section(), assumed_component(holder.section()), &component);
      apply(settings, member);
      holder.nested().push_back(std::move(settings));
    }
  }
};

Json json_of(const Settings& settings) {
  Json object = Json::object();
  if (!settings.component().otype.empty()) object["otype"] = settings.component().otype;
  for (const Setting* setting : settings.table()) {
    const double value = settings.get(setting->key);
    if (setting->type == SettingType::kFile) {
      if (const std::string& name = settings.file(setting->key).name; !name.empty())
        object[std::string(setting->key)] = name;
      continue;
    }
    if (setting->optional && value == setting->initial) continue;
    Json& entry = object[std::string(setting->key)];
    if (setting->type == SettingType::kChoice || setting->is_automatic(value) ||
        value == Setting::kKeyword) {
      entry = setting->show(value);
    } else if (setting->type == SettingType::kFlag) {
      entry = value != 0;
    } else if (setting->type == SettingType::kInteger) {
      entry = static_cast<std::int64_t>(value);
    } else {
      entry = value;
    }
  }
  Json nested = Json::array();
  for (const Settings& member : settings.nested()) nested.push_back(json_of(member));
  const Nesting nesting = settings.component().nesting;
  if (nesting != Nesting::kNone)
    object[std::string(kNested)] = nesting == Nesting::kOne ? nested[0] : nested;
  return object;
}

}  // namespace

Config::Config() {
  for (const ConfigSection& section : config_sections()) {
    sections_.emplace_back(section.name, section.components.front());
  }
  start_model(model().component());
}

Config Config::of_tiny_cuda_nn(std::string_view json) {
  Config config;
  config.start_as_tiny_cuda_nn();
  config.apply(json, true);
  return config;
}

void Config::start_model(const Component& model) {
  const Editor editor{presets_of({sections_[kModel].section(), model}), warnings_};
  for (const Section section : {kModel, kEncoding, kNetwork, kOptimizer}) {
    const ConfigSection& known = config_sections()[section];
    sections_[section] =
        editor.make(known.name, section == kModel ? model : known.components.front());
  }
}

void Config::start_as_tiny_cuda_nn() {
  for (const Section section : {kModel, kEncoding, kNetwork, kLoss, kOptimizer}) {
    const std::string_view name = config_sections()[section].name;
    sections_[section] = {name, assumed_component(name)};
  }
}

bool Config::uses(std::size_t section) const {
  return model_kind_of(model()).has_network || (section != kEncoding && section != kNetwork);
}

void Config::require_use_of(std::string_view section) const {
  if (uses(section_named(section))) return;
  const std::string_view owner = assumed_component("model").otype;
  throw UsageError(section, " belongs to the ", owner, ", and the model is ",
                   model().component().otype, "; add --model ", owner);
}

std::vector<const Settings*> Config::sections() const {
  std::vector<const Settings*> used;
  for (std::size_t i = 0; i < sections_.size(); ++i) {
    if (uses(i)) used.push_back(&sections_[i]);
  }
  return used;
}

const Settings& Config::holder_of(std::string_view key) const { return find(sections_, key); }

Settings& Config::holder_of(std::string_view key) { return find(sections_, key); }

const Setting& Config::describe(std::string_view key) const {
  const Settings& settings = find(sections_, key);
  return settings.describe(key);
}

bool Config::has(std::string_view key) const {
  const Settings& settings = find(sections_, key);
  return uses(section_named(settings.section())) && settings.has(key);
}

double Config::get(std::string_view key) const {
  const Settings& settings = find(sections_, key);
  return settings.get(key);
}

Config& Config::set(std::string_view key, double value) {
  Settings& settings = find(sections_, key);
  require_use_of(settings.section());
  settings.set(key, value);
  return *this;
}

Config& Config::parse(std::string_view key, std::string_view text) {
  if (key == "model.otype") {
    const Component& chosen = component_named("model", text);
    if (&chosen != &model().component()) start_model(chosen);
    return *this;
  }
  if (key == operator_settings().section()) {
    Settings chosen = Config().operator_settings();
    Editor{{}, warnings_}.apply(chosen, parse_operator_spec(text));
    replace(chosen);
    return *this;
  }
  Settings& settings = find(sections_, key);
  require_use_of(settings.section());
  Json change;
  change[std::string(key)] = text;
  Editor{presets_of(model()), warnings_}.apply(settings, change);
  return *this;
}

void Config::replace(const Settings& section) {
  sections_[section_named(section.section())] = section;
}

Config& Config::use_operator(std::shared_ptr<Operator> instance, OperatorFamily family) {
  sections_[kOperator] = custom_settings(std::move(instance), family);
  return *this;
}

Config& Config::load_files() {
  load_operator_files(sections_[kOperator]);
  return *this;
}

Config& Config::apply_json(std::string_view json) {
  apply(json, false);
  return *this;
}

void Config::apply(std::string_view json, bool is_tiny_cuda_nn) {
  const ConfigText text(json);
  Json root = parse_json(text);
  if (!root.is_object()) {
    throw UsageError(R"(a config must be an object, such as {"model": {"count": 5000}})");
  }
  // A model's .json export is its config followed by arrays, and can be read as a config.
  for (const ModelKind& kind : model_kinds()) {
    if (kind.json_arrays.empty() || !root.contains(kind.json_arrays.front())) continue;
    for (const std::string_view array : kind.json_arrays) root.erase(std::string(array));
  }
  Editor editor{{}, warnings_, "model.otype"};
  try {
    if (root.contains("model") && root["model"].contains("otype")) {
      parse("model.otype", text_of(root["model"]["otype"]));
    } else if (root.contains("encoding") || root.contains("network")) {
      start_as_tiny_cuda_nn();
      is_tiny_cuda_nn = true;
    }
    if (!is_tiny_cuda_nn) editor.presets = presets_of(model());
    editor.ignores_unknown = is_tiny_cuda_nn;
    std::vector<std::string> names;
    for (const ConfigSection& section : config_sections()) names.emplace_back(section.name);
    for (const auto& [name, object] : root.items()) {
      editor.path = name;
      if (name == kParentKey) throw UsageError("only a config that is a file can have a parent");
      if (is_tiny_cuda_nn && std::ranges::count(names, name) == 0) {
        editor.ignore("the section " + name, name, names);
        continue;
      }
      require_use_of(name);
      if (name == operator_settings().section() && object.is_string()) {
        parse(name, text_of(object));
      } else {
        editor.apply(sections_[section_named(name)], object);
      }
    }
  } catch (const UsageError& failure) {
    const bool lacks_otype = is_tiny_cuda_nn && editor.path.starts_with("encoding.") &&
                             !root["encoding"].contains("otype");
    throw UsageError("line ", text.line_of(editor.path), ": ", failure.what(),
                     lacks_otype
                         ? concat(R"(. Name the encoding's otype, or add "model": {"otype": ")",
                                  model().component().otype, R"("} to start from limn's defaults)")
                         : "");
  }
}

std::string Config::model_json() const {
  Json root;
  for (const Section section : {kModel, kEncoding, kNetwork}) {
    if (uses(section))
      root[std::string(sections_[section].section())] = json_of(sections_[section]);
  }
  return root.dump();
}

std::string Config::to_json(int indent) const {
  Json root;
  for (std::size_t i = 0; i < sections_.size(); ++i) {
    if (uses(i)) root[std::string(sections_[i].section())] = json_of(sections_[i]);
  }
  return root.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Effect Config::change_from(const Config& before) const {
  Effect effect = Effect::kNone;
  for (std::size_t i = 0; i < sections_.size(); ++i) {
    effect = std::max(effect, sections_[i].change_from(before.sections_[i]));
  }
  return effect;
}

Config ConfigChanges::applied_to(Config config) const {
  // Selecting a model resets other sections to its defaults, so that comes before all other
  // changes.
  constexpr std::string_view kModelKey = "model.otype";
  const auto names_model = [&](const std::string& text) {
    return text.starts_with(concat(kModelKey, "="));
  };
  const auto model = std::find_if(assignments.rbegin(), assignments.rend(), names_model);
  if (model != assignments.rend()) config.parse(kModelKey, model->substr(kModelKey.size() + 1));

  if (!file.empty()) {
    const std::string json = read_config_file(file);
    const std::string_view wanted = config.model().component().otype;
    try {
      config.apply_json(json);
    } catch (const UsageError& failure) {
      throw UsageError(file.string(), ": ", failure.what());
    }
    if (model != assignments.rend() && !config.model().is(wanted)) {
      throw UsageError(file.string(), " is for the model ", config.model().component().otype,
                       ", not ", wanted, "; leave out --model");
    }
  }
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw UsageError("--set takes KEY=VALUE, such as model.count=5000, not '", assignment, "'");
    }
    if (!names_model(assignment))
      config.parse(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  return config;
}

}  // namespace limn
