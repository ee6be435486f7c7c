// The host's side of the fully fused network. Each pass launches two kernels: one that converts the
// weights to float16 fragments, and then the one in fused_kernel.cuh.
#include <bit>

#include "compute/fixed_order.cuh"
#include "compute/multiply.h"
#include "models/field/networks/fused_kernel.cuh"
#include "models/tunable.h"

namespace limn {
namespace {

constexpr int kPackThreads = 256;

// Shared memory that the slabs cannot use: the kernel's own few bytes, and what the driver keeps.
constexpr int kReservedBytes = 1024;

constexpr int kTableWordsPerThread = 4;

// Rounds two weights to float16, and writes them as word `place` of `packed`. That array holds
// every matrix as a PackedMatrix, and then every matrix's transpose for the backward pass.
__device__ void pack_weights(int place, const NetworkShape& shape, const float* weights,
                             std::uint32_t* packed) {
  const int words = shape.weights() / 2;
  const int first = 2 * (place % words);
  const int past_first = first - shape.first_weight(1);
  const int layer =
      past_first < 0 ? 0 : min(1 + past_first / (shape.width * shape.width), shape.hidden_layers);
  const auto [rows, columns] = shape.matrix(layer);
  auto matrix = Matrix<const float>::of(weights + shape.first_weight(layer), rows, columns);
  if (place >= words) matrix = matrix.transposed();

  const int index = (first - shape.first_weight(layer)) / 2;
  const int word = RightFragment::word_of_fragment(index % 4);
  const int lane = index / 4 % kWarpSize;
  const int tile = index / (4 * kWarpSize);
  const int out_tiles = static_cast<int>(matrix.rows) / kTile;
  const int row = tile % out_tiles * kTile + Fragment::row(word, lane);
  const int column = tile / out_tiles * kTile + Fragment::column(word, lane);
  packed[place] = to_word(matrix(row, column), matrix(row, column + 1));
}

// The work of round_to_float16(): `words` words of weights, and `table_words` of a grid's table.
struct Packing {
  NetworkShape shape;
  const float* weights;
  std::uint32_t* packed;
  int words;
  const float2* table;
  std::uint32_t* half_table;
  int table_words;

  [[nodiscard]] LIMN_HOST_DEVICE int table_threads() const {
    return divide_up(table_words, kTableWordsPerThread);
  }
};

// The first threads pack the weights, and the rest copy the table.
__global__ void __launch_bounds__(kPackThreads) round_to_float16(Packing work) {
  // The fused kernel may read a grid's float32 table before it waits for this one. So it must not
  // start until the kernel ahead, which may be writing that table, has finished.
  wait_for_previous_kernel();
  let_next_kernel_start();
  const int thread = blockIdx.x * kPackThreads + threadIdx.x;
  if (thread < work.words) return pack_weights(thread, work.shape, work.weights, work.packed);
  const int first = thread - work.words;
  if (first >= work.table_threads()) return;
  const auto place = [&](int k) { return first + k * work.table_threads(); };
  float2 pairs[kTableWordsPerThread];
#pragma unroll
  for (int k = 0; k < kTableWordsPerThread; ++k)
    pairs[k] = work.table[min(place(k), work.table_words - 1)];
#pragma unroll
  for (int k = 0; k < kTableWordsPerThread; ++k) {
    if (place(k) < work.table_words) work.half_table[place(k)] = to_word(pairs[k].x, pairs[k].y);
  }
}

// Rows of pixels read a grid twice as fast in float16. That pays for making a copy of the table,
// unless the table dwarfs the batch.
bool wants_half_table(const NetworkPass& pass) {
  constexpr int kMaxParametersPerSample = 8;
  return pass.source == NetworkPass::Source::kGridUnderPixels && pass.pixels.y.step >= 0 &&
         pass.grid->parameters() <= kMaxParametersPerSample * pass.samples;
}

using Kernel = void (*)(FusedWork);

Kernel kernel_for(const NetworkShape& shape, bool trains) {
  Kernel kernel = nullptr;
  with_constant<1, 2, 4, 8>(shape.width / kTile, [&](auto tiles) {
    kernel = trains ? run_fused_network<tiles(), true> : run_fused_network<tiles(), false>;
  });
  return kernel;
}

Kernel spilling_kernel_for(const NetworkShape& shape) {
  return shape.width == 8 * kTile ? run_fused_network<8, true, true>
                                  : run_fused_network<4, true, true>;
}

// The largest number of warps in a block, given that each needs a slab of shared memory.
int warps_that_fit(const CudaDevice& gpu, const SlabPlan& plan) {
  return min((gpu.block_shared_bytes() - kReservedBytes) / plan.bytes(), kMaxFusedWarps);
}

// Each block adds to every weight's gradient, which takes longer than all its other work if it has
// few warps.
bool should_spill(const CudaDevice& gpu, const NetworkShape& shape) {
  return shape.activation == Activation::kRelu && shape.width >= 4 * kTile &&
         warps_that_fit(gpu, SlabPlan::of(shape, true)) <
             tunable_count("field.min_fused_warps", 4) &&
         warps_that_fit(gpu, SlabPlan::of_spilling(shape)) > 0;
}

class FusedNetwork final : public Network {
 public:
  FusedNetwork(CudaDevice& gpu, const NetworkShape& shape)
      : gpu_(gpu),
        shape_(shape),
        spills_(should_spill(gpu, shape)),
        packed_(gpu, shape.weights()),
        half_table_(gpu),
        spilled_(gpu) {
    const auto allow_shared_memory = [&](Kernel kernel) {
      check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      gpu.block_shared_bytes() - kReservedBytes));
    };
    for (const bool trains : {false, true}) allow_shared_memory(kernel_for(shape, trains));
    if (spills_) allow_shared_memory(spilling_kernel_for(shape));
  }

