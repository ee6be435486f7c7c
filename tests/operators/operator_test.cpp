#include <complex>
#include <numeric>

#include "compute/cpu_device.h"
#include "limn/config.h"
#include "limn/operators.h"
#include "operators/catalog.h"
#include "operators/fft.h"
#include "problem/simulation.h"
#include "support/support.h"

namespace limn::test {
namespace {

using Values = std::vector<float>;

double dot(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                            std::multiplies<double>());
}

Extents batched(Extents batch, const Space& space) {
  batch.insert(batch.end(), space.shape.begin(), space.shape.end());
  return batch;
}

using Method = void (Operator::*)(const Tensor<const float>&, const Tensor<float>&);

Values call(Operator& op, Method method, const Values& input, const Extents& batch = {}) {
  const bool is_back = method == &Operator::adjoint;
  const Extents result = batched(batch, is_back ? op.domain() : op.range());
  const Buffer<float> in(op.device(), input);
  Buffer<float> out(op.device(), Values(Space{result}.size(), NAN));
  (op.*method)({in.span(), batched(batch, is_back ? op.range() : op.domain())},
               {out.span(), result});
  return out.download();
}

OperatorPtr from_spec(Device& device, const std::string& spec, Shape picture) {
  Settings settings = Config().parse("operator", spec).operator_settings();
  resolve_for_picture(settings, Domain::of(picture));
  return make_operator(device, settings, Domain::of(picture));
}

// What a user writes for an operator of their own: here, reversal.
class Reversal final : public LinearOperator {
 public:
  Reversal(Device& device, const Space& space) : LinearOperator(device, space, space) {}

  void forward(const Batch& batch) override {
    const std::size_t size = domain().size();
    Values values = download<float>(device(), {batch.in, size * batch.count});
    for (std::int64_t i = 0; i < batch.count; ++i)
      std::reverse(&values[i * size], &values[i * size] + size);
    device().copy(batch.out, values.data(), values.size() * sizeof(float));
  }
  void transpose(const Batch& batch) override { forward(batch); }
};

std::vector<std::pair<std::string, OperatorPtr>> every_operator(Device& device) {
  constexpr Shape kColor{23, 14, 3};
  constexpr Shape kGrey{37, 18, 1};
  std::vector<std::pair<std::string, OperatorPtr>> all;
  for (const char* spec :
       {"Identity", "noise", "blur:sigma=1.3", "blur:sigma=9", "downsample:factor=2.7",
        "downsample:factor=3,filter=box", "downsample:factor=99,filter=triangle", "mask:keep=0.6",
        "bayer:pattern=GBRG", "radon:angles=1", "radon:angles=8",
        "radon:angles=7,spacing=0.37,center=20.3", "radon:angles=9,spacing=2.5,detectors=5",
        "fanbeam:angles=8",
        "fanbeam:angles=11,source_distance=17,detector_distance=9,spacing=1.4,center=20",
        "beer_lambert:intensity=3,attenuation=0.7", "gamma:gamma=0.45", "gamma+blur+bayer",
        "radon:angles=5+beer_lambert:attenuation=0.05+downsample"}) {
    all.emplace_back(spec, from_spec(device, spec, kColor));
  }
  for (const char* spec : {"fourier:keep=0.5", "radon:angles=1000"})
    all.emplace_back(spec, from_spec(device, spec, kGrey));
  all.emplace_back("one pixel",
                   from_spec(device, "blur+downsample+fourier+radon:angles=3", {1, 1, 1}));
  all.emplace_back("kernel",
                   make_convolution(device, {5, 4, 2}, {{8, 3}, Dice(1).uniforms(24, -1, 1)}));
  all.emplace_back("a kernel for each colour",
                   make_convolution(device, kColor, {{4, 5, 3}, Dice(4).uniforms(60, -1, 1)}));
  all.emplace_back("phase", make_phased_fourier(device, kGrey, Values(kGrey.pixels(), 1),
                                                Dice(5).uniforms(2 * kGrey.pixels(), -1, 1)));
  const Domain volume{{6, 9, 11}, 2, ChannelKind::kData};
  for (const char* spec :
       {"blur:sigma=1.3", "downsample:factor=2.2", "mask:keep=0.6", "radon:angles=5",
        "radon:angles=4,rows=9,row_spacing=0.7,center=6.2", "conebeam:angles=7",
        "conebeam:angles=5,source_distance=12,detector_distance=7,spacing=0.8,center=9",
        "conebeam:angles=5,source_distance=12,rows=8,row_spacing=1.7,row_center=2.2",
        "conebeam:angles=3+beer_lambert:attenuation=0.05"}) {
    Settings settings = Config().parse("operator", spec).operator_settings();
    resolve_for_picture(settings, volume);
    all.emplace_back(concat(spec, " of a volume"), make_operator(device, settings, volume));
  }
  all.emplace_back("a volume's variation", make_volume_variation(device, volume, 0.2F));
  all.emplace_back("variation", make_total_variation(device, kColor, 0.2F));
  all.emplace_back("sum",
                   3 * make_gamma(device, kColor, 2) + make_gaussian_blur(device, kColor, 1));
  all.emplace_back("own", compose(std::make_shared<Reversal>(device, Space::of(kGrey)),
                                  -2 * make_gaussian_blur(device, kGrey, 1)));
  return all;
}

}  // namespace

