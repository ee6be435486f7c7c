// The kernels of the CPU's fused step, compiled once for each instruction set. Drawing and
// gathering put one pixel in each lane. Projection and the Adam step put one splat in each lane.
#include "models/splats/fused_simd.h"

#include "models/splats/pyramid_simd.h"
#include "models/splats/weight_cache_simd.h"

namespace limn {
namespace {

// Replaces the picture on the canvas with the loss's gradient, and returns the tile's errors.
template <int kChannels, typename Formula>
ErrorSums<float> compare_tile(Formula formula, const CpuWorkspace work, const Box tile,
                              Canvas<kChannels>& canvas) {
  const BlockLayout& layout = work.gradient[0].layout;
  ErrorSums<Lanes> sums;
  for (int top = tile.top; top < tile.bottom; top += kBlockSide) {
    for (int left = tile.left; left < tile.right; left += kBlockSide) {
      auto& block = canvas.blocks[(top - tile.top) / kBlockSide][(left - tile.left) / kBlockSide];
      const std::int64_t start = layout.index(left, top);
      const std::int64_t next_row =
          top + kBlockSide < tile.bottom ? layout.row_offset(kBlockSide) : 0;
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
          __builtin_prefetch(work.target + at + next_row);
          const Mismatch<Lanes> mismatch =
              compare(formula, LossInput<Lanes>{drawn(c), Lanes::load(work.target + at), luminance},
                      weight, work.max_code);
          mismatch.gradient.store(block[c] + first);
          if (work.residual != nullptr) {
            mismatch.residual.store(work.residual + at);
            mismatch.gradient.store(work.gradient[0].values + at);
          }
          sums += mismatch.sums;
        }
      }
    }
  }
  return {sums.loss.sum(), sums.squared_residual.sum(), sums.squared_gradient.sum(),
          sums.squared_saved_error.sum()};
}

// The same in a third of the instructions, for the usual tile. That lies wholly within a target of
// whole codes, and has L2 as its loss and no weights.
template <int kChannels>
ErrorSums<float> compare_usual_tile(const CpuWorkspace work, const Box tile,
                                    Canvas<kChannels>& canvas) {
  constexpr int kRowValues = Canvas<kChannels>::kAcross * kChannels * kBlockPixels;
  const BlockLayout& layout = work.gradient[0].layout;
  Lanes squares;
  Lanes squared_codes;
  for (int top = tile.top; top < tile.bottom; top += kBlockSide) {
    auto* drawn = reinterpret_cast<float*>(canvas.blocks[(top - tile.top) / kBlockSide]);
    const std::int64_t start = layout.index(tile.left, top);
    const std::int64_t next_row =
        top + kBlockSide < tile.bottom ? layout.row_offset(kBlockSide) : 0;
    for (int i = 0; i < kRowValues; i += kLanes) {
      __builtin_prefetch(work.target + start + i + next_row);
      const Lanes value = Lanes::load(drawn + i);
      const Lanes target = Lanes::load(work.target + start + i);
      const Lanes saved = clamp(value, 0.0F, 1.0F);
      // A value that clips to its target is either exact or a free overshoot.
      const Lanes residual = select(abs(saved - target) > 0.0F, value - target, 0.0F);
      const Lanes codes = rint(saved * work.max_code) - rint(target * work.max_code);
      squares += residual * residual;
      squared_codes += codes * codes;
      (residual + residual).store(drawn + i);
      if (work.residual == nullptr) continue;
      residual.store(work.residual + start + i);
      (residual + residual).store(work.gradient[0].values + start + i);
    }
  }
  const float sum = squares.sum();
  return {sum, sum, 4 * sum, squared_codes.sum() / (work.max_code * work.max_code)};
}

template <typename Kind>
Splat<float, Kind> splat_in(const SplatFit& fit, std::ptrdiff_t row) {
  return splat_of<Kind>(fit.parameters + row * kRowWidth<Kind>);
}

// The clip for one level of the drawn pyramid. It has no dmax box, because pyramid_level() keeps
// any splat that its box would cut at level 0.
inline Clip drawn_clip(const SplatFit& fit, const CpuWorkspace& work, int level) {
  const BlockLayout& layout = work.drawn[level].layout;
  return {layout.blocks_across * kBlockSide,
          layout.blocks_down * kBlockSide,
          INFINITY,
          INFINITY,
          fit.clip.limit,
          fit.clip.floor};
}

