// The operator of MRI: its sampling mask, and what a scanner's k-space says of that mask and of the
// picture's phase. fft.cpp computes the transform.
#include <algorithm>
#include <numbers>
#include <numeric>

#include "core/random.h"
#include "limn/operators.h"
#include "operators/fft.h"
#include "operators/kind_settings.h"
#include "operators/soft_masks.h"

namespace limn {
namespace {

// The sampling mask. It keeps whole rows of the spectrum, as Cartesian undersampling in MRI does. A
// quarter of the kept rows are the lowest frequencies, and the rest are chosen at random.
std::vector<float> kept_frequencies(const Settings& link, Shape picture) {
  const auto kept = static_cast<int>(std::ceil(link.get("keep") * picture.height));
  const Random random(link.as<std::uint32_t>("seed"));
  const auto rank = [&](int row) {
    return std::abs(row - picture.height / 2) <= kept / 8 ? -1 : random.fork(row).uniform();
  };
  std::vector<int> rows(picture.height);
  std::iota(rows.begin(), rows.end(), 0);
  std::stable_sort(rows.begin(), rows.end(), [&](int a, int b) { return rank(a) < rank(b); });
  std::vector<float> mask = file_mask(link, picture);
  for (int i = kept; i < picture.height; ++i) {
    std::fill_n(mask.begin() + std::int64_t{rows[i]} * picture.width, picture.width, 0.0F);
  }
  return mask;
}

// A scanner's file holds zeros for what it did not sample, so those are added to the mask.
void mask_zeros(Examination& examination) {
  Image& spectrum = examination.measured;
  std::vector<float> mask = kept_frequencies(examination.link, spectrum.shape);
  std::int64_t zeros = 0;
  std::int64_t ignored = 0;
  for (std::size_t i = 0; i < mask.size(); ++i) {
    float* sample = &spectrum.values[2 * i];
    if (!std::isfinite(sample[0] + sample[1])) sample[0] = sample[1] = 0;
    const bool is_zero = sample[0] == 0 && sample[1] == 0;
    zeros += is_zero && mask[i] != 0 ? 1 : 0;
    ignored += !is_zero && mask[i] == 0 ? 1 : 0;
    if (is_zero) mask[i] = 0;
  }
  const auto percent = [&](std::int64_t count) { return 100 * count / std::ssize(mask); };
  if (std::ranges::count(mask, 0.0F) == std::ssize(mask)) {
    examination.notes.emplace_back(
        "warning: the k-space holds only zeros, so the picture is black");
    mask = kept_frequencies(examination.link, spectrum.shape);
  } else if (percent(zeros) > 0) {
    examination.notes.push_back(
        concat("taking the ", percent(zeros), "% of the k-space that is zero for not sampled"));
  }
  if (percent(ignored) > 0) {
    examination.notes.push_back(concat("the mask leaves out ", percent(ignored),
                                       "% of the k-space that holds data; to use it, leave out "
                                       "fourier's keep and file"));
  }
  examination.link.set("keep", 1);
  examination.link.file().content = std::make_shared<Array>(
      Array{{spectrum.shape.height, spectrum.shape.width}, std::move(mask)});
}

// A Hann window over the middle of k-space, with twice the reach of the fully sampled part there.
// It is symmetric about the origin, so that the spectrum of a real picture stays one.
std::vector<float> central_window(const std::vector<float>& mask, Shape shape) {
  const auto both = [&](int x, int y) {
    const auto at = [&](int sign) {
      const int column = (shape.width / 2 + sign * x + shape.width) % shape.width;
      return mask[(shape.height / 2 + sign * y + shape.height) % shape.height * shape.width +
                  column];
    };
    return at(1) != 0 && at(-1) != 0;
  };
  constexpr int kMinReach = 2;
  int reach_x = kMinReach;
  int reach_y = kMinReach;
  while (reach_x < shape.width / 8 && both(reach_x, 0)) ++reach_x;
  while (reach_y < shape.height / 8 && both(0, reach_y)) ++reach_y;
  const auto hann = [](int offset, int reach) {
    return std::pow(std::cos(std::numbers::pi / 2 * min(std::abs(offset) / (2.0 * reach), 1.0)), 2);
  };
  std::vector<float> window;
  for (int y = -shape.height / 2; y < shape.height - shape.height / 2; ++y) {
    for (int x = -shape.width / 2; x < shape.width - shape.width / 2; ++x)
      window.push_back(both(x, y) ? static_cast<float>(hann(x, reach_x) * hann(y, reach_y)) : 0);
  }
  return window;
}

// The real and the imaginary part of each pixel of the inverse transform, after `window`.
std::vector<float> complex_picture(Device& device, const Image& spectrum,
                                   const std::vector<float>& window) {
  const Shape shape{spectrum.shape.width, spectrum.shape.height, 1};
  const Buffer<float> samples(device, spectrum.values);
  Buffer<float> part(device, shape.pixels());
  std::vector<float> picture(samples.size());
  // The transpose gives the component along the phasor, which is first 1 and then i.
  for (const std::size_t c : {0, 1}) {
    std::vector<float> phasors(picture.size());
    for (std::size_t i = c; i < phasors.size(); i += 2) phasors[i] = 1;
    make_phased_fourier(device, shape, window, phasors)->transpose({samples.data(), part.data()});
    const std::vector<float> values = part.download();
    for (std::size_t i = 0; i < values.size(); ++i) picture[2 * i + c] = values[i];
  }
  return picture;
}

// A scanner's picture is a magnitude times a phase that varies slowly. As in homodyne
// reconstruction, the middle of k-space gives that phase (Noll, Nishimura and Macovski, "Homodyne
// Detection in Magnetic Resonance Imaging", 1991).
void estimate_phase(Examination& examination) {
  enum class Phase { kAutomatic, kNone, kEstimate };
  // Below this fraction of the energy, an imaginary part is noise, or too small to matter.
  constexpr double kMinImaginaryFraction = 0.005;
  const auto phase = examination.link.as<Phase>("phase");
  if (phase == Phase::kNone) return;
  const Image& spectrum = examination.measured;
  const std::vector<float>& mask = examination.link.file().content->values;
  std::vector<float> phasors =
      complex_picture(examination.device, spectrum, central_window(mask, spectrum.shape));
  std::array<double, 2> energy{};
  for (std::size_t i = 0; i < phasors.size(); ++i) energy[i % 2] += std::pow(phasors[i], 2);
  if (phase == Phase::kAutomatic) {
    if (energy[1] <= kMinImaginaryFraction * (energy[0] + energy[1])) return;
    examination.notes.emplace_back(
        "this is the k-space of a picture with a phase, so limn estimates that and fits the "
        "magnitude; fourier's phase=none fits the real part");
  }
  // With nearly all of k-space, the phase is known in every detail.
  if (100 * std::ranges::count(mask, 0.0F) <= std::ssize(mask))
    phasors = complex_picture(examination.device, spectrum, mask);
  for (std::size_t i = 0; i < phasors.size(); i += 2) {
    const float angle = std::atan2(phasors[i + 1], phasors[i]);
    phasors[i] = std::cos(angle);
    phasors[i + 1] = std::sin(angle);
  }
  examination.made = make_phased_fourier(
      examination.device, {spectrum.shape.width, spectrum.shape.height, 1}, mask, phasors);
}

void examine_spectrum(Examination& examination) {
  harden_mask(examination);
  mask_zeros(examination);
  const Image& spectrum = examination.measured;
  const Shape shape = spectrum.shape;
  // A picture's energy lies at low frequencies, which belong in the middle.
  std::array<double, 2> energy{};
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      const bool is_central = 4 * std::abs(x - shape.width / 2) <= shape.width &&
                              4 * std::abs(y - shape.height / 2) <= shape.height;
      const float* sample = &spectrum.values[shape.index(x, y)];
      energy[is_central ? 1 : 0] += std::pow(sample[0], 2) + std::pow(sample[1], 2);
    }
  }
  if (energy[0] > 10 * energy[1]) {
    examination.notes.emplace_back(
        "warning: the k-space has its energy at the edges; limn expects "
        "fftshift(fft2(ifftshift(picture)))");
  }
  estimate_phase(examination);
}

}  // namespace

