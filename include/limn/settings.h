// Settings and their descriptions. One table describes each component's settings, and the JSON,
// --set, --help, the viewer's sliders and docs/settings.md all come from those tables.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "limn/array.h"

namespace limn {

class Operator;

// What a setting holds. All but kFile are stored as a double: 0 or 1 for a flag, and an index for a
// choice.
enum class SettingType { kNumber, kInteger, kFlag, kChoice, kFile };

// What it takes for a changed setting to act on a running fit, in order of cost.
enum class Effect {
  kNone,      // nothing has changed
  kNextStep,  // the next step uses the new value
  kRedraw,    // the picture changes at once
  kRebuild,   // the model and the optimiser are made anew, and inherit what they can
};

// The description of one setting. Its text must last as long as the program.
struct Setting {
  std::string_view key;  // its name within the section, such as "count"
  SettingType type = SettingType::kNumber;
  double initial = 0;              // the default
  double least = 0;                // the minimum
  double most = 1;                 // the maximum
  bool zero_is_automatic = false;  // whether 0 stands for "auto"
  Effect effect = Effect::kNextStep;
  std::string_view help;
  std::vector<std::string_view> choices = {};  // the names of a kChoice's values
  bool optional = false;                       // whether JSON omits it while it is `initial`
  bool is_automatic_at_first = false;          // whether `initial` stands for "auto"
  // A word that a number's setting also takes, such as "find". It is stored as kKeyword.
  std::string_view keyword = {};

  static constexpr double kKeyword = -1e300;

  // The number that stands for "auto". limn replaces it by a value that suits the picture.
  [[nodiscard]] double automatic() const { return is_automatic_at_first ? initial : 0; }
  // Whether `value` stands for "auto" in this setting.
  [[nodiscard]] bool is_automatic(double value) const {
    return (zero_is_automatic || is_automatic_at_first) && value == automatic();
  }
  // Formats a value as a user would type it, such as "auto", "true" or "0.01".
  [[nodiscard]] std::string show(double value) const;
  // Describes the allowed values, as in "a number from 0.4 to 4096, or auto".
  [[nodiscard]] std::string range() const;
};

// Describes a kChoice setting whose default is its first choice, and whose change rebuilds.
Setting choice(std::string_view key, std::vector<std::string_view> choices, std::string_view help);

// How many other components of its own section a component holds. A wrapping optimiser holds one,
// and a chain of operators holds many.
enum class Nesting { kNone, kOne, kMany };

// The description of a model, encoding, network, loss, optimiser or operator.
struct Component {
  std::string_view otype;  // the name that selects it in a config
  std::string_view help;
  std::vector<Setting> table;
  Nesting nesting = Nesting::kNone;
  std::vector<Setting> member_table = {};  // further settings that each nested component gets
};

// The value of a setting of SettingType::kFile, which limn reads as an array.
struct SettingFile {
  std::string name;                      // empty for none
  std::shared_ptr<const Array> content;  // null until Config::load_files() has read it
};

// The values of one component's settings, always within their ranges.
class Settings {
 public:
  // Starts with the defaults. `section` is the prefix of the keys, such as "model". `holder` is the
  // component that this one is nested in, if any. All three must outlive this object.
  Settings(std::string_view section, const Component& component, const Component* holder = nullptr);

  [[nodiscard]] std::string_view section() const { return section_; }
  [[nodiscard]] const Component& component() const { return *component_; }
  [[nodiscard]] const Component* holder() const { return holder_; }
  // Whether the component has exactly this name.
  [[nodiscard]] bool is(std::string_view otype) const { return component_->otype == otype; }
  // The component's own settings, followed by those of its holder's `member_table`.
  [[nodiscard]] const std::vector<const Setting*>& table() const { return table_; }
  // Whether there is such a setting. Keys here have no section: "count", and not "model.count".
  [[nodiscard]] bool has(std::string_view key) const;
  // The description of a setting. Like every function below that takes a key, it throws UsageError
  // for an unknown one.
  [[nodiscard]] const Setting& describe(std::string_view key) const;

  // The settings of the components that this one holds.
  [[nodiscard]] std::vector<Settings>& nested() { return nested_; }
  [[nodiscard]] const std::vector<Settings>& nested() const { return nested_; }

  // The file that its first setting of SettingType::kFile names.
  [[nodiscard]] SettingFile& file() { return files_.front(); }
  [[nodiscard]] const SettingFile& file() const { return files_.front(); }
  // The file of such a setting.
  [[nodiscard]] const SettingFile& file(std::string_view key) const {
    return files_[file_index_of(key)];
  }
  // One for each such setting, in order, or one with no name if there are none.
  [[nodiscard]] std::span<SettingFile> files() { return files_; }
  [[nodiscard]] std::span<const SettingFile> files() const { return files_; }

  // The operator object behind the operator "custom", or null. Config::use_operator() sets it.
  [[nodiscard]] std::shared_ptr<Operator>& instance() { return instance_; }
  [[nodiscard]] const std::shared_ptr<Operator>& instance() const { return instance_; }

  // The value of a setting.
  [[nodiscard]] double get(std::string_view key) const { return values_[index_of(key)]; }
  // The value converted to T, which may be an enum that lists a choice's values in order.
  template <typename T>
  [[nodiscard]] T as(std::string_view key) const {
    if constexpr (std::is_enum_v<T>) {
      return static_cast<T>(as<int>(key));
    } else {
      return static_cast<T>(get(key));
    }
  }

  // Changes a setting. Throws UsageError for a value out of range.
  void set(std::string_view key, double value);
  // The same from text, which may also be "auto", "true", "false", a choice or a file's name.
  void parse(std::string_view key, std::string_view text);

  // Sets `key` to the allowed value nearest to `value`, if there is such a key and it is automatic.
  void set_if_automatic(std::string_view key, double value);

  // Copies the values of the settings that both have. Files and nested components are not copied.
  void copy_values(const Settings& source);

  // The greatest Effect among the differences from `before`, nested components included.
  [[nodiscard]] Effect change_from(const Settings& before) const;

 private:
  [[nodiscard]] std::size_t index_of(std::string_view key) const;
  [[nodiscard]] std::size_t file_index_of(std::string_view key) const;

  std::string_view section_;
  const Component* component_;
  const Component* holder_;
  std::vector<const Setting*> table_;
  std::vector<double> values_;  // in the order of table_
  std::vector<SettingFile> files_;
  std::shared_ptr<Operator> instance_;
  std::vector<Settings> nested_;
};

}  // namespace limn
