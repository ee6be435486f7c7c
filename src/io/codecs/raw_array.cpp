#include "io/codecs/raw_array.h"

#include <zlib.h>

#include <memory>

#include "core/memory.h"

namespace limn {

double RawArray::bytes() const {
  return axes.length('z') * axes.length('y') * axes.length('x') * axes.length('c') * size;
}

Image RawArray::describe(const Encoded& file, double min_bytes, std::string_view format) const {
  Image image = file.checked(axes.domain(), kind == 'u' && size == 1 ? 8 : 32, min_bytes, format);
  image.frames = axes.frames();
  if (!axes.note.empty()) image.notes.push_back(axes.note);
  declare_array_channels(image);
  return image;
}

std::vector<float> RawArray::read(std::string_view data, std::string_view format) const {
  if (static_cast<double>(data.size()) < bytes()) throw truncated(format);
  const SampleReader read_one = sample_reader(kind, size);
  const float white = kind == 'u' && size == 1 ? 255 : 1;
  return axes.gather(
      [&](std::int64_t i) {
        const char* first = &data[i * size];
        if (!is_big_endian) return read_one(first) / white;
        char sample[8];
        std::reverse_copy(first, first + size, sample);
        return read_one(sample) / white;
      },
      by_columns);
}

Placement placement_in_order(const Placement& stored, std::string_view order) {
  std::string spatial(order);
  std::erase(spatial, 'c');
  Placement placement = stored;
  for (std::size_t axis = 0; axis < 3 && spatial.size() == 3; ++axis)
    placement.vectors[axis] = stored.vectors[2 - spatial.find("xyz"[axis])];
  return placement;
}

std::string gunzip(std::string_view stream, std::size_t count, std::string_view format) {
  require_host_memory("unpacking it", static_cast<double>(count), "shrink or crop it first");
  std::string bytes(count, '\0');
  z_stream state{};
  constexpr int kGzipWindowBits = 16 + MAX_WBITS;
  if (inflateInit2(&state, kGzipWindowBits) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&state, inflateEnd);
  std::size_t done = 0;
  // zlib counts in 32 bits, so it gets a piece at a time.
  constexpr std::size_t kPiece = 1 << 30;
  while (done < count && !stream.empty()) {
    state.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(stream.data()));
    state.next_out = reinterpret_cast<Bytef*>(&bytes[done]);
    const uInt given = state.avail_in = std::min(stream.size(), kPiece);
    const uInt room = state.avail_out = std::min(count - done, kPiece);
    const int status = inflate(&state, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) throw damaged(format, "it does not unpack");
    stream.remove_prefix(given - state.avail_in);
    done += room - state.avail_out;
    // Parallel compressors write several streams, one after another.
    if (status == Z_STREAM_END) inflateReset(&state);
  }
  bytes.resize(done);
  return bytes;
}

}  // namespace limn
