// The canvas, which shows each run's picture and handles the mouse over it: panning, zooming,
// picking, painting, and dragging the wipe that divides the target from the fit.
#include <algorithm>
#include <cmath>
#include <glm/common.hpp>

#include "apps/viewer/ui/view_figure.h"
#include "apps/viewer/ui/volume_controls.h"
#include "apps/viewer/ui/widgets.h"

namespace limn {
namespace {

constexpr float kWipeGrabDistance = 10;  // in pixels at a UI scale of 1
constexpr float kDragThreshold = 3;      // in screen pixels; a press that moves less is a click
constexpr double kZoomPerWheelStep = 1.25;
// Half a pixel's diagonal, so that a stroke always covers the centre of some pixel.
constexpr double kMinBrushRadius = 0.71;

// Divides the canvas into equal panels that share one camera, each under a title if it needs one.
// While there are several runs, each run's panels stay in one row.
struct PanelGrid {
  std::vector<int> slots;  // the open runs
  int panels;              // the number of panels for each run
  glm::dvec2 origin;
  glm::dvec2 size{0};  // the size of one panel
  double title = 0;    // the height of a title
  double gap = 0;
  int columns = 1;

  // Chooses the number of columns that shows the picture largest.
  PanelGrid(const UiState& state, glm::dvec2 corner, glm::dvec2 canvas)
      : slots(state.open_slots()), panels(state.view.panels()), origin(corner) {
    const Shape picture = canvas_shape(state.status());
    if (count() > 1) gap = std::round(scaled(4));
    if (count() > 1 || state.view.mode == ViewMode::kWipe)
      title = std::ceil(ImGui::GetTextLineHeight() + scaled(8));
    double best = -INFINITY;
    for (int across = count(); across > 0; across -= slots.size() > 1 ? panels : 1) {
      const glm::dvec2 cell = glm::floor((canvas + glm::dvec2(gap, 0)) /
                                         glm::dvec2(across, divide_up(count(), across))) -
                              glm::dvec2(gap, title);
      const double zoom =
          std::min(cell.x / std::max(picture.width, 1), cell.y / std::max(picture.height, 1));
      if (zoom < best) continue;
      best = zoom;
      size = glm::max(cell, 0.0);
      columns = across;
    }
  }

