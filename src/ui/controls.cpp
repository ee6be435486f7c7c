#include <imgui.h>
#include <imgui_internal.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iomanip>

#include "ui/panels.h"

namespace limn {
namespace {

// A slider spans the useful part of its setting's range; Ctrl+click types any value.
struct Slider {
  const char* label;
  const char* key;
  float least;
  float most;
  const char* format;
  enum { kLogarithmic, kLinear, kPowersOfTwo } scale = kLogarithmic;
  bool restarts = false;  // those that do stand two to a row
};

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
  const bool changed = ImGui::SliderFloat(
      concat("##", slider.label).c_str(), &value, slider.least, slider.most, "##%.6g",
      (slider.scale == Slider::kLinear ? 0 : ImGuiSliderFlags_Logarithmic) |
          ImGuiSliderFlags_NoRoundToFormat);
  ImGui::PopStyleVar();
  mark(state, slider.label);
  return changed;
}

double to_digits(double value, int digits) {
  return parse_number(concat(std::setprecision(digits), value)).value_or(value);
}

// ImGui drops a typed comma, which would turn 0,5 into 5.
void accept_decimal_comma(const Slider& slider) {
  if (ImGui::GetActiveID() != ImGui::GetID(concat("##", slider.label).c_str())) return;
  ImVector<ImWchar>& typed = ImGui::GetIO().InputQueueCharacters;
  std::replace(typed.begin(), typed.end(), ImWchar{','}, ImWchar{'.'});
}

void draw_setting(UiState& state, const Slider& slider) {
  const Setting& setting = state.status.config.describe(slider.key);
  // Only an annealing sigma is still automatic here.
  const double current = state.status.config.get(slider.key);
  const bool anneals = setting.zero_is_automatic && current == 0;
  const auto held =
      state.sliders.try_emplace(slider.key, anneals ? state.status.softness : current).first;
  float& value = held->second;
  if (setting.type == SettingType::kNumber) accept_decimal_comma(slider);
  // A typed number acts only once it is entered: a count of 1, on the way to 10000, would prune the
  // fit.
  const bool dragged =
      draw_track(state, slider, value) && ImGui::IsMouseDown(ImGuiMouseButton_Left);
  if (dragged || ImGui::IsItemDeactivatedAfterEdit()) {
    double wanted = std::clamp(to_digits(value, dragged ? 3 : 6), setting.least, setting.most);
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

void draw_figures(const UiState& state) {
  const RunStatus& status = state.status;
  const double psnr = status.latest.psnr;
  ImGui::TextColored(kAccentColor, "PSNR %s",
                     std::isinf(psnr) ? "exact" : (fixed(psnr, 2) + " dB").c_str());
  ImGui::SameLine();
  ImGui::TextDisabled("in %s", readable_seconds(status.latest.seconds).c_str());
  draw_curve(status, {ImGui::GetContentRegionAvail().x, 110});
  const char* activity = state.controls.paused ? "paused"
                         : status.training     ? "training"
                                               : "finished";
  ImGui::Text("Step %s, %s", with_commas(status.latest.step).c_str(), activity);
  ImGui::TextDisabled("%s steps a second",
                      with_commas(std::llround(status.steps_per_second)).c_str());
  ImGui::TextDisabled("%s parameters", with_commas(status.parameters).c_str());
  if (status.skipped_steps > 0) {
    ImGui::TextDisabled("%s steps overflowed", with_commas(status.skipped_steps).c_str());
  }
}

// A row of equal buttons, lit when their action is on.
void draw_buttons(UiState& state, std::initializer_list<std::pair<const char*, Action>> buttons) {
  const auto count = static_cast<float>(buttons.size());
  const float width =
      (ImGui::GetContentRegionAvail().x - (count - 1) * ImGui::GetStyle().ItemSpacing.x) / count;
  for (const auto& [label, action] : buttons) {
    if (action != buttons.begin()->second) ImGui::SameLine();
    ImGui::PushStyleColor(ImGuiCol_Text, is_checked(state, action)
                                             ? kAccentColor
                                             : ImGui::GetStyleColorVec4(ImGuiCol_Text));
    if (ImGui::Button(label, {width, 0})) state.actions.push_back(action);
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

std::vector<Slider> sliders_for(const RunStatus& status) {
  if (status.config.model().is("field")) {
    const float most_table =
        std::max(std::ceil(std::log2(static_cast<float>(status.shape.pixels()))), 10.0F);
    return {{"levels", "encoding.n_levels", 1, 24, "%.0f", Slider::kLinear},
            {"learning rate", "optimizer.learning_rate", 1e-5F, 10, "%.3g"},
            {"table size", "encoding.log2_hashmap_size", 4, most_table, "2^%.0f", Slider::kLinear,
             true},
            {"features", "encoding.n_features_per_level", 1, 8, "%.0f", Slider::kPowersOfTwo, true},
            {"width", "network.n_neurons", 16, 128, "%.0f", Slider::kPowersOfTwo, true},
            {"depth", "network.n_hidden_layers", 1, 8, "%.0f", Slider::kLinear, true}};
  }
  if (status.config.model().is("triangles")) {
    return {{"sigma", "model.sigma", 0.1F, 32, "%.3g px"},
            {"learning rate", "optimizer.learning_rate", 0.01F, 3, "%.3g"},
            {"count", "model.count", 3, 20'000, "%.0f"}};
  }
  const float most_splats = std::clamp(static_cast<float>(status.shape.pixels()) / 2, 100.0F, 4e6F);
  return {{"sigma", "model.sigma", 0.4F, 256, "%.3g px"},
          {"dmax", "model.dmax", 0.001F, 100, "%.3g"},
          {"learning rate", "optimizer.learning_rate", 0.01F, 3, "%.3g"},
          {"count", "model.count", 10, most_splats, "%.0f"}};
}

void draw_shown_level(UiState& state) {
  const auto all = static_cast<float>(state.status.levels);
  float level = state.look.level > 0 ? std::min(static_cast<float>(state.look.level), all) : all;
  if (draw_track(state, {"up to level", "", 1, all, "%.0f", Slider::kLinear}, level)) {
    level = std::max(std::round(level), 1.0F);
    state.look.level = level < all ? static_cast<int>(level) : 0;
  }
  tooltip(
      "Shows the picture without the grid's finer levels. Training and saved files keep them all.");
}

}  // namespace

void draw_controls(UiState& state) {
  if (state.status.fits_opened == 0) return ImGui::TextDisabled("No fit yet");
  draw_figures(state);

  heading("Model");
  draw_buttons(state, {{"Splats", Action::kUseSplats},
                       {"Field", Action::kUseField},
                       {"Triangles", Action::kUseTriangles}});
  const std::vector<Slider> sliders = sliders_for(state.status);
  for (const bool restarts : {false, true}) {
    if (!ImGui::BeginTable(restarts ? "pairs" : "singles", restarts ? 2 : 1,
                           ImGuiTableFlags_SizingStretchSame))
      continue;
    for (const Slider& slider : sliders) {
      if (slider.restarts != restarts || !state.status.config.has(slider.key)) continue;
      ImGui::TableNextColumn();
      draw_setting(state, slider);
    }
    ImGui::EndTable();
  }
  if (applies(state, Action::kAnneal)) {
    draw_checkbox(state, "Anneal edges", Action::kAnneal,
                  "Lowers sigma over each schedule, until edges are as sharp as the result's. "
                  "Moving the sigma slider turns this off.");
  }

  heading("Training");
  draw_buttons(state, {{state.controls.paused ? "Resume" : "Pause", Action::kPause},
                       {"Step", Action::kStep},
                       {"Restart", Action::kRestart}});
  draw_checkbox(state, "Keep training", Action::kKeepTraining,
                "Runs on past the schedule's end, at a constant rate.");
  ImGui::SameLine();
  draw_checkbox(state, "Slow motion", Action::kSlowMotion,
                "Limits the steps a second. Restart to watch a fit from its beginning.");
  if (state.controls.speed_limit > 0) {
    auto speed = static_cast<float>(state.slow_motion_speed);
    if (draw_track(state, {"steps a second", "", 1, 2000, "%.0f"}, speed)) {
      state.controls.speed_limit = state.slow_motion_speed =
          std::clamp(std::round(speed), 1.0F, 1e6F);
    }
  }

  heading("View");
  draw_buttons(
      state,
      {{"Fit", Action::kShowFit}, {"Target", Action::kShowTarget}, {"Error", Action::kShowError}});
  if (applies(state, Action::kSoftEdges)) {
    draw_checkbox(state, "Soft edges", Action::kSoftEdges,
                  "Shows the edges as training sees them. PSNR and saved files keep them hard.");
  }
  if (state.status.levels > 1) draw_shown_level(state);
  if (state.mode == ViewMode::kError)
    ImGui::TextDisabled("Black is exact; white is %.0f/255 off", 255 * kFullError);
}

}  // namespace limn
