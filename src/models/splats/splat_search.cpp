// Simulated annealing (Kirkpatrick, Gelatt and Vecchi, "Optimization by Simulated Annealing", 1983)
// on the lattice of packed splats.
//
// Gradients see neither the rounding of a splat nor its real cost in bits. This search sees both.
// In each round it takes some of the splats, and gives each a few random neighbours on the lattice.
// It measures each one's exact squared error, and counts its bits with the file's own
// probabilities. The splat then becomes the cheapest of them, or goes if it is not worth its bits.
#include "models/splats/splat_search.h"

#include "compute/for_each.h"
#include "losses/loss_sample.h"
#include "models/splats/rasterizer.h"
#include "models/splats/search_math.h"
#include "models/tunable.h"

namespace limn {
namespace {

// The splats of one round see the same residual, and cannot allow for each other's moves. So a
// sweep has several rounds, each of which takes one splat from every group of that many. A few
// splats overlap more than many do, and get more rounds.
int rounds_per_sweep(std::int64_t splats) {
  constexpr std::int64_t kFewSplats = 1024;
  constexpr int kMinRounds = 8;
  constexpr int kMaxRounds = 64;
  return static_cast<int>(clamp(kMinRounds * kFewSplats / max(splats, 1), kMinRounds, kMaxRounds));
}

// A round is done in batches of at most this many splats, which limits the candidates' memory.
constexpr int kMaxSearchBatch = 4096;
// About what a splat adds to the counts of its cells.
constexpr float kCellBits = 1.5F;

// The arguments of the kernels for one batch. The pointers are into the device's memory.
struct SearchBatch {
  SplatLattice lattice;
  ResidualPlanes planes;
  const SplatWeights* weights;   // one for each band
  const SplatContext* contexts;  // one for each splat, as are the next four
  SplatSymbols* splats;
  // The last symbols with which a splat drew something. One that has gone may return near those.
  SplatSymbols* latest;
  Gaussian<float>* gaussians;
  float* paints;
  int splat_count;
  int rounds;   // in a sweep
  int choices;  // the candidates for each splat, of which the first is its latest
  int parts;    // the threads that share a candidate's rows
  SplatSymbols* candidates;
  Gaussian<float>* shapes;
  CandidateSums* sums;
  float* costs;
  float spread;
  float bit_price;  // this and the temperature are squared errors
  float temperature;
  int first_group = 0;
  int round = 0;  // counted over all sweeps

