// The Settings tab, which makes a control for every setting from the components' tables.
#include <algorithm>
#include <cmath>

#include "apps/viewer/ui/widgets.h"
#include "config/sections.h"
#include "interactive/config_changes.h"

namespace limn {
namespace {

bool passes_filter(const UiState& state, const std::string& key) {
  return key.find(lowercase(trimmed(state.filter.data()))) != std::string::npos;
}

// Draws a row's label, and leaves the cursor where its control goes. Returns the control's width.
float begin_setting_row(const UiState& state, const std::string& label, const std::string& key,
                        const std::string& help) {
  const float start = ImGui::GetCursorPosX();
  const float room = ImGui::GetContentRegionAvail().x;
  const float width = scaled(96);
  const float controls = width + ImGui::GetFrameHeight() + scaled(3);
  ImGui::AlignTextToFramePadding();
  ImGui::Text("%s %s", label.c_str(),
              restarts_training(state.status().asked, key) ? restart_sign() : "");
  const bool fits = ImGui::GetItemRectSize().x <= room - controls;
  tooltip(help);
  if (fits) ImGui::SameLine();
  ImGui::SetCursorPosX(start + std::max(room - controls, 0.0F));
  return width;
}

void draw_number(UiState& state, const std::string& key, const Setting& setting) {
  const RunStatus& status = state.status();
  const double resolved = status.config.get(key);
  const bool is_whole = setting.type == SettingType::kInteger;
  const bool is_automatic =
      setting.is_automatic(status.asked.get(key)) && !state.edited_values.contains(key);
  const bool has_number = !setting.is_automatic(resolved);
  // ImGui hides what follows "##" in a format, but uses it once the user starts to type.
  const char* format = !is_automatic ? (is_whole ? "%.0f" : "%.6g")
                       : !has_number ? "auto##%g"
                       : is_whole    ? "auto: %.0f"
                                     : "auto: %.3g";
  const std::string id = "##" + key;
  const auto drag = [&](double& value) {
    const double speed = std::max(std::abs(value) / 100, is_whole ? 0.1 : value == 0 ? 1e-3 : 0);
    const bool changed =
        ImGui::DragScalar(id.c_str(), ImGuiDataType_Double, &value, static_cast<float>(speed),
                          &setting.least, &setting.most, format, ImGuiSliderFlags_NoRoundToFormat);
    mark(state, key);
    return changed;
  };
  // A setting that rebuilds the model acts only when the drag ends. A rebuild at each pixel of the
  // drag would discard the fit, or prune it.
  const auto round_dragged = [&](double value) { return is_whole ? value : to_digits(value, 4); };
  edit_number(state, key, has_number ? resolved : setting.least, id, drag,
              setting.effect == Effect::kRebuild ? std::function<double(double)>() : round_dragged);
}

void draw_file_name(UiState& state, const std::string& key, const SettingFile& file) {
  std::array<char, 1024> typed{};
  file.name.copy(typed.data(), typed.size() - 1);
  if (ImGui::InputTextWithHint(concat("##", key).c_str(), "a file", typed.data(), typed.size(),
                               ImGuiInputTextFlags_EnterReturnsTrue))
    state.edit(
        [key, name = std::string(typed.data())](Config& config) { config.parse(key, name); });
  state.request_glyphs(typed.data());
  mark(state, key);
}

// Draws a button that restores the default, if the setting differs from it.
void draw_reset(UiState& state, const std::string& key, const Settings& holder,
                const Setting& setting) {
  const double usual = usual_value(state.status().asked, holder, setting);
  const bool is_file = setting.type == SettingType::kFile;
  if (is_file ? holder.file(setting.key).name.empty() : holder.get(setting.key) == usual) return;
  ImGui::SameLine(0, scaled(3));
  if (ImGui::Button(concat(reset_sign(), "##", key).c_str(), {ImGui::GetFrameHeight(), 0}))
    state.edit([=](Config& config) { is_file ? config.parse(key, "") : config.set(key, usual); });
  mark(state, "reset " + key);
  tooltip("Reset to " + setting.show(usual));
}

void draw_setting(UiState& state, const std::string& key, const Settings& holder,
                  const Setting& setting) {
  const std::string help =
      concat(help_for(state.status().asked, key, setting.help), " It takes ", setting.range(), ".");
  const float width = begin_setting_row(state, std::string(setting.key), key, help);
  ImGui::SetNextItemWidth(width);
  if (setting.type == SettingType::kFile) {
    draw_file_name(state, key, holder.file(setting.key));
  } else if (setting.type == SettingType::kChoice) {
    int current = holder.as<int>(setting.key);
    if (draw_choice(state, key, {setting.choices.begin(), setting.choices.end()}, current, width))
      state.settings[key] = current;
  } else if (setting.type == SettingType::kFlag) {
    bool is_on = holder.as<bool>(setting.key);
    if (ImGui::Checkbox(concat("##", key).c_str(), &is_on)) state.settings[key] = is_on ? 1 : 0;
    mark(state, key);
  } else {
    draw_number(state, key, setting);
  }
  tooltip(help);
  draw_reset(state, key, holder, setting);
}

// Draws a component's heading, with the list that chooses its otype.
void draw_kind(UiState& state, const std::string& prefix, const Settings& holder,
               const std::string& title) {
  const std::string key = prefix + "otype";
  ImGui::AlignTextToFramePadding();
  ImGui::TextColored(kAccentColor, "%s %s", title.c_str(),
                     restarts_training(state.status().asked, key) ? restart_sign() : "");
  if (holder.component().otype.empty()) return;
  const std::vector<Component>& kinds =
      std::ranges::find(config_sections(), holder.section(), &ConfigSection::name)->components;
  std::vector<std::string> otypes(kinds.size());
  std::ranges::transform(kinds, otypes.begin(), &Component::otype);
  auto current = static_cast<int>(&holder.component() - kinds.data());
  ImGui::SameLine(scaled(110));
  if (draw_choice(state, key, otypes, current)) {
    state.edit([prefix, otype = otypes[current]](Config& config) {
      choose_component(config, prefix, otype);
    });
  }
  tooltip(help_for(state.status().asked, key, holder.component().help));
}

void draw_member_buttons(UiState& state, const std::string& prefix, const Settings& holder) {
  if (ImGui::Button(concat("Add one##", prefix).c_str()))
    state.edit([prefix](Config& config) { add_member(config, prefix); });
  mark(state, prefix + "add");
  if (holder.nested().size() < 2) return;
  ImGui::SameLine();
  if (ImGui::Button(concat("Remove the last##", prefix).c_str()))
    state.edit([prefix](Config& config) { remove_member(config, prefix); });
  mark(state, prefix + "remove");
}

// Draws the settings of a component that pass the filter, and then those of the components in it.
void draw_component(UiState& state, const std::string& prefix, const Settings& holder,
                    const std::string& title) {
  const auto passes = [&](const Setting* setting) {
    return passes_filter(state, concat(prefix, setting->key));
  };
  if (passes_filter(state, prefix + "otype") || std::ranges::any_of(holder.table(), passes))
    draw_kind(state, prefix, holder, title);
  for (const Setting* setting : holder.table()) {
    if (passes(setting)) draw_setting(state, concat(prefix, setting->key), holder, *setting);
  }
  const bool has_list = holder.component().nesting == Nesting::kMany;
  for (std::size_t i = 0; i < holder.nested().size(); ++i)
    draw_component(state, member_prefix(prefix, holder, i), holder.nested()[i],
                   has_list ? concat("  nested ", i) : "  nested");
  if (has_list && passes_filter(state, prefix + "nested"))
    draw_member_buttons(state, prefix, holder);
}

}  // namespace

void draw_settings(UiState& state) {
  ImGui::SetNextItemWidth(-1);
  ImGui::InputTextWithHint("##filter", "Find a setting", state.filter.data(), state.filter.size(),
                           ImGuiInputTextFlags_AutoSelectAll);
  mark(state, "filter");
  if (ImGui::BeginChild("settings")) {
    for (const Settings* section : state.status().asked.sections())
      draw_component(state, concat(section->section(), "."), *section,
                     std::string(section->section()));
  }
  ImGui::EndChild();
}

}  // namespace limn
