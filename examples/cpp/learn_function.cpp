// Learns sin(9x) cos(7y) from samples, on a GPU if there is one.
#include <limn/limn.h>

#include <iostream>
#include <random>

int main() try {
  const auto device = limn::open_device("auto").device;
  auto model = limn::create_from_config(*device, /*inputs=*/2, /*outputs=*/1, R"({
      "encoding": {"otype": "HashGrid", "n_levels": 4, "base_resolution": 4},
      "network": {"n_neurons": 32, "n_hidden_layers": 1},
      "loss": {"otype": "L2"}, "optimizer": {"otype": "Adam", "learning_rate": 0.01}})");

  std::mt19937 random(1);
  std::vector<float> points;
  std::vector<float> values;
  for (int i = 0; i < 8192; ++i) {
    const float x = points.emplace_back(std::generate_canonical<float, 24>(random));
    const float y = points.emplace_back(std::generate_canonical<float, 24>(random));
    values.push_back(std::sin(9 * x) * std::cos(7 * y));
  }
  const limn::Buffer inputs(*device, points);
  const limn::Buffer targets(*device, values);
  for (int step = 0; step < 300; ++step) model.training_step(inputs.span(), targets.span());
  std::cout << model.loss() << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
