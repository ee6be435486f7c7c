// The Operator tab, which is built from the registered operators and their slider hints.
#include <algorithm>

#include "apps/viewer/ui/widgets.h"

namespace limn {
namespace {

void draw_operator_list(UiState& state) {
  const Settings& chosen = state.status().config.operator_settings();
  std::vector<const OperatorKind*> listed;
  std::vector<std::string> labels;
  int current = -1;
  for (const OperatorKind& kind : operator_kinds()) {
    if (kind.label.empty() ||
        !(state.status().slices > 0 ? kind.takes_volumes : kind.takes_pictures))
      continue;
    if (chosen.is(kind.settings.otype)) current = static_cast<int>(labels.size());
    listed.push_back(&kind);
    labels.emplace_back(kind.label);
  }
  const bool had_none = current == 0;
  if (draw_choice(state, "operator", labels, current)) {
    const OperatorKind& kind = *listed[current];
    state.operator_spec = kind.settings.otype;
    if (!state.simulation.is_measured && !kind.demo.empty())
      state.operator_spec += concat(":", kind.demo);
    // Choosing a first operator shows the three panels, and choosing None goes back to one.
    if (had_none != (current == 0) && state.status().slices == 0)
      state.view.mode = current == 0 ? ViewMode::kFit : ViewMode::kSideBySide;
  }
  tooltip("What measures the picture. The fit sees only the measurement.");
}

// Adds the sliders of one link in a chain of operators. `prefix` leads from the config to its
// settings.
void add_sliders(const UiState& state, const Settings& link, const std::string& prefix,
                 std::vector<Slider>& sliders) {
  const auto hints_of_link = operator_kind_of(link).sliders;
  if (hints_of_link == nullptr) return;
  for (SliderHint hint :
       hints_of_link(link, state.status().domain(), state.simulation.is_measured)) {
    hint.place = SliderHint::kNarrow;
    sliders.push_back(Slider::of(hint, prefix));
  }
}

void draw_link_choices(UiState& state, const Settings& link, const std::string& prefix) {
  for (const Setting* setting : link.table()) {
    if (setting->type != SettingType::kChoice) continue;
    const std::string key = concat(prefix, setting->key);
    int current = link.as<int>(setting->key);
    ImGui::AlignTextToFramePadding();
    ImGui::TextUnformatted(std::string(setting->key).c_str());
    ImGui::SameLine();
    if (draw_choice(state, key, {setting->choices.begin(), setting->choices.end()}, current))
      state.settings[key] = current;
    tooltip(concat(key, ": ", setting->help));
  }
}

}  // namespace

void draw_operator_controls(UiState& state) {
  const Settings& chosen = state.status().config.operator_settings();
  draw_operator_list(state);
  if (links_of(chosen).empty()) return;
  if (const std::optional<double> psnr = state.status().true_psnr) {
    ImGui::Text("%s to the clean picture", decibels_text(*psnr).c_str());
  } else {
    ImGui::TextDisabled("PSNR is to the measurement");
  }

  std::vector<Slider> sliders;
  const bool is_chain = chosen.component().nesting == Nesting::kMany;
  for (std::size_t i = 0; i < (is_chain ? chosen.nested().size() : 1); ++i) {
    const Settings& link = is_chain ? chosen.nested()[i] : chosen;
    const std::string prefix = is_chain ? concat("operator.nested.", i, ".") : "operator.";
    draw_link_choices(state, link, prefix);
    add_sliders(state, link, prefix, sliders);
  }
  sliders.push_back(Slider::of(
      {"TV", "train.tv", 1e-6F, 1, "%.2g", SliderHint::kLogarithmic, SliderHint::kNarrow}));
  draw_sliders(state, sliders, [&] {
    if (state.simulation.is_measured) return;
    ImGui::TableNextColumn();
    auto percent = static_cast<float>(100 * state.simulation.noise);
    if (draw_plain_slider(state, {"noise", "", 0, 10, "%.1f%%", SliderHint::kLinear}, percent)) {
      state.simulation.noise = percent > 0 ? std::min(std::round(10.0 * percent), 1e3) / 1000 : 0;
    }
    tooltip("Gaussian noise in the measurement, as a fraction of its span.");
  });

  draw_checkbox(state, "Measured", Action::kIsMeasured,
                "The file is a measurement already. Otherwise it is a clean picture, which limn "
                "measures first.");
  if (applies(state, Action::kPaintMask)) {
    ImGui::SameLine();
    draw_checkbox(state, "Paint mask", Action::kPaintMask,
                  "Drag on the picture to hide pixels from the fit.");
  }
  if (applies(state, Action::kKeepKnown)) {
    draw_checkbox(state, "Keep known pixels", Action::kKeepKnown,
                  "Shows and saves the measured pixels as they are, so that the fit fills only the "
                  "others.");
  }
}

}  // namespace limn
