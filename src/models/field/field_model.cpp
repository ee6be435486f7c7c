// Fits a Field to a picture or a volume: it draws the batches of pixels, schedules the learning
// rate, and carries the parameters over when the grid's levels change.
#include "models/field/field_model.h"

#include <algorithm>
#include <numeric>

#include "compute/for_each.h"
#include "models/field/encodings/grid.h"
#include "models/field/field_trainer.h"
#include "models/field/picture_start.h"
#include "models/field/tile_batches.h"
#include "models/field/voxel_points.h"
#include "models/sizing.h"
#include "models/tunable.h"
#include "operators/viewport_filter.h"

namespace limn {
namespace {

// A picture that is drawn smaller than its size is supersampled against aliasing, with up to this
// many samples along each side of a pixel. It is drawn in bands of about kBandSamples samples,
// which limits the memory that they take.
constexpr int kMaxSupersampling = 32;
constexpr std::int64_t kBandSamples = 1 << 22;

// The number of pixels in a step when batch_size is automatic. That setting's help repeats them.
constexpr int kGpuBatchPixels = 1 << 18;
constexpr int kCpuBatchPixels = 1 << 14;

// The CPU draws in tiles of 4 by 2 pixels. Its batches are small, so it trains on single pixels,
// which reach far more of the grid's entries in each step. In a large picture they miss the cache
// too often for that to pay.
constexpr int kMaxScatteredPixels = 1 << 21;
constexpr int kLog2CpuTileWidth = 2;
constexpr int kLog2CpuTileHeight = 1;

// The factor on the learning rate when `decay` is on. It is a trapezoid: a linear warm-up over the
// first 0.5% of the schedule, a plateau until 40%, and then a linear decay.
struct FieldRateSchedule {
  // The factor starts at warmup_start, and rises by warmup_slope over a whole schedule's length.
  float warmup_start = static_cast<float>(tunable("field.warmup_start", 0.01));
  float warmup_slope = static_cast<float>(tunable("field.warmup_slope", 200));
  // The decay takes this last fraction of the schedule, and stops at decay_floor.
  float decay_fraction = static_cast<float>(tunable("field.decay_fraction", 0.6));
  float decay_floor = static_cast<float>(tunable("field.decay_floor", 0.01));
  // A further factor for a fit whose weights started larger; see picture_start.cpp.
  float picture_factor = static_cast<float>(tunable("field.start.rate", 0.55));

  [[nodiscard]] float at(float fraction) const {
    return std::min(fraction * warmup_slope + warmup_start,
                    std::clamp((1 - fraction) / decay_fraction, decay_floor, 1.0F));
  }
};

// A box filter: one value of the picture becomes the mean of its `across` by `down` samples.
LIMN_HOST_DEVICE void average_samples(std::int64_t index, const float* samples, Shape shape,
                                      int across, int down, float* picture) {
  const auto pixel = static_cast<int>(index / shape.channels);
  const Shape fine{shape.width * across, 0, shape.channels};
  float sum = 0;
  for (int j = 0; j < down; ++j) {
    for (int i = 0; i < across; ++i) {
      sum += samples[fine.index(pixel % shape.width * across + i, pixel / shape.width * down + j) +
                     index % shape.channels];
    }
  }
  picture[index] = sum / static_cast<float>(across * down);
}

LIMN_HOST_DEVICE void copy_rows(std::int64_t row, const int* rows, const float* from, float* to) {
  if (rows[row] != kNewRow) to[row] = from[rows[row]];
}

class FieldModel final : public Model {
 public:
  FieldModel(Device& device, const ModelSettings& settings, const Domain& domain)
      : device_(device),
        domain_(domain),
        picture_(domain.shape()),
        settings_(settings),
        trainer_(device, static_cast<int>(domain.size.size()), domain.channels, settings.encoding,
                 settings.network),
        scratch_(device),
        coarse_parameters_(device),
        inputs_(InputMap::of(settings, domain)),
        voxels_(device, domain, inputs_) {}

  [[nodiscard]] ParameterLayout layout() const override { return field_.layout(); }
  [[nodiscard]] std::int64_t active_parameters() const override { return layout().size(); }
  [[nodiscard]] Settings resolved_settings() const override { return settings_.model; }
  void configure(const Settings& settings) override { settings_.model = settings; }

