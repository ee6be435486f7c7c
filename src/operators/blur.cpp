// A blur: a Gaussian, which resample.cpp applies along each axis, or a convolution with any kernel.
#include "compute/for_each.h"
#include "limn/operators.h"
#include "operators/kind_settings.h"
#include "operators/reflect.h"

namespace limn {
namespace {

struct Kernel {
  const float* weights;
  int width;
  int height;
  int channels;  // 1, or as many as the picture has

  // The weight in row `j` and column `i`, for one of those channels.
  [[nodiscard]] LIMN_HOST_DEVICE float at(int j, int i, int channel) const {
    return weights[(j * width + i) * channels + channel];
  }
};

// The pixel to which a flat index into a batch belongs.
struct ValuePosition {
  int x;
  int y;
  const float* plane;  // this picture's first value of this channel

  LIMN_HOST_DEVICE static ValuePosition of(std::int64_t index, const float* values,
                                           const Shape& shape) {
    const auto pixel = static_cast<int>(index % shape.values() / shape.channels);
    return {pixel % shape.width, pixel / shape.width,
            values + index - std::int64_t{pixel} * shape.channels};
  }
};

// Computes one value of the convolution directly, with the picture reflected about its border.
LIMN_HOST_DEVICE void convolve_value(std::int64_t index, Batch batch, Shape shape, Kernel kernel) {
  const ValuePosition at = ValuePosition::of(index, batch.in, shape);
  const auto channel = static_cast<int>(index % kernel.channels);
  float sum = 0;
  for (int j = 0; j < kernel.height; ++j) {
    const float* row =
        at.plane + shape.index(0, reflect(at.y + kernel.height / 2 - j, shape.height));
    for (int i = 0; i < kernel.width; ++i) {
      sum += kernel.at(j, i, channel) *
             row[reflect(at.x + kernel.width / 2 - i, shape.width) * shape.channels];
    }
  }
  batch.out[index] = sum;
}

// Computes one value of the transpose, which is a correlation. The convolution reads a pixel in its
// own place and in its mirror image across each border, so the transpose gathers from around all of
// those.
LIMN_HOST_DEVICE void correlate_value(std::int64_t index, Batch batch, Shape shape, Kernel kernel) {
  const ValuePosition at = ValuePosition::of(index, batch.in, shape);
  const auto mirrored = [](int position, int mirror, int side) {
    return mirror == 0 ? position : (mirror < 0 ? -1 : 2 * side - 1) - position;
  };
  const auto channel = static_cast<int>(index % kernel.channels);
  float sum = 0;
  for (int down = -1; down <= 1; ++down) {
    const int top = mirrored(at.y, down, shape.height) - kernel.height / 2;
    for (int j = max(-top, 0); j < min(kernel.height, shape.height - top); ++j) {
      const float* row = at.plane + shape.index(0, top + j);
      for (int across = -1; across <= 1; ++across) {
        const int left = mirrored(at.x, across, shape.width) - kernel.width / 2;
        for (int i = max(-left, 0); i < min(kernel.width, shape.width - left); ++i) {
          sum += kernel.at(j, i, channel) * row[(left + i) * shape.channels];
        }
      }
    }
  }
  batch.out[index] = sum;
}

class Convolution final : public LinearOperator {
 public:
  Convolution(Device& device, Shape picture, const Array& kernel)
      : LinearOperator(device, Space::of(picture), Space::of(picture)),
        picture_(picture),
        weights_(device, kernel.values),
        kernel_{weights_.data(), static_cast<int>(kernel.shape[1]),
                static_cast<int>(kernel.shape[0]),
                kernel.shape.size() == 3 ? picture.channels : 1} {}

  void forward(const Batch& batch) override {
    for_each<convolve_value>(device(), batch.count * picture_.values(), batch, picture_, kernel_);
  }
  void transpose(const Batch& batch) override {
    for_each<correlate_value>(device(), batch.count * picture_.values(), batch, picture_, kernel_);
  }

