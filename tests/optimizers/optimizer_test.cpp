#include "compute/cpu_device.h"
#include "support/reference.h"
#include "support/support.h"

namespace limn::test {
namespace {

using nlohmann::json;

double largest_gap(const std::vector<float>& actual, const std::vector<float>& expected) {
  double largest = 0;
  for (const float value : expected) largest = std::max<double>(largest, std::abs(value));
  return relative_gap(actual, expected) * largest;
}

struct Descent {
  Descent(Device& on, const Settings& settings, const ParameterLayout& layout,
          const std::vector<float>& start)
      : device(on), parameters(on, start), optimizer(make_optimizer(on, settings, layout)) {}

  std::vector<float> step(const std::vector<float>& gradients, bool is_vetoed = false) {
    Buffer<float> on_device(device, gradients);
    const Buffer<int> veto(device, std::vector<int>{is_vetoed ? 1 : 0});
    optimizer->step({parameters.data(), on_device.data(), std::ssize(gradients), 1, veto.data()});
    CHECK(on_device.download() == std::vector<float>(gradients.size()));
    return parameters.download();
  }

  Device& device;
  Buffer<float> parameters;
  std::unique_ptr<Optimizer> optimizer;
};

Settings optimizer_of(const std::string& text) {
  return config_of({{"optimizer", json::parse(text)}}).optimizer();
}

// Every kind, with a list for the one that needs it.
std::vector<Settings> all_optimizers() {
  std::vector<Settings> all;
  for (const Component& component : optimizer_components()) {
    if (component.otype == "FISTA") continue;  // which needs a grid, and has tests of its own
    const bool is_composite = component.nesting == Nesting::kMany;
    all.push_back(optimizer_of(concat(
        R"({"otype": ")", component.otype,
        is_composite
            ? R"(", "nested": [{"otype": "EMA", "n_params_to_optimize": 15}, {"n_params_to_optimize": 20}]})"
            : "\"}")));
  }
  return all;
}

const ParameterLayout kLayout{41, 1, {{5, 3}, {2, 5}}};

}  // namespace

DEVICE_DATA_TEST("optimisers agree with tiny-cuda-nn", kTinyCudaNn) {
  const json& cases = reference_file(kTinyCudaNn).at("optimizers");
  REQUIRE(cases.size() == 23);
  for (const json& entry : cases) {
    INFO(entry.at("name").get<std::string>());
    ParameterLayout layout{entry.at("n_params")};
    for (const json& size : entry.at("layer_sizes")) layout.matrices.push_back({size[0], size[1]});
    Descent descent(device, config_of(entry).optimizer(), layout,
                    pattern(entry.at("params"), layout.size()));
    int step = 0;
    for (const json& after : entry.at("steps")) {
      std::vector<float> gradients = pattern(entry.at("grads"), layout.size(), 37 * ++step);
      for (int i = 0; i < layout.size(); ++i) gradients[i] *= (i + step) % 5 == 0 ? 0 : 1.0F / 128;
      std::vector<float> actual = descent.step(gradients);
      std::vector<float> expected = flatten(after.at("params"));
      // The peer's Novograd is right only for the first matrix of the first step.
      const bool has_defect = entry.contains("defect");
      for (auto* values : {&actual, &expected})
        values->resize(has_defect ? layout.matrices[0].size() : layout.size());
      CHECK(largest_gap(actual, expected) <= entry.at("tolerance").get<double>());
      if (has_defect) break;
      const std::vector<float> own = download(device, descent.optimizer->inference_parameters());
      if (after.contains("inference_params")) {
        CHECK(largest_gap(own, flatten(after["inference_params"])) <= 2e-3);
      } else {
        CHECK(own.empty());
      }
    }
  }
}

