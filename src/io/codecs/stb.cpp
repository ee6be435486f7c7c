// BMP, GIF, TGA and Radiance HDR, through stb_image.
#include <cstdlib>
#include <memory>
#include <set>
#include <utility>

#include "io/codecs/codecs.h"

namespace limn {
namespace {

// The input and the allocator of one call to stb_image. On its own, stb reads zeros past a file's
// end, so read() throws there instead. The session tracks stb's allocations, and frees them even
// after an exception.
class StbSession {
 public:
  StbSession(std::string_view bytes, std::string_view format) : rest_(bytes), format_(format) {
    current = this;
  }
  StbSession(const StbSession&) = delete;
  StbSession& operator=(const StbSession&) = delete;
  ~StbSession() {
    for (void* block : blocks_) std::free(block);
  }

  // Serves as stb's malloc, realloc and free.
  static void* reallocate(void* block, std::size_t bytes) {
    current->blocks_.erase(block);
    if (bytes > 0) return *current->blocks_.insert(std::realloc(block, bytes)).first;
    std::free(block);
    return nullptr;
  }

  // A short read is fine only when stb refills its own buffer, which is the target of its first
  // read. Any other short read means that the file is truncated.
  static int read(void* /*user*/, char* to, int count) {
    if (current->buffer_ == nullptr) current->buffer_ = to;
    const std::size_t got = current->rest_.copy(to, count);
    if (to == current->buffer_ ? got == 0 : got < static_cast<std::size_t>(count))
      throw truncated(current->format_);
    current->rest_.remove_prefix(got);
    return static_cast<int>(got);
  }
  static void skip(void* /*user*/, int count) {
    current->rest_.remove_prefix(std::min<std::size_t>(count, current->rest_.size()));
  }
  static int at_end(void* /*user*/) { return current->rest_.empty() ? 1 : 0; }

 private:
  static inline thread_local StbSession* current = nullptr;

  std::string_view rest_;
  std::string_view format_;
  char* buffer_ = nullptr;
  std::set<void*> blocks_;
};

}  // namespace
}  // namespace limn

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_NO_STDIO
#define STBI_ONLY_BMP
#define STBI_ONLY_GIF
#define STBI_ONLY_HDR
#define STBI_ONLY_TGA
#define STBI_ASSERT(holds) \
  ((holds) ? void() : throw limn::damaged("image", "it contradicts itself"))
#define STBI_MALLOC(bytes) limn::StbSession::reallocate(nullptr, bytes)
#define STBI_REALLOC(block, bytes) limn::StbSession::reallocate(block, bytes)
#define STBI_FREE(block) limn::StbSession::reallocate(block, 0)
#include <stb/stb_image.h>

