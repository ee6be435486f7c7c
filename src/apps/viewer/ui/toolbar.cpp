// The toolbar above the canvas, which chooses how the picture is shown.
#include <algorithm>

#include "apps/viewer/ui/view_figure.h"
#include "apps/viewer/ui/volume_controls.h"
#include "apps/viewer/ui/widgets.h"

namespace limn {
namespace {

std::vector<std::string> channel_names(const Domain& domain) {
  if (domain.kind == ChannelKind::kComplex) return {"Real", "Imaginary"};
  std::vector<std::string> names{"Grey"};
  if (domain.color_channels() == 3) names = {"Red", "Green", "Blue"};
  if (domain.has_alpha()) names.emplace_back("Alpha");
  if (domain.is_color()) return names;
  names.clear();
  for (int channel = 0; channel < domain.channels; ++channel)
    names.push_back(concat("Channel ", channel));
  return names;
}

void draw_channels(UiState& state) {
  std::vector<std::string> labels = channel_names(state.status().domain());
  labels.insert(labels.begin(), "All channels");
  int current = state.view.channel + 1;
  same_line_if_room_for(scaled(130));
  if (draw_choice(state, "channel", labels, current, scaled(130))) state.view.channel = current - 1;
  tooltip("Shows one channel alone, in grey, and the error of that channel.");
}

void draw_overlays(UiState& state) {
  const std::vector<OverlayHint> offered = state.overlays();
  std::vector<std::string> labels(offered.size());
  std::ranges::transform(offered, labels.begin(), &OverlayHint::label);
  auto current = static_cast<int>(
      std::ranges::find(offered, state.view.overlay, &OverlayHint::overlay) - offered.begin());
  same_line_if_room_for(scaled(150));
  if (draw_choice(state, "overlay", labels, current, scaled(150)))
    state.view.overlay = offered[current].overlay;
  tooltip("Draws what the model is made of. Click a splat or a triangle to read its numbers.");
}

void draw_exposure(UiState& state) {
  same_line_if_room_for(scaled(130));
  ImGui::SetNextItemWidth(scaled(130));
  ImGui::DragFloat("##exposure", &state.view.exposure, 0.02F, -64, 64, "Exposure %.1f",
                   ImGuiSliderFlags_AlwaysClamp);
  mark(state, "exposure");
  if (ImGui::IsItemClicked(ImGuiMouseButton_Right) || std::isnan(state.view.exposure))
    state.view.exposure = 0;
  tooltip(
      "Brightens the view and a saved PNG, in stops. Drag, or click to type; a right click resets "
      "it.");
}

// Window and level are in the picture's own units, as in radiology. The view keeps them as
// fractions of the picture's range.
void draw_window_and_level(UiState& state) {
  const ValueRange range = state.status().scale.range;
  ValueRange& window = state.view.window;
  float width = window.span() * range.span();
  float level = range.at(window.at(0.5F));
  const auto drag = [&](const char* name, const char* format, float& value, const char* help) {
    const std::string id = concat("##", name);
    same_line_if_room_for(scaled(140));
    ImGui::SetNextItemWidth(scaled(140));
    accept_decimal_comma(id);
    const bool has_changed = ImGui::DragFloat(id.c_str(), &value, std::abs(width) / 200, 0, 0,
                                              format, ImGuiSliderFlags_NoRoundToFormat);
    mark(state, name);
    tooltip(concat(help,
                   " A saved PNG follows it. Drag, or click to type; a right click resets both."));
    if (ImGui::IsItemClicked(ImGuiMouseButton_Right)) window = {};
    return has_changed;
  };
  bool has_changed =
      drag("window", "Window %.4g", width, "The span of values from black to white.");
  has_changed |= drag("level", "Level %.4g", level, "The value that is shown as middle grey.");
  if (!has_changed) return;
  // These limits keep the window's two ends apart in a float.
  const float half = clamp(0.5F * width / range.span(), 1e-4F, 1e3F);
  const float middle = clamp(range.fraction_of(level), -100, 100);
  window = {middle - half, middle + half};
}

void draw_wipe_side(UiState& state) {
  const std::vector<std::string> labels{wipe_label(state.status(), false),
                                        wipe_label(state.status(), true)};
  const float width =
      std::max(ImGui::CalcTextSize(labels[0].c_str()).x, ImGui::CalcTextSize(labels[1].c_str()).x) +
      scaled(44);
  int current = state.view.wipes_baseline ? 1 : 0;
  same_line_if_room_for(width);
  if (draw_choice(state, "wipe", labels, current, width)) state.view.wipes_baseline = current == 1;
  tooltip("What the left of the wipe shows: the input, or what a classical method makes of it.");
}

}  // namespace

void draw_toolbar(UiState& state) {
  for (const auto& [label, action] : {std::pair{"Fit", Action::kShowFit},
                                      {"Target", Action::kShowTarget},
                                      {"Error", Action::kShowError},
                                      {"All", Action::kShowAll},
                                      {"Wipe", Action::kShowWipe}}) {
    if (action != Action::kShowFit) ImGui::SameLine(0, scaled(3));
    draw_button(state, label, action);
  }
  // A surface has no baseline, no channels and no values to brighten.
  const bool has_values = !state.status().is_mesh;
  if (has_values && state.view.mode == ViewMode::kWipe) draw_wipe_side(state);
  if (has_values) draw_channels(state);
  state.status().slices > 0 ? draw_volume_controls(state) : draw_overlays(state);
  if (has_values) has_window(state.status()) ? draw_window_and_level(state) : draw_exposure(state);
  same_line_if_room_for(scaled(132));
  draw_button(state, "Compare models", Action::kCompareModels);
  tooltip(
      "Fits this again with the other models, side by side, with as many "
      "parameters and as much time.");
}

}  // namespace limn
