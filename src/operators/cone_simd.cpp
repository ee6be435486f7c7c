// The CPU kernels of the cone beam. Each SIMD lane takes one row of the detector, or one slice.
#include "compute/simd.h"
#include "operators/cone_math.h"

namespace limn {

// The two columns of voxels are blended first, which halves the number of gathers.
template <>
LIMN_SIMD_ENTRY void ConeSimd<kThisVectorSet>::project(const ConePass& pass, int view, int column,
                                                       float* blended) {
  float* sums = pass.detector_line(view, column);
  const int depth = pass.voxels.length;
  const auto rows = static_cast<float>(pass.lines.length);
  pass.walk(pass.rays[view * pass.columns + column], [&](const ConeCrossing& at) {
    in_vectors(0, depth, [&](std::int64_t z, auto count) {
      const Lanes left = Lanes::load(at.left + z, count);
      (left + at.fraction * (Lanes::load(at.right + z, count) - left)).store(blended + z, count);
    });
    // Only these rows meet the volume here. Whole vectors are faster than a partial one.
    const float reach = (pass.middle_z + 1) / at.pitch;
    const int first = static_cast<int>(clamp(pass.middle_row - reach, 0, rows)) / kLanes * kLanes;
    const auto last = static_cast<int>(clamp(pass.middle_row + reach, 0, rows));
    const int end = min((last / kLanes + 1) * kLanes, pass.lines.length);
    in_vectors(first, end, [&](std::int64_t row, auto count) {
      const Lanes value =
          pass.voxels.interpolate(blended, pass.height_of(counting_from(row), at.pitch));
      (Lanes::load(sums + row, count) + value).store(sums + row, count);
    });
  });
}

template <>
LIMN_SIMD_ENTRY void ConeSimd<kThisVectorSet>::back_project(const ConePass& pass, int x, int y,
                                                            bool is_fdk) {
  float* sums = pass.voxel_line(x, y - pass.top);
  const auto add = [&](float weight, auto value_at) {
    in_vectors(0, pass.voxels.length, [&](std::int64_t z, auto count) {
      (Lanes::load(sums + z, count) + weight * value_at(counting_from(z))).store(sums + z, count);
    });
  };
  if (is_fdk) return add(1, [&](Lanes z) { return pass.fdk(x, y, z); });
  pass.visit_rays(x, y, [&](float weight, const float* line, float pitch) {
    add(weight, [&](Lanes z) { return pass.gather_rows(line, pitch, z); });
  });
}

template <>
LIMN_SIMD_ENTRY void ConeSimd<kThisVectorSet>::filter(const ConePass& pass, const float* taps,
                                                      int view, int column, float* line) {
  in_vectors(0, pass.lines.length, [&](std::int64_t row, auto count) {
    pass.filter(taps, view, column,
                [&](const float* from) { return Lanes::load(from + row, count); })
        .store(line + row, count);
  });
}

}  // namespace limn
