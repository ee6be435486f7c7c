#include "apps/viewer/ui/volume_controls.h"

#include "apps/viewer/ui/widgets.h"

namespace limn {
namespace {

VolumeLayout layout_of(const RunStatus& status) {
  return VolumeLayout::of(status.domain(), status.placement);
}

void draw_fraction(UiState& state, const char* name, const char* format, float& value) {
  const std::string id = concat("##", name);
  ImGui::SetNextItemWidth(scaled(140));
  accept_decimal_comma(id);
  ImGui::SliderFloat(id.c_str(), &value, 0, 1, format, ImGuiSliderFlags_AlwaysClamp);
  value = clamp(value, 0, 1);
  mark(state, name);
}

void draw_style_controls(UiState& state) {
  VolumeView& view = state.view.volume;
  auto style = static_cast<int>(view.style);
  same_line_if_room_for(scaled(140));
  if (draw_choice(state, "volume style", {"Translucent", "Maximum", "Isosurface"}, style,
                  scaled(140)))
    view.style = static_cast<VolumeStyle>(style);
  tooltip(
      "How the fourth quarter draws the volume. Drag it to orbit, and drag a slice to move the "
      "other two.");
  if (view.style != VolumeStyle::kMaximum) {
    same_line_if_room_for(scaled(140));
    draw_fraction(state, "threshold", "Threshold %.2f", view.threshold);
    tooltip("What lies below this fraction of the window is clear.");
  }
}

void draw_surface_controls(UiState& state) {
  VolumeView& view = state.view.volume;
  const auto choose = [&](const char* name, const std::vector<std::string>& labels, bool& is_second,
                          const char* help) {
    int current = is_second ? 1 : 0;
    same_line_if_room_for(scaled(100));
    if (draw_choice(state, name, labels, current, scaled(100))) is_second = current == 1;
    tooltip(help);
  };
  choose("surface style", {"Shaded", "Normals"}, view.shows_normals,
         "How the surface is coloured. Drag the picture to orbit.");
  choose("up", {"z is up", "y is up"}, view.is_y_up, "The axis that the camera turns about.");
}

}  // namespace

// The left button moves the cursor or the camera, and the others pan.
void begin_volume_drag(UiState& state, glm::dvec2 point) {
  const glm::vec2 at = point / static_cast<double>(layout_of(state.status()).side);
  state.drag.kind = ImGui::IsMouseDown(ImGuiMouseButton_Left) ? Drag::kVolume : Drag::kPan;
  state.drag.cell =
      state.status().is_mesh ? VolumeLayout::kOutsideCell : VolumeLayout::cell_at(at.x, at.y);
}

void follow_volume_drag(UiState& state, glm::dvec2 point, glm::dvec2 moved) {
  if (state.status().slices == 0) return;
  VolumeView& view = state.view.volume;
  const int cell = state.drag.cell;
  if (cell == VolumeLayout::kOutsideCell) {
    const glm::vec2 turn = moved / static_cast<double>(scaled(100));  // in radians
    view.yaw = std::remainder(view.yaw - turn.x, 2 * kPi);
    view.pitch = clamp(view.pitch + turn.y, -kPi / 2, kPi / 2);
    return;
  }
  const VolumeLayout layout = layout_of(state.status());
  const glm::vec2 at = point / static_cast<double>(layout.side);
  const VolumeLayout::Place place = layout.place_in(cell, at.x, at.y);
  view.cursor[VolumeLayout::across_axis(cell)] = clamp(place.across, 0, 1);
  view.cursor[VolumeLayout::down_axis(cell)] = clamp(place.down, 0, 1);
}

void draw_volume_controls(UiState& state) {
  VolumeView& view = state.view.volume;
  const bool is_mesh = state.status().is_mesh;
  is_mesh ? draw_surface_controls(state) : draw_style_controls(state);
  int cut = view.cut + 1;
  same_line_if_room_for(scaled(110));
  if (draw_choice(state, "cut", {"No cut", "Cut at x", "Cut at y", "Cut at z"}, cut, scaled(110)))
    view.cut = cut - 1;
  tooltip(is_mesh ? "Cuts away the near part, and shows contours of the distance on the cut."
                  : "Removes the part between the camera and one of the slices.");
  if (!is_mesh || view.cut < 0) return;
  same_line_if_room_for(scaled(140));
  draw_fraction(state, "cut position", "Position %.2f", view.cursor[view.cut]);
  tooltip("Where the cut lies in the box.");
}

std::string cursor_text(const UiState& state) {
  const Domain volume = state.status().domain();
  std::vector<std::string> parts;
  for (int axis = 0; axis < 3; ++axis) {
    const auto side = static_cast<float>(volume.size[2 - axis]);
    const auto voxel = static_cast<int>(clamp(state.view.volume.cursor[axis] * side, 0, side - 1));
    parts.push_back(concat("xyz"[axis], " ", voxel));
  }
  return join(parts, ", ");
}

}  // namespace limn
