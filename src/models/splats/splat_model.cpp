#include "models/splats/splat_model.h"

#include <algorithm>
#include <numeric>

#include "models/births.h"
#include "models/splats/fused.h"
#include "models/splats/gsasr_math.h"
#include "optimizers/adam.h"

namespace limn {
namespace {

constexpr Demography kSplatDemography{.growth_ends = 0.45F,
                                      .growth_curve = 1.7,
                                      .moves_end = 0.9F,
                                      .move_share = 0.04F,
                                      .steps_between_moves = 4,
                                      .least_age = 9};

// Maps a picture's pixel centres to a viewport's.
struct AxisMap {
  float zoom;
  float offset;
  float blur;  // the variance that antialiases a shrunken picture

  static AxisMap of(double corner, double zoom) {
    return {static_cast<float>(zoom), static_cast<float>((0.5 - corner) * zoom - 0.5),
            static_cast<float>(0.45 * 0.45 * std::max(1 - zoom * zoom, 0.0))};
  }
};

// A blurred Gaussian is a wider, fainter Gaussian, so antialiasing is exact and free.
LIMN_HOST_DEVICE void place_splat(std::int64_t row, const float* parameters, int channels,
                                  AxisMap x, AxisMap y, Gaussian<float>* gaussians, float* colors) {
  const float* splat = parameters + row * (kColor + channels);
  const Covariance<float> own = covariance_of(splat);
  const float xx = own.xx * x.zoom * x.zoom;
  const float yy = own.yy * y.zoom * y.zoom;
  const float area = splat[kA] * splat[kB] * x.zoom * y.zoom;
  const float blurred_area = sqrt(area * area + x.blur * yy + y.blur * (xx + x.blur));
  gaussians[row] = gaussian_of(splat[kX] * x.zoom + x.offset, splat[kY] * y.zoom + y.offset,
                               yy + y.blur, own.xy * x.zoom * y.zoom, blurred_area);
  for (int c = 0; c < channels; ++c) {
    colors[row * channels + c] = splat[kColor + c] * (area / blurred_area);
  }
}

template <int kChannels>
LIMN_HOST_DEVICE void differentiate_splat(std::int64_t row, const float* parameters,
                                          const float* moments, Pace pace,
                                          const ErrorSums<float>* errors, float* memories,
                                          float* gradients, float* energies) {
  constexpr int kWidth = kColor + kChannels;
  Moments<float, kChannels> sums;
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = moments[row * sums.size() + i];
  const auto gradient =
      own_frame_gradient<kChannels>(parameters + row * kWidth, sums, Tempo::of(pace, *errors));
  for (int i = 0; i < kWidth; ++i) gradients[row * kWidth + i] = gradient.row[i];
  energies[row] = gradient.energy;
  remember(memories + row * kMemoryFields, gradient.energy);
}

template <int kChannels>
LIMN_HOST_DEVICE void step_splat(std::int64_t row, float* parameters, const float* steps,
                                 const float* energies, Pace pace, const ErrorSums<float>* errors) {
  constexpr int kWidth = kColor + kChannels;
  SplatRow<float, kChannels> step;
  for (int i = 0; i < kWidth; ++i) step[i] = steps[row * kWidth + i];
  move_splat<kChannels>(parameters + row * kWidth, step, energies[row], Tempo::of(pace, *errors));
}

// A step is meant to be of about unit size, which Adam's is by itself. For SGD, each gradient is
// divided by its curvature: the splat's energy for its shape, and its area for its colour.
template <int kChannels>
LIMN_HOST_DEVICE void precondition_splat(std::int64_t row, const float* parameters,
                                         const float* energies, Pace pace,
                                         const ErrorSums<float>* errors, float* gradients) {
  constexpr int kWidth = kColor + kChannels;
  const Tempo tempo = Tempo::of(pace, *errors);
  const float area = kPi * parameters[row * kWidth + kA] * parameters[row * kWidth + kB];
  for (int i = 0; i < kWidth; ++i) {
    const float curvature =
        i < kColor ? 0.5F * energies[row] + 0.01F * tempo.error_share : 4 * area * tempo.color_rate;
    gradients[row * kWidth + i] = clamp(gradients[row * kWidth + i] / curvature, -1.0F, 1.0F);
  }
}

LIMN_HOST_DEVICE void discount_splat(std::int64_t row, const float* parameters,
                                     const float* weights, Shape picture, float* memories) {
  const float* splat = parameters + row * (kColor + picture.channels);
  discount(memories + row * kMemoryFields, weights, picture, splat[kX], splat[kY]);
}

int splat_count(const Settings& settings, Restraint restraint, Shape picture) {
  return chosen_count(settings, picture, 39.0 / restraint.capacity, 256, 4e6);
}

class SplatModel final : public Model {
 public:
  SplatModel(Device& device, const Settings& settings, Restraint restraint, Shape picture)
      : device_(device),
        picture_(picture),
        settings_(settings),
        restraint_(restraint),
        population_(device, "splats", splat_count(settings, restraint, picture), kSplatDemography),
        gaussians_(device, population_.count()),
        colors_(device, static_cast<std::size_t>(population_.count()) * picture.channels),
        energies_(device, population_.count()),
        steps_(device),
        rasterizer_(device) {
    configure(settings);
  }

