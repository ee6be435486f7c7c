#include "models/splats/splat_math.h"

#include "support/support.h"

namespace limn::test {
namespace {

using Row = SplatRow<double, 3>;
constexpr int kSide = 24;

// The weight by the splat's own axes, with no reference to Gaussian.
double plain_weight(const Row& splat, int x, int y) {
  const double dx = x - splat[kX];
  const double dy = y - splat[kY];
  const double u = (std::cos(splat[kAngle]) * dx + std::sin(splat[kAngle]) * dy) / splat[kA];
  const double v = (std::cos(splat[kAngle]) * dy - std::sin(splat[kAngle]) * dx) / splat[kB];
  return std::exp(-(u * u + v * v) / 2);
}

// `splat` after a small `amount` of one move, as docs/splats.md defines the moves.
Row moved(Row splat, int move, double amount) {
  const double area = splat[kA] * splat[kB];
  if (move == kAlongA || move == kAlongB) {
    const double direction = splat[kAngle] + (move == kAlongA ? 0 : std::acos(0.0));
    splat[kX] += amount * splat[move == kAlongA ? kA : kB] * std::cos(direction);
    splat[kY] += amount * splat[move == kAlongA ? kA : kB] * std::sin(direction);
  } else if (move == kLogA || move == kLogB) {
    splat[move == kLogA ? kA : kB] *= std::exp(amount);
  } else if (move == kShear) {
    reshape(splat.data(), splat[kA], splat[kB], amount / 2, 1e6F);
  } else {
    std::array<double, 3> tint{};
    tint[move - kTint] = amount;
    from_luma_chroma(tint.data(), 1);
    for (int c = 0; c < 3; ++c) splat[kColor + c] += tint[c];
  }
  for (int c = 0; c < 3; ++c)
    splat[kColor + c] *= std::pow(splat[kA] * splat[kB] / area, -kSizeColorCoupling);
  return splat;
}

}  // namespace

TEST_CASE("a splat's own-frame gradient matches finite differences") {
  Dice dice(1);
  for (int round = 0; round < 20; ++round) {
    const std::vector<float> color = dice.uniforms(3, -1, 1);
    const Row splat{dice.uniform(8, 16),
                    dice.uniform(8, 16),
                    dice.uniform(0.5F, 5),
                    dice.uniform(0.5F, 5),
                    dice.uniform(-3, 3),
                    color[0],
                    color[1],
                    color[2]};
    const std::vector<float> upstream = dice.uniforms(std::size_t{kSide} * kSide * 3, -1, 1);
    const auto objective = [&](const Row& at) {
      double sum = 0;
      for (int i = 0; i < kSide * kSide * 3; ++i)
        sum += plain_weight(at, i / 3 % kSide, i / 3 / kSide) * at[kColor + i % 3] * upstream[i];
      return sum;
    };
    std::vector<double> expected(splat.size());
    for (int move = 0; move < std::ssize(splat); ++move) {
      expected[move] =
          (objective(moved(splat, move, 1e-6)) - objective(moved(splat, move, -1e-6))) / 2e-6;
    }

    const Gaussian<double> gaussian = gaussian_of(splat.data());
    Moments<double, 3> sums{};
    for (std::size_t pixel = 0; pixel < upstream.size() / 3; ++pixel) {
      const auto [y, x] = std::div(static_cast<int>(pixel), kSide);
      const double u = gaussian.u(x - gaussian.x, y - gaussian.y);
      const double v = gaussian.v(y - gaussian.y);
      const double gradient[] = {upstream[3 * pixel], upstream[3 * pixel + 1],
                                 upstream[3 * pixel + 2]};
      add_pixel<3>(sums, u, v, weight_at(u, v, 1e9, true), color.data(), gradient);
    }
    const Tempo no_penalty{
        {.rate = 1, .penalty = 0, .max_sigma = 99, .count = 1, .width = 1, .height = 1}, 1, 1, 1};
    const Row actual = own_frame_gradient<3>(splat.data(), sums, no_penalty).row;
    CHECK(relative_gap(std::vector<double>(actual.begin(), actual.end()), expected) < 1e-5);
  }
}

TEST_CASE("a shear keeps the covariance that it defines") {
  Dice dice(2);
  for (int round = 0; round < 100; ++round) {
    const double a = dice.uniform(1, 9);
    const double b = round == 0 ? a : dice.uniform(1, 9);
    const double t = dice.uniform(-0.4F, 0.4F);
    Row splat{};
    reshape(splat.data(), a, b, t, 99);
    const auto [xx, xy, yy] = covariance_of(splat.data());
    CHECK(relative_gap<double, double>(
              {xx, xy, yy}, {a * a * (1 + t * t), 2 * t * a * b, b * b * (1 + t * t)}) < 1e-9);
    CHECK(std::abs(splat[kAngle]) <= kPi / 4 + 1e-6);
  }
}

}  // namespace limn::test
