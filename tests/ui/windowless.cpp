#include "ui/windowless.h"

#include "core/stopwatch.h"
#include "ui/panels.h"

// ImGui 1.87 replaced the input fields with a queue of events.
#define HAS_INPUT_QUEUE (IMGUI_VERSION_NUM >= 18700)

namespace limn::test {

Windowless::Windowless(glm::vec2 size, const Path& recovery_folder) {
  ImGui::CreateContext();
  apply_theme();
  ImGuiIO& io = ImGui::GetIO();
  io.DisplaySize = {size.x, size.y};
#if IMGUI_VERSION_NUM >= 19200
  io.BackendFlags |= ImGuiBackendFlags_RendererHasTextures;
#else
  io.Fonts->Build();
#endif
#if !HAS_INPUT_QUEUE
  io.KeyMap[ImGuiKey_Enter] = '\n';
  io.KeyMap[ImGuiKey_Space] = ' ';
#endif
  const ConfigChanges short_fits{{}, {"train.steps=30", "model.count=100"}};
  application_ =
      std::make_unique<Application>(*this, open_device("cpu").device,
                                    Application::Setup{.changes = short_fits,
                                                       .output_folder = folder.path(),
                                                       .recovery_folder = recovery_folder});
  application_->start("photo.png", photograph({60, 40, 3}));
  settle();
}

Windowless::~Windowless() {
  application_ = nullptr;
  ImGui::DestroyContext();
}

ShownFrame Windowless::show(const Frame& frame) {
  pixels = frame.pixels.download();
  return {1, {1, 1}, frame.view};
}

void Windowless::frames(int count) {
  for (int frame = 0; frame < count; ++frame) {
    ImGui::GetIO().DeltaTime = 0.001F;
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
  run_until([&] { return application_->settled() && !status().training; });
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
  frames(2);
}

void Windowless::set_button(bool down) {
#if HAS_INPUT_QUEUE
  ImGui::GetIO().AddMouseButtonEvent(0, down);
#else
  ImGui::GetIO().MouseDown[0] = down;
#endif
  frames(3);
}

void Windowless::scroll(float notches) {
#if HAS_INPUT_QUEUE
  ImGui::GetIO().AddMouseWheelEvent(0, notches);
#else
  ImGui::GetIO().MouseWheel = notches;
#endif
  frames(2);
}

void Windowless::hold_control(bool down) {
#if HAS_INPUT_QUEUE
  ImGui::GetIO().AddKeyEvent(ImGuiMod_Ctrl, down);
#else
  ImGui::GetIO().KeyCtrl = down;
#endif
  frames(2);
}

void Windowless::press_enter() {
  for (const bool down : {true, false}) {
#if HAS_INPUT_QUEUE
    ImGui::GetIO().AddKeyEvent(ImGuiKey_Enter, down);
#else
    ImGui::GetIO().KeysDown['\n'] = down;
#endif
    frames(2);
  }
}

void Windowless::click(const std::string& label) { drag(point_on(label), point_on(label)); }

void Windowless::drag(glm::vec2 from, glm::vec2 to) {
  move_to(from);
  set_button(true);
  move_to(to);
  set_button(false);
}

void Windowless::press(char key, bool control) {
  application_->press({key, control});
  frames(3);
}

void Windowless::type(const std::string& text) {
  for (const char letter : text) {
    ImGui::GetIO().AddInputCharacter(letter);
    press(letter);
  }
}

}  // namespace limn::test
