// Builds the command lines and CSV files that describe runs.
#include "apps/viewer/ui/reports.h"

#include <algorithm>
#include <cctype>
#include <iomanip>

#include "config/input_config.h"
#include "config/inverse_defaults.h"
#include "interactive/config_changes.h"

namespace limn {
namespace {

// Puts `text` in quotes, and replaces each quote within it by `escaped_quote`.
std::string enclosed(std::string_view text, char quote, std::string_view escaped_quote) {
  std::string result(1, quote);
  for (const char letter : text) letter == quote ? result += escaped_quote : result += letter;
  return result + quote;
}

// Joins words into a command line, quoting those that a shell would otherwise interpret.
std::string shell_line(std::vector<std::string> words) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=.,:/").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  for (std::string& word : words) {
    if (word.empty() || !std::ranges::all_of(word, is_plain))
      word = enclosed(word, '\'', R"('\'')");
  }
  return join(words, " ");
}

Config without_operator(Config config) {
  config.replace(Config().operator_settings());
  return config;
}

bool simulates_measurement(const RunStatus& status) {
  return !status.staging.is_measured && !links_of(status.config.operator_settings()).empty();
}

// The run's file, with the flags that it was read with.
std::vector<std::string> source_words(const RunStatus& status, const ImageReader& reader) {
  std::vector<std::string> words{status.source};
  if (status.saved_config) return words;
  if (!reader.axes.empty()) words.insert(words.end(), {"--axes", reader.axes});
  if (!reader.layer.empty() && has_layers(status.source))
    words.insert(words.end(), {"--layer", reader.layer});
  return words;
}

// The KEY=VALUE assignments with which `limn fit` arrives at the run's settings.
std::vector<std::string> assignments_for(const RunStatus& status) {
  const Config wanted = without_operator(status.asked);
  std::vector<std::string> assignments =
      assignments_between(without_operator(status.saved_config.value_or(Config())), wanted);
  if (status.saved_config || status.slices == 0) return assignments;
  // A volume has other defaults, so some of a picture's must be named too.
  Image input = Image::of(status.given_domain(), 32);
  input.holds_distances = status.is_mesh;
  const Config reached = config_for_input(input, [&](const Config& defaults) {
    Config config = ConfigChanges{{}, assignments}.applied_to(defaults);
    config.replace(status.config.operator_settings());
    return config;
  });
  std::ranges::move(assignments_between(without_operator(reached), wanted),
                    std::back_inserter(assignments));
  return assignments;
}

}  // namespace

std::string command_for(const RunStatus& status, const ImageReader& reader) {
  // The "./" keeps a name that begins with a dash from being taken for a flag.
  const auto output = [&](const char* suffix) {
    return unused_path("./" + status.source.stem().string() + suffix).string();
  };
  const std::string spec = spec_of(status.config.operator_settings());
  std::string first;
  std::vector<std::string> words = source_words(status, reader);
  if (simulates_measurement(status)) {
    const std::string measured = output("-measured.npy");
    words.insert(words.end(), {"--operator", spec, "--noise",
                               concat(std::setprecision(17), status.added_noise), "-o", measured});
    first = "limn apply " + shell_line(words) + " && ";
    words = {measured};
    // The shape of an array does not say that it is a volume, or that it has many channels.
    if (const int channels = status.given_shape.channels;
        status.given_slices > 0 || channels > kMaxChannels)
      words.insert(words.end(), {"--axes", concat(status.given_slices > 0 ? "z" : "", "yx",
                                                  channels > 1 ? "c" : "")});
  }
  // A scanner's file has an operator by default.
  const bool may_be_scan = !status.saved_config && status.slices > 0 && has_layers(status.source);
  if (may_be_scan || spec != spec_of(status.saved_config.value_or(Config()).operator_settings()))
    words.insert(words.end(), {"--operator", spec.empty() ? "Identity" : spec});
  for (const std::string& assignment : assignments_for(status)) {
    constexpr std::string_view kModel = "model.otype=";
    const bool is_model = assignment.starts_with(kModel);
    words.insert(words.end(),
                 {is_model ? "--model" : "--set", assignment.substr(is_model ? kModel.size() : 0)});
  }
  words.insert(words.end(), {"-o", output("-fit.limn")});
  return first + "limn fit " + shell_line(words);
}

