// The triangle model, and how it is trained.
//
// A fit starts with the background alone. The densifier adds triangles where the error is, and
// relocates the least important ones (spawn_math.h). A new triangle lies on top of the others, and
// training never reorders them.
//
// Training draws soft edges, which have gradients, after Liu, Li, Chen and Li, "Soft Rasterizer: A
// Differentiable Renderer for Image-based 3D Reasoning", 2019. The softness is annealed until the
// picture looks like the hard-edged one that draw() and an SVG give. triangle_math.h has the step.
#include "models/triangles/triangle_model.h"

#include <algorithm>
#include <numeric>

#include "models/densify/spawner.h"
#include "models/own_frame.h"
#include "models/triangles/background.h"
#include "models/triangles/compositor.h"
#include "models/triangles/spawn_math.h"
#include "models/triangles/tuning.h"

namespace limn {
namespace {

// The map from the picture's pixels to a viewport's, and the limit on opacity for its edge rule.
struct ViewTransform {
  Point corner;  // the viewport's top left corner, in the picture's pixels
  Point zoom;
  float max_opacity;
};

// Puts one row of parameters into the compositor's list.
LIMN_HOST_DEVICE void place_triangle(std::int64_t row, const float* parameters, const float* depths,
                                     ViewTransform view, TriangleList list) {
  const float* triangle = parameters + row * (kFillColor + list.colors);
  Corners corners = corners_of(triangle);
  LIMN_UNROLL
  for (Point& corner : corners) {
    corner = {(corner.x - view.corner.x) * view.zoom.x, (corner.y - view.corner.y) * view.zoom.y};
  }
  ScreenTriangle on_screen{};
  on_screen.opacity = min(triangle[kOpacity], view.max_opacity);
  on_screen.depth = depths[row];
  LIMN_UNROLL
  for (int c = 0; c < kMaxColors; ++c)
    on_screen.color[c] = triangle[kFillColor + min(c, list.colors - 1)];
  list.put(row, corners, on_screen);
}

// Scales a triangle's importance by the loss's weight at its centroid.
LIMN_HOST_DEVICE void discount_triangle(std::int64_t row, const float* parameters, int width,
                                        const float* weights, Shape picture, float* stats) {
  const Corners corners = corners_of(parameters + row * width);
  const Point sum = corners[0] + corners[1] + corners[2];
  discount_importance(stats + row * kStatFields, weights, picture, sum.x / 3 - 0.5F,
                      sum.y / 3 - 0.5F);
}

// Prepares one row for the optimiser: it writes the gradients and zeroes the step. It also updates
// the triangle's importance.
template <int kColors>
LIMN_HOST_DEVICE void differentiate_triangle(std::int64_t row, const float* parameters,
                                             const float* sums, TriangleStepParams params,
                                             const ErrorSums<float>* errors, float* stats,
                                             float* gradients, float* steps) {
  constexpr int kWidth = kFillColor + kColors;
  float gradient[kWidth];
  update_stats(stats + row * kStatFields,
               own_frame_gradient<kColors>(parameters + row * kWidth, sums + row * kTriangleSums,
                                           params, *errors, gradient));
  LIMN_UNROLL
  for (int i = 0; i < kWidth; ++i) {
    gradients[row * kWidth + i] = gradient[i];
    steps[row * kWidth + i] = 0;
  }
}

template <int kColors>
LIMN_HOST_DEVICE void step_triangle(std::int64_t row, float* parameters, const float* steps,
                                    const float* sums, TriangleStepParams params,
                                    const ErrorSums<float>* errors) {
  constexpr int kWidth = kFillColor + kColors;
  move_triangle<kColors>(parameters + row * kWidth, steps + row * kWidth,
                         sums + row * kTriangleSums, params, *errors);
}

// Returns model.count, or the automatic count that the setting's help describes.
int triangle_count(const Settings& settings, CapacityScale scale, Shape picture) {
  constexpr double kPixelsPerTriangle = 390;
  constexpr int kMinCount = 100;
  constexpr int kMaxCount = 10'000;
  return resolve_count(settings, picture, kPixelsPerTriangle / scale.capacity, kMinCount,
                       kMaxCount);
}

class TriangleModel final : public Model {
 public:
  TriangleModel(Device& device, const Settings& settings, CapacityScale scale, const Domain& domain)
      : device_(device),
        picture_(domain.shape()),
        colors_(domain.color_channels()),
        settings_(settings),
        tuning_(triangle_tuning()),
        rate_scale_(scale.rate),
        densifier_(device, "triangles", triangle_count(settings, scale, picture_),
                   tuning_.schedule),
        depths_(device, densifier_.count()),
        marked_depths_(device, densifier_.count()),
        steps_(device, layout().size()),
        compositor_(device) {
    // Reserve room for the final count, so that growth allocates nothing.
    compositor_.begin({}, densifier_.count());
  }

