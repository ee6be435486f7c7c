// Runs a stage of the SSIM loss over some rows with SIMD vectors.
#include "compute/simd.h"
#include "losses/ssim_math.h"

namespace limn {
namespace {

template <typename Count>
struct SomeValues {
  using Real = Lanes;
  Count count;

  [[nodiscard]] Lanes load(const float* from) const { return Lanes::load(from, count); }
  void store(Lanes values, float* to) const { values.store(to, count); }
};

template <SsimStage kStage>
float filter_rows(const SsimJob job, int begin, int end, float* lines) {
  const int padded_length = job.length + 2 * job.halo();
  Lanes loss;
  for (int row = begin; row < end; ++row) {
    in_vectors(0, job.length, [&](std::int64_t column, auto count) {
      const SomeValues<decltype(count)> access{count};
      std::array<Lanes, 3> sums{};
      const int last = min(row + job.radius, job.height - 1);
      for (int y = max(row - job.radius, 0); y <= last; ++y) {
        const std::array<Lanes, 3> inputs =
            ssim_inputs<kStage>(job, std::int64_t{y} * job.length + column, access);
        const Lanes tap = job.taps[y - row + job.radius];
        LIMN_UNROLL
        for (int i = 0; i < 3; ++i) sums[i] += tap * inputs[i];
      }
      LIMN_UNROLL
      for (int i = 0; i < 3; ++i)
        access.store(sums[i], lines + i * padded_length + job.halo() + column);
    });
    // Spare lanes load zeros, whose loss is zero.
    in_vectors(0, job.length, [&](std::int64_t column, auto count) {
      const SomeValues<decltype(count)> access{count};
      std::array<Lanes, 3> sums{};
      for (int k = 0; k <= 2 * job.radius; ++k) {
        const Lanes tap = job.taps[k];
        LIMN_UNROLL
        for (int i = 0; i < 3; ++i)
          sums[i] += tap * access.load(lines + i * padded_length + column + k * job.channels);
      }
      loss += ssim_outputs<kStage>(job, std::int64_t{row} * job.length + column, sums, access);
    });
  }
  return loss.sum();
}

}  // namespace

template <>
LIMN_SIMD_ENTRY float SsimSimd<kThisVectorSet>::run_rows(SsimStage stage, const SsimJob& job,
                                                         int begin, int end, float* lines) {
  if (stage == SsimStage::kTarget) return filter_rows<SsimStage::kTarget>(job, begin, end, lines);
  return stage == SsimStage::kCompare ? filter_rows<SsimStage::kCompare>(job, begin, end, lines)
                                      : filter_rows<SsimStage::kBackward>(job, begin, end, lines);
}

}  // namespace limn
