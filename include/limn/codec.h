// How a model's parameters are quantised and entropy-coded for an .lmz file. All of it runs on the
// host, on the arrays that Model::save() writes.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "limn/array.h"
#include "limn/shape.h"

namespace limn {

// Quantises and entropy-codes the parameters of one model. Model::codec() returns it.
//
// Each `step` below is the quantiser's step size. A change of one parameter by one quantisation
// level changes the picture by about `step` in the L2 norm, so a smaller step gives a larger,
// better file.
class Codec {
 public:
  virtual ~Codec() = default;

  // The name of the array that holds the parameters, among those that Model::save() writes.
  [[nodiscard]] virtual std::string array_name() const = 0;
  // The fraction of the schedule at which pack() fine-tunes the rows that are not yet quantised. It
  // decides their learning rate.
  [[nodiscard]] virtual float settling_fraction() const = 0;

  // Quantises row number `row` of `parameters` in place, to values that encode() stores exactly.
  virtual void round(std::span<float> parameters, std::int64_t row, float step) const = 0;
  // Returns the coded stream of `state`. To shorten it, the codec may leave out the `dropped` least
  // important rows.
  [[nodiscard]] virtual std::string encode(const Arrays& state, float step, int dropped) const = 0;
  // Decodes a stream into the arrays that Model::load() takes. Throws Error for a stream that
  // encode() cannot have written.
  [[nodiscard]] virtual Arrays decode(std::string_view bytes, float step) const = 0;

  // The step size that pack() uses in place of `step`, for a codec that only some sizes suit. It
  // must not shrink as `step` grows.
  [[nodiscard]] virtual float suitable_step(float step) const { return step; }

  // The oldest version of the .lmz format that can hold what encode() writes.
  [[nodiscard]] virtual std::uint32_t packed_version() const { return 1; }
};

// One stage of a QuantizedSearch. The two weights are in units of the squared step size.
struct SearchStage {
  int sweeps;         // how many times each row is visited
  float bit_price;    // the squared error that one bit is worth
  float temperature;  // about how much worse a choice may be, and still be taken
};

// Moves rows among their quantised values, to lower the squared error plus the price of their bits.
// Model::search_quantized() returns it.
class QuantizedSearch {
 public:
  virtual ~QuantizedSearch() = default;

  // Starts from the parameters in use, and quantises them with this step size.
  virtual void begin(std::span<const float> parameters, float step) = 0;
  virtual void run(const SearchStage& stage) = 0;
  // The size of the coded stream, to within a nearly constant amount.
  [[nodiscard]] virtual std::int64_t bytes() const = 0;
  // Writes the result over the parameters that were in use.
  virtual void store(std::span<float> parameters) const = 0;
};

// The codecs of splats and of triangles. `rows` is `model.count`, and `waves` says whether the
// splats have the Gabor kernel.
std::unique_ptr<Codec> make_splat_codec(Shape picture, int rows, bool waves);
std::unique_ptr<Codec> make_triangle_codec(Shape picture, int rows);
// The codec of a neural field with this many `parameters`. The first `weights` of them belong to
// the network, and are quantised more finely than the encoding's.
std::unique_ptr<Codec> make_field_codec(std::int64_t weights, std::int64_t parameters);
// The codec of the pixel model, which predicts each value from those to its left and above it.
std::unique_ptr<Codec> make_pixel_codec(Shape picture);
// Rounds each of `count` parameters to a multiple of the step. It suits any model that saves one
// flat array, called MODEL.parameters.
std::unique_ptr<Codec> make_scalar_codec(std::string model, std::int64_t count);

// Rounds to the nearest integer within plus or minus 2^24. The difference of two such symbols is
// still small enough for the range coder.
LIMN_HOST_DEVICE int to_symbol(double value) {
  return static_cast<int>(rint(clamp(value, -0x1p24, 0x1p24)));
}

// The position of the highest bit of a positive `value`.
LIMN_HOST_DEVICE int top_bit(std::uint64_t value) {
#ifdef __CUDA_ARCH__
  return 63 - __clzll(static_cast<long long>(value));
#else
  return 63 - __builtin_clzll(value);
#endif
}

// Approximates 16 * log2(value) for a positive `value`. It uses integers only, so that an encoder
// and a decoder on different machines choose the same context from it.
LIMN_HOST_DEVICE int rough_log(std::uint64_t value) {
  const int top = top_bit(value);
  return 16 * top + static_cast<int>(value << (63 - top) >> 59 & 15);
}

}  // namespace limn