// Projects up to one vector of splats.
template <typename Kind>
void place_rows(const SplatFit& fit, const CpuWorkspace& work, int first, int count) {
  const Splat<Lanes, Kind> splats = splat_of<Kind>(
      load_records<kRowWidth<Kind>>(fit.parameters + first * kRowWidth<Kind>, count).data());
  const ProjectedSplat<Kind, Lanes> projected_splats = project_splat<Kind>(splats);
  const Gaussian<Lanes>& gaussians = projected_splats.gaussian;
  // Transposes the results into one record for each splat: the Gaussian, the level, and the paint.
  std::array<Lanes, 6 + Kind::kPaints> fields{
      gaussians.x,
      gaussians.y,
      gaussians.slope,
      gaussians.u_scale,
      gaussians.v_scale,
      pyramid_level<kCpuLevels, Kind>(splats, fit.clip, fit.use_pyramid, fit.samples_per_detail)};
  for (int i = 0; i < Kind::kPaints; ++i) fields[6 + i] = projected_splats.paint[i];
  float records[kLanes][fields.size()];
  store_records(fields, count, records[0]);
  for (int row = first; row < first + count; ++row) {
    const float* record = records[row - first];
    const auto level = static_cast<int>(record[5]);
    const ProjectedSplat<Kind> projected =
        level > 0 ? drawn_at_level<Kind>(splat_in<Kind>(fit, row), level)
                  : ProjectedSplat<Kind>::of(
                        {record[0], record[1], record[2], record[3], record[4]}, record + 6);
    PlacedSplat& placed = work.placed[row];
    placed.gaussian = projected.gaussian;
    std::memcpy(placed.paint, projected.paint, sizeof(projected.paint));
    placed.outline =
        Outline::of(projected.gaussian, level > 0 ? drawn_clip(fit, work, level) : fit.clip);
    work.pyramid_levels[row] = level;
    work.tile_boxes[row] = level > 0 || placed.outline.box.empty()
                               ? Box{0, 0, -1, -1}
                               : CpuTiling::tiles_of(placed.outline.box);
  }
}

// Returns a splat's moments. A narrow splat adds up the slots that its tiles filled. A wide splat,
// or one that was spawned after the render, gathers from the gradient's pyramid.
template <typename Kind>
Moments<float, Kind> moments_of(const SplatFit& fit, const CpuWorkspace& work, std::ptrdiff_t row) {
  const bool is_new = work.residual != nullptr && fit.stats[row * kStatFields + kAge] == 0;
  Moments<float, Kind> sums{};
  if (!is_new && work.pyramid_levels[row] == 0) {
    for (std::ptrdiff_t slot = work.first_slots[row]; slot < work.first_slots[row + 1]; ++slot) {
      LIMN_UNROLL
      for (int i = 0; i < Kind::kSums; ++i) sums[i] += work.slots[slot * Kind::kSums + i];
    }
    return sums;
  }
  const Splat<float, Kind> splat = splat_in<Kind>(fit, row);
  const int level = is_new ? static_cast<int>(pyramid_level<kCpuLevels, Kind>(
                                 splat, fit.clip, fit.use_pyramid, fit.samples_per_detail))
                           : work.pyramid_levels[row];
  ProjectedSplat<Kind> projected = project_splat<Kind>(splat);
  projected.gaussian = at_level(projected.gaussian, level);
  const Clip clip = at_level(fit.clip, level);
  const Outline outline = Outline::of(projected.gaussian, clip);
  sums = gather_quickly(projected, outline, clip, outline.box,
                        Surface<Kind::kChannels>::of(work.gradient[level]));
  sums[kSumWW] *= pixels_per_sample(level);
  return sums;
}

}  // namespace

using Kernels = FusedSplatSimd<kThisVectorSet>;

template <>
[[gnu::noinline]] LIMN_SIMD_ENTRY void Kernels::place(const SplatFit& fit, const CpuWorkspace& work,
                                                      int begin, int end) {
  with_kind(work.channels(), work.waves, [&]<typename Kind>(Kind) {
    for (int first = begin; first < end; first += kLanes)
      place_rows<Kind>(fit, work, first, min(end - first, kLanes));
  });
}

