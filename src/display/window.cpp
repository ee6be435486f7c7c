#include "display/window.h"

#include <glad/gl.h>

#include <GLFW/glfw3.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_opengl3.h>

#include <cstring>
#include <thread>

#include "ui/panels.h"

namespace limn {
namespace {

// ImGui takes a few frames to act on an event and lay out the result.
constexpr int kFramesAfterEvent = 4;

std::string glfw_failure() {
  const char* description = nullptr;
  glfwGetError(&description);
  return description != nullptr ? description : "no reason given";
}

// By the keyboard's layout for letters, and by position for digits, which some layouts shift.
char key_character(int key, int scancode) {
  if (key == GLFW_KEY_SPACE || (key >= GLFW_KEY_0 && key <= GLFW_KEY_9))
    return static_cast<char>(key);
  const char* name = glfwGetKeyName(key, scancode);
  if (name != nullptr && std::strlen(name) == 1) return name[0];
  return key >= GLFW_KEY_A && key <= GLFW_KEY_Z ? static_cast<char>(key - GLFW_KEY_A + 'a') : '\0';
}

Image read_back(glm::ivec2 size) {
  Image image{{size.x, size.y, 3}, 8, {}};
  std::vector<float> upside_down(image.shape.values());
  glReadPixels(0, 0, size.x, size.y, GL_RGB, GL_FLOAT, upside_down.data());
  for (int y = size.y; y > 0; --y) {
    image.values.insert(image.values.end(), upside_down.begin() + image.shape.index(0, y - 1),
                        upside_down.begin() + image.shape.index(0, y));
  }
  return image;
}

}  // namespace

Window::Glfw::Glfw() {
  if (glfwInit() == GLFW_FALSE) {
    throw Error("cannot open the display (", glfw_failure(), "); check DISPLAY, or use `limn fit`");
  }
}

Window::Glfw::~Glfw() { glfwTerminate(); }

Window::Window(const Device& device, const Setup& setup) {
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_DEPTH_BITS, 0);
  glfwWindowHint(GLFW_STENCIL_BITS, 0);
  glfwWindowHint(GLFW_VISIBLE, setup.visible ? GLFW_TRUE : GLFW_FALSE);
  glfwWindowHintString(GLFW_X11_CLASS_NAME, "limn");
  window_ = glfwCreateWindow(setup.size.x, setup.size.y, "limn", nullptr, nullptr);
  if (window_ != nullptr) glfwMakeContextCurrent(window_);
  if (window_ == nullptr || gladLoadGL(glfwGetProcAddress) == 0) {
    throw Error("cannot get an OpenGL 3.3 window (", glfw_failure(),
                "); install the GPU's driver or Mesa (libgl1-mesa-dri), or use `limn fit`");
  }
  glfwSwapInterval(1);
  // Virtual and remote displays do not wait for a refresh, so frames are paced here too.
  GLFWmonitor* monitor = glfwGetPrimaryMonitor();
  const GLFWvidmode* mode = monitor != nullptr ? glfwGetVideoMode(monitor) : nullptr;
  frame_period_ = Clock::duration(std::chrono::seconds(1)) /
                  std::max(mode != nullptr ? mode->refreshRate : 0, 60);
  texture_ = std::make_unique<FrameTexture>(device, setup.wants_interop);

  listen();  // first, because ImGui passes events on to the callbacks that it finds
  ImGui::CreateContext();
  apply_theme();
  ImGui_ImplGlfw_InitForOpenGL(window_, true);
  ImGui_ImplOpenGL3_Init("#version 330");
}

Window::~Window() {
  ImGui_ImplOpenGL3_Shutdown();
  ImGui_ImplGlfw_Shutdown();
  ImGui::DestroyContext();
}

void Window::listen() {
  static constexpr auto self = [](GLFWwindow* window) {
    return static_cast<Window*>(glfwGetWindowUserPointer(window));
  };
  glfwSetWindowUserPointer(window_, this);
  static constexpr auto stir = [](GLFWwindow* window, auto... /*details*/) {
    self(window)->frames_owed_ = kFramesAfterEvent;
  };
  glfwSetCharCallback(window_, stir);
  glfwSetCursorEnterCallback(window_, stir);
  glfwSetCursorPosCallback(window_, stir);
  glfwSetFramebufferSizeCallback(window_, stir);
  glfwSetMouseButtonCallback(window_, stir);
  glfwSetScrollCallback(window_, stir);
  glfwSetKeyCallback(
      window_, [](GLFWwindow* window, int key, int scancode, int action, int modifiers) {
        stir(window);
        const KeyPress press{key_character(key, scancode), (modifiers & GLFW_MOD_CONTROL) != 0};
        const bool repeats = action == GLFW_REPEAT && action_for(press) == Action::kStep;
        if (action == GLFW_PRESS || repeats) self(window)->keys_.push_back(press);
      });
  glfwSetDropCallback(window_, [](GLFWwindow* window, int count, const char** paths) {
    self(window)->dropped_.assign(paths, paths + count);
  });
}

void Window::wake() {
  frames_owed_ = kFramesAfterEvent;
  glfwPostEmptyEvent();
}

glm::ivec2 Window::pixels() const {
  glm::ivec2 size;
  glfwGetFramebufferSize(window_, &size.x, &size.y);
  return size;
}

ShownFrame Window::show(const Frame& frame) {
  ++frames_shown_;
  return texture_->show(frame, pixels());
}

std::string Window::opengl() {
  return concat(glGetString(GL_RENDERER), ", ", glGetString(GL_VERSION));
}

void Window::wait_for_events(const Application& application) {
  if (frames_owed_ <= 0) glfwWaitEventsTimeout(application.idle_seconds());
  --frames_owed_;
  std::this_thread::sleep_until(next_frame_);
  next_frame_ = std::max(next_frame_ + frame_period_, Clock::now());
  glfwPollEvents();
}

bool Window::run_frame(Application& application) {
  wait_for_events(application);
  ImGui_ImplOpenGL3_NewFrame();
  ImGui_ImplGlfw_NewFrame();
  ImGui::NewFrame();
  for (const KeyPress key : std::exchange(keys_, {})) application.press(key);
  if (!dropped_.empty()) application.open(dropped_.front());
  if (dropped_.size() > 1)
    application.tell({"opened the first of the dropped files; `limn fit` takes several"});
  dropped_.clear();
  application.draw();
  ImGui::Render();

  const glm::ivec2 size = pixels();
  glViewport(0, 0, size.x, size.y);
  glClear(GL_COLOR_BUFFER_BIT);
  ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
  if (on_capture_) std::exchange(on_capture_, nullptr)(read_back(size));
  glfwSwapBuffers(window_);

  const RunStatus& status = application.state().status;
  const std::string title = status.fits_opened == 0 ? "limn" : concat(status.name, " - limn");
  if (title != title_) glfwSetWindowTitle(window_, (title_ = title).c_str());
  return glfwWindowShouldClose(window_) == GLFW_FALSE && !application.wants_to_quit();
}

}  // namespace limn
