#pragma once

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "options/options.h"

namespace limn {

using Json = nlohmann::ordered_json;

// One result on standard output. JSON has null for an infinite PSNR.
void print_result(const Options& options, const Json& json, const std::string& text);
void report_picture(const Options& options, Shape shape);  // that -o names

// Throws now, before any work, if `output` cannot be written or is `input` itself.
void check_output(const Path& output, const Path& input);
// The inputs, and then the reference and the files of --operator.
std::vector<Path> files_read(const Options& options);

// Obeys --stretch, or else warns if the format cannot show values of this range.
void save_picture(const Options& options, const Path& path, Image picture, ValueRange range);

}  // namespace limn
