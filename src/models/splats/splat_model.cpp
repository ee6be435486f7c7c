// Implements Model for splats. This file holds the state of a fit and launches the kernels, whose
// maths is in the *_math.h headers.
#include "models/splats/splat_model.h"

#include <algorithm>

#include "models/densify/spawner.h"
#include "models/own_frame.h"
#include "models/splats/enlargement.h"
#include "models/splats/fused.h"
#include "models/splats/general_math.h"
#include "models/splats/gsasr_math.h"
#include "models/splats/splat_rows.h"
#include "models/splats/splat_search.h"
#include "models/splats/viewport_math.h"
#include "optimizers/adam.h"

namespace limn {
namespace {

// Returns model.count, or its automatic value.
int splat_count(const Settings& settings, CapacityScale capacity_scale, Shape picture) {
  constexpr double kPixelsPerSplat = 39;
  constexpr double kMinAutomaticCount = 256;
  constexpr double kMaxAutomaticCount = 4e6;
  return resolve_count(settings, picture, kPixelsPerSplat / capacity_scale.capacity,
                       kMinAutomaticCount, kMaxAutomaticCount);
}

// Splats that share a pixel all see its error, and would each correct the whole of it. So with more
// splats than pixels, each takes only a fraction of a step, and a new one starts fainter.
SplatTuning tuning_for(const SplatFormat& format, int count, Shape picture) {
  SplatTuning tuning = splat_tuning(format.waves);
  const float pixels_each = static_cast<float>(picture.pixels()) / static_cast<float>(count);
  tuning.coarse.end *= std::min(1.0F, pixels_each / tuning.coarse.pixels_per_splat);
  const float fraction = std::min(1.0F, pixels_each);
  SplatStepTuning& step = tuning.step;
  for (float* size :
       {&step.shift, &step.scale, &step.shear, &step.frequency, &step.wave_shift, &step.wave_scale})
    *size *= std::sqrt(fraction);
  for (float* size : {&step.color, &tuning.spawn.gain, &tuning.spawn.wave_gain}) *size *= fraction;
  return tuning;
}

class SplatModel final : public Model {
 public:
  SplatModel(Device& device, const Settings& settings, CapacityScale capacity_scale, Shape picture)
      : device_(device),
        picture_(picture),
        settings_(settings),
        capacity_scale_(capacity_scale),
        format_(SplatFormat::of(settings, picture)),
        tuning_(tuning_for(format_, splat_count(settings, capacity_scale, picture), picture)),
        densifier_(device, "splats", splat_count(settings, capacity_scale, picture),
                   tuning_.densify),
        gaussians_(device),
        paints_(device),
        energies_(device, densifier_.count()),
        steps_(device),
        rasterizer_(device),
        enlarger_(device, picture) {
    if (has_many_channels() && format_.waves)
      refuse_many_channels("a wave", "set model.kernel=gaussian");
    configure(settings);
  }

  [[nodiscard]] ParameterLayout layout() const override {
    return {densifier_.count(), format_.width()};
  }
  [[nodiscard]] std::int64_t active_parameters() const override {
    return std::int64_t{densifier_.active_count()} * layout().row_width;
  }

  [[nodiscard]] Settings resolved_settings() const override {
    Settings resolved = settings_;
    resolved.set("count", densifier_.count());
    if (resolved.get("sigma") == 0) resolved.set("sigma", max_sigma_);
    return resolved;
  }

  void configure(const Settings& settings) override {
    settings_ = settings;
    const double spacing = mean_spacing(picture_, densifier_.count());
    const double sigma = settings.get("sigma") > 0
                             ? settings.get("sigma")
                             : std::max(tuning_.max_sigma * spacing, max_adopted_sigma_);
    max_sigma_ = static_cast<float>(std::clamp<double>(sigma, kMinSigma, kMaxSigma));
    clip_ =
        gsasr_clip(picture_.width, picture_.height, settings.as<float>("dmax"), format_.cutoff());
    clip_.floor = format_.cutoff();
    use_pyramid_ = settings.as<bool>("pyramid");
    min_sparsity_weight_ = std::max(settings.as<float>("thrift"), 0.0F);
  }

  void check_optimizer(const Settings& optimizer) const override {
    check_own_frame_optimizer("splats", optimizer);
  }

