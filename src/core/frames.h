// Averages the frames of a flat or a dark field.
#pragma once

#include <span>
#include <vector>

namespace limn {

// `values` holds whole frames of `frame_size` values each, one after another.
inline std::vector<float> mean_frame(std::span<const float> values, std::size_t frame_size) {
  std::vector<double> sums(frame_size);
  for (std::size_t i = 0; i < values.size(); ++i) sums[i % frame_size] += values[i];
  const std::size_t frames = values.size() / frame_size;
  std::vector<float> mean;
  mean.reserve(frame_size);
  for (const double sum : sums)
    mean.push_back(static_cast<float>(sum / static_cast<double>(frames)));
  return mean;
}

}  // namespace limn
