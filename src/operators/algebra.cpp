// The algebra of operators: compositions, sums and scalar multiples.
#include "compute/arithmetic.h"
#include "compute/for_each.h"
#include "limn/operator.h"

namespace limn {
namespace {

LIMN_HOST_DEVICE void rescale_value(std::int64_t i, const float* in, float* out, float factor,
                                    float offset) {
  out[i] = factor * in[i] + offset;
}

void require_match(const Operator& a, const Space& a_space, const Operator& b,
                   const Space& b_space) {
  if (&a.device() != &b.device()) throw Error("operators on two devices cannot be combined");
  if (a_space == b_space) return;
  throw Error("operators cannot be combined: expected ", to_string(a_space.shape), " of weight ",
              a_space.weight, ", got ", to_string(b_space.shape), " of weight ", b_space.weight);
}

using Method = void (Operator::*)(const Batch&);

// The operator outer(inner(x)). Its derivatives follow the chain rule.
class Composition final : public Operator {
 public:
  Composition(OperatorPtr outer, OperatorPtr inner)
      : Operator(inner->device(), inner->domain(), outer->range()),
        outer_(std::move(outer)),
        inner_(std::move(inner)),
        intermediate_(device()),
        outer_point_(device()) {
    require_match(*outer_, outer_->domain(), *inner_, inner_->range());
  }

  [[nodiscard]] bool is_linear() const override {
    return outer_->is_linear() && inner_->is_linear();
  }

  void forward(const Batch& batch) override {
    inner_->forward({batch.in, intermediate(batch.count), batch.count});
    outer_->forward({intermediate_.data(), batch.out, batch.count});
  }
  void differential(const Batch& batch) override {
    inner_->differential({batch.in, intermediate(batch.count), batch.count, batch.at});
    outer_->differential({intermediate_.data(), batch.out, batch.count, outer_point(batch)});
  }
  void transpose(const Batch& batch) override {
    outer_->transpose({batch.in, intermediate(batch.count), batch.count, outer_point(batch)});
    inner_->transpose({intermediate_.data(), batch.out, batch.count, batch.at});
  }
  void estimate(const float* y, float* x) override {
    outer_->estimate(y, intermediate(1));
    inner_->estimate(intermediate_.data(), x);
  }
  const float* precondition(const float* y) override { return outer_->precondition(y); }

 private:
  // Scratch memory for `count` arrays in the space between the two operators.
  float* intermediate(std::int64_t count) {
    intermediate_.resize(count * inner_->range().size());
    return intermediate_.data();
  }

  // The point at which the outer operator is differentiated, inner(at), or null if it is linear.
  const float* outer_point(const Batch& batch) {
    if (outer_->is_linear()) return nullptr;
    outer_point_.resize(batch.count * inner_->range().size());
    inner_->forward({batch.at, outer_point_.data(), batch.count});
    return outer_point_.data();
  }

  OperatorPtr outer_;
  OperatorPtr inner_;
  Buffer<float> intermediate_;
  Buffer<float> outer_point_;
};

class Sum final : public Operator {
 public:
  Sum(OperatorPtr a, OperatorPtr b)
      : Operator(a->device(), a->domain(), a->range()),
        a_(std::move(a)),
        b_(std::move(b)),
        part_(device()) {
    require_match(*a_, a_->domain(), *b_, b_->domain());
    require_match(*a_, a_->range(), *b_, b_->range());
  }

  [[nodiscard]] bool is_linear() const override { return a_->is_linear() && b_->is_linear(); }
  void forward(const Batch& batch) override { add(&Operator::forward, batch, range()); }
  void differential(const Batch& batch) override { add(&Operator::differential, batch, range()); }
  void transpose(const Batch& batch) override { add(&Operator::transpose, batch, domain()); }

 private:
  void add(Method method, const Batch& batch, const Space& result) {
    part_.resize(batch.count * result.size());
    (*a_.*method)(batch);
    (*b_.*method)({batch.in, part_.data(), batch.count, batch.at});
    add_scaled(device(), std::ssize(part_), 1, part_.data(), batch.out);
  }

  OperatorPtr a_;
  OperatorPtr b_;
  Buffer<float> part_;
};

class ScalarMultiple final : public Operator {
 public:
  ScalarMultiple(float factor, OperatorPtr scaled)
      : Operator(scaled->device(), scaled->domain(), scaled->range()),
        factor_(factor),
        scaled_(std::move(scaled)) {}

  [[nodiscard]] bool is_linear() const override { return scaled_->is_linear(); }
  void forward(const Batch& batch) override { scale(&Operator::forward, batch, range()); }
  void differential(const Batch& batch) override { scale(&Operator::differential, batch, range()); }
  void transpose(const Batch& batch) override { scale(&Operator::transpose, batch, domain()); }
  void estimate(const float* y, float* x) override {
    if (factor_ == 0) return Operator::estimate(y, x);
    Buffer<float> unscaled(device(), range().size());
    rescale(device(), y, unscaled.data(), range().size(), 1 / factor_);
    scaled_->estimate(unscaled.data(), x);
  }
  const float* precondition(const float* y) override { return scaled_->precondition(y); }

 private:
  void scale(Method method, const Batch& batch, const Space& result) {
    (*scaled_.*method)(batch);
    rescale(device(), batch.out, batch.out, batch.count * result.size(), factor_);
  }

  float factor_;
  OperatorPtr scaled_;
};

}  // namespace

void rescale(Device& device, const float* in, float* out, std::int64_t size, float factor,
             float offset) {
  for_each<rescale_value>(device, size, in, out, factor, offset);
}

OperatorPtr compose(OperatorPtr outer, OperatorPtr inner) {
  return std::make_shared<Composition>(std::move(outer), std::move(inner));
}

OperatorPtr operator+(OperatorPtr a, OperatorPtr b) {
  return std::make_shared<Sum>(std::move(a), std::move(b));
}

OperatorPtr operator*(float factor, OperatorPtr scaled) {
  return std::make_shared<ScalarMultiple>(factor, std::move(scaled));
}

}  // namespace limn