  void initialize(const Image& picture, std::uint32_t seed, std::span<float> parameters) override {
    background_ = channel_means(picture);
    start_at_random(seed, parameters);
  }

  void load(const Arrays& state, std::span<float> parameters) override {
    const Array& splats =
        require_array(state, "splats.parameters", {layout().rows, layout().row_width});
    const Array& background = require_array(state, "splats.background", {picture_.channels});
    densifier_.load(state);
    const ValueRange sigmas = sigmas_of(std::span(splats.values).first(active_parameters()));
    if (sigmas.low < kMinSigma || sigmas.high > kMaxSigma)
      throw Error("a saved splat has an impossible size");
    background_ = background.values;
    device_.copy(parameters.data(), splats.values.data(), parameters.size_bytes());
    admit_sigma(sigmas.high);
  }

  std::vector<int> inherit(const Model& source, std::span<const float> source_parameters,
                           std::uint32_t seed, std::span<float> parameters) override {
    const auto& old = dynamic_cast<const SplatModel&>(source);
    background_ = old.background_;
    // Rows of one kernel cannot be read as rows of the other, so the fit starts again.
    if (old.format_.waves != format_.waves) {
      start_at_random(seed, parameters);
      return {};
    }
    std::vector<float> strengths;
    for (const AnySplat& splat : old.active_splats(source_parameters))
      strengths.push_back(splat.shape[kA] * splat.shape[kB] * splat.squared_color());
    std::vector<int> rows = densifier_.inherit(old.densifier_, strengths);
    pick_rows(device_, source_parameters, layout().row_width, rows, parameters);
    admit_sigma(sigmas_of(download<float>(device_, parameters.first(active_parameters()))).high);
    return rows;
  }

  void save(std::span<const float> parameters, Arrays& state) const override {
    state["splats.parameters"] = {{layout().rows, layout().row_width},
                                  download(device_, parameters)};
    state["splats.background"] = {{picture_.channels}, background_};
    densifier_.save(state);
  }

  [[nodiscard]] Arrays export_arrays(std::span<const float> parameters) const override {
    Arrays arrays =
        format_.exported(download(device_, parameters.first(active_parameters())), picture_);
    arrays["background"] = {{picture_.channels}, background_};
    arrays["dmax"] = {{1}, {settings_.as<float>("dmax")}};
    arrays[format_.waves ? "floor" : "cutoff"] = {{1}, {format_.cutoff()}};
    arrays["size"] = size_array(picture_);
    return arrays;
  }

  void stretch_export(Arrays& arrays, ValueRange range) const override {
    for (float& value : arrays.at(format_.colors_name()).values) value *= range.span();
    for (float& value : arrays.at("background").values) value = range.at(value);
  }

  [[nodiscard]] std::unique_ptr<Codec> codec() const override {
    if (has_many_channels()) refuse_many_channels("a packed file of splats", "save a .limn file");
    return make_splat_codec(picture_, densifier_.count(), format_.waves);
  }

  [[nodiscard]] std::unique_ptr<QuantizedSearch> search_quantized(
      const Objective& objective) const override {
    const bool has_box = clip_.dmax_x < static_cast<float>(picture_.width) + kCentreMargin ||
                         clip_.dmax_y < static_cast<float>(picture_.height) + kCentreMargin;
    // The search could also take a splat past a sigma that the user has set.
    if (format_.waves || has_box || settings_.get("sigma") > 0) return nullptr;
    return make_splat_search(device_, objective, densifier_.count(), background_color());
  }

  void draw(std::span<const float> parameters, const Viewport& viewport,
            std::span<float> picture) override {
    const auto draw_splats = [&](const Viewport& part, SplatBlur blur, float* values) {
      rasterizer_.draw(place(parameters, part, blur), background_, values);
    };
    if (max(viewport.zoom_x, viewport.zoom_y) <= 1 || settings_.as<bool>("raw"))
      return draw_splats(viewport, {}, picture.data());
    enlarger_.draw(draw_splats, viewport, picture.data());
  }

  void begin_schedule() override { densifier_.begin_schedule(); }

  std::function<void()> bookmark() override {
    return [this, count = densifier_.active_count()] { densifier_.shrink_to(count); };
  }

  std::span<const int> adapt(std::span<float> parameters, const Feedback& feedback,
                             Progress progress) override {
    return refine(densifier_.plan(progress), {feedback.residual, BlockLayout::plain(picture_)},
                  feedback.weights, parameters, feedback.curvature);
  }