  [[nodiscard]] ParameterLayout layout() const override {
    return {densifier_.count(), kFillColor + colors_};
  }
  [[nodiscard]] std::int64_t active_parameters() const override {
    return std::int64_t{densifier_.active_count()} * layout().row_width;
  }
  [[nodiscard]] Settings resolved_settings() const override {
    Settings resolved = settings_;
    resolved.set("count", densifier_.count());
    return resolved;
  }
  void configure(const Settings& settings) override { settings_ = settings; }
  void check_optimizer(const Settings& optimizer) const override {
    check_own_frame_optimizer("triangles", optimizer);
  }
  [[nodiscard]] bool premultiplies() const override { return picture_.channels > colors_; }

  // A fit begins with the background alone, so there are no parameters to write.
  void initialize(const Image& picture, std::uint32_t /*seed*/,
                  std::span<float> /*parameters*/) override {
    const std::optional<float> mask = mask_background(picture);
    is_mask_ = mask.has_value();
    background_ = plain_background(picture);
    if (mask) background_.fill(*mask);
    densifier_.initialize(0);
    top_depth_ = 0;
  }

  void load(const Arrays& state, std::span<float> parameters) override {
    const Array& triangles =
        require_array(state, "triangles.parameters", {layout().rows, layout().row_width});
    const Array& depths = require_array(state, "triangles.depths", {layout().rows});
    const Array& background = require_array(state, "triangles.background", {picture_.channels});
    is_mask_ = require_array(state, "triangles.mask", {1}).values[0] != 0;
    densifier_.load(state);
    // The step and the compositor's sort keys rely on these conditions.
    for (int row = 0; row < densifier_.active_count(); ++row) {
      const float* triangle = &triangles.values[static_cast<std::size_t>(row) * layout().row_width];
      const auto is_fraction = [](float value) { return value >= 0 && value <= 1; };
      if (!(thickness_of(corners_of(triangle)) > 0) || triangle[kOpacity] < kMinTriangleOpacity ||
          !std::all_of(triangle + kOpacity, triangle + layout().row_width, is_fraction) ||
          std::signbit(depths.values[row])) {
        throw Error("a saved triangle is impossible");
      }
    }
    std::copy(background.values.begin(), background.values.end(), background_.begin());
    top_depth_ = *std::max_element(depths.values.begin(), depths.values.end());
    depths_.upload(depths.values);
    device_.copy(parameters.data(), triangles.values.data(), parameters.size_bytes());
  }

  std::vector<int> inherit(const Model& source, std::span<const float> source_parameters,
                           std::uint32_t /*seed*/, std::span<float> parameters) override {
    const auto& old = dynamic_cast<const TriangleModel&>(source);
    background_ = old.background_;
    is_mask_ = old.is_mask_;
    top_depth_ = old.top_depth_;
    std::vector<int> rows = densifier_.inherit(old.densifier_, old.densifier_.importance());
    pick_rows(device_, source_parameters, layout().row_width, rows, parameters);
    pick_rows(device_, old.depths_.span(), 1, rows, depths_.span());
    return rows;
  }

  void save(std::span<const float> parameters, Arrays& state) const override {
    state["triangles.parameters"] = {{layout().rows, layout().row_width},
                                     download(device_, parameters)};
    state["triangles.depths"] = {{layout().rows}, depths_.download()};
    state["triangles.background"] = color_array(background_, picture_);
    state["triangles.mask"] = {{1}, {is_mask_ ? 1.0F : 0.0F}};
    densifier_.save(state);
  }

