// The background jobs that write the viewer's files.
#include "apps/viewer/ui/saver.h"

#include <iomanip>

#include "apps/viewer/ui/reports.h"
#include "apps/viewer/ui/view_figure.h"
#include "limn/exports.h"
#include "limn/surfaces.h"
#include "problem/preprocess.h"

namespace limn {
namespace {

constexpr int kMaxRecordedSide = 1920;
constexpr int kFrameMilliseconds = 50;

// Asks the run at once, and returns a function that waits for the answer. A job of the file worker
// calls that, so the window never waits.
template <typename Question>
auto answer_of(Run& run, Question question) {
  return [answer = run.ask(question).share()] { return answer.get(); };
}

// Returns a function that gives `value`, for data that is already at hand.
template <typename T>
auto just(T value) {
  return [value = std::move(value)] { return value; };
}

// Shrinks a view so that no side of its frames exceeds kMaxRecordedSide.
View within_recorded_size(View view) {
  Viewport& viewport = view.viewport;
  const double factor = std::min(
      1.0, 1.0 * kMaxRecordedSide / std::max(view.panels() * viewport.width, viewport.height));
  const auto shrunk = [&](int pixels) { return std::max(static_cast<int>(pixels * factor), 1); };
  viewport = {shrunk(viewport.width), shrunk(viewport.height),  viewport.left,
              viewport.top,           viewport.zoom_x * factor, viewport.zoom_y * factor};
  view.wipe = shrunk(view.wipe);
  return view;
}

void write_frames(const Path& folder, const std::vector<Bitmap>& frames) {
  std::filesystem::create_directory(folder);
  for (std::size_t i = 0; i < frames.size(); ++i)
    save_image(folder / concat(std::setfill('0'), std::setw(4), i, ".png"), frames[i].to_image());
}

}  // namespace

Path Saver::path_for(const UiState& state, const std::string& suffix) const {
  return folder_ / (Path(state.status().name).stem().string() + suffix);
}

template <typename Get, typename Write>
void Saver::save(const Path& wanted, Get get, Write write) {
  files_.add([=] {
    const Path path = unused_path(std::filesystem::absolute(wanted));
    write(path, get());
    return "saved " + path.string();
  });
}

// A PNG gets the view's stretch, window and exposure, so that it looks as it does on screen. Other
// formats keep the values.
void Saver::save_picture(const UiState& state, glm::ivec2 size, const Path& path) {
  const bool follows_view = extension_of(path) == ".png";
  const DrawOptions options{.stretched = follows_view && state.view.look.stretched,
                            .keeps_known = state.view.look.keeps_known};
  const ValueRange window = follows_view ? state.view.window : ValueRange();
  const double cursor_z = state.view.volume.cursor[2];
  const float stops = follows_view ? state.view.exposure : 0;
  save(
      path,
      answer_of(runs_.at(state.selected),
                [=](Trainer& fit) {
                  if (fit.problem().given().stands_for_mesh() && !follows_view)
                    return extract_distances(fit);
                  // A PNG of a volume is its slice across z.
                  if (const Domain own = fit.domain(); own.is_volume() && follows_view) {
                    const Shape slice = own.slice();
                    const int z = min(static_cast<int>(cursor_z * own.depth()), own.depth() - 1);
                    return windowed(
                        fit.render({slice.width, slice.height, 0, 1.0 * z * slice.height}, options),
                        window);
                  }
                  const Viewport whole{size.x,
                                       size.y,
                                       0,
                                       0,
                                       1.0 * size.x / fit.shape().width,
                                       1.0 * size.y / fit.shape().height};
                  Image picture = exposed(windowed(fit.render(whole, options), window), stops);
                  // Behind an operator, the measurement's bit depth may not hold the picture's
                  // values.
                  if (!follows_view && outgrows_codes(picture, fit.problem().range()))
                    picture.bit_depth = 32;
                  return picture;
                }),
      save_image);
}

void Saver::save_view(const UiState& state, const Path& path) {
  std::vector<std::shared_future<Bitmap>> answers;
  for (const int slot : state.open_slots())
    answers.push_back(runs_.at(slot).ask_for_view(state.view));
  const auto whole = [answers, figure = ViewFigure(state)] {
    std::vector<Bitmap> parts(answers.size());
    std::ranges::transform(answers, parts.begin(), [](const auto& answer) { return answer.get(); });
    return figure.with(parts);
  };
  save(path, whole, save_image);
}

void Saver::record(const UiState& state, bool is_animation) {
  if (recording_.frames.valid()) return;
  recording_ = {runs_.at(state.selected).record(within_recorded_size(state.view)), state.selected,
                path_for(state, is_animation ? "-fit.webp" : "-frames"), is_animation};
}

bool Saver::update() {
  std::optional<std::vector<Bitmap>> frames = take_if_ready(recording_.frames);
  if (frames && !frames->empty()) {
    const auto kept = std::make_shared<std::vector<Bitmap>>(std::move(*frames));
    save(recording_.path, just(kept),
         [is_animation = recording_.is_animation](const Path& path, const auto& all) {
           is_animation ? write_file(path, encode_animation(*all, kFrameMilliseconds))
                        : write_frames(path, *all);
         });
  }
  return recording_.frames.valid();
}

void Saver::finish() {
  if (!recording_.frames.valid()) return;
  runs_.at(recording_.slot).stop_recording();
  recording_.frames.wait();
  update();
}

void Saver::export_fit(const UiState& state, const Exporter& exporter) {
  export_to(state, exporter, path_for(state, concat("-", exporter.suffix, exporter.extension)), 0);
}

void Saver::export_to(const UiState& state, const Exporter& exporter, const Path& path,
                      std::int64_t packed_bytes) {
  const auto encode = [&exporter, packed_bytes, name = path.stem().string()](Trainer& fit) {
    // The model may have changed since the menu was drawn.
    if (!can_export(fit.config(), exporter))
      throw Error("this model cannot be exported as ", exporter.extension);
    return exported(fit, exporter, packed_bytes, name);
  };
  save(path, answer_of(runs_.at(state.selected), encode), write_file);
}

void Saver::save_as_asked(const UiState& state) {
  const SaveRequest& request = state.save;
  const std::vector<SaveFormat> formats = save_formats(state.status());
  const SaveFormat& format = formats[request.chosen(formats)];
  const Path path = request.path_for(format);
  if (format.exporter == nullptr) {
    if (applies(state, format.action)) perform(state, format.action, path);
    return;
  }
  export_to(state, *format.exporter, path,
            format.takes_size() ? std::llround(1e3 * request.kilobytes) : 0);
}

bool Saver::perform(const UiState& state, Action action, const Path& asked) {
  using enum Action;
  const RunStatus& status = state.status();
  Run& run = runs_.at(state.selected);
  const glm::ivec2 own_size(status.shape.width, status.shape.height);
  const auto asked_or = [&](const std::string& suffix) {
    return asked.empty() ? path_for(state, suffix) : asked;
  };
  const auto save_text = [&](const std::string& suffix, auto get) {
    save(path_for(state, suffix), get, write_file);
  };
  const auto save_surface = [&](const char* extension) {
    save(asked_or(concat("-fit", extension)),
         answer_of(run, [](Trainer& fit) { return extract_surface(fit); }), save_mesh);
  };
  switch (action) {
    case kExportObj: save_surface(".obj"); break;
    case kExportPly: save_surface(".ply"); break;
    case kExportStl: save_surface(".stl"); break;
    case kSavePicture: save_picture(state, own_size, asked_or("-fit.png")); break;
    case kSaveSizedPicture:
      save_picture(state, state.picture_size,
                   asked_or(concat("-", state.picture_size.x, "x", state.picture_size.y,
                                   state.picture_is_exr ? ".exr" : ".png")));
      break;
    case kExportValues:
      save_picture(state, own_size, asked_or("-fit" + values_extension(status)));
      break;
    case kSaveAsAsked: save_as_asked(state); break;
    case kSaveView: save_view(state, asked_or("-view.png")); break;
    case kSaveWindow:
      screen_.capture([this, path = path_for(state, "-window.png")](Bitmap bitmap) {
        save(
            path, [kept = std::make_shared<Bitmap>(std::move(bitmap))] { return kept->to_image(); },
            save_image);
      });
      break;
    case kSaveCheckpoint:
      save(asked_or("-fit.limn"), answer_of(run, [](Trainer& fit) { return fit.checkpoint(); }),
           [this, status](const Path& path, const Checkpoint& checkpoint) {
             save_checkpoint(path, checkpoint);
             autosave_.mark_saved(status);
           });
      break;
    case kRecordWebp: record(state, true); break;
    case kRecordFrames: record(state, false); break;
    case kStopRecording: runs_.at(recording_.slot).stop_recording(); break;
    case kExportCurves: save_text("-plot.csv", just(curves_csv(state))); break;
    case kExportTable: save_text("-table.csv", just(table_csv(state))); break;
    default: return false;
  }
  return true;
}

}  // namespace limn
