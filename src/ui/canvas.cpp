#include <algorithm>
#include <cmath>
#include <glm/common.hpp>

#include "ui/panels.h"

namespace limn {
namespace {

glm::dvec2 to_vector(ImVec2 point) { return {point.x, point.y}; }
ImVec2 to_imgui(glm::dvec2 point) {
  return {static_cast<float>(point.x), static_cast<float>(point.y)};
}

// Equal panels that share one camera, each under its title if there are several.
struct PanelGrid {
  glm::dvec2 origin;
  glm::dvec2 size{0};  // of a panel
  double title = 0;
  int count;
  int columns = 1;

  // With the number of columns that shows the picture largest.
  PanelGrid(glm::dvec2 corner, glm::dvec2 canvas, int panels, Shape picture)
      : origin(corner), count(panels) {
    if (count > 1) title = std::ceil(ImGui::GetTextLineHeight()) + 8;
    double best = -INFINITY;
    for (int across = count; across > 0; --across) {
      const glm::dvec2 cell =
          glm::floor(canvas / glm::dvec2(across, divide_up(count, across))) - glm::dvec2(0, title);
      const double zoom =
          std::min(cell.x / std::max(picture.width, 1), cell.y / std::max(picture.height, 1));
      if (zoom <= best) continue;
      best = zoom;
      size = cell;
      columns = across;
    }
  }

  [[nodiscard]] glm::dvec2 corner(int panel) const {
    const int row = panel / columns;
    return origin + glm::dvec2(panel % columns * size.x, row * (size.y + title) + title);
  }
  // The corner of the panel under a point.
  [[nodiscard]] glm::dvec2 corner_at(glm::dvec2 point) const {
    const glm::ivec2 cell = (point - origin) / glm::max(size + glm::dvec2(0, title), 1.0);
    return corner(std::clamp(cell.y * columns + std::min(cell.x, columns - 1), 0, count - 1));
  }
};

void follow_mouse(UiState& state, const PanelGrid& grid) {
  const ImGuiIO& io = ImGui::GetIO();
  Camera& camera = state.camera;
  const glm::dvec2 mouse = to_vector(io.MousePos);
  const glm::dvec2 moved = ImGui::IsItemActivated() ? glm::dvec2(0) : to_vector(io.MouseDelta);
  if (ImGui::IsItemHovered() && io.MouseWheel != 0) {
    camera.zoom_to(camera.zoom() * std::pow(1.25, io.MouseWheel), mouse - grid.corner_at(mouse));
  }
  const bool paints =
      is_checked(state, Action::kPaintMask) && !ImGui::IsMouseDown(ImGuiMouseButton_Middle);
  if (!paints) {
    if (ImGui::IsItemActive() && moved != glm::dvec2(0)) camera.pan(moved);
    if (ImGui::IsItemHovered() && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left))
      camera.show_all();
    return;
  }
  if (ImGui::IsItemHovered()) {
    ImGui::GetForegroundDrawList()->AddCircle(io.MousePos, state.brush_radius,
                                              ImGui::GetColorU32(kAccentColor));
  }
  if (!ImGui::IsItemActive() || (!ImGui::IsItemActivated() && moved == glm::dvec2(0))) return;
  const bool hides = ImGui::IsMouseDown(ImGuiMouseButton_Left);
  const glm::dvec2 corner = grid.corner_at(
      to_vector(io.MouseClickedPos[hides ? ImGuiMouseButton_Left : ImGuiMouseButton_Right]));
  const glm::dvec2 from = camera.to_picture(mouse - moved - corner);
  const glm::dvec2 to = camera.to_picture(mouse - corner);
  state.strokes.push_back(
      {from.x, from.y, to.x, to.y, std::max(state.brush_radius / camera.zoom(), 0.71), hides});
}

// Until the frame for this camera arrives, the last one is stretched into place.
void draw_panel(const UiState& state, const PanelGrid& grid, int panel) {
  const ShownFrame& shown = state.shown;
  const Viewport& viewport = shown.view.viewport;
  const glm::dvec2 corner = grid.corner(panel);
  const auto on_screen = [&](double x, double y) {
    return to_imgui(corner + state.camera.to_canvas({viewport.left + x / viewport.zoom_x,
                                                     viewport.top + y / viewport.zoom_y}));
  };
  const auto texture_row = [&](int number) {
    return shown.extent.y * static_cast<float>(number) / static_cast<float>(grid.count);
  };
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.PushClipRect(to_imgui(corner), to_imgui(corner + grid.size), true);
  // ImTextureID is a pointer in ImGui 1.86 and a number in 1.92, and only a C cast suits both.
  const auto texture = (ImTextureID)shown.texture;  // NOLINT
  list.AddImage(texture, on_screen(0, 0), on_screen(viewport.width, viewport.height),
                {0, texture_row(panel)}, {shown.extent.x, texture_row(panel + 1)});
  list.PopClipRect();
  if (grid.count == 1) return;
  constexpr const char* kTitles[] = {"Measurement", "Recovered picture", "Residual"};
  list.AddText(
      to_imgui(glm::max(to_vector(on_screen(0, 0)), corner) + glm::dvec2(2, 4 - grid.title)),
      ImGui::GetColorU32(ImGuiCol_Text), kTitles[panel]);
}

}  // namespace

void draw_canvas(UiState& state) {
  const ImVec2 size = ImGui::GetContentRegionAvail();
  if (size.x < 1 || size.y < 1) return;
  const View& shown = state.shown.view;
  const PanelGrid grid(to_vector(ImGui::GetCursorScreenPos()), to_vector(size),
                       View{{}, state.mode}.panels(), state.status.shape);
  ImGui::InvisibleButton("picture", size,
                         ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonMiddle |
                             ImGuiButtonFlags_MouseButtonRight);
  mark(state, "picture");
  follow_mouse(state, grid);
  state.camera.resize(grid.size, state.status.shape);
  if (shown.viewport.width == 0 || shown.panels() != grid.count) return;
  for (int panel = 0; panel < grid.count; ++panel) draw_panel(state, grid, panel);
}

}  // namespace limn
