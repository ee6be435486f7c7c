#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/settings.h"
#include "io/files.h"

namespace limn {

// Every setting of a fit. Its JSON is tiny-cuda-nn's, extended: in each section `otype` picks a
// component, and the other keys are that component's. Wrong keys and values throw UsageError.
class Config {
 public:
  Config();

  [[nodiscard]] const Settings& model() const { return sections_[kModel]; }
  [[nodiscard]] const Settings& measurement() const { return sections_[kOperator]; }
  [[nodiscard]] const Settings& loss() const { return sections_[kLoss]; }
  [[nodiscard]] const Settings& optimizer() const { return sections_[kOptimizer]; }
  [[nodiscard]] const Settings& train() const { return sections_[kTrain]; }

  // A key is "section.name", such as "model.count".
  [[nodiscard]] const Setting& describe(std::string_view key) const;
  [[nodiscard]] double get(std::string_view key) const;
  Config& set(std::string_view key, double value);
  Config& parse(std::string_view key, std::string_view text);  // also takes "section.otype"
  void replace(const Settings& section);

  // Changes only what `json` names.
  Config& apply_json(std::string_view json);
  [[nodiscard]] std::string to_json() const;

 private:
  enum Section { kModel, kOperator, kLoss, kOptimizer, kTrain };

  void choose(std::size_t section, std::string_view otype);

  std::vector<Settings> sections_;
};

// What a user asked for on top of the defaults or of a checkpoint's settings, in order of rank.
struct ConfigChanges {
  Path file;
  std::vector<std::string> assignments;  // KEY=VALUE

  [[nodiscard]] Config applied_to(Config config) const;
};

// Every component and setting, as a Markdown page or as text for --help.
std::string settings_markdown();
std::string settings_help();

}  // namespace limn
