#include "models/splats/fused_lanes.h"

#include "models/splats/raster_lanes.h"

namespace limn {
namespace {

// Replaces the picture on the canvas with the loss's gradient.
template <int kChannels, typename Formula>
ErrorSums<float> compare_tile(Formula formula, const CpuWorkspace& work, const Box& tile,
                              Canvas<kChannels>& canvas) {
  const BlockLayout& layout = work.gradient[0].layout;
  ErrorSums<Lanes> sums;
  for (int top = tile.top; top < tile.bottom; top += kBlockSide) {
    for (int left = tile.left; left < tile.right; left += kBlockSide) {
      auto& block = canvas.blocks[(top - tile.top) / kBlockSide][(left - tile.left) / kBlockSide];
      const std::int64_t start = layout.index(left, top);
      for (int part = 0; part < kBlockParts; ++part) {
        const int first = part * kLanes;
        const LaneMask inside =
            lane_columns(part) < static_cast<float>(layout.shape.width - left) &&
            lane_rows(part) < static_cast<float>(layout.shape.height - top);
        const Lanes weight = work.weights != nullptr
                                 ? Lanes::load(work.weights + start / kChannels + first)
                                 : select(inside, Lanes(1.0F), 0.0F);
        const auto drawn = [&](int c) {
          return select(inside, Lanes::load(block[c] + first), 0.0F);
        };
        const Lanes luminance = luminance_of(kChannels, drawn);
        LIMN_UNROLL
        for (int c = 0; c < kChannels; ++c) {
          const std::int64_t at = start + c * kBlockPixels + first;
          const Mismatch<Lanes> mismatch =
              compare(formula, LossInput<Lanes>{drawn(c), Lanes::load(work.target + at), luminance},
                      weight, work.levels);
          mismatch.gradient.store(block[c] + first);
          if (work.residual != nullptr) mismatch.residual.store(work.residual + at);
          sums += mismatch.sums;
        }
      }
    }
  }
  return {sums.loss.sum(), sums.squared_residual.sum(), sums.squared_gradient.sum(),
          sums.squared_saved_error.sum()};
}

// Sums 2x2 pixels: each row of a coarse block comes from two rows of two fine blocks.
template <int kChannels, int kLevel>
void halve(const Canvas<kChannels, kLevel>& fine, Canvas<kChannels, kLevel + 1>& coarse) {
  for (int y = 0; y < coarse.kDown * kBlockSide; ++y) {
    for (int x = 0; x < coarse.kAcross; ++x) {
      for (int c = 0; c < kChannels; ++c) {
        const float* left = fine.blocks[y / 2][2 * x][c] + y % 2 * 2 * kBlockSide;
        const float* right = fine.blocks[y / 2][2 * x + 1][c] + y % 2 * 2 * kBlockSide;
        float* row = coarse.blocks[y / kBlockSide][x][c] + y % kBlockSide * kBlockSide;
#if HWY_TARGET == HWY_SCALAR
        for (int i = 0; i < kBlockSide; ++i) {
          const float* pair = (i < 2 ? left : right) + i % 2 * 2;
          row[i] = (pair[0] + pair[kBlockSide]) + (pair[1] + pair[kBlockSide + 1]);
        }
#else
        const hn::Full128<float> four;
        const auto first = hn::Add(hn::Load(four, left), hn::Load(four, left + kBlockSide));
        const auto second = hn::Add(hn::Load(four, right), hn::Load(four, right + kBlockSide));
        hn::Store(hn::Add(hn::ConcatEven(four, second, first), hn::ConcatOdd(four, second, first)),
                  four, row);
#endif
      }
    }
  }
}

template <int kChannels, int kLevel>
void store_pyramid(const Canvas<kChannels, kLevel>& canvas, const CpuWorkspace& work,
                   const Box& tile) {
  const BlockedPicture& level = work.gradient[kLevel];
  for (int y = 0; y < canvas.kDown; ++y) {
    std::memcpy(level.values +
                    level.layout.index(tile.left >> kLevel, (tile.top >> kLevel) + y * kBlockSide),
                canvas.blocks[y], sizeof(canvas.blocks[y]));
  }
  if constexpr (kLevel + 1 < kPyramidLevels) {
    Canvas<kChannels, kLevel + 1> coarse;
    halve(canvas, coarse);
    store_pyramid(coarse, work, tile);
  }
}

void place_splats(const Lanes* splats, const Clip& clip, const CpuWorkspace& work, int first,
                  int count) {
  const Gaussian<Lanes> gaussian = gaussian_of(splats);
  std::array<std::array<float, 5>, kLanes> records;
  store_records<5>({gaussian.x, gaussian.y, gaussian.slope, gaussian.u_scale, gaussian.v_scale},
                   count, records[0].data());
  for (int i = 0; i < count; ++i) {
    const auto& [x, y, slope, u_scale, v_scale] = records[i];
    work.gaussians[first + i] = {x, y, slope, u_scale, v_scale};
    work.boxes[first + i] = Outline::of(work.gaussians[first + i], clip).box;
  }
}

}  // namespace

using Kernels = FusedLanes<kThisVectorSet>;

template <>
LIMN_LANES_ENTRY void Kernels::place(const SplatFit& fit, const CpuWorkspace& work, int begin,
                                     int end) {
  with_channels(work.channels(), [&](auto channels) {
    constexpr int kWidth = kColor + channels();
    for (int first = begin; first < end; first += kLanes) {
      const int count = min(end - first, kLanes);
      place_splats(load_records<kWidth>(fit.parameters + first * kWidth, count).data(), fit.clip,
                   work, first, count);
    }
  });
}

template <>
LIMN_LANES_ENTRY void Kernels::render(const SplatFit& fit, const CpuWorkspace& work,
                                      const Box& tile, ErrorSums<float>* sums) {
  with_channels(work.channels(), [&](auto channels) {
    const Scene scene{work.gaussians, fit.parameters + kColor, kColor + channels(), work.drawn,
                      fit.clip};
    Canvas<channels()> canvas;
    draw_tile(scene, work.grid, tile, fit.background, canvas);
    work.loss.visit([&](auto formula) { *sums = compare_tile(formula, work, tile, canvas); });
    store_pyramid(canvas, work, tile);
  });
}

template <>
LIMN_LANES_ENTRY void Kernels::gather(const SplatFit& fit, const CpuWorkspace& work, int begin,
                                      int end) {
  with_channels(work.channels(), [&](auto channels) {
    for (int position = begin; position < end; ++position) {
      const int row = position < work.drawn ? work.grid.indices[position] : position;
      const float* splat = fit.parameters + row * (kColor + channels());
      const bool newborn = fit.memories[row * kMemoryFields + kAge] == 0;
      const PyramidPlace place = PyramidPlace::of(
          splat, newborn ? gaussian_of(splat) : work.gaussians[row], fit.clip, fit.use_pyramid);
      auto sums = gather_gaussian<channels()>(place.gaussian, splat + kColor, place.clip,
                                              work.gradient[place.level]);
      sums[kSumWW] *= pixels_per_sample(place.level);
      std::memcpy(work.moments + row * sums.size(), sums.data(), sizeof(sums));
    }
  });
}

template <>
LIMN_LANES_ENTRY void Kernels::update(const SplatFit& fit, const CpuWorkspace& work, int begin,
                                      int end) {
  const Tempo tempo = Tempo::of(fit.pace, *fit.sums);
  with_channels(work.channels(), [&](auto channels) {
    constexpr int kWidth = kColor + channels();
    constexpr int kSums = kSumColor + channels();
    for (int first = begin; first < end; first += kLanes) {
      const int count = min(end - first, kLanes);
      float* splats = fit.parameters + first * kWidth;
      float* memories = fit.memories + first * kMemoryFields;
      float* means = fit.adam.means + first * kWidth;
      float* squares = fit.adam.squares + first * kWidth;
      float* ages = fit.adam.ages + first;
      SplatState<Lanes, channels()> state{
          load_records<kWidth>(splats, count), load_records<kMemoryFields>(memories, count),
          load_records<kWidth>(means, count), load_records<kWidth>(squares, count),
          load_records<1>(ages, count)[0]};
      state.update(load_records<kSums>(work.moments + first * kSums, count), fit.adam.rule, tempo);
      store_records(state.splat, count, splats);
      store_records(state.memory, count, memories);
      store_records(state.means, count, means);
      store_records(state.squares, count, squares);
      store_records<1>({state.adam_age}, count, ages);
      place_splats(state.splat.data(), fit.clip, work, first, count);
    }
  });
}

}  // namespace limn