  [[nodiscard]] ParameterLayout layout() const override {
    return {population_.count(), kColor + picture_.channels};
  }
  [[nodiscard]] std::int64_t active_parameters() const override {
    return std::int64_t{population_.alive()} * layout().row_width;
  }

  [[nodiscard]] Settings resolved_settings() const override {
    Settings resolved = settings_;
    resolved.set("count", population_.count());
    if (resolved.get("sigma") == 0) resolved.set("sigma", max_sigma_);
    return resolved;
  }

  void configure(const Settings& settings) override {
    settings_ = settings;
    const double spacing = std::sqrt(static_cast<double>(picture_.pixels()) / population_.count());
    const double sigma =
        settings.get("sigma") > 0 ? settings.get("sigma") : std::max(6 * spacing, widest_adopted_);
    max_sigma_ = static_cast<float>(std::clamp<double>(sigma, kMinSigma, kMaxSigma));
    clip_ = gsasr_clip(picture_.width, picture_.height, settings.as<float>("dmax"), kFitCutoff);
    use_pyramid_ = settings.as<bool>("pyramid");
    thrift_ = std::max(settings.as<float>("thrift"), 0.0F);
  }

  void check_optimizer(const Settings& optimizer) const override {
    check_own_frame_optimizer("splats", optimizer);
  }

  void initialize(const Image& picture, std::uint32_t seed, std::span<float> parameters) override {
    background_ = mean_color(picture);
    population_.initialize(std::max(1, population_.count() / 100));
    const float sigma =
        clamp(0.6F * spacing_of(picture_, population_.alive()), kMinSigma, max_sigma_);
    const Random random = Random(seed).fork(0);
    std::vector<float> splats;
    for (int row = 0; row < population_.alive(); ++row) {
      const int x = random.fork(2 * row).below(picture_.width);
      const int y = random.fork(2 * row + 1).below(picture_.height);
      splats.insert(splats.end(), {static_cast<float>(x), static_cast<float>(y), sigma, sigma, 0});
      for (int c = 0; c < picture_.channels; ++c) {
        splats.push_back(kBirthGain * (picture.values[picture_.index(x, y) + c] - background_[c]));
      }
    }
    device_.copy(parameters.data(), splats.data(), splats.size() * sizeof(float));
  }

  void load(const Arrays& state, std::span<float> parameters) override {
    const Array& splats =
        require_array(state, "splats.parameters", {layout().rows, layout().row_width});
    const Array& background = require_array(state, "splats.background", {picture_.channels});
    population_.load(state);
    for (std::int64_t at = 0; at < active_parameters(); at += layout().row_width) {
      const auto [least, most] = std::minmax(splats.values[at + kA], splats.values[at + kB]);
      if (least < kMinSigma || most > kMaxSigma)
        throw Error("a saved splat has an impossible size");
    }
    std::copy(background.values.begin(), background.values.end(), background_.begin());
    device_.copy(parameters.data(), splats.values.data(), parameters.size_bytes());
    make_room_for(splats.values);
  }

  std::vector<int> inherit(const Model& source, std::span<const float> source_parameters,
                           std::uint32_t /*seed*/, std::span<float> parameters) override {
    const auto& old = dynamic_cast<const SplatModel&>(source);
    background_ = old.background_;
    std::vector<int> rows = population_.inherit(old.population_, old.strengths(source_parameters));
    pick_rows(device_, source_parameters, layout().row_width, rows, parameters);
    make_room_for(download<float>(device_, parameters));
    return rows;
  }

  void save(std::span<const float> parameters, Arrays& state) const override {
    state["splats.parameters"] = {{layout().rows, layout().row_width},
                                  download(device_, parameters)};
    state["splats.background"] = color_array(background_, picture_);
    population_.save(state);
  }

