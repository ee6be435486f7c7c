#pragma once

#include "train/config.h"

namespace limn {

// How the viewer takes an image when there is an operator.
struct Staging {
  bool is_measured = false;  // already; otherwise it is a clean picture, which is measured first
  double noise = 0;          // added then, as a share of the measurement's span

  bool operator==(const Staging&) const = default;
};

// A line of a round brush, in the picture's pixels.
struct Stroke {
  double from_x;
  double from_y;
  double to_x;
  double to_y;
  double radius;
  bool hides;
};

// The image that a Run was given.
struct Subject {
  Image image;
  Staging staging;
  // The operator as it was asked for, so that its automatic settings follow each change.
  Settings asked = Config().measurement();

  // The image with the channels that the operator takes.
  [[nodiscard]] Image clean_picture(const Config& config) const;
  // What to fit with `config`, whose operator it settles.
  Image stage(Device& device, Config& config, const Staging& wanted) const;
};

// Throws unless the operator is a mask.
Config with_strokes(Config config, Shape picture, const std::vector<Stroke>& strokes);

}  // namespace limn
