// Reads and writes .limn files. One holds a signature, a version, a JSON header, the target's
// samples, its profile, the arrays of the state, and a CRC-32.
#include "limn/checkpoint.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "core/json_limits.h"
#include "core/memory.h"
#include "io/binary.h"
#include "io/checkpoint_progress.h"
#include "io/codecs/codecs.h"
#include "io/file_writing.h"
#include "limn/mesh.h"

namespace limn {
namespace {

constexpr std::string_view kCheckpointSignature = "\x89LIMN\r\n\x1a";

// A reader of version 1 ignores keys that it does not know, and would take data for alpha. The
// higher version makes it refuse such a file.
constexpr std::uint32_t kCheckpointVersionWithKind = 2;
constexpr std::uint32_t kCheckpointVersionWithVolumes = 3;

std::vector<float> take_floats(Cursor& cursor, std::uint64_t count) {
  const std::string_view bytes = cursor.take(count, sizeof(float));
  std::vector<float> values(count);
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(values.data()));
  return values;
}

// Reads a size from the header. A double holds every whole number under 2^53 exactly.
std::int64_t whole_number(const nlohmann::json& number, const Cursor& cursor) {
  const double value = number;
  if (!(value >= 0 && value < 0x1p53)) throw cursor.damaged("a size is impossible");
  return static_cast<std::int64_t>(value);
}

ChannelKind read_channel_kind(const std::string& name, int channels, const Cursor& cursor) {
  for (const ChannelKind kind :
       {ChannelKind::kColor, ChannelKind::kColorAlpha, ChannelKind::kComplex, ChannelKind::kData,
        ChannelKind::kPremultiplied}) {
    if (name == channel_kind_name(kind) && is_possible(kind, channels)) return kind;
  }
  throw cursor.damaged("its target has an impossible kind of channel");
}

Image read_target(const nlohmann::json& header, std::uint32_t version, Cursor& cursor) {
  const std::int64_t channels = whole_number(header.at("channels"), cursor);
  const std::int64_t bit_depth = whole_number(header.at("bit_depth"), cursor);
  if (channels < 1 || channels > kMaxDataChannels ||
      (bit_depth != 8 && bit_depth != 16 && bit_depth != 32)) {
    throw cursor.damaged("its target has an impossible format");
  }
  Domain domain{
      {whole_number(header.at("height"), cursor), whole_number(header.at("width"), cursor)},
      static_cast<int>(channels)};
  if (header.contains("slices"))
    domain.size.insert(domain.size.begin(), whole_number(header.at("slices"), cursor));
  check_size(domain);
  const Shape shape = domain.shape();
  Image target{shape, static_cast<int>(bit_depth), {}};
  // A copy of the cursor checks that the samples are there, before any memory is taken for them.
  const std::string_view samples = Cursor(cursor).take(shape.values(), bit_depth / 8);
  require_host_memory("its target", 4 * static_cast<double>(shape.values()),
                      "open it on a larger machine");
  if (bit_depth == 32) {
    target.values = take_floats(cursor, shape.values());
  } else {
    target = unpack_samples(
        {reinterpret_cast<const std::uint8_t*>(cursor.take(samples.size()).data()), samples.size()},
        shape, target.bit_depth);
  }
  if (version >= kCheckpointVersionWithKind)
    target.channel_kind = read_channel_kind(header.at("channel_kind"), shape.channels, cursor);
  if (domain.is_volume()) {
    target.slices = domain.depth();
    target.placement = Placement{header.at("placement")}.or_default();
    target.holds_distances = header.value("distances", false);
    if (target.holds_distances && shape.channels != 1)
      throw cursor.damaged("its target has an impossible format");
    target.view_degrees = header.value("view_degrees", std::vector<float>());
    if (!target.view_degrees.empty() && std::ssize(target.view_degrees) != target.slices)
      throw cursor.damaged("its angles do not match its views");
  }
  target.is_linear = header.value("linear", false);
  attach_profile(target, cursor.take(whole_number(header.value("profile_bytes", 0.0), cursor)));
  if (domain.is_volume() && header.contains("faces")) {
    Mesh mesh{take_floats(cursor, 3 * whole_number(header.at("vertices"), cursor)), {}};
    for (std::int64_t i = 3 * whole_number(header.at("faces"), cursor); i > 0; --i)
      mesh.faces.push_back(cursor.number<std::int32_t>());
    check_mesh(mesh);
    target.surface = std::make_shared<const Mesh>(std::move(mesh));
  }
  return target;
}

Array read_array(const nlohmann::json& header, Cursor& cursor) {
  Array array;
  std::uint64_t count = 1;
  for (const nlohmann::json& side : header.at("shape")) {
    array.shape.push_back(whole_number(side, cursor));
    if (__builtin_mul_overflow(count, array.shape.back(), &count))
      throw cursor.damaged("a size is impossible");
  }
  array.values = take_floats(cursor, count);
  return array;
}

bool starts_as_a_fit(std::string_view bytes) {
  return bytes.starts_with(kCheckpointSignature) || bytes.starts_with(kPackedSignature);
}

bool is_named_as_a_fit(const Path& path) {
  return extension_of(path) == ".limn" || extension_of(path) == ".lmz";
}

// The bytes that come before the target's samples.
std::string checkpoint_start(const Checkpoint& checkpoint) {
  using Json = nlohmann::json;
  const Image& target = checkpoint.target;
  Json header{{"config", Json::parse(checkpoint.config)},
              {"progress", checkpoint.progress},
              {"target",
               {{"width", target.shape.width},
                {"height", target.domain().slice().height},
                {"channels", target.shape.channels},
                {"bit_depth", target.bit_depth},
                {"linear", target.is_linear},
                {"profile_bytes", target.profile.size()}}},
              {"arrays", Json::array()}};
  require_possible_kind(target);
  const std::uint32_t version = target.slices > 0 || target.shape.channels > kMaxChannels
                                    ? kCheckpointVersionWithVolumes
                                : has_unusual_kind(target) ? kCheckpointVersionWithKind
                                                           : 1;
  if (version >= kCheckpointVersionWithKind)
    header["target"]["channel_kind"] = channel_kind_name(target.domain().kind);
  if (target.slices > 0)
    header["target"].update({{"slices", target.slices}, {"placement", target.placement.vectors}});
  if (target.holds_distances) header["target"]["distances"] = true;
  if (!target.view_degrees.empty()) header["target"]["view_degrees"] = target.view_degrees;
  if (target.surface) {
    header["target"].update({{"vertices", target.surface->vertices.size() / 3},
                             {"faces", target.surface->faces.size() / 3}});
  }
  for (const auto& [name, array] : checkpoint.state)
    header["arrays"].push_back({{"name", name}, {"shape", array.shape}});
  const std::string text = header.dump();

  std::string bytes(kCheckpointSignature);
  append_number<std::uint32_t>(bytes, version);
  append_number<std::uint32_t>(bytes, text.size());
  return bytes + text;
}

// Integer samples are converted a piece at a time, so that saving needs no second copy of them.
void stream_samples(const Image& target, const ByteSink& sink) {
  if (target.bit_depth == 32) return sink(bytes_of<float>(target.values));
  constexpr std::ptrdiff_t kValuesInPiece = 1 << 16;
  Image piece;
  for (auto from = target.values.begin(); from != target.values.end();
       from += std::ssize(piece.values)) {
    piece.values.assign(from, from + std::min(kValuesInPiece, target.values.end() - from));
    sink(bytes_of<std::uint8_t>(pack_samples(piece, target.bit_depth)));
  }
}

void stream_checkpoint(const Checkpoint& checkpoint, const ByteSink& sink) {
  std::uint32_t sum = 0;
  const ByteSink summed = [&](std::string_view bytes) {
    sum = checksum(bytes, sum);
    sink(bytes);
  };
  summed(checkpoint_start(checkpoint));
  stream_samples(checkpoint.target, summed);
  summed(checkpoint.target.profile);
  if (const std::shared_ptr<const Mesh>& mesh = checkpoint.target.surface) {
    summed(bytes_of<float>(mesh->vertices));
    summed(bytes_of<int>(mesh->faces));
  }
  for (const auto& entry : checkpoint.state) summed(bytes_of<float>(entry.second.values));
  std::string end;
  append_number<std::uint32_t>(end, sum);
  sink(end);
}

}  // namespace