  [[nodiscard]] Arrays export_arrays(std::span<const float> parameters) const override {
    const std::vector<float> splats = download(device_, parameters.first(active_parameters()));
    const GsasrAxis x = GsasrAxis::of(picture_.width);
    const GsasrAxis y = GsasrAxis::of(picture_.height);
    Array coords{{population_.alive(), 2}, {}};
    Array sigmas{{population_.alive(), 3}, {}};
    Array colors{{population_.alive(), picture_.channels}, {}};
    for (std::size_t at = 0; at < splats.size(); at += layout().row_width) {
      const float* splat = &splats[at];
      const std::array<double, kColor> precise{splat[kX], splat[kY], splat[kA], splat[kB],
                                               splat[kAngle]};
      const auto [xx, xy, yy] = covariance_of(precise.data());
      coords.values.insert(coords.values.end(), {x.to_units(splat[kX]), y.to_units(splat[kY])});
      for (const double value :
           {sqrt(xx) / x.pixels_per_unit, sqrt(yy) / y.pixels_per_unit, xy / sqrt(xx * yy)}) {
        sigmas.values.push_back(static_cast<float>(value));
      }
      colors.values.insert(colors.values.end(), splat + kColor, splat + layout().row_width);
    }
    return {{"coords", coords},
            {"sigmas", sigmas},
            {"colors", colors},
            {"background", color_array(background_, picture_)},
            {"dmax", {{1}, {settings_.as<float>("dmax")}}},
            {"cutoff", {{1}, {kFitCutoff}}},
            {"size", size_array(picture_)}};
  }

  void stretch_export(Arrays& arrays, ValueRange range) const override {
    for (float& value : arrays.at("colors").values) value *= range.span();
    for (float& value : arrays.at("background").values) value = range.at(value);
  }

  [[nodiscard]] std::unique_ptr<Codec> codec() const override {
    return make_splat_codec(picture_, population_.count());
  }

  void draw(std::span<const float> parameters, const Viewport& viewport,
            std::span<float> picture) override {
    rasterizer_.draw(place(parameters, viewport), picture_.channels, background_, picture.data());
  }

  void begin_schedule() override { population_.begin_schedule(); }

  std::span<const int> adapt(std::span<float> parameters, const Feedback& feedback,
                             Progress progress) override {
    return renew(population_.plan(progress), {feedback.residual, BlockLayout::plain(picture_)},
                 feedback.weights, parameters);
  }

  void backward(std::span<const float> parameters, const Feedback& feedback, Progress progress,
                std::span<float> gradients) override {
    const float* moments = rasterizer_.gather(place(parameters, Viewport::whole(picture_)),
                                              picture_.channels, feedback.gradient);
    with_channels(picture_.channels, [&](auto channels) {
      for_each<differentiate_splat<channels()>>(
          device_, population_.alive(), parameters.data(), moments, pace(progress), feedback.sums,
          population_.memories(), gradients.data(), energies_.data());
    });
  }

  void apply(std::span<float> parameters, const Feedback& feedback, Progress progress,
             Optimizer& optimizer, std::span<float> gradients) override {
    // In its own frame a splat lies at zero, so what the optimiser makes of that is its step.
    steps_.resize(parameters.size());
    steps_.zero();
    with_channels(picture_.channels, [&](auto channels) {
      if (needs_preconditioning(optimizer)) {
        for_each<precondition_splat<channels()>>(device_, population_.alive(), parameters.data(),
                                                 energies_.data(), pace(progress), feedback.sums,
                                                 gradients.data());
      }
      optimizer.step({steps_.data(), gradients.data(), std::ssize(gradients)});
      for_each<step_splat<channels()>>(device_, population_.alive(), parameters.data(),
                                       steps_.data(), energies_.data(), pace(progress),
                                       feedback.sums);
    });
  }

  std::unique_ptr<TrainingStep> fuse(const Objective& objective, Optimizer& optimizer,
                                     std::span<float> parameters) override {
    auto* adam = dynamic_cast<Adam*>(&optimizer);
    if (adam == nullptr) return nullptr;
    auto make_kernels = make_cpu_kernels;
#if LIMN_WITH_CUDA
    if (device_.is_cuda()) make_kernels = make_gpu_kernels;
#endif
    return std::make_unique<Fused>(*this, *adam, objective.weights, parameters,
                                   make_kernels(device_, objective, population_.count()));
  }

