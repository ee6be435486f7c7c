#include "operators/ramp_preconditioner.h"

#include "compute/for_each.h"
#include "operators/ray_views.h"

namespace limn {
namespace {

void sharpen_line(std::int64_t index, const float* in, Shape lines, RampPreconditioner::Terms terms,
                  float* out) {
  constexpr int kTerms = RampPreconditioner::kTerms;
  const std::int64_t first = index / lines.channels * lines.index(0, 1) + index % lines.channels;
  // The first pass takes a bin and those before it, and the second those after it.
  float before[kTerms] = {};
  for (int bin = 0; bin < lines.width; ++bin) {
    const std::int64_t at = first + bin * lines.channels;
    float value = in[at];
    LIMN_UNROLL
    for (int k = 0; k < kTerms; ++k) {
      before[k] = terms.decays[k] * before[k] + in[at];
      value -= terms.weights[k] * before[k];
    }
    out[at] = value;
  }
  float after[kTerms] = {};
  for (int bin = lines.width - 1; bin >= 0; --bin) {
    const std::int64_t at = first + bin * lines.channels;
    float value = out[at];
    LIMN_UNROLL
    for (int k = 0; k < kTerms; ++k) {
      value -= terms.weights[k] * after[k];
      after[k] = terms.decays[k] * (after[k] + in[at]);
    }
    out[at] = value;
  }
}

#ifdef __CUDACC__
// The same with a warp for each line. Each recursion is a scan over 32 bins at a time, and
// `carried` is its value at the last bin of those before.
__global__ void sharpen_lines(const float* in, Shape lines, RampPreconditioner::Terms terms,
                              float* out) {
  constexpr int kTerms = RampPreconditioner::kTerms;
  const std::int64_t line = (std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x) / kWarpSize;
  if (line >= std::int64_t{lines.height} * lines.channels) return;
  const std::int64_t first = line / lines.channels * lines.index(0, 1) + line % lines.channels;
  for (const bool is_forward : {true, false}) {
    float carried[kTerms] = {};
    for (int start = 0; start < lines.width; start += kWarpSize) {
      const int place = start + lane_index();
      const std::int64_t at =
          first + (is_forward ? place : lines.width - 1 - place) * lines.channels;
      const bool is_inside = place < lines.width;
      const float own = is_inside ? in[at] : 0;
      float value = is_forward || !is_inside ? own : out[at];
#pragma unroll
      for (int k = 0; k < kTerms; ++k) {
        float decay = terms.decays[k];
        float sum = lane_index() == 0 ? own + decay * carried[k] : own;
#pragma unroll
        for (int distance = 1; distance < kWarpSize; distance *= 2, decay *= decay) {
          const float earlier = __shfl_up_sync(kWholeWarp, sum, distance);
          if (lane_index() >= distance) sum += decay * earlier;
        }
        carried[k] = __shfl_sync(kWholeWarp, sum, kWarpSize - 1);
        value -= terms.weights[k] * (is_forward ? sum : sum - own);
      }
      if (is_inside) out[at] = value;
    }
    __syncwarp();
  }
}
#endif

}  // namespace

// A smoothing with the corner frequency k has the response k^2 / (k^2 + f^2). Weighting each k by
// (2 / pi) knee / (knee^2 + k^2) gives knee / (f + knee) in all. Each term stands for a range of k.
// The ranges leave out the lowest, so the filter stays positive definite.
RampPreconditioner::RampPreconditioner(Device& device, const Domain& volume,
                                       const RayGeometry& geometry, int rows)
    : device_(device),
      lines_{geometry.detectors, static_cast<int>(geometry.degrees.size()) * rows, volume.channels},
      filtered_(device) {
  using std::numbers::pi;
  // With a higher knee, streaks along one view would have more gain than the smooth pictures.
  constexpr double kKneeFactor = 0.4;
  const double side =
      std::sqrt(static_cast<double>(volume.slice().pixels())) / spacing_at_axis(geometry);
  const double knee = kKneeFactor * static_cast<double>(geometry.degrees.size()) / (pi * side);
  const double lowest = std::min(1 / (pi * side), knee / 2);
  const double ratio =
      std::pow(std::clamp(4 * knee, 2 * lowest, 1.0 + 2 * lowest) / lowest, 1.0 / kTerms);
  for (int k = 0; k < kTerms; ++k) {
    const double low = lowest * std::pow(ratio, k);
    const double high = k + 1 < kTerms ? low * ratio : INFINITY;
    const double decay = std::exp(-2 * pi * low * std::sqrt(ratio));
    const double fraction = 2 / pi * (std::atan(high / knee) - std::atan(low / knee));
    terms_.decays[k] = static_cast<float>(decay);
    terms_.weights[k] = static_cast<float>(fraction * (1 - decay) / (1 + decay));
  }
}

const float* RampPreconditioner::apply(const float* projections) {
  filtered_.resize(lines_.values());
  const std::int64_t count = std::int64_t{lines_.height} * lines_.channels;
#ifdef __CUDACC__
  if (device_.is_cuda()) {
    constexpr int kWarps = 8;
    launch(CudaDevice::of(device_), {divide_up(count, kWarps), kWarps * kWarpSize}, sharpen_lines,
           projections, lines_, terms_, filtered_.data());
    return filtered_.data();
  }
#endif
  constexpr int kLinesInRun = 64;
  CpuDevice::of(device_).in_parallel(count, kLinesInRun, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t line = begin; line < end; ++line)
      sharpen_line(line, projections, lines_, terms_, filtered_.data());
  });
  return filtered_.data();
}

}  // namespace limn
