// What one thread of the cone beam does. Both devices run the copies, and a GPU runs the rest too.
#pragma once

#include "core/interpolation.h"
#include "operators/cone_math.h"

namespace limn {

// A copy to or from the kernels' layout transposes each layer, which is a row of the slab or a
// view. Neighbouring threads write neighbouring values, and each reads a run that shares a line of
// the cache.
struct Transposition {
  static constexpr int kRun = 16;

  int written;  // the length of the axis that is fastest in the copy
  int read;     // and of the one that is fastest in the original

  [[nodiscard]] std::int64_t threads(int layers) const {
    return std::int64_t{written} * divide_up(read, kRun) * layers;
  }
  // Both functions take the layer, and then the positions along those two axes.
  template <typename Load, typename Store>
  LIMN_HOST_DEVICE void copy(std::int64_t thread, Load load, Store store) const {
    const int across = static_cast<int>(thread) % written;
    const int run = static_cast<int>(thread) / written;
    const int first = run % divide_up(read, kRun) * kRun;
    const int layer = run / divide_up(read, kRun);
    float values[kRun];
    LIMN_UNROLL
    for (int i = 0; i < kRun; ++i) values[i] = load(layer, across, min(first + i, read - 1));
    LIMN_UNROLL
    for (int i = 0; i < kRun; ++i) {
      if (first + i < read) store(layer, across, first + i, values[i]);
    }
  }
};

// In the next five functions, `volume` and `views` point at the channel's first value.

LIMN_HOST_DEVICE std::int64_t voxel_index(const ConePass& pass, int x, int row_in_slab, int z) {
  return (std::int64_t{z} * pass.height + pass.top + row_in_slab) * pass.width + x;
}

LIMN_HOST_DEVICE void load_slab(std::int64_t thread, Transposition order, ConePass pass,
                                int channels, const float* volume) {
  order.copy(
      thread, [&](int y, int z, int x) { return volume[voxel_index(pass, x, y, z) * channels]; },
      [&](int y, int z, int x, float value) { pass.voxel_line(x, y)[z] = value; });
}

LIMN_HOST_DEVICE void store_slab(std::int64_t thread, Transposition order, ConePass pass,
                                 int channels, float* volume) {
  order.copy(
      thread, [&](int y, int x, int z) { return pass.voxel_line(x, y)[z]; },
      [&](int y, int x, int z, float value) {
        volume[voxel_index(pass, x, y, z) * channels] = value;
      });
}

// These two multiply each value by its ray's step().
LIMN_HOST_DEVICE void load_views(std::int64_t thread, Transposition order, ConePass pass,
                                 int channels, const float* views) {
  order.copy(
      thread,
      [&](int view, int row, int column) {
        return pass.step(pass.rays[view * pass.columns + column], row) *
               views[((std::int64_t{view} * order.written + row) * pass.columns + column) *
                     channels];
      },
      [&](int view, int row, int column, float value) {
        pass.detector_line(view, column)[row] = value;
      });
}

LIMN_HOST_DEVICE void store_views(std::int64_t thread, Transposition order, ConePass pass,
                                  int channels, float* views) {
  order.copy(
      thread,
      [&](int view, int column, int row) {
        return pass.step(pass.rays[view * pass.columns + column], row) *
               pass.detector_line(view, column)[row];
      },
      [&](int view, int column, int row, float value) {
        views[((std::int64_t{view} * order.read + row) * pass.columns + column) * channels] = value;
      });
}

// The first stage of FDK. The real detector may be a part of that of the pass.
struct FdkWeights {
  const float* of_rays;  // one for each view and real column
  int first_column;
  float tangent_per_column;
  float tangent_per_row;
};

LIMN_HOST_DEVICE void weigh_views(std::int64_t thread, Transposition order, ConePass pass,
                                  int channels, FdkWeights weights, const float* views) {
  order.copy(
      thread,
      [&](int view, int row, int real) {
        const float up = (static_cast<float>(row) - pass.middle_row) * weights.tangent_per_row;
        const float across =
            (static_cast<float>(weights.first_column + real) - pass.fans->axis_bin) *
            weights.tangent_per_column;
        return views[((std::int64_t{view} * order.written + row) * order.read + real) * channels] *
               weights.of_rays[view * order.read + real] / sqrt(1 + across * across + up * up);
      },
      [&](int view, int row, int real, float value) {
        pass.detector_line(view, weights.first_column + real)[row] = value;
      });
}

// The threads that share a line, of which each takes `per_thread` values that many apart. A
// multiple of 8 keeps each load to few lines of the cache.
constexpr LIMN_HOST_DEVICE int threads_on_line(int length, int per_thread) {
  return divide_up(length, 8 * per_thread) * 8;
}

// The rays of a column share their way across the slices, so a thread follows several of them.
inline constexpr int kRaysPerThread = 16;
// Counting from the middle ray halves the rounding errors.
inline constexpr int kMiddleRay = kRaysPerThread / 2;

// Adds one line's voxels to a thread's rays, apart from kSkipped of them at each end. The rays are
// `stride` rows apart, and `across` leads from the left column of voxels to the right one.
template <int kSkipped>
LIMN_HOST_DEVICE void add_crossing(const ConePass& pass, const ConeCrossing& at,
                                   std::ptrdiff_t across, float middle_row, int stride,
                                   float (&sums)[kRaysPerThread]) {
  // Heights are fractions of the way from the border below the volume to the one above it.
  const auto span = static_cast<float>(pass.voxels.length + 1);
  const float middle = (pass.height_of(middle_row, at.pitch) + 1) / span;
  const float rise = static_cast<float>(stride) * at.pitch / span;
  // All the loads come before any use.
  float corners[kRaysPerThread][4];
  float ups[kRaysPerThread];
  LIMN_UNROLL
  for (int k = kSkipped; k < kRaysPerThread - kSkipped; ++k) {
    const float height = saturated_multiply_add(static_cast<float>(k - kMiddleRay), rise, middle);
    const FloorIndex below(height, span);
    ups[k] = multiply_add(height, span, -below.value());
    LIMN_UNROLL
    for (int i = 0; i < 4; ++i) corners[k][i] = (below.in(at.left - 1) + i / 2 * across)[i % 2];
  }
  LIMN_UNROLL
  for (int k = kSkipped; k < kRaysPerThread - kSkipped; ++k) {
    const float* own = corners[k];
    sums[k] += (1 - at.fraction) * (own[0] + ups[k] * (own[1] - own[0]));
    sums[k] += at.fraction * (own[2] + ups[k] * (own[3] - own[2]));
  }
}

LIMN_HOST_DEVICE void project_cone_rays(std::int64_t thread, ConePass pass) {
  const int stride = threads_on_line(pass.lines.length, kRaysPerThread);
  const int place = static_cast<int>(thread) % stride;
  // The rays overhang both ends alike, so that the middle one stays near the volume.
  const int first_row = place - (kRaysPerThread * stride - pass.lines.length) / 2;
  const int line = static_cast<int>(thread) / stride;
  const ConeRays rays = pass.rays[line];
  const auto offset_to = [&](int x, int y) {
    return pass.voxel_line(x, y) - pass.voxel_line(0, 0);
  };
  const std::ptrdiff_t across = rays.is_steep ? offset_to(1, 0) : offset_to(0, 1);
  // Between them, the threads prefetch about the two columns of voxels that the next line needs.
  const std::ptrdiff_t ahead = (rays.is_steep ? offset_to(0, 1) : offset_to(1, 0)) +
                               (static_cast<int>(rint(rays.slope)) + place % 2) * across +
                               place / 2 * 2 * pass.voxels.length / stride;
  const auto middle_row = static_cast<float>(first_row + kMiddleRay * stride);
  // A tall detector's outer rays pass above and below the far part of the volume. Beyond this pitch
  // they do so for all the threads on the line, which therefore branch alike.
  constexpr int kOuterRays = 2;
  const int first_inner_row = first_row - place + kOuterRays * stride;
  const int last_inner_row = first_inner_row + (kRaysPerThread - 2 * kOuterRays) * stride - 1;
  const float inner_rows = min(pass.middle_row - static_cast<float>(first_inner_row),
                               static_cast<float>(last_inner_row) - pass.middle_row);
  const float missing_pitch = inner_rows > 0 ? (pass.middle_z + 1) / inner_rows : INFINITY;
  float sums[kRaysPerThread] = {};
  pass.walk(rays, [&](const ConeCrossing& at) {
    prefetch(at.left, ahead);
    at.pitch > missing_pitch ? add_crossing<kOuterRays>(pass, at, across, middle_row, stride, sums)
                             : add_crossing<0>(pass, at, across, middle_row, stride, sums);
  });
  float* out = pass.detector_line(line / pass.columns, line % pass.columns);
  LIMN_UNROLL
  for (int k = 0; k < kRaysPerThread; ++k) {
    if (const int row = first_row + k * stride; row >= 0 && row < pass.lines.length)
      out[row] += sums[k];
  }
}

// Back-projects onto a square of voxels in each of a few slices. Where a column of rays crosses a
// line, it is resampled to those slices once, for the voxels on both sides.
class ConeTile {
 public:
  static constexpr int kSide = 4;
  static constexpr int kSlices = 4;