DEVICE_TEST("Novograd matches the formula, with a norm for each matrix") {
  Dice dice(1);
  const std::vector<float> start = dice.uniforms(kLayout.size(), -1, 1);
  Descent descent(
      device,
      optimizer_of(
          R"({"otype": "Novograd", "learning_rate": 0.1, "beta2": 0.8, "relative_decay": 0.5})"),
      kLayout, start);
  std::vector<double> weights(start.begin(), start.end());
  std::vector<double> means(weights.size());
  double squares[2] = {};
  for (int step = 0; step < 5; ++step) {
    const std::vector<float> gradients = dice.uniforms(weights.size(), -1, 1);
    for (const auto& [matrix, first, end] : {std::tuple{0, 0, 15}, {1, 15, 25}}) {
      double sum = 0;
      for (int i = first; i < end; ++i) sum += gradients[i] * gradients[i];
      squares[matrix] = step == 0 ? sum : 0.8 * squares[matrix] + 0.2 * sum;
      for (int i = first; i < end; ++i) {
        means[i] =
            0.9 * means[i] + (step == 0 ? 1 : 0.1) * gradients[i] / std::sqrt(squares[matrix]);
        weights[i] = 0.95 * weights[i] - 0.1 * means[i];
      }
    }
    CHECK(relative_gap(descent.step(gradients), weights) < 1e-5);
  }
}

DEVICE_TEST("Shampoo's roots are the inverse fourth roots of its statistics") {
  Dice dice(2);
  Descent descent(device, optimizer_of(R"({"otype": "Shampoo"})"), kLayout,
                  dice.uniforms(kLayout.size(), -1, 1));
  for (int step = 0; step < 10; ++step) descent.step(dice.uniforms(kLayout.size(), -1, 1));
  Arrays state;
  descent.optimizer->save(state);
  int number = 0;
  for (const int side : {5, 3, 2, 5}) {
    const std::vector<float>& root = state.at(concat("shampoo.root", number)).values;
    std::vector<double> identity(side * side);
    std::vector<double> product;
    for (const float value : state.at(concat("shampoo.statistic", number++)).values) {
      identity[product.size()] = product.size() % (side + 1) == 0 ? 1 : 0;
      product.push_back(0.99 * value + 0.01 * identity[product.size()]);
    }
    for (int power = 0; power < 4; ++power) {
      std::vector<double> next(product.size());
      for (int i = 0; i < side * side * side; ++i)
        next[i / side] +=
            product[i / side / side * side + i % side] * root[i % side * side + i / side % side];
      product = next;
    }
    CHECK(relative_gap(product, identity) < 1e-3);
  }
}

DEVICE_TEST("every optimiser goes on from its saved state, and keeps a vetoed step out of it") {
  for (const Settings& settings : all_optimizers()) {
    INFO(std::string(settings.component().otype));
    Dice dice(3);
    Descent first(device, settings, kLayout, dice.uniforms(kLayout.size(), -1, 1));
    for (int step = 0; step < 20; ++step) first.step(dice.uniforms(kLayout.size(), -1, 1));
    const std::vector<float> before = first.parameters.download();
    CHECK(first.step(std::vector<float>(kLayout.size(), NAN), true) == before);
    Arrays state;
    first.optimizer->save(state);
    Descent second(device, settings, kLayout, before);
    second.optimizer->load(state);
    for (int step = 0; step < 20; ++step) {
      const std::vector<float> gradients = dice.uniforms(kLayout.size(), -1, 1);
      CHECK(relative_gap(second.step(gradients), first.step(gradients)) < 1e-6);
    }
    CHECK(first.parameters.download() != before);
    CHECK(relative_gap(download(device, second.optimizer->inference_parameters()),
                       download(device, first.optimizer->inference_parameters())) < 1e-6);
  }
}

TEST_CASE("a Composite that does not fit the parameters is refused") {
  CpuDevice cpu;
  const auto taking = [&](int count) {
    return make_optimizer(
        cpu,
        optimizer_of(
            concat(R"({"otype": "Composite", "nested": [{"n_params_to_optimize": )", count, "}]}")),
        kLayout);
  };
  CHECK_ERROR(taking(20), "end it at 15 or 25");
  CHECK_ERROR(taking(42), "more than the 41 parameters");
}

}  // namespace limn::test
