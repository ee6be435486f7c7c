// The part of the exact rasteriser that is common to all devices: binning, and splitting a
// picture's channels into passes.
#include "models/splats/rasterizer.h"

#include <algorithm>

#include "compute/for_each.h"

namespace limn {
namespace {

LIMN_HOST_DEVICE void find_box(std::int64_t index, Scene scene, Box* boxes) {
  boxes[index] = Outline::of(scene.gaussians[index], scene.clip).box;
}

template <typename Body>
void for_each_pass(const Scene& scene, const BoxGridView& grid, int channels, Body body) {
  for (int first = 0; first < channels; first += kMaxChannels) {
    Pass pass{scene, grid, first, min(channels - first, kMaxChannels), channels};
    if (scene.count > 0) pass.scene.paints += first;
    body(pass);
  }
}

}  // namespace

Rasterizer::Rasterizer(Device& device)
    : device_(device), boxes_(device), grid_(device), gradient_blocks_(device), moments_(device) {}

BoxGridView Rasterizer::bin(const Scene& scene) {
  boxes_.resize(scene.count);
  for_each<find_box>(device_, scene.count, scene, boxes_.data());
  return binned_ = grid_.build({scene.clip.width, scene.clip.height}, boxes_.span());
}

void Rasterizer::draw(const Scene& scene, int channels, Color background, float* picture) {
  std::vector<float> padded(background.begin(), background.end());
  padded.resize(channels);
  draw(scene, padded, picture);
}

void Rasterizer::draw(const Scene& scene, std::span<const float> background, float* picture) {
  for_each_pass(scene, bin(scene), static_cast<int>(background.size()), [&](const Pass& pass) {
    Color under{};
    std::copy_n(&background[pass.first_channel], pass.channels, under.begin());
#if LIMN_WITH_CUDA
    if (device_.is_cuda()) return draw_on_gpu(device_, pass, under, picture);
#endif
    draw_on_cpu(device_, pass, under, picture);
  });
}

const float* Rasterizer::gather(const Scene& scene, int channels, const float* gradient,
                                bool follows_draw) {
  moments_.resize(static_cast<std::size_t>(scene.count) * moment_count(channels, scene.has_waves));
  // Gathering needs the grid only for its order, in which consecutive splats read nearby pixels.
  if (!follows_draw || std::ssize(boxes_) != scene.count) bin(scene);
  for_each_pass(scene, binned_, channels, [&](const Pass& pass) {
    const Shape shape{scene.clip.width, scene.clip.height, pass.channels};
    // A CPU gathers from single blocks, so it needs no padding to whole tiles.
    const BlockLayout layout =
        device_.is_cuda() ? gpu_blocks(shape) : BlockLayout::padded(shape, 2, 2, 4, 4);
    to_blocks(device_, gradient + pass.first_channel, channels, layout, gradient_blocks_);
    const BlockedPicture blocks{gradient_blocks_.data(), layout};
#if LIMN_WITH_CUDA
    if (device_.is_cuda()) return gather_on_gpu(device_, pass, blocks, moments_.data());
#endif
    gather_on_cpu(device_, pass, blocks, moments_.data());
  });
  return moments_.data();
}

}  // namespace limn
