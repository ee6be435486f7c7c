#pragma once

#include <iostream>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "options/options.h"

namespace limn {

using Json = nlohmann::ordered_json;

// One result on standard output. JSON has null for an infinite PSNR.
inline void print_result(const Options& options, const Json& json, const std::string& text) {
  // A file's name need not be UTF-8.
  std::cout << (options.json ? json.dump(-1, ' ', false, Json::error_handler_t::replace) : text)
            << std::endl;
  if (!std::cout) throw Error("cannot write to standard output");
}

// Throws now, before any work, if `output` cannot be written or is `input` itself.
inline void check_output(const Path& output, const Path& input) {
  std::error_code ignored;
  if (std::filesystem::equivalent(output, input, ignored)) {
    throw UsageError(output.string(), " is an input; choose another name for the output");
  }
  require_writable(output);
}

}  // namespace limn
