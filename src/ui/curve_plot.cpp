#include <algorithm>
#include <cmath>

#include "ui/panels.h"

namespace limn {

// PSNR against steps.
void draw_curve(const RunStatus& status, ImVec2 size) {
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const ImVec2 far(corner.x + size.x, corner.y + size.y);
  ImGui::Dummy(size);
  ImDrawList& pen = *ImGui::GetWindowDrawList();
  pen.AddRectFilled(corner, far, IM_COL32(0, 0, 0, 90), ImGui::GetStyle().FrameRounding);
  std::vector<Measurement> points = status.curve.points();
  if (points.empty()) return;
  points.push_back(status.latest);

  for (Measurement& point : points)
    point.psnr = std::clamp(point.psnr, 0.0, 99.0);  // a perfect fit is infinite
  const auto [least, most] = std::minmax_element(
      points.begin(), points.end(),
      [](const Measurement& a, const Measurement& b) { return a.psnr < b.psnr; });
  const double spacing = most->psnr - least->psnr > 20 ? 10 : 5;
  const double low = std::floor(least->psnr / spacing) * spacing;
  const double high = std::floor(most->psnr / spacing + 1) * spacing;
  // The axis spans the schedule, so that the curve grows across it.
  const Schedule& schedule = status.schedule;
  const auto first = static_cast<double>(points.front().step);
  const auto last = static_cast<double>(
      points.back().step +
      (schedule.finished ? 0 : std::max<std::int64_t>(schedule.steps - schedule.steps_done, 0)));

  const float line = ImGui::GetTextLineHeight();
  const float left = corner.x + 2 * line;
  const auto at = [&](double step, double psnr) {
    return ImVec2(std::lerp(left, far.x - 8,
                            static_cast<float>((step - first) / std::max(last - first, 1.0))),
                  std::lerp(far.y - line - 6, corner.y + line,
                            static_cast<float>((psnr - low) / (high - low))));
  };
  const ImU32 label_color = ImGui::GetColorU32(ImGuiCol_TextDisabled);
  for (int tick = 0; low + tick * spacing <= high; ++tick) {
    const double level = low + tick * spacing;
    const float y = std::round(at(first, level).y);
    pen.AddLine({left, y}, {far.x - 8, y}, ImGui::GetColorU32(ImGuiCol_Separator));
    pen.AddText({corner.x + 7, y - line / 2}, label_color, fixed(level, 0).c_str());
  }
  const std::string end = "step " + with_commas(static_cast<std::int64_t>(last));
  pen.AddText({far.x - 8 - ImGui::CalcTextSize(end.c_str()).x, far.y - line - 3}, label_color,
              end.c_str());
  ImVec2 from = at(first, points.front().psnr);
  for (const Measurement& point : points) {
    const ImVec2 to = at(static_cast<double>(point.step), point.psnr);
    // Lines shorter than a pixel leave gaps.
    if (std::hypot(to.x - from.x, to.y - from.y) < 2 && &point != &points.back()) continue;
    pen.AddLine(std::exchange(from, to), to, ImGui::GetColorU32(kAccentColor), 2);
  }
}

}  // namespace limn