  // Tiles meet different rays, so a tall one takes whole warps.
  static LIMN_HOST_DEVICE int threads_on_tile(const ConePass& pass) {
    const int needed = threads_on_line(pass.voxels.length, kSlices);
    return needed > 16 ? divide_up(needed, 32) * 32 : needed;
  }
  static std::int64_t threads(const ConePass& pass) {
    return std::int64_t{threads_on_tile(pass)} * divide_up(pass.width, kSide) *
           divide_up(pass.count, kSide);
  }

  LIMN_HOST_DEVICE ConeTile(int thread, const ConePass& pass)
      : pass_(pass),
        stride_(threads_on_tile(pass)),
        first_z_(thread % stride_),
        left_(thread / stride_ % divide_up(pass.width, kSide) * kSide),
        top_(thread / stride_ / divide_up(pass.width, kSide) * kSide) {
    LIMN_UNROLL
    for (int k = 0; k < kSlices; ++k) heights_[k] = static_cast<float>(slice(k)) - pass.middle_z;
  }

  LIMN_HOST_DEVICE void add_view(int view) {
    // Beyond the slab, a corner might lie behind the source.
    const int right = min(left_ + kSide, pass_.width) - 1;
    const int bottom = min(top_ + kSide, pass_.count) - 1;
    float low = 1e6F;
    float high = -1e6F;
    LIMN_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const float bin =
          pass_.fans[view].bin(static_cast<float>(corner % 2 == 0 ? left_ : right),
                               static_cast<float>(pass_.top + (corner < 2 ? top_ : bottom)));
      low = min(low, bin);
      high = max(high, bin);
    }
    const int last =
        min(split_at_floor(min(high, 1e6F) + pass_.footprint).whole, pass_.columns - 1);
    for (int column = max(split_at_floor(low - pass_.footprint).whole + 1, 0); column <= last;
         ++column) {
      const ConeRays rays = pass_.rays[view * pass_.columns + column];
      const float* rows = pass_.detector_line(view, column);
      rays.is_steep ? add_column<true>(rays, rows) : add_column<false>(rays, rows);
    }
  }

