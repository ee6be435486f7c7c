#include "ui/widgets.h"

#include <imgui_internal.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iomanip>

namespace limn {
namespace {

std::string id_of(const Slider& slider) { return concat("##", slider.label, slider.key); }

double to_digits(double value, int digits) {
  return parse_number(concat(std::setprecision(digits), value)).value_or(value);
}

// ImGui drops a typed comma, which would turn 0,5 into 5.
void accept_decimal_comma(const Slider& slider) {
  if (ImGui::GetActiveID() != ImGui::GetID(id_of(slider).c_str())) return;
  ImVector<ImWchar>& typed = ImGui::GetIO().InputQueueCharacters;
  std::replace(typed.begin(), typed.end(), ImWchar{','}, ImWchar{'.'});
}

void draw_setting(UiState& state, const Slider& slider) {
  const Setting& setting = state.status.config.describe(slider.key);
  const double current = state.status.config.get(slider.key);
  const auto held =
      state.sliders
          .try_emplace(slider.key, setting.is_automatic(current) ? slider.automatic : current)
          .first;
  float& value = held->second;
  if (setting.type == SettingType::kNumber) accept_decimal_comma(slider);
  // A typed number acts only once it is entered: a count of 1, on the way to 10000, would prune the
  // fit.
  const bool dragged =
      draw_track(state, slider, value) && ImGui::IsMouseDown(ImGuiMouseButton_Left);
  if (dragged || ImGui::IsItemDeactivatedAfterEdit()) {
    double wanted =
        std::clamp(to_digits(value, dragged ? slider.digits : 6), setting.least, setting.most);
    if (setting.type == SettingType::kInteger) wanted = std::round(wanted);
    if (dragged && slider.scale == Slider::kPowersOfTwo)
      wanted = std::exp2(std::round(std::log2(wanted)));
    value = static_cast<float>(wanted);
    if (wanted != current || !state.status.settled) state.settings[slider.key] = wanted;
  }
  if (!ImGui::IsItemActive() && state.status.settled && !state.settings.contains(slider.key))
    state.sliders.erase(held);
  tooltip(concat(slider.key, ": ", setting.help,
                 slider.restarts ? " A change restarts the fit." : "",
                 " Ctrl+click to type a value."));
}

}  // namespace

void heading(const char* text) {
  ImGui::Spacing();
  ImGui::Separator();
  ImGui::TextDisabled("%s", text);
}

void tooltip(const std::string& text) {
  if (!ImGui::IsItemHovered() || ImGui::IsItemActive()) return;
  ImGui::BeginTooltip();
  ImGui::PushTextWrapPos(22 * ImGui::GetFontSize());
  ImGui::TextUnformatted(text.c_str());
  ImGui::PopTextWrapPos();
  ImGui::EndTooltip();
}

// The name and the value stand above the track, where the grab cannot hide them.
bool draw_track(UiState& state, const Slider& slider, float& value) {
  ImGui::TextUnformatted(slider.label);
  char text[32];
  std::snprintf(text, sizeof(text), slider.format, value);
  ImGui::SameLine();
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + ImGui::GetContentRegionAvail().x -
                       ImGui::CalcTextSize(text).x);
  ImGui::TextUnformatted(text);
  ImGui::SetCursorPosY(ImGui::GetCursorPosY() - 4);

  ImGui::SetNextItemWidth(-1);
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {8, 1});
  // The format also sets the resolution of a logarithmic slider. "##" hides the rest of it.
  const bool changed =
      ImGui::SliderFloat(id_of(slider).c_str(), &value, slider.least, slider.most, "##%.6g",
                         (slider.scale == Slider::kLinear ? 0 : ImGuiSliderFlags_Logarithmic) |
                             ImGuiSliderFlags_NoRoundToFormat);
  ImGui::PopStyleVar();
  mark(state, slider.label);
  return changed;
}

void draw_sliders(UiState& state, const std::vector<Slider>& sliders,
                  const std::function<void()>& more) {
  for (const bool is_narrow : {false, true}) {
    const auto belongs = [&](const Slider& slider) {
      return slider.is_narrow == is_narrow && state.status.config.has(slider.key);
    };
    if (std::none_of(sliders.begin(), sliders.end(), belongs) ||
        !ImGui::BeginTable(concat(sliders.front().key, is_narrow).c_str(), is_narrow ? 2 : 1,
                           ImGuiTableFlags_SizingStretchSame)) {
      continue;
    }
    for (const Slider& slider : sliders) {
      if (!belongs(slider)) continue;
      ImGui::TableNextColumn();
      draw_setting(state, slider);
    }
    if (is_narrow) more();
    ImGui::EndTable();
  }
}

void draw_buttons(UiState& state, std::initializer_list<std::pair<const char*, Action>> buttons) {
  const auto count = static_cast<float>(buttons.size());
  float spare = ImGui::GetContentRegionAvail().x - (count - 1) * ImGui::GetStyle().ItemSpacing.x;
  for (const auto& button : buttons) spare -= ImGui::CalcTextSize(button.first).x;
  for (const auto& [label, action] : buttons) {
    if (action != buttons.begin()->second) ImGui::SameLine();
    ImGui::PushStyleColor(ImGuiCol_Text, is_checked(state, action)
                                             ? kAccentColor
                                             : ImGui::GetStyleColorVec4(ImGuiCol_Text));
    if (ImGui::Button(label, {ImGui::CalcTextSize(label).x + spare / count, 0}))
      state.actions.push_back(action);
    ImGui::PopStyleColor();
    mark(state, label);
  }
}

void draw_checkbox(UiState& state, const char* label, Action action, const std::string& help) {
  bool checked = is_checked(state, action);
  if (ImGui::Checkbox(label, &checked)) state.actions.push_back(action);
  mark(state, label);
  tooltip(help);
}

bool draw_choice(UiState& state, const std::string& name, const std::vector<std::string>& labels,
                 int& current) {
  const int before = current;
  ImGui::SetNextItemWidth(-1);
  if (!ImGui::BeginCombo(concat("##", name).c_str(),
                         current < 0 ? "Several" : labels[current].c_str(),
                         ImGuiComboFlags_HeightLarge)) {
    mark(state, name);
    return false;
  }
  for (int i = 0; i < std::ssize(labels); ++i) {
    if (ImGui::Selectable(labels[i].c_str(), i == before)) current = i;
    mark(state, concat(name, "/", labels[i]));
  }
  ImGui::EndCombo();
  return current != before;
}

}  // namespace limn
