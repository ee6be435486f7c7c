// What the fused kernel and its launcher agree on: a block's size, a slab's layout, and the
// arguments.
#pragma once

#include "models/field/encodings/grid_rows.cuh"
#include "models/field/networks/weight_gradients.cuh"

namespace limn {

// A full block covers one tile of pixels, with a warp for each row.
inline constexpr int kMaxFusedWarps = 1 << PixelTiles::kLog2GpuHeight;
inline constexpr int kMaxFusedThreads = kMaxFusedWarps * kWarpSize;

// The layout of a Slab, as the first column of each thing in it. The features start at column 0.
struct SlabPlan {
  int hidden;            // each hidden layer's activations, and later their gradients
  int slopes;            // the activations' derivatives; ReLU needs none, as its values give them
  int output_gradients;  // the gradients of the outputs before their activation
  int raw_outputs;       // room for eight of those outputs at a time, in float32
  int columns;           // the slab's whole width

  static SlabPlan of(const NetworkShape& shape, bool trains) {
    const bool is_relu = shape.activation == Activation::kRelu;
    const int all_hidden = shape.hidden_layers * shape.width;
    SlabPlan plan{};
    if (trains) {
      plan.hidden = shape.inputs;
      plan.slopes = plan.hidden + all_hidden;
      plan.output_gradients = plan.slopes + (is_relu ? 0 : all_hidden);
      plan.raw_outputs = plan.output_gradients + shape.padded_outputs();
    }
    // Inference has finished with the features before it needs room for anything else, so
    // everything starts at column 0.
    plan.columns = trains ? plan.raw_outputs + 16 : max(shape.inputs, is_relu ? 0 : shape.width);
    return plan;
  }

  // For training that spills. The outputs take the place of the features.
  static SlabPlan of_spilling(const NetworkShape& shape) {
    return {0, 0, 0, shape.padded_outputs(), max(shape.inputs, shape.padded_outputs() + 16)};
  }

  [[nodiscard]] LIMN_HOST_DEVICE int bytes() const { return columns * Slab::kColumnBytes; }
};

// The kernel's arguments.
struct FusedWork {
  NetworkShape shape;
  SlabPlan plan;
  NetworkPass pass;
  FusedGrid grid;
  const uint4* forward_weights;   // each matrix as a PackedMatrix
  const uint4* backward_weights;  // each matrix's transpose, likewise
  // A float16 copy of the grid's table. It is null unless the samples are pixels and the copy pays.
  const __half* half_table;
  // The number of floats between one block's gradients and error sums and the next block's. It is 0
  // if all blocks add to the same ones.
  int block_stride = 0;
  // A batch may take several launches, each of which starts again in those and in `spilled`.
  int first_block = 0;
  SpilledSlabs spilled = {};
};

}  // namespace limn