  [[nodiscard]] bool can_diverge() const override { return true; }
  // Released programs may call this older name.
  [[nodiscard]] bool can_be_wrecked() const override { return can_diverge(); }

  void initialize(const Image& /*picture*/, std::uint32_t seed,
                  std::span<float> parameters) override {
    randomize(seed, parameters);
  }

  void load(const Arrays& state, std::span<float> parameters) override {
    const Array& saved = require_array(state, "field.parameters", {layout().size()});
    guard_.load(state);
    device_.copy(parameters.data(), saved.values.data(), parameters.size_bytes());
  }

  std::vector<int> inherit(const Model& source, std::span<const float> source_parameters,
                           std::uint32_t seed, std::span<float> parameters) override {
    const auto& old = dynamic_cast<const FieldModel&>(source);
    randomize(seed, parameters);
    std::vector<int> rows = rows_kept_from(old);
    if (rows.empty()) return rows;
    // A new level's table starts at zero, so it does not change the picture. The network's weights
    // for its features stay random, which lets gradients reach it.
    const std::span<float> tables = parameters.subspan(field_.shape().weights());
    device_.zero(tables.data(), tables.size_bytes());
    const Buffer<int> on_device(device_, rows);
    for_each<copy_rows>(device_, std::ssize(rows), on_device.data(), source_parameters.data(),
                        parameters.data());
    guard_.reset(old.skipped_steps());
    return rows;
  }

  void save(std::span<const float> parameters, Arrays& state) const override {
    state["field.parameters"] = {{layout().size()}, download(device_, parameters)};
    guard_.save(state);
  }

  [[nodiscard]] Arrays export_arrays(std::span<const float> parameters) const override {
    const auto at = [&](double pixels, double pitch) {
      return static_cast<float>(inputs_.origin + pixels * pitch);
    };
    const auto axes = std::ssize(domain_.size);
    Array corners{{2, axes}, std::vector<float>(axes, at(0, 0))};
    corners.values.push_back(at(picture_.width, inputs_.pitch_x));
    corners.values.push_back(at(domain_.slice().height, inputs_.pitch_y));
    if (domain_.is_volume()) corners.values.push_back(at(domain_.depth(), inputs_.pitch_z));
    return {{"params", {{layout().size()}, download(device_, parameters)}},
            {"corners", corners},
            {"size", size_array_of(domain_)},
            {"channels", {{1}, {static_cast<float>(picture_.channels)}}}};
  }

  [[nodiscard]] std::unique_ptr<Codec> codec() const override {
    return make_field_codec(field_.shape().weights(), layout().size());
  }

  void draw(std::span<const float> parameters, const Viewport& viewport,
            std::span<float> picture) override {
    const bool is_on_grid = viewport.zoom_x == 1 && viewport.zoom_y == 1 &&
                            viewport.left == std::floor(viewport.left) &&
                            viewport.top == std::floor(viewport.top);
    if (domain_.is_volume()) {
      return is_on_grid ? draw_centers(parameters, viewport, picture.data())
                        : draw_interpolated(parameters, viewport, picture);
    }
    // An output pixel that covers this many is a mean of so many samples that any will do.
    const bool is_tiny = std::min(viewport.zoom_x, viewport.zoom_y) * kMaxSupersampling < 1;
    if (is_on_grid || is_tiny || settings_.model.as<bool>("raw"))
      return draw_raw(parameters, viewport, picture);
    draw_interpolated(parameters, viewport, picture);
  }

  void evaluate(std::span<const float> parameters, std::span<const float> points,
                std::span<float> values) override {
    field_.run(parameters, voxels_.at(points), {.outputs = values.data()});
  }

  [[nodiscard]] int levels() const override {
    return field_.grid() != nullptr ? field_.grid()->view().level_count : 0;
  }

  // The tables lie in order from coarse to fine, so this zeroes the end of the parameters.
  std::span<const float> up_to_level(std::span<const float> parameters, int level) override {
    const std::int64_t kept = field_.shape().weights() + field_.grid()->plan().parameters(level);
    coarse_parameters_.resize(parameters.size());
    coarse_parameters_.zero();
    device_.copy(coarse_parameters_.data(), parameters.data(), kept * sizeof(float));
    return coarse_parameters_.span();
  }

