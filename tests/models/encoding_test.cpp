#include <numeric>

#include "compute/cpu_device.h"
#include "support/field_runs.h"
#include "support/support.h"

namespace limn::test {
namespace {

std::unique_ptr<Encoding> encoding_of(Device& device, const std::string& json, int dims) {
  return make_encoding(device, field_config(json).encoding(), dims);
}

// One row through a grid of base 3 and growth 1.6, by the formula, in double precision.
std::vector<double> plain_grid(const std::string& type, int levels, int features, bool is_smooth,
                               const std::vector<float>& table, const std::vector<double>& input) {
  constexpr std::uint32_t kPrimes[] = {1,          2654435761, 805459861, 3674653429,
                                       2097192037, 1434869437, 2165219737};
  const int dims = static_cast<int>(input.size());
  std::vector<double> outputs(levels * features);
  std::size_t first = 0;
  for (int level = 0; level < levels; ++level) {
    const double scale = 3 * std::pow(1.6, level) - 1;
    const auto side = static_cast<std::uint32_t>(std::ceil(scale) + 1);
    const double most = type == "Hash" ? 64 : type == "Tiled" ? std::pow(3, dims) : 1e18;
    const auto entries =
        static_cast<std::uint32_t>(std::min(8 * std::ceil(std::pow(side, dims) / 8), most));
    const bool is_hashed = type == "Hash" && std::pow(side, dims) > entries;
    for (int corner = 0; corner < 1 << dims; ++corner) {
      double weight = 1;
      std::uint32_t index = 0;
      std::uint32_t stride = 1;
      for (int axis = 0; axis < dims; ++axis, stride *= side) {
        const double position = input[axis] * scale + 0.5;
        double t = position - std::floor(position);
        if (is_smooth) t = t * t * (3 - 2 * t);
        const int far = corner >> axis & 1;
        weight *= far != 0 ? t : 1 - t;
        const auto vertex =
            static_cast<std::uint32_t>(static_cast<int>(std::floor(position)) + far);
        index = is_hashed ? index ^ vertex * kPrimes[axis] : index + vertex * stride;
      }
      for (int f = 0; f < features; ++f) {
        outputs[level * features + f] +=
            weight * table.at((first + index % entries) * features + f);
      }
    }
    first += entries;
  }
  return outputs;
}

}  // namespace

DEVICE_TEST("a grid of 1 to 7 dimensions matches the formula and finite differences") {
  Dice dice(1);
  for (int round = 0; round < 28; ++round) {
    const int dims = 1 + round % 7;
    const int features = 1 << round % 4;
    const std::string type = std::array{"Hash", "Tiled", "Dense"}[round % 3];
    const int levels = dims > 4 ? 2 : 4;
    const bool is_smooth = dice.between(0, 1) == 1;
    const std::string json = concat(
        R"({"otype": "Grid", "base_resolution": 3, "per_level_scale": 1.6, "type": ")", type,
        R"(", "log2_hashmap_size": 6, "n_levels": )", levels, R"(, "n_features_per_level": )",
        features, is_smooth ? R"(, "interpolation": "Smoothstep"})" : "}");
    INFO(json, " in ", dims);
    const auto grid = encoding_of(device, json, dims);
    const int rows = 5;
    const std::vector<float> table = dice.uniforms(grid->parameter_count(), -1, 1);
    const std::vector<float> inputs = dice.uniforms(rows * dims, -0.5F, 1.5F);
    const std::vector<float> upstream = dice.uniforms(rows * grid->width(), -1, 1);
    const FieldResults results = run_encoding(device, *grid, dims, table, inputs, upstream);

    const std::vector<float> direction = dice.uniforms(table.size(), -1, 1);
    std::vector<double> outputs;
    std::vector<double> slopes;
    double along_direction = 0;
    for (int row = 0; row < rows; ++row) {
      const std::vector<double> input(inputs.begin() + row * dims,
                                      inputs.begin() + (row + 1) * dims);
      const auto score = [&](const std::vector<float>& entries, int axis, double nudge) {
        std::vector<double> moved = input;
        moved[axis] += nudge;
        const std::vector<double> own =
            plain_grid(type, levels, features, is_smooth, entries, moved);
        return std::inner_product(own.begin(), own.end(), &upstream[row * own.size()], 0.0);
      };
      for (const double value : plain_grid(type, levels, features, is_smooth, table, input))
        outputs.push_back(value);
      for (int axis = 0; axis < dims; ++axis)
        slopes.push_back((score(table, axis, 1e-7) - score(table, axis, -1e-7)) / 2e-7);
      along_direction += score(direction, 0, 0);  // the grid is linear in its table
    }
    CHECK(relative_gap(results.outputs, outputs) < 2e-5);
    CHECK(relative_gap(results.input_gradients, slopes) < 2e-5);
    CHECK(std::inner_product(direction.begin(), direction.end(),
                             results.parameter_gradients.begin(),
                             0.0) == doctest::Approx(along_direction).epsilon(1e-4));
  }
}

