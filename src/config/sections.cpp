// The list of sections, the settings of `train`, and the help that is generated from all the
// tables.
#include "config/sections.h"

#include <algorithm>
#include <iomanip>

#include "limn/config.h"
#include "limn/field.h"
#include "limn/model_kind.h"
#include "operators/catalog.h"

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
         .help =
             "The schedule's length in steps. Automatic is 1,000, but 32 to 300 with FISTA and 16 "
             "for "
             "a field that starts from a scan's voxels. It is no limit when train.seconds is set."},
        {.key = "seconds",
         .least = 1e-4,
         .most = 1e9,
         .zero_is_automatic = true,
         .help = "The schedule's length in seconds of training. With both, the shorter counts. "
                 "Automatic is "
                 "no limit."},
        {.key = "seed",
         .type = SettingType::kInteger,
         .initial = 1,
         .most = 4294967295,
         .help = "The seed of all random choices, such as where new splats are placed."},
        {.key = "fused",
         .type = SettingType::kFlag,
         .initial = 1,
         .effect = Effect::kRebuild,
         .help = "Uses the model's fused step. Off, the slower general step runs."},
        {.key = "tv",
         .initial = -1,
         .most = 1e3,
         .effect = Effect::kRebuild,
         .help = "The weight of total variation, added to any loss. SSIM and a Sum count as if "
                 "they were of L2's size. Automatic is none without an "
                 "operator, and else suits it, the model and the measurement's noise.",
         .is_automatic_at_first = true},
        {.key = "nonnegative",
         .type = SettingType::kFlag,
         .initial = 1,
         .effect = Effect::kRebuild,
         .help = "With an operator, penalises values below zero, unless the measurement clearly "
                 "calls for them."},
        {.key = "voxel_start",
         .type = SettingType::kFlag,
         .initial = 1,
         .help = "A field of a scanned volume starts as a fit of the voxels' reconstruction. It "
                 "then takes 16 steps if those are automatic.",
         .optional = true},
        choice("alpha", {"channel", "mask", "none", "last"},
               "With channel, alpha is fitted like colour, where the file declares it. With mask, "
               "the last of two or four channels weighs the loss, so that transparent parts are "
               "filled in and the result is opaque. With none that channel is data, and with last "
               "it is alpha, whatever the file says."),
        choice(
            "tone", {"auto", "linear", "log"},
            "With log, the model and the loss work on the logarithm of the values, so that shadows "
            "count as much as highlights. Automatic is log for a high dynamic range with no "
            "operator, unless the loss is a relative one."),
        {.key = "deterministic",
         .type = SettingType::kFlag,
         .effect = Effect::kRebuild,
         .help = "Makes a GPU add in a fixed order, so that a fit of given steps repeats to the "
                 "bit. The CPU always does."}}}};
  return components;
}

const char* describe(Effect effect) {
  if (effect == Effect::kRebuild) return "rebuilds";
  return effect == Effect::kRedraw ? "redraws at once" : "acts at the next step";
}

// Describes a setting's default, followed by each model's preset for it.
std::string defaults_of(const Component& component, const Setting& setting) {
  std::string text = setting.show(setting.initial);
  for (const Component& model : model_components()) {
    for (const Preset& preset : presets_of({"model", model})) {
      if (preset.otype != component.otype || preset.key != setting.key) continue;
      text += concat("; `--model ", model.otype, "`: ", setting.show(preset.value));
    }
  }
  return text;
}

// Calls `body(key, setting)` for a component's own settings, and for those of its members.
template <typename Body>
void for_each_setting(const ConfigSection& section, const Component& component, Body body) {
  for (const Setting& setting : component.table)
    body(concat(section.name, ".", setting.key), setting);
  for (const Setting& setting : component.member_table) {
    body(concat(section.name, ".nested.N.", setting.key), setting);
  }
}

}  // namespace

const std::array<ConfigSection, 7>& config_sections() {
  static const std::array<ConfigSection, 7> sections{
      {{"model", model_components(),
        std::ranges::find(model_kinds(), true, &ModelKind::has_network)->settings.otype},
       {"encoding", encoding_components(), "OneBlob"},
       {"network", network_components(), "CutlassMLP"},
       {"operator", operator_components()},
       {"loss", loss_components(), "RelativeL2"},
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
      if (!component.table.empty() || !component.member_table.empty())
        page << "\n| key | default | values | a change | meaning |\n|---|---|---|---|---|\n";
      for_each_setting(section, component, [&](const std::string& key, const Setting& setting) {
        page << "| `" << key << "` | " << defaults_of(component, setting) << " | "
             << setting.range() << " | " << describe(setting.effect) << " | " << setting.help
             << " |\n";
      });
    }
  }
  return page.str();
}

std::string settings_help(std::string_view only_section) {
  std::ostringstream text;
  text << (only_section.empty() ? "Settings for --set" : "Settings") << ", with their defaults:";
  for (const ConfigSection& section : config_sections()) {
    if (!only_section.empty() && section.name != only_section) continue;
    for (const Component& component : section.components) {
      const std::string choice = component.otype.empty() ? "" : concat(".otype=", component.otype);
      text << "\n  " << section.name << choice << ": " << component.help;
      for_each_setting(section, component, [&](const std::string& key, const Setting& setting) {
        text << "\n    " << std::left << std::setw(34) << key + " " << setting.help << " ("
             << defaults_of(component, setting) << ")";
      });
    }
  }
  return text.str();
}

}  // namespace limn
