// A field's network: its shape, a pass through it, and the interface of its three implementations.
#pragma once

#include <memory>
#include <vector>

#include "compute/matrix.h"
#include "core/random.h"
#include "limn/optimizer.h"
#include "models/field/encodings/fused_grid.h"
#include "models/field/encodings/plain_math.h"
#include "models/field/networks/head.h"
#include "models/field/pixel_tiles.h"

namespace limn {

// A network's inputs and outputs are padded to a multiple of this, the side of a tensor core's
// tile.
inline constexpr int kNetworkAlignment = 16;

// A multilayer perceptron (MLP) without biases. Its weights are its matrices in order, each
// row-major as [out][in].
struct NetworkShape {
  int inputs;  // the number of features, with padding
  int width;   // the number of neurons in each hidden layer
  int hidden_layers;
  int outputs;  // the number of outputs, without padding
  Activation activation;
  Activation output_activation;

  // The shape that a config's `network` section describes. Throws UsageError for a width that its
  // kind of network does not allow, or for too many weights.
  static NetworkShape of(const Settings& settings, int features, int outputs);

  [[nodiscard]] LIMN_HOST_DEVICE int padded_outputs() const {
    return divide_up(outputs, kNetworkAlignment) * kNetworkAlignment;
  }
  // Matrix 0 takes the inputs, and matrix number `hidden_layers` gives the outputs.
  [[nodiscard]] LIMN_HOST_DEVICE MatrixShape matrix(int layer) const {
    return {layer == hidden_layers ? padded_outputs() : width, layer == 0 ? inputs : width};
  }
  // The index at which a matrix starts among the weights.
  [[nodiscard]] LIMN_HOST_DEVICE int first_weight(int layer) const {
    return layer == 0 ? 0 : (inputs + (layer - 1) * width) * width;
  }
  [[nodiscard]] LIMN_HOST_DEVICE int weights() const {
    return first_weight(hidden_layers) + matrix(hidden_layers).size();
  }

  // Returns initial weights, in host memory.
  [[nodiscard]] std::vector<float> random_weights(Random random) const;
};

// One pass of a batch through a network: forward, and then backward if there are
// `weight_gradients`. The pointers are into the device's memory, except for `grid`.
struct NetworkPass {
  // Where the features come from. All but the first need a network that encodes().
  enum class Source {
    kFeatures,        // `inputs` holds them
    kHalfFeatures,    // `halves` holds them, in float16
    kPlainEncoding,   // `plain` is applied to `inputs`
    kGridAtPoints,    // `grid` is looked up at `inputs`
    kGridUnderPixels  // `grid` is looked up at the centres of `pixels`
  };

  Source source = Source::kFeatures;
  std::int64_t samples = 0;
  Matrix<const float> inputs = {};  // the features, or the coordinates to encode
  // If this has any pairs, it gets the features' gradients, and the table of `grid` does not.
  HalfFeatures halves = {};
  PlainFormula plain = {};
  const FusedGrid* grid = nullptr;  // in host memory
  PixelTiles pixels = {};

  const float* weights = nullptr;
  Head head = {};
  // Each sample's row in the head's arrays, or -1 to leave the sample out. If this is null, the
  // rows count up from `first_row`.
  const int* rows = nullptr;
  std::int64_t first_row = 0;

  // The weights' gradients are added to this, or it is null for inference.
  float* weight_gradients = nullptr;
  // The features' gradients overwrite this, unless it is absent. It may be the features' own
  // memory.
  Matrix<float> feature_gradients = {};
  // A factor on both of those, and on the gradients of `grid`.
  float gradient_factor = 1;
  // A factor that gradients carry only while they are in float16. Null stands for 1.
  const float* loss_scale = nullptr;

  [[nodiscard]] LIMN_HOST_DEVICE std::int64_t row_of(std::int64_t sample) const {
    return rows != nullptr ? rows[sample] : first_row + sample;
  }
};

// The most memory that a GPU's fused network takes for spilled activations, or for the copies of
// its gradients in a deterministic fit.
inline constexpr std::int64_t kMaxScratchBytes = 1 << 27;

// Runs networks of one shape on one device. It holds scratch memory, but no weights.
class Network {
 public:
  virtual ~Network() = default;

  // Whether the network can compute some encodings itself. Such a network also prefers its features
  // column-major.
  [[nodiscard]] virtual bool encodes() const { return false; }
  // Queues the pass. If any gradient overflows, the gradient of some weight is not finite
  // afterwards, so a caller need check only those.
  virtual void run(const NetworkPass& pass) = 0;
};

// The settings table of each kind of network.
const std::vector<Component>& network_components();
// Makes the fastest of the three implementations below that suits the device and the shape.
std::unique_ptr<Network> make_network(Device& device, const NetworkShape& shape);

// The CPU's network, in float32.
std::unique_ptr<Network> make_cpu_network(Device& device, const NetworkShape& shape);
// A GPU's network of any shape, which calls cuBLAS for each layer.
std::unique_ptr<Network> make_layered_network(Device& device, const NetworkShape& shape);
// A GPU's fully fused network, in float16. It returns null for a shape that one kernel cannot hold.
std::unique_ptr<Network> make_fused_network(Device& device, const NetworkShape& shape);

}  // namespace limn