  // The row that a job works on, or -1 if there is none or it has never drawn anything.
  [[nodiscard]] LIMN_HOST_DEVICE int row_of(std::int64_t job) const {
    const int group = first_group + static_cast<int>(job);
    const int turn = Random(round / rounds).fork(group).below(rounds);
    const int row = group * rounds + (turn + round) % rounds;
    return row < splat_count && latest[row].energy() > 0 ? row : -1;
  }
};

LIMN_HOST_DEVICE void project_symbols(std::int64_t row, SearchBatch batch) {
  const AnySplat splat = batch.lattice.splat_of(batch.splats[row]);
  batch.gaussians[row] = gaussian_of(splat.shape.data());
  for (int c = 0; c < kMaxChannels; ++c) batch.paints[row * kMaxChannels + c] = splat.color[c];
}

LIMN_HOST_DEVICE void find_residual(std::int64_t pixel, Objective objective, const float* picture,
                                    ResidualPlanes planes) {
  Color residual{};
  LIMN_UNROLL
  for (int c = 0; c < kMaxChannels; ++c) {
    if (c >= planes.channels) break;
    const float drawn = picture[pixel * planes.channels + c];
    const float target = objective.target[pixel * planes.channels + c];
    residual[c] = objective.levels > 0 && overshoots_range(drawn, target) ? 0 : target - drawn;
  }
  if (planes.channels >= 3) to_luma_chroma(residual.data());
  LIMN_UNROLL
  for (int c = 0; c < kMaxChannels; ++c) {
    if (c < planes.channels) planes.row(c, 0)[pixel] = residual[c];
  }
}

LIMN_HOST_DEVICE void propose_candidate(std::int64_t index, SearchBatch batch) {
  const int row = batch.row_of(static_cast<int>(index) / batch.choices);
  if (row < 0) return;
  const int choice = static_cast<int>(index) % batch.choices;
  SplatSymbols symbols = batch.latest[row];
  if (choice > 0) {
    symbols = neighbour_of(symbols, batch.lattice, batch.spread,
                           Random(~batch.round).fork(row).fork(choice));
  }
  batch.candidates[index] = symbols;
  batch.shapes[index] = gaussian_of(batch.lattice.splat_of(symbols).shape.data());
}

// A warp takes the same part of all the candidates for a splat, so that it reads the same pixels.
LIMN_HOST_DEVICE void measure_part(std::int64_t index, SearchBatch batch) {
  const int job = static_cast<int>(index) / (batch.choices * batch.parts);
  if (batch.row_of(job) < 0) return;
  const Gaussian<float>* shapes = batch.shapes + std::int64_t{job} * batch.choices;
  const int part = static_cast<int>(index) / batch.choices % batch.parts;
  batch.sums[index] = measure_candidate<OnePixel>(
      batch.planes, shapes[static_cast<int>(index) % batch.choices], shapes[0], part, batch.parts);
}

// Gives a candidate the best of a few colours, and finds its cost relative to having no splat.
LIMN_HOST_DEVICE void price_candidate(std::int64_t index, SearchBatch batch) {
  const int job = static_cast<int>(index) / batch.choices;
  const int row = batch.row_of(job);
  if (row < 0) return;
  const SplatLattice& lattice = batch.lattice;
  CandidateSums sums;
  for (int part = 0; part < batch.parts; ++part)
    sums += batch.sums[(job * batch.parts + part) * batch.choices +
                       static_cast<int>(index) % batch.choices];
  const SplatSymbols present = batch.splats[row];
  const SplatSymbols proposed = batch.candidates[index];
  const float present_level = lattice.color_level(lattice.splat_of(present).shape.data(), false);
  const float level = lattice.color_level(lattice.splat_of(proposed).shape.data(), false);
  // The colour of least error, in levels.
  Color ideal{};
  for (int c = 0; c < kMaxChannels; ++c) {
    const float own = present_level * static_cast<float>(present.color[c]);
    ideal[c] = (sums.residual[c] + own * sums.present) / (level * max(sums.own, 1e-20F));
  }

  // The first colour is the proposed one. The others are the ideal one, rounded to the nearest
  // level or towards zero, which is cheaper. Each bit of `variant` stands for one channel, or the
  // last two.
  constexpr int kColorVariants = 8;
  const Random noise = Random(batch.round).fork(~row);
  float min_cost = INFINITY;
  for (int variant = -1; variant < kColorVariants; ++variant) {
    SplatSymbols symbols = proposed;
    bool is_new = true;
    for (int c = 0; variant >= 0 && c < kMaxChannels; ++c) {
      const int nearest = to_symbol(ideal[c]);
      const bool is_lowered = (variant >> min(c, 2) & 1) != 0;
      is_new = is_new && (!is_lowered || nearest != 0 || c == 3);
      symbols.color[c] = is_lowered ? nearest - clamp(nearest, -1, 1) : nearest;
    }
    if (!is_new || symbols.energy() == 0 ||
        !have_same_precision(symbols, proposed, lattice.log2_cell()))
      continue;
    float squares = 0;
    for (int c = 0; c < kMaxChannels; ++c) {
      const auto value = static_cast<float>(symbols.color[c]);
      squares += value * (value - 2 * ideal[c]);
    }
    BitCounter<SplatNodes::kCount> bits{batch.weights[batch.contexts[row].band], kCellBits};
    code_splat(bits, lattice, symbols, batch.contexts[row]);
    const float cost = squares * level * level * sums.own + batch.bit_price * bits.total -
                       batch.temperature * gumbel_noise(symbols, noise);
    if (!(cost < min_cost)) continue;
    min_cost = cost;
    batch.candidates[index] = symbols;
  }
  batch.costs[index] = min_cost;
}

LIMN_HOST_DEVICE void take_cheapest(std::int64_t job, SearchBatch batch) {
  const int row = batch.row_of(job);
  if (row < 0) return;
  std::int64_t best = job * batch.choices;
  for (std::int64_t i = best + 1; i < (job + 1) * batch.choices; ++i)
    best = batch.costs[i] < batch.costs[best] ? i : best;
  batch.splats[row] = batch.latest[row] = batch.candidates[best];
  if (batch.costs[best] > 0) batch.splats[row].color = {};
  project_symbols(row, batch);
}

class SplatSearch final : public QuantizedSearch {
 public:
  SplatSearch(Device& device, const Objective& objective, int rows, Color background)
      : device_(device),
        objective_(objective),
        rows_(rows),
        background_(background),
        rasterizer_(device),
        picture_(device),
        planes_(device),
        weights_(device),
        contexts_(device),
        splats_(device),
        latest_(device),
        gaussians_(device),
        paints_(device),
        candidates_(device),
        shapes_(device),
        sums_(device),
        costs_(device) {}