  LIMN_HOST_DEVICE void store() const {
    LIMN_UNROLL
    for (int i = 0; i < kSide * kSide; ++i) {
      if (left_ + i % kSide >= pass_.width || top_ + i / kSide >= pass_.count) continue;
      float* line = pass_.voxel_line(left_ + i % kSide, top_ + i / kSide);
      LIMN_UNROLL
      for (int k = 0; k < kSlices; ++k) {
        if (slice(k) < pass_.voxels.length) line[slice(k)] += sums_[i / kSide][i % kSide][k];
      }
    }
  }

 private:
  [[nodiscard]] LIMN_HOST_DEVICE int slice(int k) const { return first_z_ + k * stride_; }

  template <bool kIsSteep>
  LIMN_HOST_DEVICE void add_column(const ConeRays& rays, const float* rows) {
    const auto first_line = static_cast<float>(kIsSteep ? pass_.top + top_ : left_);
    const auto first_voxel = static_cast<float>(kIsSteep ? left_ : pass_.top + top_);
    LIMN_UNROLL
    for (int i = 0; i < kSide; ++i) {
      const float line = first_line + static_cast<float>(i);
      const float along = rays.crossing(line) - first_voxel;
      if (!(along > -1 && along < kSide)) continue;
      float values[kSlices];
      resample(rows, rays.pitch(line), values);
      LIMN_UNROLL
      for (int j = 0; j < kSide; ++j) {
        const float weight = hat(along - static_cast<float>(j));
        LIMN_UNROLL
        for (int k = 0; k < kSlices; ++k)
          (kIsSteep ? sums_[i][j] : sums_[j][i])[k] += weight * values[k];
      }
    }
  }

