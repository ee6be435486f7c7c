// Encodings and networks against the outputs of tiny-cuda-nn and CityDreamer.
#include "models/field/encodings/grid.h"
#include "support/field_runs.h"
#include "support/reference.h"
#include "support/support.h"

namespace limn::test {
namespace {

using nlohmann::json;

constexpr const char* kCityDreamer = "reference/grid-encoder.json";

void check_summary(const std::vector<float>& gradient, const json& summary, double tolerance) {
  const double largest = summary.at("max_abs");
  const double norm = summary.at("l2");
  for (std::size_t i = 0; i < summary.at("index").size(); ++i) {
    CHECK(std::abs(gradient.at(summary["index"][i]) - summary["value"][i].get<double>()) <=
          tolerance * largest);
  }
  constexpr std::uint32_t kMultipliers[] = {2654435761, 2246822519, 3266489917, 668265263};
  double squares = 0;
  double checksums[4] = {};
  for (std::uint32_t i = 0; i < gradient.size(); ++i) {
    if (gradient[i] == 0) continue;
    squares += static_cast<double>(gradient[i]) * gradient[i];
    for (int k = 0; k < 4; ++k)
      checksums[k] += gradient[i] * (((i + 1) * kMultipliers[k] >> 16) / 32768.0 - 1);
  }
  CHECK(std::abs(std::sqrt(squares) - norm) <= tolerance * norm);
  for (int k = 0; k < 4; ++k) {
    CHECK(std::abs(checksums[k] - summary.at("checksums")[k].get<double>()) <= tolerance * norm);
  }
}

// `run(parameters, inputs, upstream)` gives the FieldResults.
template <typename Run>
void check_case(const json& entry, std::int64_t parameter_count, Run run) {
  REQUIRE(parameter_count == entry.at("n_params"));
  const double tolerance = entry.at("tolerance");
  const FieldResults results =
      run(parameter_count > 0 ? pattern(entry.at("params"), parameter_count) : std::vector<float>(),
          flatten(entry.at("input")),
          pattern(entry.at("output_grad"),
                  entry["input"].size() * entry.at("output_width").get<int>()));
  if (entry.contains("output"))
    CHECK(relative_gap(results.outputs, flatten(entry["output"])) <= tolerance);
  if (entry.contains("input_grad")) {
    CHECK(relative_gap(results.input_gradients, flatten(entry["input_grad"])) <= tolerance);
  }
  if (entry.contains("params_grad"))
    check_summary(results.parameter_gradients, entry["params_grad"], tolerance);
}

}  // namespace

DEVICE_DATA_TEST("encodings agree with tiny-cuda-nn", kTinyCudaNn) {
  const json& cases = reference_file(kTinyCudaNn).at("encodings");
  REQUIRE(cases.size() == 310);
  for (const json& entry : cases) {
    INFO(entry.at("name").get<std::string>());
    const int dims = entry.at("n_input_dims");
    const auto encoding = make_encoding(device, config_of(entry).encoding(), dims);
    REQUIRE(encoding->width() == entry.at("output_width"));
    if (const auto* grid = dynamic_cast<const GridEncoding*>(encoding.get())) {
      const json* level = &entry.at("grids")[0][0];
      for (const GridLevel& own : grid->plan().levels) {
        CHECK(std::ceil(own.scale) + 1 == (*level)[1]);
        CHECK(own.entries == (*level++)[2]);
      }
    }
    check_case(entry, encoding->parameter_count(), [&](const auto&... arrays) {
      return run_encoding(device, *encoding, dims, arrays...);
    });
  }
}

DEVICE_DATA_TEST("networks agree with tiny-cuda-nn", kTinyCudaNn) {
  const json& cases = reference_file(kTinyCudaNn).at("networks");
  REQUIRE(cases.size() == 69);
  for (const json& entry : cases) {
    INFO(entry.at("name").get<std::string>());
    const int dims = entry.at("n_input_dims");
    const Config config = config_of(entry);
    Field field(device, dims, entry.at("n_output_dims"), config.encoding(), config.network());
    json sizes;
    for (const auto& [rows, columns] : field.layout().matrices) sizes.push_back({rows, columns});
    REQUIRE(sizes == entry.at("layer_sizes"));
    check_case(entry, field.layout().size(),
               [&](const auto&... arrays) { return run_field(device, field, dims, arrays...); });
  }
}

DEVICE_DATA_TEST("the torch-ngp grid agrees with CityDreamer", kCityDreamer) {
  const json& cases = reference_file(kCityDreamer).at("cases");
  REQUIRE(cases.size() == 20);
  for (const json& entry : cases) {
    INFO(entry.at("name").get<std::string>());
    json settings = entry.at("config");
    const int dims = settings.at("in_channels");
    settings.erase("in_channels");
    settings.update({{"otype", "TorchNgpGrid"}, {"bound", entry.at("bound")}});
    GridEncoding grid(device, GridPlan::of(field_config(settings.dump()).encoding(), dims));
    for (int level = 0; level <= grid.view().level_count; ++level) {
      REQUIRE(grid.plan().parameters(level) / grid.view().features == entry.at("offsets")[level]);
    }
    std::vector<float> scales;
    for (const GridLevel& level : grid.plan().levels) scales.push_back(level.scale);
    CHECK(scales == flatten(entry.at("level_scales")));
    const FieldResults results =
        run_encoding(device, grid, dims, pattern(entry.at("embeddings"), grid.parameter_count()),
                     flatten(entry.at("input")),
                     pattern(entry.at("output_grad"), entry["input"].size() * grid.width()));
    std::vector<float> expected(grid.parameter_count());
    const json& sparse = entry.at("embeddings_grad");
    for (std::size_t i = 0; i < sparse.at("index").size(); ++i)
      expected.at(sparse["index"][i]) = sparse["value"][i];
    const double tolerance = entry.at("tolerance");
    CHECK(relative_gap(results.outputs, flatten(entry.at("output"))) <= tolerance);
    CHECK(relative_gap(results.input_gradients, flatten(entry.at("input_grad"))) <= tolerance);
    CHECK(relative_gap(results.parameter_gradients, expected) <= tolerance);
  }
}

}  // namespace limn::test
