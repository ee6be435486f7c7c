#include "core/error.h"

#include <new>

namespace limn {

std::string explain(const std::exception& failure) {
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr) {
    return "out of memory; use a smaller picture or a lower model.count";
  }
  return failure.what();
}

}  // namespace limn
