// What only a volume's view has: dragging its cursor, orbiting it, and its part of the toolbar.
#pragma once

#include "apps/viewer/ui/state.h"

namespace limn {

// Both take a point of the canvas's picture. `moved` is in screen pixels.
void begin_volume_drag(UiState& state, glm::dvec2 point);
void follow_volume_drag(UiState& state, glm::dvec2 point, glm::dvec2 moved);

void draw_volume_controls(UiState& state);

// The cursor's voxel, for the status bar.
std::string cursor_text(const UiState& state);

}  // namespace limn
