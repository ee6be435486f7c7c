#include "ui/windowless.h"

#include <algorithm>

// ImGui 1.87 replaced the input fields with a queue of events.
#define HAS_INPUT_QUEUE (IMGUI_VERSION_NUM >= 18700)

namespace limn::test {

Windowless::Windowless(Setup setup) : setup_(std::move(setup)) {
  if (setup_.window == nullptr) ImGui::CreateContext();
  ImGuiIO& io = ImGui::GetIO();
  io.DisplaySize = {setup_.size.x, setup_.size.y};
#if IMGUI_VERSION_NUM >= 19200
  io.BackendFlags |= ImGuiBackendFlags_RendererHasTextures;
#endif
#if !HAS_INPUT_QUEUE
  io.KeyMap[ImGuiKey_Enter] = '\n';
  io.KeyMap[ImGuiKey_Space] = ' ';
#endif
  Application::Setup own{{{}, {"train.steps=30", "model.count=100"}}, folder.path()};
  if (!setup_.home.empty()) {
    own.recovery_folder = setup_.home;
    own.preferences_file = setup_.home / "viewer.json";
    own.presets_folder = setup_.home / "presets";
  }
  application_ = std::make_unique<Application>(setup_.window != nullptr ? *setup_.window : *this,
                                               open_device(setup_.device).device, own);
  application_->start("photo.png", photograph({60, 40, 3}));
  settle();
}

Windowless::~Windowless() {
  application_ = nullptr;
  if (setup_.window == nullptr) ImGui::DestroyContext();
}

ShownFrame Windowless::show(int slot, const Frame& frame) {
  if (slot == state().selected) pixels = frame.download().pixels;
  return {1, {1, 1}, frame.view, frame.commands};
}

void Windowless::frames(int count) {
  for (int frame = 0; frame < count; ++frame) {
    ImGui::GetIO().DeltaTime = 0.001F;
    if (setup_.draw) {
      setup_.draw(*application_);
      continue;
    }
    application_->prepare(1);
    ImGui::NewFrame();
    application_->draw();
    ImGui::Render();
  }
}

void Windowless::run_until(const std::function<bool()>& done) {
  const Stopwatch clock;
  for (frames(2); !done(); frames(1)) {
    if (clock.seconds() > 120) throw Error("the viewer never got there");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void Windowless::settle() {
  run_until([&] {
    return application_->settled() && !state().is_recording &&
           std::ranges::none_of(state().panes,
                                [](const Pane& pane) { return pane.status.training; });
  });
  frames(2);
}

glm::vec2 Windowless::point_on(const std::string& label, float along) const {
  const auto found = state().landmarks.find(label);
  if (found == state().landmarks.end()) throw Error("no control is labelled ", label);
  return found->second.min + (found->second.max - found->second.min) * glm::vec2(along, 0.5F);
}

void Windowless::move_to(glm::vec2 point) {
#if HAS_INPUT_QUEUE
  ImGui::GetIO().AddMousePosEvent(point.x, point.y);
#else
  ImGui::GetIO().MousePos = {point.x, point.y};
#endif
  frames(frames_for_input);
}

void Windowless::set_button(bool down, int button) {
#if HAS_INPUT_QUEUE
  ImGui::GetIO().AddMouseButtonEvent(button, down);
#else
  ImGui::GetIO().MouseDown[button] = down;
#endif
  frames(2 * frames_for_input - 1);
}

void Windowless::scroll(float notches) {
#if HAS_INPUT_QUEUE
  ImGui::GetIO().AddMouseWheelEvent(0, notches);
#else
  ImGui::GetIO().MouseWheel = notches;
#endif
  frames(frames_for_input);
}

void Windowless::hold_control(bool down) {
#if HAS_INPUT_QUEUE
  ImGui::GetIO().AddKeyEvent(ImGuiMod_Ctrl, down);
#else
  ImGui::GetIO().KeyCtrl = down;
#endif
  frames(frames_for_input);
}

void Windowless::press_enter() {
  for (const bool down : {true, false}) {
#if HAS_INPUT_QUEUE
    ImGui::GetIO().AddKeyEvent(ImGuiKey_Enter, down);
#else
    ImGui::GetIO().KeysDown[ImGui::GetIO().KeyMap[ImGuiKey_Enter]] = down;
#endif
    frames(frames_for_input);
  }
}

void Windowless::click(const std::string& label) { drag(point_on(label), point_on(label)); }

void Windowless::choose(const std::string& menu, const std::string& item) {
  click(menu);
  click(concat(menu, "/", item));
  settle();
}

void Windowless::enter(const std::string& label, const std::string& text) {
  click(label);
  type(text);
  press_enter();
  settle();
}

void Windowless::drag(glm::vec2 from, glm::vec2 to) {
  move_to(from);
  set_button(true);
  move_to(to);
  set_button(false);
}

void Windowless::press(char key, bool control) {
  application_->press({key, control});
  frames(2 * frames_for_input - 1);
}

void Windowless::type(const std::string& text) {
  for (const char letter : text) {
    ImGui::GetIO().AddInputCharacter(letter);
    press(letter);
  }
}

}  // namespace limn::test

// Fontconfig keeps some pointers as offsets, which LeakSanitizer cannot follow.
extern "C" const char* __lsan_default_suppressions() { return "leak:libfontconfig"; }  // NOLINT
