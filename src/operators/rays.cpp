// The ray transform as an operator, with filtered back-projection and a preconditioner. ray_math.h
// describes the projector.
#include <numbers>

#include "compute/for_each.h"
#include "limn/operators.h"
#include "operators/ray_redundancy.h"
#include "operators/ray_views.h"

namespace limn {
namespace {

using std::numbers::pi;

// Copies one pixel into the padded rows and, if there are any, the padded columns. The padding
// stays zero, because every batch has the same layout.
LIMN_HOST_DEVICE void pad_pixel(std::int64_t index, const float* in, Shape shape, PaddedLines rows,
                                PaddedLines columns) {
  const std::int64_t array = index / shape.pixels();
  const auto pixel = static_cast<int>(index - array * shape.pixels());
  const int x = pixel % shape.width;
  const int y = pixel / shape.width;
  for (int c = 0; c < shape.channels; ++c) {
    const float value = in[index * shape.channels + c];
    rows.line(array * shape.channels + c, y)[x] = value;
    if (columns.values != nullptr) columns.line(array * shape.channels + c, x)[y] = value;
  }
}

// Computes one bin of a sinogram whose rows are convolved with a symmetric filter. `taps` has 2 *
// width - 1 values, for the offsets from 1 - width upwards.
LIMN_HOST_DEVICE void filter_bin(std::int64_t index, PaddedLines rows, Shape shape,
                                 const float* taps, float* out) {
  const auto bin = static_cast<int>(index % shape.width);
  const auto view = static_cast<int>(index / shape.width % shape.height);
  const std::int64_t channel = index / shape.pixels();
  const float* line = rows.line(channel, view);
  const float* own_taps = taps + shape.width - 1 - bin;
  constexpr int kAccumulators = 16;  // independent sums, which the CPU can vectorise
  float sums[kAccumulators] = {};
  int i = 0;
  for (; i + kAccumulators <= shape.width; i += kAccumulators) {
    for (int k = 0; k < kAccumulators; ++k) sums[k] += line[i + k] * own_taps[i + k];
  }
  float total = 0;
  for (; i < shape.width; ++i) total += line[i] * own_taps[i];
  for (const float sum : sums) total += sum;
  out[shape.index(bin, view) + channel] = total;
}

// Back-projects a filtered sinogram onto one pixel. It interpolates linearly between bins, because
// the transpose's own weights would leave a ripple. The squared magnification is the distance
// weighting of a fan.
template <typename View>
LIMN_HOST_DEVICE void fbp_pixel(std::int64_t index, RayPass<View> pass, const float* weights) {
  const std::int64_t channel = index / pass.picture.pixels();
  const auto pixel = static_cast<int>(index % pass.picture.pixels());
  const int column = pixel % pass.picture.width;
  const int row = pixel / pass.picture.width;
  const auto x = static_cast<float>(column);
  const auto y = static_cast<float>(row);
  float sum = 0;
  for (int number = 0; number < pass.sinogram.height; ++number) {
    const View& view = pass.views[number];
    const float magnification = view.magnification(x, y);
    sum += weights[number] * magnification * magnification *
           pass.rows.interpolate(pass.rows.line(channel, number), view.bin(x, y));
  }
  pass.result(pass.picture, channel, column, row) = sum;
}

LIMN_HOST_DEVICE void list_fan_ray(std::int64_t index, const FanView* views, int bins,
                                   RayOffsets* listed) {
  listed[index] = RayOffsets::of(views[index / bins].ray(static_cast<float>(index % bins)));
}

template <typename View>
class RayTransform final : public LinearOperator {
 public:
  RayTransform(Device& device, Shape picture, Shape sinogram, const RayGeometry& geometry)
      : LinearOperator(device, Space::of(picture), Space::of(sinogram)),
        picture_(picture),
        sinogram_(sinogram),
        geometry_(geometry),
        views_(device),
        listed_(device),
        picture_rows_(device),
        picture_columns_(device),
        sinogram_rows_(device),
        preconditioner_taps_(device),
        filtered_(device) {
    std::vector<View> views;
    views.reserve(geometry.degrees.size());
    for (const double degrees : geometry.degrees)
      views.push_back(view_at<View>(degrees, geometry, picture));
    views_ = {device, views};
    if constexpr (std::is_same_v<View, FanView>) {
      listed_.resize(device.is_cuda() ? sinogram.pixels() : 0);
      for_each<list_fan_ray>(device, std::ssize(listed_), views_.data(), sinogram.width,
                             listed_.data());
    }
  }