  [[nodiscard]] int count() const { return static_cast<int>(slots.size()) * panels; }
  [[nodiscard]] int slot_of(int cell) const { return slots[cell / panels]; }
  [[nodiscard]] glm::dvec2 pitch() const { return size + glm::dvec2(gap, title); }
  [[nodiscard]] glm::dvec2 corner(int cell) const {
    return origin + glm::dvec2(cell % columns, cell / columns) * pitch() + glm::dvec2(0, title);
  }
  [[nodiscard]] int cell_at(glm::dvec2 point) const {
    const glm::ivec2 cell = glm::clamp((point - origin) / glm::max(pitch(), 1.0), 0.0, 1e3);
    return std::min(cell.y * columns + std::min(cell.x, columns - 1), count() - 1);
  }
};

bool lies_in_picture(const UiState& state, glm::dvec2 point) {
  const Shape shape = canvas_shape(state.status());
  return point.x >= 0 && point.y >= 0 && point.x < shape.width && point.y < shape.height;
}

// The left and right edges of the visible picture, in screen pixels within a panel.
std::pair<double, double> shown_span(const UiState& state) {
  const Viewport& viewport = state.view.viewport;
  const double left = state.camera.to_canvas({viewport.left, 0}).x;
  return {left, left + viewport.width};
}

double wipe_position(const UiState& state) {
  const auto [left, right] = shown_span(state);
  return std::round(std::lerp(left, right, state.wipe));
}

void paint_stroke(UiState& state, glm::dvec2 from, glm::dvec2 to) {
  const Stroke stroke{from.x,
                      from.y,
                      to.x,
                      to.y,
                      std::max(state.brush_radius / state.camera.zoom(), kMinBrushRadius),
                      ImGui::IsMouseDown(ImGuiMouseButton_Left)};
  state.run_commands.emplace_back([stroke, brush = state.brush](Run& run) {
    brush == Brush::kMask ? run.paint_mask(stroke) : run.paint_detail(stroke);
  });
}

// Handles a press on the canvas. A drag belongs to the panel where it began.
void follow_drag(UiState& state, const PanelGrid& grid) {
  const ImGuiIO& io = ImGui::GetIO();
  const glm::dvec2 mouse = to_vector(io.MousePos);
  if (ImGui::IsItemActivated()) {
    const int cell = grid.cell_at(mouse);
    const bool is_at_wipe =
        state.view.mode == ViewMode::kWipe &&
        std::abs(mouse.x - grid.corner(cell).x - wipe_position(state)) < scaled(kWipeGrabDistance);
    const bool pans = ImGui::IsMouseDown(ImGuiMouseButton_Middle);
    state.drag = {grid.corner(cell), pans                          ? Drag::kPan
                                     : is_at_wipe                  ? Drag::kWipe
                                     : state.brush != Brush::kNone ? Drag::kPaint
                                                                   : Drag::kClick};
    if (state.drag.kind == Drag::kClick && state.status().slices > 0)
      begin_volume_drag(state, state.camera.to_picture(mouse - state.drag.corner));
    // The first click on another run only selects it.
    state.clicked = grid.slot_of(cell);
    if (state.clicked != state.selected && !is_at_wipe) state.drag.kind = Drag::kPan;
  }
  Drag& drag = state.drag;
  const glm::dvec2 position = mouse - drag.corner;
  if (ImGui::IsItemDeactivated() && drag.kind == Drag::kClick) {
    const glm::dvec2 point = state.camera.to_picture(position);
    const auto picked =
        lies_in_picture(state, point) ? std::optional(Point2{point.x, point.y}) : std::nullopt;
    state.run_commands.emplace_back([picked](Run& run) { run.pick(picked); });
  }
  if (!ImGui::IsItemActive() || !ImGui::IsMousePosValid()) return;
  const glm::dvec2 moved = ImGui::IsItemActivated() ? glm::dvec2(0) : to_vector(io.MouseDelta);
  if (drag.kind == Drag::kClick && (ImGui::IsMouseDragging(ImGuiMouseButton_Left, kDragThreshold) ||
                                    ImGui::IsMouseDragging(ImGuiMouseButton_Right, kDragThreshold)))
    drag.kind = Drag::kPan;
  if (drag.kind == Drag::kPan && moved != glm::dvec2(0)) state.camera.pan(moved);
  if (drag.kind == Drag::kVolume)
    follow_volume_drag(state, state.camera.to_picture(position), moved);
  if (drag.kind == Drag::kPaint && (ImGui::IsItemActivated() || moved != glm::dvec2(0)))
    paint_stroke(state, state.camera.to_picture(position - moved),
                 state.camera.to_picture(position));
  if (drag.kind == Drag::kWipe) {
    const auto [left, right] = shown_span(state);
    state.wipe =
        static_cast<float>(std::clamp((position.x - left) / std::max(right - left, 1.0), 0.0, 1.0));
  }
}

void follow_hover(UiState& state, const PanelGrid& grid) {
  const ImGuiIO& io = ImGui::GetIO();
  const int cell = grid.cell_at(to_vector(io.MousePos));
  const glm::dvec2 position = to_vector(io.MousePos) - grid.corner(cell);
  if (io.MouseWheel != 0)
    state.camera.zoom_to(state.camera.zoom() * std::pow(kZoomPerWheelStep, io.MouseWheel),
                         position);
  if (const glm::dvec2 point = state.camera.to_picture(position);
      lies_in_picture(state, point) && position.y >= 0)
    state.hover = {grid.slot_of(cell), point};
  if (state.view.mode == ViewMode::kWipe &&
      std::abs(position.x - wipe_position(state)) < scaled(kWipeGrabDistance)) {
    ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);
  } else if (state.brush != Brush::kNone) {
    ImGui::GetForegroundDrawList()->AddCircle(io.MousePos, state.brush_radius,
                                              ImGui::GetColorU32(kAccentColor));
  } else if (ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) {
    state.camera.show_all();
  }
}

// The pixels whose values the runs should report: all those in view if they are large enough to be
// labelled, and otherwise the one under the mouse.
Patch wanted_patch(const UiState& state) {
  const Viewport& viewport = state.view.viewport;
  if (state.status().slices > 0) return {};
  if (!pixels_hold_values(state))
    return state.hover ? Patch{state.hover->pixel.x, state.hover->pixel.y, 1, 1} : Patch();
  return {static_cast<int>(viewport.left), static_cast<int>(viewport.top),
          static_cast<int>(viewport.width / viewport.zoom_x) + 2,
          static_cast<int>(viewport.height / viewport.zoom_y) + 2};
}

void draw_wipe(const PanelGrid& grid, const std::string& label, ImVec2 top, float bottom) {
  ImDrawList& draw_list = *ImGui::GetWindowDrawList();
  const ImU32 color = ImGui::GetColorU32(ImGuiCol_Text);
  const ImVec2 handle(top.x, (top.y + bottom) / 2);
  draw_list.AddLine(top, {top.x, bottom}, color, scaled(1));
  draw_list.AddCircleFilled(handle, scaled(9), color);
  draw_list.AddCircleFilled(handle, scaled(6), ImGui::GetColorU32(ImGuiCol_WindowBg));
  if (grid.slots.size() > 1) return;
  const float y = top.y - static_cast<float>(grid.title) + scaled(4);
  draw_list.AddText({top.x - ImGui::CalcTextSize(label.c_str()).x - scaled(8), y}, color,
                    label.c_str());
  draw_list.AddText({top.x + scaled(8), y}, color, "Fit");
}

// Draws one panel. Until a frame for the current camera arrives, the last frame is moved and
// stretched into place, so that panning and zooming never wait for training.
void draw_panel(UiState& state, const PanelGrid& grid, int cell) {
  const int slot = grid.slot_of(cell);
  const int panel = cell % grid.panels;
  const ShownFrame& shown = state.panes[slot].shown;
  const Viewport& viewport = shown.view.viewport;
  const glm::dvec2 corner = grid.corner(cell);
  state.landmarks[concat("panel ", letter_of(slot))] = {corner, corner + grid.size};
  if (viewport.width == 0 || shown.view.panels() != grid.panels) return;
  const auto on_screen = [&](double x, double y) {
    return corner + state.camera.to_canvas(
                        {viewport.left + x / viewport.zoom_x, viewport.top + y / viewport.zoom_y});
  };
  const auto texture_row = [&](int number) {
    return shown.extent.y * static_cast<float>(number) / static_cast<float>(grid.panels);
  };
  ImDrawList& draw_list = *ImGui::GetWindowDrawList();
  draw_list.PushClipRect(to_imgui(corner), to_imgui(corner + grid.size), true);
  // ImTextureID is a pointer in ImGui 1.86 and a number in 1.92, and only a C cast suits both.
  const auto texture = (ImTextureID)shown.texture;  // NOLINT
  draw_list.AddImage(texture, to_imgui(on_screen(0, 0)),
                     to_imgui(on_screen(viewport.width, viewport.height)), {0, texture_row(panel)},
                     {shown.extent.x, texture_row(panel + 1)});
  if (pixels_hold_values(state))
    draw_pixel_values(state, state.panes[slot].status,
                      grid.panels > 1 ? static_cast<ViewMode>(panel) : state.view.mode, corner);
  draw_list.PopClipRect();

  const glm::dvec2 min = glm::max(on_screen(0, 0), corner);
  const glm::dvec2 max = glm::min(on_screen(viewport.width, viewport.height), corner + grid.size);
  const bool compares = grid.slots.size() > 1;
  const ImU32 color =
      compares ? ImGui::GetColorU32(kRunColors[slot]) : ImGui::GetColorU32(ImGuiCol_Text);
  draw_list.PushClipRect(to_imgui(corner - glm::dvec2(2, grid.title)),
                         to_imgui(corner + grid.size + 2.0), true);
  draw_list.AddText(to_imgui(min + glm::dvec2(2, scaled(3) - grid.title)), color,
                    panel_title(state, slot, panel).c_str());
  if (compares && slot == state.selected)
    draw_list.AddRect(to_imgui(min - 1.0), to_imgui(max + 1.0), color, 0.0F, 0, 2.0F);
  if (shown.view.mode == ViewMode::kWipe)
    draw_wipe(grid, wipe_label(state.panes[slot].status, shown.view.wipes_baseline),
              to_imgui({on_screen(shown.view.wipe, 0).x, min.y}), static_cast<float>(max.y));
  draw_list.PopClipRect();
}

}  // namespace

void draw_canvas(UiState& state) {
  const ImVec2 size = ImGui::GetContentRegionAvail();
  state.hover.reset();
  if (size.x < 1 || size.y < 1 || !state.status().has_fit()) return;
  const PanelGrid grid(state, to_vector(ImGui::GetCursorScreenPos()), to_vector(size));
  ImGui::InvisibleButton("picture", size,
                         ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonMiddle |
                             ImGuiButtonFlags_MouseButtonRight);
  mark(state, "picture");
  follow_drag(state, grid);
  if (ImGui::IsItemHovered()) follow_hover(state, grid);
  state.camera.resize(grid.size, canvas_shape(state.status()));
  state.view.viewport = state.camera.viewport();
  state.view.wipe =
      state.view.mode == ViewMode::kWipe
          ? static_cast<int>(std::round(state.wipe * static_cast<float>(state.view.viewport.width)))
          : 0;
  state.patch = wanted_patch(state);
  for (int cell = 0; cell < grid.count(); ++cell) draw_panel(state, grid, cell);
}

}  // namespace limn
