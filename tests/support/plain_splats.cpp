#include "support/plain_splats.h"

#include <cmath>

namespace limn::test {
namespace {

double position(int pixel, int side) { return side == 1 ? 0 : 2.0 * pixel / (side - 1) - 1; }

double formula(const PlainSplats& splats, std::size_t i, int x, int y) {
  const double dx = (position(x, splats.shape.width) - splats.coords[2 * i]) / splats.sigmas[3 * i];
  const double dy =
      (position(y, splats.shape.height) - splats.coords[2 * i + 1]) / splats.sigmas[3 * i + 1];
  const double rho = splats.sigmas[3 * i + 2];
  return std::exp(-(dx * dx - 2 * rho * dx * dy + dy * dy) / (2 * (1 - rho * rho)));
}

// Calls `body(x, y)` for the pixels that splat i reaches.
template <typename Body>
void for_each_pixel(const PlainSplats& splats, std::size_t i, Body body) {
  for (int y = 0; y < splats.shape.height; ++y) {
    if (std::abs(position(y, splats.shape.height) - splats.coords[2 * i + 1]) > splats.dmax)
      continue;
    for (int x = 0; x < splats.shape.width; ++x) {
      if (std::abs(position(x, splats.shape.width) - splats.coords[2 * i]) > splats.dmax) continue;
      if (formula(splats, i, x, y) >= splats.cutoff) body(x, y);
    }
  }
}

}  // namespace

std::vector<double> PlainSplats::draw() const {
  std::vector<double> picture(shape.values());
  for (std::size_t i = 0; i < coords.size() / 2; ++i) {
    for_each_pixel(*this, i, [&](int x, int y) {
      const double weight = formula(*this, i, x, y);
      for (int c = 0; c < shape.channels; ++c)
        picture[shape.index(x, y) + c] += weight * colors[i * shape.channels + c];
    });
  }
  return picture;
}

// The edges of the box and of the cutoff have no gradient, so they stay where they are.
std::vector<double> PlainSplats::gradient(std::vector<double> PlainSplats::*which,
                                          const std::vector<float>& picture_gradient) const {
  constexpr double kStep = 1e-7;
  PlainSplats moved = *this;
  std::vector<double> result((this->*which).size());
  for (std::size_t entry = 0; entry < result.size(); ++entry) {
    const std::size_t i = entry / (result.size() / (coords.size() / 2));
    for (const double step : {kStep, -kStep}) {
      (moved.*which)[entry] = (this->*which)[entry] + step;
      for_each_pixel(*this, i, [&](int x, int y) {
        const double weight = formula(moved, i, x, y);
        for (int c = 0; c < shape.channels; ++c) {
          result[entry] += weight * moved.colors[i * shape.channels + c] *
                           picture_gradient[shape.index(x, y) + c] / (2 * step);
        }
      });
    }
    (moved.*which)[entry] = (this->*which)[entry];
  }
  return result;
}

}  // namespace limn::test
