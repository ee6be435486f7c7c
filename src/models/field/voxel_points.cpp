#include "models/field/voxel_points.h"

#include "compute/for_each.h"
#include "core/voxel.h"
#include "mesh/surface.h"

namespace limn {
namespace {

// An InputMap in floats, with the rows that it writes to.
struct InputWriter {
  float origin;
  float pitches[3];
  float* inputs;

  static InputWriter of(const InputMap& map, Matrix<float> inputs) {
    const auto narrow = [](double value) { return static_cast<float>(value); };
    return {narrow(map.origin),
            {narrow(map.pitch_x), narrow(map.pitch_y), narrow(map.pitch_z)},
            inputs.values};
  }
  LIMN_HOST_DEVICE void put(std::int64_t row, int axis, float position) const {
    inputs[3 * row + axis] = multiply_add(position, pitches[axis], origin);
  }
  LIMN_HOST_DEVICE void put_center(std::int64_t row, Voxel voxel) const {
    put(row, 0, static_cast<float>(voxel.x) + 0.5F);
    put(row, 1, static_cast<float>(voxel.y) + 0.5F);
    put(row, 2, static_cast<float>(voxel.z) + 0.5F);
  }
};

LIMN_HOST_DEVICE void list_window_voxel(std::int64_t row, InputWriter writer, int first, int width,
                                        int left, int top, int slice_height) {
  const int pixel = first + static_cast<int>(row);
  const int y = top + pixel / width;
  writer.put_center(row, {left + pixel % width, y % slice_height, y / slice_height});
}

LIMN_HOST_DEVICE void list_point(std::int64_t row, InputWriter writer, const float* points) {
  for (int axis = 0; axis < 3; ++axis) writer.put(row, axis, points[3 * row + axis]);
}

LIMN_HOST_DEVICE void draw_voxel(std::int64_t row, InputWriter writer, Objective objective,
                                 Shape slice, Random random, float* targets, float* weights) {
  const std::int64_t voxel = random.fork(row).below(static_cast<int>(objective.shape.pixels()));
  writer.put_center(row, Voxel::at(voxel, slice));
  for (int c = 0; c < slice.channels; ++c)
    targets[row * slice.channels + c] = objective.target[voxel * slice.channels + c];
  if (objective.weights != nullptr) weights[row] = objective.weights[voxel];
}

LIMN_HOST_DEVICE void draw_from_pool(std::int64_t row, InputWriter writer, const float* pool,
                                     std::int64_t size, Random random, float* targets) {
  const std::int64_t sample = random.fork(row).below(static_cast<int>(size));
  for (int axis = 0; axis < 3; ++axis) writer.put(row, axis, pool[3 * sample + axis]);
  targets[row] = pool[3 * size + sample];
}

}  // namespace

Matrix<float> VoxelPoints::room_for(std::int64_t count) {
  inputs_.resize(3 * count);
  return Matrix<float>::of(inputs_.data(), count, 3);
}

Matrix<const float> VoxelPoints::in_window(const Viewport& window, std::int64_t first,
                                           std::int64_t count) {
  const Matrix<float> inputs = room_for(count);
  for_each<list_window_voxel>(device_, count, InputWriter::of(map_, inputs),
                              static_cast<int>(first), window.width, static_cast<int>(window.left),
                              static_cast<int>(window.top), slice_.height);
  return inputs;
}

Matrix<const float> VoxelPoints::at(std::span<const float> points) {
  const Matrix<float> inputs = room_for(std::ssize(points) / 3);
  for_each<list_point>(device_, inputs.rows, InputWriter::of(map_, inputs), points.data());
  return inputs;
}

VoxelPoints::Samples VoxelPoints::at_random(const Objective& objective, Random random,
                                            std::int64_t count) {
  const Matrix<float> inputs = room_for(count);
  targets_.resize(count * slice_.channels);
  weights_.resize(objective.weights != nullptr ? count : 0);
  for_each<draw_voxel>(device_, count, InputWriter::of(map_, inputs), objective, slice_, random,
                       targets_.data(), weights_.data());
  return {inputs, targets_.data(), weights_.empty() ? nullptr : weights_.data()};
}

// A distance costs several times as much as training on it does. So a round of steps draws from one
// pool, and uses each of its samples a few times. The pool depends only on the step, so a fit that
// is resumed goes on as it would have.
VoxelPoints::Samples VoxelPoints::around(const MeshSurface& surface, Progress progress,
                                         std::int64_t count) {
  constexpr std::int64_t kBatchesInPool = 8;
  constexpr std::int64_t kMaxPool = 1 << 21;
  constexpr std::int64_t kUses = 4;
  const std::int64_t size = max(min(kBatchesInPool * count, kMaxPool), count);
  const std::int64_t round = (progress.step - 1) / (kUses * size / count);
  if (const std::array<std::int64_t, 3> key{progress.seed, round, size}; key != pool_key_) {
    pool_.resize(4 * size);
    surface.draw_samples(Random(~progress.seed).fork(round), pool_.span().first(3 * size),
                         pool_.span().last(size));
    pool_key_ = key;
  }
  const Matrix<float> inputs = room_for(count);
  targets_.resize(count);
  for_each<draw_from_pool>(device_, count, InputWriter::of(map_, inputs), pool_.data(), size,
                           Random(progress.seed).fork(progress.step), targets_.data());
  return {inputs, targets_.data(), nullptr};
}

}  // namespace limn
