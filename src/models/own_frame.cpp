#include "models/own_frame.h"

#include <algorithm>
#include <array>

#include "limn/error.h"

namespace limn {

void check_own_frame_optimizer(std::string_view model, const Settings& optimizer) {
  // These two only wrap another optimiser.
  if (optimizer.is("Batched") || optimizer.is("ExponentialDecay")) {
    return check_own_frame_optimizer(model, optimizer.nested().front());
  }
  if (!optimizer.is("Adam") && !optimizer.is("SGD")) {
    throw UsageError(model, " cannot use the optimizer ", optimizer.component().otype,
                     "; choose from Adam, SGD, Batched, ExponentialDecay");
  }
  constexpr std::array kUsable{"learning_rate", "beta1", "beta2", "epsilon", "max_update"};
  for (const Setting* setting : optimizer.table()) {
    if (optimizer.get(setting->key) != setting->initial &&
        std::count(kUsable.begin(), kUsable.end(), setting->key) == 0) {
      throw UsageError(model, " cannot use optimizer.", setting->key, "; leave it out");
    }
  }
}

bool needs_preconditioning(const Optimizer& optimizer) {
  const Settings* innermost = &optimizer.settings();
  while (!innermost->nested().empty()) innermost = innermost->nested().data();
  return innermost->is("SGD");
}

}  // namespace limn
