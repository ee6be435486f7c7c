// The exchange of commands, statuses and frames between the window's thread and the runs.
#include "apps/viewer/ui/runs.h"

#include <imgui.h>

#include <algorithm>

#include "config/inverse_defaults.h"
#include "interactive/config_changes.h"
#include "train/memory_needs.h"

namespace limn {
namespace {

constexpr double kMinComparisonSeconds = 0.25;
constexpr double kMaxComparisonSeconds = 10;
// A command that takes longer than this is shown as "Working".
constexpr double kBusyAfterSeconds = 0.5;

// The time that each model gets in a comparison. It is as long as the run's own schedule takes,
// within limits that are fair to a slow model and bearable for the user.
double comparison_seconds(const RunStatus& status) {
  if (status.schedule.seconds > 0) return status.schedule.seconds;
  const double whole = status.latest.seconds * static_cast<double>(status.schedule.steps) /
                       static_cast<double>(std::max<std::int64_t>(status.latest.step, 1));
  return std::clamp(std::ceil(4 * whole) / 4, kMinComparisonSeconds, kMaxComparisonSeconds);
}

}  // namespace

Runs::Runs(Screen& screen, std::unique_ptr<Device> device, int threads)
    : screen_(screen), gauge_(open_device(device->id(), 1).device) {
  const auto scheduler = std::make_shared<FairScheduler>();
  const std::string id = device->id();
  for (Slot& slot : slots_) {
    slot.run = std::make_unique<Run>(
        device ? std::exchange(device, nullptr) : open_device(id, threads).device,
        [&screen] { screen.wake(); }, scheduler);
  }
}

std::optional<int> Runs::receive(UiState& state) {
  std::optional<int> opened_slot;
  for (int index = 0; index < kMaxRuns; ++index) {
    Slot& slot = slots_[index];
    Pane& pane = state.panes[index];
    pane.status = slot.run->status();
    if (pane.status.settled) slot.is_closing = slot.is_reserved = false;
    if (slot.is_closing) {
      pane.status.id = 0;
    } else if (std::exchange(slot.pictures_opened, pane.status.pictures_opened) !=
                   pane.status.pictures_opened &&
               pane.status.has_fit()) {
      opened_slot = index;
    }
    if (const Frame* frame = slot.run->take_frame()) pane.shown = screen_.show(index, *frame);
  }
  screen_.flush();
  if (next_selected_ && !slots_[*next_selected_].is_reserved)
    state.selected = *std::exchange(next_selected_, {});
  if (opened_slot) state.selected = *opened_slot;
  if (const std::vector<int> open = state.open_slots(); !state.status().has_fit() && !open.empty())
    state.selected = open.front();

  if (state.status().settled) since_settled_ = {};
  state.is_busy = since_settled_.seconds() > kBusyAfterSeconds;
  // The user's edits to the simulation stay on screen until the run has applied them. A file
  // that has just been opened brings its own.
  if (state.status().settled || opened_slot || state.selected != simulation_slot_)
    state.simulation = sent_simulation_ = state.status().staging;
  simulation_slot_ = state.selected;
  return opened_slot;
}

void Runs::send(UiState& state) {
  send_to_selected(state);
  const auto broadcast = [this]<typename T>(const T& wanted, T& sent, auto command) {
    if (wanted == std::exchange(sent, wanted)) return;
    for (Slot& slot : slots_) std::invoke(command, *slot.run, wanted);
  };
  broadcast(state.controls, sent_controls_, &Run::control);
  broadcast(state.view, sent_view_, &Run::look);
  broadcast(state.patch, sent_patch_, &Run::read_values);
}

// All the changes that are made during one press of a mouse button form one undo step.
void Runs::send_to_selected(UiState& state) {
  Run& run = at(state.selected);
  const bool simulation_changed = state.simulation != sent_simulation_;
  if ((simulation_changed || !state.settings.empty() || !state.run_commands.empty()) &&
      !std::exchange(is_in_gesture_, true))
    run.begin_gesture();
  is_in_gesture_ = is_in_gesture_ && ImGui::IsAnyMouseDown();
  for (const auto& [key, value] : std::exchange(state.settings, {})) run.set(key, value);
  for (const auto& command : std::exchange(state.run_commands, {})) command(run);
  if (simulation_changed) run.stage(sent_simulation_ = state.simulation);
}

bool Runs::settled(const UiState& state) const {
  for (int index = 0; index < kMaxRuns; ++index) {
    const Pane& pane = state.panes[index];
    const bool awaits_frame =
        pane.status.has_fit() && sent_view_.viewport.width > 0 && pane.shown.view != sent_view_;
    if (awaits_frame || !pane.status.settled || !slots_[index].run->status().settled) return false;
  }
  return true;
}

void Runs::add_copy(UiState& state, const std::optional<ComparisonSpec>& comparison) {
  for (int index = 0; index < kMaxRuns; ++index) {
    Slot& slot = slots_[index];
    if (state.panes[index].status.has_fit() || slot.is_reserved) continue;
    slot.is_reserved = true;
    slot.run->open_copy(at(state.selected).ask_for_copy(), comparison);
    if (!comparison) next_selected_ = index;
    state.preferences.layout.shows_dock = true;
    return;
  }
}

void Runs::clone(UiState& state) {
  const RunStatus& status = state.status();
  require_memory_for_all(*gauge_, "another run", {status.config}, {}, status.given_domain());
  add_copy(state, {});
}

void Runs::compare_models(UiState& state) {
  const RunStatus& status = state.status();
  const std::string own(status.config.model().component().otype);
  const double seconds = comparison_seconds(status);
  std::vector<std::string> others;
  for (const ModelKind& kind : model_kinds()) {
    // Few models fit what the first cannot, so all of those take part.
    const bool is_rare = !can_fit(model_kinds().front(), status.domain());
    if ((is_rare || kind.is_compared) && can_fit(kind, status.domain()) &&
        kind.settings.otype != own)
      others.emplace_back(kind.settings.otype);
  }
  std::vector<int> closing = state.open_slots();
  std::erase(closing, state.selected);

  // The selected run counts too, because its new fit is made before the old one goes.
  std::vector<Config> configs{status.config};
  const auto parameters = static_cast<std::int64_t>(
      footprint_of(model_settings_of(status.config), status.domain()).parameters);
  for (const std::string& otype : others)
    configs.push_back(with_budget(status.config, otype, status.given_domain(), parameters));
  std::vector<Config> freed;
  freed.reserve(closing.size());
  for (const int slot : closing) freed.push_back(state.panes[slot].status.config);
  require_memory_for_all(*gauge_, "comparing the models", configs, freed, status.given_domain());

  for (int index = 0; index < kMaxRuns; ++index) {
    if (index != state.selected) close(state, index);
  }
  for (const std::string& otype : others) add_copy(state, ComparisonSpec{otype, seconds});
  at(state.selected).open_copy(at(state.selected).ask_for_copy(), ComparisonSpec{own, seconds});
}

void Runs::close(UiState& state, int slot) {
  slots_[slot].is_closing = true;
  slots_[slot].is_reserved = false;
  state.panes[slot] = {};
  at(slot).close();
}

}  // namespace limn
