// Gaussian blur, downsampling and zooming. All are separable: a banded matrix along the columns,
// and another along the rows. The transpose applies the transposed matrices with the same kernel.
#include "operators/resample.h"

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

#include "compute/for_each.h"
#include "limn/operators.h"
#include "operators/reflect.h"
#include "operators/viewport_filter.h"

namespace limn {
namespace {

constexpr int kLanczosLobes = 3;

// How far the filter reads from an output pixel's centre, in input pixels.
double viewport_filter_radius(double zoom) { return zoom < 1 ? (1 / zoom + 1) / 2 : kLanczosLobes; }

struct Entry {
  int row;
  int column;
  double weight;
};

// A sparse matrix on the host, which filters along one axis.
struct Matrix1d {
  int rows;
  int columns;
  std::vector<Entry> entries = {};  // entries at the same position add up

  // The matrix that resamples `columns` values to `rows`, with a filter `weight(distance)` that is
  // zero past `radius`. Distances are in input pixels. Taps past either end are reflected, and each
  // row is normalised to sum to 1.
  template <typename Weight>
  static Matrix1d of(int rows, int columns, double radius, Weight weight) {
    return at_centers(rows, columns, radius, weight,
                      [&](int row) { return (row + 0.5) * columns / rows - 0.5; });
  }
  // The same, with the filter of each row centred on the input position `center_of(row)`.
  template <typename Weight, typename Center>
  static Matrix1d at_centers(int rows, int columns, double radius, Weight weight,
                             Center center_of) {
    if (rows * radius > 1e8) throw UsageError("the filter is too wide for so large a picture");
    Matrix1d matrix{rows, columns};
    for (int row = 0; row < rows; ++row) {
      const double center = center_of(row);
      const std::size_t first = matrix.entries.size();
      double total = 0;
      for (auto at = static_cast<int>(std::ceil(center - radius)); at <= center + radius; ++at) {
        total += matrix.entries.emplace_back(Entry{row, reflect(at, columns), weight(at - center)})
                     .weight;
      }
      for (std::size_t i = first; i < matrix.entries.size(); ++i) matrix.entries[i].weight /= total;
    }
    return matrix;
  }

  [[nodiscard]] Matrix1d transposed() const {
    Matrix1d matrix{columns, rows, entries};
    for (Entry& entry : matrix.entries) std::swap(entry.row, entry.column);
    return matrix;
  }
};

// The GPU's kernel, which computes one value of a pass.
LIMN_HOST_DEVICE void resample_value(std::int64_t index, ResamplePass pass) {
  const std::int64_t number = index / pass.row_values();
  const ResamplePass::Line line = pass.line(number);
  const auto value = static_cast<int>(index - number * pass.row_values());
  const int channels = pass.shape.channels;
  line.column[std::int64_t{value / channels} * pass.rows * channels + value % channels] =
      pass.filter(line, value, [](const float* from) { return *from; });
}

// A Matrix1d in the device's memory, with the same number of consecutive taps in every row.
class BandedMatrix {
 public:
  BandedMatrix(Device& device, const Matrix1d& matrix)
      : rows_(matrix.rows), first_rows_(device), weights_(device) {
    std::vector<int> firsts(rows_, matrix.columns);
    for (const Entry& entry : matrix.entries)
      firsts[entry.row] = min(firsts[entry.row], entry.column);
    for (const Entry& entry : matrix.entries)
      taps_ = max(taps_, entry.column - firsts[entry.row] + 1);
    for (int& first : firsts) first = min(first, matrix.columns - taps_);
    std::vector<float> weights(static_cast<std::size_t>(rows_) * taps_);
    for (const Entry& entry : matrix.entries) {
      weights[static_cast<std::size_t>(entry.row) * taps_ + entry.column - firsts[entry.row]] +=
          static_cast<float>(entry.weight);
    }
    first_rows_ = {device, firsts};
    weights_ = {device, weights};
  }

  // The shape of a pass's output, which is transposed.
  [[nodiscard]] Shape result(Shape shape) const { return {rows_, shape.width, shape.channels}; }

  void run(Device& device, Shape shape, const Batch& batch) const {
    const ResamplePass pass{shape,           rows_,    taps_,    first_rows_.data(),
                            weights_.data(), batch.in, batch.out};
    const std::int64_t lines = batch.count * rows_;
    if (device.is_cuda()) return for_each<resample_value>(device, lines * pass.row_values(), pass);
    CpuDevice& cpu = CpuDevice::of(device);
    cpu.in_parallel(lines, 32, [&](std::int64_t begin, std::int64_t end) {
      with_vector_set(cpu.vectors(), [&](auto set) { ResampleSimd<set()>::run(pass, begin, end); });
    });
  }

 private:
  int rows_;
  int taps_ = 1;
  Buffer<int> first_rows_;
  Buffer<float> weights_;
};

// Filters along each axis in turn. A pass takes the slowest axis and makes it the fastest, so the
// last pass restores their order.
class Separable final : public LinearOperator {
 public:
  // There is a matrix for each axis, from the slowest.
  Separable(Device& device, const Domain& from, const Domain& to,
            const std::vector<Matrix1d>& matrices)
      : LinearOperator(device, Space::of_domain(from), Space::of_domain(to)),
        from_(from),
        to_(to),
        intermediates_{Buffer<float>(device), Buffer<float>(device)} {
    for (const Matrix1d& matrix : matrices) {
      forward_.emplace_back(device, matrix);
      backward_.emplace_back(device, matrix.transposed());
    }
  }

  void forward(const Batch& batch) override { run(forward_, from_, batch); }
  void transpose(const Batch& batch) override { run(backward_, to_, batch); }

