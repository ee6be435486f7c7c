// Drawing and gathering Gaussians on the CPU.
#pragma once

#include "models/splats/rasterizer.h"
#include "models/tile_lanes.h"

namespace limn {
namespace {  // see compute/lanes.h

inline LaneMask between(Lanes position, int first, int last) {
  return position >= static_cast<float>(first) && position <= static_cast<float>(last);
}

// Calls `body(block_x, block_y, part, u, v, weight)` wherever a Gaussian reaches into `region`.
template <typename Body>
void for_each_vector(const Gaussian<float>& scalar, const Clip& clip, const Box& region,
                     Body body) {
  const Outline outline = Outline::of(scalar, clip);
  const Box box = outline.box.within(region);
  if (box.empty()) return;
  const Gaussian<Lanes> gaussian{scalar.x, scalar.y, scalar.slope, scalar.u_scale, scalar.v_scale};
  for (int block_y = box.top / kBlockSide; block_y <= box.bottom / kBlockSide; ++block_y) {
    const int top = block_y * kBlockSide;
    const Box span = outline.narrow({box.left, top, box.right, top + kBlockSide - 1});
    if (span.empty()) continue;
    Lanes dy[kBlockParts];
    Lanes limit[kBlockParts];
    LIMN_UNROLL
    for (int part = 0; part < kBlockParts; ++part) {
      const Lanes y = lane_rows(part) + static_cast<float>(top);
      dy[part] = y - gaussian.y;
      limit[part] = select(between(y, box.top, box.bottom), Lanes(clip.limit), -1.0F);
    }
    for (int block_x = span.left / kBlockSide; block_x <= span.right / kBlockSide; ++block_x) {
      LIMN_UNROLL
      for (int part = 0; part < kBlockParts; ++part) {
        const Lanes x = lane_columns(part) + static_cast<float>(block_x * kBlockSide);
        const Lanes u = gaussian.u(x - gaussian.x, dy[part]);
        const Lanes v = gaussian.v(dy[part]);
        body(block_x, block_y, part, u, v,
             weight_at(u, v, limit[part], between(x, box.left, box.right)));
      }
    }
  }
}

template <int kChannels>
void draw_tile(const Scene& scene, const BoxGridView& grid, const Box& tile,
               const Color& background, Canvas<kChannels>& canvas) {
  for (auto& row : canvas.blocks) {
    for (auto& block : row) {
      for (int c = 0; c < kChannels; ++c) {
        for (int i = 0; i < kBlockPixels; i += kLanes) Lanes(background[c]).store(block[c] + i);
      }
    }
  }
  const int first_x = tile.left / kBlockSide;
  const int first_y = tile.top / kBlockSide;
  grid.for_each_box(tile, [&](int index) {
    Lanes color[kChannels];
    LIMN_UNROLL
    for (int c = 0; c < kChannels; ++c) color[c] = scene.color(index)[c];
    for_each_vector(scene.gaussians[index], scene.clip, tile,
                    [&](int block_x, int block_y, int part, Lanes, Lanes, Lanes weight) {
                      LIMN_UNROLL
                      for (int c = 0; c < kChannels; ++c) {
                        float* at =
                            canvas.blocks[block_y - first_y][block_x - first_x][c] + part * kLanes;
                        (Lanes::load(at) + weight * color[c]).store(at);
                      }
                    });
  });
}

template <int kChannels>
Moments<float, kChannels> gather_gaussian(const Gaussian<float>& gaussian, const float* color,
                                          const Clip& clip, const BlockedPicture& gradient) {
  Moments<Lanes, kChannels> sums;
  const std::ptrdiff_t blocks_across = gradient.layout.blocks_across;
  for_each_vector(gaussian, clip, {0, 0, clip.width - 1, clip.height - 1},
                  [&](int block_x, int block_y, int part, Lanes u, Lanes v, Lanes weight) {
                    const float* block = gradient.values + (block_y * blocks_across + block_x) *
                                                               (kChannels * kBlockPixels);
                    Lanes values[kChannels];
                    LIMN_UNROLL
                    for (int c = 0; c < kChannels; ++c) {
                      values[c] = Lanes::load(block + c * kBlockPixels + part * kLanes);
                    }
                    add_pixel<kChannels>(sums, u, v, weight, color, values);
                  });
  Moments<float, kChannels> totals;
  LIMN_UNROLL
  for (int i = 0; i < kSumColor + kChannels; ++i) totals[i] = sums[i].sum();
  return totals;
}

}  // namespace
}  // namespace limn