 private:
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
      Population& population = model_.population_;
      SplatFit fit{parameters_.data(),    population.memories(), adam_.view(),
                   population.alive(),    model_.background_,    model_.clip_,
                   model_.pace(progress), model_.use_pyramid_,   sums};
      if (!std::exchange(prepared_, true)) kernels_->prepare(fit);
      const Renewal renewal = population.plan(progress);
      const Residual residual = kernels_->render(fit, renewal.any());
      model_.renew(renewal, residual, weights_, parameters_);
      fit.alive = population.alive();
      kernels_->update(fit, renewal.any());
    }

   private:
    SplatModel& model_;
    Adam& adam_;
    const float* weights_;
    std::span<float> parameters_;
    std::unique_ptr<FusedSplatKernels> kernels_;
    bool prepared_ = false;
  };

  std::span<const int> renew(const Renewal& renewal, const Residual& residual, const float* weights,
                             std::span<float> parameters) {
    if (!renewal.any()) return {};
    if (renewal.moves > 0 && weights != nullptr) {
      for_each<discount_splat>(device_, renewal.alive, parameters.data(), weights, picture_,
                               population_.memories());
    }
    const float sigma = 0.136F * spacing_of(picture_, renewal.grown);
    return with_channels(picture_.channels, [&](auto channels) {
      return population_.renew(
          renewal, SplatNursery<channels()>{residual, parameters.data(), sigma, max_sigma_});
    });
  }

  // How much each splat draws.
  [[nodiscard]] std::vector<float> strengths(std::span<const float> parameters) const {
    const std::vector<float> splats = download(device_, parameters.first(active_parameters()));
    const int width = layout().row_width;
    std::vector<float> values;
    for (const float* splat = splats.data(); splat < splats.data() + splats.size();
         splat += width) {
      values.push_back(splat[kA] * splat[kB] *
                       std::inner_product(splat + kColor, splat + width, splat + kColor, 0.0F));
    }
    return values;
  }

  // The automatic sigma falls as the count rises, which would crush the wide splats in hand.
  void make_room_for(const std::vector<float>& splats) {
    widest_adopted_ = 0;
    for (std::int64_t at = 0; at < active_parameters(); at += layout().row_width) {
      widest_adopted_ = std::max<double>({widest_adopted_, splats[at + kA], splats[at + kB]});
    }
    configure(settings_);
  }

  [[nodiscard]] Pace pace(Progress progress) const {
    return {
        .rate = restraint_.rate * std::min(1.0F, std::pow((1 - progress.fraction) / 0.84F, 0.25F)),
        .penalty =
            std::max(0.37F * std::clamp((0.67F - progress.fraction) * 10, 0.0F, 1.0F), thrift_),
        .max_sigma = max_sigma_,
        .count = static_cast<float>(population_.count()),
        .width = static_cast<float>(picture_.width),
        .height = static_cast<float>(picture_.height),
        .min_sigma = clamp(kMinSigma * restraint_.finest, kMinSigma, max_sigma_)};
  }

  Scene place(std::span<const float> parameters, const Viewport& viewport) {
    const AxisMap x = AxisMap::of(viewport.left, viewport.zoom_x);
    const AxisMap y = AxisMap::of(viewport.top, viewport.zoom_y);
    for_each<place_splat>(device_, population_.alive(), parameters.data(), picture_.channels, x, y,
                          gaussians_.data(), colors_.data());
    return {gaussians_.data(),
            colors_.data(),
            picture_.channels,
            population_.alive(),
            {viewport.width, viewport.height, clip_.dmax_x * x.zoom, clip_.dmax_y * y.zoom,
             clip_.limit}};
  }

  Device& device_;
  Shape picture_;
  Settings settings_;
  Restraint restraint_;
  double widest_adopted_ = 0;
  float max_sigma_ = 0;
  Clip clip_{};
  bool use_pyramid_ = true;
  float thrift_ = 0;
  Color background_{};
  Population population_;
  Buffer<Gaussian<float>> gaussians_;
  Buffer<float> colors_;
  Buffer<float> energies_;  // from backward() to apply()
  Buffer<float> steps_;
  Rasterizer rasterizer_;
};

}  // namespace

Footprint splat_footprint(const ModelSettings& settings, Shape picture) {
  const double count = splat_count(settings.model, settings.restraint, picture);
  return {count * (kColor + picture.channels), 40, 13.3};
}

std::unique_ptr<Model> make_splat_model(Device& device, const ModelSettings& settings,
                                        Shape picture) {
  return std::make_unique<SplatModel>(device, settings.model, settings.restraint, picture);
}

}  // namespace limn
