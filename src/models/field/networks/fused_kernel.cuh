// The fully fused network: the encoding, the MLP, the loss and the backward pass in one kernel.
//
// The idea is that of Müller, Rousselle, Novák and Keller, "Real-time Neural Radiance Caching for
// Path Tracing", 2021. A narrow MLP is limited by memory traffic, so its activations should never
// leave the chip. This kernel also keeps the features and the backward pass there.
//
// A warp carries 32 samples through the layers in registers, on tensor cores. In training it also
// leaves each layer's activations in its slab of shared memory. In the backward pass, the block's
// warps divide each weight matrix among them. Each sums the gradient of its part over all the
// slabs, and adds that to global memory. Of the network's shape, only the width is a template
// parameter.
//
// A large network instead spills its slabs to global memory, and a second kernel sums its weights'
// gradients.
#pragma once

#include "core/interpolation.h"
#include "models/field/encodings/grid_rows.cuh"
#include "models/field/networks/fused_work.cuh"
#include "models/field/networks/weight_gradients.cuh"

namespace limn {

// One thread's view of its block's work, for a network that is kTiles tiles wide. A thread is
// responsible for one sample in the encoding and the loss, and its warp does the products together.
template <int kTiles, bool kTrains, bool kSpills>
class FusedBlock {
 public:
  __device__ FusedBlock(const FusedWork& work, char* shared)
      : work_(work), shape_(work.shape), plan_(work.plan), pass_(work.pass), shared_(shared) {}

  __device__ void run() {
    encode();
    wait_for_previous_kernel();  // That kernel packs the weights.
    Hidden values = Hidden::product(slab(), shape_.inputs / kTile, forward_matrix(0));
    if constexpr (kSpills) spill(0, shape_.inputs);
    for (int layer = 0;;) {
      activate(values, layer);
      if (++layer == shape_.hidden_layers) break;
      values = values.template times<kTiles>({forward_matrix(layer), kTiles});
    }
    const float loss_scale = kTrains && pass_.loss_scale != nullptr ? *pass_.loss_scale : 1;
    finish_outputs(values, loss_scale);
    if constexpr (kSpills) {
      backward_spilling(pass_.gradient_factor / loss_scale);
    } else if constexpr (kTrains) {
      backward(pass_.gradient_factor / loss_scale);
    }
  }

 private:
  using Hidden = Layer<kTiles>;
  static constexpr int kWidth = kTiles * kTile;
  static constexpr int kUpToTwoTiles = kTiles > 1 ? 2 : 1;  // two tiles, if the width has that many

  __device__ static int warps() { return blockDim.x / kWarpSize; }
  [[nodiscard]] __device__ int block() const { return work_.first_block + blockIdx.x; }
  [[nodiscard]] __device__ std::int64_t sample() const {
    return std::int64_t{block()} * blockDim.x + threadIdx.x;
  }

  [[nodiscard]] __device__ bool under_pixels() const {
    return pass_.source == NetworkPass::Source::kGridUnderPixels;
  }
  [[nodiscard]] __device__ Slab slab_of(int warp) const { return {shared_ + warp * plan_.bytes()}; }
  [[nodiscard]] __device__ Slab slab(int column = 0) const {
    return slab_of(warp_).from_column(column);
  }
  [[nodiscard]] __device__ int hidden_column(int layer) const {
    return kTrains ? plan_.hidden + layer * kWidth : 0;
  }
  [[nodiscard]] __device__ Slab spilled(int column) const {
    return work_.spilled.at(blockIdx.x * warps() + warp_, column);
  }
  // Copies the first columns of the slab to the spilled one, from its column `to` on.
  __device__ void spill(int to, int columns) const {
    for (int first = 0; first < columns; first += 8)
      spilled(to).template at<uint4>(lane_index(), first) =
          slab().template at<uint4>(lane_index(), first);
    __syncwarp();
  }
  // A uint4 holds eight float16 weights.
  [[nodiscard]] __device__ const uint4* forward_matrix(int layer) const {
    return work_.forward_weights + shape_.first_weight(layer) / 8;
  }
  [[nodiscard]] __device__ const uint4* backward_matrix(int layer) const {
    return work_.backward_weights + shape_.first_weight(layer) / 8;
  }

