#include "models/splats/population.h"

#include <algorithm>
#include <numeric>

#include "compute/cpu_device.h"

namespace limn {
namespace {

constexpr float kGrowthEnds = 0.45F;
constexpr int kGrowthRounds = 50;
constexpr float kMovesEnd = 0.9F;
constexpr int kStepsBetweenMoves = 4;

// The rows of the `keep` splats that draw the most, in their old order.
std::vector<int> strongest_rows(const std::vector<float>& splats, int width, int alive, int keep) {
  std::vector<float> strengths(alive);
  for (int row = 0; row < alive; ++row) {
    const float* splat = &splats[static_cast<std::size_t>(row) * width];
    strengths[row] = splat[kA] * splat[kB] *
                     std::inner_product(splat + kColor, splat + width, splat + kColor, 0.0F);
  }
  std::vector<int> rows(alive);
  std::iota(rows.begin(), rows.end(), 0);
  std::nth_element(rows.begin(), rows.begin() + keep, rows.end(),
                   [&](int a, int b) { return strengths[a] > strengths[b]; });
  rows.resize(keep);
  std::sort(rows.begin(), rows.end());
  return rows;
}

std::vector<float> pick_rows(const std::vector<float>& table, int width,
                             const std::vector<int>& rows) {
  std::vector<float> picked;
  picked.reserve(rows.size() * width);
  for (const std::ptrdiff_t row : rows) {
    picked.insert(picked.end(), table.begin() + row * width, table.begin() + (row + 1) * width);
  }
  return picked;
}

}  // namespace

Population::Population(Device& device, Shape picture, int count)
    : device_(device),
      picture_(picture),
      count_(count),
      memories_(device, static_cast<std::size_t>(count) * kMemoryFields),
      rows_(device, count),
      histograms_(device, std::size_t{2} * kUsefulnessBins) {}

float Population::spacing(int splats) const {
  return std::sqrt(static_cast<float>(picture_.pixels()) / static_cast<float>(splats));
}

void Population::initialize(const Image& picture, std::span<const float> background,
                            float max_sigma, Random random, std::span<float> parameters) {
  alive_ = grown_from_ = std::max(1, count_ / 100);
  const float sigma = clamp(0.6F * spacing(alive_), kMinSigma, max_sigma);
  std::vector<float> splats;
  for (int row = 0; row < alive_; ++row) {
    const int x = random.fork(2 * row).below(picture_.width);
    const int y = random.fork(2 * row + 1).below(picture_.height);
    splats.insert(splats.end(), {static_cast<float>(x), static_cast<float>(y), sigma, sigma, 0});
    for (int c = 0; c < picture_.channels; ++c) {
      splats.push_back(kBirthGain * (picture.values[picture_.index(x, y) + c] - background[c]));
    }
  }
  device_.copy(parameters.data(), splats.data(), splats.size() * sizeof(float));
  memories_.zero();
}

std::vector<int> Population::inherit(const Population& source,
                                     std::span<const float> source_parameters,
                                     std::span<float> parameters) {
  alive_ = std::min(source.alive_, count_);
  grown_from_ = std::min(source.grown_from_, count_);
  const std::vector<float> old = download(device_, source_parameters);
  std::vector<int> rows = strongest_rows(old, row_width(), source.alive_, alive_);
  const std::vector<float> splats = pick_rows(old, row_width(), rows);
  device_.copy(parameters.data(), splats.data(), splats.size() * sizeof(float));
  memories_.upload(pick_rows(source.memories_.download(), kMemoryFields, rows));
  return rows;
}

void Population::load(const Arrays& state) {
  const std::vector<float>& counts = require_array(state, "splats.alive", {2}).values;
  if (counts[1] < 1 || counts[1] > counts[0] || counts[0] > static_cast<float>(count_)) {
    throw Error("the saved number of living splats does not match model.count");
  }
  memories_.upload(require_array(state, "splats.memory", {count_, kMemoryFields}).values);
  alive_ = static_cast<int>(counts[0]);
  grown_from_ = static_cast<int>(counts[1]);
}

void Population::save(Arrays& state) const {
  // model.count stops at 2^24, so these are exact.
  state["splats.alive"] = {{2}, {static_cast<float>(alive_), static_cast<float>(grown_from_)}};
  state["splats.memory"] = {{count_, kMemoryFields}, memories_.download()};
}

Renewal Population::plan(Progress progress, float max_sigma) const {
  const float rounds = std::floor(std::min(progress.fraction / kGrowthEnds, 1.0F) * kGrowthRounds);
  const double share = std::pow(rounds / kGrowthRounds, 1.7);
  const int grown =
      std::max(alive_, grown_from_ + static_cast<int>(std::lround(share * (count_ - grown_from_))));
  int moves = 0;
  if (progress.step % kStepsBetweenMoves == 1 && progress.fraction < kMovesEnd) {
    const float easing = std::min(1.0F, 3 * (kMovesEnd - progress.fraction) / kMovesEnd);
    moves = static_cast<int>(0.04F * easing * static_cast<float>(alive_));
  }
  return {alive_,    grown,
          moves,     0.136F * spacing(grown),
          max_sigma, Random(progress.seed).fork(static_cast<std::uint32_t>(progress.step))};
}

std::span<const int> Population::renew(const Renewal& renewal, const Residual& residual,
                                       std::span<float> parameters) {
#if LIMN_WITH_CUDA
  if (device_.is_cuda()) renew_on_gpu(renewal, residual, parameters.data());
#endif
  if (!device_.is_cuda()) renew_on_cpu(renewal, residual, parameters.data());
  alive_ = renewal.grown;
  return rows_.span().first(alive_);
}

void Population::renew_on_cpu(const Renewal& renewal, const Residual& residual, float* parameters) {
  float* memories = memories_.data();
  Cull cull = Cull::everything();
  if (renewal.moves > 0) {
    std::array<int, kUsefulnessBins + 1> histogram{};
    for (std::ptrdiff_t row = 0; row < renewal.alive; ++row) {
      ++histogram[usefulness_bin(memories + row * kMemoryFields)];
    }
    for (int bin = 0, below = 0; bin < kUsefulnessBins; below += histogram[bin++]) {
      cull.consider(bin, below, histogram[bin], renewal.moves);
    }
  }
  with_channels(picture_.channels, [&](auto channels) {
    using Site = Site<channels()>;
    CpuDevice::of(device_).in_parallel(renewal.grown, 64, [&](auto begin, auto end) {
      for (int row = static_cast<int>(begin); row < end; ++row) {
        const bool renewed = cull.renews(row, memories, renewal);
        rows_.data()[row] = renewed ? kNewRow : row;
        if (!renewed) continue;
        Site best = Site::sample(residual, renewal, row, 0);
        for (int attempt = 1; attempt < renewal.tries(row); ++attempt) {
          const Site site = Site::sample(residual, renewal, row, attempt);
          if (site.score > best.score) best = site;
        }
        give_birth(best, residual, renewal, parameters + row * row_width(),
                   memories + row * kMemoryFields);
      }
    });
  });
}

}  // namespace limn
