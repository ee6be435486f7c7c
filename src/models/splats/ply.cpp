// Approximates a fit by a scene of 3D Gaussians. Their viewers alpha-composite positive colours in
// order of depth, whereas limn adds signed ones. So each splat becomes a flat disc that takes the
// picture's colour beneath it, and smaller discs lie in front.
#include "models/splats/ply.h"

#include <algorithm>
#include <numeric>

#include "io/binary.h"
#include "models/splats/gsasr_math.h"

namespace limn {
namespace {

constexpr double kDiscOpacity = 0.8;
constexpr double kDiscThickness = 0.1;  // the sigma along z, in pixels
constexpr double kSceneDepth = 0.02;    // the picture's longer side is 2
constexpr int kDiscsPerBackdropDisc = 6;
constexpr double kBackdropSigma = 0.7;  // in spacings of the backdrop's grid
constexpr double kBackdropOpacity = 0.99;
constexpr double kColorSampleOffset = 0.6;  // in sigmas

// An ellipse with the sigmas a and b. Lengths are in pixels, whose centres lie at whole
// coordinates.
struct PlyDisc {
  double x;
  double y;
  double a;
  double b;
  double angle;
  double opacity;
  double strength = 0;  // proportional to the splat's energy
};

// Converts splats from GSASR's convention, by finding the principal axes of each covariance.
std::vector<PlyDisc> discs_of(const Arrays& splats, Shape shape) {
  const std::vector<float>& coords = splats.at("coords").values;
  const std::vector<float>& sigmas = splats.at("sigmas").values;
  const GsasrAxis across = GsasrAxis::of(shape.width);
  const GsasrAxis down = GsasrAxis::of(shape.height);
  std::vector<PlyDisc> discs(coords.size() / 2);
  for (std::size_t i = 0; i < discs.size(); ++i) {
    const double sx = sigmas[3 * i] * across.pixels_per_unit;
    const double sy = sigmas[3 * i + 1] * down.pixels_per_unit;
    const double xy = sigmas[3 * i + 2] * sx * sy;
    const double mean = (sx * sx + sy * sy) / 2;
    const double spread = std::hypot((sx * sx - sy * sy) / 2, xy);
    const double a = std::sqrt(mean + spread);
    const double b = std::sqrt(std::max(mean - spread, 0.01));
    const float* color = &splats.at("colors").values[i * shape.channels];
    discs[i] = {across.to_pixels(coords[2 * i]),
                down.to_pixels(coords[2 * i + 1]),
                a,
                b,
                std::atan2(2 * xy, sx * sx - sy * sy) / 2,
                kDiscOpacity,
                a * b * std::inner_product(color, color + shape.channels, color, 0.0)};
  }
  return discs;
}

// Where no splat lies, the picture shows its background colour, which a 3D scene lacks. So this
// replaces the weakest discs with a grid of nearly opaque ones that covers the picture.
void lay_backdrop(std::vector<PlyDisc>& discs, Shape shape) {
  const double max_discs = static_cast<double>(discs.size()) / kDiscsPerBackdropDisc;
  if (max_discs < 1) return;
  const double columns =
      std::floor(std::clamp(std::sqrt(max_discs * shape.width / shape.height), 1.0, max_discs));
  const double rows = std::floor(max_discs / columns);
  const double width = shape.width / columns;
  const double height = shape.height / rows;
  std::ranges::stable_sort(discs, {}, &PlyDisc::strength);
  auto next = discs.begin();
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      *next++ = {(column + 0.5) * width - 0.5,
                 (row + 0.5) * height - 0.5,
                 kBackdropSigma * width,
                 kBackdropSigma * height,
                 0,
                 kBackdropOpacity};
    }
  }
}

// Averages the picture at 3x3 points around the middle of a disc.
Color color_under(const PlyDisc& disc, const Image& picture) {
  const Shape shape = picture.shape;
  Color mean{};
  for (const double u : {-kColorSampleOffset, 0.0, kColorSampleOffset}) {
    for (const double v : {-kColorSampleOffset, 0.0, kColorSampleOffset}) {
      const double x =
          disc.x + u * disc.a * std::cos(disc.angle) - v * disc.b * std::sin(disc.angle);
      const double y =
          disc.y + u * disc.a * std::sin(disc.angle) + v * disc.b * std::cos(disc.angle);
      const std::int64_t at = shape.index(static_cast<int>(clamp(x + 0.5, 0, shape.width - 1)),
                                          static_cast<int>(clamp(y + 0.5, 0, shape.height - 1)));
      for (int c = 0; c < shape.channels; ++c) mean[c] += clamp(picture.values[at + c], 0, 1) / 9;
    }
  }
  return mean;
}

}  // namespace

std::string encode_ply(const Arrays& splats, const Image& picture) {
  const Shape shape = picture.shape;
  std::vector<PlyDisc> discs = discs_of(splats, shape);
  lay_backdrop(discs, shape);
  std::ranges::stable_sort(discs, {}, [](const PlyDisc& disc) { return disc.a * disc.b; });

  std::string bytes =
      concat("ply\nformat binary_little_endian 1.0\nelement vertex ", discs.size(), "\n");
  for (const char* name : {"x", "y", "z", "nx", "ny", "nz", "f_dc_0", "f_dc_1", "f_dc_2", "opacity",
                           "scale_0", "scale_1", "scale_2", "rot_0", "rot_1", "rot_2", "rot_3"}) {
    bytes += concat("property float ", name, "\n");
  }
  bytes += "end_header\n";
  const double unit = 2.0 / std::max(shape.width, shape.height);
  const Domain domain = picture.domain();
  const int colors = domain.color_channels();
  for (const PlyDisc& disc : discs) {
    const Color color = color_under(disc, picture);
    // The file stores colours as spherical harmonics, opacities as logits, and sigmas as
    // logarithms.
    constexpr double kFirstHarmonic = 0.28209479177387814;
    const auto harmonic = [&](int c) { return (color[c % colors] - 0.5) / kFirstHarmonic; };
    const double opacity = std::max(disc.opacity * (domain.has_alpha() ? color[colors] : 1), 1e-4);
    const double depth =
        kSceneDepth * static_cast<double>(&disc - discs.data()) / static_cast<double>(discs.size());
    for (const double value :
         {(disc.x - (shape.width - 1) / 2.0) * unit, (disc.y - (shape.height - 1) / 2.0) * unit,
          depth, 0.0, 0.0, 0.0, harmonic(0), harmonic(1), harmonic(2),
          std::log(opacity / (1 - opacity)), std::log(disc.a * unit), std::log(disc.b * unit),
          std::log(kDiscThickness * unit), std::cos(disc.angle / 2), 0.0, 0.0,
          std::sin(disc.angle / 2)}) {
      append_number<float>(bytes, static_cast<float>(value));
    }
  }
  return bytes;
}

}  // namespace limn
