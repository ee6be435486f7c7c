// The controls that the panels are made of.
#pragma once

#include <functional>

#include "ui/panels.h"

namespace limn {

// A slider spans the useful part of its setting's range; Ctrl+click types any value.
struct Slider {
  const char* label;
  std::string key;
  float least;
  float most;
  const char* format;
  enum { kLogarithmic, kLinear, kPowersOfTwo } scale = kLogarithmic;
  bool restarts = false;
  bool is_narrow = restarts;  // those stand two to a row, under the others
  int digits = 3;             // that a drag keeps
  float automatic = 0;        // what it shows while its setting is still automatic
};

void heading(const char* text);
void tooltip(const std::string& text);  // for the last control

// Whether it changed `value`.
bool draw_track(UiState& state, const Slider& slider, float& value);
// For those whose settings the config has. `more` may add cells to the table of narrow ones.
void draw_sliders(
    UiState& state, const std::vector<Slider>& sliders, const std::function<void()>& more = [] {});

// Buttons that fill a row, lit when their action is on.
void draw_buttons(UiState& state, std::initializer_list<std::pair<const char*, Action>> buttons);
void draw_checkbox(UiState& state, const char* label, Action action, const std::string& help);
// Whether it changed `current`, which is negative for none of them.
bool draw_choice(UiState& state, const std::string& name, const std::vector<std::string>& labels,
                 int& current);

}  // namespace limn