  [[nodiscard]] bool encodes() const override { return true; }

  void run(const NetworkPass& pass) override {
    const bool trains = pass.weight_gradients != nullptr;
    const FusedGrid grid = pass.grid != nullptr ? *pass.grid : FusedGrid{};
    half_table_.resize(wants_half_table(pass) ? grid.parameters() / 2 : 0);
    const Packing packing{shape_,
                          pass.weights,
                          packed_.data(),
                          shape_.weights() / (trains ? 1 : 2),
                          reinterpret_cast<const float2*>(grid.table),
                          half_table_.data(),
                          static_cast<int>(half_table_.size())};
    launch(gpu_,
           {divide_up(packing.words + packing.table_threads(), kPackThreads), kPackThreads,
            Start::kEarly},
           round_to_float16, packing);

    // Larger blocks make fewer atomic additions to the weights' gradients. But a small batch should
    // still spread over all the multiprocessors.
    const bool spills = trains && spills_ && !gpu_.is_deterministic();
    const SlabPlan plan = spills ? SlabPlan::of_spilling(shape_) : SlabPlan::of(shape_, trains);
    const std::int64_t all_warps = divide_up(pass.samples, kWarpSize);
    auto warps = static_cast<unsigned>(
        min(divide_up(all_warps, gpu_.multiprocessors()), warps_that_fit(gpu_, plan)));
    // A block's warps are rows of pixels, so their number must divide the height of a tile.
    if (pass.source == NetworkPass::Source::kGridUnderPixels) warps = std::bit_floor(warps);
    const auto* packed = reinterpret_cast<const uint4*>(packed_.data());
    const Grid blocks{divide_up(all_warps, warps), static_cast<int>(warps * kWarpSize),
                      Start::kEarly, static_cast<int>(warps * plan.bytes())};
    const FusedWork work{
        shape_,
        plan,
        pass,
        grid,
        packed,
        packed + shape_.weights() / 8,
        half_table_.empty() ? nullptr : reinterpret_cast<const __half*>(half_table_.data())};
    if (spills) return train_spilling(blocks, work);
    if (trains && gpu_.is_deterministic()) return train_in_order(blocks, work);
    launch(gpu_, blocks, kernel_for(shape_, trains), work);
  }

