// The interface of an operator, which maps a picture to a measurement, as a blur or a CT scan does.
// limn/operators.h makes the built-in ones.
//
// Spaces, adjoints and derivatives mean what they do in ODL, the Operator Discretization Library
// (Adler, Kohr and Öktem, 2017). The caller owns every array. All pointers and spans are into the
// device's memory, and work is queued on the device.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "limn/buffer.h"
#include "limn/domain.h"

namespace limn {

// The arrays of one shape, with the inner product `weight * sum(a * b)`. An empty shape is a
// scalar.
struct Space {
  Extents shape;
  double weight = 1;  // such as the area of a pixel

  // The space of pictures of that shape: the height, the width, and the channels if there are
  // several. Throws Error for a shape outside limn's limits.
  static Space of(const Shape& picture);
  // The same for a picture or a volume, whose slices come first.
  static Space of_domain(const Domain& domain);
  // The inverse of of(). Throws Error unless the space has two or three axes.
  [[nodiscard]] Shape as_picture() const;
  // The number of values in one array.
  [[nodiscard]] std::int64_t size() const;
  bool operator==(const Space&) const = default;
};

// Describes a shape for a message, as in "(3, 4)".
std::string to_string(const Extents& shape);

// A view of a row-major array. Its shape is any number of batch axes, followed by a space's shape.
template <typename Value>
struct Tensor {
  std::span<Value> values;
  Extents shape;
};

// The arguments of an operator's kernels: `count` arrays that lie one after another in memory.
// Their sizes have been checked already.
struct Batch {
  const float* in;
  float* out;  // never overlaps `in` or `at`
  std::int64_t count = 1;
  const float* at = nullptr;  // the points at which a nonlinear operator is differentiated
};

class Operator;
using OperatorPtr = std::shared_ptr<Operator>;

// A differentiable map from one space, its domain, to another, its range. To write one, derive from
// this class or from LinearOperator, and make it with std::make_shared. An operator may keep
// scratch memory, so only one thread may use it at a time.
class Operator : public std::enable_shared_from_this<Operator> {
 public:
  // Keeps a reference to `device`. Throws Error unless the weights of both spaces are positive.
  Operator(Device& device, Space domain, Space range);
  virtual ~Operator() = default;

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const Space& domain() const { return domain_; }
  [[nodiscard]] const Space& range() const { return range_; }
  [[nodiscard]] virtual bool is_linear() const { return false; }
  // Whether it returns a scalar.
  [[nodiscard]] bool is_functional() const { return range_.shape.empty(); }
  // Sets the weights of the two inner products. They change the adjoint, but neither values nor
  // gradients. Throws Error unless both are positive.
  void set_weights(double domain_weight, double range_weight);

  // The next four take any batch axes. They throw Error for a wrong shape, or if an output overlaps
  // an input.

  // Computes y = A(x).
  void apply(const Tensor<const float>& x, const Tensor<float>& y);
  // Computes x = A*(y), the adjoint with respect to the weighted inner products. Throws Error for a
  // nonlinear operator.
  void adjoint(const Tensor<const float>& y, const Tensor<float>& x);
  // Returns the derivative at `x` as a linear operator, whose spaces include the batch axes of `x`.
  // It keeps a copy of `x`. A linear operator is its own derivative, and returns itself.
  OperatorPtr derivative(const Tensor<const float>& x);
  // Computes the gradient of `sum(y_gradient * A(x))` with respect to `x`. This is the
  // vector-Jacobian product that automatic differentiation needs: the derivative's adjoint without
  // the weights. A linear operator ignores `x`.
  void gradient(const Tensor<const float>& x, const Tensor<const float>& y_gradient,
                const Tensor<float>& x_gradient);

  // A subclass supplies the next three, and ignores the weights in them. J is the Jacobian at
  // `batch.at`.

  // Computes out = A(in).
  virtual void forward(const Batch& batch) = 0;
  // Computes out = J * in.
  virtual void differential(const Batch& batch) = 0;
  // Computes out = transpose(J) * in.
  virtual void transpose(const Batch& batch) = 0;

  // Writes to `x` a first guess at the picture behind the one measurement `y`. By default it
  // applies the transpose to `y`, and divides by the same for a white picture's measurement. Pixels
  // that the operator does not see get the mean.
  virtual void estimate(const float* y, float* x);
  // Applies a preconditioner to the residual `y`: a symmetric, positive definite filter that makes
  // fits converge sooner. It returns `y` itself if the operator has none, and otherwise memory of
  // its own that lasts until the next call.
  virtual const float* precondition(const float* y) { return y; }

 private:
  Device& device_;
  Space domain_;
  Space range_;
};

// An operator that is its own derivative, so a subclass supplies only forward() and transpose().
class LinearOperator : public Operator {
 public:
  using Operator::Operator;

  [[nodiscard]] bool is_linear() const final { return true; }
  void differential(const Batch& batch) final { forward(batch); }
};

// These three combine operators, and share ownership of them. They throw Error unless the operands
// are on one device and their spaces agree, weights included.

// The operator x -> outer(inner(x)).
OperatorPtr compose(OperatorPtr outer, OperatorPtr inner);
// The operator x -> a(x) + b(x).
OperatorPtr operator+(OperatorPtr a, OperatorPtr b);
// The operator x -> factor * scaled(x).
OperatorPtr operator*(float factor, OperatorPtr scaled);

// Computes `out = factor * in + offset` for `size` values. `out` may be the same as `in`.
void rescale(Device& device, const float* in, float* out, std::int64_t size, float factor,
             float offset = 0);

}  // namespace limn
