#pragma once

#include "core/error.h"

namespace limn {

// A callback for nlohmann::json::parse. Copying and printing JSON recurse, so its depth is limited.
inline constexpr auto refuse_deep_json = [](int depth, auto /*event*/, auto& /*value*/) {
  constexpr int kMaxDepth = 32;
  if (depth > kMaxDepth) throw UsageError("the JSON is nested more than ", kMaxDepth, " deep");
  return true;
};

}  // namespace limn
