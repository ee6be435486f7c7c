// Reads and writes rows of splats on the host, for code that is not compiled for each SplatKind.
#pragma once

#include <span>

#include "limn/array.h"
#include "limn/image.h"
#include "limn/settings.h"
#include "models/splats/splat_math.h"

namespace limn {

// An unpacked splat of any kind.
struct AnySplat {
  std::array<float, kColor> shape{};  // indexed by SplatField
  Color color{};
  std::array<float, 2> wave{};  // in radians per pixel
  float squared_rest = 0;  // the sum of the squares of the channels that `color` has no room for

  [[nodiscard]] LIMN_HOST_DEVICE bool is_wave() const { return wave[0] != 0 || wave[1] != 0; }
  [[nodiscard]] float squared_color() const;
};

// The run-time counterpart of SplatKind.
struct SplatFormat {
  int channels;
  bool waves;

  static SplatFormat of(const Settings& model, Shape picture);

  // The number of floats in a row.
  [[nodiscard]] int width() const { return row_width(channels, waves); }
  // Weights below this count as zero. Changing it would change the picture that saved splats draw.
  [[nodiscard]] float cutoff() const { return waves ? 1.0F / 32 : 1.0F / 255; }
  // Whether a channel is one of the two chromas, after to_luma_chroma().
  [[nodiscard]] LIMN_HOST_DEVICE bool is_chroma(int channel) const {
    return channels >= 3 && (channel == 1 || channel == 2);
  }
  [[nodiscard]] AnySplat read(const float* row) const;
  [[nodiscard]] std::vector<AnySplat> read_all(std::span<const float> rows) const;
  void write(const AnySplat& splat, float* row) const;

  // Converts rows to the arrays that docs/formats.md lists for each splat, in GSASR's convention.
  [[nodiscard]] Arrays exported(std::span<const float> rows, Shape picture) const;
  // The colours of waves are exported under another name, so that a program that expects Gaussians
  // fails instead of drawing them wrongly.
  [[nodiscard]] const char* colors_name() const { return waves ? "amplitudes" : "colors"; }
};

// Throws UsageError, which says that `what` holds only kMaxChannels channels.
[[noreturn]] void refuse_many_channels(std::string_view what, std::string_view cure);

}  // namespace limn