  // This thread's row of the inputs. Threads past the end of the batch repeat the last sample.
  [[nodiscard]] __device__ Matrix<const float> own_inputs() const {
    return pass_.inputs.some_rows(min(sample(), pass_.samples - 1), 1);
  }
  // The word of shared memory that holds one pair of features, or of their gradients, for the
  // sample of this warp and lane.
  [[nodiscard]] __device__ std::uint32_t& pair_of(int warp, int lane, int pair) const {
    return slab_of(warp).template at<std::uint32_t>(lane, 2 * pair);
  }

  // Calls `body(point)` with this lane's GridPoint.
  template <typename Body>
  __device__ void with_point(Body body) const {
    const auto input = [&](int axis) {
      if (!under_pixels()) return own_inputs()(0, axis);
      return axis == 0 ? pass_.pixels.x.input(corner_.left + lane_index())
                       : pass_.pixels.y.input(corner_.top + warp_);
    };
    work_.grid.view.dims == 2 ? body(GridPoint<2>(work_.grid, input))
                              : body(GridPoint<3>(work_.grid, input));
  }

  // Finds this thread's row in the head's arrays, and writes its sample's features to the slab.
  __device__ void encode() {
    if (under_pixels()) {
      // The block's warps are the rows of a tile of pixels, or of a part of one.
      const int first_row = block() * warps();
      corner_ = pass_.pixels.corner(first_row / kMaxFusedWarps);
      corner_.top += first_row % kMaxFusedWarps;
      row_ = pass_.pixels.place(corner_.left + lane_index(), corner_.top + warp_);
    } else if (sample() < pass_.samples) {
      row_ = pass_.row_of(sample());
    }
    if (kTrains && row_ >= 0 && pass_.head.targets != nullptr)
      prefetch(pass_.head.targets, row_ * shape_.outputs);
    if (work_.half_table != nullptr) return encode_rows();
    pass_.grid != nullptr ? with_point([&](const auto& point) { encode_grid(point); })
                          : encode_samples();
    __syncwarp();
  }

  // Encodes a tile of pixels from the float16 table. The warps take the pairs of features in turn,
  // and each writes its pair for every row, into the other warps' slabs too.
  __device__ void encode_rows() const {
    const FusedGrid& grid = work_.grid;
    for (int pair = grid.pairs(); 2 * pair < shape_.inputs; ++pair)
      pair_of(warp_, lane_index(), pair) = 0;
    wait_for_previous_kernel();
    for (int pair = warp_; pair < grid.pairs(); pair += warps()) {
      GridRows(grid, pass_.pixels, corner_, warps(), pair)
          .gather(work_.half_table, [&](int row, __half2 features) {
            pair_of(row, lane_index(), pair) = as_word(features);
          });
    }
    __syncthreads();
  }

  // Looks up this lane's point in the float32 table, with 16 corners' loads in flight at a time.
  template <typename Point>
  __device__ void encode_grid(const Point& point) const {
    constexpr int kPairs = 16 / Point::kCorners;
    struct alignas(kPairs * sizeof(std::uint32_t)) Words {
      std::uint32_t of_pair[kPairs];
    };
    for (int first = 0; 2 * first < shape_.inputs; first += kPairs) {
      float2 features[kPairs] = {};
      if (first < work_.grid.pairs()) point.gather(first, features);
      Words words;
#pragma unroll
      for (int k = 0; k < kPairs; ++k) words.of_pair[k] = to_word(features[k].x, features[k].y);
      slab().template at<Words>(lane_index(), 2 * first) = words;
    }
  }

  // Copies features that have been computed already, or computes an encoding without parameters.
  __device__ void encode_samples() const {
    const Matrix<const float> inputs = own_inputs();
    const auto fill_columns = [&](auto value) {
#pragma unroll 2
      for (int first = 0; first < shape_.inputs; first += 8) {
        const auto word = [&](int k) { return to_word(value(first + k), value(first + k + 1)); };
        slab().template at<uint4>(lane_index(), first) = {word(0), word(2), word(4), word(6)};
      }
    };
    if (pass_.source == NetworkPass::Source::kFeatures) {
      fill_columns([&](int column) { return inputs(0, column); });
    } else if (pass_.source == NetworkPass::Source::kHalfFeatures) {
#pragma unroll 4
      for (int first = 0; 2 * first < shape_.inputs; first += 4) {
        const auto word = [&](int pair) {
          return pair < pass_.halves.pairs ? pass_.halves.at(min(sample(), pass_.samples - 1), pair)
                                           : 0;
        };
        slab().template at<uint4>(lane_index(), 2 * first) = {word(first), word(first + 1),
                                                              word(first + 2), word(first + 3)};
      }
    } else {
      const PlainFormula& plain = pass_.plain;
      const auto cell = [&](int column) -> __half& {
        return slab().template at<__half>(lane_index(), column);
      };
      fill_columns([](int /*column*/) { return 0.0F; });
      // The barrier also keeps the compiler from moving the narrower accesses ahead of the zeros.
      __syncwarp();
      for (int column = inputs.columns * plain.width; column < shape_.inputs; ++column)
        cell(column) = 1.0F;
      for (int input = 0; input < inputs.columns; ++input) {
        plain.encode(inputs(0, input), [&](int feature, float value, float /*slope*/) {
          __half& sum = cell(input * plain.width + feature);
          sum = __half2float(sum) + value;
        });
      }
    }
  }

