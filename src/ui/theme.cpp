#include <filesystem>

#include "ui/panels.h"

namespace limn {
namespace {

// Without any of these, ImGui's own small font serves.
void load_font() {
  // Latin with its accents, Greek and Cyrillic.
  static constexpr ImWchar kRanges[] = {0x20, 0x24f, 0x370, 0x4ff, 0};
  for (const char* path :
       {"/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf", "/usr/share/fonts/TTF/DejaVuSans.ttf",
        "/usr/share/fonts/dejavu-sans-fonts/DejaVuSans.ttf"}) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) continue;
    ImGui::GetIO().Fonts->AddFontFromFileTTF(path, 16, nullptr, kRanges);
    return;
  }
}

}  // namespace

void apply_theme() {
  ImGui::GetIO().IniFilename = nullptr;
  load_font();

  ImGui::StyleColorsDark();
  ImGuiStyle& style = ImGui::GetStyle();
  style.WindowPadding = {14, 10};
  style.FramePadding = {8, 5};
  style.ItemSpacing = {8, 7};
  style.WindowBorderSize = 0;
  style.FrameRounding = style.GrabRounding = style.PopupRounding = 4;

  const auto paint = [&](std::initializer_list<ImGuiCol> parts, ImVec4 color) {
    for (const ImGuiCol part : parts) style.Colors[part] = color;
  };
  const auto grey = [](float level) { return ImVec4(level, level, level * 1.08F, 1); };
  paint({ImGuiCol_WindowBg, ImGuiCol_PopupBg}, grey(0.12F));
  paint({ImGuiCol_MenuBarBg, ImGuiCol_TitleBgActive}, grey(0.15F));
  paint({ImGuiCol_FrameBg, ImGuiCol_Button, ImGuiCol_Header, ImGuiCol_Separator}, grey(0.21F));
  paint({ImGuiCol_FrameBgHovered, ImGuiCol_ButtonHovered, ImGuiCol_HeaderHovered}, grey(0.28F));
  paint({ImGuiCol_FrameBgActive, ImGuiCol_ButtonActive, ImGuiCol_HeaderActive}, grey(0.33F));
  paint({ImGuiCol_TextDisabled}, grey(0.6F));
  paint({ImGuiCol_Text}, grey(0.9F));
  paint(
      {ImGuiCol_CheckMark, ImGuiCol_SliderGrab, ImGuiCol_SliderGrabActive, ImGuiCol_PlotHistogram},
      kAccentColor);
}

}  // namespace limn
