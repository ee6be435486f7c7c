#include "io/checkpoint.h"

#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/json_limits.h"
#include "io/binary.h"
#include "io/codecs.h"
#include "io/image_files.h"

namespace limn {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kMagic = "\x89LIMN\r\n\x1a";

Error damaged(const std::string& cause) {
  return Error("the checkpoint is damaged (", cause, "); restore it from a copy, or fit again");
}

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  std::string_view take(std::uint64_t count, std::size_t size = 1) {
    if (count > rest_.size() / size) throw damaged("it holds less than its header says");
    const std::string_view taken = rest_.substr(0, count * size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <typename T>
  T number() {
    T value;
    std::memcpy(&value, take(sizeof(T)).data(), sizeof(T));
    return value;
  }

  std::vector<float> floats(std::uint64_t count) {
    const std::string_view bytes = take(count, sizeof(float));
    std::vector<float> values(count);
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(values.data()));
    return values;
  }

 private:
  std::string_view rest_;
};

Image read_target(const Json& header, Cursor& cursor) {
  check_picture_size(header.at("width"), header.at("height"));
  const Shape shape{header.at("width"), header.at("height"), header.at("channels")};
  const int bit_depth = header.at("bit_depth");
  if (shape.channels < 1 || shape.channels > kMaxChannels ||
      (bit_depth != 8 && bit_depth != 16 && bit_depth != 32)) {
    throw damaged("its target has an impossible format");
  }
  if (bit_depth == 32) return {shape, bit_depth, cursor.floats(shape.values())};
  const std::string_view samples = cursor.take(shape.values(), bit_depth / 8);
  return unpack_samples({reinterpret_cast<const std::uint8_t*>(samples.data()), samples.size()},
                        shape, bit_depth);
}

Array read_array(const Json& header, Cursor& cursor) {
  Array array{header.at("shape"), {}};
  std::uint64_t count = 1;
  for (const std::int64_t side : array.shape) {
    if (side < 0 || __builtin_mul_overflow(count, side, &count))
      throw damaged("an array has an impossible shape");
  }
  array.values = cursor.floats(count);
  return array;
}

}  // namespace

std::string encode_checkpoint(const Checkpoint& checkpoint) {
  const Image& target = checkpoint.target;
  Json header{{"config", Json::parse(checkpoint.config)},
              {"progress", checkpoint.progress},
              {"target",
               {{"width", target.shape.width},
                {"height", target.shape.height},
                {"channels", target.shape.channels},
                {"bit_depth", target.bit_depth}}},
              {"arrays", Json::array()}};
  for (const auto& [name, array] : checkpoint.state) {
    header["arrays"].push_back({{"name", name}, {"shape", array.shape}});
  }
  const std::string text = header.dump();

  std::string bytes(kMagic);
  append_number<std::uint32_t>(bytes, kCheckpointVersion);
  append_number<std::uint32_t>(bytes, text.size());
  bytes += text;
  if (target.bit_depth == 32) {
    bytes += bytes_of<float>(target.values);
  } else {
    bytes += bytes_of<std::uint8_t>(pack_samples(target, target.bit_depth));
  }
  for (const auto& entry : checkpoint.state) bytes += bytes_of<float>(entry.second.values);
  append_number<std::uint32_t>(bytes, checksum(bytes));
  return bytes;
}

Checkpoint decode_checkpoint(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) throw Error("it is not a limn checkpoint");
  const std::string_view body = bytes.substr(0, bytes.size() - sizeof(std::uint32_t));
  Cursor cursor(body);
  cursor.take(kMagic.size());
  const auto version = cursor.number<std::uint32_t>();
  if (version > kCheckpointVersion) {
    throw Error("the checkpoint has format version ", version, " and this limn reads up to ",
                kCheckpointVersion, "; update limn");
  }
  if (Cursor(bytes.substr(body.size())).number<std::uint32_t>() != checksum(body)) {
    throw damaged("its checksum is wrong, so it was truncated or changed");
  }
  try {
    const Json header = Json::parse(cursor.take(cursor.number<std::uint32_t>()), refuse_deep_json);
    Checkpoint checkpoint{header.at("config").dump(),
                          header.at("progress"),
                          read_target(header.at("target"), cursor),
                          {}};
    for (const Json& entry : header.at("arrays")) {
      checkpoint.state[entry.at("name")] = read_array(entry, cursor);
    }
    if (!cursor.at_end()) throw damaged("it holds more than its header says");
    return checkpoint;
  } catch (const Json::exception& failure) {
    throw damaged(failure.what());
  }
}

bool is_checkpoint(const Path& path) {
  std::string start(kMagic.size(), '\0');
  // A pipe can be read only once.
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) {
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  }
  return start == kMagic || extension_of(path) == ".limn";
}

Input load_input(const Path& path) {
  const std::string bytes = read_file(path);
  try {
    if (bytes.starts_with(kMagic)) return decode_checkpoint(bytes);
    if (extension_of(path) == ".limn") throw damaged("it does not start as one");
    return decode_image(bytes);
  } catch (const Error& failure) {
    throw Error("cannot read ", path.string(), ": ", failure.what());
  }
}

void save_checkpoint(const Path& path, const Checkpoint& checkpoint) {
  write_file(path, encode_checkpoint(checkpoint));
}

}  // namespace limn
