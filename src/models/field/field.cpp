// Joins an encoding to a network, and chooses the fastest way to run the two on each batch.
//
// The general way runs the encoding as a pass of its own, with float32 features in memory. The
// GPU's fused network can instead compute the usual encodings inside its kernel.
// NetworkPass::Source lists the ways.
#include "limn/field.h"

#include <algorithm>

#include "compute/for_each.h"
#include "models/field/encodings/grid.h"
#include "models/field/encodings/plain.h"

namespace limn {
namespace {

using Source = NetworkPass::Source;

// A batch of up to this many scattered points is encoded in the fused kernel, however large the
// grid.
constexpr std::int64_t kAlwaysFusedSamples = 1 << 14;

int checked_count(const char* what, int count) {
  if (count < 1 || count > kMaxFeatures) {
    throw UsageError("a field has 1 to ", kMaxFeatures, " ", what, ", not ", count);
  }
  return count;
}

// Writes the inputs of `run` consecutive pixels of one tile, and their rows in the head's arrays. A
// run is a whole tile on the CPU, and a single pixel on a GPU.
LIMN_HOST_DEVICE void list_pixels(std::int64_t index, PixelTiles pixels, std::int64_t first_sample,
                                  int run, Matrix<float> inputs, int* rows) {
  const std::int64_t first = first_sample + index * run;
  const PixelTiles::Corner corner =
      pixels.corner(static_cast<int>(first >> pixels.log2_tile_pixels()));
  for (int k = 0; k < run; ++k) {
    const auto in_tile = static_cast<int>((first + k) & ((1 << pixels.log2_tile_pixels()) - 1));
    const int x = corner.left + (in_tile & ((1 << pixels.x.log2_tile) - 1));
    const int y = corner.top + (in_tile >> pixels.x.log2_tile);
    inputs(index * run + k, 0) = pixels.x.input(x);
    inputs(index * run + k, 1) = pixels.y.input(y);
    rows[index * run + k] = pixels.place(x, y);
  }
}

// The fused kernel loads and adds two floats at a time.
bool is_aligned_for_pairs(const float* values) {
  return reinterpret_cast<std::uintptr_t>(values) % (2 * sizeof(float)) == 0;
}

// Whether a FusedGrid can describe this grid.
bool can_fuse(const GridView& grid) {
  return grid.bound == 0 && (grid.dims == 2 || grid.dims == 3) && grid.features > 1 &&
         grid.level_count <= FusedGrid::kMaxLevels;
}

}  // namespace

Field::Field(Device& device, int inputs, int outputs, const Settings& encoding,
             const Settings& network)
    : device_(device),
      inputs_(checked_count("inputs", inputs)),
      encoding_(make_encoding(device, encoding, inputs)),
      shape_(NetworkShape::of(network, encoding_->width(), checked_count("outputs", outputs))),
      network_(make_network(device, shape_)),
      features_(device),
      pixel_inputs_(device),
      pixel_rows_(device) {
  if (layout().size() > INT32_MAX) {
    throw UsageError("the field would have ", with_commas(layout().size()),
                     " parameters, and the most is 2^31; choose smaller grids");
  }
}

ParameterLayout Field::layout() const {
  ParameterLayout layout{shape_.weights() + encoding_->parameter_count()};
  for (int layer = 0; layer <= shape_.hidden_layers; ++layer)
    layout.matrices.push_back(shape_.matrix(layer));
  return layout;
}

const GridEncoding* Field::grid() const {
  return dynamic_cast<const GridEncoding*>(encoding_.get());
}

void Field::initialize(Random random, std::span<float> parameters) {
  require_parameters(parameters);
  const std::vector<float> weights = shape_.random_weights(random.fork(0));
  device_.copy(parameters.data(), weights.data(), weights.size() * sizeof(float));
  encoding_->initialize(random.fork(1), parameters.data() + weights.size());
}

void Field::require_parameters(std::span<const float> parameters) const {
  const std::int64_t count = shape_.weights() + encoding_->parameter_count();
  if (std::ssize(parameters) != count) {
    throw Error("the field has ", count, " parameters, not ", parameters.size());
  }
}

// Checks the arguments, and lets the network compute the encoding itself if it can. It cannot give
// the inputs' gradients. Nor can it train a grid deterministically, since it adds floats
// atomically.
NetworkPass Field::begin_pass(std::span<const float> parameters, const Head& head,
                              const FieldGradients& gradients) {
  require_parameters(parameters);
  const bool trains = gradients.parameters != nullptr;
  if (trains != (head.targets != nullptr || head.output_gradients != nullptr) ||
      (!trains && !gradients.inputs.is_absent())) {
    throw Error(
        "to differentiate a field, give it room for its parameters' gradients, and either "
        "targets or its outputs' gradients");
  }
  if (device_.is_cuda() && !is_aligned_for_pairs(gradients.parameters)) {
    throw Error("a field's gradients must be aligned to 8 bytes");
  }
  NetworkPass pass{.weights = parameters.data(),
                   .head = head,
                   .weight_gradients = gradients.parameters,
                   .gradient_factor = gradients.factor,
                   .loss_scale = gradients.loss_scale};
  if (!network_->encodes() || !gradients.inputs.is_absent()) return pass;
  if (const auto* plain = dynamic_cast<const PlainEncoding*>(encoding_.get())) {
    pass.source = Source::kPlainEncoding;
    pass.plain = plain->formula();
  } else if (grid() != nullptr && can_fuse(grid()->view()) &&
             is_aligned_for_pairs(parameters.data()) && !(trains && device_.is_deterministic())) {
    fused_grid_ = {grid()->view(),
                   parameters.data() + shape_.weights(),
                   trains ? gradients.parameters + shape_.weights() : nullptr,
                   {}};
    std::copy(grid()->plan().levels.begin(), grid()->plan().levels.end(), fused_grid_.levels);
    pass.source = Source::kGridAtPoints;
    pass.grid = &fused_grid_;
  }
  return pass;
}

// A large batch passes through in parts, so that their features stay in the cache. This is the size
// of a part, which holds whole tiles.
std::int64_t Field::max_part_samples() const {
  constexpr int kLargestTile = 1 << (PixelTiles::kLog2GpuWidth + PixelTiles::kLog2GpuHeight);
  constexpr int kGpuFeatures = 1 << 22;
  constexpr int kCpuFeatures = 1 << 19;
  constexpr int kMinTiles = 4;
  const int max_features = device_.is_cuda() ? kGpuFeatures : kCpuFeatures;
  return std::int64_t{max(max_features / shape_.inputs / kLargestTile, kMinTiles)} * kLargestTile;
}

void Field::run(std::span<const float> parameters, Matrix<const float> inputs, const Head& head,
                const FieldGradients& gradients) {
  const Matrix<float>& to_inputs = gradients.inputs;
  if (inputs.columns != inputs_ ||
      (!to_inputs.is_absent() && (to_inputs.columns != inputs_ || to_inputs.rows != inputs.rows))) {
    throw Error("the inputs and their gradients must have ", inputs_, " columns, and rows alike");
  }
  NetworkPass pass = begin_pass(parameters, head, gradients);
  const std::int64_t half_part_samples = 2 * max_part_samples();
#if LIMN_WITH_CUDA
  if (pass.grid != nullptr) {
    const int shared = grid()->shared_levels(min(inputs.rows, half_part_samples));
    // The fused kernel reads all the levels at once, which overruns the cache for many scattered
    // points in a large table. Such a grid's own kernels take a few levels at a time.
    if (shared == pass.grid->view.level_count ||
        (pass.grid->parameters() > kCachedParameters && inputs.rows > kAlwaysFusedSamples)) {
      pass.grid = nullptr;
      pass.source = Source::kHalfFeatures;
    }
    // The gradients leave the fused kernel if any level sums them in shared memory.
    if (pass.grid == nullptr || (shared > 0 && pass.weight_gradients != nullptr))
      pass.halves.pairs = fused_grid_.pairs();
  }
#endif
  const std::int64_t part_samples = pass.source == Source::kFeatures ? max_part_samples()
                                    : pass.halves.pairs > 0          ? half_part_samples
                                                                     : inputs.rows;
  for (; pass.first_row < inputs.rows; pass.first_row += part_samples) {
    const std::int64_t count = min(part_samples, inputs.rows - pass.first_row);
    run_part(pass, inputs.some_rows(pass.first_row, count),
             to_inputs.some_rows(pass.first_row, count));
  }
}

void Field::run(std::span<const float> parameters, const PixelTiles& pixels, const Head& head,
                const FieldGradients& gradients) {
  if (inputs_ != 2 || !gradients.inputs.is_absent()) {
    throw Error("pixels are two inputs, and have no gradients");
  }
  NetworkPass pass = begin_pass(parameters, head, gradients);
  if (pass.grid != nullptr && pixels.x.log2_tile == PixelTiles::kLog2GpuWidth &&
      pixels.y.log2_tile == PixelTiles::kLog2GpuHeight) {
    pass.source = Source::kGridUnderPixels;
    pass.samples = pixels.samples();
    pass.pixels = pixels;
    return network_->run(pass);
  }
  // Any other encoding, or any other size of tile, needs the pixels listed as ordinary points.
  const int run = device_.is_cuda() ? 1 : 1 << pixels.log2_tile_pixels();
  for (std::int64_t first = 0; first < pixels.samples(); first += max_part_samples()) {
    const std::int64_t count = min(max_part_samples(), pixels.samples() - first);
    pixel_inputs_.resize(2 * count);
    pixel_rows_.resize(count);
    const auto inputs = Matrix<float>::of(pixel_inputs_.data(), count, 2);
    for_each<list_pixels>(device_, count / run, pixels, first, run, inputs, pixel_rows_.data());
    pass.rows = pixel_rows_.data();
    run_part(pass, inputs, {});
  }
}

// Runs one part of a batch through the encoding, unless the network computes that, and the network.
void Field::run_part(NetworkPass pass, Matrix<const float> inputs, Matrix<float> input_gradients) {
  pass.samples = inputs.rows;
  pass.inputs = inputs;
#if LIMN_WITH_CUDA
  if (const int pairs = pass.halves.pairs; pairs > 0) {
    features_.resize(inputs.rows * pairs);
    pass.halves = {reinterpret_cast<std::uint32_t*>(features_.data()), inputs.rows, pairs,
                   pass.gradient_factor, pass.loss_scale};
    if (pass.source == Source::kHalfFeatures)
      grid()->forward_to_float16(fused_grid_, inputs, pass.halves);
    network_->run(pass);
    if (pass.weight_gradients != nullptr)
      grid()->backward_from_float16(fused_grid_, inputs, pass.halves);
    return;
  }
#endif
  if (pass.source != Source::kFeatures) return network_->run(pass);

  // The features' gradients overwrite the features, so one buffer holds both.
  features_.resize(inputs.rows * shape_.inputs);
  const Matrix<float> features =
      network_->encodes()
          ? Matrix<float>::of(features_.data(), shape_.inputs, inputs.rows).transposed()
          : Matrix<float>::of(features_.data(), inputs.rows, shape_.inputs);
  const bool reaches_encoding = pass.weight_gradients != nullptr &&
                                (encoding_->parameter_count() > 0 || !input_gradients.is_absent());
  const float* parameters = pass.weights + shape_.weights();
  encoding_->forward(parameters, inputs, features);
  pass.inputs = features;
  if (reaches_encoding) pass.feature_gradients = features;
  network_->run(pass);
  if (reaches_encoding)
    encoding_->backward(parameters, inputs, features, pass.weight_gradients + shape_.weights(),
                        input_gradients);
}

}  // namespace limn