DEVICE_TEST("OneBlob matches the formula with any number of bins, and past its ends") {
  for (const int bins : {1, 2, 3, 64}) {
    const std::vector<float> inputs = Dice(bins).uniforms(500, -2.2F, 3.2F);
    const auto mass_below = [&](double offset) {
      const double u = std::clamp(bins * offset, -1.0, 1.0);
      return 0.5 + 15.0 / 16 * (u - 2 * std::pow(u, 3) / 3 + std::pow(u, 5) / 5);
    };
    std::vector<double> expected;
    for (const double x : inputs) {
      for (int bin = 0; bin < bins; ++bin) {
        double& sum = expected.emplace_back();
        for (const int turn : {-1, 0, 1})
          sum +=
              mass_below((bin + 1.0) / bins - x + turn) - mass_below(1.0 * bin / bins - x + turn);
      }
    }
    const auto blob = encoding_of(device, concat(R"({"n_bins": )", bins, "}"), 1);
    CHECK(
        relative_gap(
            run_encoding(device, *blob, 1, {}, inputs, std::vector<float>(expected.size())).outputs,
            expected) < 2e-5);
  }
}

DEVICE_TEST("the other encodings' gradients match finite differences") {
  Dice dice(2);
  for (
      const char* json :
      {R"({"otype": "Frequency", "n_frequencies": 3})", R"({"otype": "OneBlob", "n_bins": 4})",
       R"({"otype": "TriangleWave", "n_frequencies": 2})",
       R"({"otype": "SphericalHarmonics", "degree": 8})", R"({"otype": "Identity", "scale": -3})",
       R"({"otype": "Composite", "nested": [{"otype": "Empty", "n_dims_to_encode": 1}, {"otype": "OneBlob", "n_bins": 3}]})",
       R"({"otype": "Composite", "reduction": "Product", "nested": [{"n_bins": 2, "n_dims_to_encode": 1},
            {"otype": "Frequency", "n_frequencies": 1, "n_dims_to_encode": 1}, {"n_bins": 2}]})"}) {
    INFO(std::string(json));
    const auto encoding = encoding_of(device, json, 3);
    const std::vector<float> input{0.31F, 0.62F, 0.83F};
    const std::vector<float> upstream = dice.uniforms(encoding->width(), -1, 1);
    const auto score = [&](int axis, float nudge) {
      std::vector<float> moved = input;
      moved[axis] += nudge;
      const std::vector<float> outputs =
          run_encoding(device, *encoding, 3, {}, moved, upstream).outputs;
      return std::inner_product(outputs.begin(), outputs.end(), upstream.begin(), 0.0);
    };
    std::vector<double> slopes(3);
    for (int axis = 0; axis < 3; ++axis)
      slopes[axis] = (score(axis, 1e-3F) - score(axis, -1e-3F)) / 2e-3;
    CHECK(relative_gap(run_encoding(device, *encoding, 3, {}, input, upstream).input_gradients,
                       slopes) < 3e-3);
  }
}

DEVICE_TEST("very fine levels and wild inputs give finite features") {
  for (const char* type : {"Hash", "Tiled"}) {
    const auto grid =
        encoding_of(device,
                    concat(R"({"otype": "Grid", "n_levels": 26, "log2_hashmap_size": 8, "type": ")",
                           type, "\"}"),
                    3);
    const std::vector<float> inputs{0.1F, 0.5F, 0.9F, 0.7F, 0.2F, 0.3F, -1e30F, INFINITY, NAN};
    const FieldResults results =
        run_encoding(device, *grid, 3, Dice(1).uniforms(grid->parameter_count(), -1, 1), inputs,
                     std::vector<float>(3 * grid->width(), 1));
    CHECK((all_finite(results.outputs) && all_finite(results.parameter_gradients)));
    // Level 9 is finer than 1625, where a 3D index passes 32 bits.
    CHECK(results.outputs[16] != results.outputs[grid->width() + 16]);
  }
}

