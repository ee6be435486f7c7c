// Converts the values of a fit or of its target to the screen's colours.
#pragma once

#include <algorithm>
#include <array>

#include "io/bitmap.h"
#include "io/color_profile.h"
#include "limn/view.h"

namespace limn {

using Channels = std::array<float, kMaxChannels>;

// Converts a picture's values to sRGB for the screen.
struct Display {
  float gain;  // the exposure, as a factor
  bool is_linear;
  const float* color_table;  // from color_table_of(), or null for none
  int channel;               // as View::channel
  float error_gain;
  bool has_alpha;
  bool is_premultiplied;
  ValueRange window;

  [[nodiscard]] LIMN_HOST_DEVICE float brightness(float value) const {
    return gain * window.fraction_of(value);
  }

  // A pixel of many channels shows its first three, or the chosen one.
  [[nodiscard]] LIMN_HOST_DEVICE int first_channel() const {
    return max(channel, 0) / kMaxChannels * kMaxChannels;
  }
  template <typename Read>
  [[nodiscard]] LIMN_HOST_DEVICE Channels load(int channels, Read read) const {
    Channels values{};
    LIMN_UNROLL
    for (int c = 0; c < kMaxChannels; ++c) {
      if (first_channel() + c < channels) values[c] = read(first_channel() + c);
    }
    return values;
  }

  // Transparency shows a checkerboard. Two channels of data show as magenta and green, and four
  // show their first three.
  [[nodiscard]] LIMN_HOST_DEVICE std::uint32_t show(const Channels& values, int channels, int x,
                                                    int y) const {
    if (channel >= 0) return show_one(values, channels);
    const int colors = channels - (has_alpha ? 1 : 0);
    Rgb color{brightness(values[0]), brightness(values[colors < 2 ? 0 : 1]),
              brightness(values[colors < 3 ? 0 : 2])};
    float alpha = has_alpha ? clamp(channels == 2 ? values[1] : values[3], 0, 1) : 1;
    if (has_alpha && is_premultiplied) {  // as with_straight_alpha() does
      alpha = clamp(max(max(color[0], color[1]), color[2]), alpha, 1);
      for (float& value : color) value /= max(alpha, 1e-6F);
    }
    if (color_table != nullptr) color = look_up(color);
    const float under = (1 - alpha) * ((x / 8 + y / 8) % 2 == 0 ? 0.4F : 0.6F);
    for (float& value : color) {
      value = clamp(value, 0, 1);
      value = (is_linear || color_table != nullptr ? to_srgb(value) : value) * alpha + under;
    }
    return pack_color(color[0], color[1], color[2]);
  }

 private:
  using Rgb = std::array<float, 3>;

  // Shows the selected channel alone, in grey.
  [[nodiscard]] LIMN_HOST_DEVICE std::uint32_t show_one(const Channels& values,
                                                        int channels) const {
    float grey = 0;
    LIMN_UNROLL
    for (int c = 0; c < kMaxChannels; ++c)
      grey = c == channel % kMaxChannels ? clamp(brightness(values[c]), 0, 1) : grey;
    const bool is_alpha = has_alpha && channel == channels - 1;
    if (is_linear && !is_alpha) grey = to_srgb(grey);
    return pack_color(grey, grey, grey);
  }

  // Converts encoded values to linear sRGB, by trilinear interpolation in the profile's table.
  [[nodiscard]] LIMN_HOST_DEVICE Rgb look_up(const Rgb& codes) const {
    Rgb linear{};
    for (int corner = 0; corner < 8; ++corner) {
      int index = 0;
      float weight = 1;
      for (int c = 0; c < 3; ++c) {
        const float position = clamp(codes[c], 0, 1) * (kColorTableSide - 1);
        const int node = min(static_cast<int>(position), kColorTableSide - 2) + (corner >> c & 1);
        index = index * kColorTableSide + node;
        weight *= 1 - abs(position - static_cast<float>(node));
      }
      for (int c = 0; c < 3; ++c) linear[c] += weight * color_table[3 * index + c];
    }
    return linear;
  }
};

// Converts the target's values from the loss's units to the screen.
struct TargetDisplay {
  ValueRange range;  // what is shown from black to white
  Scale scale;       // undoes a logarithmic scale, after `range`
  Display display;
  bool is_spectrum;  // if so, it shows the logarithm of the magnitude, over 16 octaves

  [[nodiscard]] LIMN_HOST_DEVICE std::uint32_t show(Channels values, int channels, int x,
                                                    int y) const {
    if (is_spectrum) {
      const float grey = 1 + log2(values[0] * values[0] + values[1] * values[1] + 1e-30F) / 32;
      return pack_color(grey, grey, grey);
    }
    LIMN_UNROLL
    for (int c = 0; c < kMaxChannels; ++c) {
      values[c] = range.fraction_of(values[c]);
      if (c < channels - (display.has_alpha ? 1 : 0)) values[c] = scale.at(values[c]);
    }
    return display.show(values, channels, x, y);
  }
};

// The values of the loss's target that are shown as black and white, so that it looks like the fit.
inline ValueRange shown_target_range(const Problem& problem, bool stretched) {
  const ValueRange drawn = problem.range();
  if (problem.is_direct()) {
    return stretched || problem.scale().knee > 0
               ? ValueRange()
               : ValueRange{drawn.fraction_of(0), drawn.fraction_of(1)};
  }
  const ValueRange measured = problem.measured_range();
  const ValueRange own = problem.measured().is_linear && !stretched ? ValueRange()
                         : drawn == ValueRange()                    ? measured.or_usual()
                                                                    : measured;
  return {own.low / problem.unit(), own.high / problem.unit()};
}

// How the trainer's target is shown beside a fit that has this display.
inline TargetDisplay target_display_of(const Trainer& trainer, Display display, bool stretched) {
  const Problem& problem = trainer.problem();
  display.has_alpha =
      display.has_alpha && trainer.target().shape.channels == trainer.shape().channels;
  // The window is in the picture's units, which need not be the measurement's.
  if (problem.has_operator()) display.window = {};
  return {
      shown_target_range(problem, stretched),
      problem.scale().knee > 0 && !stretched ? problem.scale() : Scale(), display,
      std::ranges::any_of(links_of(trainer.config().operator_settings()), [](const Settings* link) {
        return operator_kind_of(*link).measures_spectrum;
      })};
}

}  // namespace limn
