#include "losses/picture_loss.h"

#include "limn/metrics.h"
#include "limn/trainer.h"
#include "problem/simulation.h"
#include "support/support.h"

namespace limn::test {
namespace {

// A picture, its target and a weight for each pixel.
struct PlainPair {
  Shape shape;
  std::vector<double> drawn;
  std::vector<double> target;
  std::vector<double> weights;

  // The weighted mean of SSIM, or of its contrast-structure term, as the paper writes them.
  [[nodiscard]] double similarity(double sigma, bool has_luminance) const {
    const auto radius = static_cast<int>(std::lround(3.5 * sigma));
    double sum = 0;
    double total = 0;
    for (std::int64_t i = 0; i < shape.values(); ++i) {
      const std::int64_t pixel = i / shape.channels;
      if (weights[pixel] == 0) continue;
      const auto x = static_cast<int>(pixel % shape.width);
      const auto y = static_cast<int>(pixel / shape.width);
      std::array<double, 5> moments{};
      for (int v = max(y - radius, 0); v <= min(y + radius, shape.height - 1); ++v) {
        for (int u = max(x - radius, 0); u <= min(x + radius, shape.width - 1); ++u) {
          const double tap =
              weights[v * shape.width + u] *
              std::exp(-((u - x) * (u - x) + (v - y) * (v - y)) / (2 * sigma * sigma));
          const double a = drawn[shape.index(u, v) + i % shape.channels];
          const double b = target[shape.index(u, v) + i % shape.channels];
          const std::array terms{1.0, a, b, a * a + b * b, a * b};
          for (std::size_t k = 0; k < terms.size(); ++k) moments[k] += tap * terms[k];
        }
      }
      const double a = moments[1] / moments[0];
      const double b = moments[2] / moments[0];
      const double structure = (2 * (moments[4] / moments[0] - a * b) + 9e-4) /
                               (moments[3] / moments[0] - a * a - b * b + 9e-4);
      const double luminance = has_luminance ? (2 * a * b + 1e-4) / (a * a + b * b + 1e-4) : 1;
      sum += weights[pixel] * (structure > 0 && luminance > 0
                                   ? structure * luminance
                                   : std::min(structure, 0.0) + std::min(luminance, 0.0));
      total += weights[pixel];
    }
    return sum / total;
  }

  [[nodiscard]] PlainPair halved() const {
    PlainPair half{{shape.width / 2, shape.height / 2, shape.channels}, {}, {}, {}};
    for (int y = 0; y < half.shape.height; ++y) {
      for (int x = 0; x < half.shape.width; ++x) {
        const auto block_sum = [&](auto value_at) {
          double sum = 0;
          for (int k = 0; k < 4; ++k) {
            const int pixel = (2 * y + k / 2) * shape.width + 2 * x + k % 2;
            sum += weights[pixel] * value_at(pixel * shape.channels);
          }
          return sum;
        };
        const double weight = block_sum([](int /*at*/) { return 1.0; });
        half.weights.push_back(weight / 4);
        for (int c = 0; c < shape.channels; ++c) {
          half.drawn.push_back(block_sum([&](int at) { return drawn[at + c]; }) /
                               (weight + 1e-300));
          half.target.push_back(block_sum([&](int at) { return target[at + c]; }) /
                                (weight + 1e-300));
        }
      }
    }
    return half;
  }

  template <typename Formula>
  [[nodiscard]] double pointwise(Formula formula) const {
    double sum = 0;
    for (std::size_t i = 0; i < drawn.size(); ++i)
      sum += weights[i / shape.channels] * formula(std::abs(drawn[i] - target[i]));
    return sum;
  }
  [[nodiscard]] double total_weight() const {
    return pointwise([](double /*error*/) { return 1.0; });
  }
  [[nodiscard]] double l1() const {
    return pointwise([](double error) { return error; });
  }
  [[nodiscard]] double huber(double delta) const {
    return pointwise(
        [&](double error) { return error < delta ? error * error : delta * (2 * error - delta); });
  }
  [[nodiscard]] double ssim_loss(double sigma) const {
    return total_weight() * (1 - similarity(sigma, true));
  }
  // With a sigma of 0.6, the pictures of these tests have room for three scales.
  [[nodiscard]] double three_scale_loss() const {
    constexpr double kTotal = 0.0448 + 0.2856 + 0.3001;
    const PlainPair half = halved();
    return total_weight() *
           (1 - std::pow(similarity(0.6, false), 0.0448 / kTotal) *
                    std::pow(half.similarity(0.6, false), 0.2856 / kTotal) *
                    std::pow(half.halved().similarity(0.6, true), 0.3001 / kTotal));
  }
};

struct LossCase {
  const char* json;
  double (*plain)(const PlainPair&);
};

constexpr std::array<LossCase, 6> kLossCases{
    {{R"({"otype": "Huber", "delta": 0.08})",
      [](const PlainPair& pair) { return pair.huber(0.08); }},
     {R"({"otype": "SSIM"})", [](const PlainPair& pair) { return pair.ssim_loss(1.5); }},
     {R"({"otype": "MS_SSIM", "sigma": 0.6})",
      [](const PlainPair& pair) { return pair.three_scale_loss(); }},
     {R"({"otype": "L1+SSIM"})",
      [](const PlainPair& pair) { return 0.8 * pair.l1() + 0.2 * pair.ssim_loss(1.5); }},
     {R"({"otype": "Sum", "nested": [{"otype": "L1", "weight": 3}]})",
      [](const PlainPair& pair) { return 3 * pair.l1(); }},
     {R"({"otype": "Sum", "nested": [{"otype": "Huber", "weight": 2}, {"otype": "SSIM", "sigma": 1},
          {"otype": "Sum", "weight": 0.5, "nested": [{"otype": "L1"}, {"otype": "MS_SSIM", "sigma": 0.6}]}]})",
      [](const PlainPair& pair) {
        return 2 * pair.huber(0.05) + pair.ssim_loss(1) +
               0.5 * (pair.l1() + pair.three_scale_loss());
      }}}};

