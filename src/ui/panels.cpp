#include "ui/panels.h"

#include <algorithm>
#include <cctype>
#include <string_view>

namespace limn {
namespace {

constexpr float kControlsWidth = 320;
const ImVec4 kCanvasColor{0.07F, 0.07F, 0.08F, 1};

std::string shortcut_text(KeyPress press) {
  if (press.key == 0) return "";
  if (press.key == ' ') return "Space";
  return concat(press.control ? "Ctrl+" : "", static_cast<char>(std::toupper(press.key)));
}

// Returns the bar's height.
float draw_menus(UiState& state) {
  if (!ImGui::BeginMainMenuBar()) return 0;
  for (const char* menu : {"File", "Export", "Train", "View"}) {
    if (!ImGui::BeginMenu(menu)) {
      mark(state, menu);
      continue;
    }
    for (const ActionInfo& info : kActions) {
      if (std::string_view(info.menu) != menu) continue;
      if (ImGui::MenuItem(info.label, shortcut_text(info.key).c_str(),
                          is_checked(state, info.action), applies(state, info.action))) {
        state.actions.push_back(info.action);
      }
      mark(state, concat(menu, "/", info.label));
    }
    ImGui::EndMenu();
  }
  const char* hint = "Drop an image on this window to fit it";
  ImGui::SameLine(
      std::max(ImGui::GetCursorPosX(), ImGui::GetWindowWidth() - ImGui::CalcTextSize(hint).x - 28));
  ImGui::TextDisabled("%s", hint);
  const float height = ImGui::GetWindowHeight();
  ImGui::EndMainMenuBar();
  return height;
}

void draw_status_bar(UiState& state) {
  const RunStatus& status = state.status;
  std::vector<std::string> parts{state.device, state.interop};
  if (status.fits_opened > 0) {
    parts.insert(parts.begin(),
                 {status.name, to_string(status.shape), fixed(100 * state.camera.zoom(), 0) + "%"});
  }
  if (!state.loading.empty()) parts.insert(parts.begin(), "Opening " + state.loading);
  ImGui::TextDisabled("%s", join(parts, "   |   ").c_str());
  if (ImGui::IsItemHovered()) ImGui::SetTooltip("%s", join(parts, "\n").c_str());
}

// They stack upwards from `corner`.
void draw_messages(UiState& state, ImVec2 corner, float width) {
  std::erase_if(state.messages, [](const Message& message) {
    return !message.is_error && ImGui::GetTime() > message.posted + Message::kSecondsShown;
  });
  if (state.messages.empty()) return;
  ImGui::SetNextWindowPos(corner, ImGuiCond_Always, {0, 1});
  ImGui::SetNextWindowBgAlpha(0.94F);
  ImGui::Begin("messages", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_AlwaysAutoResize |
                   ImGuiWindowFlags_NoFocusOnAppearing);
  ImGui::PushTextWrapPos(width);
  for (const Message& message : state.messages) {
    ImGui::TextColored(message.is_error ? kErrorColor : ImGui::GetStyleColorVec4(ImGuiCol_Text),
                       "%s", message.text.c_str());
  }
  mark(state, "messages");
  ImGui::PopTextWrapPos();
  if (ImGui::IsWindowHovered()) {
    ImGui::SetTooltip("Click to dismiss");
    if (ImGui::IsMouseClicked(ImGuiMouseButton_Left)) state.messages.clear();
  }
  ImGui::End();
}

void draw_recovery_offer(UiState& state, ImVec2 corner, float width) {
  if (state.recoverable.empty()) return;
  ImGui::SetNextWindowPos(corner);
  ImGui::SetNextWindowBgAlpha(0.94F);
  ImGui::Begin("recovery", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_AlwaysAutoResize |
                   ImGuiWindowFlags_NoFocusOnAppearing);
  ImGui::PushTextWrapPos(width);
  ImGui::TextColored(kAccentColor, "A fit of %s was not saved.", state.recoverable.c_str());
  ImGui::PopTextWrapPos();
  for (const auto& [label, action] :
       {std::pair{"Recover", Action::kRecover}, {"Discard", Action::kDiscardRecovery}}) {
    if (ImGui::Button(label)) state.actions.push_back(action);
    mark(state, label);
    ImGui::SameLine();
  }
  ImGui::End();
}

void draw_region(const char* name, ImVec2 position, ImVec2 size, ImGuiWindowFlags flags,
                 UiState& state, void (*draw)(UiState&)) {
  ImGui::SetNextWindowPos(position);
  ImGui::SetNextWindowSize({std::max(size.x, 1.0F), std::max(size.y, 1.0F)});
  flags |= ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove |
           ImGuiWindowFlags_NoBringToFrontOnFocus;
  if (ImGui::Begin(name, nullptr, flags)) draw(state);
  ImGui::End();
}

}  // namespace

void mark(UiState& state, const std::string& label) {
  const ImVec2 min = ImGui::GetItemRectMin();
  const ImVec2 max = ImGui::GetItemRectMax();
  state.landmarks[label] = {{min.x, min.y}, {max.x, max.y}};
}

bool applies(const UiState& state, Action action) {
  if (action == Action::kPaintMask) return state.status.config.measurement().is("mask");
  if (action == Action::kUndoOpen) return !state.status.closed_name.empty();
  if (action == Action::kExportPly || action == Action::kExportSplatsJson)
    return state.status.config.model().is("splats");
  const bool needs_triangles =
      action == Action::kExportSvg || action == Action::kAnneal || action == Action::kSoftEdges;
  return !needs_triangles || state.status.config.model().is("triangles");
}

bool is_checked(const UiState& state, Action action) {
  switch (action) {
    case Action::kUseSplats: return state.status.config.model().is("splats");
    case Action::kUseField: return state.status.config.model().is("field");
    case Action::kUseTriangles: return state.status.config.model().is("triangles");
    case Action::kAnneal:
      return applies(state, action) && state.status.config.get("model.sigma") == 0;
    case Action::kSoftEdges: return state.look.soft_edges;
    case Action::kUsePixels: return state.status.config.model().is("pixels");
    case Action::kIsMeasured: return state.staging.is_measured;
    case Action::kPaintMask: return state.paints_mask && applies(state, action);
    case Action::kShowAll: return state.mode == ViewMode::kSideBySide;
    case Action::kPause: return state.controls.paused;
    case Action::kKeepTraining: return state.controls.keep_training;
    case Action::kSlowMotion: return state.controls.speed_limit > 0;
    case Action::kShowFit: return state.mode == ViewMode::kFit;
    case Action::kShowTarget: return state.mode == ViewMode::kTarget;
    case Action::kShowError: return state.mode == ViewMode::kError;
    default: return false;
  }
}

void draw_panels(UiState& state) {
  constexpr ImGuiWindowFlags kNoScroll =
      ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse;
  const ImVec2 window = ImGui::GetIO().DisplaySize;
  const float top = draw_menus(state);
  const float bottom =
      window.y - ImGui::GetTextLineHeight() - 2 * ImGui::GetStyle().WindowPadding.y;
  const float split = std::max(window.x - kControlsWidth, 0.0F);

  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {0, 0});
  ImGui::PushStyleColor(ImGuiCol_WindowBg, kCanvasColor);
  draw_region("canvas", {0, top}, {split, bottom - top}, kNoScroll, state, draw_canvas);
  ImGui::PopStyleColor();
  ImGui::PopStyleVar();
  draw_region("controls", {split, top}, {kControlsWidth, bottom - top}, 0, state, draw_controls);
  draw_region("status", {0, bottom}, {window.x, window.y - bottom}, kNoScroll, state,
              draw_status_bar);
  draw_recovery_offer(state, {16, top + 16}, std::max(split - 60, 200.0F));
  draw_messages(state, {16, bottom - 16}, std::max(split - 60, 200.0F));
}

}  // namespace limn