OperatorKind fourier_kind() {
  return {.settings =
              {"fourier",
               "Part of the centred, orthonormal spectrum of a grey picture, as MRI measures it.",
               {file_setting("file", "An image that is white where frequencies are kept."),
                automatic(number_setting(
                    "keep", 0, 1e-4, 1,
                    "The fraction of the rows that is kept: the middle ones, and "
                    "others at random. Automatic is all of a measurement or a file, or else 0.3.")),
                seed_setting(), soft_setting(),
                optional_choice(
                    "phase", {"auto", "none", "estimate"},
                    "Whether a fit takes the picture for real, or estimates its phase and recovers "
                    "its magnitude. Automatic goes by the symmetry of the k-space.")}},
          .family = OperatorFamily::kSubsampling,
          .make =
              [](Device& device, const Settings& link, const Domain& picture) {
                return make_fourier(device, picture.shape(),
                                    kept_frequencies(link, picture.shape()));
              },
          .range_of =
              [](Settings& link, const Domain& picture) {
                constexpr double kSimulatedKeep = 0.3;
                resolve_setting(link, "keep", link.file().content ? 1 : kSimulatedKeep);
                require_mask_fits(link, picture);
                return Domain{picture.size, 2, ChannelKind::kComplex};
              },
          .domain_of =
              [](Settings& link, const Domain& spectrum) {
                resolve_setting(link, "keep", 1);
                return Domain{spectrum.size, 1};
              },
          .channels = 1,
          .file = OperatorFile::kMask,
          .measured_pixels = kept_frequencies,
          .measures_spectrum = true,
          .label = "MRI",
          .sliders =
              [](const Settings& /*link*/, const Domain& /*picture*/, bool /*is_measured*/) {
                return std::vector<SliderHint>{{"keep", "keep", 0.01F, 1, "%.2g"}};
              },
          .examine = examine_spectrum};
}

}  // namespace limn
