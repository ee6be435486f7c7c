#include "ui/application.h"

#include <algorithm>

#include "core/memory.h"
#include "io/image_files.h"
#include "train/exports.h"
#include "ui/panels.h"

namespace limn {

Application::Application(Screen& screen, std::unique_ptr<Device> device, Setup setup)
    : screen_(screen),
      setup_(std::move(setup)),
      run_(std::move(device), [&screen] { screen.wake(); }),
      files_([&screen] { screen.wake(); }),
      autosave_(setup_.recovery_folder, files_) {
  state_.device = run_.device().name();
  // Unlike the command line's other settings, its operator outlasts a change of model.
  constexpr std::string_view kOperatorKey = "operator=";
  for (const std::string& assignment : setup_.changes.assignments) {
    if (assignment.starts_with(kOperatorKey))
      chosen_operator_ = given_operator_ = assignment.substr(kOperatorKey.size());
  }
}

Application::~Application() {
  keep_unsaved_work(true);
  files_.finish();
  for (const Message& message : files_.take_messages()) setup_.on_message(message);
}

void Application::start(const std::string& name, Input input, bool is_sample) {
  const FitId id = hand_over(name, std::move(input), setup_.changes);
  if (is_sample) untouched_sample_ = id;
}

void Application::keep_unsaved_work(bool is_closing) {
  const RunStatus& status = is_closing ? run_.status() : state_.status;
  if (status.id != untouched_sample_) autosave_.update(run_, status, is_closing);
}

// Any thread may call it.
FitId Application::hand_over(const std::string& name, Input input, const ConfigChanges& changes) {
  std::vector<std::string> remarks;
  if (const auto* image = std::get_if<Image>(&input)) remarks = remarks_on(*image);
  if (std::holds_alternative<Packed>(input))
    remarks = {"a packed file has no target, so its own picture stands in"};
  for (const std::string& remark : remarks) files_.add([=] { return concat(name, ": ", remark); });
  return run_.open(name, std::move(input), changes);
}

void Application::open(const Path& path) {
  std::erase_if(state_.messages, [](const Message& message) { return message.is_error; });
  state_.loading = path.filename().string();
  keep_unsaved_work(true);
  files_.add([this, path, model = chosen_model_, spec = chosen_operator_] {
    // The run keeps the image, and its fit a copy.
    Input input = load_input(path, [](Shape shape) {
      require_host_memory("opening " + to_string(shape), 8 * static_cast<double>(shape.values()),
                          "use a smaller picture");
    });
    ConfigChanges changes;
    if (std::holds_alternative<Image>(input)) {
      // The command line's settings are for the model that it named.
      const bool still_apply = model.empty() || setup_.changes.applied_to({}).model().is(model);
      changes = still_apply ? setup_.changes : ConfigChanges{{}, {"model.otype=" + model}};
      // The window's settings for a clean image need not suit a measurement, which has floats.
      const bool is_measured = std::get<Image>(input).bit_depth == 32;
      if (!spec.empty())
        changes.assignments.push_back("operator=" + (is_measured && spec != given_operator_
                                                         ? spec.substr(0, spec.find(':'))
                                                         : spec));
    }
    hand_over(path.filename().string(), std::move(input), changes);
    return "";
  });
}

void Application::press(KeyPress key) {
  const std::optional<Action> action = action_for(key);
  const bool is_typing = ImGui::GetIO().WantTextInput || chooser_.is_browsing();
  if (action && applies(state_, *action) && (!is_typing || action == Action::kQuit))
    state_.actions.push_back(*action);
}

void Application::tell(Message message) {
  constexpr std::size_t kMostMessages = 4;
  setup_.on_message(message);
  message.posted = ImGui::GetTime();
  std::erase_if(state_.messages, [&](const Message& old) { return old.text == message.text; });
  if (state_.messages.size() == kMostMessages) state_.messages.erase(state_.messages.begin());
  state_.messages.push_back(std::move(message));
}

void Application::draw() {
  receive_news();
  draw_panels(state_);
  if (const std::optional<Path> choice = chooser_.update(state_)) open(*choice);
  for (const Action action : std::exchange(state_.actions, {})) perform(action);
  send_changes();
  keep_unsaved_work(false);
  settled_ = settled_ && files_.idle() && run_.status().settled && state_.shown.view == sent_view_;
}

double Application::idle_seconds() const {
  // Text fields blink, and the desktop's dialog is polled.
  double seconds = chooser_.waits_for_desktop() || ImGui::GetIO().WantTextInput ? 0.1 : 1e6;
  for (const Message& message : state_.messages) {
    if (!message.is_error)
      seconds = std::min(seconds, message.posted + Message::kSecondsShown - ImGui::GetTime());
  }
  return std::max(std::min(seconds, autosave_.idle_seconds()), 0.01);
}

void Application::receive_news() {
  const bool files_are_done = files_.idle();
  if (files_are_done) state_.loading.clear();
  const int fits_before = state_.status.fits_opened;
  state_.status = run_.status();
  settled_ = files_are_done && state_.status.settled;
  if (state_.status.fits_opened != fits_before) {
    state_.camera.show_all();
    state_.controls.paused = false;
    state_.look.level = 0;
    state_.exposure = 0;
    if (!links_of(state_.status.config.measurement()).empty()) state_.mode = ViewMode::kSideBySide;
  }
  if (state_.status.settled) state_.staging = sent_staging_ = state_.status.staging;
  state_.look.stretched = state_.status.has_own_units;
  if (const Frame* frame = run_.take_frame()) state_.shown = screen_.show(*frame);
  state_.recoverable = autosave_.offer();
  state_.interop = screen_.interop_state();
  for (Message& message : files_.take_messages()) tell(std::move(message));
  for (std::string& error : run_.take_errors()) tell({std::move(error), true});
}

void Application::send_changes() {
  if (!state_.settings.empty() || !state_.operator_spec.empty() || state_.controls.keep_training)
    untouched_sample_.reset();
  for (const auto& [key, value] : std::exchange(state_.settings, {})) run_.set(key, value);
  if (!state_.operator_spec.empty())
    run_.choose_operator(chosen_operator_ = std::exchange(state_.operator_spec, {}));
  if (state_.staging != sent_staging_) run_.stage(sent_staging_ = state_.staging);
  for (const Stroke& stroke : std::exchange(state_.strokes, {})) run_.paint_mask(stroke);
  if (state_.controls != sent_controls_) run_.control(sent_controls_ = state_.controls);
  const View view{state_.status.fits_opened > 0 ? state_.camera.viewport() : Viewport{},
                  state_.mode, state_.look, state_.exposure};
  if (view != sent_view_) run_.look(sent_view_ = view);
}

// Files are named after the fit, and numbered so that none is ever replaced.
template <typename Get, typename Write>
void Application::save(const std::string& suffix, Get get, Write write) {
  const Path wanted = setup_.output_folder / (Path(state_.status.name).stem().string() + suffix);
  files_.add([=] {
    const Path path = unused_path(std::filesystem::absolute(wanted));
    write(path, get());
    return "saved " + path.string();
  });
}

void Application::choose_model(const std::string& otype) {
  chosen_model_ = otype;
  run_.choose_model(otype);
}

void Application::perform(Action action) {
  // Asks now, so that a file holds the fit as it stood at the key press.
  const auto from_fit = [this](auto question) {
    return [answer = run_.ask(question).share()] { return answer.get(); };
  };
  const auto export_as = [&](const std::string& suffix) {
    save(suffix, from_fit([suffix](Trainer& trainer) { return exported(trainer, suffix); }),
         write_file);
  };
  RunControls& controls = state_.controls;
  switch (action) {
    case Action::kOpen: return chooser_.begin();
    case Action::kUndoOpen: keep_unsaved_work(true); return run_.undo_open();
    case Action::kRecover:
      keep_unsaved_work(true);
      return autosave_.recover([this](const std::string& name, Input input) {
        return hand_over(name, std::move(input), {});
      });
    case Action::kDiscardRecovery: return autosave_.discard();
    case Action::kSavePicture:
      return save(
          "-fit.png",
          from_fit([stretched = state_.look.stretched, stops = state_.exposure](Trainer& trainer) {
            return exposed(
                trainer.render(Viewport::whole(trainer.shape()), {.stretched = stretched}), stops);
          }),
          save_image);
    case Action::kExportValues:
      return save(
          state_.status.has_floats && !state_.status.has_own_units ? "-fit.exr" : "-fit.tif",
          from_fit([](Trainer& trainer) { return trainer.render(); }), save_image);
    case Action::kSaveWindow:
      return screen_.capture([this](const Image& image) {
        save(
            "-window.png", [image] { return image; }, save_image);
      });
    case Action::kSaveCheckpoint:
      return save("-fit.limn", from_fit([](Trainer& trainer) { return trainer.checkpoint(); }),
                  [this, status = state_.status](const Path& path, const Checkpoint& checkpoint) {
                    save_checkpoint(path, checkpoint);
                    autosave_.mark_saved(status);
                  });
    case Action::kExportNpz: return export_as("-fit.npz");
    case Action::kExportSafetensors: return export_as("-fit.safetensors");
    case Action::kExportSvg: return export_as("-fit.svg");
    case Action::kExportPly: return export_as("-fit.ply");
    case Action::kExportSplatsJson: return export_as("-splats.json");
    case Action::kExportPacked: return export_as("-fit.lmz");
    case Action::kExportConfig:
      return save("-fit.json", from_fit([](Trainer& trainer) {
                    return trainer.resolved_config().to_json(2) + "\n";
                  }),
                  write_file);
    case Action::kUseSplats: return choose_model("splats");
    case Action::kUseField: return choose_model("field");
    case Action::kUseTriangles: return choose_model("triangles");
    case Action::kUsePixels: return choose_model("pixels");
    case Action::kIsMeasured: state_.staging.is_measured = !state_.staging.is_measured; return;
    case Action::kPaintMask: state_.paints_mask = !state_.paints_mask; return;
    case Action::kShowAll: state_.mode = ViewMode::kSideBySide; return;
    case Action::kAnneal:
      state_.settings["model.sigma"] = is_checked(state_, action) ? state_.status.softness : 0;
      state_.sliders.erase("model.sigma");
      return;
    case Action::kQuit: wants_to_quit_ = true; return;
    case Action::kPause: controls.paused = !controls.paused; return;
    case Action::kStep:
      controls.paused = true;
      send_changes();
      return run_.step_once();
    case Action::kRestart: return run_.restart();
    case Action::kKeepTraining: controls.keep_training = !controls.keep_training; return;
    case Action::kSlowMotion:
      controls.speed_limit = controls.speed_limit > 0 ? 0 : state_.slow_motion_speed;
      return;
    case Action::kShowFit: state_.mode = ViewMode::kFit; return;
    case Action::kShowTarget: state_.mode = ViewMode::kTarget; return;
    case Action::kShowError: state_.mode = ViewMode::kError; return;
    case Action::kSoftEdges: state_.look.soft_edges = !state_.look.soft_edges; return;
    case Action::kZoomToFit: return state_.camera.show_all();
    case Action::kZoomToPixels: return state_.camera.zoom_to(1);
  }
}

}  // namespace limn
