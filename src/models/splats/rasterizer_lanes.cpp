#include "models/splats/raster_lanes.h"

namespace limn {

template <>
LIMN_LANES_ENTRY void RasterizerLanes<kThisVectorSet>::draw(const Pass& pass, const Box& tile,
                                                            const Color& background,
                                                            float* picture) {
  with_channels(pass.channels, [&](auto channels) {
    Canvas<channels()> canvas;
    draw_tile(pass.scene, pass.grid, tile, background, canvas);
    const Shape shape{pass.scene.clip.width, pass.scene.clip.height, pass.all_channels};
    const Box part = tile.within({0, 0, shape.width - 1, shape.height - 1});
    for (int y = 0; y < part.height(); ++y) {
      float* pixel = picture + shape.index(part.left, part.top + y) + pass.first_channel;
      for (int x = 0; x < part.width(); ++x, pixel += shape.channels) {
        const auto& block = canvas.blocks[y / kBlockSide][x / kBlockSide];
        for (int c = 0; c < channels(); ++c) {
          pixel[c] = block[c][y % kBlockSide * kBlockSide + x % kBlockSide];
        }
      }
    }
  });
}

template <>
LIMN_LANES_ENTRY void RasterizerLanes<kThisVectorSet>::gather(const Pass& pass, int begin, int end,
                                                              const BlockedPicture& gradient,
                                                              float* moments) {
  with_channels(pass.channels, [&](auto channels) {
    const Scene& scene = pass.scene;
    for (int place = begin; place < end; ++place) {
      const int index = pass.grid.indices[place];
      pass.store(gather_gaussian<channels()>(scene.gaussians[index], scene.color(index), scene.clip,
                                             gradient),
                 index, moments);
    }
  });
}

}  // namespace limn