  // Applies the activation in place. In training it also leaves what the backward pass needs in the
  // slab.
  __device__ void activate(Hidden& values, int layer) const {
    const Slab own =
        kSpills ? spilled(work_.spilled.input_column(layer + 1)) : slab(hidden_column(layer));
    if (kSpills || shape_.activation == Activation::kRelu) {
      values.for_each([](Fragment& tile, int, int) {
#pragma unroll
        for (std::uint32_t& word : tile.words) word = rectified(word);
      });
      if constexpr (kTrains) values.store(own);
      return;
    }
    // Other activations go through shared memory. A loop over registers would have to be unrolled,
    // with a copy of every activation's code for each word.
    __syncwarp();
    values.store(own);
    auto* words = reinterpret_cast<std::uint32_t*>(own.start);
    auto* slopes = reinterpret_cast<std::uint32_t*>(slab(plan_.slopes + layer * kWidth).start);
#pragma unroll 1
    for (int i = lane_index(); i < kWidth * kWarpSize / 2; i += kWarpSize) {
      const float2 pair = to_floats(words[i]);
      const Activated<float> first = limn::activate(shape_.activation, pair.x);
      const Activated<float> second = limn::activate(shape_.activation, pair.y);
      words[i] = to_word(first.value, second.value);
      if constexpr (kTrains) slopes[i] = to_word(first.slope, second.slope);
    }
    __syncwarp();
    values.for_each([&](Fragment& tile, int s, int c) { tile = own.load(s, c); });
  }

  // Gives 1 for each value that is above zero, and otherwise 0. This is ReLU's derivative.
  __device__ static __half2 is_positive(std::uint32_t word) {
    return __hgt2(as_half2(word), as_half2(0));
  }
  __device__ static std::uint32_t rectified(std::uint32_t word) {
#if __CUDA_ARCH__ >= 800
    return as_word(__hmax2(as_half2(word), as_half2(0)));
#else
    return as_word(__hmul2(as_half2(word), is_positive(word)));
#endif
  }

  // Runs the last layer, with float32 sums, for eight outputs at a time. They pass through shared
  // memory so that each lane can apply the head to its own sample. In training, their gradients are
  // multiplied by the loss scale and left in the slab.
  __device__ void finish_outputs(const Hidden& values, float loss_scale) const {
    auto* raw_outputs = reinterpret_cast<float*>(slab(plan_.raw_outputs).start);
    // The XOR is a swizzle, which spreads a fragment's four pairs of columns over different banks.
    const auto raw = [&](int sample, int output) -> float& {
      return raw_outputs[output % 8 * kWarpSize + (sample ^ output % 8 / 2 * 8)];
    };
    const Slab gradients = slab(plan_.output_gradients);
    if constexpr (kTrains) {
      for (int first = 0; first < shape_.padded_outputs(); first += 8) {
        gradients.at<uint4>(lane_index(), first) = {};
      }
    }
    const PackedMatrix matrix{forward_matrix(shape_.hidden_layers),
                              shape_.padded_outputs() / kTile};
    ErrorSums<float> errors;
    float luminance = 0;
    for (int first = 0; first < shape_.outputs; first += 8) {
      float sums[kWarpTiles][4] = {};
#pragma unroll
      for (int k = 0; k < kTiles; ++k) {
        const RightFragment weights = matrix.load(first / kTile, k);
        const bool is_top = first % kTile == 0;
#pragma unroll
        for (int s = 0; s < kWarpTiles; ++s) {
          multiply_add(sums[s], values.tiles[s][k], is_top ? weights.top : weights.bottom);
        }
      }
      __syncwarp();
#pragma unroll
      for (int i = 0; i < kWarpTiles * 4; ++i) {
        raw(i / 4 * kTile + Fragment::row(i / 2 % 2), Fragment::column(0) + i % 2) =
            sums[i / 4][i % 4];
      }
      __syncwarp();
      if (row_ < 0) continue;
      pass_.head.template finish<kTrains>(
          shape_.output_activation, shape_.outputs, row_, first, min(first + 8, shape_.outputs),
          [&](int output) { return raw(lane_index(), output); },
          [&](int output, float gradient) {
            gradients.at<__half>(lane_index(), output) = gradient * loss_scale;
          },
          luminance, errors);
    }
    if (kTrains && pass_.head.sums != nullptr)
      add_block_sums<kMaxFusedThreads>(errors, of_block(pass_.head.sums));
  }

