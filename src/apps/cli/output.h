// What the commands share for printing results and writing pictures.
#pragma once

#include <nlohmann/json.hpp>

#include "apps/options/options.h"
#include "limn/error.h"

namespace limn {

using Json = nlohmann::ordered_json;

// Prints one result on standard output: `json` with --json, and otherwise `text`. An infinite PSNR
// appears in JSON as null. Throws Error if the output is closed or full.
void print_result(const Options& options, const Json& json, const std::string& text);

// A result that will be printed later.
struct Report {
  Json json;
  std::string text;
};

// Prints the name and shape of the picture that was written to -o.
void report_picture(const Options& options, const Domain& domain);
// Its width, height and channels, and its slices if it is a volume.
Json sides_of(const Domain& domain);
// Loads the image of --reference, or returns an empty one if there is none.
Image load_reference(const Options& options, const Domain& picture);

// Throws if `output` cannot be written or is `input` itself. Call it before any long work.
void check_output(const Path& output, const Path& input);
// The files that a command reads besides its inputs: the config, the reference and the operator's.
std::vector<Path> other_files_read(const Options& options);

// Prints a note for each of the remarks_on() an image that was read from `path`.
void note_remarks(const Options& options, const Path& path, const Image& image);

// Prints what the model has to say of its exports, if anything.
void note_export(const Options& options, const Config& config);

// A packed file's size in bytes and in bits a pixel, as JSON and as text.
Json size_figures(std::int64_t bytes, Shape picture);
std::string size_text(std::int64_t bytes, Shape picture);

// Saves a picture after applying --stretch and --exposure, with a note for whatever the format
// cannot hold. `range` is the span of the picture's values.
void save_picture(const Options& options, const Path& path, const Image& picture, ValueRange range);

}  // namespace limn
