// Checkpoints, or .limn files, from which training can resume. docs/spec/limn.md specifies the
// format.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "limn/array.h"
#include "limn/image.h"
#include "limn/image_files.h"
#include "limn/packed_file.h"

namespace limn {

// The newest version of the format. Version 2 adds the meaning of the target's channels, and
// version 3 volumes and more than four channels. A file has the oldest version that can hold it.
inline constexpr std::uint32_t kCheckpointVersion = 3;

// The whole state of a fit, in host memory and independent of any device.
struct Checkpoint {
  std::string config;                      // every setting, as JSON
  std::map<std::string, double> progress;  // counts of steps and seconds, and the schedule's state
  Image target;                            // the picture or the measurement that is being fitted
  Arrays state;                            // the model's parameters and the optimiser's state
};

// Returns the bytes of a .limn file. `checkpoint.config` must be valid JSON.
std::string encode_checkpoint(const Checkpoint& checkpoint);
// Parses the bytes of a .limn file. Throws Error if they are damaged or of a newer version.
Checkpoint decode_checkpoint(std::string_view bytes);

// Any of the things that limn can open.
using Input = std::variant<Image, Checkpoint, Packed>;

// Whether the file is a checkpoint or a packed file. Its first bytes decide, or its extension if
// they cannot be read ahead, as with a pipe.
bool holds_a_fit(const Path& path);
// Reads an image, a checkpoint or a packed file, as its content decides. `admit` is called only for
// an image. Throws an Error that names the file if it cannot be read.
Input load_input(const Path& path, const Admission& admit = {});
// As load_input(), with `reader` for an image.
Input read_input(const Path& path, const ImageReader& reader);
// As read_input(), but an image is only described, so a large one has no values.
Input describe_input(const Path& path, const ImageReader& reader);
// Writes a .limn file atomically. Throws Error if it cannot be written.
void save_checkpoint(const Path& path, const Checkpoint& checkpoint);

}  // namespace limn
