// The background jobs that read images, saved fits and configs.
#include "apps/viewer/ui/opener.h"

#include "apps/viewer/ui/reports.h"
#include "config/input_config.h"
#include "core/memory.h"
#include "interactive/config_changes.h"

namespace limn {
namespace {

// A pipe with no writer would hold up every later file, and the viewer could not quit.
void refuse_pipe(const Path& path) {
  if (std::error_code ignored; std::filesystem::is_fifo(path, ignored))
    throw Error("cannot read ", path.string(), ": it is a pipe; save its content to a file");
}

// Applies a JSON config to the run, and returns a message with any new warnings. It tries the file
// on a copy of the config first, so that a bad one throws here and changes nothing.
std::string apply_config_file(Run& run, const Path& file) {
  refuse_pipe(file);
  const ConfigChanges changes{file, {}};
  const std::vector<std::string> warnings =
      run.ask([changes](Trainer& fit) {
           std::vector<std::string> all = changes.applied_to(fit.config()).warnings();
           return std::vector(all.begin() + std::ssize(fit.config().warnings()), all.end());
         })
          .get();
  run.begin_gesture();
  run.edit([changes](Config& config) { config = changes.applied_to(config); });
  return concat("applying ", file.filename().string(), warnings.empty() ? "" : ": ",
                join(warnings, "; "));
}

// Names the files in folders that are not opened, or the first few of them.
std::string passed_over_in(const std::vector<Path>& paths) {
  constexpr std::size_t kMaxNamed = 8;
  std::vector<std::string> names;
  for (const Path& path : paths) {
    if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) continue;
    for (const Path& file : FolderListing::of(path).passed_over)
      names.push_back(file.filename().string());
  }
  const std::size_t count = names.size();
  names.resize(std::min(count, kMaxNamed));
  return count == 0 ? ""
                    : concat("passing over files that are not images: ", join(names, ", "),
                             count > kMaxNamed ? concat(", and ", count - kMaxNamed, " more") : "");
}

// The spec of the same operators with their default settings.
std::string names_in(const std::string& spec) {
  const Settings chain = Config().parse("operator", spec).operator_settings();
  std::vector<std::string> names;
  for (const Settings* link : links_of(chain)) names.emplace_back(link->component().otype);
  return names.empty() ? spec : join(names, "+");
}

void begin_loading(UiState& state, const Path& path) {
  std::erase_if(state.messages, [](const Message& message) { return message.is_error; });
  state.loading = path.has_filename() ? path.filename().string() : path.string();
}

}  // namespace

Opener::Opener(ConfigChanges changes, ImageReader image_reader, std::function<void()> on_progress)
    : command_line_(std::move(changes)),
      image_reader_(std::move(image_reader)),
      worker_(std::move(on_progress)) {
  // Unlike the command line's other settings, its operator outlasts a change of model.
  constexpr std::string_view kOperatorKey = "operator=";
  for (const std::string& assignment : command_line_.assignments) {
    if (assignment.starts_with(kOperatorKey))
      chosen_operator_ = command_line_operator_ = assignment.substr(kOperatorKey.size());
  }
}

FitId Opener::open_in(Run& run, const Path& source, Input input, const ConfigChanges& changes,
                      bool is_measured) {
  std::vector<std::string> remarks;
  if (const auto* image = std::get_if<Image>(&input)) remarks = remarks_on(*image);
  if (std::holds_alternative<Packed>(input))
    remarks = {"a packed file has no target, so its own picture stands in"};
  for (const std::string& remark : remarks)
    worker_.post({concat(source.filename().string(), ": ", remark)});
  return run.open_as(source, std::move(input), changes, is_measured);
}

// The command line's settings are for the model that it named, so choosing another model drops
// them.
ConfigChanges Opener::changes_for_image() const {
  const bool still_apply =
      chosen_model_.empty() || config_for_any_input(command_line_).model().is(chosen_model_);
  return still_apply ? command_line_ : ConfigChanges{{}, {"model.otype=" + chosen_model_}};
}

