// What all operators have in common: checks of shapes, adjoints, derivatives and the default first
// guess.
#include "limn/operator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace limn {
namespace {

// The number of values in an array of that shape. It is counted in a double, so it cannot overflow.
std::int64_t product(const Extents& shape) {
  double size = 1;
  for (const std::int64_t side : shape) {
    size *= static_cast<double>(side);
    if (side < 0 || size > 0x1p50) throw Error("an array cannot have the shape ", to_string(shape));
  }
  return static_cast<std::int64_t>(size);
}

Extents joined(Extents batch, const Extents& shape) {
  batch.insert(batch.end(), shape.begin(), shape.end());
  return batch;
}

// Returns the tensor's leading axes, and throws Error unless the rest are the space's shape.
template <typename Value>
Extents batch_axes(const char* name, const Tensor<Value>& tensor, const Space& space) {
  const auto batch_rank = std::ssize(tensor.shape) - std::ssize(space.shape);
  if (batch_rank < 0 ||
      !std::equal(space.shape.rbegin(), space.shape.rend(), tensor.shape.rbegin())) {
    throw Error(name, ": expected (*", space.shape.empty() ? "" : ", ",
                to_string(space.shape).substr(1), ", got ", to_string(tensor.shape));
  }
  require_size(name, tensor.values.size(), product(tensor.shape));
  return {tensor.shape.begin(), tensor.shape.begin() + batch_rank};
}

template <typename Value>
void require_shape(const char* name, const Tensor<Value>& tensor, const Extents& shape) {
  if (tensor.shape != shape) {
    throw Error(name, ": expected ", to_string(shape), ", got ", to_string(tensor.shape));
  }
  require_size(name, tensor.values.size(), product(shape));
}

Batch batch_of(const Tensor<const float>& in, const Tensor<float>& out, const Extents& axes) {
  const float* end = out.values.data() + out.values.size();
  if (std::less()(in.values.data(), end) &&
      std::less<const float*>()(out.values.data(), in.values.data() + in.values.size())) {
    throw Error("an operator's input and output must not overlap");
  }
  return {in.values.data(), out.values.data(), product(axes)};
}

// The Jacobian of a nonlinear operator at fixed points, as a linear operator.
class Derivative final : public LinearOperator {
 public:
  Derivative(OperatorPtr original, const Tensor<const float>& at, const Extents& axes)
      : LinearOperator(original->device(), {at.shape, original->domain().weight},
                       {joined(axes, original->range().shape), original->range().weight}),
        original_(std::move(original)),
        points_(product(axes)),
        copies_(device(), at.values.size()) {
    device().copy(copies_.data(), at.values.data(), at.values.size_bytes());
  }

  void forward(const Batch& batch) override {
    if (points_ > 0) original_->differential(with_points(batch));
  }
  void transpose(const Batch& batch) override {
    if (points_ > 0) original_->transpose(with_points(batch));
  }

 private:
  // Adds the points to a batch. Each of its arrays needs its own copy of them, so copies are made
  // on demand.
  Batch with_points(const Batch& batch) {
    const std::size_t size = domain().size();
    if (copies_.size() < size * batch.count) {
      Buffer<float> more(device(), size * batch.count);
      for (std::int64_t i = 0; i < batch.count; ++i) {
        device().copy(more.data() + i * size, copies_.data(), size * sizeof(float));
      }
      copies_ = std::move(more);
    }
    return {batch.in, batch.out, batch.count * points_, copies_.data()};
  }

  OperatorPtr original_;
  std::int64_t points_;
  Buffer<float> copies_;
};

}  // namespace

Space Space::of(const Shape& picture) { return of_domain(Domain::of(picture)); }

Space Space::of_domain(const Domain& domain) {
  check_size(domain);
  if (domain.channels < 1 || domain.channels > kMaxDataChannels) {
    throw Error("a picture has 1 to ", kMaxDataChannels, " channels, not ", domain.channels);
  }
  Space space{domain.size};
  if (domain.channels > 1) space.shape.push_back(domain.channels);
  return space;
}

