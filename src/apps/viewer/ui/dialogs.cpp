// The dialogs for the list of keys, saving under a name, the size of a saved picture, and the name
// of a preset.
#include <algorithm>
#include <cmath>

#include "apps/viewer/ui/widgets.h"

namespace limn {
namespace {

void draw_keys(UiState& state) {
  std::vector<std::pair<std::string, const char*>> rows;
  for (const ActionInfo& info : kActions) {
    if (info.key.key != 0) rows.emplace_back(info.key.name(), info.label);
  }
  rows.insert(rows.end(), {{"Wheel", "Zoom"},
                           {"Drag", "Pan"},
                           {"Click", "Read a splat or triangle"},
                           {"Ctrl+click", "Type a slider's value"}});
  constexpr std::size_t kColumns = 3;
  const std::size_t height = divide_up(rows.size(), kColumns);
  if (ImGui::BeginTable("keys", 2 * kColumns, ImGuiTableFlags_SizingFixedFit)) {
    for (std::size_t cell = 0; cell < height * kColumns; ++cell) {
      const std::size_t row = cell % kColumns * height + cell / kColumns;
      ImGui::TableNextColumn();
      if (row < rows.size()) ImGui::TextColored(kAccentColor, "%s", rows[row].first.c_str());
      ImGui::TableNextColumn();
      if (row < rows.size()) ImGui::Text("%s     ", rows[row].second);
    }
    ImGui::EndTable();
  }
  ImGui::TextDisabled(
      "Drop images, folders, saved fits or JSON configs on the window. %s marks a setting that "
      "restarts the fit.",
      restart_sign());
  if (ImGui::Button("Close")) state.dialog = Dialog::kNone;
  mark(state, "keys/Close");
}

void draw_save_or_cancel(UiState& state, Action save, bool was_entered = false) {
  ImGui::Spacing();
  if (ImGui::Button("Save", {scaled(90), 0}) || was_entered) {
    state.actions.push_back(save);
    state.dialog = Dialog::kNone;
  }
  mark(state, "Save");
  ImGui::SameLine();
  if (ImGui::Button("Cancel", {scaled(90), 0})) state.dialog = Dialog::kNone;
  mark(state, "Cancel");
}

// While the proportions are kept, editing one side changes the other.
void draw_picture_size(UiState& state) {
  const glm::dvec2 own(state.status().shape.width, state.status().shape.height);
  const auto scale_by = [&](double factor) {
    for (int axis = 0; axis < 2; ++axis)
      state.picture_size[axis] =
          static_cast<int>(std::clamp<double>(std::round(own[axis] * factor), 1, kMaxSide));
  };
  for (const auto& [label, axis] : {std::pair{"width", 0}, {"height", 1}}) {
    int side = state.picture_size[axis];
    ImGui::SetNextItemWidth(scaled(188));
    if (ImGui::InputInt(label, &side, 0, 0, ImGuiInputTextFlags_AutoSelectAll)) {
      side = state.picture_size[axis] = std::clamp(side, 1, kMaxSide);
      if (state.keeps_aspect) scale_by(side / std::max(own[axis], 1.0));
    }
    mark(state, label);
  }
  for (const double factor : {0.5, 1.0, 2.0, 4.0, 8.0}) {
    if (factor > 0.5) ImGui::SameLine();
    if (ImGui::Button(concat("×", factor).c_str())) scale_by(factor);
  }
  ImGui::Checkbox("Keep the proportions", &state.keeps_aspect);
  for (const auto& [label, is_exr] : {std::pair{"PNG", false}, {"EXR", true}}) {
    if (is_exr) ImGui::SameLine();
    if (ImGui::RadioButton(label, state.picture_is_exr == is_exr)) state.picture_is_exr = is_exr;
    mark(state, label);
  }
  draw_save_or_cancel(state, Action::kSaveSizedPicture);
}

void draw_save_request(UiState& state) {
  SaveRequest& request = state.save;
  const std::vector<SaveFormat> formats = save_formats(state.status());
  std::vector<std::string> labels(formats.size());
  std::ranges::transform(formats, labels.begin(), &SaveFormat::label);
  const auto begin_row = [](const char* label) {
    ImGui::AlignTextToFramePadding();
    ImGui::TextUnformatted(label);
    ImGui::SameLine(scaled(80));
    ImGui::SetNextItemWidth(scaled(360));
  };
  constexpr ImGuiInputTextFlags kFlags =
      ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll;

  auto current = static_cast<int>(request.chosen(formats));
  begin_row("format");
  if (draw_choice(state, "format", labels, current, scaled(360))) {
    request.format = labels[current];
    // An extension in the name would override this choice.
    if (request.chosen(formats) != static_cast<std::size_t>(current))
      request.name.at(std::string_view(request.name.data()).rfind('.')) = 0;
  }
  begin_row("name");
  if (ImGui::IsWindowAppearing()) ImGui::SetKeyboardFocusHere();
  bool was_entered = ImGui::InputText("##name", request.name.data(), request.name.size(), kFlags);
  mark(state, "file name");
  ImGui::SameLine();
  ImGui::TextDisabled("%s", formats[current].extension.c_str());
  begin_row("folder");
  was_entered |= ImGui::InputText("##folder", request.folder.data(), request.folder.size(), kFlags);
  mark(state, "folder");
  ImGui::SameLine();
  draw_button(state, "Browse...", Action::kBrowseForFolder);
  state.request_glyphs(concat(request.name.data(), request.folder.data()));
  if (formats[current].takes_size()) {
    begin_row("size");
    float& size = request.kilobytes;
    accept_decimal_comma("##size");
    ImGui::InputFloat("##size", &size, 0, 0, "%g", ImGuiInputTextFlags_AutoSelectAll);
    size = size > 0 ? std::min(size, 1e9F) : 0;
    mark(state, "size");
    ImGui::SameLine();
    ImGui::TextDisabled("kB");
    ImGui::SetCursorPosX(scaled(80));
    const double bits = 8e3 * size / static_cast<double>(state.status().shape.pixels());
    ImGui::TextDisabled("%s", size > 0
                                  ? concat("At most ", to_digits(bits, 3), " bits a pixel").c_str()
                                  : "With 0, limn gives up about 0.5 dB");
  }
  draw_save_or_cancel(state, Action::kSaveAsAsked, was_entered);
}

void draw_preset_name(UiState& state) {
  ImGui::SetNextItemWidth(scaled(280));
  if (ImGui::IsWindowAppearing()) ImGui::SetKeyboardFocusHere();
  const bool was_entered = ImGui::InputTextWithHint(
      "##name", "its name", state.preset_name.data(), state.preset_name.size(),
      ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll);
  mark(state, "preset name");
  state.request_glyphs(state.preset_name.data());
  draw_save_or_cancel(state, Action::kSavePreset, was_entered);
}

}  // namespace

void draw_dialog(UiState& state) {
  if (state.dialog == Dialog::kNone) return;
  constexpr std::array kTitles{"", "Keys and mouse", "Save the picture",
                               "Save the settings as a preset", "Save as"};
  const glm::dvec2 window = to_vector(ImGui::GetIO().DisplaySize);
  ImGui::SetNextWindowPos(to_imgui(window / 2.0), ImGuiCond_Always, {0.5F, 0.5F});
  ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, 1);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowRounding, ImGui::GetStyle().PopupRounding);
  ImGui::Begin(
      kTitles.at(static_cast<int>(state.dialog)), nullptr,
      ImGuiWindowFlags_AlwaysAutoResize | ImGuiWindowFlags_NoCollapse | ImGuiWindowFlags_NoMove);
  ImGui::PopStyleVar(2);
  if (state.dialog == Dialog::kKeys) draw_keys(state);
  if (state.dialog == Dialog::kPictureSize) draw_picture_size(state);
  if (state.dialog == Dialog::kPresetName) draw_preset_name(state);
  if (state.dialog == Dialog::kSave) draw_save_request(state);
  // Keys cause no actions while text is being typed, so Escape is handled here.
  if (ImGui::GetIO().WantTextInput && escape_was_pressed()) state.dialog = Dialog::kNone;
  ImGui::End();
}

}  // namespace limn