std::string caveat_of_command(const RunStatus& status) {
  if (!status.source.is_absolute())
    return concat(status.name, " is not a file; put yours in its place");
  if (status.has_weights || status.config.operator_settings().file().name == kPaintedMask)
    return "it leaves out what was painted, which a checkpoint keeps";
  if (simulates_measurement(status) && status.saved_config)
    return "limn apply needs the image in place of the saved fit";
  return "";
}

std::vector<std::string> chosen_settings(const RunStatus& status) {
  const std::string_view otype = status.asked.model().component().otype;
  Config usual = Config().parse("model.otype", otype);
  if (const auto resolve_model = model_kind_of(usual.model()).resolve) {
    ModelSettings settings = model_settings_of(usual);
    settings.restraint = inverse_defaults_of(status.asked).scale;
    resolve_model(settings, status.domain());
    usual = with_model_settings(usual, settings);
  }
  std::vector<std::string> assignments = assignments_between(usual, without_operator(status.asked));
  // A scan or a mesh would otherwise start from another optimiser or loss than `usual` has.
  if (status.slices > 0) {
    assignments.insert(assignments.begin(),
                       {concat("optimizer.otype=", usual.optimizer().component().otype),
                        concat("loss.otype=", usual.loss().component().otype)});
  }
  assignments.insert(assignments.begin(), concat("model.otype=", otype));
  return assignments;
}

std::string model_name(const RunStatus& status) {
  const ModelKind& kind = model_kind_of(status.config.model());
  return kind.title != nullptr ? kind.title(model_settings_of(status.config))
                               : std::string(kind.settings.otype);
}

Figures Figures::of(const RunStatus& status) {
  return {
      model_name(status),
      status.parameters,
      status.parameters * std::int64_t{sizeof(float)},
      status.latest.psnr,
      status.ssim,
      status.latest.seconds / static_cast<double>(std::max<std::int64_t>(status.latest.step, 1))};
}

std::string table_csv(const UiState& state) {
  std::string csv =
      "run,model,parameters,bytes,psnr,ssim,step_seconds,steps,seconds,reference_psnr\n";
  for (const int slot : state.open_slots()) {
    const RunStatus& status = state.panes[slot].status;
    const Figures row = Figures::of(status);
    csv += concat(letter_of(slot), ",", row.model, ",", row.parameters, ",", row.bytes, ",",
                  fixed(row.psnr, 4), ",", row.ssim ? fixed(*row.ssim, 6) : "", ",",
                  row.step_seconds, ",", status.latest.step, ",", fixed(status.latest.seconds, 6),
                  ",", status.true_psnr ? fixed(*status.true_psnr, 4) : "", "\n");
  }
  return csv;
}

std::string curves_csv(const UiState& state) {
  std::string csv = "run,model,step,seconds,loss,psnr,change\n";
  for (const int slot : state.open_slots()) {
    const RunStatus& status = state.panes[slot].status;
    std::vector<Curve::Mark> rows = status.curve.marks();
    for (const StepStats& point : status.curve.points()) rows.push_back({point, ""});
    rows.push_back({status.latest, ""});
    std::ranges::stable_sort(rows, {}, [](const Curve::Mark& row) { return row.at.step; });
    for (const auto& [at, change] : rows) {
      csv += concat(letter_of(slot), ",", model_name(status), ",", at.step, ",",
                    fixed(at.seconds, 6), ",", at.loss, ",", fixed(at.psnr, 4), ",",
                    change.empty() ? "" : enclosed(change, '"', R"("")"), "\n");
    }
  }
  return csv;
}

}  // namespace limn