  // This block's copy of an array of sums; see FusedWork::block_stride.
  template <typename T>
  __device__ T* of_block(T* first) const {
    return reinterpret_cast<T*>(reinterpret_cast<float*>(first) +
                                std::int64_t{blockIdx.x} * work_.block_stride);
  }

  // Backpropagates from the outputs' gradients in the slab. `factor` removes the loss scale, and is
  // applied in float32 as each gradient is added to global memory.
  __device__ void backward(float factor) const {
    int layer = shape_.hidden_layers;
    __syncthreads();
    add_weight_gradients<1, kUpToTwoTiles>(layer, plan_.output_gradients, hidden_column(layer - 1),
                                           factor);
    Hidden gradients = Hidden::product(slab(plan_.output_gradients),
                                       shape_.padded_outputs() / kTile, backward_matrix(layer));
    // A layer's gradients overwrite its activations in the slab. The first barrier waits until
    // every warp has used those for the next layer's weights, and the second until all have been
    // replaced.
    while (true) {
      apply_slopes(gradients, --layer);
      __syncthreads();
      gradients.store(slab(hidden_column(layer)));
      __syncthreads();
      if (layer == 0) break;
      add_weight_gradients<kUpToTwoTiles, kTiles == 8 ? 2 : 1>(layer, hidden_column(layer),
                                                               hidden_column(layer - 1), factor);
      gradients = gradients.template times<kTiles>({backward_matrix(layer), kTiles});
    }
    add_weight_gradients<kTiles == 8 ? 2 : 1, 1>(0, hidden_column(0), 0, factor);
    pass_to_encoding(gradients, factor);
  }

  // The same for a network of ReLU that spills, which leaves its weights' gradients for later.
  __device__ void backward_spilling(float factor) const {
    int layer = shape_.hidden_layers;
    __syncwarp();
    spill(work_.spilled.gradient_column(layer), shape_.padded_outputs());
    Hidden gradients =
        Hidden::product(slab(), shape_.padded_outputs() / kTile, backward_matrix(layer));
    while (true) {
      const Slab kept = spilled(work_.spilled.input_column(layer--));
      gradients.for_each([&](Fragment& tile, int s, int c) {
#pragma unroll
        for (int i = 0; i < 4; ++i)
          tile.words[i] =
              as_word(__hmul2(as_half2(tile.words[i]), is_positive(kept.word(s, c, i))));
      });
      gradients.store(spilled(work_.spilled.gradient_column(layer)));
      if (layer == 0) break;
      gradients = gradients.template times<kTiles>({backward_matrix(layer), kTiles});
    }
    pass_to_encoding(gradients, factor);
  }

  // Multiplies a layer's gradients by its activation's derivatives.
  __device__ void apply_slopes(Hidden& gradients, int layer) const {
    const bool is_relu = shape_.activation == Activation::kRelu;
    const Slab kept = slab(is_relu ? hidden_column(layer) : plan_.slopes + layer * kWidth);
    gradients.for_each([&](Fragment& tile, int s, int c) {
      const Fragment own = kept.load(s, c);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const __half2 slope = is_relu ? is_positive(own.words[i]) : as_half2(own.words[i]);
        tile.words[i] = as_word(__hmul2(as_half2(tile.words[i]), slope));
      }
    });
  }

