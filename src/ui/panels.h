#pragma once

#include <imgui.h>

#include "ui/state.h"

namespace limn {

// Sets up the current ImGui context.
void apply_theme();

// The whole window: menus, picture, controls, status bar and messages.
void draw_panels(UiState& state);

// Its parts, each drawn into the current ImGui window.
void draw_canvas(UiState& state);
void draw_controls(UiState& state);
void draw_operator_controls(UiState& state);
void draw_curve(const RunStatus& status, ImVec2 size);

// Whether an action makes sense for the fit in hand.
bool applies(const UiState& state, Action action);
// Whether one that toggles or selects is on.
bool is_checked(const UiState& state, Action action);

// Records the last item in `state.landmarks`.
void mark(UiState& state, const std::string& label);

inline const ImVec4 kAccentColor{0.96F, 0.65F, 0.26F, 1};
inline const ImVec4 kErrorColor{1, 0.5F, 0.45F, 1};

}  // namespace limn