template <>
LIMN_SIMD_ENTRY void Kernels::draw_band(const SplatFit& fit, const CpuWorkspace& work, int level,
                                        const Box& band, const int* rows, int count) {
  with_kind(work.channels(), work.waves, [&]<typename Kind>(Kind) {
    using Picture = Surface<Kind::kChannels>;
    const Picture picture = Picture::of(work.drawn[level]);
    if (level + 1 < kCpuLevels) {
      upsample(Picture::of(work.drawn[level + 1]), band, picture);
    } else {
      fill_blocks<Kind::kChannels>(picture.block(0, band.top / kBlockSide),
                                   picture.across * band.height() / kBlockSide, fit.background);
    }
    const Clip clip = drawn_clip(fit, work, level);
    for (int i = 0; i < count; ++i) {
      const PlacedSplat& placed = work.placed[rows[i]];
      if (!placed.outline.box.within(band).empty()) paint_placed<Kind>(placed, clip, band, picture);
    }
  });
}

template <>
LIMN_SIMD_ENTRY void Kernels::render(const SplatFit& fit, const CpuWorkspace& work, const Box& tile,
                                     const TileEntry* entries, int count, ErrorSums<float>* sums) {
  WeightCache cache(work, fit.clip, tile, {entries, entries + count});
  with_channels(work.channels(), [&](auto channels) {
    using Picture = Surface<channels()>;
    using Gaussians = SplatKind<channels(), false>;
    using Waves = SplatKind<channels(), true>;
    Canvas<channels()> canvas;
    const Picture picture = Picture::of(canvas, tile);
    upsample(Picture::of(work.drawn[1]), tile, picture);
    work.waves ? cache.draw<Waves>(canvas) : cache.draw<Gaussians>(canvas);
    if (work.loss.is<L2>() && work.weights == nullptr && work.max_code > 0 &&
        tile.right < fit.clip.width && tile.bottom < fit.clip.height) {
      *sums = compare_usual_tile(work, tile, canvas);
    } else {
      work.loss.visit([&](auto formula) { *sums = compare_tile(formula, work, tile, canvas); });
    }
    work.waves ? cache.gather<Waves>(canvas) : cache.gather<Gaussians>(canvas);
    downsample(picture, tile, Picture::of(work.gradient[1]));
    for (int level = 1; level + 1 < kCpuLevels; ++level) {
      downsample(Picture::of(work.gradient[level]),
                 {tile.left >> level, tile.top >> level, tile.right >> level, tile.bottom >> level},
                 Picture::of(work.gradient[level + 1]));
    }
  });
}

template <>
LIMN_SIMD_ENTRY void Kernels::update(const SplatFit& fit, const CpuWorkspace& work, int begin,
                                     int end) {
  const AdaptiveStepParams params = AdaptiveStepParams::of(fit.step_params, *fit.sums);
  with_kind(work.channels(), work.waves, [&]<typename Kind>(Kind) {
    constexpr int kWidth = kRowWidth<Kind>;
    for (int first = begin; first < end; first += kLanes) {
      const int count = min(end - first, kLanes);
      Moments<float, Kind> moments[kLanes];
      for (int lane = 0; lane < count; ++lane)
        moments[lane] = moments_of<Kind>(fit, work, first + lane);
      float* rows = fit.parameters + first * kWidth;
      float* stats = fit.stats + first * kStatFields;
      float* means = fit.adam.means + first * kWidth;
      float* squares = fit.adam.squares + first * kWidth;
      float* ages = fit.adam.ages + first;
      SplatState<Lanes, Kind> state{
          load_records<kWidth>(rows, count), load_records<kStatFields>(stats, count),
          load_records<kWidth>(means, count), load_records<kWidth>(squares, count),
          load_records<1>(ages, count)[0]};
      state.update(load_records<Kind::kSums>(moments[0].data(), count), fit.adam.rule, params);
      store_records(state.row, count, rows);
      store_records(state.stats, count, stats);
      store_records(state.means, count, means);
      store_records(state.squares, count, squares);
      store_records<1>({state.adam_age}, count, ages);
    }
  });
  place(fit, work, begin, end);
}

}  // namespace limn
