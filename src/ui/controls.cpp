#include <algorithm>
#include <cmath>

#include "ui/widgets.h"

namespace limn {
namespace {

void draw_figures(const UiState& state) {
  const RunStatus& status = state.status;
  const double psnr = status.latest.psnr;
  ImGui::TextColored(kAccentColor, "PSNR %s",
                     std::isinf(psnr) ? "exact" : (fixed(psnr, 2) + " dB").c_str());
  ImGui::SameLine();
  ImGui::TextDisabled("in %s", readable_seconds(status.latest.seconds).c_str());
  if (status.true_psnr) {
    ImGui::Text("%.2f dB to the clean picture", *status.true_psnr);
  } else if (!links_of(status.config.measurement()).empty()) {
    ImGui::TextDisabled("to the measurement");
  }
  draw_curve(status, {ImGui::GetContentRegionAvail().x, 110});
  const char* activity = state.controls.paused ? "paused"
                         : status.training     ? "training"
                                               : "finished";
  ImGui::Text("Step %s, %s", with_commas(status.latest.step).c_str(), activity);
  ImGui::TextDisabled("%s steps/s, %s parameters",
                      with_commas(std::llround(status.steps_per_second)).c_str(),
                      with_commas(status.parameters).c_str());
  if (status.skipped_steps > 0) {
    ImGui::TextDisabled("%s steps overflowed", with_commas(status.skipped_steps).c_str());
  }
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
    return {{.label = "sigma",
             .key = "model.sigma",
             .least = 0.1F,
             .most = 32,
             .format = "%.3g px",
             .automatic = status.softness},
            {"learning rate", "optimizer.learning_rate", 0.01F, 3, "%.3g"},
            {"count", "model.count", 3, 20'000, "%.0f"}};
  }
  if (status.config.model().is("pixels"))
    return {{"learning rate", "optimizer.learning_rate", 1e-4F, 1, "%.3g"}};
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
                       {"Triangles", Action::kUseTriangles},
                       {"Pixels", Action::kUsePixels}});
  draw_sliders(state, sliders_for(state.status));
  if (applies(state, Action::kAnneal)) {
    draw_checkbox(state, "Anneal edges", Action::kAnneal,
                  "Lowers sigma over each schedule, until edges are as sharp as the result's. "
                  "Moving the sigma slider turns this off.");
  }

  heading("Operator");
  draw_operator_controls(state);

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
  draw_buttons(state, {{"Fit", Action::kShowFit},
                       {"Target", Action::kShowTarget},
                       {"Error", Action::kShowError},
                       {"All", Action::kShowAll}});
  if (applies(state, Action::kSoftEdges)) {
    draw_checkbox(state, "Soft edges", Action::kSoftEdges,
                  "Shows the edges as training sees them. PSNR and saved files keep them hard.");
  }
  if (state.status.has_floats) {
    draw_track(state, {"exposure", "", -12, 12, "%+.1f stops", Slider::kLinear}, state.exposure);
    state.exposure = std::clamp(state.exposure, -64.0F, 64.0F);
    tooltip("Brightens the view and the saved picture. The fit and its exports keep their values.");
  }
  if (state.status.levels > 1) draw_shown_level(state);
  if (state.mode == ViewMode::kError || state.mode == ViewMode::kSideBySide)
    ImGui::TextDisabled("Black is exact; white is %.0f/255 off", 255 * kFullError);
}

}  // namespace limn