  void begin(std::span<const float> parameters, float step) override {
    step_ = step;
    const SplatLattice lattice = this->lattice();
    const int width = lattice.format().width();
    symbols_.resize(parameters.size() / width);
    for (std::size_t row = 0; row < symbols_.size(); ++row)
      symbols_[row] = lattice.nearest(&parameters[row * width]);
    splats_ = {device_, symbols_};
    latest_ = {device_, symbols_};
    learn_odds();
  }

  void run(const SearchStage& stage) override {
    const Shape shape = objective_.shape;
    const auto groups =
        static_cast<int>(divide_up(std::ssize(symbols_), rounds_per_sweep(std::ssize(symbols_))));
    SearchBatch batch = prepare(stage, min(groups, kMaxSearchBatch));
    for_each<project_symbols>(device_, batch.splat_count, batch);
    for (int i = 0; i < stage.sweeps * batch.rounds; ++i) {
      batch.round = rounds_++;
      rasterizer_.draw(
          {batch.gaussians, batch.paints, kMaxChannels, batch.splat_count, batch.planes.clip},
          shape.channels, background_, picture_.data());
      for_each<find_residual>(device_, shape.pixels(), objective_, picture_.data(), batch.planes);
      for (batch.first_group = 0; batch.first_group < groups;
           batch.first_group += kMaxSearchBatch) {
        const int jobs = min(groups - batch.first_group, kMaxSearchBatch);
        for_each<propose_candidate>(device_, std::int64_t{jobs} * batch.choices, batch);
        measure(batch, jobs);
        for_each<price_candidate>(device_, std::int64_t{jobs} * batch.choices, batch);
        for_each<take_cheapest>(device_, jobs, batch);
      }
    }
    symbols_ = splats_.download();
    learn_odds();
  }

  [[nodiscard]] std::int64_t bytes() const override { return bytes_; }

  void store(std::span<float> parameters) const override {
    const SplatLattice lattice = this->lattice();
    for (std::size_t row = 0; row < symbols_.size(); ++row)
      lattice.write(symbols_[row], &parameters[row * lattice.format().width()]);
  }

 private:
  [[nodiscard]] SplatLattice lattice() const { return {objective_.shape, false, rows_, step_}; }

