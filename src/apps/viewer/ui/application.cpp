// The work of each frame, and the actions that need more than UiState.
#include "apps/viewer/ui/application.h"

#include <algorithm>

#include "apps/viewer/ui/panels.h"
#include "apps/viewer/ui/reports.h"
#include "losses/loss_terms.h"

namespace limn {
namespace {

bool trains_for_ssim(const RunStatus& status) {
  return !LossTerms::of(status.config.loss()).structural.empty();
}

}  // namespace

Application::Application(Screen& screen, std::unique_ptr<Device> device, Setup setup)
    : screen_(screen),
      setup_(std::move(setup)),
      saved_preferences_(Preferences::load(setup_.preferences_file)),
      runs_(screen, std::move(device), setup_.threads),
      opener_(setup_.changes, setup_.reader, [&screen] { screen.wake(); }),
      files_([&screen] { screen.wake(); }),
      autosave_(setup_.recovery_folder, files_),
      saver_(setup_.output_folder, runs_, screen, files_, autosave_) {
  std::error_code ignored;
  state_.save.set_folder(std::filesystem::weakly_canonical(
      setup_.output_folder.empty() ? Path(".") : setup_.output_folder, ignored));
  state_.device = selected_run().device().name();
  state_.preferences = saved_preferences_;
  state_.presets = list_presets(setup_.presets_folder);
}

Application::~Application() {
  saver_.finish();
  keep_unsaved_work(true);
  save_preferences();
  files_.finish();
  for (const Message& message : files_.take_messages()) setup_.on_message(message);
}

void Application::start(const Path& source, Input input, std::vector<Path> files) {
  const FitId id = opener_.open_in(selected_run(), source, std::move(input), setup_.changes);
  if (source == kSampleName) untouched_sample_ = id;
  state_.files = std::move(files);
}

void Application::open(const std::vector<Path>& paths) {
  state_.to_open.insert(state_.to_open.end(), paths.begin(), paths.end());
}

void Application::press(KeyPress key) {
  if (key.key == KeyPress::kEscape && close_menu()) return;
  const std::optional<Action> action = action_for(key);
  const bool is_typing = ImGui::GetIO().WantTextInput || chooser_.is_browsing();
  // A letter that misses a dialog's field must not restart the fit.
  const bool is_asking = state_.dialog != Dialog::kNone && state_.dialog != Dialog::kKeys;
  if (action == Action::kQuit ||
      (action && !is_typing && (!is_asking || action == Action::kDismiss)))
    state_.actions.push_back(*action);
}

void Application::post_message(Message message) {
  constexpr std::size_t kMaxMessages = 4;
  setup_.on_message(message);
  message.posted = ImGui::GetTime();
  state_.request_glyphs(message.text);
  std::erase_if(state_.messages, [&](const Message& old) { return old.text == message.text; });
  if (state_.messages.size() == kMaxMessages) state_.messages.erase(state_.messages.begin());
  state_.messages.push_back(std::move(message));
}

bool Application::prepare(float desktop_scale) {
  return theme_.update(desktop_scale * state_.preferences.layout.text_scale, state_.glyphs);
}

void Application::draw() {
  try {
    poll_workers();
  } catch (const Error& failure) {
    // The window outlives a failed GPU, so that it can say what happened.
    post_message({failure.what(), true});
  }
  draw_panels(state_);
  if (const std::optional<Path> choice = chooser_.update(state_))
    chooser_.wants_folder() ? state_.save.set_folder(*choice) : open({*choice});
  const bool was_asked = !state_.actions.empty() || !state_.to_open.empty() ||
                         !state_.chosen_model.empty() || !state_.exports.empty();
  try {
    if (const std::string otype = std::exchange(state_.chosen_model, {});
        !otype.empty() && state_.status().has_fit())
      choose_model(otype);
    for (const Exporter* exporter : std::exchange(state_.exports, {}))
      saver_.export_fit(state_, *exporter);
    for (const Action action : std::exchange(state_.actions, {})) {
      if (applies(state_, action)) perform(action);
    }
    if (!state_.to_open.empty()) {
      keep_unsaved_work(true);
      opener_.open(state_, selected_run(), std::exchange(state_.to_open, {}));
    }
  } catch (const std::exception& failure) {
    post_message({explain(failure), true});
  }
  send_changes();
  state_.selected = std::exchange(state_.clicked, {}).value_or(state_.selected);
  keep_unsaved_work(false);
  if (state_.preferences.recent != saved_preferences_.recent) save_preferences();
  settled_ = settled_ && !was_asked && files_.idle() && runs_.settled(state_);
}

double Application::idle_seconds() const {
  constexpr double kMinSleepSeconds = 0.01;
  constexpr double kPollSeconds = 0.1;
  constexpr double kMaxSleepSeconds = 1e6;
  // Three things need frames without any event: a text field's cursor blinks, the desktop's file
  // dialog is polled, and a long command shows "Working".
  const bool polls =
      chooser_.waits_for_desktop() || ImGui::GetIO().WantTextInput || !state_.status().settled;
  double seconds = polls ? kPollSeconds : kMaxSleepSeconds;
  for (const Message& message : state_.messages) {
    if (!message.is_error)
      seconds = std::min(seconds, message.posted + Message::kSecondsShown - ImGui::GetTime());
  }
  return std::max(std::min(seconds, autosave_.idle_seconds()), kMinSleepSeconds);
}

void Application::keep_unsaved_work(bool is_closing) {
  for (int slot = 0; slot < kMaxRuns; ++slot) {
    if (!state_.panes[slot].status.has_fit() && slot != state_.selected) continue;
    const RunStatus& status = is_closing ? runs_.at(slot).status() : state_.panes[slot].status;
    if (status.has_fit() && status.id != untouched_sample_)
      autosave_.update(runs_.at(slot), status, is_closing);
  }
}

void Application::poll_workers() {
  settled_ = opener_.update(state_) && files_.idle();
  if (const std::optional<int> opened_slot = runs_.receive(state_)) on_picture_opened(*opened_slot);
  state_.is_recording = saver_.update();
  state_.recoverable = autosave_.offers();
  state_.interop = screen_.interop_state();
  for (Message& message : opener_.take_messages()) post_message(std::move(message));
  for (Message& message : files_.take_messages()) post_message(std::move(message));
  for (int slot = 0; slot < kMaxRuns; ++slot) {
    const std::string label =
        state_.open_slots().size() > 1 ? concat("run ", letter_of(slot), ": ") : "";
    for (const std::string& error : runs_.at(slot).take_errors())
      post_message({label + error, true});
    for (const std::string& note : runs_.at(slot).take_notes()) post_message({label + note});
  }
}

// A new picture ends any comparison, and resets the view so that the whole picture shows.
void Application::on_picture_opened(int slot) {
  keep_unsaved_work(true);
  for (int other = 0; other < kMaxRuns; ++other) {
    if (other != slot) runs_.close(state_, other);
  }
  const RunStatus& status = state_.status();
  if (status.source.is_absolute()) state_.preferences.remember(status.source);
  state_.camera.show_all();
  state_.controls.paused = false;
  state_.view.look.level = 0;
  state_.view.exposure = 0;
  state_.view.window = {};
  state_.view.volume = {};
  // A volume's view has four parts already.
  if (status.slices > 0) {
    state_.view.mode = ViewMode::kFit;
  } else if (!links_of(status.config.operator_settings()).empty()) {
    state_.view.mode = ViewMode::kSideBySide;
  }
}

// Turns off whatever the selected run does not support, and sends this frame's changes to the runs.
void Application::send_changes() {
  if (const std::string spec = std::exchange(state_.operator_spec, {}); !spec.empty()) {
    opener_.keep_operator(spec);
    state_.run_commands.emplace_back([spec](Run& run) { run.choose_operator(spec); });
  }
  if (state_.status().can_undo || state_.status().has_weights || state_.controls.keep_training)
    untouched_sample_.reset();
  if (!applies(state_, state_.brush == Brush::kMask ? Action::kPaintMask : Action::kPaintDetail))
    state_.brush = Brush::kNone;

  View& view = state_.view;
  if (view.channel >= state_.status().shape.channels) view.channel = -1;
  if (std::ranges::count(state_.overlays(), view.overlay, &OverlayHint::overlay) == 0)
    view.overlay = Overlay::kNone;
  view.look.stretched = state_.status().has_own_units || has_window(state_.status());
  if (has_window(state_.status())) {
    view.exposure = 0;
  } else {
    view.window = {};
  }
  // A softness that the user sets shows in the picture, until annealing takes over again.
  const std::string softness_key(model_kind_of(state_.status().config.model()).softness_key);
  if (const auto set = state_.settings.find(softness_key); set != state_.settings.end())
    view.look.soft_edges = set->second > 0;
  view.shows_weights = state_.brush == Brush::kDetail;
  state_.controls.wants_ssim =
      state_.status().slices == 0 &&
      (state_.preferences.layout.shows_dock || trains_for_ssim(state_.status()));
  runs_.send(state_);
}

void Application::save_preferences() {
  if (setup_.preferences_file.empty() || state_.preferences == saved_preferences_) return;
  files_.add(
      [preferences = saved_preferences_ = state_.preferences, file = setup_.preferences_file] {
        preferences.save(file);
        return "";
      });
}

void Application::choose_model(const std::string& otype) {
  opener_.keep_model(otype);
  state_.run_commands.emplace_back([otype](Run& run) { run.choose_model(otype); });
}

void Application::copy_command() {
  const std::string command = command_for(state_.status(), setup_.reader);
  const std::string caveat = caveat_of_command(state_.status());
  ImGui::SetClipboardText(command.c_str());
  post_message({concat("copied: ", command, caveat.empty() ? "" : "\n", caveat)});
}

void Application::save_as_preset() {
  const Config config = ConfigChanges{{}, chosen_settings(state_.status())}.applied_to({});
  const Path file = save_preset(setup_.presets_folder, trimmed(state_.preset_name.data()),
                                config.to_json(2) + "\n");
  state_.presets = list_presets(setup_.presets_folder);
  post_message({"saved " + file.string()});
}

void Application::perform(Action action) {
  using enum Action;
  if (action == kRecordWebp || action == kRecordFrames) {
    keep_unsaved_work(true);
    state_.controls.paused = false;
  }
  if (perform_on(state_, action) || saver_.perform(state_, action)) return;
  const auto each_run = [this](void (Run::*command)()) {
    send_changes();
    for (const int slot : state_.open_slots()) (runs_.at(slot).*command)();
  };
  switch (action) {
    case kOpen: return chooser_.begin(state_.preferences.folder);
    case kBrowseForFolder: return chooser_.begin(with_home(state_.save.folder.data()), true);
    case kUndo: keep_unsaved_work(!state_.status().can_undo); return selected_run().undo();
    case kUndoOpen: keep_unsaved_work(true); return selected_run().undo_open();
    case kNextFile:
    case kPreviousFile:
      keep_unsaved_work(true);
      return opener_.step(state_, selected_run(), action == kNextFile ? 1 : -1);
    case kRecover:
      keep_unsaved_work(true);
      return autosave_.recover([this, &run = selected_run()](const std::string& name, Input input) {
        return opener_.open_in(run, name, std::move(input), {});
      });
    case kDiscardRecovery: return autosave_.discard(1);
    case kDiscardAllRecovery: return autosave_.discard(state_.recoverable.size());
    case kCopyCommand: return copy_command();
    case kSavePreset: return save_as_preset();
    case kStep: state_.controls.paused = true; return each_run(&Run::step_once);
    case kRestart: keep_unsaved_work(true); return each_run(&Run::restart);
    case kCompareModels: keep_unsaved_work(true); return runs_.compare_models(state_);
    case kClone: return runs_.clone(state_);
    case kCloseRun:
      keep_unsaved_work(true);
      runs_.close(state_, state_.selected);
      state_.selected = state_.open_slots().back();
      return;
    case kQuit: wants_to_quit_ = true; return;
    default: return;
  }
}

}  // namespace limn
