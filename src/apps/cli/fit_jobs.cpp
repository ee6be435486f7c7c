// Names the results of `limn fit`, and finds what an earlier run has left of them.
#include "apps/cli/fit_jobs.h"

#include "apps/cli/output.h"
#include "config/config_text.h"
#include "core/memory.h"
#include "io/binary.h"
#include "io/file_writing.h"
#include "limn/exports.h"
#include "limn/mesh.h"

namespace limn {
namespace {

// Loads the saved fit at `path` if it carries this recipe. A file that does not open counts as
// absent, so that it is simply made again.
std::optional<Input> load_if_made_by(Recipe recipe, const Path& path) {
  try {
    if (!holds_a_fit(path)) return {};
    const auto matches = [&](Recipe theirs) {
      return recipe.in_place != 0 ? theirs.in_place == recipe.in_place
                                  : theirs.whole == recipe.whole;
    };
    // Another fit's checkpoint may be far larger than this fit, so only its header is read.
    const SavedProgress progress = read_progress(path);
    if (!progress.empty() && !matches(Recipe::of(progress))) return {};
    Input input = load_input(path);
    const auto* packed = std::get_if<Packed>(&input);
    if (matches(packed != nullptr ? Recipe{packed->recipe} : Recipe::of(progress))) return input;
  } catch (const Error&) {
  }
  return {};
}

bool has_several_inputs(const Options& options) {
  return options.inputs.size() > 1 || is_batch_folder(options, options.inputs.front());
}

struct NamedInput {
  Path path;
  // The results' name, relative to the output folder and with no extension.
  Path name;
};

// Expands folders into their images, and names the results of each. Files that differ only in their
// extensions keep those in their names, as in a.png.limn.
std::vector<NamedInput> named_inputs(const Options& options) {
  std::vector<NamedInput> inputs;
  for (const Path& given : options.inputs) {
    if (!is_batch_folder(options, given)) {
      inputs.push_back({given, (given.has_filename() ? given : given.parent_path()).filename()});
      continue;
    }
    const FolderListing listing = FolderListing::of(given, options.output);
    for (const std::string& remark : listing.remarks()) options.note(remark);
    for (const Path& image : listing.images)
      inputs.push_back({image, image.lexically_relative(given)});
  }
  std::map<Path, std::set<Path>> names_by_stem;
  const auto bare = [](Path name) { return name.replace_extension(); };
  for (const NamedInput& input : inputs) names_by_stem[bare(input.name)].insert(input.name);
  for (NamedInput& input : inputs) {
    if (names_by_stem[bare(input.name)].size() == 1) input.name = bare(input.name);
  }
  return inputs;
}

void check_output_names(const Options& options, bool several, bool to_folder) {
  const Path& output = options.output;
  const bool names_a_fit = extension_of(output) == ".limn" || extension_of(output) == ".lmz";
  if (!output.empty() && !to_folder && !names_a_fit && !is_named_as_an_export(output) &&
      !is_mesh_path(output)) {
    throw UsageError("-o takes OUT.limn, OUT.lmz, an export or a folder, not ", output.string(),
                     "; end a new folder's name in /, and for a picture, use --render");
  }
  if (several && names_a_fit) throw UsageError("with several inputs, -o takes a folder");
  if (options.limits_size() && !to_folder && extension_of(output) != ".lmz" &&
      extension_of(output) != ".html") {
    throw UsageError("--bytes and --bpp size a packed file; add -o OUT.lmz or -o OUT.html");
  }
  for (const Path& picture : {options.render, options.error_map}) {
    if (!picture.empty()) ImageFormat::of(picture);
  }
}

// Whether a file can be read twice, and is not one that reading would refuse at once for its size.
bool is_worth_a_checksum(const Path& path) {
  std::error_code failure;
  const auto size = static_cast<double>(std::filesystem::file_size(path, failure));
  try {
    require_host_memory("reading it", size, "");
  } catch (const Error&) {
    return false;
  }
  return !failure && size <= kMaxFileBytes && !read_start(path).empty();
}

// The checksum of the flags, and of the files other than the inputs. It is 0 if one of those cannot
// be read twice. Otherwise its lowest bit is set, so that it is never 0 by chance.
std::uint32_t recipe_of_settings(const Options& options) {
  std::uint32_t sum = checksum(concat(
      join(options.changes.assignments, "\n"), options.bytes, " ", options.bits_per_pixel, " ",
      options.target_psnr.value_or(0), " ", options.exposure, options.stretch, options.axes,
      options.layer, options.parameters > 0 ? concat(" ", options.parameters) : ""));
  for (const Path& file : other_files_read(options)) {
    if (!is_worth_a_checksum(file)) return 0;
    sum = checksum_of_file(file, sum);
  }
  // A config with a parent depends on further files. Other configs keep the recipe that they had.
  if (const Path& file = options.changes.file; !file.empty()) {
    if (const std::string merged = read_config_file(file); merged != read_file(file))
      sum = checksum(merged, sum);
  }
  return sum | 1;
}

}  // namespace

bool Job::is_in_place() const {
  return identity_of(input) && identity_of(input) == identity_of(output);
}

bool is_folder(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

bool is_batch_folder(const Options& options, const Path& path) {
  return is_folder(path) && !options.reader().stacks(path);
}

bool writes_to_folder(const Options& options) {
  const Path& output = options.output;
  return !output.empty() &&
         (has_several_inputs(options) || !output.has_filename() || is_folder(output));
}

Path tagged(Path path, std::string tag) {
  std::ranges::replace(tag, '/', '-');
  return path.replace_filename(concat(path.stem().string(), "-", tag, path.extension().string()));
}

Plan Plan::of(const Options& options) {
  const Path& output = options.output;
  const bool several = has_several_inputs(options);
  const bool to_folder = writes_to_folder(options);
  check_output_names(options, several, to_folder);
  const std::vector<NamedInput> inputs = named_inputs(options);

  Plan plan{{}, {}, recipe_of_settings(options)};
  std::vector<Path> read = other_files_read(options);
  for (const NamedInput& input : inputs) read.push_back(input.path);
  for (const Path& path : read) {
    if (const auto identity = identity_of(path)) plan.files_read.insert(*identity);
  }
  std::map<Path, Path> input_by_output;
  for (const auto& [input, name] : inputs) {
    const std::string tag = name.string();
    const auto own = [&](const Path& path) {
      return several && !path.empty() ? tagged(path, tag) : path;
    };
    const Job& job = plan.jobs.emplace_back(Job{
        input,
        to_folder ? output / (name.string() + (options.limits_size() ? ".lmz" : ".limn")) : output,
        own(options.render), own(options.log), to_folder, own(options.error_map)});
    for (const Path* path : {&job.output, &job.picture, &job.log, &job.error_map}) {
      if (path->empty()) continue;
      const auto [earlier, is_new] = input_by_output.emplace(destination_of(*path), input);
      if (!is_new) {
        throw UsageError("two results would go to ", path->string(), ", from ",
                         earlier->second.string(), " and from ", input.string(), "; rename one");
      }
      // The only result that may replace an input is a checkpoint that is trained in place.
      if (path != &job.output || !job.is_in_place() || job.packs() || job.exports())
        plan.require_unread(*path);
    }
    if (is_named_as_an_image(job.log) || holds_a_fit(job.log))
      throw UsageError("--log writes CSV, and not ", job.log.string(), "; end its name in .csv");
  }
  if (std::error_code failure;
      to_folder && !std::filesystem::create_directories(output, failure) && failure) {
    throw Error("cannot make the folder ", output.string(), ": ", failure.message());
  }
  return plan;
}

void Plan::require_unread(const Path& output) const {
  if (const auto identity = identity_of(output); identity && files_read.contains(*identity))
    check_output(output, output);
}

Recipe Recipe::of(const Plan& plan, const Job& job) {
  if (plan.recipe == 0 || !is_worth_a_checksum(job.input)) return {};
  try {
    if (!holds_a_fit(job.input)) require_known_format(read_start(job.input));
  } catch (const Error&) {
    return {};
  }
  return {checksum_of_file(job.input, plan.recipe) | 1, job.is_in_place() ? plan.recipe : 0};
}

Recipe Recipe::of(const SavedProgress& progress) {
  const auto saved = [&](const char* key) {
    const auto found = progress.find(key);
    return found == progress.end()
               ? 0
               : static_cast<std::uint32_t>(clamp(found->second, 0, UINT32_MAX));
  };
  return {saved("recipe"), saved("recipe_in_place")};
}

Checkpoint Recipe::marked(Checkpoint checkpoint) const {
  if (whole != 0) checkpoint.progress["recipe"] = whole;
  if (in_place != 0) checkpoint.progress["recipe_in_place"] = in_place;
  return checkpoint;
}

EarlierWork find_earlier_work(const Job& job, Recipe recipe) {
  if (recipe.whole == 0) return {};
  std::optional<Input> output = load_if_made_by(recipe, job.output);
  if (!output) return {};
  auto* checkpoint = std::get_if<Checkpoint>(&*output);
  const bool is_finished = checkpoint == nullptr || checkpoint->progress["schedule_finished"] != 0;
  if (job.is_in_batch && is_finished && (job.log.empty() || !read_start(job.log).empty()))
    return {std::move(output)};
  if (checkpoint == nullptr || (is_finished && !job.is_in_batch)) return {};
  return {{}, std::move(*checkpoint), job.output};
}

}  // namespace limn