DEVICE_TEST("a grid starts within 1e-4 of zero") {
  const auto grid = encoding_of(device, R"({"otype": "TorchNgpGrid", "n_levels": 3})", 2);
  Buffer<float> table(device, grid->parameter_count());
  grid->initialize(Random(1), table.data());
  const std::vector<float> values = table.download();
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  CHECK((*least >= -1e-4F && *least < -0.99e-4F && *most <= 1e-4F && *most > 0.99e-4F));
}

TEST_CASE("an impossible encoding is refused by name") {
  CpuDevice cpu;
  CHECK_ERROR(encoding_of(cpu, R"({"otype": "HashGrid", "n_levels": 32})", 2),
              "lower encoding.n_levels");
  CHECK_ERROR(encoding_of(cpu, R"({"otype": "DenseGrid", "per_level_scale": 2})", 3),
              "parameters by level");
  CHECK_ERROR(encoding_of(cpu, R"({"otype": "Grid", "n_features_per_level": 3})", 2),
              "1, 2, 4 or 8");
  CHECK_ERROR(encoding_of(cpu, R"({"otype": "Grid"})", 8), "1 to 7 inputs");
  CHECK_ERROR(encoding_of(cpu, R"({"otype": "SphericalHarmonics"})", 2), "takes 3 inputs");
  CHECK_ERROR(encoding_of(cpu, R"({"otype": "NRC"})", 2), "more than the 2 inputs");
  CHECK_ERROR(encoding_of(cpu, R"({"otype": "Composite"})", 2), "nested list");
  CHECK_ERROR(encoding_of(cpu, R"({"otype": "Composite", "nested": [{}, {}]})", 2), "only one");
  CHECK_ERROR(encoding_of(cpu, R"({"otype": "Composite", "reduction": "Sum",
                                   "nested": [{"n_dims_to_encode": 1}, {"n_bins": 4}]})",
                          2),
              "one width");
}

DEVICE_TEST("second derivatives match finite differences of the first") {
  constexpr int kRows = 9;
  Dice dice(5);
  const auto encoding = encoding_of(device, R"({"otype": "Composite", "nested": [
      {"otype": "Frequency", "n_frequencies": 2, "n_dims_to_encode": 1},
      {"otype": "Grid", "n_levels": 2, "base_resolution": 3, "interpolation": "Smoothstep"}]})",
                                    4);
  const int width = encoding->width();
  std::array values{dice.uniforms(kRows * 4, 0, 1),
                    dice.uniforms(encoding->parameter_count(), -1, 1),
                    dice.uniforms(kRows * width, -1, 1)};  // inputs, table, features' gradients
  const std::vector<float> direction = dice.uniforms(kRows * 4, -1, 1);
  const auto rows = [](Buffer<float>& buffer) {
    return Matrix<float>::of(buffer.data(), kRows, std::ssize(buffer) / kRows);
  };
  const auto first_along_direction = [&] {
    std::array given{Buffer(device, values[0]), Buffer(device, values[1]),
                     Buffer(device, values[2])};
    Buffer<float> to_inputs(device, direction.size());
    encoding->backward(given[1].data(), rows(given[0]), rows(given[2]), nullptr, rows(to_inputs));
    return std::inner_product(direction.begin(), direction.end(), to_inputs.download().begin(),
                              0.0);
  };
  std::array given{Buffer(device, values[0]), Buffer(device, values[1]), Buffer(device, values[2]),
                   Buffer(device, direction)};
  std::array second{Buffer<float>(device, values[0].size()),
                    Buffer<float>(device, values[1].size()),
                    Buffer<float>(device, values[2].size())};
  encoding->backward_again(given[1].data(), rows(given[0]), rows(given[2]),
                           {rows(given[3]), rows(second[2]), rows(second[0]), second[1].data()});
  for (int which = 0; which < 3; ++which) {
    const float step = which == 0 ? 3e-4F : 0.5F;  // it is linear in the others
    std::vector<double> slopes;
    for (float& value : values[which]) {
      const float kept = std::exchange(value, value + step);
      const double above = first_along_direction();
      value = kept - step;
      slopes.push_back((above - first_along_direction()) / (2 * step));
      value = kept;
    }
    CHECK(relative_gap(second[which].download(), slopes) < 5e-3);
  }
}

}  // namespace limn::test
