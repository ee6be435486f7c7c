#include "cli/fit_jobs.h"

#include <set>

#include "cli/output.h"
#include "io/binary.h"
#include "io/recovery.h"

namespace limn {
namespace {

constexpr const char* kRecipeKey = "recipe";

// A file that does not open is simply made again.
std::optional<Input> made_by(std::uint32_t recipe, const Path& path) {
  try {
    if (!holds_a_fit(path)) return {};
    Input input = load_input(path);
    auto* checkpoint = std::get_if<Checkpoint>(&input);
    const double theirs =
        checkpoint != nullptr ? checkpoint->progress[kRecipeKey] : std::get<Packed>(input).recipe;
    if (theirs == recipe) return input;
  } catch (const Error&) {
  }
  return {};
}

}  // namespace

Path tagged(Path path, const std::string& tag) {
  return path.replace_filename(concat(path.stem().string(), "-", tag, path.extension().string()));
}

std::vector<Job> plan_jobs(const Options& options) {
  const bool several = options.inputs.size() > 1;
  const Path& output = options.output;
  std::error_code failure;
  const bool to_folder = !output.empty() && (several || !output.has_filename() ||
                                             std::filesystem::is_directory(output, failure));
  const bool names_a_fit = extension_of(output) == ".limn" || extension_of(output) == ".lmz";
  if (!output.empty() && !to_folder && !names_a_fit) {
    throw UsageError("-o takes OUT.limn, OUT.lmz or a folder, not ", output.string(),
                     "; for a picture, use --render");
  }
  if (several && names_a_fit) throw UsageError("with several inputs, -o takes a folder");
  if (options.limits_size() && !to_folder && extension_of(output) != ".lmz") {
    throw UsageError("--bytes and --bpp size a packed file; add -o OUT.lmz");
  }
  if (!options.render.empty()) ImageFormat::of(options.render);
  if (to_folder && !std::filesystem::create_directories(output, failure) && failure) {
    throw Error("cannot make the folder ", output.string(), ": ", failure.message());
  }

  std::vector<Job> jobs;
  std::set<Path> taken;
  const std::vector<Path> read = files_read(options);
  for (const Path& input : options.inputs) {
    const std::string stem = input.stem().string();
    const auto own = [&](const Path& path) {
      return several && !path.empty() ? tagged(path, stem) : path;
    };
    const Job& job = jobs.emplace_back(Job{
        input, to_folder ? output / (stem + (options.limits_size() ? ".lmz" : ".limn")) : output,
        own(options.render), own(options.log), to_folder});
    for (const Path* path : {&job.output, &job.picture, &job.log}) {
      if (path->empty()) continue;
      if (!taken
               .insert(std::filesystem::weakly_canonical(std::filesystem::absolute(*path), failure))
               .second &&
          !failure) {
        throw UsageError("two results would go to ", path->string(), "; rename one");
      }
      require_writable(*path);
      if (!std::filesystem::exists(*path, failure)) continue;
      for (const Path& other : read) {
        // A checkpoint may be trained further in place.
        if (path != &job.output || other != input || job.packs()) check_output(*path, other);
      }
    }
  }
  return jobs;
}

std::uint32_t recipe_of(const Options& options, const Job& job) {
  std::uint32_t sum = checksum(concat(join(options.changes.assignments, "\n"), options.bytes, " ",
                                      options.bits_per_pixel, " ", options.target_psnr.value_or(0),
                                      " ", options.exposure, options.stretch));
  std::vector<Path> files = other_files_read(options);
  files.push_back(job.input);
  for (const Path& file : files) {
    if (read_start(file).empty()) return 0;
    sum = checksum_of_file(file, sum);
  }
  return sum | 1;
}

Checkpoint with_recipe(Checkpoint checkpoint, std::uint32_t recipe) {
  if (recipe != 0) checkpoint.progress[kRecipeKey] = recipe;
  return checkpoint;
}

EarlierWork find_earlier_work(const Job& job, std::uint32_t recipe) {
  if (recipe == 0) return {};
  const auto is_there = [](const Path& path) { return path.empty() || !read_start(path).empty(); };
  EarlierWork work;
  if (std::optional<Input> output = job.is_in_batch ? made_by(recipe, job.output) : std::nullopt) {
    if (auto* checkpoint = std::get_if<Checkpoint>(&*output))
      work = {false, std::move(*checkpoint), job.output};
    const bool is_finished =
        !work.checkpoint || work.checkpoint->progress["schedule_finished"] != 0;
    if (is_finished && is_there(job.picture) && is_there(job.log)) return {true};
  }
  for (const Path& path : Recovery::left_behind(Recovery::usual_root(), "fit")) {
    std::optional<Input> saved =
        path.stem() == job.input.stem() ? made_by(recipe, path) : std::nullopt;
    auto* checkpoint = saved ? std::get_if<Checkpoint>(&*saved) : nullptr;
    if (checkpoint != nullptr &&
        (!work.checkpoint || checkpoint->progress["steps"] > work.checkpoint->progress["steps"])) {
      work = {false, std::move(*checkpoint), path};
    }
  }
  return work;
}

}  // namespace limn