  void backward(std::span<const float> parameters, const Feedback& feedback, Progress /*progress*/,
                std::span<float> gradients) override {
    const FieldGradients of_mean =
        trainer_.mean_gradients(gradients.data(), static_cast<float>(picture_.values()));
    if (domain_.is_volume()) {
      return in_parts(Viewport::whole(picture_), [&](Matrix<const float> inputs,
                                                     std::int64_t first) {
        field_.run(parameters, inputs, {.output_gradients = feedback.gradient + first}, of_mean);
      });
    }
    field_.run(parameters, tiles_of(Viewport::whole(picture_)),
               {.output_gradients = feedback.gradient}, of_mean);
  }

  void apply(std::span<float> parameters, const Feedback& /*feedback*/, Progress progress,
             Optimizer& optimizer, std::span<float> gradients) override {
    guard_.step(optimizer, update_of(parameters, gradients, progress));
  }

  void verify(std::span<float> parameters, Optimizer& optimizer, bool schedule_ends) override {
    // A few skipped steps are normal. But a schedule must not end on parameters that draw NaNs.
    const bool ends_broken =
        schedule_ends && guard_.skipped_last_step() && !draws_finite(parameters);
    guard_.verify(parameters, optimizer, ends_broken ? 1 : StepGuard::kPatience);
  }
  [[nodiscard]] std::int64_t skipped_steps() const override { return guard_.skipped(); }

  std::unique_ptr<TrainingStep> fuse(const Objective& objective, Optimizer& optimizer,
                                     std::span<float> parameters) override {
    return std::make_unique<Fused>(*this, objective, optimizer, parameters);
  }

 private:
  // Calls `run(inputs, first_value)` for each part of a window on a volume's stacked slices.
  template <typename Run>
  void in_parts(const Viewport& window, Run run) {
    const std::int64_t voxels = std::int64_t{window.width} * window.height;
    for (std::int64_t first = 0; first < voxels; first += VoxelPoints::kMaxPart) {
      run(voxels_.in_window(window, first, min(voxels - first, VoxelPoints::kMaxPart)),
          first * picture_.channels);
    }
  }

  // Draws a viewport that lies on the pixels' grid.
  void draw_centers(std::span<const float> parameters, const Viewport& viewport, float* picture) {
    if (!domain_.is_volume())
      return field_.run(parameters, tiles_of(viewport), {.outputs = picture});
    in_parts(viewport, [&](Matrix<const float> inputs, std::int64_t first) {
      field_.run(parameters, inputs, {.outputs = picture + first});
    });
  }

  // Training sees only the pixels' centres, and between them a field may draw anything. So this
  // draws the centres that the viewport needs, and filters those.
  void draw_interpolated(std::span<const float> parameters, const Viewport& viewport,
                         std::span<float> picture) {
    const int width = pixels_read_for(viewport, picture_).width;
    const double row_samples = std::max(width, viewport.width) / std::min(viewport.zoom_y, 1.0);
    const int band_rows = std::max(static_cast<int>(kBandSamples / row_samples), 1);
    const Shape drawn{viewport.width, viewport.height, picture_.channels};
    for (int row = 0; row < viewport.height; row += band_rows) {
      const int rows = std::min(band_rows, viewport.height - row);
      const double corner = viewport.top + row / viewport.zoom_y;
      Viewport band = viewport;
      band.height = rows;
      band.top = corner;
      const Viewport read = pixels_read_for(band, picture_);
      const Shape centers{read.width, read.height, picture_.channels};
      scratch_.resize(centers.values());
      draw_centers(parameters, read, scratch_.data());
      band.left -= read.left;
      band.top -= read.top;
      resample_to_viewport(device_, scratch_.data(), centers, band,
                           picture.data() + drawn.index(0, row));
    }
  }

  void draw_raw(std::span<const float> parameters, const Viewport& viewport,
                std::span<float> picture) {
    const auto samples_at = [](double zoom) {
      constexpr double kZoomSlack = 0.999;  // so that a rounding error in the zoom adds no sample
      return static_cast<int>(
          std::clamp<double>(std::ceil(kZoomSlack / zoom), 1, kMaxSupersampling));
    };
    const int across = samples_at(viewport.zoom_x);
    const int down = samples_at(viewport.zoom_y);
    if (across * down == 1)
      return field_.run(parameters, tiles_of(viewport), {.outputs = picture.data()});

    const std::int64_t row_samples = std::int64_t{viewport.width} * across * down;
    const auto band_rows = static_cast<int>(std::max<std::int64_t>(kBandSamples / row_samples, 1));
    for (int top = 0; top < viewport.height; top += band_rows) {
      const Shape band{viewport.width, std::min(band_rows, viewport.height - top),
                       picture_.channels};
      scratch_.resize(band.values() * across * down);
      field_.run(parameters,
                 tiles_of({band.width * across, band.height * down, viewport.left,
                           viewport.top + top / viewport.zoom_y, viewport.zoom_x * across,
                           viewport.zoom_y * down}),
                 {.outputs = scratch_.data()});
      for_each<average_samples>(device_, band.values(), scratch_.data(), band, across, down,
                                picture.data() + band.index(0, top));
    }
  }