std::string encode_checkpoint(const Checkpoint& checkpoint) {
  const Image& target = checkpoint.target;
  std::size_t size = checkpoint_start(checkpoint).size() + sizeof(std::uint32_t) +
                     target.values.size() * target.bit_depth / 8 + target.profile.size();
  for (const auto& entry : checkpoint.state) size += entry.second.values.size() * sizeof(float);
  std::string bytes;
  bytes.reserve(size);
  stream_checkpoint(checkpoint, [&](std::string_view part) { bytes += part; });
  return bytes;
}

SavedProgress read_progress(const Path& path) {
  if (!read_start(path).starts_with(kCheckpointSignature)) return {};
  std::ifstream file(path, std::ios::binary);
  file.ignore(kCheckpointSignature.size() + 2 * sizeof(std::uint32_t));
  try {
    // Unlike parse(), this stops at the end of the header.
    nlohmann::json header;
    file >> header;
    return header.at("progress");
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

Checkpoint decode_checkpoint(std::string_view bytes) {
  using Json = nlohmann::json;
  Cursor cursor(bytes, "checkpoint");
  const std::uint32_t version =
      cursor.open<std::uint32_t>(kCheckpointSignature, kCheckpointVersion);
  try {
    const Json header = Json::parse(cursor.take(cursor.number<std::uint32_t>()), refuse_deep_json);
    Checkpoint checkpoint{header.at("config").dump(),
                          header.at("progress"),
                          read_target(header.at("target"), version, cursor),
                          {}};
    for (const Json& entry : header.at("arrays")) {
      checkpoint.state[entry.at("name")] = read_array(entry, cursor);
    }
    if (!cursor.rest().empty()) throw cursor.damaged("it holds more than its header says");
    return checkpoint;
  } catch (const Json::exception& failure) {
    throw cursor.damaged(failure.what());
  } catch (const UsageError& failure) {
    throw cursor.damaged(failure.what());
  }
}

bool holds_a_fit(const Path& path) {
  const std::string start = read_start(path);
  return start.empty() ? is_named_as_a_fit(path) : starts_as_a_fit(start);
}

namespace {

Input input_from(const Path& path, const ImageReader& reader, bool only_describes) {
  if (reader.stacks(path) || is_mesh_path(path)) return reader.load(path);
  const auto recognize = [&](std::string_view start) {
    try {
      if (!starts_as_a_fit(start)) require_known_format(start);
    } catch (const Error&) {
      if (!is_named_as_a_fit(path)) throw;
      throw Cursor(start, extension_of(path) == ".lmz" ? "packed file" : "checkpoint")
          .damaged("it does not start as one");
    }
  };
  return decode_file(path, recognize, [&](std::string_view bytes) -> Input {
    if (bytes.starts_with(kCheckpointSignature)) return decode_checkpoint(bytes);
    if (bytes.starts_with(kPackedSignature)) return decode_packed(bytes);
    return only_describes ? reader.describe(bytes) : reader.decode(bytes);
  });
}

}  // namespace

Input load_input(const Path& path, const Admission& admit) {
  return read_input(path, {.admit = admit});
}

Input read_input(const Path& path, const ImageReader& reader) {
  return input_from(path, reader, false);
}

Input describe_input(const Path& path, const ImageReader& reader) {
  return input_from(path, reader, true);
}

void save_checkpoint(const Path& path, const Checkpoint& checkpoint) {
  write_file_in_parts(path, [&](const ByteSink& sink) { stream_checkpoint(checkpoint, sink); });
}

}  // namespace limn
