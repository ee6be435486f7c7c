// Drawing and gathering splats on the CPU.
#pragma once

#include <tuple>

#include "models/splats/rasterizer.h"
#include "models/tile_lanes.h"

namespace limn {
namespace {  // see compute/lanes.h

// From -1/2 to 1/2.
inline Lanes part_of_a_turn(Lanes angle) {
  const Lanes turns = angle * (0.5F / kPi);
  return turns - rint(turns);
}

inline Lanes quick_cos(Lanes angle) {
  const Lanes t = part_of_a_turn(angle);
  const Lanes s = t * t;
  return ((((-21.076589F * s + 58.793932F) * s - 85.272377F) * s + 64.928725F) * s - 19.738982F) *
             s +
         0.9999992F;
}

inline Lanes quick_sin(Lanes angle) {
  const Lanes t = part_of_a_turn(angle);
  const Lanes s = t * t;
  return ((((32.780989F * s - 74.477801F) * s + 81.366782F) * s - 41.331212F) * s + 6.2830558F) * t;
}

// exp2(-x) within 2e-6, for x from 0 to 8, in fewer instructions.
inline Lanes quick_falloff(Lanes x) {
  Lanes root =
      (((1.8178801e-06F * x - 1.0594903e-04F) * x + 3.7492332e-03F) * x - 8.6641051e-02F) * x +
      0.99999983F;
  root *= root;
  root *= root;
  return root * root;
}

enum class Precision { kExact, kQuick };  // the second needs a cutoff of 1/256 or more

inline LaneMask between(Lanes position, int first, int last) {
  return position >= static_cast<float>(first) && position <= static_cast<float>(last);
}

// How far an ellipse may reach to one side between two rows. Parabolas stand in for its arcs: they
// enclose 6% more, and need no root.
inline Lanes furthest(const Outline& outline, float side, Lanes top, Lanes bottom) {
  const float bend = outline.half_row / (outline.half_height * outline.half_height);
  const Lanes dy = clamp(Lanes(side * outline.slope / bend), top - outline.y, bottom - outline.y);
  return (outline.x + side * (outline.half_row + Outline::kSlack)) +
         dy * (outline.slope - side * 0.5F * bend * dy);
}

// Blocks of pixels that lie row by row, and start at some block of a picture.
template <int kChannels>
struct Surface {
  static constexpr int kBlockSize = kChannels * kBlockPixels;

  float* values;
  std::ptrdiff_t across;
  int left = 0;
  int top = 0;

  static Surface of(const BlockedPicture& picture) {
    return {picture.values, picture.layout.blocks_across};
  }
  template <int kLevel>
  static Surface of(Canvas<kChannels, kLevel>& canvas, const Box& tile) {
    return {canvas.blocks[0][0][0], canvas.kAcross, (tile.left >> kLevel) / kBlockSide,
            (tile.top >> kLevel) / kBlockSide};
  }

