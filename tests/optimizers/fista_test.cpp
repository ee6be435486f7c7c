#include "optimizers/fista.h"

#include <algorithm>
#include <utility>

#include "limn/config.h"
#include "support/support.h"

namespace limn::test {
namespace {

// Minimises half the squared distance from `noisy` plus total variation, with no negative values.
std::vector<float> denoised(Device& device, const Domain& grid, const std::vector<float>& noisy,
                            float weight, double symmetry) {
  const Config config = Config().parse("optimizer.otype", "FISTA");
  Fista fista(device, Config(config).set("optimizer.symmetry", symmetry).optimizer(),
              {std::ssize(noisy), 1});
  fista.set_prior({grid, weight, true}, 1);
  Buffer<float> point(device, noisy);
  fista.adopt(point.data());
  for (int step = 0; step < 200; ++step) {
    std::vector<float> slopes = point.download();
    std::ranges::transform(slopes, noisy, slopes.begin(), std::minus());
    Buffer<float> gradients(device, slopes);
    fista.step({point.data(), gradients.data(), std::ssize(noisy), 1});
  }
  return download(device, fista.inference_parameters());
}

// The same by gradient descent with momentum, with the kink of each length rounded off less and
// less.
std::vector<double> denoised_in_doubles(const Domain& grid, const std::vector<float>& noisy,
                                        double weight, double symmetry) {
  struct Difference {
    std::int64_t other;
    double share;
  };
  std::vector<std::vector<Difference>> differences(noisy.size());
  for (std::int64_t i = 0; i < std::ssize(noisy); ++i) {
    std::int64_t stride = grid.channels;
    for (auto side = grid.size.rbegin(); side != grid.size.rend(); stride *= *side++) {
      if (i / stride % *side + 1 < *side) differences[i].push_back({i + stride, 1 - symmetry / 2});
      if (i / stride % *side > 0) differences[i].push_back({i - stride, symmetry / 2});
    }
  }
  std::vector<double> x(noisy.begin(), noisy.end());
  std::vector<double> before = x;
  for (int step = 0; step < 10000; ++step) {
    const double rounding = 0.01 * std::pow(0.9994, step);
    std::vector<double> slopes(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      double squares = rounding * rounding;
      for (const auto [other, share] : differences[i])
        squares += share * (x[i] - x[other]) * (x[i] - x[other]);
      slopes[i] += x[i] - noisy[i];
      for (const auto [other, share] : differences[i]) {
        const double pull = weight * share * (x[i] - x[other]) / std::sqrt(squares);
        slopes[i] += pull;
        slopes[other] -= pull;
      }
    }
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double move = 0.95 * (x[i] - before[i]) - slopes[i] / (1 + 12 * weight / rounding);
      before[i] = std::exchange(x[i], std::max(x[i] + move, 0.0));
    }
  }
  return x;
}

}  // namespace

DEVICE_TEST("FISTA denoises a step as the usual total variation must, along each axis") {
  // The two flat parts approach each other by the weight over their length.
  for (int axis = 0; axis < 3; ++axis) {
    INFO(axis);
    Domain grid{{2, 2, 2}, 1};
    grid.size[axis] = 8;
    const int stride = 1 << (2 - axis);
    std::vector<float> noisy(32);
    std::vector<float> expected(32);
    for (int i = 0; i < 32; ++i) {
      const bool is_high = i / stride % 8 >= 3;
      noisy[i] = is_high ? 1 : 0;
      expected[i] = is_high ? 1 - 0.3F / 5 : 0.3F / 3;
    }
    CHECK(relative_gap(denoised(device, grid, noisy, 0.3F, 0), expected) < 2e-3);
  }
}

DEVICE_TEST("FISTA finds the minimum that plain descent does, at any symmetry") {
  for (const Domain& grid : {Domain{{3, 4, 5}, 2}, Domain{{7, 6}, 3}, Domain{{4, 1, 2}, 1}}) {
    const std::vector<float> noisy = Dice(7).uniforms(grid.shape().values(), -0.3F, 1);
    for (const double symmetry : {0.0, 0.5, 1.0}) {
      INFO(to_string(grid.shape()), " ", symmetry);
      CHECK(relative_gap(denoised(device, grid, noisy, 0.1F, symmetry),
                         denoised_in_doubles(grid, noisy, 0.1, symmetry)) < 4e-3);
    }
  }
}

}  // namespace limn::test