  // The exported triangles are sorted from the bottom up, so they need no depths.
  [[nodiscard]] Arrays export_arrays(std::span<const float> parameters) const override {
    const std::vector<float> triangles = download(device_, parameters.first(active_parameters()));
    const std::vector<float> depths = depths_.download();
    std::vector<std::size_t> rows(densifier_.active_count());
    std::iota(rows.begin(), rows.end(), 0);
    std::stable_sort(rows.begin(), rows.end(),
                     [&](auto a, auto b) { return depths[a] < depths[b]; });
    Array vertices{{densifier_.active_count(), 3, 2}, {}};
    Array opacities{{densifier_.active_count()}, {}};
    Array colors{{densifier_.active_count(), colors_}, {}};
    for (const std::size_t row : rows) {
      const float* triangle = &triangles[row * layout().row_width];
      vertices.values.insert(vertices.values.end(), triangle + kCorners, triangle + kOpacity);
      opacities.values.push_back(triangle[kOpacity]);
      colors.values.insert(colors.values.end(), triangle + kFillColor,
                           triangle + kFillColor + colors_);
    }
    Color background = background_;
    if (premultiplies()) unpremultiply(background.data(), picture_.channels);
    return {{"vertices", vertices},
            {"opacities", opacities},
            {"colors", colors},
            {"background", color_array(background, picture_)},
            {"size", size_array(picture_)}};
  }

  [[nodiscard]] std::unique_ptr<Codec> codec() const override {
    return make_triangle_codec(picture_, densifier_.count());
  }

  void draw(std::span<const float> parameters, const Viewport& viewport,
            std::span<float> picture) override {
    composite(parameters, viewport, EdgeRule::hard(), picture);
  }

  // Unless model.sigma fixes it, the softness falls to kSharpSigma, most quickly at the start.
  [[nodiscard]] float softness(float fraction) const override {
    if (settings_.get("sigma") > 0) return settings_.as<float>("sigma");
    const float spacing = mean_spacing(picture_, densifier_.count());
    const float initial = max(tuning_.initial_sigma * spacing, kSharpSigma);
    const float time_left = max(1 - fraction / tuning_.anneal_end, 0);
    return kSharpSigma *
           std::pow(initial / kSharpSigma, std::pow(time_left, tuning_.anneal_exponent));
  }

  void draw_soft(std::span<const float> parameters, const Viewport& viewport, float fraction,
                 std::span<float> picture) override {
    const auto zoom = static_cast<float>(std::sqrt(viewport.zoom_x * viewport.zoom_y));
    // The softness scales with the zoom, but zooming out must not make the edges alias.
    const float sigma = max(softness(fraction) * zoom, min(softness(fraction), kSharpSigma));
    composite(parameters, viewport, soft_edges(sigma), picture);
  }

  void begin_schedule() override { densifier_.begin_schedule(); }

  std::function<void()> bookmark() override {
    const std::size_t bytes = depths_.span().size_bytes();
    device_.copy(marked_depths_.data(), depths_.data(), bytes);
    return [this, bytes, count = densifier_.active_count()] {
      device_.copy(depths_.data(), marked_depths_.data(), bytes);
      densifier_.shrink_to(count);
    };
  }

  // This only fills the compositor's sums. apply() turns them into gradients.
  void backward(std::span<const float> /*parameters*/, const Feedback& feedback,
                Progress /*progress*/, std::span<float> /*gradients*/) override {
    compositor_.differentiate(feedback.picture, feedback.gradient);
  }