Shape Space::as_picture() const {
  if (shape.size() != 2 && shape.size() != 3)
    throw Error(to_string(shape), " is not a picture's shape");
  return {static_cast<int>(shape[1]), static_cast<int>(shape[0]),
          shape.size() == 3 ? static_cast<int>(shape[2]) : 1};
}

std::int64_t Space::size() const { return product(shape); }

std::string to_string(const Extents& shape) {
  std::vector<std::string> sides;
  sides.reserve(shape.size());
  for (const std::int64_t side : shape) sides.push_back(concat(side));
  return concat("(", join(sides, ", "), ")");
}

Operator::Operator(Device& device, Space domain, Space range)
    : device_(device), domain_(std::move(domain)), range_(std::move(range)) {
  set_weights(domain_.weight, range_.weight);
}

void Operator::set_weights(double domain_weight, double range_weight) {
  require_positive("the domain's weight", domain_weight);
  require_positive("the range's weight", range_weight);
  domain_.weight = domain_weight;
  range_.weight = range_weight;
}

void Operator::apply(const Tensor<const float>& x, const Tensor<float>& y) {
  const Extents axes = batch_axes("x", x, domain_);
  require_shape("y", y, joined(axes, range_.shape));
  if (const Batch batch = batch_of(x, y, axes); batch.count > 0) forward(batch);
}

void Operator::adjoint(const Tensor<const float>& y, const Tensor<float>& x) {
  if (!is_linear()) throw Error("a nonlinear operator has no adjoint; take that of derivative(x)");
  gradient({}, y, x);
  if (range_.weight == domain_.weight) return;
  rescale(device_, x.values.data(), x.values.data(), std::ssize(x.values),
          static_cast<float>(range_.weight / domain_.weight));
}

OperatorPtr Operator::derivative(const Tensor<const float>& x) {
  const Extents axes = batch_axes("x", x, domain_);
  return is_linear() ? shared_from_this()
                     : std::make_shared<Derivative>(shared_from_this(), x, axes);
}

void Operator::gradient(const Tensor<const float>& x, const Tensor<const float>& y_gradient,
                        const Tensor<float>& x_gradient) {
  const Extents axes = batch_axes("y", y_gradient, range_);
  require_shape("x", x_gradient, joined(axes, domain_.shape));
  Batch batch = batch_of(y_gradient, x_gradient, axes);
  if (!is_linear()) {
    require_shape("x", x, x_gradient.shape);
    batch.at = batch_of(x, x_gradient, axes).in;
  }
  if (batch.count > 0) transpose(batch);
}

// This is a normalised back-projection, transpose(A) y / transpose(A) A 1, which recovers a flat
// picture exactly.
void Operator::estimate(const float* y, float* x) {
  const Buffer<float> white(device_, std::vector<float>(domain_.size(), 1));
  Buffer<float> measured(device_, range_.size());
  const auto back_project = [&](const float* values) {
    transpose({values, x, 1, white.data()});
    return download<float>(device_, {x, white.size()});
  };
  forward({white.data(), measured.data()});
  const std::vector<float> sensitivity = back_project(measured.data());
  std::vector<float> guess = back_project(y);
  const double mean = std::accumulate(guess.begin(), guess.end(), 0.0) /
                      (std::accumulate(sensitivity.begin(), sensitivity.end(), 0.0) + 1e-30);
  constexpr float kMinRelativeSensitivity = 1e-3F;
  const float min_sensitivity =
      kMinRelativeSensitivity * std::abs(*std::max_element(sensitivity.begin(), sensitivity.end()));
  for (std::size_t i = 0; i < guess.size(); ++i) {
    guess[i] =
        sensitivity[i] > min_sensitivity ? guess[i] / sensitivity[i] : static_cast<float>(mean);
  }
  device_.copy(x, guess.data(), guess.size() * sizeof(float));
}

}  // namespace limn
