#include "models/field/tile_batches.h"

#include <algorithm>
#include <utility>

#include "core/random.h"

namespace limn {
namespace {

// Scores a stride for stepping through `total` tiles, modulo `total`. Lower is better.
//
// The steps visit every tile once if the two numbers are coprime, which is when Euclid's algorithm
// ends in 1. Otherwise the score is INT32_MAX. The quotients of that algorithm are the continued
// fraction of stride / total. The smaller the largest of them is, the more evenly any run of steps
// is spread over the tiles, so that quotient is the score.
int unevenness(int total, int stride) {
  int largest = 0;
  while (stride > 1) {
    largest = std::max(largest, total / stride);
    total = std::exchange(stride, total % stride);
  }
  return stride == 1 ? largest : INT32_MAX;
}

// Tries random strides until one is even enough, and returns the best. Each epoch draws a new one,
// because a fixed stride would make the same batches recur, and Adam resonates with that.
int random_even_stride(int total, Random random) {
  constexpr int kEvenEnough = 4;
  constexpr int kMaxAttempts = 256;
  int best = 1;
  int best_unevenness = INT32_MAX;
  for (int attempt = 1; attempt <= kMaxAttempts && best_unevenness > kEvenEnough; ++attempt) {
    const int stride = 1 + random.fork(attempt).below(total - 1);
    if (const int own = unevenness(total, stride); own < best_unevenness && stride > 1) {
      best = stride;
      best_unevenness = own;
    }
  }
  return best;
}

}  // namespace

PixelTiles batch_of_tiles(PixelTiles tiles, std::int64_t pixels, Progress progress,
                          bool in_epochs) {
  const int total = tiles.total();
  tiles.count =
      static_cast<int>(std::clamp<std::int64_t>(pixels >> tiles.log2_tile_pixels(), 1, total));
  if (tiles.count == total) return tiles;
  const int epoch_steps = in_epochs ? total / tiles.count : 1;
  const Random random =
      Random(progress.seed).fork(static_cast<std::uint32_t>(progress.step / epoch_steps));
  tiles.first =
      static_cast<int>((random.below(total) + progress.step % epoch_steps * tiles.count) % total);
  tiles.stride = random_even_stride(total, random);
  return tiles;
}

}  // namespace limn