  void forward(const Batch& batch) override {
    const RayPass<View> pass = begin(batch, picture_, picture_rows_, &picture_columns_);
#ifdef __CUDACC__
    if (device().is_cuda()) return GpuRays<View>::project(device(), pass);
#endif
    on_cpu(pass, sinogram_.height, [](auto set) { return &RaySimd<set(), View>::project; });
  }

  void transpose(const Batch& batch) override {
    const RayPass<View> pass = begin(batch, sinogram_, sinogram_rows_);
#ifdef __CUDACC__
    if (device().is_cuda()) return GpuRays<View>::back_project(device(), pass);
#endif
    on_cpu(pass, picture_.height, [](auto set) { return &RaySimd<set(), View>::back_project; });
  }

  // Filtered back-projection, as in chapter 3 of Kak and Slaney, "Principles of Computerized
  // Tomographic Imaging", 1988. Each row is convolved with a ramp filter, and then back-projected.
  // A fan's rays are first weighted by the cosine of their angle to the central ray.
  void estimate(const float* y, float* x) override {
    std::vector<float> values =
        download<float>(device(), {y, static_cast<std::size_t>(sinogram_.values())});
    const std::optional<RayRedundancy> redundancy = RayRedundancy::of(geometry_);
    if (!redundancy) return filter_and_back_project(std::move(values), geometry_.view_weights(), x);
    const Shape wide{redundancy->widened.detectors, sinogram_.height, sinogram_.channels};
    std::vector<float> weighted(wide.values());
    for (int view = 0; view < sinogram_.height; ++view) {
      for (std::int64_t i = 0; i < sinogram_.index(sinogram_.width, 0); ++i) {
        const std::int64_t from = sinogram_.index(0, view) + i;
        weighted[wide.index(redundancy->first_bin, view) + i] =
            values[from] * redundancy->weights[from / sinogram_.channels];
      }
    }
    RayTransform(device(), picture_, wide, redundancy->widened)
        .filter_and_back_project(std::move(weighted), std::vector<double>(wide.height, 1), x);
  }

  void filter_and_back_project(std::vector<float> values, const std::vector<double>& view_weights,
                               float* x) {
    for (std::size_t i = 0; geometry_.is_fan() && i < values.size(); ++i) {
      const auto bin = static_cast<double>(i / sinogram_.channels % sinogram_.width);
      const double tangent =
          (bin - geometry_.axis()) * spacing_at_axis(geometry_) / geometry_.source_distance;
      values[i] /= static_cast<float>(std::hypot(tangent, 1));
    }
    const Buffer<float> weighted(device(), values);
    const Buffer<float> ramp(device(), ramp_taps(geometry_));
    const Buffer<float> weights(device(),
                                std::vector<float>(view_weights.begin(), view_weights.end()));
    for_each<fbp_pixel<View>>(device(), picture_.values(),
                              begin({filter(weighted.data(), ramp), x}, sinogram_, sinogram_rows_),
                              weights.data());
    device().finish();
  }

