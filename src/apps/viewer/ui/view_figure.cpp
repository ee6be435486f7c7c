#include "apps/viewer/ui/view_figure.h"

#include <algorithm>

#include "apps/viewer/ui/reports.h"
#include "apps/viewer/ui/widgets.h"
#include "interactive/figure.h"
#include "train/measured_pictures.h"

namespace limn {
namespace {

const char* panel_name(const RunStatus& status, ViewMode mode) {
  constexpr std::array kPlain{"Target", "Fit", "Error"};
  constexpr std::array kMeasured{"Measurement", "Recovered picture", "Residual"};
  return (links_of(status.config.operator_settings()).empty() ? kPlain : kMeasured)
      .at(static_cast<int>(mode));
}

}  // namespace

std::string panel_title(const UiState& state, int slot, int panel) {
  const RunStatus& run = state.panes[slot].status;
  const bool has_panels = state.view.panels() > 1;
  const auto mode = static_cast<ViewMode>(panel);
  if (state.open_slots().size() == 1) return has_panels ? panel_name(run, mode) : "";
  if (has_panels && mode != ViewMode::kFit) return panel_name(run, mode);
  const std::vector<Curve::Mark>& marks = run.curve.marks();
  return concat(letter_of(slot), "  ", model_name(run), "  ", decibels_text(run.latest.psnr), "  ",
                marks.empty() ? "" : marks.back().change);
}

std::string wipe_label(const RunStatus& status, bool is_baseline) {
  return std::string(is_baseline ? baseline_name(status.config.operator_settings())
                                 : panel_name(status, ViewMode::kTarget));
}

bool shows_error(const View& view) {
  return view.mode == ViewMode::kError || view.mode == ViewMode::kSideBySide;
}

std::string full_error_text(const UiState& state) {
  if (const RunStatus& status = state.status(); status.is_mesh)
    return concat(
        to_digits(kFullSurfaceError * status.scale.range.span() / state.view.error_gain, 3));
  const double full = kFullError / state.view.error_gain;
  const bool has_integer_codes =
      !state.status().has_floats && links_of(state.status().config.operator_settings()).empty();
  return has_integer_codes ? concat(to_digits(255 * full, 3), "/255")
                           : concat(to_digits(100 * full, 3), "%");
}

ViewFigure::ViewFigure(const UiState& state)
    : panels_(state.view.panels()),
      full_error_(shows_error(state.view) ? full_error_text(state) : "") {
  for (const int slot : state.open_slots()) {
    for (int panel = 0; panel < panels_; ++panel) {
      const std::string title = panel_title(state, slot, panel);
      if (state.view.mode == ViewMode::kWipe) {
        labels_.push_back({wipe_label(state.panes[slot].status, state.view.wipes_baseline),
                           title.empty() ? "Fit" : title});
      } else {
        labels_.push_back({title, ""});
      }
    }
  }
}

Image ViewFigure::with(std::span<const Bitmap> views) const {
  const bool has_labels = !labels_.front().left.empty();
  if (!has_labels && full_error_.empty()) return views.front().to_image();
  // Runs of one panel stand side by side, and runs of three have a row each.
  const int columns = panels_ > 1 ? panels_ : static_cast<int>(views.size());
  const int rows = static_cast<int>(labels_.size()) / columns;
  const int panel_width = views.front().width / panels_;
  const int scale = max((panel_width + Figure::kMinLegendWidth / 2) / 200, 1);
  const int label_height = has_labels ? scale * Figure::kLabelHeight : 0;
  const int row_height = label_height + views.front().height;
  const int margin = scale * Figure::kMargin;
  const bool has_legend = !full_error_.empty();
  Figure figure(max(columns * panel_width, has_legend ? Figure::kMinLegendWidth : 0),
                rows * row_height + (has_legend ? scale * Figure::kLegendHeight : 0), scale);
  for (int cell = 0; cell < std::ssize(labels_); ++cell) {
    const int left = cell % columns * panel_width;
    const int top = cell / columns * row_height;
    if (cell % panels_ == 0) figure.paste(views[cell / panels_], left, top + label_height);
    // Labels that would run into the next panel are cut short.
    Label label = labels_[cell];
    std::string& longer = label.right.empty() ? label.left : label.right;
    while (!longer.empty() &&
           scale * Figure::width_of(concat(label.left, " ", label.right)) > panel_width - margin)
      longer.pop_back();
    figure.write(label.left, left + margin, top + 3 * scale);
    figure.write(label.right, left + panel_width - margin, top + 3 * scale, 1);
  }
  if (has_legend) figure.draw_error_legend(rows * row_height, full_error_);
  return figure.to_image();
}

}  // namespace limn