  // Sizes the buffers for batches of this many splats.
  SearchBatch prepare(const SearchStage& stage, int jobs) {
    const Shape shape = objective_.shape;
    // A GPU's threads share a large splat's rows, or the others would wait for it.
    constexpr int kWantedThreads = 1 << 20;
    const int choices = device_.is_cuda() ? 32 : 8;
    const int parts = device_.is_cuda() ? clamp(kWantedThreads / choices / max(jobs, 1), 4, 64) : 1;
    const std::size_t count = static_cast<std::size_t>(jobs) * choices;
    picture_.resize(shape.values());
    planes_.resize(shape.values() + ResidualPlanes::kPadding);
    planes_.zero();
    gaussians_.resize(symbols_.size());
    paints_.resize(symbols_.size() * kMaxChannels);
    candidates_.resize(count);
    shapes_.resize(count);
    sums_.resize(count * parts);
    costs_.resize(count);
    const SplatLattice lattice = this->lattice();
    const Clip clip{shape.width, shape.height, kMaxSide, kMaxSide,
                    Clip::limit_for(lattice.format().cutoff())};
    return {lattice,
            {planes_.data(), clip, shape.channels},
            weights_.data(),
            contexts_.data(),
            splats_.data(),
            latest_.data(),
            gaussians_.data(),
            paints_.data(),
            static_cast<int>(symbols_.size()),
            rounds_per_sweep(std::ssize(symbols_)),
            choices,
            parts,
            candidates_.data(),
            shapes_.data(),
            sums_.data(),
            costs_.data(),
            spread_,
            stage.bit_price * step_ * step_,
            stage.temperature * step_ * step_};
  }

  void measure(const SearchBatch& batch, int jobs) {
    if (device_.is_cuda())
      return for_each<measure_part>(device_, std::int64_t{jobs} * batch.choices * batch.parts,
                                    batch);
    CpuDevice& cpu = CpuDevice::of(device_);
    const auto kernel =
        with_vector_set(cpu.vectors(), [](auto set) { return &SearchSimd<set()>::measure; });
    cpu.in_parallel(jobs, 1, [&](std::int64_t job, std::int64_t /*end*/) {
      const std::int64_t first = job * batch.choices;
      if (batch.row_of(job) >= 0)
        kernel(batch.planes, batch.shapes + first, batch.choices, batch.sums + first);
    });
  }

  void learn_odds() {
    const CodedSplats coded =
        CodedSplats::of(device_.is_cuda() ? host_ : CpuDevice::of(device_), lattice(), symbols_);
    bytes_ = 0;
    for (const std::string& band : coded.bands) bytes_ += std::ssize(band);
    contexts_.resize(coded.contexts.size());
    contexts_.upload(coded.contexts);
    weights_.resize(coded.weights.size());
    weights_.upload(coded.weights);
  }

  Device& device_;
  CpuDevice host_;
  Objective objective_;
  int rows_;
  Color background_;
  // How many levels a neighbour's parameters may move.
  float spread_ = static_cast<float>(tunable("splats.search.spread", 1.5));
  float step_ = 1;
  int rounds_ = 0;
  std::int64_t bytes_ = 0;
  std::vector<SplatSymbols> symbols_;  // the host's copy of `splats_`
  Rasterizer rasterizer_;
  Buffer<float> picture_;
  Buffer<float> planes_;
  Buffer<SplatWeights> weights_;
  Buffer<SplatContext> contexts_;
  Buffer<SplatSymbols> splats_;
  Buffer<SplatSymbols> latest_;
  Buffer<Gaussian<float>> gaussians_;
  Buffer<float> paints_;
  Buffer<SplatSymbols> candidates_;
  Buffer<Gaussian<float>> shapes_;
  Buffer<CandidateSums> sums_;
  Buffer<float> costs_;
};

}  // namespace

std::unique_ptr<QuantizedSearch> make_splat_search(Device& device, const Objective& objective,
                                                   int rows, Color background) {
  return std::make_unique<SplatSearch>(device, objective, rows, background);
}

}  // namespace limn
