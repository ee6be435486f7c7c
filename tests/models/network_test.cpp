#include <numeric>

#include "compute/cpu_device.h"
#include "models/field/picture_start.h"
#include "support/field_runs.h"
#include "support/support.h"

namespace limn::test {
namespace {

using Function = double (*)(double);

const std::map<std::string, Function> kActivations{
    {"None", [](double x) { return x; }},
    {"ReLU", [](double x) { return std::max(x, 0.0); }},
    {"LeakyReLU", [](double x) { return x > 0 ? x : 0.01 * x; }},
    {"SiLU", [](double x) { return x / (1 + std::exp(-x)); }},
    {"Exponential", [](double x) { return std::exp(x); }},
    {"Sine", [](double x) { return std::sin(x); }},
    {"Sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
    {"Squareplus", [](double x) { return (10 * x + std::sqrt(100 * x * x + 4)) / 20; }},
    {"Softplus", [](double x) { return std::log1p(std::exp(10 * x)) / 10; }},
    {"Tanh", [](double x) { return std::tanh(x); }}};

// One row, in double precision. The padding is ones.
std::vector<double> plain_network(const ParameterLayout& layout, Function hidden, Function last,
                                  const std::vector<double>& weights, std::vector<double> values) {
  values.resize(layout.matrices.front().columns, 1);
  const double* weight = weights.data();
  for (const MatrixShape& matrix : layout.matrices) {
    std::vector<double> next;
    for (int row = 0; row < matrix.rows; ++row, weight += matrix.columns) {
      const Function activation = &matrix == &layout.matrices.back() ? last : hidden;
      next.push_back(activation(std::inner_product(values.begin(), values.end(), weight, 0.0)));
    }
    values = next;
  }
  return values;
}

std::string network_json(int width, int depth, const std::string& more = "") {
  return concat(R"({"n_neurons": )", width, R"(, "n_hidden_layers": )", depth, more, "}");
}

// As they start, but with tables large enough to matter.
std::vector<float> lively_parameters(const Field& field) {
  std::vector<float> parameters = field.shape().random_weights(Random(1));
  for (const float entry : Dice(1).uniforms(field.layout().size() - parameters.size(), -1, 1))
    parameters.push_back(entry);
  return parameters;
}

// Half precision turns a few ReLUs the other way.
void check_alike(const FieldResults& actual, const FieldResults& expected, std::size_t weights) {
  const auto part = [&](const FieldResults& results, bool of_network) {
    const std::vector<float>& all = results.parameter_gradients;
    const auto split = all.begin() + static_cast<std::ptrdiff_t>(weights);
    return of_network ? std::vector(all.begin(), split) : std::vector(split, all.end());
  };
  CHECK(relative_gap(actual.outputs, expected.outputs) < 1e-2);
  CHECK(norm_gap(actual.input_gradients, expected.input_gradients) < 0.1);
  CHECK(norm_gap(part(actual, true), part(expected, true)) < 0.1);
  CHECK(norm_gap(part(actual, false), part(expected, false)) < 0.1);
}

struct BatchSize {
  int dims;
  int outputs;
  int rows;
};

// Runs one field on both devices, forwards and backwards, on a random batch.
void check_against_cpu(Device& gpu, CpuDevice& cpu, Dice& dice, const Config& config,
                       BatchSize size, bool wants_input_gradients) {
  const auto [dims, outputs, rows] = size;
  Field on_gpu(gpu, dims, outputs, config.encoding(), config.network());
  Field on_cpu(cpu, dims, outputs, config.encoding(), config.network());
  const std::vector<float> parameters = lively_parameters(on_cpu);
  const std::vector<float> inputs = dice.uniforms(dims * rows, 0, 1);
  const std::vector<float> upstream = dice.uniforms(outputs * rows, -1, 1);
  check_alike(run_field(gpu, on_gpu, dims, parameters, inputs, upstream, wants_input_gradients),
              run_field(cpu, on_cpu, dims, parameters, inputs, upstream, wants_input_gradients),
              on_cpu.shape().weights());
}

}  // namespace

DEVICE_TEST("every activation matches the formula and finite differences, hidden and last") {
  Dice dice(1);
  int round = 0;
  for (const auto& activation : kActivations) {
    for (const bool is_fused : {true, false}) {
      const std::string& name = activation.first;
      const int width = is_fused ? 16 << round++ % 4 : 21;
      INFO(name, ", ", width, " wide");
      const Config config = field_config(
          R"({"otype": "Identity"})",
          network_json(
              width, 2,
              concat(R"(, "activation": ")", name, R"(", "output_activation": ")", name, "\"")));
      constexpr int kDims = 5;
      constexpr int kOutputs = 3;
      constexpr int kRows = 3;
      Field field(device, kDims, kOutputs, config.encoding(), config.network());
      const float size =
          (name == "Exponential" ? 0.5F : 1.5F) / std::sqrt(static_cast<float>(width));
      const std::vector<float> weights = dice.uniforms(field.layout().size(), -size, size);
      const std::vector<float> inputs = dice.uniforms(kRows * kDims, -1, 1);
      const std::vector<float> upstream = dice.uniforms(kRows * kOutputs, -1, 1);
      const FieldResults results = run_field(device, field, kDims, weights, inputs, upstream);

      std::vector<double> precise_weights(weights.begin(), weights.end());
      std::vector<double> precise_inputs(inputs.begin(), inputs.end());
      const ParameterLayout layout = field.layout();
      const auto outputs = [&] {
        std::vector<double> all;
        for (auto row = precise_inputs.begin(); row != precise_inputs.end(); row += kDims) {
          const auto own = plain_network(layout, activation.second, activation.second,
                                         precise_weights, {row, row + kDims});
          all.insert(all.end(), own.begin(), own.begin() + kOutputs);
        }
        return all;
      };
      const auto slope = [&](double& value) {
        const auto score = [&](double nudge) {
          value += nudge;
          const std::vector<double> all = outputs();
          value -= nudge;
          return std::inner_product(all.begin(), all.end(), upstream.begin(), 0.0);
        };
        return static_cast<float>((score(1e-6) - score(-1e-6)) / 2e-6);
      };
      std::vector<float> input_slopes(inputs.size());
      std::transform(precise_inputs.begin(), precise_inputs.end(), input_slopes.begin(), slope);
      std::vector<float> weight_slopes;
      std::vector<float> weight_gradients;
      for (std::size_t i = 0; i < weights.size(); i += weights.size() / 60 | 1) {
        weight_slopes.push_back(slope(precise_weights[i]));
        weight_gradients.push_back(results.parameter_gradients[i]);
      }
      const double tolerance = device.is_cuda() ? 2e-2 : 1e-4;
      CHECK(relative_gap(results.outputs, outputs()) < tolerance);
      CHECK(norm_gap(results.input_gradients, input_slopes) < tolerance);
      CHECK(norm_gap(weight_gradients, weight_slopes) < tolerance);
    }
  }
}

GPU_TEST("fields of random shapes and batch sizes agree with the CPU's") {
  const auto gpu = open_gpu();
  CpuDevice cpu;
  Dice dice(3);
  const std::array encodings{
      R"({"otype": "Grid", "n_levels": 7, "log2_hashmap_size": 9})",
      R"({"otype": "OneBlob", "n_bins": 21})", R"({"otype": "Frequency", "n_frequencies": 3})",
      R"({"otype": "Identity"})", R"({"otype": "SphericalHarmonics", "degree": 3})"};
  for (int round = 0; round < 42; ++round) {
    const int width = std::array{16, 32, 64, 128, 37, 256}[round % 6];
    const int rows = std::array{1, 1000, 33, 40'001, 257, 5000, 9000}[round % 7];
    const int outputs = std::array{3, 1, 9, 40}[dice.between(0, 3)];
    const int depth = round == 3 ? 5 : round == 9 ? 30 : dice.between(0, 4);
    const bool wants_input_gradients = dice.between(0, 1) == 1;
    const char* activation = rows < 1000 || depth > 5 || dice.between(0, 2) == 0 ? "Tanh" : "ReLU";
    const Config config =
        field_config(encodings[round % 5],
                     network_json(width, depth, concat(R"(, "activation": ")", activation, "\"")));
    INFO(config.to_json(), " for ", rows, " rows of ", outputs);
    check_against_cpu(*gpu, cpu, dice, config, {.dims = 3, .outputs = outputs, .rows = rows},
                      wants_input_gradients);
  }
}

GPU_TEST("a network that spills its activations agrees with the CPU's") {
  const auto gpu = open_gpu();
  CpuDevice cpu;
  Dice dice(7);
  // These leave fewer than four warps in any GPU's block. The first takes several launches.
  for (const auto& [encoding, width, depth, outputs, rows] :
       {std::tuple{R"({"otype": "OneBlob", "n_bins": 48})", 128, 6, 3, 45'001},
        {R"({"otype": "Grid", "n_levels": 7, "log2_hashmap_size": 9})", 128, 6, 140, 1500},
        {R"({"otype": "OneBlob", "n_bins": 256})", 64, 3, 20, 3000}}) {
    const Config config = field_config(encoding, network_json(width, depth));
    INFO(config.to_json());
    check_against_cpu(*gpu, cpu, dice, config, {.dims = 3, .outputs = outputs, .rows = rows},
                      false);
  }
}

GPU_TEST("a grid too large for the cache agrees with the CPU's") {
  const auto gpu = open_gpu();
  CpuDevice cpu;
  Dice dice(6);
  constexpr int kRows = 17'001;
  for (const int dims : {2, 3}) {
    CAPTURE(dims);
    const Config config = field_config(
        concat(
            R"({"otype": "Grid", "n_levels": 5, "log2_hashmap_size": 20, "base_resolution": 1100, "per_level_scale": 1.1, "n_features_per_level": )",
            8 - 2 * dims, "}"),
        network_json(32, 1, R"(, "activation": "Tanh")"));
    check_against_cpu(*gpu, cpu, dice, config, {.dims = dims, .outputs = 3, .rows = kRows}, false);
  }
}

GPU_TEST("many points in a grid of small tables agree with the CPU's") {
  const auto gpu = open_gpu();
  CpuDevice cpu;
  Dice dice(8);
  // The tables fit a block's shared memory whole, in two parts, or only at the coarse levels. The
  // second batch takes two passes, of which the last is too short to use shared memory.
  for (const auto& [dims, features, log2_entries, rows] : {std::tuple{2, 2, 13, 70'001},
                                                           {3, 8, 10, 140'000},
                                                           {2, 4, 16, 66'000},
                                                           {3, 2, 19, 66'000}}) {
    const Config config =
        field_config(concat(R"({"otype": "Grid", "n_levels": 7, "log2_hashmap_size": )",
                            log2_entries, R"(, "n_features_per_level": )", features, "}"),
                     network_json(32, 1, R"(, "activation": "Tanh")"));
    INFO(config.to_json());
    check_against_cpu(*gpu, cpu, dice, config, {.dims = dims, .outputs = 3, .rows = rows}, false);
  }
}

DEVICE_TEST("tiles of pixels give what their centres give as points") {
  Dice dice(4);
  for (int round = 0; round < (device.is_cuda() ? 36 : 4); ++round) {
    const Config config = field_config(
        concat(
            R"({"otype": "Grid", "base_resolution": 3, "per_level_scale": 1.7, "log2_hashmap_size": 10, "type": ")",
            round % 5 == 4 ? "Tiled" : "Hash", R"(", "n_levels": )", dice.between(1, 13),
            R"(, "n_features_per_level": )", 1 << (round + 1) % 4, R"(, "interpolation": ")",
            std::array{"Linear", "Smoothstep", "Nearest"}[round % 3], "\"}"),
        network_json(16 << dice.between(0, 3), dice.between(1, 3), R"(, "activation": "Tanh")"));
    const bool is_large = device.is_cuda() && round % 2 == 1;  // enough for blocks of every size
    const int width = dice.between(1, is_large ? 400 : 70);
    const int height = dice.between(1, is_large ? 400 : 20);
    PixelTiles tiles{{width, PixelTiles::kLog2GpuWidth, 0.01F,
                      dice.uniform(0.2F, 1) / static_cast<float>(width)},
                     {height, PixelTiles::kLog2GpuHeight, 0.02F,
                      dice.uniform(0.2F, 1) / static_cast<float>(height)}};
    tiles.count = tiles.total();
    tiles.first = round;
    tiles.stride = tiles.total() + 1;
    INFO(config.to_json(), " at ", width, "x", height);
    std::vector<float> inputs;
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x)
        inputs.insert(inputs.end(), {tiles.x.input(x), tiles.y.input(y)});
    }
    Field field(device, 2, 3, config.encoding(), config.network());
    const std::vector<float> parameters = lively_parameters(field);
    const std::vector<float> upstream = dice.uniforms(3 * width * height, -1, 1);
    const FieldResults expected = run_field(device, field, 2, parameters, inputs, upstream, false);

    const Buffer<float> given[] = {{device, parameters}, {device, upstream}};
    Buffer<float> outputs(device, std::vector<float>(upstream.size(), NAN));
    Buffer<float> gradients(device, parameters.size());
    field.run(given[0].span(), tiles, {.outputs = outputs.data()});
    field.run(given[0].span(), tiles, {.output_gradients = given[1].data()}, {gradients.data()});
    const auto weights = field.shape().weights();
    const std::vector<float> all = gradients.download();
    CHECK(relative_gap(outputs.download(), expected.outputs) < 5e-3);
    CHECK(norm_gap(all, expected.parameter_gradients) < 5e-3);
    CHECK(norm_gap({all.begin() + weights, all.end()},
                   {expected.parameter_gradients.begin() + weights,
                    expected.parameter_gradients.end()}) < 5e-3);
  }
}

DEVICE_TEST("the loss inside a field is the loss applied to its outputs") {
  const Config config = field_config(R"({"otype": "Frequency", "n_frequencies": 2})",
                                     network_json(32, 1, R"(, "output_activation": "Sigmoid")"));
  Field field(device, 2, 3, config.encoding(), config.network());
  const Shape shape{301, 1, 3};
  Dice dice(5);
  const Buffer<float> parameters(device, lively_parameters(field));
  const Buffer<float> inputs(device, dice.uniforms(2 * shape.width, 0, 1));
  const Buffer<float> targets(device, dice.uniforms(shape.values(), 0, 1));
  const Buffer<float> weights(device, dice.uniforms(shape.width, 0, 2));
  const auto points = Matrix<const float>::of(inputs.data(), shape.width, 2);
  for (int index = 0; index < Loss::kCount; ++index) {
    CAPTURE(index);
    Buffer<float> outputs(device, shape.values());
    Buffer<float> upstream(device, shape.values());
    Buffer<ErrorSums<float>> sums(device, 2);
    Buffer<float> inside(device, parameters.size());
    Buffer<float> outside(device, parameters.size());
    field.run(parameters.span(), points,
              {.outputs = outputs.data(),
               .targets = targets.data(),
               .loss = {index},
               .weights = weights.data(),
               .sums = sums.data()},
              {inside.data()});
    evaluate_loss(device, {{index}, shape, 0, targets.data(), weights.data()}, outputs.data(),
                  upstream.data(), nullptr, sums.data() + 1);
    field.run(parameters.span(), points, {.output_gradients = upstream.data()}, {outside.data()});
    CHECK(norm_gap(inside.download(), outside.download()) < 1e-3);
    CHECK(sums.download()[0].loss == doctest::Approx(sums.download()[1].loss).epsilon(1e-4));
  }
}

TEST_CASE("a picture's field starts out nearly grey, unless its channels are not colours") {
  const NetworkShape shape{16, 32, 1, 3, Activation::kRelu, Activation::kNone};
  const auto chroma_fraction = [&](ChannelKind kind) {
    std::vector<float> weights = shape.random_weights(Random(1));
    suit_weights_to_picture(weights, shape, 16, {{8, 8}, 3, kind});
    const auto last = Matrix<float>::of(&weights[shape.first_weight(1)], 3, shape.width);
    double all = 0;
    double luma = 0;
    for (int neuron = 0; neuron < shape.width; ++neuron) {
      for (int c = 0; c < 3; ++c) all += std::pow(last(c, neuron), 2);
      luma += std::pow(last(0, neuron) + last(1, neuron) + last(2, neuron), 2) / 3;
    }
    return 1 - luma / all;
  };
  CHECK(chroma_fraction(ChannelKind::kColor) < 0.25);
  CHECK(chroma_fraction(ChannelKind::kData) > 0.5);
}

TEST_CASE("an impossible network is refused by name") {
  CpuDevice cpu;
  const auto make = [&](const std::string& network, int outputs = 3) {
    const Config config = field_config("{}", network);
    const Field field(cpu, 2, outputs, config.encoding(), config.network());
  };
  CHECK_ERROR(make(R"({"otype": "FullyFusedMLP", "n_neurons": 48})"), "CutlassMLP takes any");
  CHECK_ERROR(make(network_json(16384, 9)), "lower network.n_neurons");
  CHECK_ERROR(make("{}", 0), "outputs, not 0");
}

}  // namespace limn::test
