// What the panels read and write. They know of no window, OpenGL or CUDA.
#pragma once

#include <cstdint>
#include <glm/vec2.hpp>
#include <map>
#include <string>
#include <vector>

#include "train/run.h"
#include "ui/actions.h"
#include "ui/camera.h"

namespace limn {

// A frame in a texture, which may be larger than it.
struct ShownFrame {
  std::uintptr_t texture = 0;
  glm::vec2 extent{0};  // of the frame, in texture coordinates
  View view;
};

struct Message {
  std::string text;
  bool is_error = false;
  double posted = 0;  // by ImGui's clock

  // An error stays until it is clicked or another file opens.
  static constexpr double kSecondsShown = 6;
};

struct Rectangle {
  glm::vec2 min;
  glm::vec2 max;
};

struct UiState {
  RunStatus status;
  RunControls controls;
  double slow_motion_speed = 60;
  std::map<std::string, float> sliders;  // by key; they lead the run while they are dragged
  ViewMode mode = ViewMode::kFit;
  Look look;
  float exposure = 0;  // in stops
  Staging staging;     // it leads the run
  bool paints_mask = false;
  float brush_radius = 12;  // on the screen
  Camera camera;
  ShownFrame shown;
  std::string device;
  std::string interop;
  std::string loading;      // a file's name
  std::string recoverable;  // the name of a fit that was left unsaved; empty for none
  std::vector<Message> messages;

  // What the user asked for in this frame.
  std::vector<Action> actions;
  std::map<std::string, double> settings;
  std::string operator_spec;
  std::vector<Stroke> strokes;

  // Where each control was drawn, by label, so that tests can point at it.
  std::map<std::string, Rectangle> landmarks;
};

}  // namespace limn
