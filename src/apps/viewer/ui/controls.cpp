// The side panel: the selected run's progress, the choice of model, the main sliders, and the tabs.
#include <algorithm>
#include <cmath>

#include "apps/viewer/ui/widgets.h"
#include "config/inverse_defaults.h"
#include "optimizers/fista.h"

namespace limn {
namespace {

constexpr float kMaxFistaRate = 2;  // which is well past the rate at which it diverges

void draw_progress(UiState& state) {
  const RunStatus& status = state.status();
  const bool compares = state.open_slots().size() > 1;
  ImGui::TextColored(kRunColors[state.selected], "%s",
                     concat(compares ? concat("Run ", letter_of(state.selected), ": ") : "PSNR ",
                            decibels_text(status.latest.psnr))
                         .c_str());
  ImGui::SameLine();
  ImGui::TextDisabled("in %s", readable_seconds(status.latest.seconds).c_str());
  if (!state.preferences.layout.shows_dock)
    draw_plot(state, {ImGui::GetContentRegionAvail().x, scaled(84)});
  const char* activity = state.controls.paused ? "paused"
                         : status.training     ? "training"
                                               : "finished";
  ImGui::Text("Step %s, %s", with_commas(status.latest.step).c_str(), activity);
  if (status.steps_per_second > 0)
    right_aligned(with_commas(std::llround(status.steps_per_second)) + "/s", ImGuiCol_TextDisabled);
  ImGui::ProgressBar(static_cast<float>(status.schedule.fraction_done()), {-1, scaled(4)}, "");
  mark(state, "progress");
}

std::vector<SliderHint> hints_of(const ModelKind& kind, const RunStatus& status) {
  if (kind.sliders == nullptr) return {};
  std::vector<SliderHint> hints = kind.sliders(status.domain());
  for (SliderHint& hint : hints) {
    if (hint.max_for != nullptr && &kind == &model_kind_of(status.config.model()))
      hint.max = hint.max_for(model_settings_of(status.config), status.domain());
  }
  return hints;
}

// The headline sliders of every model, and then the learning rate. Those of other models stay in
// place, greyed out, so that the panel does not jump when the model changes.
std::vector<Slider> headline_sliders(const RunStatus& status) {
  const ModelKind& selected = model_kind_of(status.config.model());
  std::vector<Slider> sliders;
  for (const ModelKind& kind : model_kinds()) {
    for (SliderHint hint : hints_of(kind, status)) {
      if (hint.place != SliderHint::kHeadline) continue;
      auto same = std::ranges::find_if(sliders, [&](const Slider& other) {
        return std::string_view(other.hint.label) == hint.label;
      });
      if (same == sliders.end()) same = sliders.insert(same, {hint, ""});
      if (hint.key == kind.softness_key) hint.automatic = status.softness;
      if (&kind == &selected) *same = Slider::of(hint);
    }
  }
  sliders.push_back(
      Slider::of({.label = "learning rate",
                  .key = "optimizer.learning_rate",
                  .min = selected.min_learning_rate,
                  .max = Fista::is_chosen(status.config.optimizer()) ? kMaxFistaRate
                                                                     : selected.max_learning_rate,
                  .place = SliderHint::kHeadline,
                  .excuse = "see each optimiser"}));
  return sliders;
}

std::vector<Slider> training_sliders(const RunStatus& status) {
  std::vector<Slider> sliders;
  for (const SliderHint& hint : hints_of(model_kind_of(status.config.model()), status)) {
    if (hint.place != SliderHint::kHeadline) sliders.push_back(Slider::of(hint));
  }
  return sliders;
}

// A new schedule first undoes some detail, so the rate is judged only at its end.
void draw_rate_warning(UiState& state) {
  constexpr double kWreckedDecibels = 2;
  const RunStatus& status = state.status();
  const std::optional<RateRecord>& best = status.best_rate;
  if (!best || !status.schedule.finished || status.latest.psnr > best->psnr - kWreckedDecibels)
    return;
  const double rate = status.config.get("optimizer.learning_rate");
  if (rate == best->rate) return;
  ImGui::PushTextWrapPos(0);
  ImGui::TextColored(kErrorColor, "This rate is too %s: %.3g gave %s. Undo leads back to that fit.",
                     rate > best->rate ? "high" : "low", best->rate,
                     decibels_text(best->psnr).c_str());
  ImGui::PopTextWrapPos();
  mark(state, "rate warning");
}

// The Settings tab has the rarer losses.
void draw_loss(UiState& state) {
  const std::vector<std::string> losses{"L2", "L1", "Huber", "SSIM", "MS_SSIM", "L1+SSIM"};
  const RunStatus& status = state.status();
  const Component& loss = status.config.loss().component();
  auto current = static_cast<int>(std::ranges::find(losses, loss.otype) - losses.begin());
  ImGui::AlignTextToFramePadding();
  ImGui::TextUnformatted("loss");
  ImGui::SameLine();
  if (draw_choice(state, "loss", losses, current, scaled(115)))
    state.edit([otype = losses[current]](Config& config) { config.parse("loss.otype", otype); });
  tooltip(help_for(status.config, "loss.otype", loss.help));
  if (status.ssim) right_aligned("SSIM " + fixed(*status.ssim, 4), ImGuiCol_TextDisabled);
}

// The slider that hides the finer levels of a field's grid.
void draw_shown_level(UiState& state) {
  const auto all = static_cast<float>(state.status().levels);
  DrawOptions& options = state.view.look;
  float level = options.level > 0 ? std::min(static_cast<float>(options.level), all) : all;
  if (draw_plain_slider(state, {"up to level", "", 1, all, "%.0f", SliderHint::kLinear}, level)) {
    level = std::max(std::round(level), 1.0F);
    options.level = level < all ? static_cast<int>(level) : 0;
  }
  tooltip(
      "Shows the picture without the grid's finer levels. Training and saved files keep them all.");
}

void draw_training(UiState& state) {
  const RunStatus& status = state.status();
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
    if (draw_plain_slider(state, {"steps a second", "", 1, 2000, "%.0f"}, speed))
      state.controls.speed_limit = state.slow_motion_speed =
          speed >= 1 ? std::min(std::round(speed), 1e6F) : 1;
  }
  draw_buttons(state, {{"Paint detail", Action::kPaintDetail},
                       {"Clear", Action::kClearDetail},
                       {"Clone run", Action::kClone}});
  draw_sliders(state, training_sliders(status));
  if (applies(state, Action::kAnneal)) {
    draw_checkbox(state, "Anneal edges", Action::kAnneal,
                  "Lowers sigma over each schedule, until edges are as sharp as the result's. "
                  "Moving the sigma slider turns this off.");
    ImGui::SameLine();
    draw_checkbox(state, "Soft edges", Action::kSoftEdges,
                  "Shows the edges as training sees them. PSNR and saved files keep them hard.");
  }
  if (status.levels > 1) draw_shown_level(state);
  ImGui::TextDisabled("%s parameters", with_commas(status.parameters).c_str());
  if (status.skipped_steps > 0)
    ImGui::TextDisabled("%s steps overflowed", with_commas(status.skipped_steps).c_str());
}

void draw_tabs(UiState& state) {
  constexpr std::array<std::pair<const char*, void (*)(UiState&)>, 3> kTabs{
      {{"Training", draw_training},
       {"Operator", draw_operator_controls},
       {"Settings", draw_settings}}};
  int& chosen = state.preferences.layout.tab;
  const float width = std::max(ImGui::GetContentRegionAvail().x / kTabs.size(), 1.0F);
  ImGui::Spacing();
  for (int tab = 0; tab < std::ssize(kTabs); ++tab) {
    if (tab > 0) ImGui::SameLine(0, 0);
    ImGui::PushStyleColor(ImGuiCol_Button, ImVec4());
    ImGui::PushStyleColor(
        ImGuiCol_Text,
        ImGui::GetStyleColorVec4(tab == chosen ? ImGuiCol_Text : ImGuiCol_TextDisabled));
    if (ImGui::Button(kTabs[tab].first, {width, 0})) chosen = tab;
    ImGui::PopStyleColor(2);
    mark(state, kTabs[tab].first);
    const ImVec2 max = ImGui::GetItemRectMax();
    ImGui::GetWindowDrawList()->AddLine(
        {max.x - width, max.y}, max,
        tab == chosen ? ImGui::GetColorU32(kAccentColor) : ImGui::GetColorU32(ImGuiCol_Separator),
        scaled(2));
  }
  ImGui::Spacing();
  if (ImGui::BeginChild(kTabs[chosen].first,
                        {0, std::max(ImGui::GetContentRegionAvail().y, scaled(120))}))
    kTabs[chosen].second(state);
  ImGui::EndChild();
}

}  // namespace

void draw_controls(UiState& state) {
  if (!state.status().has_fit()) return ImGui::TextDisabled("No fit yet");
  draw_buttons(state,
               {{"Screenshot", Action::kSaveView}, {"Export parameters...", Action::kAskToExport}});
  draw_progress(state);
  draw_model_buttons(state);
  draw_sliders(state, headline_sliders(state.status()));
  draw_rate_warning(state);
  draw_loss(state);
  draw_tabs(state);
}

}  // namespace limn
