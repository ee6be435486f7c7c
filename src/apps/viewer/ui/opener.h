// Opens files in the viewer, and decides which settings a newly opened image gets.
#pragma once

#include <atomic>

#include "apps/viewer/ui/file_worker.h"

namespace limn {

// Reads files and hands them to a run. It has a thread of its own, so that a long save cannot hold
// up opening.
class Opener {
 public:
  // The first two come from the command line, and apply to every image. The thread calls
  // `on_progress` after each job.
  Opener(ConfigChanges changes, ImageReader image_reader, std::function<void()> on_progress);
  // Cancels the reads that are still queued.
  ~Opener() { ++latest_request_; }

  // Opens an input that has been read in `run`, with a message for each remark on it. Any thread
  // may call this.
  FitId open_in(Run& run, const Path& source, Input input, const ConfigChanges& changes,
                bool is_measured = false);
  // Opens images, saved fits or folders, and applies JSON configs. Of several files it opens the
  // first, and lists all of them for stepping through.
  void open(UiState& state, Run& run, const std::vector<Path>& paths);
  // Opens the next file of that list, or with -1 the previous one, and keeps the current settings.
  void step(UiState& state, Run& run, int direction);

  // These two remember the user's choices for images that are opened later.
  void keep_model(const std::string& otype) { chosen_model_ = otype; }
  void keep_operator(const std::string& spec) { chosen_operator_ = spec; }

  // Call this each frame. Returns whether all files have been read.
  bool update(UiState& state);
  std::vector<Message> take_messages() { return worker_.take_messages(); }

 private:
  // Returns a job that reads a file and opens it in `run`, unless a later request has replaced it
  // by then. An image gets the changes `for_image` and the operator `spec`. `suits_measurement`
  // says that the spec's settings also hold for a file that is a measurement, and `is_measured`
  // that the file is one, whatever its depth.
  std::function<void(const Path&)> reader(Run& run, ConfigChanges for_image, std::string spec,
                                          bool suits_measurement, bool is_measured = false);
  // The same, with the settings for a newly opened image.
  std::function<void(const Path&)> reader(Run& run);
  [[nodiscard]] ConfigChanges changes_for_image() const;

  ConfigChanges command_line_;
  ImageReader image_reader_;
  std::string command_line_operator_;
  std::string chosen_model_;  // as chosen in the window, or empty
  std::string chosen_operator_;
  std::atomic<int> latest_request_ = 0;  // counts requests, so that a job can tell that it is stale
  std::future<std::vector<Path>> listing_;  // the files among the paths that were last opened
  FileWorker worker_;
};

}  // namespace limn
