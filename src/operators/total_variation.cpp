// Total variation as an operator that returns one number for each picture. Each column is summed on
// its own and then the columns in order, so the result does not depend on the number of threads.
#include "compute/for_each.h"
#include "limn/operators.h"
#include "operators/total_variation_math.h"

namespace limn {
namespace {

// Sums the total variation down one column. If `batch.at` is set, it sums the directional
// derivative at that point along `batch.in` instead.
template <int kChannels>
LIMN_HOST_DEVICE void sum_column(std::int64_t index, Batch batch, Shape shape, float smoothing,
                                 double* sums) {
  const std::int64_t start = index / shape.width * shape.values();
  const auto x = static_cast<int>(index % shape.width);
  const TotalVariationTerms<kChannels> variation{
      (batch.at != nullptr ? batch.at : batch.in) + start, shape.width, shape.height, smoothing};
  double sum = 0;
  for (int y = 0; y < shape.height; ++y) {
    if (batch.at == nullptr) {
      sum += variation.value(x, y);
      continue;
    }
    float gradient[kChannels];
    variation.gradient(x, y, 1, gradient);
    for (int c = 0; c < kChannels; ++c)
      sum += gradient[c] * batch.in[start + shape.index(x, y) + c];
  }
  sums[index] = sum;
}

LIMN_HOST_DEVICE void sum_picture(std::int64_t index, const double* columns, int width,
                                  float* out) {
  double sum = 0;
  for (int x = 0; x < width; ++x) sum += columns[index * width + x];
  out[index] = static_cast<float>(sum);
}

template <int kChannels>
LIMN_HOST_DEVICE void differentiate_pixel(std::int64_t index, Batch batch, Shape shape,
                                          float smoothing) {
  const std::int64_t picture = index / shape.pixels();
  const auto pixel = static_cast<int>(index % shape.pixels());
  TotalVariationTerms<kChannels>{batch.at + picture * shape.values(), shape.width, shape.height,
                                 smoothing}
      .gradient(pixel % shape.width, pixel / shape.width, batch.in[picture],
                batch.out + index * kChannels);
}

// These two do the same for a volume, in which a column runs through one slice.
LIMN_HOST_DEVICE void sum_volume_column(std::int64_t index, Batch batch, VolumeVariationTerms terms,
                                        double* sums) {
  const std::int64_t slice = index / terms.slice.width;
  const std::int64_t start = slice / terms.depth * terms.depth * terms.slice.values();
  const auto x = static_cast<int>(index % terms.slice.width);
  const auto z = static_cast<int>(slice % terms.depth);
  terms.volume = (batch.at != nullptr ? batch.at : batch.in) + start;
  double sum = 0;
  for (int y = 0; y < terms.slice.height; ++y) {
    if (batch.at == nullptr) {
      sum += terms.length(x, y, z) - terms.smoothing;
      continue;
    }
    const float* direction = batch.in + (terms.voxel(x, y, z) - batch.at);
    terms.gradient(x, y, z, [&](int c, float derivative) { sum += derivative * direction[c]; });
  }
  sums[index] = sum;
}

LIMN_HOST_DEVICE void differentiate_voxel(std::int64_t index, Batch batch,
                                          VolumeVariationTerms terms) {
  const std::int64_t voxels = terms.slice.pixels() * terms.depth;
  const Voxel at = Voxel::at(index % voxels, terms.slice);
  terms.volume = batch.at + index / voxels * voxels * terms.slice.channels;
  terms.gradient(at.x, at.y, at.z, [&](int c, float derivative) {
    batch.out[index * terms.slice.channels + c] = batch.in[index / voxels] * derivative;
  });
}

class VolumeVariation final : public Operator {
 public:
  VolumeVariation(Device& device, const Domain& volume, float smoothing)
      : Operator(device, Space::of_domain(volume), {}),
        terms_{nullptr, volume.slice(), volume.depth(), smoothing},
        columns_(device) {}

  void forward(const Batch& batch) override { differential({batch.in, batch.out, batch.count}); }

  void differential(const Batch& batch) override {
    const int columns = terms_.slice.width * terms_.depth;
    columns_.resize(batch.count * columns);
    for_each<sum_volume_column>(device(), std::ssize(columns_), batch, terms_, columns_.data());
    for_each<sum_picture>(device(), batch.count, columns_.data(), columns, batch.out);
  }

  void transpose(const Batch& batch) override {
    for_each<differentiate_voxel>(device(), batch.count * terms_.slice.pixels() * terms_.depth,
                                  batch, terms_);
  }

 private:
  VolumeVariationTerms terms_;
  Buffer<double> columns_;
};

class TotalVariation final : public Operator {
 public:
  TotalVariation(Device& device, Shape picture, float smoothing)
      : Operator(device, Space::of(picture), {}),
        picture_(picture),
        smoothing_(smoothing),
        columns_(device) {}

  // With no `at`, the kernel of differential() computes the value itself.
  void forward(const Batch& batch) override { differential({batch.in, batch.out, batch.count}); }

  void differential(const Batch& batch) override {
    columns_.resize(batch.count * picture_.width);
    with_channels(picture_.channels, [&](auto channels) {
      for_each<sum_column<channels()>>(device(), std::ssize(columns_), batch, picture_, smoothing_,
                                       columns_.data());
    });
    for_each<sum_picture>(device(), batch.count, columns_.data(), picture_.width, batch.out);
  }

  void transpose(const Batch& batch) override {
    with_channels(picture_.channels, [&](auto channels) {
      for_each<differentiate_pixel<channels()>>(device(), batch.count * picture_.pixels(), batch,
                                                picture_, smoothing_);
    });
  }

 private:
  Shape picture_;
  float smoothing_;
  Buffer<double> columns_;
};

}  // namespace

OperatorPtr make_volume_variation(Device& device, const Domain& volume, float smoothing) {
  if (!(smoothing >= 0)) throw Error("smoothing must be at least 0, not ", smoothing);
  if (volume.is_volume() || volume.channels > kMaxChannels)
    return std::make_shared<VolumeVariation>(device, volume, smoothing);
  return std::make_shared<TotalVariation>(device, volume.shape(), smoothing);
}

OperatorPtr make_total_variation(Device& device, Shape picture, float smoothing) {
  return make_volume_variation(device, Domain::of(picture), smoothing);
}

}  // namespace limn
