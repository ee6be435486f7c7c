// The CPU's network. Each thread takes a small tile of samples through all the layers, forward and
// backward, so that the activations stay in its own cache.
#include <algorithm>

#include "compute/cpu_device.h"
#include "models/field/networks/layers.h"

namespace limn {
namespace {

constexpr std::int64_t kTileSamples = 64;

// The operations that run_layers() needs, for one instruction set.
template <VectorSet kSet>
struct CpuSteps {
  const NetworkShape& shape;
  const float* transposed_weights;
  ErrorSums<float> sums = {};

  static void multiply(Matrix<const float> left, Matrix<const float> right, Matrix<float> result,
                       MultiplyOptions options) {
    MultiplySimd<kSet>::multiply(left, right, result, options);
  }
  // The last matrix keeps only as much of its padding as fills whole vectors.
  [[nodiscard]] Matrix<const float> transposed(int layer) const {
    const auto [rows, columns] = shape.matrix(layer);
    const int lanes = LayerSimd<kSet>::lanes();
    return Matrix<const float>::of(transposed_weights + shape.first_weight(layer), columns, rows)
        .some_columns(0,
                      layer < shape.hidden_layers ? rows : divide_up(shape.outputs, lanes) * lanes);
  }
  void activate(float* values, float* slopes, std::int64_t count) const {
    LayerSimd<kSet>::activate(shape.activation, values, slopes, count);
  }
  static void scale(float* values, const float* factors, std::int64_t count) {
    LayerSimd<kSet>::scale(values, factors, count);
  }
  void finish(const NetworkPass& pass, Matrix<float> last) {
    sums += LayerSimd<kSet>::finish(shape, pass, last);
  }
};

class CpuNetwork final : public Network {
 public:
  CpuNetwork(CpuDevice& cpu, const NetworkShape& shape)
      : cpu_(cpu), shape_(shape), transposed_(cpu, shape.weights()), piece_gradients_(cpu) {}

  // The batch is split into pieces that do not depend on the number of threads. Each piece sums its
  // own gradients, and the pieces are added in order, so the result is reproducible.
  void run(const NetworkPass& pass) override {
    constexpr int kMaxPieces = 32;
    constexpr int kMaxPieceGradients = 1 << 24;  // floats, over all the pieces
    constexpr int kWeightGrain = 4096;
    const bool trains = pass.weight_gradients != nullptr;
    const std::int64_t weights = shape_.weights();
    const std::int64_t max_pieces =
        std::clamp<std::int64_t>(kMaxPieceGradients / weights, 1, kMaxPieces);
    const std::int64_t grain = divide_up(pass.samples, max_pieces * kTileSamples) * kTileSamples;
    std::vector<ErrorSums<float>> sums(divide_up(pass.samples, grain));
    if (trains) piece_gradients_.resize(sums.size() * weights);
    transpose(pass.weights);

    cpu_.in_parallel(pass.samples, grain, [&](std::int64_t begin, std::int64_t end) {
      NetworkPass piece = part_of(pass, begin, end - begin);
      if (trains) {
        piece.weight_gradients = piece_gradients_.data() + begin / grain * weights;
        std::fill_n(piece.weight_gradients, weights, 0.0F);
      }
      sums[begin / grain] = run_piece(piece, trains);
    });
    if (!trains) return;
    cpu_.in_parallel(weights, kWeightGrain, [&](std::int64_t begin, std::int64_t end) {
      for (std::size_t piece = 0; piece < sums.size(); ++piece) {
        const float* own = piece_gradients_.data() + piece * weights;
        for (std::int64_t i = begin; i < end; ++i) pass.weight_gradients[i] += own[i];
      }
    });
    if (pass.head.sums == nullptr) return;
    for (const ErrorSums<float>& piece : sums) *pass.head.sums += piece;
  }

 private:
  // Copies each matrix as [in][out], which is the layout that the forward products need.
  void transpose(const float* weights) {
    for (int layer = 0; layer <= shape_.hidden_layers; ++layer) {
      const auto [rows, columns] = shape_.matrix(layer);
      const float* from = weights + shape_.first_weight(layer);
      float* to = transposed_.data() + shape_.first_weight(layer);
      for (int i = 0; i < rows * columns; ++i) to[i] = from[i % rows * columns + i / rows];
    }
  }

  // A batch's pixels lie all over the picture, so their targets would otherwise miss the cache.
  void prefetch_targets(const NetworkPass& tile) const {
    if (tile.head.targets == nullptr || tile.rows == nullptr) return;
    for (std::int64_t sample = 0; sample < tile.samples; ++sample) {
      const float* first =
          tile.head.targets + std::max<std::int64_t>(tile.rows[sample], 0) * shape_.outputs;
      __builtin_prefetch(first);
      __builtin_prefetch(first + shape_.outputs - 1);
    }
  }

  [[nodiscard]] ErrorSums<float> run_piece(const NetworkPass& piece, bool trains) const {
    Buffer<float> space(cpu_, kTileSamples * layer_space(shape_, trains));
    return with_vector_set(cpu_.vectors(), [&](auto set) {
      CpuSteps<set()> steps{shape_, transposed_.data()};
      for (std::int64_t first = 0; first < piece.samples; first += kTileSamples) {
        const NetworkPass tile =
            part_of(piece, first, std::min(kTileSamples, piece.samples - first));
        prefetch_targets(tile);
        run_layers(shape_, tile, space.data(), steps);
      }
      return steps.sums;
    });
  }

  CpuDevice& cpu_;
  NetworkShape shape_;
  Buffer<float> transposed_;
  Buffer<float> piece_gradients_;
};

}  // namespace

std::unique_ptr<Network> make_cpu_network(Device& device, const NetworkShape& shape) {
  return std::make_unique<CpuNetwork>(CpuDevice::of(device), shape);
}

}  // namespace limn
