// The CPU kernel of one pass of a separable filter.
#include "compute/simd.h"
#include "operators/resample.h"

namespace limn {

template <>
LIMN_SIMD_ENTRY void ResampleSimd<kThisVectorSet>::run(const ResamplePass& pass,
                                                       std::int64_t first_line,
                                                       std::int64_t end_line) {
  // The pass works on strips of columns, so that its transposed writes stay in the cache.
  constexpr int kPixelsAtOnce = 64;
  const int channels = pass.shape.channels;
  for (int left = 0; left < pass.shape.width; left += kPixelsAtOnce) {
    const int pixels = min(pass.shape.width - left, kPixelsAtOnce);
    for (std::int64_t number = first_line; number < end_line; ++number) {
      const ResamplePass::Line line = pass.line(number);
      float values[kPixelsAtOnce * kMaxDataChannels];
      in_vectors(0, pixels * channels, [&](std::int64_t at, auto count) {
        pass.filter(line, left * channels + at,
                    [&](const float* from) { return Lanes::load(from, count); })
            .store(values + at);
      });
      const std::int64_t stride = std::int64_t{pass.rows} * channels;
      float* to = line.column + left * stride;
      for (int c = 0; c < channels; ++c) {
        for (int x = 0; x < pixels; ++x) to[x * stride + c] = values[x * channels + c];
      }
    }
  }
}

}  // namespace limn