std::function<void(const Path&)> Opener::reader(Run& run, ConfigChanges for_image, std::string spec,
                                                bool suits_measurement, bool is_measured) {
  return [this, &run, for_image = std::move(for_image), spec = std::move(spec), suits_measurement,
          is_measured, request = ++latest_request_](const Path& path) {
    if (request != latest_request_) return;
    refuse_pipe(path);
    // Each value takes 8 bytes, because the run keeps the image as floats and its fit keeps a copy.
    ImageReader image_reader = image_reader_;
    if (!has_layers(path)) image_reader.layer.clear();
    image_reader.admit = [](Shape shape) {
      require_host_memory("opening " + to_string(shape), 8 * static_cast<double>(shape.values()),
                          "use a smaller picture");
    };
    Input input = read_input(path, image_reader);
    ConfigChanges changes;
    if (const auto* image = std::get_if<Image>(&input)) {
      changes = for_image;
      // An image of floats is taken for a measurement. Operator settings that were chosen for a
      // clean picture need not suit it, so only the operators' names are kept.
      const bool drops_settings = image->bit_depth == 32 && !suits_measurement;
      if (!spec.empty())
        changes.assignments.push_back("operator=" + (drops_settings ? names_in(spec) : spec));
    }
    if (request == latest_request_) open_in(run, path, std::move(input), changes, is_measured);
  };
}

std::function<void(const Path&)> Opener::reader(Run& run) {
  return reader(run, changes_for_image(), chosen_operator_,
                chosen_operator_ == command_line_operator_);
}

void Opener::open(UiState& state, Run& run, const std::vector<Path>& paths) {
  std::vector<Path> pictures;
  std::vector<Path> configs;
  for (const Path& path : paths)
    (extension_of(path) == ".json" ? configs : pictures).push_back(path);
  if (!pictures.empty()) {
    begin_loading(state, pictures.front());
    const auto listing = std::make_shared<std::promise<std::vector<Path>>>();
    listing_ = listing->get_future();
    worker_.add(
        [pictures, listing, read = reader(run), stacks = image_reader_.stacks(pictures.front())] {
          const std::vector<Path> files = stacks ? pictures : files_among(pictures);
          listing->set_value(files);
          read(files.front());
          return passed_over_in(pictures);
        });
  }
  for (const Path& file : configs)
    worker_.add([&run, file] { return apply_config_file(run, file); });
}

void Opener::step(UiState& state, Run& run, int direction) {
  state.file = (state.file + state.files.size() + direction) % state.files.size();
  const Path& path = state.files[state.file];
  begin_loading(state, path);
  const RunStatus& status = state.status();
  Settings operator_settings = status.asked.operator_settings();
  // A painted mask belongs to the picture that it was painted on.
  if (operator_settings.file().name == kPaintedMask) operator_settings.file() = {};
  const bool keeps_settings = status.has_fit() && !status.saved_config;
  const std::string spec = spec_of(operator_settings);
  const bool is_from_command_line =
      !command_line_operator_.empty() &&
      spec == spec_of(Config().parse("operator", command_line_operator_).operator_settings());
  // Floats are a measurement without being called one, which says nothing of the next file.
  const bool is_measured = status.staging.is_measured;
  worker_.add([path, read = keeps_settings ? reader(run, {{}, chosen_settings(status)}, spec,
                                                    is_measured || is_from_command_line,
                                                    is_measured && !status.has_floats)
                                           : reader(run)] {
    read(path);
    return "";
  });
}

bool Opener::update(UiState& state) {
  const bool is_idle = worker_.idle();
  if (is_idle) state.loading.clear();
  if (std::optional<std::vector<Path>> files = take_if_ready(listing_)) {
    state.files = std::move(*files);
    state.file = 0;
    // Requesting all the names' glyphs at once rebuilds the font only once.
    for (const Path& file : state.files) state.request_glyphs(file.filename().native());
  }
  return is_idle;
}

}  // namespace limn
