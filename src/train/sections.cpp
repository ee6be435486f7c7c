#include "train/sections.h"

#include <iomanip>

#include "models/model.h"
#include "operators/operator.h"
#include "train/config.h"

namespace limn {
namespace {

const std::vector<Component>& train_components() {
  static const std::vector<Component> components{
      {"",
       "The schedule, and how it runs.",
       {{.key = "steps",
         .type = SettingType::kInteger,
         .least = 1,
         .most = 1e12,
         .zero_is_automatic = true,
         .help = "The schedule's length in steps. Automatic is 1,000, or no limit when "
                 "train.seconds is set."},
        {.key = "seconds",
         .least = 1e-4,
         .most = 1e9,
         .zero_is_automatic = true,
         .help = "Its length in seconds of training. With both, the shorter counts. Automatic is "
                 "no limit."},
        {.key = "seed",
         .type = SettingType::kInteger,
         .initial = 1,
         .most = 4294967295,
         .help = "Decides where splats are born."},
        {.key = "fused",
         .type = SettingType::kFlag,
         .initial = 1,
         .effect = Effect::kRebuild,
         .help = "Uses the model's fused step. Off, the slower general step runs."}}}};
  return components;
}

const char* describe(Effect effect) {
  if (effect == Effect::kRebuild) return "rebuilds, keeping what was learnt";
  return effect == Effect::kRedraw ? "redraws at once" : "acts at the next step";
}

// The default model may start a setting away from its table's value.
std::string default_of(const ConfigSection& section, const Component& component,
                       const Setting& setting) {
  const bool is_default = &component == &section.components.front();
  return setting.show(is_default ? Config().get(concat(section.name, ".", setting.key))
                                 : setting.initial);
}

}  // namespace

const std::array<ConfigSection, 5>& config_sections() {
  static const std::array<ConfigSection, 5> sections{{{"model", model_components()},
                                                      {"operator", operator_components()},
                                                      {"loss", loss_components()},
                                                      {"optimizer", optimizer_components()},
                                                      {"train", train_components()}}};
  return sections;
}

std::string settings_markdown() {
  std::ostringstream page;
  for (const ConfigSection& section : config_sections()) {
    for (const Component& component : section.components) {
      page << "\n## " << section.name << (component.otype.empty() ? "" : ": ") << component.otype
           << "\n\n"
           << component.help << "\n";
      if (!component.table.empty())
        page << "\n| key | default | values | a change | meaning |\n|---|---|---|---|---|\n";
      for (const Setting& setting : component.table) {
        page << "| `" << section.name << "." << setting.key << "` | "
             << default_of(section, component, setting) << " | " << setting.range() << " | "
             << describe(setting.effect) << " | " << setting.help << " |\n";
      }
    }
  }
  return page.str();
}

std::string settings_help() {
  std::ostringstream text;
  const auto line = [&](const std::string& assignment, std::string_view help) {
    text << "\n  " << std::left << std::setw(28) << assignment << help;
  };
  text << "Settings for --set, with their defaults:";
  for (const ConfigSection& section : config_sections()) {
    for (const Component& component : section.components) {
      if (!component.otype.empty())
        line(concat(section.name, ".otype=", component.otype), component.help);
      for (const Setting& setting : component.table) {
        line(concat(section.name, ".", setting.key, "=", default_of(section, component, setting)),
             setting.help);
      }
    }
  }
  return text.str();
}

}  // namespace limn
