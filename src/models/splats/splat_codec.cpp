// The codec of splats, which splits them into bands and gives each band a SplatStream.
#include <algorithm>

#include "compute/cpu_device.h"
#include "models/densify/densifier.h"
#include "models/splats/splat_stream.h"

namespace limn {
namespace {

// Splits the sorted splats into bands. Each has its own stream, so that cores can work in parallel.
struct Bands {
  static constexpr int kMinSplatsPerBand = 3200;
  static constexpr int kMaxBands = 32;

  std::int64_t splats;

  [[nodiscard]] int count() const {
    return splats == 0 ? 0 : static_cast<int>(clamp(splats / kMinSplatsPerBand, 1, kMaxBands));
  }
  [[nodiscard]] std::int64_t start_of(std::int64_t band) const { return splats * band / count(); }
  [[nodiscard]] std::int64_t size_of(std::int64_t band) const {
    return start_of(band + 1) - start_of(band);
  }
};

// The stream that precedes the bands.
struct SplatHeader {
  std::vector<float> background;
  int count = 0;
  std::vector<int> band_bytes = {};

  template <typename Coder>
  void code(Coder& coder) {
    for (float& value : background) code_float(coder, value);
    code_bits(coder, 25, count);
    band_bytes.resize(Bands{count}.count());
    for (int& bytes : band_bytes) code_bits(coder, 30, bytes);
  }
};

class SplatCodec final : public Codec {
 public:
  SplatCodec(Shape picture, int rows, bool waves)
      : picture_(picture), waves_(waves), rows_(rows), width_(row_width(picture.channels, waves)) {}

  [[nodiscard]] std::string array_name() const override { return "splats.parameters"; }
  [[nodiscard]] float settling_fraction() const override { return 0.999F; }

  void round(std::span<float> parameters, std::int64_t row, float step) const override {
    const SplatLattice lattice(picture_, waves_, rows_, step);
    lattice.write(lattice.nearest(&parameters[row * width_]), &parameters[row * width_]);
  }

  [[nodiscard]] std::string encode(const Arrays& state, float step, int dropped) const override {
    const SplatLattice lattice(picture_, waves_, rows_, step);
    const std::vector<float>& values = state.at(array_name()).values;
    std::vector<SplatSymbols> splats(static_cast<std::size_t>(state.at("splats.alive").values[0]));
    constexpr int kRowsPerTask = 2048;
    cpu_.in_parallel(std::ssize(splats), kRowsPerTask, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t row = begin; row < end; ++row)
        splats[row] = lattice.nearest(&values[row * width_]);
    });
    std::erase_if(splats, [](const SplatSymbols& splat) { return splat.energy() == 0; });
    if (dropped > 0) {
      std::ranges::stable_sort(splats, std::greater(), &SplatSymbols::energy);
      splats.resize(max(std::ssize(splats) - dropped, 0));
    }
    std::ranges::stable_sort(splats, {}, &SplatSymbols::cell);

    const Bands bands{std::ssize(splats)};
    std::vector<std::string> streams(bands.count());
    cpu_.in_parallel(bands.count(), 1, [&](std::int64_t band, std::int64_t /*end*/) {
      RangeEncoder encoder;
      SplatStream(lattice).code(
          encoder, std::span(splats).subspan(bands.start_of(band), bands.size_of(band)));
      streams[band] = encoder.finish();
    });
    SplatHeader header{state.at("splats.background").values, static_cast<int>(splats.size())};
    for (const std::string& stream : streams)
      header.band_bytes.push_back(static_cast<int>(stream.size()));
    RangeEncoder encoder;
    header.code(encoder);
    return encoder.finish() + join(streams, "");
  }

  [[nodiscard]] Arrays decode(std::string_view bytes, float step) const override {
    RangeDecoder header_decoder(bytes);
    SplatHeader header{std::vector<float>(picture_.channels)};
    header.code(header_decoder);
    if (header.count > rows_) throw Error("there are more coded splats than model.count");
    std::vector<std::string_view> streams;
    for (std::string_view rest = header_decoder.rest(); const int size : header.band_bytes) {
      rest.remove_prefix(streams.emplace_back(rest.substr(0, size)).size());
    }

    Arrays state = Densifier::untrained_state("splats", rows_, header.count);
    state["splats.background"] = {{picture_.channels}, header.background};
    std::vector<float>& values =
        (state[array_name()] = {{rows_, width_}, std::vector<float>(rows_ * width_)}).values;
    const SplatLattice lattice(picture_, waves_, rows_, step);
    const Bands bands{header.count};
    cpu_.in_parallel(bands.count(), 1, [&](std::int64_t band, std::int64_t /*end*/) {
      std::vector<SplatSymbols> splats(bands.size_of(band));
      RangeDecoder decoder(streams[band]);
      SplatStream(lattice).code(decoder, std::span(splats));
      for (std::int64_t row = bands.start_of(band); const SplatSymbols& splat : splats)
        lattice.write(splat, &values[row++ * width_]);
    });
    return state;
  }

 private:
  mutable CpuDevice cpu_;
  Shape picture_;
  bool waves_;
  int rows_;
  std::int64_t width_;
};

}  // namespace

LearntOdds LearntOdds::of(const SplatLattice& lattice, const std::vector<SplatSymbols>& splats) {
  std::vector<std::pair<int, int>> cells_and_rows;
  for (int row = 0; row < std::ssize(splats); ++row) {
    if (splats[row].energy() > 0) cells_and_rows.emplace_back(splats[row].cell, row);
  }
  std::ranges::sort(cells_and_rows);
  std::vector<SplatSymbols> sorted(cells_and_rows.size());
  for (std::size_t i = 0; i < sorted.size(); ++i) sorted[i] = splats[cells_and_rows[i].second];
  SplatStream stream(lattice);
  RangeEncoder encoder;
  std::vector<SplatSummary> contexts(sorted.size());
  if (!sorted.empty()) stream.code(encoder, std::span(sorted), contexts.data());
  LearntOdds learnt{stream.odds(), std::vector<SplatSummary>(splats.size()),
                    std::ssize(encoder.finish())};
  for (std::size_t i = 0; i < sorted.size(); ++i)
    learnt.contexts[cells_and_rows[i].second] = contexts[i];
  return learnt;
}

std::unique_ptr<Codec> make_splat_codec(Shape picture, int rows, bool waves) {
  return std::make_unique<SplatCodec>(picture, rows, waves);
}

}  // namespace limn