  void backward(std::span<const float> parameters, const Feedback& feedback, Progress progress,
                std::span<float> gradients) override {
    const float* moments =
        rasterizer_.gather(place(parameters, Viewport::whole(picture_)), picture_.channels,
                           feedback.gradient, /*follows_draw=*/true);
    with_general_kind(format_.channels, format_.waves, [&]<typename Kind>(Kind) {
      for_each<differentiate_splat<Kind>>(device_, densifier_.active_count(), parameters.data(),
                                          moments, step_params(progress), errors_of(feedback),
                                          densifier_.stats(), gradients.data(), energies_.data());
    });
  }

  void apply(std::span<float> parameters, const Feedback& feedback, Progress progress,
             Optimizer& optimizer, std::span<float> gradients) override {
    // In its own frame a splat lies at zero. So the optimiser gets zeros for parameters, and what
    // it leaves in them is the step.
    steps_.resize(parameters.size());
    steps_.zero();
    with_general_kind(format_.channels, format_.waves, [&]<typename Kind>(Kind) {
      if (needs_preconditioning(optimizer)) {
        for_each<precondition_splat<Kind>>(device_, densifier_.active_count(), parameters.data(),
                                           energies_.data(), step_params(progress),
                                           errors_of(feedback), gradients.data());
      }
      optimizer.step({steps_.data(), gradients.data(), std::ssize(gradients)});
      for_each<step_splat<Kind>>(device_, densifier_.active_count(), parameters.data(),
                                 steps_.data(), energies_.data(), densifier_.stats(),
                                 step_params(progress), errors_of(feedback));
    });
  }

  std::unique_ptr<TrainingStep> fuse(const Objective& objective, Optimizer& optimizer,
                                     std::span<float> parameters) override {
    auto* adam = dynamic_cast<Adam*>(&optimizer);
    // The fused step pads several copies of the picture to whole tiles, which multiplies the memory
    // and the work of a thin one.
    constexpr std::int64_t kMaxPaddingFactor = 4;
    constexpr std::int64_t kSmallPadding = 1 << 18;
    const std::int64_t padded = (device_.is_cuda() ? gpu_blocks : cpu_blocks)(picture_).size();
    if (adam == nullptr || has_many_channels() ||
        padded > kMaxPaddingFactor * picture_.values() + kSmallPadding)
      return nullptr;
    auto make_kernels = make_cpu_kernels;
#if LIMN_WITH_CUDA
    if (device_.is_cuda()) make_kernels = make_gpu_kernels;
#endif
    return std::make_unique<Fused>(
        *this, *adam, objective.weights, parameters,
        make_kernels(device_, objective, densifier_.count(), format_.waves));
  }

 private:
  // The fused step: render, densify, update.
  class Fused final : public TrainingStep {
   public:
    Fused(SplatModel& model, Adam& adam, const float* weights, std::span<float> parameters,
          std::unique_ptr<FusedSplatKernels> kernels)
        : model_(model),
          adam_(adam),
          weights_(weights),
          parameters_(parameters),
          kernels_(std::move(kernels)) {}

    void invalidate() override { prepared_ = false; }

    void run(Progress progress, ErrorSums<float>* sums) override {
      Densifier& densifier = model_.densifier_;
      SplatFit fit{parameters_.data(),           densifier.stats(),         adam_.view(),
                   densifier.active_count(),     model_.background_color(), model_.clip_,
                   model_.step_params(progress), model_.use_pyramid_,       sums};
      model_.coarsen(fit, progress);
      // The last step binned the splats by its own limit. A fit that must repeat bins them again,
      // as it would after a checkpoint.
      const bool must_repeat = !model_.device_.is_cuda() || model_.device_.is_deterministic();
      if (std::exchange(binned_limit_, fit.clip.limit) != fit.clip.limit && must_repeat)
        prepared_ = false;
      if (!std::exchange(prepared_, true)) kernels_->prepare(fit);
      const RefinePlan refine_plan = densifier.plan(progress);
      const Residual residual = kernels_->render(fit, refine_plan.any());
      model_.refine(refine_plan, residual, weights_, parameters_);
      fit.active_count = densifier.active_count();
      kernels_->update(fit, refine_plan.any());
    }

