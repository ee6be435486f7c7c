#include <cmath>

#include "ui/panels.h"

namespace limn {
namespace {

glm::dvec2 to_vector(ImVec2 point) { return {point.x, point.y}; }

}  // namespace

void draw_canvas(UiState& state) {
  const glm::dvec2 origin = to_vector(ImGui::GetCursorScreenPos());
  const ImVec2 size = ImGui::GetContentRegionAvail();
  Camera& camera = state.camera;
  if (size.x < 1 || size.y < 1) return;
  ImGui::InvisibleButton("picture", size,
                         ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonMiddle);
  mark(state, "picture");

  const ImGuiIO& io = ImGui::GetIO();
  if (ImGui::IsItemHovered() && io.MouseWheel != 0) {
    camera.zoom_to(camera.zoom() * std::pow(1.25, io.MouseWheel), to_vector(io.MousePos) - origin);
  }
  if (ImGui::IsItemActive() && !ImGui::IsItemActivated() &&
      (io.MouseDelta.x != 0 || io.MouseDelta.y != 0)) {
    camera.pan(to_vector(io.MouseDelta));
  }
  if (ImGui::IsItemHovered() && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left))
    camera.show_all();
  camera.resize(to_vector(size), state.status.shape);

  // Until the frame for this camera arrives, the last one is stretched into place.
  const ShownFrame& shown = state.shown;
  const Viewport& viewport = shown.view.viewport;
  if (viewport.width == 0) return;
  const auto on_screen = [&](double x, double y) {
    const glm::dvec2 point = origin + camera.to_canvas({viewport.left + x / viewport.zoom_x,
                                                        viewport.top + y / viewport.zoom_y});
    return ImVec2(static_cast<float>(point.x), static_cast<float>(point.y));
  };
  // ImTextureID is a pointer in ImGui 1.86 and a number in 1.92, and only a C cast suits both.
  const auto texture = (ImTextureID)shown.texture;  // NOLINT
  ImGui::GetWindowDrawList()->AddImage(texture, on_screen(0, 0),
                                       on_screen(viewport.width, viewport.height), {0, 0},
                                       {shown.extent.x, shown.extent.y});
}

}  // namespace limn