Config with_loss(const std::string& json, Config config = {}) {
  return config.apply_json(R"({"loss": )" + json + "}");
}

Image fitted_picture(Device& device, const Image& target, const Config& config, int steps = 100) {
  Trainer trainer(device, target, Config(config).set("train.steps", steps));
  trainer.finish();
  return as_saved(trainer.render());
}

}  // namespace

DEVICE_TEST("each sum of losses matches its plain formula, and that formula's finite differences") {
  Dice dice(3);
  for (const int channels : {1, 2, 3, 4}) {
    const Shape shape{23, 21, channels};
    const bool has_weights = channels % 2 == 0;
    const bool clips = channels >= 3;
    std::vector<float> target = photograph(shape).values;
    for (float& value : target) value = clamp(2 * value - 0.5F, 0, 1);
    std::vector<float> drawn = dice.uniforms(shape.values(), -0.1F, 0.1F);
    for (std::size_t i = 0; i < drawn.size(); ++i) drawn[i] += target[i];
    std::vector<float> weights(shape.pixels(), 1);
    for (float& weight : weights) weight = has_weights ? max(dice.uniform(-1, 2), 0) : 1;
    const Buffer<float> given[] = {{device, drawn}, {device, target}, {device, weights}};
    const Objective objective{
        {}, shape, clips ? 255.0F : 0, given[1].data(), has_weights ? given[2].data() : nullptr};

    for (const LossCase& each : kLossCases) {
      INFO(std::string(each.json), " with channels: ", channels);
      const auto plain_at = [&](std::size_t nudged, double nudge) {
        PlainPair pair{shape,
                       {drawn.begin(), drawn.end()},
                       {target.begin(), target.end()},
                       {weights.begin(), weights.end()}};
        pair.drawn[nudged] += nudge;
        for (std::size_t i = 0; clips && i < drawn.size(); ++i) {
          if (overshoots_range(pair.drawn[i], pair.target[i])) pair.drawn[i] = pair.target[i];
        }
        return each.plain(pair);
      };
      PictureLoss loss(device, objective, LossTerms::of(with_loss(each.json).loss()));
      // The gradient starts as rubbish, which must not leak into the result.
      Buffer<float> gradient(device, std::vector<float>(drawn.size(), NAN));
      Buffer<ErrorSums<float>> sums(device, 3);
      loss.evaluate(given[0].data(), gradient.data(), nullptr, sums.data());
      loss.evaluate(given[0].data(), nullptr, nullptr, sums.data() + 1);
      evaluate_loss(device, objective, given[0].data(), nullptr, nullptr, sums.data() + 2);
      const std::vector<ErrorSums<float>> found = sums.download();
      const auto near = [](double value) { return doctest::Approx(value).epsilon(1e-4); };
      CHECK(found[0].loss == near(plain_at(0, 0)));
      CHECK(found[1].loss == near(found[0].loss));
      CHECK(found[0].squared_residual == near(found[2].squared_residual));
      CHECK(found[0].squared_saved_error == near(found[2].squared_saved_error));

      const std::vector<float> slopes = gradient.download();
      double squares = 0;
      for (const float slope : slopes) squares += slope * slope;
      CHECK(found[0].squared_gradient == near(squares));
      std::vector<float> sampled;
      std::vector<double> expected;
      for (int round = 0; round < 8; ++round) {
        const std::size_t i = round == 0   ? 0
                              : round == 1 ? drawn.size() - 1
                                           : dice.between(0, static_cast<int>(drawn.size()) - 1);
        sampled.push_back(slopes[i]);
        expected.push_back((plain_at(i, 1e-7) - plain_at(i, -1e-7)) / 2e-7);
      }
      CHECK(relative_gap(sampled, expected) < 1e-3);
    }
  }
}