 private:
  void run(const std::vector<BandedMatrix>& bands, const Domain& input, Batch batch) {
    float* const result = batch.out;
    std::int64_t pixels = input.shape().pixels();
    for (std::size_t axis = 0; axis < bands.size(); ++axis) {
      const Shape shape{static_cast<int>(pixels / input.size[axis]),
                        static_cast<int>(input.size[axis]), input.channels};
      pixels = bands[axis].result(shape).pixels();
      batch.out = result;
      if (axis + 1 < bands.size()) {
        intermediates_.at(axis).resize(batch.count * pixels * input.channels);
        batch.out = intermediates_.at(axis).data();
      }
      bands[axis].run(device(), shape, batch);
      batch.in = batch.out;
    }
  }

  Domain from_;
  Domain to_;
  std::vector<BandedMatrix> forward_;
  std::vector<BandedMatrix> backward_;
  std::array<Buffer<float>, 2> intermediates_;
};

// The part of an input pixel that an output pixel covers, if that is `factor` times as wide.
double box_weight(double distance, double factor) {
  return std::clamp((factor + 1) / 2 - std::abs(distance), 0.0, 1.0);
}

// One axis of resample_to_viewport().
Matrix1d viewport_matrix(int from, int to, double corner, double zoom) {
  const auto weight = [&](double distance) {
    if (zoom < 1) return box_weight(distance, 1 / zoom);
    const double angle = std::numbers::pi * distance;
    return std::abs(angle) < 1e-6 ? 1
                                  : kLanczosLobes * std::sin(angle) *
                                        std::sin(angle / kLanczosLobes) / (angle * angle);
  };
  return Matrix1d::at_centers(to, from, viewport_filter_radius(zoom), weight, [&](int row) {
    return std::clamp<double>(corner + (row + 0.5) / zoom, 0, from) - 0.5;
  });
}

// The antialiased resampling of `from` values to `to`.
Matrix1d downsampling_matrix(int from, int to, Filter filter) {
  const double factor = static_cast<double>(from) / to;
  return Matrix1d::of(to, from, (filter == Filter::kCubic ? 2 : 1) * factor, [&](double distance) {
    const double t = std::abs(distance) / factor;
    if (filter == Filter::kBox) return box_weight(distance, factor);
    if (filter == Filter::kTriangle) return 1 - t;
    // The cubic kernel with a = -0.5 (Keys, "Cubic Convolution Interpolation for Digital Image
    // Processing", 1981).
    return t < 1 ? (1.5 * t - 2.5) * t * t + 1 : ((2.5 - 0.5 * t) * t - 4) * t + 2;
  });
}

}  // namespace

Viewport pixels_read_for(const Viewport& viewport, Shape picture) {
  // The first of the picture's pixels that is read along an axis, and their number.
  const auto needed = [](double corner, int count, double zoom, int side) {
    const double reach = viewport_filter_radius(zoom) + 1;
    const auto first =
        static_cast<int>(std::clamp<double>(std::min<double>(corner, side) - reach, 0, side - 1));
    const auto end =
        static_cast<int>(std::clamp<double>(std::max(corner + count / zoom, 0.0) + reach, 1, side));
    return std::pair(first, end - first);
  };
  const auto [left, width] = needed(viewport.left, viewport.width, viewport.zoom_x, picture.width);
  const auto [top, height] = needed(viewport.top, viewport.height, viewport.zoom_y, picture.height);
  return {width, height, static_cast<double>(left), static_cast<double>(top)};
}

void resample_to_viewport(Device& device, const float* pixels, Shape shape,
                          const Viewport& viewport, float* picture) {
  const BandedMatrix down(
      device, viewport_matrix(shape.height, viewport.height, viewport.top, viewport.zoom_y));
  const BandedMatrix across(
      device, viewport_matrix(shape.width, viewport.width, viewport.left, viewport.zoom_x));
  Buffer<float> intermediate(device, down.result(shape).values());
  down.run(device, shape, {pixels, intermediate.data()});
  across.run(device, down.result(shape), {intermediate.data(), picture});
}

OperatorPtr make_volume_blur(Device& device, const Domain& volume, double sigma) {
  require_positive("sigma", sigma);
  check_size(volume);
  std::vector<Matrix1d> matrices;
  for (const std::int64_t side : volume.size) {
    matrices.push_back(Matrix1d::of(
        static_cast<int>(side), static_cast<int>(side), std::floor(4 * sigma + 0.5),
        [&](double distance) { return std::exp(-0.5 * std::pow(distance / sigma, 2)); }));
  }
  return std::make_shared<Separable>(device, volume, volume, matrices);
}

OperatorPtr make_gaussian_blur(Device& device, Shape picture, double sigma) {
  return make_volume_blur(device, Domain::of(picture), sigma);
}

OperatorPtr make_volume_downsampling(Device& device, const Domain& volume, const Extents& size,
                                     Filter filter) {
  check_size(volume);
  if (!std::ranges::equal(size, volume.size,
                          [](std::int64_t to, std::int64_t from) { return to >= 1 && to <= from; }))
    throw Error("cannot downsample ", to_string(volume.size), " to ", to_string(size));
  std::vector<Matrix1d> matrices;
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    matrices.push_back(downsampling_matrix(static_cast<int>(volume.size[axis]),
                                           static_cast<int>(size[axis]), filter));
  }
  return std::make_shared<Separable>(device, volume, Domain{size, volume.channels}, matrices);
}

OperatorPtr make_downsampling(Device& device, Shape picture, int width, int height, Filter filter) {
  return make_volume_downsampling(device, Domain::of(picture), {height, width}, filter);
}

}  // namespace limn
