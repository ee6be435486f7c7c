// WebP stills and animations, through libwebp.
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <memory>

#include "io/bitmap.h"
#include "io/codecs/codecs.h"

namespace limn {
namespace {

WebPData webp_data(std::string_view bytes) {
  return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
}

std::string_view view_of(const WebPData& data) {
  return {reinterpret_cast<const char*>(data.bytes), data.size};
}

// The bytes of the chunk called `name`, or none if the file lacks it.
std::string_view webp_chunk(const WebPDemuxer* parts, const char* name) {
  WebPChunkIterator found{};
  const std::string_view bytes =
      WebPDemuxGetChunk(parts, name, 1, &found) != 0 ? view_of(found.chunk) : "";
  WebPDemuxReleaseChunkIterator(&found);
  return bytes;
}

std::string webp_with_profile(std::string_view picture, std::string_view profile) {
  const WebPData given = webp_data(picture);
  const WebPData chunk = webp_data(profile);
  const std::unique_ptr<WebPMux, decltype(&WebPMuxDelete)> mux(WebPMuxCreate(&given, 0),
                                                               WebPMuxDelete);
  WebPData whole{};
  if (WebPMuxSetChunk(mux.get(), "ICCP", &chunk, 0) != WEBP_MUX_OK ||
      WebPMuxAssemble(mux.get(), &whole) != WEBP_MUX_OK) {
    throw Error("cannot put the ICC profile in a WebP; write a PNG");
  }
  std::string bytes(view_of(whole));
  WebPDataClear(&whole);
  return bytes;
}

// Decodes the first `frames`, which together have that shape.
std::vector<float> webp_values(const WebPData& data, Shape shape, int frames) {
  // The animation decoder also takes still pictures, and always gives RGBA.
  const std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)> decoder(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  std::vector<float> values;
  values.reserve(shape.values());
  for (int frame = 0; frame < frames; ++frame) {
    std::uint8_t* canvas = nullptr;
    int time = 0;
    if (!decoder || WebPAnimDecoderGetNext(decoder.get(), &canvas, &time) == 0)
      throw damaged("WebP", "its pixels do not decode");
    for (std::int64_t i = 0; i < shape.values() / frames; ++i) {
      const std::int64_t at = i / shape.channels * 4 + i % shape.channels;
      values.push_back(static_cast<float>(canvas[at]) / 255);
    }
  }
  return values;
}

}  // namespace

Image decode_webp(const Encoded& file) {
  const WebPData data = webp_data(file.bytes);
  WebPBitstreamFeatures features{};
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> parts(WebPDemux(&data),
                                                                       WebPDemuxDelete);
  if (!parts) throw truncated("WebP");
  if (WebPGetFeatures(data.bytes, data.size, &features) != VP8_STATUS_OK)
    throw damaged("WebP", "its header is invalid");
  const auto frames = static_cast<int>(WebPDemuxGetI(parts.get(), WEBP_FF_FRAME_COUNT));
  const int slices = file.stacks() && frames > 1 ? frames : 0;
  const Shape frame{features.width, features.height, features.has_alpha != 0 ? 4 : 3};
  // A flat picture takes only a few bytes at any size, so the file's size sets no bound.
  Image image = file.checked(Domain::of_slices(slices, frame, ChannelKind::kData), 8, 0, "WebP");
  declare_color(image);
  if (!file.skips_pixels(image.shape)) {
    image.values = webp_values(data, image.shape, max(slices, 1));
    if (slices > 0) drop_opaque_alpha(image);
  }
  image.frames = slices > 0 ? 1 : frames;
  attach_profile(image, webp_chunk(parts.get(), "ICCP"));
  return upright(std::move(image), exif_orientation(webp_chunk(parts.get(), "EXIF")));
}

std::string encode_animation(std::span<const Bitmap> frames, int milliseconds_each) {
  constexpr int kLastFramePauseMilliseconds = 1500;
  constexpr int kQuality = 80;
  if (frames.empty()) throw Error("there are no frames to save");
  const std::unique_ptr<WebPAnimEncoder, decltype(&WebPAnimEncoderDelete)> encoder(
      WebPAnimEncoderNew(frames[0].width, frames[0].height, nullptr), WebPAnimEncoderDelete);
  WebPConfig config;
  bool works = encoder && WebPConfigPreset(&config, WEBP_PRESET_PHOTO, kQuality) != 0;
  config.method = 2;  // from 0 for the fastest to 6 for the smallest
  int time = 0;
  for (const Bitmap& frame : frames) {
    WebPPicture picture{};
    works = works && WebPPictureInit(&picture) != 0;
    picture.use_argb = 1;
    picture.width = frame.width;
    picture.height = frame.height;
    works =
        works &&
        WebPPictureImportRGBX(&picture, reinterpret_cast<const std::uint8_t*>(frame.pixels.data()),
                              4 * frame.width) != 0 &&
        WebPAnimEncoderAdd(encoder.get(), &picture, time, &config) != 0;
    WebPPictureFree(&picture);
    time += milliseconds_each;
  }
  WebPData whole{};
  if (!works ||
      WebPAnimEncoderAdd(encoder.get(), nullptr, time + kLastFramePauseMilliseconds, nullptr) ==
          0 ||
      WebPAnimEncoderAssemble(encoder.get(), &whole) == 0) {
    throw Error("cannot encode the animation; record numbered frames");
  }
  std::string bytes(view_of(whole));
  WebPDataClear(&whole);
  return bytes;
}

// Writes a lossless WebP. The format has no grey, so a grey picture is stored as RGB, without its
// profile.
std::string encode_webp(const Image& image) {
  const Shape shape = image.shape;
  // The last of two or four channels of data goes where alpha would.
  const int colors = Domain::of(shape).color_channels();
  const std::vector<std::uint8_t> samples = pack_samples(image, 8);
  std::vector<std::uint32_t> pixels(shape.pixels());
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const std::uint8_t* pixel = &samples[i * shape.channels];
    pixels[i] = colors < shape.channels ? pixel[colors] : 255;
    for (int c = 0; c < 3; ++c) pixels[i] = pixels[i] << 8 | pixel[c % colors];
  }
  WebPConfig config;
  WebPPicture picture;
  WebPMemoryWriter writer;
  WebPMemoryWriterInit(&writer);
  const std::unique_ptr<WebPMemoryWriter, decltype(&WebPMemoryWriterClear)> owner(
      &writer, WebPMemoryWriterClear);
  if (WebPConfigInit(&config) == 0 || WebPConfigLosslessPreset(&config, 2) == 0 ||
      WebPPictureInit(&picture) == 0) {
    throw Error("libwebp is not the version that limn was built with; build it again");
  }
  config.exact = 1;  // keeps the colour under transparent pixels
  picture.use_argb = 1;
  picture.argb = pixels.data();
  picture.argb_stride = picture.width = shape.width;
  picture.height = shape.height;
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = &writer;
  const bool worked = WebPEncode(&config, &picture) != 0;
  WebPPictureFree(&picture);
  if (!worked) throw Error("cannot encode the WebP (error ", picture.error_code, "); write a PNG");
  const std::string_view bytes = view_of({writer.mem, writer.size});
  return image.profile.empty() || colors == 1 ? std::string(bytes)
                                              : webp_with_profile(bytes, image.profile);
}

}  // namespace limn