  // Adds the gradient of one weight matrix, which is gradients^T * inputs over all the block's
  // samples. Both factors are in the slabs, from the given columns on. A warp takes kDown by
  // kAcross tiles of the matrix at a time.
  template <int kDown, int kAcross>
  __device__ void add_weight_gradients(int layer, int gradient_column, int input_column,
                                       float factor) const {
    const auto [rows, columns] = shape_.matrix(layer);
    const int parts_down = rows / (kDown * kTile);
    for (int part = warp_; part < parts_down * (columns / (kAcross * kTile)); part += warps()) {
      const int top = part % parts_down * kDown * kTile;
      const int left = part / parts_down * kAcross * kTile;
      float sums[kDown][2 * kAcross][4] = {};
#pragma unroll 2
      for (int warp = 0; warp < warps(); ++warp) {
        add_outer_products(sums, slab_of(warp).from_column(gradient_column + top),
                           slab_of(warp).from_column(input_column + left));
      }
      const int used_rows = layer == shape_.hidden_layers ? shape_.outputs : rows;
      float* matrix = of_block(pass_.weight_gradients) + shape_.first_weight(layer);
      add_to_matrix<false>(sums, factor, {top, left, used_rows, columns}, matrix);
    }
  }

  // Backpropagates through the first matrix to the features. It then adds their gradients to the
  // grid's table, or writes them out for an encoding that runs outside this kernel.
  __device__ void pass_to_encoding(const Hidden& gradients, float factor) const {
    if (pass_.grid == nullptr && pass_.halves.pairs == 0 && pass_.feature_gradients.is_absent())
      return;
    const PackedMatrix matrix{backward_matrix(0), shape_.inputs / kTile};
    // Zero times an infinity or a NaN is NaN, so this sum stays zero only while every gradient is
    // finite. An overflow is reported in the first weight's gradient, as Network::run() promises.
    __half2 overflow = as_half2(0);
    __syncthreads();
    for (int tile = 0; tile < matrix.out_tiles; ++tile) {
      Layer<1> features = gradients.template times<1>(matrix, tile);
      features.store(slab(tile * kTile));
      features.for_each([&](const Fragment& own, int, int) {
#pragma unroll
        for (const std::uint32_t word : own.words)
          overflow = __hfma2(as_half2(word), as_half2(0), overflow);
      });
    }
    if ((as_word(overflow) & 0x7fff7fff) != 0) atomicAdd(pass_.weight_gradients, INFINITY);
    __syncthreads();

    if (under_pixels()) {
      for (int pair = warp_; pair < work_.grid.pairs(); pair += warps()) {
        GridRows(work_.grid, pass_.pixels, corner_, warps(), pair)
            .scatter(work_.grid.gradients, factor,
                     [&](int row, int column) { return to_floats(pair_of(row, column, pair)); });
      }
    } else if (pass_.grid != nullptr && pass_.halves.pairs == 0) {
      with_point([&](const auto& point) {
        point.scatter(
            [&](int lane, int pair) { return factor * to_floats(pair_of(warp_, lane, pair)); });
      });
    } else if (sample() < pass_.samples) {
      for (int first = 0; first < shape_.inputs; first += 8) {
        const Fragment eight = slab().template at<Fragment>(lane_index(), first);
#pragma unroll
        for (int k = 0; k < 8; k += 2) {
          if ((first + k) / 2 < pass_.halves.pairs)
            pass_.halves.at(sample(), (first + k) / 2) = eight.words[k / 2];
          if (pass_.feature_gradients.is_absent()) continue;
          const float2 pair = factor * to_floats(eight.words[k / 2]);
          pass_.feature_gradients(sample(), first + k) = pair.x;
          pass_.feature_gradients(sample(), first + k + 1) = pair.y;
        }
      }
    }
  }

  const FusedWork& work_;
  const NetworkShape& shape_;
  const SlabPlan& plan_;
  const NetworkPass& pass_;
  char* shared_;
  // The shuffle shows the compiler that this is the same in all lanes, and so that loops over it do
  // not diverge.
  const int warp_ = __shfl_sync(kWholeWarp, warp_index(), 0);
  PixelTiles::Corner corner_{};  // the block's top left pixel, if its samples are pixels
  std::int64_t row_ = -1;        // this thread's row in the head's arrays, or -1 for none
};

// The launch bounds ask for as many blocks on a multiprocessor as still leave each thread enough
// registers for its layers.
template <int kTiles, bool kTrains, bool kSpills = false>
__global__ void __launch_bounds__(kMaxFusedThreads, kTiles == 8   ? 1
                                                    : kTiles == 4 ? (kTrains ? 2 : 3)
                                                                  : 4)
    run_fused_network(const __grid_constant__ FusedWork work) {
  extern __shared__ __align__(128) char shared[];
  FusedBlock<kTiles, kTrains, kSpills>(work, shared).run();
}

}  // namespace limn
