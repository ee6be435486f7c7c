// The operators that Python builds from others, or from a function of its own.
#include <algorithm>

#include "apps/python/bindings.h"
#include "limn/config.h"
#include "limn/host_operator.h"
#include "operators/catalog.h"

namespace limn::python {
namespace {

// Maps measurements back to pictures, by the transpose or by the operator's own estimate.
class ReversedOperator final : public LinearOperator {
 public:
  ReversedOperator(OperatorPtr original, bool estimates)
      : LinearOperator(original->device(), original->range(), original->domain()),
        original_(std::move(original)),
        estimates_(estimates) {}

  void forward(const Batch& batch) override {
    if (!estimates_) return original_->transpose(batch);
    for (std::int64_t i = 0; i < batch.count; ++i)
      original_->estimate(batch.in + i * domain().size(), batch.out + i * range().size());
  }
  void transpose(const Batch& batch) override {
    if (estimates_) throw UsageError("fbp has no adjoint and no gradient; detach its input");
    original_->forward(batch);
  }

 private:
  OperatorPtr original_;
  bool estimates_;
};

using SharedFunction = std::shared_ptr<nb::callable>;

class FunctionOperator final : public HostOperator {
 public:
  FunctionOperator(Device& device, Shape picture, Shape measurement, SharedFunction function)
      : HostOperator(device, Space::of(picture), Space::of(measurement)),
        function_(std::move(function)) {}

 private:
  void forward_on_host(std::span<const float> x, std::span<float> y) const override {
    call(x, y, false);
  }
  void transpose_on_host(std::span<const float> y, std::span<float> x) const override {
    call(y, x, true);
  }
  void call(std::span<const float> in, std::span<float> out, bool is_transposed) const {
    const nb::gil_scoped_acquire gil;
    Array given{(is_transposed ? range() : domain()).shape, {in.begin(), in.end()}};
    const auto result =
        nb::cast<HostFloats>((*function_)(to_numpy(std::move(given)), is_transposed));
    require_size("the operator's result", result.size(), std::ssize(out));
    std::copy_n(result.data(), out.size(), out.begin());
  }

  SharedFunction function_;
};

OperatorRecipe reversed(const OperatorRecipe& recipe, bool estimates) {
  return {[make = recipe.make, estimates](Device& device) -> OperatorPtr {
            return std::make_shared<ReversedOperator>(make(device), estimates);
          },
          {},
          recipe.family,
          recipe.gives_complex,
          recipe.takes_complex};
}

}  // namespace

OperatorRecipe adjoint_of(const OperatorRecipe& linear) { return reversed(linear, false); }

OperatorRecipe fbp_of(const OperatorRecipe& scan) {
  require_fbp(scan.settings.value_or(Config().operator_settings()));
  return reversed(scan, true);
}

OperatorRecipe composition_of(const OperatorRecipe& outer, const OperatorRecipe& inner) {
  OperatorRecipe whole{[second = outer.make, first = inner.make](Device& device) {
                         return compose(second(device), first(device));
                       },
                       {},
                       std::max(outer.family, inner.family),
                       inner.takes_complex,
                       outer.gives_complex};
  // A chain of named operators is one that a checkpoint can hold.
  if (outer.settings && inner.settings) {
    whole.settings = Config().parse("operator.otype", "Chain").operator_settings();
    whole.settings->nested() = {*inner.settings, *outer.settings};
  }
  return whole;
}

OperatorRecipe sum_of(const OperatorRecipe& a, const OperatorRecipe& b) {
  return {
      [first = a.make, second = b.make](Device& device) { return first(device) + second(device); },
      {},
      std::max(a.family, b.family),
      a.takes_complex,
      a.gives_complex};
}

OperatorRecipe multiple_of(float factor, const OperatorRecipe& scaled) {
  return {[factor, make = scaled.make](Device& device) { return factor * make(device); },
          {},
          scaled.family,
          scaled.takes_complex,
          scaled.gives_complex};
}

OperatorRecipe recipe_of_function(nb::callable function, Shape picture, Shape measurement,
                                  std::string_view family) {
  // The last owner may be a trainer, which works without the GIL.
  const SharedFunction shared(new nb::callable(std::move(function)), [](nb::callable* owned) {
    const nb::gil_scoped_acquire gil;
    delete owned;
  });
  return {[=](Device& device) -> OperatorPtr {
            return std::make_shared<FunctionOperator>(device, picture, measurement, shared);
          },
          {},
          static_cast<OperatorFamily>(std::ranges::find(kOperatorFamilyNames, family) -
                                      kOperatorFamilyNames.begin())};
}

}  // namespace limn::python
