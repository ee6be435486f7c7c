// Shows the values of pixels as text, on the canvas at a high zoom and in the status bar.
#include <cmath>
#include <iomanip>

#include "apps/viewer/ui/widgets.h"

namespace limn {
namespace {

constexpr float kMinLabeledPixelSize = 76;  // on the screen, at a UI scale of 1

// Returns a pixel's values in the file's own units, such as 0 to 255 for 8 bits. The result is
// empty outside the patch.
std::vector<double> values_at(const Image& image, const Patch& patch, glm::ivec2 pixel) {
  const glm::ivec2 at = pixel - glm::ivec2(patch.left, patch.top);
  if (at.x < 0 || at.y < 0 || at.x >= image.shape.width || at.y >= image.shape.height) return {};
  const auto first = image.values.begin() + image.shape.index(at.x, at.y);
  std::vector<double> values(first, first + image.shape.channels);
  for (double& value : values) value *= std::max(image.max_code(), 1.0F);
  return values;
}

std::vector<std::string> texts_at(const PatchValues& values, ViewMode mode, glm::ivec2 pixel) {
  const Image& image = mode == ViewMode::kTarget ? values.target : values.fit;
  std::vector<double> numbers = values_at(image, values.patch, pixel);
  if (mode == ViewMode::kError) {
    const std::vector<double> target = values_at(values.target, values.patch, pixel);
    if (target.size() != numbers.size() || values.target.bit_depth != image.bit_depth) return {};
    for (std::size_t c = 0; c < numbers.size(); ++c) numbers[c] -= target[c];
  }
  std::vector<std::string> texts;
  for (const double number : numbers) {
    const int decimals = mode == ViewMode::kTarget || image.bit_depth == 16 ? 0 : 1;
    texts.push_back(image.max_code() > 0 ? fixed(number, decimals)
                                         : concat(std::setprecision(4), number));
  }
  return texts;
}

ImU32 color_of_channel(int channel, int channels) {
  constexpr std::array kColors{IM_COL32(255, 140, 130, 255), IM_COL32(140, 235, 140, 255),
                               IM_COL32(150, 185, 255, 255)};
  return channels >= 3 && channel < 3 ? kColors.at(channel) : IM_COL32_WHITE;
}

}  // namespace

bool pixels_hold_values(const UiState& state) {
  if (state.status().slices > 0) return false;
  return state.view.viewport.width > 0 && state.camera.zoom() >= scaled(kMinLabeledPixelSize);
}

void draw_pixel_values(const UiState& state, const RunStatus& run, ViewMode mode,
                       glm::dvec2 corner) {
  // With an operator, the error view shows the residual of the measurement, which is not the fit
  // minus the target.
  if (mode == ViewMode::kError && !links_of(run.config.operator_settings()).empty()) return;
  const Patch& patch = run.values.patch;
  const double wipe = state.view.viewport.left + state.view.wipe / state.camera.zoom();
  const double line = ImGui::GetTextLineHeight();
  ImDrawList& draw_list = *ImGui::GetWindowDrawList();
  for (int y = patch.top; y < patch.top + patch.height; ++y) {
    for (int x = patch.left; x < patch.left + patch.width; ++x) {
      const glm::dvec2 min = corner + state.camera.to_canvas({x, y});
      draw_list.AddRect(to_imgui(min), to_imgui(min + state.camera.zoom() + 1.0),
                        IM_COL32(0, 0, 0, 50));
      const ViewMode own = mode != ViewMode::kWipe ? mode
                           : x + 0.5 < wipe        ? ViewMode::kTarget
                                                   : ViewMode::kFit;
      // The patch holds no values of a baseline.
      if (mode == ViewMode::kWipe && own == ViewMode::kTarget && state.view.wipes_baseline)
        continue;
      const std::vector<std::string> texts = texts_at(run.values, own, {x, y});
      const auto count = static_cast<int>(texts.size());
      for (int c = 0; c < count; ++c) {
        const glm::dvec2 size(ImGui::CalcTextSize(texts[c].c_str()).x, line);
        const glm::dvec2 at =
            min + state.camera.zoom() / 2 + glm::dvec2(-size.x / 2, (c - count / 2.0) * line);
        draw_list.AddRectFilled(to_imgui(at - glm::dvec2(2, 0)),
                                to_imgui(at + size + glm::dvec2(2, 0)), IM_COL32(0, 0, 0, 150));
        draw_list.AddText(to_imgui(at), color_of_channel(c, count), texts[c].c_str());
      }
    }
  }
}

std::string hovered_values(const UiState& state) {
  if (state.status().slices > 0) return "";
  if (!state.hover) return "";
  const glm::ivec2 pixel = state.hover->pixel;
  std::string text = concat("x ", pixel.x, ", y ", pixel.y);
  for (const auto& [name, mode] :
       {std::pair{"fit", ViewMode::kFit}, {"target", ViewMode::kTarget}}) {
    const std::vector<std::string> texts =
        texts_at(state.panes[state.hover->slot].status.values, mode, pixel);
    if (!texts.empty()) text += concat("    ", name, " ", join(texts, "  "));
  }
  return text;
}

}  // namespace limn
