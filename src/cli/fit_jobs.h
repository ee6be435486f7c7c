// Where the results of `limn fit` go, and what an earlier run has left of them.
#pragma once

#include "io/checkpoint.h"
#include "options/options.h"

namespace limn {

// One input, and where its results go. An empty path is not wanted.
struct Job {
  Path input;
  Path output;  // a checkpoint or a packed file
  Path picture;
  Path log;
  bool is_in_batch = false;

  [[nodiscard]] bool packs() const { return extension_of(output) == ".lmz"; }
};

// Throws now if a result cannot be written, or would replace a file that is read.
std::vector<Job> plan_jobs(const Options& options);

// out.png becomes out-tag.png.
Path tagged(Path path, const std::string& tag);

// A checksum of all that decides a job's results, which they carry. 0 if its input is a pipe.
std::uint32_t recipe_of(const Options& options, const Job& job);
Checkpoint with_recipe(Checkpoint checkpoint, std::uint32_t recipe);

struct EarlierWork {
  bool is_done = false;
  std::optional<Checkpoint> checkpoint = {};  // to go on from
  Path path = {};
};

// What the same recipe has made: a batch's own output, or a recovery checkpoint.
EarlierWork find_earlier_work(const Job& job, std::uint32_t recipe);

}  // namespace limn
