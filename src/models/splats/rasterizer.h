// The exact rasteriser of splats, which SplatRenderer, the general step and the viewer use. It bins
// the splats with a BoxGrid and draws tile by tile. The backward pass runs splat by splat.
#pragma once

#include <array>
#include <span>

#include "compute/block_layout.h"
#include "compute/vector_set.h"
#include "limn/image.h"
#include "models/binning/box_grid.h"
#include "models/splats/gaussian_math.h"

namespace limn {

// The splats to draw, in pixel units. The pointers are into the device's memory.
struct Scene {
  const Gaussian<float>* gaussians;
  const float* paints;  // each splat's colour and wave, as in ProjectedSplat::paint
  int paint_stride;     // the floats from one splat's paint to the next
  int count;
  Clip clip;
  bool has_waves = false;  // waves allow at most kMaxChannels channels

  template <typename Kind>
  [[nodiscard]] LIMN_HOST_DEVICE ProjectedSplat<Kind> projected(std::int64_t index) const {
    return ProjectedSplat<Kind>::of(gaussians[index], paints + index * paint_stride);
  }

#ifndef LIMN_NO_COMPAT  // Older names.
  template <typename Kind>
  [[nodiscard]] LIMN_HOST_DEVICE ProjectedSplat<Kind> sprite(std::int64_t index) const {
    return projected<Kind>(index);
  }
#endif
};

// Draws any number of splats of any size, and gathers their Moments, with no approximation.
// Pictures are height x width x channels, in the device's memory, and work is queued on the device.
class Rasterizer {
 public:
  explicit Rasterizer(Device& device);

  // Overwrites `picture`. `background` lies under the first kMaxChannels channels, and black lies
  // under the rest.
  void draw(const Scene& scene, int channels, Color background, float* picture);
  // The same with a background for each channel.
  void draw(const Scene& scene, std::span<const float> background, float* picture);
  // Returns moment_count() sums for each splat, given the picture's gradient. They are in the
  // device's memory, and are valid until the next call. `follows_draw` says that the last
  // scene was nearly this one, whose order of work then serves again.
  const float* gather(const Scene& scene, int channels, const float* gradient,
                      bool follows_draw = false);

 private:
  BoxGridView bin(const Scene& scene);

  Device& device_;
  Buffer<Box> boxes_;
  BoxGrid grid_;
  BoxGridView binned_{};  // the last scene's
  Buffer<float> gradient_blocks_;
  Buffer<float> moments_;
};

// Kernels handle at most kMaxChannels channels, so a picture with more takes several passes.
struct Pass {
  Scene scene;  // its paints start at this pass's first channel
  BoxGridView grid;
  int first_channel;
  int channels;      // the number in this pass
  int all_channels;  // the number in the picture

  // Writes one splat's moments. Those of its position and shape accumulate over the passes.
  template <std::size_t kFields>
  LIMN_HOST_DEVICE void store(const std::array<float, kFields>& sums, std::int64_t index,
                              float* moments) const {
    float* to = moments + index * moment_count(all_channels, scene.has_waves);
    LIMN_UNROLL
    for (int i = 0; i < kSumWW; ++i) to[i] = sums[i] + (first_channel > 0 ? to[i] : 0.0F);
    to[kSumWW] = sums[kSumWW];
    LIMN_UNROLL
    for (std::size_t i = kSumColor; i < kFields; ++i) to[first_channel + i] = sums[i];
  }
};

// A view of a picture that is stored in blocks of pixels.
struct BlockedPicture {
  float* values;
  BlockLayout layout;
};

// The layouts that the kernels load. A GPU lane loads blocks of 4x1 pixels, and a CPU blocks of
// 4x4.
inline BlockLayout gpu_blocks(Shape shape) {
  return BlockLayout::padded(shape, 2, 0, GpuTiling::kWidth, GpuTiling::kHeight);
}
inline BlockLayout cpu_blocks(Shape shape) {
  return BlockLayout::padded(shape, 2, 2, CpuTiling::kWidth, CpuTiling::kHeight);
}

// These run one pass on one kind of device.
void draw_on_gpu(Device& device, const Pass& pass, Color background, float* picture);
void draw_on_cpu(Device& device, const Pass& pass, Color background, float* picture);
void gather_on_gpu(Device& device, const Pass& pass, const BlockedPicture& gradient,
                   float* moments);
void gather_on_cpu(Device& device, const Pass& pass, const BlockedPicture& gradient,
                   float* moments);

// The CPU's kernels, which are compiled once for each instruction set.
template <VectorSet kSet>
struct RasterizerSimd {
  static void draw(const Pass& pass, const Box& tile, const Color& background, float* picture);
  // Gathers the splats from `begin` to `end` in the grid's order, which keeps neighbours together.
  static void gather(const Pass& pass, int begin, int end, const BlockedPicture& gradient,
                     float* moments);
};

}  // namespace limn