  // All views see the same coarse features, so a plain L2 loss weighs those many times over and
  // fine detail converges slowly. A ramp filter evens that out (compare Clinthorne and others,
  // "Preconditioning Methods for Improved Convergence Rates in Iterative Reconstructions", 1993).
  //
  // The shape of this one is limn's own. Its response is f / (f + knee): a ramp up to the frequency
  // at which neighbouring views stop overlapping, and level from there on. The taps are the inverse
  // cosine transform of that response.
  const float* precondition(const float* y) override {
    if (preconditioner_taps_.empty()) {
      const int width = sinogram_.width;
      const double side =
          std::sqrt(static_cast<double>(picture_.pixels())) / spacing_at_axis(geometry_);
      constexpr double kKneeFactor = 2.2;
      const double knee = kKneeFactor * sinogram_.height / (pi * side);
      std::vector<double> cosines(2 * width);
      std::vector<double> response(width + 1);
      for (int k = 0; k < 2 * width; ++k) cosines[k] = std::cos(pi * k / width);
      for (int k = 0; k <= width; ++k) {
        // The offset keeps the response positive at a frequency of zero.
        const double frequency = k / (2.0 * width) + 1 / (pi * side);
        response[k] = frequency / (frequency + knee) / (k % width == 0 ? 2 * width : width);
      }
      preconditioner_taps_ = {device(), symmetric_taps(width, [&](std::int64_t i) {
                                double tap = 0;
                                for (int k = 0; k <= width; ++k)
                                  tap += response[k] * cosines[i * k % (2 * width)];
                                return tap;
                              })};
    }
    return filter(y, preconditioner_taps_);
  }

 private:
  // Copies the input, of the given `shape`, into padded planes, and returns the arguments of a pass
  // over it.
  RayPass<View> begin(const Batch& batch, Shape shape, Buffer<float>& rows,
                      Buffer<float>* columns = nullptr) {
    const double footprint = geometry_.footprint(picture_);
    RayPass<View> pass{picture_,
                       sinogram_,
                       batch.count * shape.channels,
                       views_.data(),
                       static_cast<float>(footprint),
                       static_cast<int>(std::ceil(2 * footprint)),
                       {nullptr, shape.height, shape.width},
                       {nullptr, shape.width, shape.height},
                       batch.out,
                       listed_.data()};
    const auto allocate = [&](Buffer<float>& memory, PaddedLines& lines) {
      memory.resize(pass.planes * lines.plane_size());
      lines.values = memory.data();
    };
    allocate(rows, pass.rows);
    if (columns != nullptr) allocate(*columns, pass.columns);
    for_each<pad_pixel>(device(), batch.count * shape.pixels(), batch.in, shape, pass.rows,
                        pass.columns);
    return pass;
  }

  // Convolves each row of one sinogram with `taps`. The result lasts until the next call.
  const float* filter(const float* y, const Buffer<float>& taps) {
    filtered_.resize(sinogram_.values());
    for_each<filter_bin>(device(), sinogram_.values(),
                         begin({y, nullptr}, sinogram_, sinogram_rows_).rows, sinogram_,
                         taps.data(), filtered_.data());
    return filtered_.data();
  }

  // Runs the SIMD kernel that `choose(set)` returns on each row of the output, in parallel.
  template <typename Choose>
  void on_cpu(const RayPass<View>& pass, int rows, Choose choose) {
    CpuDevice& cpu = CpuDevice::of(device());
    const auto kernel = with_vector_set(cpu.vectors(), choose);
    cpu.in_parallel(pass.planes * rows, 1, [&](std::int64_t row, std::int64_t /*end*/) {
      kernel(pass, row / rows, static_cast<int>(row % rows));
    });
  }

  Shape picture_;
  Shape sinogram_;
  RayGeometry geometry_;
  Buffer<View> views_;
  Buffer<RayOffsets> listed_;
  Buffer<float> picture_rows_;
  Buffer<float> picture_columns_;
  Buffer<float> sinogram_rows_;
  Buffer<float> preconditioner_taps_;
  Buffer<float> filtered_;
};

}  // namespace

OperatorPtr make_ray_transform(Device& device, Shape picture, const RayGeometry& geometry) {
  geometry.check(picture);
  check_picture_size(geometry.detectors, static_cast<double>(geometry.degrees.size()));
  const Shape sinogram{geometry.detectors, static_cast<int>(geometry.degrees.size()),
                       picture.channels};
  if (geometry.is_fan())
    return std::make_shared<RayTransform<FanView>>(device, picture, sinogram, geometry);
  return std::make_shared<RayTransform<ParallelView>>(device, picture, sinogram, geometry);
}

}  // namespace limn
