// Drawing and gathering on the GPU, in quads: four pixels side by side.
#pragma once

#include "compute/teams.cuh"
#include "models/splats/rasterizer.h"

namespace limn {

inline constexpr int kQuadPixels = 4;
inline constexpr int kQuadsAcrossTile = GpuTiling::kWidth / kQuadPixels;

template <int kChannels>
struct alignas(16) Quad {
  float values[kChannels][kQuadPixels];
};

template <int kChannels>
struct alignas(16) Sprite {
  Gaussian<float> gaussian;
  float color[kChannels];

  __device__ static Sprite of(const Gaussian<float>& gaussian, const float* color) {
    Sprite sprite{gaussian, {}};
#pragma unroll
    for (int c = 0; c < kChannels; ++c) sprite.color[c] = color[c];
    return sprite;
  }
};

// A warp paints a tile, a quad to a lane. kBoxed is false when the dmax box cannot clip.
template <int kChannels, bool kBoxed>
struct TilePainter {
  Sprite<kChannels>* staged;  // kWarpSize of them, in shared memory
  Clip clip;
  int x;
  int y;
  Quad<kChannels> quad;

  __device__ TilePainter(Sprite<kChannels>* stage, const Clip& bounds, const Box& tile,
                         const Color& background)
      : staged(stage),
        clip(bounds),
        x(tile.left + lane_index() % kQuadsAcrossTile * kQuadPixels),
        y(tile.top + lane_index() / kQuadsAcrossTile) {
#pragma unroll
    for (int c = 0; c < kChannels; ++c) {
#pragma unroll
      for (float& value : quad.values[c]) value = background[c];
    }
  }

  // Paints the sprites of the lanes that have one. The whole warp calls this.
  __device__ void paint(bool has_sprite, const Sprite<kChannels>& own) {
    const unsigned holders = __ballot_sync(kWholeWarp, has_sprite);
    if (has_sprite) staged[__popc(holders & ((1U << lane_index()) - 1))] = own;
    __syncwarp();
    const int count = __popc(holders);
#pragma unroll 4
    for (int i = 0; i < count; ++i) add(staged[i]);
    __syncwarp();
  }

 private:
  __device__ void add(const Sprite<kChannels> sprite) {
    const Gaussian<float>& gaussian = sprite.gaussian;
    const auto left = static_cast<float>(x);
    const auto row = static_cast<float>(y);
    const float u = gaussian.u(left - gaussian.x, row - gaussian.y);
    const float v = gaussian.v(row - gaussian.y);
    // Written as Outline writes them, so that both round alike.
    const auto within = [](float position, float centre, float reach) {
      return !kBoxed || (position >= centre - reach && position <= centre + reach);
    };
    const bool row_in_box = within(row, gaussian.y, clip.dmax_y);
#pragma unroll
    for (int k = 0; k < kQuadPixels; ++k) {
      const float weight = weight_at(k == 0 ? u : u + k * gaussian.u_scale, v, clip.limit,
                                     row_in_box && within(left + k, gaussian.x, clip.dmax_x));
#pragma unroll
      for (int c = 0; c < kChannels; ++c) quad.values[c][k] += weight * sprite.color[c];
    }
  }
};

// The quads under a Gaussian: the same number in each row of its box, following the ellipse's lean.
template <int kChannels>
struct Walk {
  Sprite<kChannels> sprite;
  Box box;
  float half_row;
  int quads_per_row;

  __device__ static Walk of(const Sprite<kChannels>& sprite, const Clip& clip) {
    const Outline outline = Outline::of(sprite.gaussian, clip);
    const Box& box = outline.box;
    // A row of n pixels touches at most (n + 2) / 4 + 1 quads.
    const int pixels =
        static_cast<int>(min(2 * outline.half_row, static_cast<float>(box.width()))) + 1;
    const int quads =
        min((pixels + 2) / kQuadPixels, box.right / kQuadPixels - box.left / kQuadPixels) + 1;
    return {sprite, box, outline.half_row, box.empty() ? 0 : quads};
  }

  [[nodiscard]] __device__ int items() const { return quads_per_row * box.height(); }

  // This thread's share of the sums. `load(y, quad)` gives a Quad of the picture's gradient.
  template <typename Load>
  __device__ Moments<float, kChannels> gather(Team team, float limit, Load load) const {
    const Gaussian<float>& gaussian = sprite.gaussian;
    const int last_start = box.right / kQuadPixels - quads_per_row + 1;
    Moments<float, kChannels> sums{};
    for_my_items(team, box.height(), quads_per_row, [&](int row, int column) {
      const int y = box.top + row;
      const float dy = static_cast<float>(y) - gaussian.y;
      const int start = __float2int_ru(gaussian.x + gaussian.slope * dy - half_row);
      const int quad = min(max(start, box.left) >> 2, last_start) + column;
      const Quad<kChannels> gradient = load(y, quad);
      const int x = quad * kQuadPixels;
      const float first_u = gaussian.u(static_cast<float>(x) - gaussian.x, dy);
      const float v = gaussian.v(dy);
#pragma unroll
      for (int k = 0; k < kQuadPixels; ++k) {
        const float u = k == 0 ? first_u : first_u + k * gaussian.u_scale;
        float pixel[kChannels];
#pragma unroll
        for (int c = 0; c < kChannels; ++c) pixel[c] = gradient.values[c][k];
        add_pixel<kChannels>(sums, u, v,
                             weight_at(u, v, limit, x >= box.left - k && x <= box.right - k),
                             sprite.color, pixel);
      }
    });
    return sums;
  }
};

// Enough blocks that each has at most kMaxJobs of `count` splats, and that `resident` blocks, as
// many as the GPU runs at once, all have work.
inline int blocks_for_splats(int count, int resident) {
  return max(divide_up(count, kMaxJobs), min(count, resident));
}

}  // namespace limn
