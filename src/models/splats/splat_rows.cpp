// Converts between rows of parameters, unpacked splats, and the exported arrays.
#include "models/splats/splat_rows.h"

#include <algorithm>
#include <numeric>

#include "limn/error.h"
#include "models/splats/gsasr_math.h"

namespace limn {

float AnySplat::squared_color() const {
  return std::inner_product(color.begin(), color.end(), color.begin(), squared_rest);
}

SplatFormat SplatFormat::of(const Settings& model, Shape picture) {
  return {picture.channels, model.get("kernel") != 0};
}

AnySplat SplatFormat::read(const float* row) const {
  return with_kind(min(channels, kMaxChannels), waves, [&]<typename Kind>(Kind) {
    const Splat<float, Kind> numbers = splat_of<Kind>(row);
    AnySplat splat;
    std::copy_n(numbers.begin(), kColor, splat.shape.begin());
    std::copy_n(numbers.begin() + kColor, Kind::kChannels, splat.color.begin());
    std::copy(numbers.begin() + kWave<Kind>, numbers.end(), splat.wave.begin());
    for (int c = kMaxChannels; c < channels; ++c)
      splat.squared_rest += row[kColor + c] * row[kColor + c];
    return splat;
  });
}

std::vector<AnySplat> SplatFormat::read_all(std::span<const float> rows) const {
  std::vector<AnySplat> splats(rows.size() / width());
  for (std::size_t row = 0; row < splats.size(); ++row) splats[row] = read(&rows[row * width()]);
  return splats;
}

void SplatFormat::write(const AnySplat& splat, float* row) const {
  with_kind(min(channels, kMaxChannels), waves, [&]<typename Kind>(Kind) {
    Splat<float, Kind> numbers;
    std::copy_n(splat.shape.begin(), kColor, numbers.begin());
    std::copy_n(splat.color.begin(), Kind::kChannels, numbers.begin() + kColor);
    std::copy_n(splat.wave.begin(), Kind::kWaves ? 2 : 0, numbers.begin() + kWave<Kind>);
    store_splat<Kind>(numbers, row);
  });
}

Arrays SplatFormat::exported(std::span<const float> rows, Shape picture) const {
  const GsasrAxis x = GsasrAxis::of(picture.width);
  const GsasrAxis y = GsasrAxis::of(picture.height);
  const std::int64_t count = std::ssize(rows) / width();
  Arrays arrays{{"coords", {{count, 2}, {}}},
                {"sigmas", {{count, 3}, {}}},
                {colors_name(), {{count, channels}, {}}}};
  if (waves) arrays["waves"] = {{count, 2}, {}};
  const auto append = [&](const char* name, std::initializer_list<double> numbers) {
    std::vector<float>& values = arrays.at(name).values;
    for (const double number : numbers) values.push_back(static_cast<float>(number));
  };
  for (std::int64_t index = 0; index < count; ++index) {
    const float* row = &rows[index * width()];
    const AnySplat splat = read(row);
    std::array<double, kColor> precise{};
    std::ranges::copy(splat.shape, precise.begin());
    const auto [xx, xy, yy] = covariance_of(precise.data());
    append("coords", {x.to_units(splat.shape[kX]), y.to_units(splat.shape[kY])});
    append("sigmas",
           {sqrt(xx) / x.pixels_per_unit, sqrt(yy) / y.pixels_per_unit, xy / sqrt(xx * yy)});
    for (int c = 0; c < channels; ++c)
      append(colors_name(), {c < kMaxChannels ? splat.color[c] : row[kColor + c]});
    if (waves)
      append("waves", {splat.wave[0] * x.pixels_per_unit, splat.wave[1] * y.pixels_per_unit});
  }
  return arrays;
}

void refuse_many_channels(std::string_view what, std::string_view cure) {
  throw UsageError(what, " holds at most ", kMaxChannels, " channels; ", cure);
}

}  // namespace limn
