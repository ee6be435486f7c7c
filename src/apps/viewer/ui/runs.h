// Connects UiState to the training threads. A run is one fit on a thread of its own, and the viewer
// has a fixed number of slots for them, lettered from A.
#pragma once

#include "apps/viewer/ui/screen.h"
#include "core/stopwatch.h"

namespace limn {

// The runs behind the panes, which share one device and get equal time on it. Each slot keeps its
// run for good, so that the window never waits for a thread to start or end.
class Runs {
 public:
  // The first run takes `device`. The others open the same one again, with `threads` threads on the
  // CPU.
  Runs(Screen& screen, std::unique_ptr<Device> device, int threads);

  Run& at(int slot) { return *slots_[slot].run; }

  // Copies each run's status and latest frame into its pane. Returns the slot that has just opened
  // another picture, if there is one.
  std::optional<int> receive(UiState& state);
  // Sends the runs whatever the user has changed in `state`.
  void send(UiState& state);
  // Whether every run has done all that it was sent, and shows it.
  [[nodiscard]] bool settled(const UiState& state) const;

  // Copies the selected run into a free slot, if there is one, and selects the copy. This and
  // compare_models() throw Error, and change nothing, if the memory would not suffice.
  void clone(UiState& state);
  // Closes the other runs. Then it fits the picture afresh with the selected model and with each
  // that takes part in comparisons, all with as many parameters and as much time.
  void compare_models(UiState& state);
  void close(UiState& state, int slot);

 private:
  struct Slot {
    std::unique_ptr<Run> run;
    // A run applies commands later, so these two last until it has caught up.
    bool is_closing = false;   // whether it has been told to close
    bool is_reserved = false;  // whether a copy is on its way to this slot
    int pictures_opened = 0;   // as last seen in its status
  };

  void send_to_selected(UiState& state);
  // With `comparison`, the copy starts afresh with that model.
  void add_copy(UiState& state, const std::optional<ComparisonSpec>& comparison);

  Screen& screen_;
  std::unique_ptr<Device> gauge_;  // tells this thread the free memory
  std::array<Slot, kMaxRuns> slots_;
  std::optional<int> next_selected_;  // a clone that will be selected once it is open
  int simulation_slot_ = 0;           // the slot that UiState::simulation was read from
  // These hold what was last sent, so that only changes are sent.
  SimulationOptions sent_simulation_;
  RunControls sent_controls_;
  View sent_view_;
  Patch sent_patch_;
  bool is_in_gesture_ = false;  // whether the current undo step is still open
  Stopwatch since_settled_;
};

}  // namespace limn