DEVICE_TEST(
    "every operator has an exact adjoint in weighted spaces, and matches finite differences") {
  Dice dice(2);
  for (const auto& named : every_operator(device)) {
    INFO(named.first);
    Operator& op = *named.second;
    op.set_weights(0.25, 7);
    const Extents batch{2, 1};
    const Values at = dice.uniforms(2 * op.domain().size(), 0.2F, 1);
    const Values x = dice.uniforms(at.size(), -1, 1);
    const Buffer<float> point(device, at);
    const Tensor<const float> point_tensor{point.span(), batched(batch, op.domain())};
    const OperatorPtr linear = op.derivative(point_tensor);
    CHECK((linear.get() == &op) == op.is_linear());
    const Extents own_batch = op.is_linear() ? batch : Extents();
    const Values change = call(*linear, &Operator::apply, x, own_batch);

    // Half of y follows the change, so that the products do not cancel.
    Values y = dice.uniforms(change.size(), -1, 1);
    const auto norm = static_cast<float>(std::sqrt(dot(y, y) / dot(change, change)));
    for (std::size_t i = 0; i < y.size(); ++i) y[i] += 2 * norm * change[i];
    const Values back = call(*linear, &Operator::adjoint, y, own_batch);
    CHECK(std::abs(0.25 * dot(x, back) / (7 * dot(change, y)) - 1) < 1e-5);

    constexpr float kStep = 4e-3F;
    const auto moved = [&](float step) {
      Values values = at;
      for (std::size_t i = 0; i < values.size(); ++i) values[i] += step * x[i];
      return call(op, &Operator::apply, values, batch);
    };
    Values slopes = moved(kStep);
    std::transform(slopes.begin(), slopes.end(), moved(-kStep).begin(), slopes.begin(),
                   [&](float ahead, float behind) { return (ahead - behind) / (2 * kStep); });
    CHECK(relative_gap(change, slopes) < 2e-3);

    // The gradient knows nothing of the weights.
    const Buffer<float> pull(device, y);
    Buffer<float> gradient(device, at.size());
    op.gradient(point_tensor, {pull.span(), batched(batch, op.range())},
                {gradient.span(), point_tensor.shape});
    CHECK(std::abs(dot(x, gradient.download()) / dot(slopes, y) - 1) < 2e-3);
  }
}

DEVICE_TEST("a batch gives what its arrays give one by one, and the CPU's results") {
  CpuDevice cpu(1, VectorSet::kOff);
  const auto plain = every_operator(cpu);
  auto expected = plain.begin();
  Dice dice(3);
  for (const auto& named : every_operator(device)) {
    INFO(named.first);
    Operator& op = *named.second;
    Values batch;
    Values results;
    for (int i = 0; i < 3; ++i) {
      const Values x = dice.uniforms(op.domain().size(), 0, 1);
      const Values y = call(*expected->second, &Operator::apply, x);
      batch.insert(batch.end(), x.begin(), x.end());
      results.insert(results.end(), y.begin(), y.end());
    }
    CHECK(relative_gap(call(op, &Operator::apply, batch, {3}), results) < 2e-5);
    CHECK(call(op, &Operator::apply, {}, {0, 4}).empty());
    ++expected;
  }
}

