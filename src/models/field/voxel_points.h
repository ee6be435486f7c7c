// Lists a volume's voxels as a field's inputs.
#pragma once

#include <array>

#include "compute/matrix.h"
#include "core/random.h"
#include "models/field/field_model.h"

namespace limn {

// Each result lies in the device's memory, and lasts until the next call.
class VoxelPoints {
 public:
  // A whole volume goes through the field in parts of this many voxels.
  static constexpr std::int64_t kMaxPart = 1 << 21;

  struct Samples {
    Matrix<const float> inputs;
    const float* targets;
    const float* weights;  // null if the objective has none
  };

  VoxelPoints(Device& device, const Domain& volume, InputMap map)
      : device_(device),
        slice_(volume.slice()),
        map_(map),
        inputs_(device),
        targets_(device),
        weights_(device),
        pool_(device) {}

  // The centres of `count` pixels, from number `first` on, of a window on the stacked slices. The
  // window's zoom must be 1, and its corner whole.
  Matrix<const float> in_window(const Viewport& window, std::int64_t first, std::int64_t count);
  // Positions as Model::evaluate() takes them.
  Matrix<const float> at(std::span<const float> points);
  // The centres and the targets of `count` voxels that are drawn at random.
  Samples at_random(const Objective& objective, Random random, std::int64_t count);
  // A step's points on and around a surface, with their distances. The surface must always be the
  // same.
  Samples around(const MeshSurface& surface, Progress progress, std::int64_t count);

 private:
  Matrix<float> room_for(std::int64_t count);

  Device& device_;
  Shape slice_;
  InputMap map_;
  Buffer<float> inputs_;
  Buffer<float> targets_;
  Buffer<float> weights_;
  Buffer<float> pool_;  // the points that around() chooses from, and then their distances
  std::array<std::int64_t, 3> pool_key_{};  // the seed, the round and the size that gave those
};

}  // namespace limn