   private:
    SplatModel& model_;
    Adam& adam_;
    const float* weights_;
    std::span<float> parameters_;
    std::unique_ptr<FusedSplatKernels> kernels_;
    bool prepared_ = false;
    float binned_limit_ = 0;
  };

  // Carries out the plan. Returns the map of rows, or nothing if no row changes.
  std::span<const int> refine(RefinePlan refine_plan, const Residual& residual,
                              const float* weights, std::span<float> parameters,
                              const float* curvature = nullptr) {
    if (!refine_plan.any()) return {};
    refine_plan.follows_discount = refine_plan.relocations > 0 && weights != nullptr;
    if (refine_plan.follows_discount) {
      for_each<discount_splat>(device_, refine_plan.active_count, parameters.data(),
                               format_.width(), weights, picture_, densifier_.stats());
    }
    return with_general_kind(format_.channels, format_.waves, [&]<typename Kind>(Kind) {
      return densifier_.refine(refine_plan,
                               SplatSpawner<Kind>{residual, tuning_.spawn, parameters.data(),
                                                  mean_spacing(picture_, refine_plan.grown_count),
                                                  max_sigma_, curvature});
    });
  }

  // Starts a fit with a few round splats at random places. Their colours are zero.
  void start_at_random(std::uint32_t seed, std::span<float> parameters) {
    densifier_.initialize(std::max(1, densifier_.count() / tuning_.initial_divisor));
    const float sigma =
        clamp(tuning_.initial_sigma * mean_spacing(picture_, densifier_.active_count()), kMinSigma,
              max_sigma_);
    const Random random = Random(seed).fork(0);
    std::vector<float> rows(active_parameters());
    for (int row = 0; row < densifier_.active_count(); ++row) {
      const auto x = static_cast<float>(random.fork(2 * row).below(picture_.width));
      const auto y = static_cast<float>(random.fork(2 * row + 1).below(picture_.height));
      format_.write({{x, y, sigma, sigma, 0}},
                    &rows[static_cast<std::size_t>(row) * format_.width()]);
    }
    device_.copy(parameters.data(), rows.data(), rows.size() * sizeof(float));
  }

  [[nodiscard]] bool has_many_channels() const { return picture_.channels > kMaxChannels; }
  // For the kernels that take no more channels than a Color holds.
  [[nodiscard]] Color background_color() const {
    Color color{};
    std::copy_n(background_.begin(), min(picture_.channels, kMaxChannels), color.begin());
    return color;
  }

  // Downloads the active splats.
  [[nodiscard]] std::vector<AnySplat> active_splats(std::span<const float> parameters) const {
    return format_.read_all(download(device_, parameters.first(active_parameters())));
  }

  // Raises the automatic limit on sigma to that of the widest splat. That limit falls as the
  // count rises, so it would otherwise shrink the wide splats of a loaded or inherited fit.
  void admit_sigma(float largest) {
    max_adopted_sigma_ = largest;
    configure(settings_);
  }

  // The smallest and the largest sigma among some rows in the host's memory.
  [[nodiscard]] ValueRange sigmas_of(std::span<const float> rows) const {
    ValueRange sigmas{kMaxSigma, 0};
    for (std::size_t first = 0; first < rows.size(); first += format_.width()) {
      // In colour, a wave's second sigma is stored negated.
      const float a = rows[first + kA];
      const float b =
          trades_chroma(format_.channels, format_.waves) ? abs(rows[first + kB]) : rows[first + kB];
      sigmas = {std::min({sigmas.low, a, b}), std::max({sigmas.high, a, b})};
    }
    return sigmas;
  }

  [[nodiscard]] PictureErrors errors_of(const Feedback& feedback) const {
    return {feedback.sums, feedback.curvature, picture_};
  }

  // While the error is large, a fused step need not be accurate. It leaves out each splat's tail,
  // which has most of its pixels and little of its energy, and it uses the pyramid sooner. That
  // would spoil a fit that starts out good, which is one that adds few splats.
  void coarsen(SplatFit& fit, Progress progress) const {
    constexpr int kStages = 24;
    const float coarseness =
        rint(kStages * densifier_.new_fraction() *
             clamp((tuning_.coarse.end - progress.fraction) * tuning_.coarse.taper, 0, 1)) /
        kStages;
    if (!use_pyramid_ || coarseness == 0) return;
    fit.clip.limit = std::lerp(clip_.limit, min(tuning_.coarse.limit, clip_.limit), coarseness);
    fit.clip.floor = exp2(-fit.clip.limit);
    fit.samples_per_detail =
        std::lerp(kSamplesPerDetail, tuning_.coarse.samples_per_detail, coarseness);
  }

