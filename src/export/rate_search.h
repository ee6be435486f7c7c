// Drives a model's QuantizedSearch, so that its file ends at a given size.
#pragma once

#include <functional>

#include "limn/trainer.h"

namespace limn {

class RateSearch {
 public:
  // Plans a search whose effort follows that of the trainer's fit, for a file of `bytes`.
  RateSearch(const Trainer& trainer, std::int64_t bytes);

  // Whether the model has a search for this fit, and the fit was long enough to pay for one.
  [[nodiscard]] bool applies() const { return search_ != nullptr; }
  // How much larger than its budget a file should be before the search, which shrinks it.
  [[nodiscard]] double oversize() const;

  // Improves the quantised `parameters`, which are those in use. `exact_size` gives the size of the
  // file that they make as they stand.
  void run(std::span<float> parameters, float step,
           const std::function<std::int64_t()>& exact_size);

 private:
  std::unique_ptr<QuantizedSearch> search_;
  std::int64_t bytes_;
  int sweeps_;
};

}  // namespace limn
