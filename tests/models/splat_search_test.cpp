#include "compute/cpu_device.h"
#include "limn/metrics.h"
#include "limn/packing.h"
#include "limn/unpacking.h"
#include "models/splats/search_math.h"
#include "support/support.h"

namespace limn::test {
namespace {

// The weight of an unpacked shape at a pixel, by the plain formula.
double plain_search_weight(const std::array<float, kColor>& shape, int x, int y) {
  const double dx = x - double{shape[kX]};
  const double dy = y - double{shape[kY]};
  const double along = (dx * std::cos(shape[kAngle]) + dy * std::sin(shape[kAngle])) / shape[kA];
  const double across = (dy * std::cos(shape[kAngle]) - dx * std::sin(shape[kAngle])) / shape[kB];
  const double weight = std::exp(-(along * along + across * across) / 2);
  return weight >= 1.0 / 255 ? weight : 0;
}

std::vector<float> flattened(const CandidateSums& sums) {
  return {sums.own,         sums.present,     sums.residual[0],
          sums.residual[1], sums.residual[2], sums.residual[3]};
}

void check_searched_file(Device& device) {
  const Image image = photograph({160, 120, 3});
  constexpr int kBytes = 1500;
  const Config config = sized_for(Config().set("train.steps", 500).set("train.deterministic", 1),
                                  image.shape, kBytes);
  const auto packed_with = [&](const std::vector<float>& weights) {
    Trainer trainer(device, image, config, weights);
    trainer.finish();
    return encode_packed(pack(trainer, kBytes));
  };
  const auto score = [&](const std::string& file) {
    return psnr(as_saved(unpack(device, decode_packed(file))), image);
  };
  const std::string searched = packed_with({});
  CHECK(searched.size() <= kBytes);
  CHECK(searched.size() > 0.97 * kBytes);
  CHECK(searched == packed_with({}));
  // Weights rule the search out, and these change nothing else.
  CHECK(score(searched) > score(packed_with(std::vector<float>(image.shape.pixels(), 1))) + 0.1);
}

}  // namespace

TEST_CASE("a candidate's sums are the plain ones, in vectors and in parts") {
  on_each_cpu([](Device& device) {
    Dice dice(2);
    for (int trial = 0; trial < 24; ++trial) {
      const Shape shape{37, 29, trial % 4 + 1};
      std::vector<float> values = dice.uniforms(shape.values() + ResidualPlanes::kPadding, -1, 1);
      const ResidualPlanes planes{
          values.data(),
          {shape.width, shape.height, 1e6F, 1e6F, Clip::limit_for(1.0F / 255)},
          shape.channels};
      const std::array present{dice.uniform(-1, 37), dice.uniform(-1, 29), dice.uniform(1, 12),
                               dice.uniform(0.4F, 3), dice.uniform(0, 3)};
      std::array moved = present;
      for (float& value : moved) value += dice.uniform(0, 0.3F);
      std::vector<double> expected(2 + kMaxChannels);
      for (int y = 0; y < shape.height; ++y) {
        for (int x = 0; x < shape.width; ++x) {
          const double weight = plain_search_weight(moved, x, y);
          expected[0] += weight * weight;
          expected[1] += weight * plain_search_weight(present, x, y);
          for (int c = 0; c < shape.channels; ++c) expected[2 + c] += weight * planes.row(c, y)[x];
        }
      }
      const std::array shapes{gaussian_of(present.data()), gaussian_of(moved.data())};
      std::array<CandidateSums, 2> in_vectors{};
      with_vector_set(CpuDevice::of(device).vectors(), [&](auto set) {
        SearchSimd<set()>::measure(planes, shapes.data(), 2, in_vectors.data());
      });
      CandidateSums in_parts;
      for (int part = 0; part < 3; ++part)
        in_parts += measure_candidate<OnePixel>(planes, shapes[1], shapes[0], part, 3);
      CHECK(relative_gap(flattened(in_vectors[1]), expected) < 1e-4);
      CHECK(relative_gap(flattened(in_parts), expected) < 1e-4);
    }
  });
}

DEVICE_TEST("the search trades error against bits at the given price, and stays on the lattice") {
  constexpr float kStep = 0.1F;
  for (int channels = 1; channels <= kMaxChannels; ++channels) {
    INFO("channels: ", channels);
    Trainer trainer(device, photograph({48, 32, channels}),
                    Config().set("model.count", 120).set("train.steps", 60));
    trainer.finish();
    const std::vector<float> trained = download(device, trainer.parameters());
    const std::unique_ptr<QuantizedSearch> search =
        trainer.model().search_quantized(trainer.problem().objective({}));
    // The squared error in steps squared, and the bits.
    const auto outcome = [&](int sweeps, float price) {
      search->begin(trained, kStep);
      search->run({sweeps, price, 0});
      std::vector<float> values = trained;
      search->store(values);
      std::vector<float> rounded = values;
      for (int row = 0; row < 120; ++row) trainer.model().codec()->round(rounded, row, kStep);
      trainer.refine(rounded);
      const double rounded_loss = trainer.measure().loss;
      trainer.refine(values);
      CHECK(trainer.measure().loss == doctest::Approx(rounded_loss).epsilon(1e-4).scale(0));
      return std::pair(
          rounded_loss * static_cast<double>(trainer.shape().values()) / (kStep * kStep),
          8.0 * static_cast<double>(search->bytes()));
    };
    const auto [error, bits] = outcome(0, 0);
    CHECK(outcome(4, 0).first < 0.9 * error);
    const auto [dear_error, dear_bits] = outcome(4, 1);
    CHECK(dear_bits < 0.9 * bits);
    CHECK(dear_error + dear_bits < error + bits);
  }
}

TEST_CASE("the search makes a better file of the same size on the CPU, which repeats") {
  check_searched_file(*open_device("cpu").device);
}
GPU_TEST("the search makes a better file of the same size on the GPU, which repeats") {
  check_searched_file(*open_gpu());
}

}  // namespace limn::test