DEVICE_TEST("a derivative keeps its point, and takes batches of its own") {
  const OperatorPtr square = make_gamma(device, {2, 1, 1}, 2);
  Buffer<float> point(device, Values{1, 3});
  const OperatorPtr slope = square->derivative({point.span(), {1, 2}});
  point.zero();
  CHECK(relative_gap(call(*slope, &Operator::apply, {1, 1, 2, -1}, {2}), Values{2, 6, 4, -6}) <
        1e-5);
}

DEVICE_TEST("the ray transform gives the chords of a disc, and filtered back-projection the disc") {
  constexpr Shape kShape{96, 80, 1};
  const auto share = [](double distance) {
    return static_cast<float>(std::clamp(20.5 - distance, 0.0, 1.0));
  };
  Image disc{kShape, 32, {}};  // centred 12 to the right of the middle, and 7 above
  for (int y = 0; y < 80; ++y) {
    for (int x = 0; x < 96; ++x)
      disc.values.push_back(share(std::hypot(x - 47.5 - 12, 39.5 - y - 7)));
  }
  for (const bool is_fan : {false, true}) {
    Settings settings =
        Config()
            .parse("operator", is_fan ? "fanbeam:angles=240,source_distance=100,detector_distance="
                                        "60,spacing=1.2,detectors=230,center=110"
                                      : "radon:angles=120,spacing=1.2,detectors=230,center=110")
            .operator_settings();
    const Image sinogram = simulate(device, disc, settings);
    double error = 0;
    for (int i = 0; i < sinogram.shape.pixels(); ++i) {
      // In a frame that turns with the scanner: u along the detector, and v towards it.
      const int view = i / 230;
      const double angle = view * 1.5 * kRadiansPerDegree;
      const double u = 12 * std::cos(angle) + 7 * std::sin(angle);
      const double v = 7 * std::cos(angle) - 12 * std::sin(angle);
      const double bin = (i % 230 - 110) * 1.2;
      const double miss = is_fan ? (u * 160 - (v + 100) * bin) / std::hypot(160, bin) : u - bin;
      error += std::pow(sinogram.values[i] - 2 * std::sqrt(std::max(400 - miss * miss, 0.0)), 2);
    }
    CHECK(std::sqrt(error / dot(sinogram.values, sinogram.values)) < 0.015);

    Values gap = filtered_back_projection(device, sinogram, settings).values;
    std::transform(gap.begin(), gap.end(), disc.values.begin(), gap.begin(), std::minus());
    CHECK(std::sqrt(dot(gap, gap) / dot(disc.values, disc.values)) < 0.08);
    CHECK(std::abs(gap[kShape.index(60, 32)]) < 0.01);
  }
}

DEVICE_TEST("the Fourier transform is the plain sum, at any size") {
  Dice dice(4);
  for (const Shape shape : {Shape{16, 12, 1}, {35, 11, 1}, {1, 26, 1}}) {
    const Values x = dice.uniforms(shape.pixels(), -1, 1);
    const Values mask = dice.uniforms(shape.pixels(), 0, 1);
    std::vector<double> expected;
    for (int k = 0; k < shape.pixels(); ++k) {
      std::complex<double> sum;
      for (int i = 0; i < shape.pixels(); ++i) {
        const auto turns = [](int a, int b, int side) {
          const int product = (a - side / 2) * (b - side / 2);
          return static_cast<double>(product) / side;
        };
        sum += std::polar(1.0, -360 * kRadiansPerDegree *
                                   (turns(i % shape.width, k % shape.width, shape.width) +
                                    turns(i / shape.width, k / shape.width, shape.height))) *
               double{x[i]};
      }
      sum *= mask[k] / std::sqrt(shape.pixels());
      expected.insert(expected.end(), {sum.real(), sum.imag()});
    }
    CHECK(relative_gap(call(*make_fourier(device, shape, mask), &Operator::apply, x), expected) <
          1e-6);
  }
}