  // Trains on a batch of tiles, with the forward pass, the loss and the backward pass in one run of
  // the field. The error sums are scaled up to estimate those of the whole picture.
  class Fused final : public TrainingStep {
   public:
    Fused(FieldModel& model, const Objective& objective, Optimizer& optimizer,
          std::span<float> parameters)
        : model_(model),
          objective_(objective),
          optimizer_(optimizer),
          parameters_(parameters),
          gradients_(model.device_, parameters.size()) {}

    void invalidate() override {}

    void run(Progress progress, ErrorSums<float>* sums) override {
      Head head{.targets = objective_.target,
                .loss = objective_.loss,
                .weights = objective_.weights,
                .levels = objective_.levels,
                .sums = sums};
      const auto train_on = [&](const auto& batch, float fraction) {
        head.sums_factor = 1 / fraction;
        model_.trainer_.step(batch, head, fraction * static_cast<float>(model_.picture_.values()),
                             optimizer_,
                             model_.update_of(parameters_, gradients_.span(), progress));
      };
      if (model_.domain_.is_volume()) {
        const std::int64_t voxels = objective_.shape.pixels();
        const Random random = Random(progress.seed).fork(static_cast<std::uint32_t>(progress.step));
        const VoxelPoints::Samples batch =
            objective_.surface != nullptr
                ? model_.voxels_.around(*objective_.surface, progress, model_.batch_size())
                : model_.voxels_.at_random(objective_, random, min(model_.batch_size(), voxels));
        head.targets = batch.targets;
        head.weights = batch.weights;
        train_on(batch.inputs, static_cast<float>(batch.inputs.rows) / static_cast<float>(voxels));
      } else {
        const PixelTiles batch = model_.batch(progress);
        train_on(batch, static_cast<float>(batch.count) / static_cast<float>(batch.total()));
      }
    }

   private:
    FieldModel& model_;
    Objective objective_;
    Optimizer& optimizer_;
    std::span<float> parameters_;
    Buffer<float> gradients_;
  };

  // tiny-cuda-nn's configs have no decay, and keep that library's initial weights.
  [[nodiscard]] bool has_picture_start() const {
    const NetworkShape& shape = field_.shape();
    return settings_.model.as<bool>("decay") && !settings_.restraint.has_operator &&
           !domain_.is_volume() && levels() > 0 && shape.hidden_layers > 0 &&
           shape.activation == Activation::kRelu;
  }

  void randomize(std::uint32_t seed, std::span<float> parameters) {
    field_.initialize(Random(seed), parameters);
    if (!has_picture_start()) return;
    std::vector<float> weights =
        download<float>(device_, parameters.first(field_.shape().weights()));
    suit_weights_to_picture(weights, field_.shape(), field_.grid()->width(), domain_);
    device_.copy(parameters.data(), weights.data(), weights.size() * sizeof(float));
  }

  bool draws_finite(std::span<const float> parameters) {
    Buffer<float> picture(device_, picture_.values());
    draw(parameters, Viewport::whole(picture_), picture.span());
    const std::vector<float> values = picture.download();
    return std::all_of(values.begin(), values.end(),
                       [](float value) { return std::isfinite(value); });
  }

  [[nodiscard]] Update update_of(std::span<float> parameters, std::span<float> gradients,
                                 Progress progress) const {
    const float factor =
        settings_.model.as<bool>("decay") ? rate_schedule_.at(progress.fraction) : 1;
    return {parameters.data(), gradients.data(), std::ssize(parameters),
            settings_.restraint.rate * factor *
                (has_picture_start() ? rate_schedule_.picture_factor : 1)};
  }

