#pragma once

#include <functional>

#include "ui/autosave.h"
#include "ui/file_chooser.h"

namespace limn {

// What the application needs of a window. Tests supply one with no window behind it.
class Screen {
 public:
  virtual ~Screen() = default;

  virtual ShownFrame show(const Frame& frame) = 0;
  [[nodiscard]] virtual std::string interop_state() const = 0;
  // Asks for another frame. Any thread may call it.
  virtual void wake() = 0;
  // Hands the window's pixels to `receive` once this frame is drawn.
  virtual void capture(std::function<void(Image)> receive) = 0;
};

// The viewer without its window: a function that draws one frame into the current ImGui context.
class Application {
 public:
  struct Setup {
    ConfigChanges changes;  // for every image that is opened
    Path output_folder;
    std::function<void(const Message&)> on_message = [](const Message& /*message*/) {};
    Path recovery_folder = {};  // empty for no recovery checkpoints
  };

  Application(Screen& screen, std::unique_ptr<Device> device, Setup setup);
  Application(const Application&) = delete;
  Application& operator=(const Application&) = delete;
  ~Application();  // finishes what is being saved

  // What the command line named. Its changes apply even to a checkpoint.
  void start(const std::string& name, Input input, bool is_sample = false);
  void open(const Path& path);
  void press(KeyPress key);
  void tell(Message message);

  void draw();

  // How long the window may sleep, unless something happens.
  [[nodiscard]] double idle_seconds() const;
  [[nodiscard]] bool wants_to_quit() const { return wants_to_quit_; }
  // Whether all that was asked has been done and is on show.
  [[nodiscard]] bool settled() const { return settled_; }
  [[nodiscard]] const UiState& state() const { return state_; }

 private:
  void keep_unsaved_work(bool is_closing);
  FitId hand_over(const std::string& name, Input input, const ConfigChanges& changes);
  void receive_news();
  void choose_model(const std::string& otype);
  void perform(Action action);
  void send_changes();
  template <typename Get, typename Write>
  void save(const std::string& suffix, Get get, Write write);

  Screen& screen_;
  Setup setup_;
  UiState state_;
  RunControls sent_controls_;
  std::string chosen_model_;     // in the window; empty until then
  std::string chosen_operator_;  // likewise
  std::string given_operator_;   // on the command line
  Staging sent_staging_;
  View sent_view_;
  bool wants_to_quit_ = false;
  bool settled_ = false;
  FileChooser chooser_;
  Run run_;
  FileWorker files_;  // its jobs use run_, so it ends first
  Autosave autosave_;
  std::optional<FitId> untouched_sample_;  // which is not worth keeping
};

}  // namespace limn