namespace limn {
namespace {

// `max_pixels_per_byte` is the format's best compression, which bounds the size that a header may
// claim.
Image decode_with_stb(const Encoded& file, std::string_view format, double max_pixels_per_byte,
                      bool is_float = false) {
  const StbSession session(file.bytes, format);
  const auto failure = [&] {
    return damaged(format, stbi_failure_reason() != nullptr ? stbi_failure_reason() : "unknown");
  };
  Shape shape;
  if (stbi_info_from_memory(reinterpret_cast<const stbi_uc*>(file.bytes.data()),
                            static_cast<int>(std::min<std::size_t>(file.bytes.size(), INT32_MAX)),
                            &shape.width, &shape.height, &shape.channels) == 0) {
    throw damaged(format, "its header is invalid, or it is compressed in an unusual way");
  }
  // A BMP whose rows run from the top down has a negative height.
  const double height = std::abs(static_cast<double>(shape.height));
  shape = file.checked(shape.width, height, shape.channels,
                       shape.width * height / max_pixels_per_byte, format);

  if (file.skips_pixels(shape))
    return {shape, is_float ? 32 : 8, {}, "", is_float, 1, usual_channel_kind(shape.channels)};
  const stbi_io_callbacks source{StbSession::read, StbSession::skip, StbSession::at_end};
  if (is_float) {
    const float* values = stbi_loadf_from_callbacks(&source, nullptr, &shape.width, &shape.height,
                                                    &shape.channels, 0);
    if (values == nullptr) throw failure();
    return {shape, 32, {values, values + shape.values()}, "", true, 1, ChannelKind::kColor};
  }
  const stbi_uc* samples =
      stbi_load_from_callbacks(&source, nullptr, &shape.width, &shape.height, &shape.channels, 0);
  if (samples == nullptr) throw failure();
  Image image = unpack_samples({samples, static_cast<std::size_t>(shape.values())}, shape, 8);
  declare_color(image);
  return image;
}

// Counts the frames by walking a GIF's blocks. An image starts with ',' and an extension with '!'.
int gif_frames(std::string_view bytes) {
  const auto byte = [&](std::size_t at) {
    return at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0;
  };
  const auto palette = [&](std::size_t flags) {
    return byte(flags) >= 128 ? 6 << (byte(flags) & 7) : 0;
  };
  int frames = 0;
  for (std::size_t at = 13 + palette(10); byte(at) == ',' || byte(at) == '!'; ++at) {
    frames += byte(at) == ',' ? 1 : 0;
    at += byte(at) == ',' ? 11 + palette(at + 9) : 2;
    while (byte(at) != 0) at += byte(at) + 1;
  }
  return max(frames, 1);
}

Image stack_gif_frames(const Encoded& file, int frames) {
  const Shape frame = decode_with_stb({file.bytes}, "GIF", 4096).shape;
  Image volume = file.checked(Domain::of_slices(frames, frame, ChannelKind::kData), 8, 0, "GIF");
  declare_color(volume);
  if (file.skips_pixels(volume.shape)) return volume;
  const StbSession session(file.bytes, "GIF");
  const stbi_io_callbacks source{StbSession::read, StbSession::skip, StbSession::at_end};
  stbi__context stream;
  stbi__start_callbacks(&stream, const_cast<stbi_io_callbacks*>(&source), nullptr);
  // stb's own loop over the frames reads memory that it has freed.
  const auto gif = std::make_unique<stbi__gif>();
  std::vector<stbi_uc> samples;
  samples.reserve(volume.shape.values());
  for (int index = 0; index < frames; ++index) {
    int channels = 0;
    stbi_uc* two_back = index < 2 ? nullptr : &samples[(index - 2) * frame.values()];
    const stbi_uc* next = stbi__gif_load_next(&stream, gif.get(), &channels, 4, two_back);
    if (next == nullptr || static_cast<const void*>(next) == &stream)
      throw damaged("GIF", "a frame does not decode");
    samples.insert(samples.end(), next, next + frame.values());
  }
  volume.values = unpack_samples(samples, volume.shape, 8).values;
  drop_opaque_alpha(volume);
  return volume;
}

}  // namespace

Image decode_radiance(const Encoded& file) {
  return decode_with_stb(file, "Radiance file", 16, true);
}
Image decode_tga(const Encoded& file) { return decode_with_stb(file, "TGA", 64); }

Image decode_bmp(const Encoded& file) {
  if (is_run_length_bmp(file.bytes))
    return decode_bmp({.bytes = expanded_bmp(file), .only_describes = file.only_describes});
  Image image = decode_with_stb(file, "BMP", 8);
  // Only headers newer than the 40-byte BITMAPINFOHEADER can declare a pixel's fourth byte to be
  // alpha.
  constexpr char kPlainHeaderBytes = 40;
  if (image.domain().has_alpha() && file.bytes[14] == kPlainHeaderBytes) drop_alpha(image);
  return image;
}

Image decode_gif(const Encoded& file) {
  const int frames = gif_frames(file.bytes);
  if (file.stacks() && frames > 1) return stack_gif_frames(file, frames);
  Image image = decode_with_stb(file, "GIF", 4096);
  if (!image.values.empty()) drop_opaque_alpha(image);
  image.frames = frames;
  return image;
}

bool looks_like_tga(std::string_view start) {
  if (start.size() < 18) return false;
  const int kind = static_cast<unsigned char>(start[2]) & ~8;  // without the run-length flag
  const int bits = static_cast<unsigned char>(start[16]);
  return (start[1] == 1 ? kind == 1 : start[1] == 0 && (kind == 2 || kind == 3)) &&
         (bits == 8 || bits == 15 || bits == 16 || bits == 24 || bits == 32);
}

}  // namespace limn
