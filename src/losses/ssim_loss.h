// SSIM and MS-SSIM as losses. ssim_math.h has the formulas of one scale.
#pragma once

#include <vector>

#include "limn/buffer.h"
#include "limn/loss.h"
#include "losses/ssim_math.h"

namespace limn {

struct SsimSettings {
  float sigma = 1.5F;  // of the window, in pixels
  bool is_multiscale = false;
};

// The loss is 1 minus the weighted mean of SSIM, times the sum of the values' weights. So it is a
// sum over the values, as a pointwise loss is.
//
// MS-SSIM is from Wang, Simoncelli and Bovik, "Multiscale Structural Similarity for Image Quality
// Assessment", 2003. Here each scale's term is a mean over all channels.
class SsimLoss {
 public:
  // It keeps the objective's pointers, and ignores its `loss`.
  SsimLoss(Device& device, const Objective& objective, SsimSettings settings);

  // Adds `weight` times the loss to `*loss`. Unless `gradient` is null, it becomes `kept` times
  // itself plus the gradient of that. All pointers are into the device's memory.
  void evaluate(const float* prediction, float weight, float* loss, float* gradient, float kept);

  // Near the target, the loss is like L2 with a weight for each pixel. This adds `weight` times
  // those weights to `curvature`.
  void add_curvature(float weight, float* curvature) const;

  // The device's memory that it takes for each value of the target.
  static double bytes_per_value(SsimSettings settings);

 private:
  struct Scale {
    Scale(Device& device, Shape size);

    Shape shape;
    Buffer<float> weights;
    Buffer<float> statistics;
    Buffer<float> partials;
    // The finest scale uses the caller's arrays in place of these three.
    Buffer<float> target;
    Buffer<float> prediction;
    Buffer<float> gradient;
    SsimJob job{};
  };

  void run(SsimStage stage, const SsimJob& job, float* loss = nullptr);

  Device& device_;
  Buffer<float> taps_;
  std::vector<Scale> scales_;  // the finest first
  // Each of these has one number for each scale.
  Buffer<float> total_weights_;
  Buffer<float> losses_;
  Buffer<float> factors_;  // the whole loss's derivative with respect to the scale's
};

}  // namespace limn