  // Evaluates the schedules of the learning rate and the sparsity penalty.
  [[nodiscard]] SplatStepParams step_params(Progress progress) const {
    const float left = (1 - progress.fraction) / (1 - tuning_.decay_start);
    const float sparsity_weight =
        tuning_.sparsity_weight *
        std::clamp((tuning_.sparsity_end - progress.fraction) * tuning_.sparsity_taper, 0.0F, 1.0F);
    // A long fit learns to cancel strong splats against each other, which pack badly. So the
    // lasting penalty grows beyond the steps of a default fit and of its packing.
    constexpr float kUsualSteps = 1200;
    constexpr float kMaxSparsityGrowth = 4;
    const float sparsity_growth = std::clamp(
        std::pow(static_cast<float>(progress.step) / kUsualSteps, tuning_.thrift_exponent), 1.0F,
        kMaxSparsityGrowth);
    return {.tuning = tuning_.step,
            .rate = capacity_scale_.rate * std::min(1.0F, std::pow(left, tuning_.decay_exponent)),
            .sparsity_weight = std::max(sparsity_weight, sparsity_growth * min_sparsity_weight_),
            .max_sigma = max_sigma_,
            .count = static_cast<float>(densifier_.count()),
            .width = static_cast<float>(picture_.width),
            .height = static_cast<float>(picture_.height),
            .min_sigma = clamp(kMinSigma * capacity_scale_.finest, kMinSigma, max_sigma_),
            .freezes_kinds = progress.fraction >= tuning_.densify.relocation_end,
            .bit_weight = min_sparsity_weight_};
  }

  // Projects the active splats into a viewport. The scene is valid until the next call.
  Scene place(std::span<const float> parameters, const Viewport& viewport, SplatBlur blur = {}) {
    const AxisMap x = AxisMap::of(viewport.left, viewport.zoom_x).blurred(blur.x);
    const AxisMap y = AxisMap::of(viewport.top, viewport.zoom_y).blurred(blur.y);
    const Clip seen{viewport.width,        viewport.height, clip_.dmax_x * x.zoom,
                    clip_.dmax_y * y.zoom, clip_.limit,     clip_.floor};
    return with_general_kind(format_.channels, format_.waves, [&]<typename Kind>(Kind) {
      gaussians_.resize(densifier_.count());
      paints_.resize(gaussians_.size() * Kind::kPaints);
      for_each<place_splat<Kind>>(device_, densifier_.active_count(), parameters.data(), x, y,
                                  gaussians_.data(), paints_.data());
      return Scene{gaussians_.data(),         paints_.data(), Kind::kPaints,
                   densifier_.active_count(), seen,           Kind::kWaves};
    });
  }

  Device& device_;
  Shape picture_;
  Settings settings_;
  CapacityScale capacity_scale_;
  SplatFormat format_;
  SplatTuning tuning_;
  double max_adopted_sigma_ = 0;  // the largest sigma that was loaded or inherited
  float max_sigma_ = 0;
  Clip clip_{};
  bool use_pyramid_ = true;
  float min_sparsity_weight_ = 0;  // model.thrift
  std::vector<float> background_ = std::vector<float>(picture_.channels);
  Densifier densifier_;
  Buffer<Gaussian<float>> gaussians_;
  Buffer<float> paints_;
  Buffer<float> energies_;  // written by backward(), and read by apply()
  Buffer<float> steps_;
  Rasterizer rasterizer_;
  SplatEnlarger enlarger_;
};

}  // namespace

Footprint splat_footprint(const ModelSettings& settings, const Domain& domain) {
  const double count = splat_count(settings.model, settings.restraint, domain.shape());
  return {.parameters = count * SplatFormat::of(settings.model, domain.shape()).width(),
          .bytes_per_parameter = 42,
          .bytes_per_value = 14.5 + 6.0 / domain.channels};
}

std::unique_ptr<Model> make_splat_model(Device& device, const ModelSettings& settings,
                                        const Domain& domain) {
  return std::make_unique<SplatModel>(device, settings.model, settings.restraint, domain.shape());
}

}  // namespace limn
