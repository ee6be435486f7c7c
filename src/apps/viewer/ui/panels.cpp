// The window's layout: the menus and toolbar at the top, the canvas with the dock under it, the
// side panel at the right, and the status bar at the bottom.
#include <algorithm>

#include "apps/viewer/ui/view_figure.h"
#include "apps/viewer/ui/volume_controls.h"
#include "apps/viewer/ui/widgets.h"

namespace limn {
namespace {

constexpr float kMinSideWidth = 300;
constexpr float kMinDockHeight = 150;
constexpr float kMaxPanelFraction = 0.6F;

constexpr ImGuiWindowFlags kNoScroll =
    ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse;

void draw_status_bar(UiState& state) {
  const RunStatus& status = state.status();
  std::vector<std::string> parts{state.device, state.interop};
  if (const std::string values = hovered_values(state); !values.empty()) parts = {values};
  if (status.has_fit() && status.slices > 0 && !status.is_mesh)
    parts.insert(parts.begin(), cursor_text(state));
  if (status.has_fit())
    parts.insert(parts.begin(), {status.name, to_string(status.domain()),
                                 fixed(100 * state.camera.zoom(), 0) + "%"});
  const std::string activity = !state.loading.empty() ? "Opening " + state.loading
                               : state.is_recording   ? "Recording"
                               : state.is_busy        ? "Working"
                                                      : "";
  const std::string text = join(parts, "   |   ");
  state.request_glyphs(text + activity);
  ImGui::AlignTextToFramePadding();
  if (state.files.size() > 1) {
    draw_button(state, "<", Action::kPreviousFile);
    ImGui::SameLine();
    ImGui::Text("%zu of %zu", state.file + 1, state.files.size());
    ImGui::SameLine();
    draw_button(state, ">", Action::kNextFile);
    ImGui::SameLine();
  }
  if (!activity.empty()) {
    ImGui::TextColored(kAccentColor, "%s", activity.c_str());
    ImGui::SameLine();
  }
  ImGui::TextDisabled("%s", text.c_str());
  tooltip(join(parts, "\n"));
}

// Calls `draw` in a fixed ImGui window that fills `box`. Returns the height that the contents took.
float draw_region(UiState& state, const char* name, Rectangle box, glm::vec2 padding,
                  void (*draw)(UiState&), ImGuiWindowFlags flags = kNoScroll) {
  ImGui::SetNextWindowPos(to_imgui(box.min));
  ImGui::SetNextWindowSize(
      {std::max(box.max.x - box.min.x, 1.0F), std::max(box.max.y - box.min.y, 1.0F)});
  flags |= ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove |
           ImGuiWindowFlags_NoBringToFrontOnFocus;
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {scaled(padding.x), scaled(padding.y)});
  const bool is_visible = ImGui::Begin(name, nullptr, flags);
  ImGui::PopStyleVar();
  if (is_visible) draw(state);
  const float height = ImGui::GetCursorPosY() - ImGui::GetStyle().ItemSpacing.y + scaled(padding.y);
  ImGui::End();
  return std::round(height);
}

// Draws a draggable border. While it is dragged, `size` becomes the distance along `axis` from the
// mouse to `edge`, at a UI scale of 1.
void draw_splitter(UiState& state, const char* name, int axis, float edge, float& size) {
  const ImVec2 room = ImGui::GetContentRegionAvail();
  ImGui::InvisibleButton(name, {std::max(room.x, 1.0F), std::max(room.y, 1.0F)});
  mark(state, name);
  if (ImGui::IsItemHovered() || ImGui::IsItemActive())
    ImGui::SetMouseCursor(axis == 0 ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
  if (ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Left))
    size =
        std::clamp((edge - static_cast<float>(to_vector(ImGui::GetMousePos())[axis])) / scaled(1),
                   0.0F, 4000.0F);
}

float status_height() { return std::round(ImGui::GetFrameHeight() + scaled(8)); }

}  // namespace

void draw_panels(UiState& state) {
  const glm::vec2 window = to_vector(ImGui::GetIO().DisplaySize);
  Layout& layout = state.preferences.layout;
  layout.window_width = static_cast<int>(window.x);
  layout.window_height = static_cast<int>(window.y);
  state.landmarks.clear();
  // Edited values are dropped once the user has let go and the run has caught up.
  if (!std::exchange(state.is_editing, false) && state.status().settled)
    state.edited_values.clear();

  // A panel keeps its minimum size, unless that would take most of the room.
  const auto panel_size = [](float size, float min, float room) {
    return std::round(
        std::min(scaled(std::max(size, min)), std::max(kMaxPanelFraction * room, 0.0F)));
  };
  const float top = draw_menus(state);
  const float bottom = window.y - status_height();
  const float grip = std::round(scaled(5));
  const float side = window.x - panel_size(layout.side_width, kMinSideWidth, window.x);
  const float dock =
      bottom -
      (layout.shows_dock ? panel_size(layout.dock_height, kMinDockHeight, bottom - top) : 0);
  const Rectangle canvas{{0, top + state.toolbar_height}, {side, dock}};

  ImGui::PushStyleColor(ImGuiCol_WindowBg, kCanvasColor);
  draw_region(state, "canvas", canvas, {0, 0}, draw_canvas);
  ImGui::PopStyleColor();
  state.toolbar_height =
      draw_region(state, "toolbar", {{0, top}, {side, canvas.min.y}}, {14, 6}, draw_toolbar);
  if (layout.shows_dock) {
    draw_region(state, "dock grip", {{0, dock}, {side, dock + grip}}, {0, 0}, [](UiState& all) {
      draw_splitter(all, "dock edge", 1, ImGui::GetIO().DisplaySize.y - status_height(),
                    all.preferences.layout.dock_height);
    });
    draw_region(state, "dock", {{0, dock + grip}, {side, bottom}}, {14, 4}, draw_dock);
  }
  draw_region(state, "side grip", {{side, top}, {side + grip, bottom}}, {0, 0}, [](UiState& all) {
    draw_splitter(all, "side edge", 0, ImGui::GetIO().DisplaySize.x,
                  all.preferences.layout.side_width);
  });
  draw_region(state, kSidePanelName, {{side + grip, top}, {window.x, bottom}}, {11, 10},
              draw_controls, 0);
  const bool has_legend = shows_error(state.view);
  draw_region(state, "status", {{0, bottom}, {has_legend ? side : window.x, window.y}}, {14, 4},
              draw_status_bar);
  if (has_legend)
    draw_region(state, "error legend", {{side, bottom}, window}, {14, 4}, draw_error_legend);
  draw_cards(state, canvas);
  draw_notices(state, canvas);
  draw_dialog(state);
}

}  // namespace limn
