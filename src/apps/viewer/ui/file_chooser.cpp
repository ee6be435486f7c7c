// Runs zenity or kdialog as a child process, and draws the built-in browser when neither works.
#include "apps/viewer/ui/file_chooser.h"

#include <algorithm>
#include <cstdlib>

#include "apps/viewer/ui/widgets.h"
#include "limn/mesh.h"

namespace limn {
namespace {

namespace fs = std::filesystem;

const char* chooser_title(bool wants_folder) {
  return wants_folder ? "Choose a folder" : "Open an image or a checkpoint";
}

std::vector<std::string> known_extensions() {
  std::vector<std::string> extensions(kImageExtensions.begin(), kImageExtensions.end());
  extensions.insert(extensions.end(), kVolumeExtensions.begin(), kVolumeExtensions.end());
  extensions.insert(extensions.end(), kMeshExtensions.begin(), kMeshExtensions.end());
  extensions.insert(extensions.end(), {".nii.gz", ".limn", ".lmz"});
  return extensions;
}

// The command line of the desktop's dialog, or empty if none is installed.
std::vector<std::string> dialog_command(const Path& folder, bool wants_folder) {
  const char* title = chooser_title(wants_folder);
  const char* desktop = std::getenv("XDG_CURRENT_DESKTOP");
  const bool is_kde =
      desktop != nullptr && std::string_view(desktop).find("KDE") != std::string_view::npos;
  std::string patterns;
  for (std::string extension : known_extensions()) {
    patterns += concat(patterns.empty() ? "*" : " *", extension);
    for (char& letter : extension) letter = static_cast<char>(std::toupper(letter));
    patterns += " *" + extension;
  }
  if (is_on_path("kdialog") && (is_kde || !is_on_path("zenity"))) {
    if (wants_folder)
      return {"kdialog", "--title", title, "--getexistingdirectory", folder.string()};
    return {"kdialog", "--title", title, "--getopenfilename", folder.string(), patterns};
  }
  if (!is_on_path("zenity")) return {};
  std::vector<std::string> command{"zenity", "--file-selection", concat("--title=", title),
                                   "--filename=" + (folder / "").string()};
  if (wants_folder) {
    command.emplace_back("--directory");
  } else {
    command.insert(command.end(), {"--file-filter=Images and checkpoints | " + patterns,
                                   "--file-filter=All files | *"});
  }
  return command;
}

}  // namespace

void FileChooser::begin(const Path& folder, bool wants_folder) {
  if (dialog_ || browsing_) return;
  wants_folder_ = wants_folder;
  std::error_code ignored;
  folder_ = fs::weakly_canonical(
      fs::absolute(fs::is_directory(folder, ignored) ? folder : ".", ignored), ignored);
  const std::vector<std::string> command = dialog_command(folder_, wants_folder);
  try {
    if (!command.empty()) dialog_ = std::make_unique<ChildProcess>(command);
  } catch (const Error&) {
    dialog_ = nullptr;  // The built-in browser takes over.
  }
  if (!dialog_) browse(folder_);
}

std::optional<Path> FileChooser::update(UiState& state) {
  return dialog_ ? poll_desktop() : browsing_ ? draw_browser(state) : std::nullopt;
}

std::optional<Path> FileChooser::poll_desktop() {
  std::optional<ChildProcess::Result> result = dialog_->poll();
  if (!result) return std::nullopt;
  dialog_ = nullptr;
  constexpr int kCancelled = 1;
  if (result->status != 0 && result->status != kCancelled) browse(folder_);
  if (result->output.ends_with('\n')) result->output.pop_back();
  if (result->status != 0 || result->output.empty()) return std::nullopt;
  return result->output;
}

void FileChooser::browse(const Path& folder) {
  std::error_code failure;
  folder_ = fs::weakly_canonical(folder, failure);
  browsing_ = true;
  typed_ = {};
  entries_ = {{"..", true}};
  const auto extensions = known_extensions();
  for (fs::directory_iterator entry(folder_, failure); entry != fs::directory_iterator();
       entry.increment(failure)) {
    const std::string name = entry->path().filename().string();
    const bool is_folder = entry->is_directory(failure);
    const bool opens =
        !wants_folder_ && std::ranges::any_of(extensions, [&](const std::string& extension) {
          return lowercase(name).ends_with(extension);
        });
    if (!name.starts_with('.') && (is_folder || opens)) entries_.push_back({name, is_folder});
  }
  std::sort(entries_.begin() + 1, entries_.end(), [](const Entry& a, const Entry& b) {
    return std::pair(!a.is_folder, lowercase(a.name)) < std::pair(!b.is_folder, lowercase(b.name));
  });
}

std::optional<Path> FileChooser::draw_browser(UiState& state) {
  const ImVec2 window = ImGui::GetIO().DisplaySize;
  const char* title = chooser_title(wants_folder_);
  if (!ImGui::IsPopupOpen(title)) ImGui::OpenPopup(title);
  ImGui::SetNextWindowPos({window.x / 2, window.y / 2}, ImGuiCond_Always, {0.5F, 0.5F});
  ImGui::SetNextWindowSize({std::min(scaled(640), window.x), std::min(scaled(480), window.y)});
  if (!ImGui::BeginPopupModal(title, nullptr, ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove))
    return std::nullopt;

  std::optional<Path> choice;
  ImGui::TextDisabled("%s", folder_.c_str());
  state.request_glyphs(folder_.string() + typed_.data());
  ImGui::BeginChild("entries", {0, -ImGui::GetFrameHeightWithSpacing()});
  ImGuiListClipper rows;
  for (rows.Begin(static_cast<int>(entries_.size())); rows.Step();) {
    for (const Entry& entry :
         std::span(entries_).subspan(rows.DisplayStart, rows.DisplayEnd - rows.DisplayStart)) {
      if (draw_entry(state, entry.name + (entry.is_folder ? "/" : ""), "browser/" + entry.name))
        choice = folder_ / entry.name;
    }
  }
  ImGui::EndChild();

  ImGui::SetNextItemWidth(-scaled(wants_folder_ ? 250 : 90));
  if (ImGui::IsWindowAppearing()) ImGui::SetKeyboardFocusHere();
  if (ImGui::InputTextWithHint("##path", "or type a path and press Enter", typed_.data(),
                               typed_.size(), ImGuiInputTextFlags_EnterReturnsTrue)) {
    choice = folder_ / with_home(typed_.data());
  }
  ImGui::SameLine();
  bool uses_folder = false;
  if (wants_folder_) {
    uses_folder = ImGui::Button("Use this folder", {scaled(152), 0});
    mark(state, "Use this folder");
    ImGui::SameLine();
  }
  if (ImGui::Button("Cancel", {-1, 0}) || escape_was_pressed()) browsing_ = false;
  mark(state, "Cancel");

  std::error_code ignored;
  if (choice && fs::is_directory(*choice, ignored)) browse(*std::exchange(choice, std::nullopt));
  if (uses_folder) choice = folder_;
  if (choice) browsing_ = false;
  if (!browsing_) ImGui::CloseCurrentPopup();
  ImGui::EndPopup();
  return choice;
}

}  // namespace limn