 private:
  Shape picture_;
  Buffer<float> weights_;
  Kernel kernel_;
};

// Gives a kernel of several channels one for each of the picture's. Alpha gets the mean of the
// colours' kernels, and so does a grey picture.
Array kernel_for(const Domain& picture, const Array& given) {
  if (given.shape.size() != 3 || given.shape[2] == picture.channels) return given;
  const std::int64_t own = given.shape[2];
  if (!picture.is_color() || own != 3)
    throw Error("the kernel has ", own, " channels, and the picture ", picture.channels);
  Array kernel{{given.shape[0], given.shape[1], picture.channels}, {}};
  for (auto pixel = given.values.begin(); pixel != given.values.end(); pixel += own) {
    for (int c = 0; c < picture.channels; ++c) {
      kernel.values.push_back(c < own && picture.color_channels() == own
                                  ? pixel[c]
                                  : (pixel[0] + pixel[1] + pixel[2]) / 3);
    }
  }
  return kernel;
}

OperatorPtr make_blur(Device& device, const Settings& link, const Domain& domain) {
  const Shape picture = domain.shape();
  if (!link.file().content) return make_volume_blur(device, domain, link.get("sigma"));
  if (domain.is_volume())
    throw UsageError("a volume's blur is a Gaussian; give sigma, and no file");
  Array kernel = kernel_for(domain, *link.file().content);
  const std::size_t channels = kernel.shape.size() == 3 ? picture.channels : 1;
  for (std::size_t c = 0; c < channels && link.as<bool>("normalize"); ++c) {
    double sum = 0;
    for (std::size_t i = c; i < kernel.values.size(); i += channels) sum += kernel.values[i];
    if (!(sum > 0))
      throw Error("the kernel ", link.file().name, " sums to ", sum, "; add normalize=false");
    for (std::size_t i = c; i < kernel.values.size(); i += channels)
      kernel.values[i] = static_cast<float>(kernel.values[i] / sum);
  }
  return make_convolution(device, picture, kernel);
}

std::vector<SliderHint> blur_sliders(const Settings& link, const Domain& /*picture*/,
                                     bool /*is_measured*/) {
  if (link.file().content) return {};
  return {{"blur", "sigma", 0.2F, 16, "%.3g px"}};
}

}  // namespace

OperatorPtr make_convolution(Device& device, Shape picture, const Array& kernel) {
  constexpr std::int64_t kMaxKernelSide = 255;
  // The transpose allows for one reflection on each side, so the kernel may reach no further.
  const std::int64_t max_height = min(kMaxKernelSide, 2 * picture.height + 1);
  const std::int64_t max_width = min(kMaxKernelSide, 2 * picture.width + 1);
  const bool has_channels = kernel.shape.size() == 3 && kernel.shape[2] == picture.channels;
  if ((kernel.shape.size() != 2 && !has_channels) || kernel.values.empty() ||
      kernel.shape[0] > max_height || kernel.shape[1] > max_width) {
    throw Error("kernel: expected at most (", max_height, ", ", max_width, "), got ",
                to_string(kernel.shape));
  }
  require_size("kernel", kernel.values.size(), Space{kernel.shape}.size());
  return std::make_shared<Convolution>(device, picture, kernel);
}

OperatorKind blur_kind() {
  return {.settings = {"blur",
                       "A Gaussian blur, or a convolution with a kernel. The border reflects.",
                       {number_setting("sigma", 2, 0.01, 1000,
                                       "The Gaussian's standard deviation, in pixels."),
                        file_setting("file",
                                     "An image or an .npy file of a kernel, which replaces the "
                                     "Gaussian. Each colour may have its own."),
                        {.key = "normalize",
                         .type = SettingType::kFlag,
                         .initial = 1,
                         .effect = Effect::kRebuild,
                         .help = "Scales that kernel so that each channel sums to 1."}}},
          .family = OperatorFamily::kBlur,
          .make = make_blur,
          .label = "Blur",
          .sliders = blur_sliders,
          .takes_volumes = true};
}

}  // namespace limn