DEVICE_TEST("small operators give what their formulas say") {
  const auto applied = [&](const OperatorPtr& op, const Values& x) {
    return call(*op, &Operator::apply, x);
  };
  const auto gives = [&](const char* spec, Shape shape, const Values& x,
                         const std::vector<double>& expected) {
    return relative_gap(applied(from_spec(device, spec, shape), x), expected) < 2e-6;
  };
  const Values ramp{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  CHECK(gives("bayer", {2, 2, 3}, ramp, {0, 4, 7, 11}));
  CHECK(gives("bayer:pattern=GRBG", {2, 2, 3}, ramp, {1, 3, 8, 10}));
  CHECK(gives("downsample:factor=1.5,filter=box", {3, 1, 1}, {3, 0, 6}, {2, 4}));
  CHECK(gives("downsample:factor=2,filter=triangle", {4, 1, 1}, {8, 0, 0, 0}, {4, 0}));
  CHECK(gives("downsample:factor=2", {4, 1, 1}, {256, 0, 0, 0}, {140, -12}));
  const double side = std::exp(-0.5 / 0.09);
  CHECK(gives("blur:sigma=0.3", {1, 3, 1}, {1, 0, 0},
              {(1 + side) / (1 + 2 * side), side / (1 + 2 * side), 0}));
  CHECK(gives("beer_lambert:intensity=5,attenuation=2", {2, 1, 1}, {0, 1}, {5, 5 * std::exp(-2)}));
  CHECK(gives("gamma:gamma=0.5", {3, 1, 1}, {0.25, 0, -4}, {0.5, 0, -2}));
  CHECK(applied(make_mask(device, {2, 1, 2}, {0.5, 0}), {2, 4, 6, 8}) == Values{1, 2, 0, 0});
  CHECK(applied(make_convolution(device, {3, 1, 1}, {{1, 3}, {1, 10, 100}}), {1, 2, 3}) ==
        Values{112, 123, 233});
  const OperatorPtr variation = make_total_variation(device, {2, 2, 1});
  CHECK(variation->is_functional());
  CHECK(applied(variation, {0, 3, 4, 4})[0] == doctest::Approx(5 + 1));
}

TEST_CASE("an operator names what is wrong") {
  CpuDevice cpu;
  const OperatorPtr blur = make_gaussian_blur(cpu, {4, 3, 1}, 1);
  Values in(24);
  Values out(24);
  CHECK_ERROR(blur->apply({in, {2, 4, 3}}, {out, {2, 3, 4}}), "expected (*, 3, 4), got (2, 4, 3)");
  CHECK_ERROR(blur->apply({in, {24}}, {out, {2, 3, 4}}), "expected (*, 3, 4), got (24)");
  CHECK_ERROR(blur->apply({in, {2, 3, 4}}, {out, {3, 4}}), "y: expected (2, 3, 4), got (3, 4)");
  CHECK_ERROR(blur->apply({in, {3, 4}}, {out, {3, 4}}), "x must hold 12 values");
  CHECK_ERROR(blur->apply({in, {2, 3, 4}}, {in, {2, 3, 4}}), "overlap");
  CHECK_ERROR(make_gamma(cpu, {4, 3, 1}, 2)->adjoint({in, {2, 3, 4}}, {out, {2, 3, 4}}),
              "derivative(x)");
  CHECK_ERROR(blur->set_weights(1, 0), "weight must be above 0");
  CHECK_ERROR(compose(blur, make_bayer(cpu, {3, 4, 3})), "expected (3, 4) of weight 1, got (4, 3)");
  const OperatorPtr weighted = make_identity(cpu, {4, 3, 1});
  weighted->set_weights(1, 2);
  CHECK_ERROR(blur + weighted, "of weight 2");
  CHECK_ERROR(make_gaussian_blur(cpu, {4, 3, 1}, 0), "sigma must be above 0");
  CHECK_ERROR(from_spec(cpu, "fanbeam:source_distance=5", {9, 9, 1}),
              "source_distance must be at least 10");
}

}  // namespace limn::test
