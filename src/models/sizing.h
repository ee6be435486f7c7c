// Helpers for the functions with which a ModelKind sizes its model.
#pragma once

#include "limn/model.h"

namespace limn {

// These two are for a model of `model.count` primitives, such as splats.

// Sets the count so that the model has about this many parameters.
void count_for_parameters(ModelSettings& settings, const Domain& domain, double parameters);
// Sets an automatic count so that the packed model takes about this many bits. It allows at most
// one primitive for every two pixels.
void count_for_bits(Settings& model, const Domain& domain, double bits, double bits_per_primitive);

// As size_array(), with a volume's slices first.
inline Array size_array_of(const Domain& domain) {
  return {{std::ssize(domain.size)}, {domain.size.begin(), domain.size.end()}};
}

}  // namespace limn