  [[nodiscard]] float* block(int x, int y) const {
    return values + ((y - top) * across + x - left) * kBlockSize;
  }
};

// Calls `body(values, u, v, tap)` wherever a splat reaches into `region`, which holds whole blocks.
// `values` are the surface's first channel there, and the others follow a block's pixels apart.
template <Precision kPrecision, typename Kind, typename Body>
void for_each_vector(const Sprite<Kind>& sprite, const Outline& outline, const Clip& clip,
                     const Box& region, const Surface<Kind::kChannels> surface, Body body) {
  constexpr float kSide = kBlockSide;
  const Box box = outline.box.within(region);
  if (box.empty()) return;
  const Lanes limit = clip.limit;
  const Gaussian<float>& scalar = sprite.gaussian;
  const Gaussian<Lanes> gaussian{scalar.x, scalar.y, scalar.slope, scalar.u_scale, scalar.v_scale};
  const bool is_wave = sprite.is_wave();
  const bool is_cut = outline.is_cut_within(kBlockSide, kBlockSide, clip);

  // From column `left` on, in `count` blocks.
  const auto visit_row = [&](float* values, Lanes left, Lanes y, int count) {
    const Lanes dy = y - gaussian.y;
    const Lanes v = gaussian.v(dy);
    Lanes u = gaussian.u(left - gaussian.x, dy);
    for (int i = 0; i < count; ++i, values += surface.kBlockSize) {
      const auto x = [&] { return left + kSide * static_cast<float>(i); };
      if constexpr (kPrecision == Precision::kExact) u = gaussian.u(x() - gaussian.x, dy);
      const Lanes square = u * u + v * v;
      LaneMask counts = square <= limit;
      if (is_cut) [[unlikely]]
        counts = counts && between(x(), box.left, box.right) && between(y, box.top, box.bottom);
      const Lanes envelope = select(
          counts, kPrecision == Precision::kQuick ? quick_falloff(square) : exp2(-square), 0.0F);
      body(values, u, v, Tap<Lanes>::of(sprite, u, v, envelope, clip.floor, is_wave));
      u += kSide * gaussian.u_scale;
    }
  };

  // The ends of many rows of blocks are found at once, a row to a lane.
  const int bottom = box.bottom / kBlockSide;
  for (int top = box.top / kBlockSide; top <= bottom; top += kLanes) {
    const Lanes tops = (lane_rows(0) * kSide + lane_columns(0) + static_cast<float>(top)) * kSide;
    const auto block_at = [&](Lanes x) {
      return floor(clamp(x, static_cast<float>(box.left), static_cast<float>(box.right)) *
                   (1 / kSide));
    };
    const Lanes firsts = block_at(furthest(outline, -1, tops, tops + (kSide - 1)) +
                                  0.9F);  // about the first pixel after the end
    float rows[4][kLanes];
    firsts.store(rows[0]);
    (block_at(furthest(outline, 1, tops, tops + (kSide - 1))) - firsts + 1.0F).store(rows[1]);
    (firsts * kSide).store(rows[2]);
    tops.store(rows[3]);
    for (int i = 0; i < min(bottom - top + 1, kLanes); ++i) {
      for (int part = 0; part < kBlockParts; ++part) {
        visit_row(surface.block(static_cast<int>(rows[0][i]), top + i) + part * kLanes,
                  lane_columns(part) + rows[2][i], lane_rows(part) + rows[3][i],
                  static_cast<int>(rows[1][i]));
      }
    }
  }
}

// A vector of each value. With no loop, the compiler keeps them all in registers.
template <std::size_t kCount>
std::array<Lanes, kCount> spread(const float* values) {
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array<Lanes, kCount>{Lanes(values[kIndex])...};
  }
  (std::make_index_sequence<kCount>());
}

template <int kChannels>
void fill_blocks(float* values, std::ptrdiff_t count, const Color& color) {
  for (; count > 0; --count) {
    LIMN_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      for (int i = 0; i < kBlockParts; ++i, values += kLanes) Lanes(color[c]).store(values);
    }
  }
}

template <Precision kPrecision, typename Kind>
void paint(const Sprite<Kind>& sprite, const Outline& outline, const Clip& clip, const Box& region,
           Surface<Kind::kChannels> surface) {
  const auto color = spread<Kind::kChannels>(sprite.paint);
  for_each_vector<kPrecision>(sprite, outline, clip, region, surface,
                              [&](float* values, Lanes, Lanes, const Tap<Lanes>& tap) {
                                const Lanes weight = tap.weight<Kind>();
                                LIMN_UNROLL
                                for (int c = 0; c < Kind::kChannels; ++c, values += kBlockPixels)
                                  (Lanes::load(values) + weight * color[c]).store(values);
                              });
}

template <Precision kPrecision, typename Kind>
Moments<float, Kind> gather_sprite(const Sprite<Kind>& sprite, const Outline& outline,
                                   const Clip& clip, const Box& region,
                                   Surface<Kind::kChannels> gradient) {
  constexpr float kZeros[Kind::kSums] = {};
  Moments<Lanes, Kind> sums = spread<Kind::kSums>(kZeros);
  const auto color = spread<Kind::kChannels>(sprite.paint);
  for_each_vector<kPrecision>(sprite, outline, clip, region, gradient,
                              [&](const float* values, Lanes u, Lanes v, const Tap<Lanes>& tap) {
                                Lanes pixels[Kind::kChannels];
                                LIMN_UNROLL
                                for (int c = 0; c < Kind::kChannels; ++c)
                                  pixels[c] = Lanes::load(values + c * kBlockPixels);
                                add_pixel<Kind>(sums, u, v, tap, color.data(), pixels);
                              });
  return std::apply([](auto... sum) { return Moments<float, Kind>{sum.sum()...}; }, sums);
}

}  // namespace
}  // namespace limn
