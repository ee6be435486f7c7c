// The pixel model: a plain value for each pixel or voxel. It is the classical baseline for
// reconstruction through an operator.
#include <numeric>

#include "compute/for_each.h"
#include "core/voxel.h"
#include "limn/model_kind.h"
#include "models/sizing.h"
#include "models/tunable.h"
#include "operators/viewport_filter.h"

namespace limn {
namespace {

class PixelModel final : public Model {
 public:
  PixelModel(Device& device, const ModelSettings& settings, const Domain& domain)
      : device_(device),
        domain_(domain),
        picture_(domain.shape()),
        settings_(settings.model),
        rate_(settings.restraint.rate) {
    if (picture_.values() > INT32_MAX)
      throw UsageError("the pixels model holds at most 2^31 values");
  }

  [[nodiscard]] ParameterLayout layout() const override { return {picture_.values()}; }
  [[nodiscard]] std::int64_t active_parameters() const override { return picture_.values(); }
  [[nodiscard]] Settings resolved_settings() const override { return settings_; }
  void configure(const Settings& settings) override { settings_ = settings; }

  void initialize(const Image& picture, std::uint32_t /*seed*/,
                  std::span<float> parameters) override {
    device_.copy(parameters.data(), picture.values.data(), parameters.size_bytes());
  }

  void load(const Arrays& state, std::span<float> parameters) override {
    device_.copy(parameters.data(),
                 require_array(state, "pixels.parameters", extents()).values.data(),
                 parameters.size_bytes());
  }

  std::vector<int> inherit(const Model& /*source*/, std::span<const float> source_parameters,
                           std::uint32_t /*seed*/, std::span<float> parameters) override {
    device_.copy(parameters.data(), source_parameters.data(), parameters.size_bytes());
    std::vector<int> rows(parameters.size());
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
  }

  void save(std::span<const float> parameters, Arrays& state) const override {
    state["pixels.parameters"] = {extents(), download(device_, parameters)};
  }

  [[nodiscard]] Arrays export_arrays(std::span<const float> parameters) const override {
    Extents sides = domain_.size;
    sides.push_back(domain_.channels);
    return {{"pixels", {sides, download(device_, parameters)}}, {"size", size_array_of(domain_)}};
  }
  void stretch_export(Arrays& arrays, ValueRange range) const override {
    for (float& value : arrays.at("pixels").values) value = range.at(value);
  }

  [[nodiscard]] std::unique_ptr<Codec> codec() const override { return make_pixel_codec(picture_); }

  void draw(std::span<const float> parameters, const Viewport& viewport,
            std::span<float> picture) override {
    if (viewport == Viewport::whole(picture_)) {
      return device_.copy(picture.data(), parameters.data(), parameters.size_bytes());
    }
    resample_to_viewport(device_, parameters.data(), picture_, viewport, picture.data());
  }

  void evaluate(std::span<const float> parameters, std::span<const float> points,
                std::span<float> values) override {
    for_each<interpolate_voxels>(device_, std::ssize(points) / 3,
                                 VoxelGrid::of(parameters.data(), domain_), points.data(),
                                 values.data());
  }

  void backward(std::span<const float> /*parameters*/, const Feedback& feedback,
                Progress /*progress*/, std::span<float> gradients) override {
    device_.copy(gradients.data(), feedback.gradient, gradients.size_bytes());
  }

  // The learning rate decays to almost nothing. Total variation has kinks, around which values
  // oscillate with an amplitude of about that rate.
  void apply(std::span<float> parameters, const Feedback& /*feedback*/, Progress progress,
             Optimizer& optimizer, std::span<float> gradients) override {
    const float decay = std::exp2(-decay_octaves_ * std::pow(progress.fraction, decay_exponent_));
    optimizer.step({parameters.data(), gradients.data(), std::ssize(parameters), rate_ * decay});
  }

 private:
  [[nodiscard]] std::vector<std::int64_t> extents() const {
    return {picture_.height, picture_.width, picture_.channels};
  }

  Device& device_;
  Domain domain_;
  Shape picture_;
  Settings settings_;
  float rate_;
  // Over the schedule the rate halves this many times, most of them late.
  float decay_octaves_ = static_cast<float>(tunable("pixels.decay_octaves", 13));
  float decay_exponent_ = static_cast<float>(tunable("pixels.decay_exponent", 2.9));
};

// These defaults were found by a search, which tools/tune can repeat. docs/operators.md has more.
InverseDefaults pixel_defaults_for(OperatorFamily family) {
  switch (family) {
    case OperatorFamily::kTomography:
      return {.tv = 7e-05, .tv_of_noise = 0.0013, .tv_smoothing = 0.0001, .scale = {.rate = 3}};
    case OperatorFamily::kSubsampling:
      return {.tv = 0.002, .tv_smoothing = 0.00046, .tv_boost = 6.5};
    case OperatorFamily::kMask: return {.tv = 0.012, .tv_smoothing = 9.6, .scale = {.rate = 1.6}};
    case OperatorFamily::kDownsample:
      return {.tv = 0.00029, .tv_smoothing = 0.01, .scale = {.rate = 1.6}};
    case OperatorFamily::kBlur:
      return {
          .tv = 6.9e-05, .tv_of_noise = 0.00088, .tv_smoothing = 0.0058, .scale = {.rate = 1.8}};
    case OperatorFamily::kNoise:
      return {.tv_of_noise = 0.0065, .tv_exponent = 1.33, .tv_chroma = 3};
    case OperatorFamily::kPointwise: break;
  }
  return {};
}

InverseDefaults voxel_defaults_for(OperatorFamily family) {
  if (family != OperatorFamily::kTomography) return pixel_defaults_for(family);
  return {.tv = 0.0001, .tv_of_noise = 0.0098, .tv_smoothing = 0.0001, .tv_exponent = 1.15};
}

Footprint pixel_footprint(const ModelSettings& /*settings*/, const Domain& domain) {
  return {.parameters = static_cast<double>(domain.shape().values()),
          .bytes_per_parameter = 18,
          .bytes_per_value = 12};
}

std::unique_ptr<Model> make_pixel_model(Device& device, const ModelSettings& settings,
                                        const Domain& domain) {
  return std::make_unique<PixelModel>(device, settings, domain);
}

}  // namespace

ModelKind pixels_kind() {
  return {
      .settings = {"pixels",
                   "A plain grid of values: the classical baseline for fits through an operator.",
                   {}},
      .footprint = pixel_footprint,
      .make = make_pixel_model,
      .presets = {{"Adam", "learning_rate", 0.02},
                  {"Adam", "beta2", 0.99},
                  {"Adam", "epsilon", 1e-12},
                  {"SGD", "learning_rate", 0.4}},
      .defaults_for = pixel_defaults_for,
      .browser_obstacle = [](const ModelSettings& /*settings*/) { return std::string(); },
      .fits_volumes = true,
      .fits_many_channels = true,
      .is_grid = true,
      .volume_defaults_for = voxel_defaults_for};
}

}  // namespace limn
