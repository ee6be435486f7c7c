#pragma once

#include <imgui.h>

#include "support/support.h"
#include "ui/application.h"

namespace limn::test {

// The viewer on the CPU, with a mouse and keys but no window.
class Windowless final : public Screen {
 public:
  explicit Windowless(glm::vec2 size = {1280, 800}, const Path& recovery_folder = {});
  ~Windowless() override;

  ShownFrame show(const Frame& frame) override;
  [[nodiscard]] std::string interop_state() const override { return "no window"; }
  void wake() override {}
  void capture(std::function<void(Image)> receive) override { receive(photograph({4, 3, 3})); }

  Application& application() { return *application_; }
  [[nodiscard]] const UiState& state() const { return application_->state(); }
  [[nodiscard]] const RunStatus& status() const { return state().status; }

  void frames(int count);
  void run_until(const std::function<bool()>& done);
  // Until all that was asked is done and training has stopped.
  void settle();

  // `along` runs from 0 at the control's left to 1 at its right.
  [[nodiscard]] glm::vec2 point_on(const std::string& label, float along = 0.5F) const;
  void move_to(glm::vec2 point);
  void set_button(bool down);
  void click(const std::string& label);
  void drag(glm::vec2 from, glm::vec2 to);
  void scroll(float notches);
  void press(char key, bool control = false);
  void hold_control(bool down);
  void type(const std::string& text);
  void press_enter();

  TemporaryFolder folder;  // where it saves
  std::vector<std::uint32_t> pixels;

 private:
  std::unique_ptr<Application> application_;
};

}  // namespace limn::test