 private:
  // Calls `body(part)` for runs of the grid's blocks, so that their scratch memory stays within
  // kMaxScratchBytes. It sets `work.first_block` for each.
  template <typename Body>
  void in_parts(Grid grid, FusedWork& work, std::int64_t block_bytes, Body body) const {
    std::int64_t max_blocks = max(kMaxScratchBytes / block_bytes, 1);
    if (max_blocks > gpu_.multiprocessors()) max_blocks -= max_blocks % gpu_.multiprocessors();
    for (work.first_block = 0; work.first_block < grid.blocks; work.first_block += max_blocks) {
      Grid part = grid;
      part.blocks = min(max_blocks, grid.blocks - work.first_block);
      body(part);
    }
  }

  void train_spilling(Grid grid, FusedWork work) {
    const int warps = grid.threads / kWarpSize;
    work.spilled.shape = shape_;
    const std::int64_t block_bytes = std::int64_t{warps} * work.spilled.slab_bytes();
    in_parts(grid, work, block_bytes, [&](Grid part) {
      spilled_.resize(part.blocks * block_bytes);
      work.spilled.memory = spilled_.data();
      launch(gpu_, part, spilling_kernel_for(shape_), work);
      SpilledWork sums{work.spilled,
                       static_cast<int>(part.blocks) * warps,
                       1,
                       work.pass.weight_gradients,
                       work.pass.gradient_factor,
                       work.pass.loss_scale};
      int squares = 0;
      for (int layer = 0; layer <= shape_.hidden_layers; ++layer) squares += sums.squares_in(layer);
      sums.splits = clamp(2 * gpu_.multiprocessors() / squares, 1, sums.count);
      launch(gpu_, {squares * sums.splits, SpilledWork::kThreads}, add_spilled_gradients, sums);
    });
  }

  // Trains deterministically. Each block adds to its own copy of the gradients and the error sums,
  // and the copies are then added in a fixed order.
  void train_in_order(Grid grid, FusedWork work) {
    constexpr int kSums = sizeof(ErrorSums<float>) / sizeof(float);
    const int weights = shape_.weights();
    const int stride = work.block_stride = weights + kSums;
    float* gradients = work.pass.weight_gradients;
    auto* sums = reinterpret_cast<float*>(work.pass.head.sums);
    in_parts(grid, work, stride * sizeof(float), [&](Grid part) {
      auto* own = static_cast<float*>(gpu_.scratch(part.blocks * stride * sizeof(float)));
      work.pass.weight_gradients = own;
      work.pass.head.sums = reinterpret_cast<ErrorSums<float>*>(own + weights);
      launch(gpu_, part, kernel_for(shape_, true), work);
      add_rows(gpu_, own, part.blocks, weights, stride, gradients);
      if (sums != nullptr) add_rows(gpu_, own + weights, part.blocks, kSums, stride, sums);
    });
  }

  CudaDevice& gpu_;
  NetworkShape shape_;
  bool spills_;
  Buffer<std::uint32_t> packed_;
  Buffer<std::uint32_t> half_table_;
  Buffer<char> spilled_;
};

}  // namespace

std::unique_ptr<Network> make_fused_network(Device& device, const NetworkShape& shape) {
  CudaDevice& gpu = CudaDevice::of(device);
  const auto width = static_cast<unsigned>(shape.width);
  const bool fits = std::has_single_bit(width) && width >= kTile && width <= 8 * kTile &&
                    shape.hidden_layers > 0 && warps_that_fit(gpu, SlabPlan::of(shape, true)) > 0;
  // With a single warp in a block, the layered network is faster.
  constexpr int kMinWarps = 2;
  const bool is_worthwhile =
      fits && (should_spill(gpu, shape) ||
               warps_that_fit(gpu, SlabPlan::of(shape, true)) >= kMinWarps || !has_cublas());
  return is_worthwhile ? std::make_unique<FusedNetwork>(gpu, shape) : nullptr;
}

}  // namespace limn