  // Does what ConePass::gather_rows() does for each slice. The run of rows is moved to lie within
  // the padded line, so that no row needs a check of its own.
  LIMN_HOST_DEVICE void resample(const float* rows, float pitch, float (&values)[kSlices]) const {
    constexpr int kMinTaps = PaddedLines::kPadding;
    const float rows_per_voxel = 1 / pitch;
    const auto padded = static_cast<float>(pass_.lines.length + PaddedLines::kPadding);
    const float taps = clamp(2 * rows_per_voxel, kMinTaps, padded);
    const float last_start = padded - 2 - ceil(taps);
    const float* from[kSlices];
    float offsets[kSlices];
    LIMN_UNROLL
    for (int k = 0; k < kSlices; ++k) {
      const FloorIndex before(clamp(
          heights_[k] * rows_per_voxel + (pass_.middle_row - rows_per_voxel), -2, last_start));
      from[k] = before.in(rows + 1);
      offsets[k] = multiply_add(before.value() - (pass_.middle_row - 1), pitch, -heights_[k]);
      values[k] = 0;
    }
    const auto add_tap = [&](int tap) {
      LIMN_UNROLL
      for (int k = 0; k < kSlices; ++k) {
        values[k] += hat(offsets[k]) * from[k][tap];
        offsets[k] += pitch;
      }
    };
    LIMN_UNROLL
    for (int tap = 0; tap < kMinTaps; ++tap) add_tap(tap);
    if (taps > kMinTaps) add_tap(kMinTaps);
    LIMN_DO_NOT_UNROLL
    for (int tap = kMinTaps + 1; static_cast<float>(tap) < taps; ++tap) add_tap(tap);
  }

  const ConePass& pass_;
  int stride_;
  int first_z_;
  int left_;
  int top_;                      // in the slab
  float heights_[kSlices] = {};  // those of the slices above the middle
  float sums_[kSide][kSide][kSlices] = {};
};

LIMN_HOST_DEVICE void back_project_tile(std::int64_t thread, ConePass pass) {
  ConeTile tile(static_cast<int>(thread), pass);
  for (int view = 0; view < pass.views; ++view) tile.add_view(view);
  tile.store();
}

LIMN_HOST_DEVICE void back_project_for_fdk(std::int64_t index, ConePass pass) {
  const int z = static_cast<int>(index) % pass.voxels.length;
  const int line = static_cast<int>(index) / pass.voxels.length;
  const int x = line % pass.width;
  const int y = line / pass.width;
  pass.voxel_line(x, y)[z] += pass.fdk(x, pass.top + y, static_cast<float>(z));
}

LIMN_HOST_DEVICE void filter_cone_value(std::int64_t index, ConePass pass, const float* taps,
                                        ConePass filtered) {
  const int row = static_cast<int>(index) % pass.lines.length;
  const int line = static_cast<int>(index) / pass.lines.length;
  const int view = line / pass.columns;
  const int column = line % pass.columns;
  filtered.detector_line(view, column)[row] =
      pass.filter(taps, view, column, [&](const float* from) { return from[row]; });
}

}  // namespace limn