GPU_TEST("the GPU's SSIM is the CPU's across many tiles, up to the widest window") {
  const std::unique_ptr<Device> devices[] = {open_device("cpu").device, open_gpu()};
  for (const auto& [channels, sigma] : {std::pair{3, 1.5}, {1, 0.3}, {2, 9.0}, {4, 16.0}}) {
    const std::string name = concat("channels: ", channels, ", sigma: ", sigma);
    INFO(name);
    const Image target = photograph({301, 23, channels});
    std::vector<float> drawn = Dice(1).uniforms(target.shape.values(), -0.1F, 0.1F);
    for (std::size_t i = 0; i < drawn.size(); ++i) drawn[i] += target.values[i];
    const Config config = Config().parse("loss.otype", "SSIM").set("loss.sigma", sigma);
    std::vector<std::vector<float>> gradients;
    std::vector<float> losses;
    for (const std::unique_ptr<Device>& device : devices) {
      const Buffer<float> given[] = {{*device, drawn}, {*device, target.values}};
      Buffer<float> gradient(*device, drawn.size());
      Buffer<ErrorSums<float>> sums(*device, 1);
      PictureLoss(*device, {{}, target.shape, 0, given[1].data()}, LossTerms::of(config.loss()))
          .evaluate(given[0].data(), gradient.data(), nullptr, sums.data());
      gradients.push_back(gradient.download());
      losses.push_back(sums.download()[0].loss);
    }
    CHECK(relative_gap(gradients[1], gradients[0]) < 1e-3);
    CHECK(losses[1] == doctest::Approx(losses[0]).epsilon(1e-4));
  }
}

DEVICE_TEST("SSIM does not reward a picture whose brightness and structure are both inverted") {
  const Image target = photograph({20, 20, 1});
  std::vector<float> inverted = target.values;
  for (float& value : inverted) value = -value;
  const Buffer<float> given[] = {{device, inverted}, {device, target.values}};
  Buffer<ErrorSums<float>> sums(device, 1);
  PictureLoss(device, {{}, target.shape, 0, given[1].data()},
              LossTerms::of(Config().parse("loss.otype", "SSIM").loss()))
      .evaluate(given[0].data(), nullptr, nullptr, sums.data());
  CHECK(sums.download()[0].loss > 1.9 * 400);
}

DEVICE_TEST("every model gains SSIM from that loss, and takes the others through an operator") {
  const Image target = photograph({64, 48, 3});
  for (const char* model : {"splats", "field", "triangles", "pixels"}) {
    INFO(std::string(model));
    const Config config = sized_to_parameters(
        Config().parse("model.otype", model).set("train.deterministic", 1), target.shape, 800);
    // The metric leaves out the border, which is a third of so small a picture.
    Trainer judge(device, target, Config().parse("loss.otype", "SSIM"));
    const auto dissimilarity = [&](const char* loss) {
      return judge
          .measure_picture(
              fitted_picture(device, target, Config(config).parse("loss.otype", loss), 500))
          .loss;
    };
    CHECK(dissimilarity("SSIM") < std::max(dissimilarity("L2"), 1e-3));
    for (const char* loss : {"Huber", "MS_SSIM", "L1+SSIM"}) {
      INFO(std::string(loss));
      Config blurred = Config(config).parse("operator", "blur:sigma=1").parse("loss.otype", loss);
      Settings blur = blurred.operator_settings();
      CHECK(psnr(fitted_picture(device, simulate(device, target, blur), blurred), target) > 22);
    }
  }
}

TEST_CASE("total variation as a term is train.tv, and survives the resolved config") {
  const std::unique_ptr<Device> cpu = open_device("cpu").device;
  const Image target = photograph({32, 24, 3});
  const Config pixels = Config().parse("model.otype", "pixels");
  const Config summed = with_loss(
      R"({"otype": "Sum", "nested": [{"otype": "L2"}, {"otype": "TotalVariation", "weight": 0.1}]})",
      pixels);
  const Image smooth = fitted_picture(*cpu, target, summed);
  CHECK(psnr(smooth, target) < 45);
  CHECK(smooth.values == fitted_picture(*cpu, target, Config(pixels).set("train.tv", 0.1)).values);
  CHECK(smooth.values ==
        fitted_picture(*cpu, target, Trainer(*cpu, target, summed).resolved_config()).values);
  CHECK_ERROR(make_loss(summed.loss()), "needs a whole picture");
}

}  // namespace limn::test
