// Feeds libFuzzer's bytes to the parser that $LIMN_PARSER names. Anything but an Error is a fault.
#include <sys/mman.h>

#include <cstdlib>
#include <fstream>
#include <map>

#include "compute/cpu_device.h"
#include "config/angle_list.h"
#include "io/binary.h"
#include "io/obj.h"
#include "limn/trainer.h"
#include "limn/unpacking.h"

namespace limn::test {
namespace {

// A file may rightly describe more than a fuzzer has time to draw.
constexpr std::int64_t kMostPixelsDrawn = 1 << 14;

Device& one_core() {
  static CpuDevice cpu(1);
  return cpu;
}

// With a right checksum, or nothing behind it would be reached.
std::string resealed(std::string_view bytes) {
  std::string file(bytes.substr(0, std::max<std::size_t>(bytes.size(), 4) - 4));
  append_number<std::uint32_t>(file, checksum(file));
  return file;
}

void parse_checkpoint(std::string_view bytes) {
  Trainer trainer(one_core(), decode_checkpoint(resealed(bytes)));
  if (trainer.shape().pixels() <= kMostPixelsDrawn) trainer.render();
}

void parse_packed(std::string_view bytes) {
  const Packed packed = decode_packed(resealed(bytes));
  unpack(one_core(), packed, {16, 16});
}

void parse_settings(std::string_view text) {
  ConfigChanges changes;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) changes.assignments.push_back(line);
  Config().apply_json(changes.applied_to({}).to_json());
}

// For the parsers that take only a path.
Path as_file(std::string_view text) {
  static const int file = memfd_create("input", 0);
  Path path = concat("/proc/self/fd/", file);
  std::ofstream(path, std::ios::binary) << text;
  return path;
}

const std::map<std::string, void (*)(std::string_view)> kParsers{
    {"checkpoint", parse_checkpoint},
    {"lmz", parse_packed},
    {"npy",
     [](std::string_view bytes) {
       if (bytes.starts_with("\x93NUMPY")) decode_image(bytes);
     }},
    {"pnm",
     [](std::string_view bytes) {
       if (bytes.starts_with('P')) decode_image(bytes);
     }},
    {"bmp",
     [](std::string_view bytes) {
       // Only files with run lengths have a decoder of limn's own.
       const auto admit = [](Shape shape) {
         if (shape.pixels() > kMostPixelsDrawn) throw Error("too large");
       };
       if (bytes.starts_with("BM") && bytes.size() > 33 && (bytes[30] == 1 || bytes[30] == 2))
         decode_image(bytes, admit);
     }},
    {"nrrd",
     [](std::string_view bytes) {
       if (bytes.starts_with("NRRD")) decode_image(bytes);
     }},
    {"nifti",
     [](std::string_view bytes) {
       if (bytes.size() > 348 && bytes.substr(344, 3) == "n+1" && bytes[0] == '\x5c')
         decode_image(bytes);
     }},
    {"angles", [](std::string_view text) { AngleList::read(as_file(text)); }},
    {"obj", [](std::string_view text) { load_obj(as_file(text)); }},
    {"operator", [](std::string_view spec) { Config().parse("operator", spec); }},
    {"set", parse_settings},
    {"config", [](std::string_view json) { Config().apply_json(json); }}};

}  // namespace
}  // namespace limn::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  static const char* const name = std::getenv("LIMN_PARSER");
  static const auto parse = limn::test::kParsers.at(name != nullptr ? name : "");
  try {
    parse({bytes, size});
  } catch (const limn::Error&) {
  }
  return 0;
}
