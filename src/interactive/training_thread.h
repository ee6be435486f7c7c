// The thread that trains a Run's fit.
#pragma once

#include <thread>

#include "interactive/command_queue.h"
#include "interactive/fit_session.h"
#include "interactive/mailbox.h"
#include "interactive/pacer.h"
#include "interactive/pending_edits.h"

namespace limn {

// The thread behind a Run. Its loop applies the queued commands to a FitSession, trains for one
// batch, and publishes a frame and a status.
class TrainingThread {
 public:
  TrainingThread(std::unique_ptr<Device> device, std::function<void()> on_news,
                 std::shared_ptr<FairScheduler> scheduler);
  TrainingThread(const TrainingThread&) = delete;
  TrainingThread& operator=(const TrainingThread&) = delete;
  ~TrainingThread() { stop(); }

  // Applies the commands that are left, and ends the thread.
  void stop();

  // Any thread may call these.

  CommandQueue& queue() { return queue_; }
  PendingEdits& pending() { return pending_; }
  Mailbox<Frame>& frames() { return frames_; }
  [[nodiscard]] const Device& device() const { return *device_; }

  // Only commands may call these, because they run on this thread.

  FitSession& session() { return session_; }
  void apply_pending();
  void control(const RunControls& controls);
  void look(const View& view) { view_ = view; }
  void read_values(Patch patch) { patch_ = patch; }
  void train(std::int64_t max_steps);
  Bitmap paint_once(const View& view);

 private:
  void loop();
  void wait_for_work();
  bool wants_to_train();
  bool take_turn();
  void paint();
  void publish(bool paints);

  std::unique_ptr<Device> device_;  // first, so that it outlives every buffer
  std::function<void()> on_news_;
  std::shared_ptr<FairScheduler> scheduler_;
  CommandQueue queue_;
  PendingEdits pending_;
  Mailbox<Frame> frames_;

  FitSession session_;
  Painter painter_;
  Pacer pacer_;
  RunControls controls_;
  View view_;
  Patch patch_;
  std::int64_t commands_applied_ = 0;
  std::uint64_t measured_revision_ = 0;
  bool has_failed_ = false;  // a step threw, so training waits for the next command
  Pacer::Clock::time_point next_frame_;

  std::thread thread_;  // last, so that it starts once all else is ready
};

}  // namespace limn