  void apply(std::span<float> parameters, const Feedback& feedback, Progress progress,
             Optimizer& optimizer, std::span<float> gradients) override {
    const float* sums = compositor_.sums();
    const float decay =
        std::pow((1 - progress.fraction) / tuning_.decay_duration, tuning_.decay_exponent);
    const TriangleStepParams params{.tuning = tuning_.step,
                                    .rate = rate_scale_ * std::min(1.0F, decay),
                                    .count = static_cast<float>(densifier_.count()),
                                    .width = static_cast<float>(picture_.width),
                                    .height = static_cast<float>(picture_.height),
                                    .is_silhouette = is_mask_ && settings_.as<bool>("silhouette"),
                                    .preconditions = needs_preconditioning(optimizer)};
    with_constant<1, 3>(colors_, [&](auto colors) {
      // The optimiser is given zeros as its parameters, so what it leaves there is its step.
      for_each<differentiate_triangle<colors()>>(
          device_, densifier_.active_count(), parameters.data(), sums, params, feedback.sums,
          densifier_.stats(), gradients.data(), steps_.data());
      optimizer.step({steps_.data(), gradients.data(), std::ssize(gradients)});
      for_each<step_triangle<colors()>>(device_, densifier_.active_count(), parameters.data(),
                                        steps_.data(), sums, params, feedback.sums);

      // Densification comes last, because the sums belong to the triangles that were drawn.
      RefinePlan refine_plan = densifier_.plan(progress);
      if (!refine_plan.any()) return;
      refine_plan.follows_discount = refine_plan.relocations > 0 && feedback.weights != nullptr;
      if (refine_plan.follows_discount) {
        for_each<discount_triangle>(device_, refine_plan.active_count, parameters.data(),
                                    layout().row_width, feedback.weights, picture_,
                                    densifier_.stats());
      }
      const TriangleSpawner<colors()> spawner{tuning_.spawn,
                                              picture_,
                                              feedback.picture,
                                              feedback.residual,
                                              parameters.data(),
                                              depths_.data(),
                                              ++top_depth_,
                                              mean_spacing(picture_, refine_plan.grown_count),
                                              params.is_silhouette ? 1 - background_[0] : -1};
      optimizer.follow(optimizer, densifier_.refine(refine_plan, spawner));
    });
  }

 private:
  // Draws the active triangles with soft or hard edges.
  void composite(std::span<const float> parameters, const Viewport& viewport, EdgeRule rule,
                 std::span<float> picture) {
    const ViewTransform view{
        {static_cast<float>(viewport.left), static_cast<float>(viewport.top)},
        {static_cast<float>(viewport.zoom_x), static_cast<float>(viewport.zoom_y)},
        rule.is_hard() ? 1 : kMaxSoftOpacity};
    const TriangleList format{viewport.width, viewport.height, colors_, premultiplies(), rule};
    for_each<place_triangle>(device_, densifier_.active_count(), parameters.data(), depths_.data(),
                             view, compositor_.begin(format, densifier_.active_count()));
    compositor_.bin();
    compositor_.draw(background_, picture.data());
  }

  Device& device_;
  Shape picture_;
  int colors_;  // the number of channels, not counting alpha
  Settings settings_;
  TriangleTuning tuning_;
  float rate_scale_;      // the operator's factor on the learning rate
  Color background_{};    // premultiplied if the picture has alpha
  bool is_mask_ = false;  // whether mask_background() recognised the picture
  Densifier densifier_;
  Buffer<float> depths_;         // one for each row
  Buffer<float> marked_depths_;  // as bookmark() found them
  float top_depth_ = 0;  // the depth of the newest triangles, which rises with each densification
  Buffer<float> steps_;  // the optimiser's output, laid out like the parameters
  Compositor compositor_;
};

}  // namespace

Footprint triangle_footprint(const ModelSettings& settings, const Domain& domain) {
  const double count = triangle_count(settings.model, settings.restraint, domain.shape());
  return {.parameters = count * (kFillColor + domain.color_channels()),
          .bytes_per_parameter = 50,
          .bytes_per_value = domain.has_alpha() ? 28.0 : 16.0};
}

std::unique_ptr<Model> make_triangle_model(Device& device, const ModelSettings& settings,
                                           const Domain& domain) {
  if (const int colors = domain.color_channels(); colors != 1 && colors != 3) {
    throw UsageError(
        "triangles fit one or three channels, with or without alpha, and this picture has ", colors,
        " that are not alpha; choose another model, or if the last is transparency, add --set "
        "train.alpha=last");
  }
  return std::make_unique<TriangleModel>(device, settings.model, settings.restraint, domain);
}

}  // namespace limn
