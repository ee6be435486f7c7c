// The passes over the grid that make one step of FISTA, for the CPU and the GPU.
//
// Total variation sums the length of the gradient over the grid. Along each axis, the gradient's
// square is a weighted mean of those of the forward and the backward difference. With forward ones
// alone, that is the usual form. With equal weights, it is that of Chan, Osher and Shen, "The
// Digital TV Filter and Nonlinear Denoising", 2001. An edge then costs less if it takes a voxel or
// two to rise, as the edges of a real scan do.
#pragma once

#include <cstring>

#include "core/portable.h"
#include "limn/shape.h"

namespace limn {

// The dual of total variation has a part from -1 to 1 between each value and the next along each
// axis. Ten bits for each part are enough, and let a volume of 1024^3 fit in 24 GB. The top two
// bits stay zero, so as a float the word is finite, as a checkpoint needs.
struct PackedDual {
  static constexpr int kBits = 10;
  static constexpr float kUnit = (1 << (kBits - 1)) - 1;

  LIMN_HOST_DEVICE static float part(const float* dual, int axis) {
    std::uint32_t word;
    memcpy(&word, dual, sizeof(word));
    const auto on_top = static_cast<std::int32_t>(word << (32 - kBits * (axis + 1)));
    return static_cast<float>(on_top >> (32 - kBits)) * (1 / kUnit);
  }
  // A part is rounded down after `dither` is added to it. If that varies from pass to pass, changes
  // of under half a code add up too.
  LIMN_HOST_DEVICE static void store(const float (&parts)[3], float dither, float* dual) {
    std::uint32_t word = 0;
    LIMN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      // The offset makes the number positive, so that the conversion rounds it down.
      const auto code =
          static_cast<std::uint32_t>(clamp(parts[axis], -1, 1) * kUnit + ((1 << kBits) + dither));
      word |= (code & ((1 << kBits) - 1)) << (kBits * axis);
    }
    memcpy(dual, &word, sizeof(word));
  }
};

// A value's place, and the distances in memory to its neighbours along x, y and z. A distance is 0
// past an edge, so that the difference is 0 there.
struct Stencil {
  int index;
  int back[3];
  int next[3];
  int beyond[3];  // from the next neighbour to the one after it

  // The result's `beyond` is not meant to be used.
  [[nodiscard]] LIMN_HOST_DEVICE Stencil moved_along(int axis) const {
    Stencil moved = *this;
    moved.index += next[axis];
    moved.back[axis] = next[axis];
    moved.next[axis] = beyond[axis];
    return moved;
  }
};

// The pointers are into the device's memory.
struct ProximalPass {
  Shape slice;
  int depth;
  int run;  // the values that one call takes: a row on the CPU, and one on a GPU
  float weight;
  float floor;
  float backward_share;    // of the squared gradient, from 0 to 1/2
  const float* descended;  // the grid after the gradient's step
  float* point;            // free for other use until the step's end
  float* duals;

  // Calls `body(stencil)` for the values of a run.
  template <typename Body>
  LIMN_HOST_DEVICE void in_run(std::int64_t number, Body body) const {
    const auto row_values = static_cast<int>(slice.index(0, 1));
    const auto slice_values = static_cast<int>(slice.values());
    const int first = static_cast<int>(number) * run;
    const int row = first / row_values;
    const int strides[] = {slice.channels, row_values, slice_values};
    // Along x, these count values and not pixels.
    const int units[] = {slice.channels, 1, 1};
    const int sides[] = {row_values, slice.height, depth};
    for (int i = first; i < first + run; ++i) {
      const int places[] = {i - row * row_values, row % slice.height, row / slice.height};
      Stencil at{i, {}, {}, {}};
      LIMN_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        at.back[axis] = places[axis] >= units[axis] ? strides[axis] : 0;
        at.next[axis] = places[axis] + units[axis] < sides[axis] ? strides[axis] : 0;
        at.beyond[axis] = places[axis] + 2 * units[axis] < sides[axis] ? strides[axis] : 0;
      }
      body(at);
    }
  }

  // The denoised value that the duals give. A dual's part is zero at the far edge.
  [[nodiscard]] LIMN_HOST_DEVICE float denoised(const Stencil& at) const {
    const float* own = duals + at.index;
    float divergence = 0;
    LIMN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      divergence += PackedDual::part(own, axis) -
                    (at.back[axis] > 0 ? PackedDual::part(own - at.back[axis], axis) : 0);
    }
    const float value = descended[at.index] + weight * divergence;
    return value < floor ? floor : value;
  }

  // One over the length of the gradient of `point`. It is finite even where that is flat.
  [[nodiscard]] LIMN_HOST_DEVICE float over_length(const Stencil& at) const {
    float forward = 1e-30F;
    float backward = 0;
    LIMN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const float after = point[at.index + at.next[axis]] - point[at.index];
      const float before = point[at.index] - point[at.index - at.back[axis]];
      forward += after * after;
      backward += before * before;
    }
    return 1 / sqrt((1 - backward_share) * forward + backward_share * backward);
  }
};

LIMN_HOST_DEVICE void descend_value(std::int64_t i, const float* point, float step,
                                    float* gradients) {
  gradients[i] = point[i] - step * gradients[i];
}

LIMN_HOST_DEVICE void denoise_run(std::int64_t number, ProximalPass pass) {
  pass.in_run(number, [&](const Stencil& at) { pass.point[at.index] = pass.denoised(at); });
}

// A difference counts in the gradients at both of its ends, so at the solution its dual is the
// difference over a harmonic mean of their lengths. That is the fixed point of this semi-implicit
// step (Chambolle, "An Algorithm for Total Variation Minimization and Applications", 2004). The
// duals are kept in multiples of `unit`, which is the most that one can be.
LIMN_HOST_DEVICE void raise_duals(std::int64_t number, ProximalPass pass, float step, float unit,
                                  float dither) {
  pass.in_run(number, [&](const Stencil& at) {
    const float own = (1 - pass.backward_share) * pass.over_length(at);
    float parts[3];
    LIMN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Stencil next = at.moved_along(axis);
      const float over_mean = own + pass.backward_share * pass.over_length(next);
      parts[axis] = (PackedDual::part(pass.duals + at.index, axis) +
                     step * (pass.point[next.index] - pass.point[at.index])) *
                    over_mean / (over_mean + step * unit);
    }
    PackedDual::store(parts, dither, pass.duals + at.index);
  });
}

LIMN_HOST_DEVICE void extrapolate_run(std::int64_t number, ProximalPass pass, float momentum,
                                      float* result) {
  pass.in_run(number, [&](const Stencil& at) {
    const float value = pass.denoised(at);
    pass.point[at.index] = value + momentum * (value - result[at.index]);
    result[at.index] = value;
  });
}

}  // namespace limn
