// The codec of splats, which splits them into bands and codes each of those as a stream.
#include <algorithm>

#include "compute/cpu_device.h"
#include "models/densify/densifier.h"
#include "models/splats/splat_stream_v1.h"

namespace limn {
namespace {

// How the sorted splats are split into bands.
struct Bands {
  static constexpr int kOlderSplatsPerBand = 3200;  // before version 3
  static constexpr int kMaxBands = 32;

  std::int64_t splats;
  int count;

  static Bands of(std::int64_t splats, int splats_per_band) {
    return {splats,
            splats == 0 ? 0 : static_cast<int>(clamp(splats / splats_per_band, 1, kMaxBands))};
  }
  // Each band must learn its odds afresh. A larger file gives up a little size to decode sooner.
  static Bands to_encode(std::int64_t splats) {
    constexpr int kManySplats = 24000;
    constexpr int kSplatsPerBand = 2500;
    constexpr int kFewerSplatsPerBand = 1900;
    return of(splats, splats < kManySplats ? kSplatsPerBand : kFewerSplatsPerBand);
  }
  [[nodiscard]] std::int64_t start_of(std::int64_t band) const { return splats * band / count; }
  [[nodiscard]] std::int64_t size_of(std::int64_t band) const {
    return start_of(band + 1) - start_of(band);
  }
};

// A stream of version 3 starts with these bytes. An older one starts with a finite float, so it
// cannot.
constexpr std::string_view kMixedStreamMark = "\xff\xff";

// The stream that precedes the bands.
struct SplatHeader {
  std::vector<float> background;
  int count = 0;
  std::vector<int> band_bytes = {};

  template <typename Coder>
  void code(Coder& coder, bool is_mixed) {
    for (float& value : background) code_float(coder, value);
    code_bits(coder, 25, count);
    int bands = is_mixed ? static_cast<int>(band_bytes.size())
                         : Bands::of(count, Bands::kOlderSplatsPerBand).count;
    if (is_mixed) code_bits(coder, 6, bands);
    if (bands > count || bands < min(count, 1)) throw Error("the number of bands is impossible");
    band_bytes.resize(bands);
    for (int& bytes : band_bytes) code_bits(coder, 30, bytes);
  }
};

class SplatCodec final : public Codec {
 public:
  SplatCodec(Shape picture, int rows, bool waves)
      : picture_(picture), waves_(waves), rows_(rows), width_(row_width(picture.channels, waves)) {}

  [[nodiscard]] std::string array_name() const override { return "splats.parameters"; }
  [[nodiscard]] float settling_fraction() const override { return 0.999F; }
  [[nodiscard]] std::uint32_t packed_version() const override { return 3; }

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
    const CodedSplats coded = CodedSplats::of(cpu_, lattice, splats);
    SplatHeader header{state.at("splats.background").values, coded.count};
    for (const std::string& band : coded.bands)
      header.band_bytes.push_back(static_cast<int>(band.size()));
    RangeEncoder encoder;
    header.code(encoder, true);
    return concat(kMixedStreamMark, encoder.finish(), join(coded.bands, ""));
  }

  [[nodiscard]] Arrays decode(std::string_view bytes, float step) const override {
    const bool is_mixed = bytes.starts_with(kMixedStreamMark);
    if (is_mixed) bytes.remove_prefix(kMixedStreamMark.size());
    RangeDecoder header_decoder(bytes);
    SplatHeader header{std::vector<float>(picture_.channels)};
    header.code(header_decoder, is_mixed);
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
    const Bands bands{header.count, static_cast<int>(streams.size())};
    cpu_.in_parallel(bands.count, 1, [&](std::int64_t band, std::int64_t /*end*/) {
      std::vector<SplatSymbols> splats(bands.size_of(band));
      RangeDecoder decoder(streams[band]);
      if (is_mixed) {
        code_splat_band(decoder, lattice, splats, *std::make_unique<SplatWeights>());
      } else {
        SplatStreamV1(lattice).decode(decoder, splats);
      }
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

CodedSplats CodedSplats::of(CpuDevice& cpu, const SplatLattice& lattice,
                            const std::vector<SplatSymbols>& splats) {
  // Within a cell the strongest luma comes first, so that each one says something of the next.
  std::vector<std::array<int, 3>> order;
  for (int row = 0; row < std::ssize(splats); ++row) {
    const SplatSymbols& splat = splats[row];
    if (splat.energy() > 0) order.push_back({splat.cell, -std::abs(splat.color[0]), row});
  }
  std::ranges::sort(order);
  const Bands bands = Bands::to_encode(std::ssize(order));
  CodedSplats coded{std::vector<std::string>(bands.count),
                    std::vector<SplatWeights>(max(bands.count, 1)),
                    std::vector<SplatContext>(splats.size()), static_cast<int>(order.size())};
  cpu.in_parallel(bands.count, 1, [&](std::int64_t band, std::int64_t /*end*/) {
    const auto own = std::span(order).subspan(bands.start_of(band), bands.size_of(band));
    std::vector<SplatSymbols> sorted(own.size());
    for (std::size_t i = 0; i < own.size(); ++i) sorted[i] = splats[own[i].back()];
    std::vector<SplatContext> in_order(own.size());
    RangeEncoder encoder;
    code_splat_band(encoder, lattice, sorted, coded.weights[band], in_order.data());
    coded.bands[band] = encoder.finish();
    for (std::size_t i = 0; i < own.size(); ++i)
      (coded.contexts[own[i].back()] = in_order[i]).band = static_cast<int>(band);
  });
  return coded;
}

std::unique_ptr<Codec> make_splat_codec(Shape picture, int rows, bool waves) {
  return std::make_unique<SplatCodec>(picture, rows, waves);
}

}  // namespace limn