  // Selects every tile of a viewport.
  [[nodiscard]] PixelTiles tiles_of(const Viewport& viewport) const {
    const auto axis = [&](int pixels, int log2_tile, double corner, double zoom, double pitch) {
      return PixelTiles::Axis{pixels, log2_tile,
                              static_cast<float>(inputs_.origin + (corner + 0.5 / zoom) * pitch),
                              static_cast<float>(pitch / zoom)};
    };
    const bool is_gpu = device_.is_cuda();
    PixelTiles tiles{axis(viewport.width, is_gpu ? PixelTiles::kLog2GpuWidth : kLog2CpuTileWidth,
                          viewport.left, viewport.zoom_x, inputs_.pitch_x),
                     axis(viewport.height, is_gpu ? PixelTiles::kLog2GpuHeight : kLog2CpuTileHeight,
                          viewport.top, viewport.zoom_y, inputs_.pitch_y)};
    tiles.count = tiles.total();
    return tiles;
  }

  [[nodiscard]] std::int64_t batch_size() const {
    const auto size = settings_.model.as<std::int64_t>("batch_size");
    return size > 0 ? size : device_.is_cuda() ? kGpuBatchPixels : kCpuBatchPixels;
  }

  // Selects the tiles of one step.
  [[nodiscard]] PixelTiles batch(Progress progress) const {
    const std::int64_t size = batch_size();
    PixelTiles tiles = tiles_of(Viewport::whole(picture_));
    if (!device_.is_cuda() && size < picture_.pixels() && picture_.pixels() <= kMaxScatteredPixels)
      tiles.x.log2_tile = tiles.y.log2_tile = 0;
    // At a constant learning rate, epochs make a close fit swing widely.
    return batch_of_tiles(tiles, size, progress, /*in_epochs=*/settings_.model.as<bool>("decay"));
  }

  // The map of rows from `old`, in which each row is a single parameter. It is empty unless the two
  // models differ in nothing but the number of their grids' levels.
  [[nodiscard]] std::vector<int> rows_kept_from(const FieldModel& old) const {
    Settings old_encoding = old.settings_.encoding;
    if (old_encoding.is("Grid") && settings_.encoding.is("Grid")) {
      old_encoding.set("n_levels", settings_.encoding.get("n_levels"));
    }
    const auto layers_of = [](const NetworkShape& shape) {
      return std::tuple(shape.width, shape.hidden_layers, shape.activation,
                        shape.output_activation);
    };
    if (old_encoding.change_from(settings_.encoding) != Effect::kNone ||
        layers_of(old.field_.shape()) != layers_of(field_.shape()) ||
        old.inputs_.pitch_x != inputs_.pitch_x || old.inputs_.pitch_y != inputs_.pitch_y ||
        (domain_.is_volume() && old.inputs_.pitch_z != inputs_.pitch_z)) {
      return {};
    }
    std::vector<int> rows(layout().size(), kNewRow);
    const auto keep = [&](std::int64_t first, std::int64_t old_first, std::int64_t count) {
      std::iota(rows.begin() + first, rows.begin() + first + count, static_cast<int>(old_first));
    };
    const NetworkShape& shape = field_.shape();
    const NetworkShape& old_shape = old.field_.shape();
    const int columns = levels() == old.levels()
                            ? shape.inputs
                            : std::min(field_.grid()->width(), old.field_.grid()->width());
    // The first matrix has a column for each feature, so each of its rows keeps the columns that
    // both models have.
    const int first_rows = shape.matrix(0).rows;
    for (int row = 0; row < first_rows; ++row)
      keep(row * shape.inputs, row * old_shape.inputs, columns);
    // The later matrices follow unchanged, and then the tables of the levels that both models have.
    const int rest = first_rows * shape.inputs;
    const int old_rest = first_rows * old_shape.inputs;
    keep(rest, old_rest, std::min(layout().size() - rest, old.layout().size() - old_rest));
    return rows;
  }

  Device& device_;
  Domain domain_;
  Shape picture_;
  ModelSettings settings_;
  FieldTrainer trainer_;
  Field& field_ = trainer_.field;
  StepGuard& guard_ = trainer_.guard;
  Buffer<float> scratch_;
  Buffer<float> coarse_parameters_;
  InputMap inputs_;
  VoxelPoints voxels_;
  FieldRateSchedule rate_schedule_;
};

}  // namespace

std::unique_ptr<Model> make_field_model(Device& device, const ModelSettings& settings,
                                        const Domain& domain) {
  return std::make_unique<FieldModel>(device, settings, domain);
}

}  // namespace limn
