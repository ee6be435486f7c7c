// Plans the jobs of `limn fit`: where each input's results go, and how much of the work an earlier
// run has already done.
#pragma once

#include <set>

#include "apps/options/options.h"
#include "io/checkpoint_progress.h"
#include "limn/checkpoint.h"

namespace limn {

// One input, and the files for its results. An empty path means that the result is not wanted.
struct Job {
  Path input;
  Path output;  // a checkpoint, a packed file or an export
  Path picture;
  Path log;
  bool is_in_batch = false;  // whether -o names a folder
  Path error_map = {};

  [[nodiscard]] bool writes_page() const { return extension_of(output) == ".html"; }
  // Whether the output is a packed file, or a web page that holds one.
  [[nodiscard]] bool packs() const { return extension_of(output) == ".lmz" || writes_page(); }
  // Whether it is any other export.
  [[nodiscard]] bool exports() const {
    return !output.empty() && !packs() && extension_of(output) != ".limn";
  }
  // Whether the output is the same file as the input.
  [[nodiscard]] bool is_in_place() const;
};

// All the jobs of one command.
struct Plan {
  std::vector<Job> jobs;
  std::set<FileIdentity> files_read;  // the files that no result may replace
  std::uint32_t recipe = 0;           // the checksum of all but the input; see Recipe

  // Makes the plan, and the output folder if there is one. Throws before any work if two results
  // would share a name, or if one would replace a file that is read.
  static Plan of(const Options& options);
  // Throws UsageError if `output` is one of `files_read`.
  void require_unread(const Path& output) const;
};

bool is_folder(const Path& path);
// Whether the path is a folder of separate inputs. With --axes zyx, a folder is one volume.
bool is_batch_folder(const Options& options, const Path& path);
// Whether -o names a folder, which need not exist yet.
bool writes_to_folder(const Options& options);

// Adds a tag to a file's name, so that out.png becomes out-tag.png. Slashes in the tag become
// dashes.
Path tagged(Path path, std::string tag);

// A recipe is a checksum of all that decides a job's results: the input, the settings and the other
// files that are read. Saved fits carry theirs, so a repeated command can recognise its own work
// and skip or resume it. A checksum of 0 means that there is none, as when the input is a pipe.
struct Recipe {
  std::uint32_t whole = 0;
  // The checksum without the input. A job that trains a checkpoint in place changes its input, so
  // it recognises that by this one. It is 0 for any other job.
  std::uint32_t in_place = 0;

  static Recipe of(const Plan& plan, const Job& job);
  static Recipe of(const SavedProgress& progress);
  // Returns the checkpoint with this recipe stored in it.
  [[nodiscard]] Checkpoint marked(Checkpoint checkpoint) const;
};

// What an earlier run of the same command has left.
struct EarlierWork {
  std::optional<Input> finished = {};         // the job's output, if that is done
  std::optional<Checkpoint> checkpoint = {};  // the fit to resume, if there is one
  Path path = {};                             // the file that held that checkpoint
};

// Looks at whether the job's own output has this recipe. Only a batch's output counts as done, so a
// single finished fit is made again.
EarlierWork find_earlier_work(const Job& job, Recipe recipe);

}  // namespace limn
