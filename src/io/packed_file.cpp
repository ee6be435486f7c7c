// Reads and writes the container of an .lmz file. A model's Codec writes the stream inside it.
#include "limn/packed_file.h"

#include <algorithm>

#include "io/binary.h"
#include "io/codecs/codecs.h"

namespace limn {
namespace {

// The header has a byte of flags. Bits 0 and 1 are the number of channels less one, and bits 2 and
// 3 are log2 of the bytes in a sample. These are the higher bits.
enum PackedFlag { kIsLinear = 16, kHasRange = 32, kHasRecipe = 64, kIsExtended = 128 };

// From this version on, kIsExtended says that the file gives its channels, slices and placement.
constexpr std::uint32_t kPackedVersionWithVolumes = 3;
// Such a file needs no bits for its number of channels, so the lowest marks a mesh's distances.
constexpr int kHoldsDistances = 1;

// From this version on, a byte for the kind of channel follows the flags. It is the kind's index in
// kPackedKinds. A spare flag would not do, because a reader of version 1 ignores it.
constexpr std::uint32_t kPackedVersionWithKind = 2;
constexpr std::array kPackedKinds{ChannelKind::kColor, ChannelKind::kColorAlpha,
                                  ChannelKind::kComplex, ChannelKind::kData,
                                  ChannelKind::kPremultiplied};

ChannelKind take_channel_kind(Cursor& cursor, int channels) {
  const std::size_t index = cursor.number<std::uint8_t>();
  if (index >= kPackedKinds.size() || !is_possible(kPackedKinds[index], channels))
    throw cursor.damaged("its kind of channel is impossible");
  return kPackedKinds[index];
}

// Writes an unsigned LEB128 number: seven bits in each byte, the lowest first. A byte's top bit
// says that more follow.
void append_count(std::string& bytes, std::uint64_t count) {
  for (; count >= 128; count >>= 7) bytes += static_cast<char>(count | 128);
  bytes += static_cast<char>(count);
}

std::uint64_t take_count(Cursor& cursor) {
  std::uint64_t count = 0;
  for (int shift = 0; shift < 49; shift += 7) {
    const std::uint64_t byte = cursor.number<std::uint8_t>();
    count |= (byte & 127) << shift;
    if (byte < 128) return count;
  }
  throw cursor.damaged("a number is too long");
}

// Writes the text's length, the length of its zlib stream, and that stream. If compression does not
// help, the second length is 0 and the text follows as it is.
void append_text(std::string& bytes, std::string_view text) {
  std::string stream(text.size(), '\0');
  uLongf size = stream.size();
  const bool shrinks = compress2(reinterpret_cast<Bytef*>(stream.data()), &size,
                                 reinterpret_cast<const Bytef*>(text.data()), text.size(),
                                 Z_BEST_COMPRESSION) == Z_OK;
  append_count(bytes, text.size());
  append_count(bytes, shrinks ? size : 0);
  bytes += shrinks ? std::string_view(stream).substr(0, size) : text;
}

std::string take_text(Cursor& cursor) {
  uLongf size = take_count(cursor);
  const std::string_view stream = cursor.take(take_count(cursor));
  if (stream.empty()) return std::string(cursor.take(size));
  if (static_cast<double>(size) > kBestDeflateRatio * static_cast<double>(stream.size())) {
    throw cursor.damaged("it holds less than its header says");
  }
  std::string text(size, '\0');
  if (uncompress(reinterpret_cast<Bytef*>(text.data()), &size,
                 reinterpret_cast<const Bytef*>(stream.data()), stream.size()) != Z_OK) {
    throw cursor.damaged("a text does not unpack");
  }
  return text;
}

}  // namespace

std::string encode_packed(const Packed& packed) {
  const Image& picture = packed.picture;
  const bool has_range = packed.range != ValueRange() || packed.knee != 0;
  require_possible_kind(picture);
  const bool is_extended = picture.slices > 0 || picture.shape.channels > kMaxChannels;
  const std::uint32_t version =
      std::max(packed.min_version, is_extended                 ? kPackedVersionWithVolumes
                                   : has_unusual_kind(picture) ? kPackedVersionWithKind
                                                               : 1);
  const int extended_flags = kIsExtended | (picture.stands_for_mesh() ? kHoldsDistances : 0);
  std::string bytes(kPackedSignature);
  append_number<std::uint8_t>(bytes, version);
  append_number<std::uint8_t>(
      bytes, (is_extended ? extended_flags : picture.shape.channels - 1) |
                 picture.bit_depth / 16 << 2 | (picture.is_linear ? kIsLinear : 0) |
                 (has_range ? kHasRange : 0) | (packed.recipe != 0 ? kHasRecipe : 0));
  if (is_extended) {
    append_count(bytes, picture.shape.channels);
    append_count(bytes, picture.slices);
    append_number<decltype(Placement::vectors)>(bytes, picture.placement.vectors);
  }
  if (version >= kPackedVersionWithKind) {
    append_number<std::uint8_t>(
        bytes, std::ranges::find(kPackedKinds, picture.domain().kind) - kPackedKinds.begin());
  }
  append_count(bytes, picture.shape.width);
  append_count(bytes, picture.domain().slice().height);
  append_number<float>(bytes, packed.step);
  if (has_range) {
    for (const float value : {packed.range.low, packed.range.high, packed.knee})
      append_number<float>(bytes, value);
  }
  if (packed.recipe != 0) append_number<std::uint32_t>(bytes, packed.recipe);
  append_text(bytes, packed.config);
  append_text(bytes, picture.profile);
  bytes += packed.parameters;
  append_number<std::uint32_t>(bytes, checksum(bytes));
  return bytes;
}

Packed decode_packed(std::string_view bytes) {
  Cursor cursor(bytes, "packed file");
  const std::uint32_t version = cursor.open<std::uint8_t>(kPackedSignature, kPackedVersion);
  const int flags = cursor.number<std::uint8_t>();
  Domain domain{{}, (flags & 3) + 1};
  Placement placement;
  bool holds_distances = false;
  if (version >= kPackedVersionWithVolumes && (flags & kIsExtended) != 0) {
    const std::uint64_t channels = take_count(cursor);
    if (channels < 1 || channels > kMaxDataChannels)
      throw cursor.damaged("its header is impossible");
    domain.channels = static_cast<int>(channels);
    if (const std::uint64_t slices = take_count(cursor); slices > 0)
      domain.size.push_back(static_cast<std::int64_t>(slices));
    placement = Placement{cursor.number<decltype(Placement::vectors)>()}.or_default();
    holds_distances = (flags & kHoldsDistances) != 0;
  }
  std::optional<ChannelKind> kind;
  if (version >= kPackedVersionWithKind) kind = take_channel_kind(cursor, domain.channels);
  const auto width = static_cast<std::int64_t>(take_count(cursor));
  domain.size.insert(domain.size.end(), {static_cast<std::int64_t>(take_count(cursor)), width});
  check_size(domain);
  if (holds_distances && (!domain.is_volume() || domain.channels != 1))
    throw cursor.damaged("its header is impossible");
  Packed packed;
  if (version > kPackedVersionWithKind) packed.min_version = version;
  packed.picture = Image::of(domain, 8 << (flags >> 2 & 3));
  packed.picture.placement = placement;
  packed.picture.holds_distances = holds_distances;
  packed.picture.channel_kind = kind;
  packed.picture.is_linear = (flags & kIsLinear) != 0;
  packed.step = cursor.number<float>();
  if ((flags & kHasRange) != 0) {
    for (float* value : {&packed.range.low, &packed.range.high, &packed.knee})
      *value = cursor.number<float>();
  }
  if (packed.picture.bit_depth > 32 || !(packed.step > 1e-12F && packed.step < 1e12F) ||
      !std::isfinite(packed.range.low) || !std::isfinite(packed.range.high) ||
      !(packed.range.span() > 0) || !(packed.knee >= 0 && std::isfinite(packed.knee))) {
    throw cursor.damaged("its header is impossible");
  }
  if ((flags & kHasRecipe) != 0) packed.recipe = cursor.number<std::uint32_t>();
  packed.config = take_text(cursor);
  attach_profile(packed.picture, take_text(cursor));
  packed.parameters = cursor.rest();
  return packed;
}

}  // namespace limn
