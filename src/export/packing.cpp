// Compresses a fit: it chooses the quantiser's step size, quantises the parameters, and has the
// model's Codec code them.
//
// Quantisation is incremental (Zhou, Yao, Guo, Xu and Chen, "Incremental Network Quantization:
// Towards Lossless CNNs with Low-Precision Weights", 2017). In each round, some more rows are
// quantised and frozen, and the rest are fine-tuned to make up for the error. limn chooses those
// rows at random.
#include "limn/packing.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/inverse_defaults.h"
#include "core/random.h"
#include "export/rate_search.h"
#include "limn/unpacking.h"

namespace limn {
namespace {

constexpr float kFinestStep = 0x1p-14F;
constexpr float kCoarsestStep = 64;

// Two step sizes that are about half a percent apart.
struct StepBracket {
  float fine = kFinestStep;
  float coarse = kCoarsestStep;
};

// Finds where `is_coarse_enough` turns true, by bisection on a logarithmic scale. The test need not
// be monotonic, so only the side on which it was seen to hold or to fail is safe.
template <typename Test>
StepBracket find_step(const Codec& codec, Test is_coarse_enough) {
  StepBracket steps;
  while (steps.coarse > 1.005F * steps.fine) {
    const float middle = std::sqrt(steps.fine * steps.coarse);
    (is_coarse_enough(codec.suitable_step(middle)) ? steps.coarse : steps.fine) = middle;
  }
  return {codec.suitable_step(steps.fine), codec.suitable_step(steps.coarse)};
}

// Codes the parameters, and pads the stream to the length that kMaxParametersPerByte demands.
std::string padded_stream(const Model& model, const Codec& codec, const Arrays& state, float step,
                          int dropped) {
  std::string stream = codec.encode(state, step, dropped);
  const auto min_bytes =
      static_cast<std::size_t>(static_cast<double>(model.layout().size()) / kMaxParametersPerByte) +
      1;
  stream.resize(std::max(stream.size(), min_bytes));
  return stream;
}

// The sections of the config that a file needs. At a low rate they would be a hundredth of it, so
// from version 3 on it leaves out the model's settings that are at their defaults or only affect
// training.
std::string packed_config(const Config& config, const Codec& codec) {
  if (codec.packed_version() < 3) return config.model_json();
  nlohmann::ordered_json json = nlohmann::ordered_json::parse(config.model_json());
  const Settings& model = config.model();
  const Config defaults = Config().parse("model.otype", model.component().otype);
  for (const Setting* setting : model.table()) {
    const double usual = defaults.model().get(setting->key);
    // `limn info` promises a number for what limn chose by itself.
    if (setting->is_automatic(usual)) continue;
    if (setting->effect == Effect::kNextStep || model.get(setting->key) == usual)
      json["model"].erase(std::string(setting->key));
  }
  return json.dump();
}

// One packing of a trainer's fit.
class Packer {
 public:
  Packer(Trainer& trainer, std::uint32_t recipe)
      : trainer_(trainer),
        codec_(trainer.model().codec()),
        row_width_(trainer.model().layout().row_width) {
    const Scale scale = trainer.problem().scale();
    packed_ = {packed_config(trainer.resolved_config(), *codec_),
               trainer.problem().blank_picture(),
               scale.range,
               scale.knee,
               1,
               recipe,
               {},
               codec_->packed_version()};
    packed_.picture.holds_distances = trainer.problem().given().stands_for_mesh();
    header_bytes_ = std::ssize(encode_packed(packed_));
  }

  void require_room(std::int64_t bytes) const {
    if (const std::int64_t min_bytes = size_of(trainer_.model_state(), kCoarsestStep, INT_MAX);
        min_bytes > bytes) {
      throw UsageError("this fit needs at least ", with_commas(min_bytes), " bytes",
                       packed_.picture.profile.empty() ? "" : ", with its colour profile",
                       "; allow more, or choose a smaller model");
    }
  }

  // Packs with the finest step size at which the file takes at most `bytes`.
  Packed pack_within(std::int64_t bytes) {
    // Quantisation usually costs up to four decibels. If it costs more, the step suits the fit
    // badly.
    constexpr double kUsualLoss = 5;
    require_room(bytes);
    flat_psnr_ = trainer_.measure_flat().psnr;
    const double trained_psnr = trainer_.measure().psnr;
    const Arrays trained = trainer_.model_state();
    const std::vector<float> unquantized = parameters();
    RateSearch search(trainer_, bytes);
    const float first = step_for(trained, search.oversize() * static_cast<double>(bytes));
    // A search may save far more than was expected. A finer step then spends what is left.
    constexpr double kMinUsedFraction = 0.985;
    if (const double used = offer_quantized(bytes, first, search); used < kMinUsedFraction) {
      trainer_.refine(unquantized);
      offer_quantized(
          bytes, step_for(trained, search.oversize() * static_cast<double>(bytes) / (used * used)),
          search);
    }
    if (!(best_psnr_ >= trained_psnr - kUsualLoss)) {
      for (const float factor : {1.0F, 0.7F, 0.5F, 0.25F, 0.1F, 0.03F, 0.01F})
        offer_within(bytes, trained, codec_->suitable_step(max(first * factor, kFinestStep)));
    }
    return best_or_flat(bytes);
  }

  // Packs with the step size at which plain rounding would cost kAllowedLoss.
  Packed pack_at_small_loss() {
    constexpr double kAllowedLoss = 0.5;  // in decibels
    flat_psnr_ = trainer_.measure_flat().psnr;
    const double target_psnr = std::min(trainer_.measure().psnr - kAllowedLoss, good_enough_psnr());
    const Arrays state = trainer_.model_state();
    const std::vector<float> trained = parameters();
    float step = find_step(*codec_, [&](float candidate) {
                   std::vector<float> rounded = trained;
                   for (std::int64_t row = 0; row < std::ssize(rounded) / row_width_; ++row)
                     codec_->round(rounded, row, candidate);
                   trainer_.refine(rounded);
                   return !(trainer_.measure().psnr >= target_psnr);
                 }).fine;
    trainer_.refine(trained);
    quantize_incrementally(step);
    offer(trainer_.model_state(), step, 0);
    // Fine-tuning can spoil a fit that was exact, and a codec leaves out rows that it cannot round.
    for (; !(best_psnr_ >= target_psnr - kAllowedLoss) && step >= kFinestStep; step /= 2)
      offer(state, codec_->suitable_step(step), 0);
    return best_or_flat(INT64_MAX);
  }

 private:
  // The finest step size at which plain rounding gives a file of at most `bytes`.
  [[nodiscard]] float step_for(const Arrays& state, double bytes) const {
    return find_step(*codec_,
                     [&](float candidate) {
                       return static_cast<double>(size_of(state, candidate)) <= bytes;
                     })
        .coarse;
  }

  // Quantises the trainer's fit, improves it by the search if that applies, and offers it. Returns
  // the fraction of `bytes` that the search has used, or 1 if there was none.
  double offer_quantized(std::int64_t bytes, float step, RateSearch& search) {
    quantize_incrementally(step);
    Arrays state = trainer_.model_state();
    if (size_of(state, step, INT_MAX) > bytes) {
      step = find_step(*codec_, [&](float candidate) {
               return size_of(state, candidate, INT_MAX) <= bytes;
             }).coarse;
    }
    // Fine-tuning has changed the size a little, so some rows may have to go.
    const bool searches = search.applies() && step > 2 * kFinestStep;
    if (!searches || size_of(state, step) <= bytes) offer_within(bytes, state, step);
    if (!searches) return 1;
    const double unsearched_psnr = trainer_.measure().psnr;
    trainer_.release_workspace();
    std::vector<float>& values = state.at(codec_->array_name()).values;
    search.run(std::span(values).first(trainer_.parameter_count()), step,
               [&] { return size_of(state, step); });
    offer_within(bytes, state, step);
    // Rows that move together can spoil each other's gains, so a search is not sure to help.
    constexpr double kMaxSearchLoss = 0.3;  // in decibels, against a file that is over the budget
    if (!(best_psnr_ >= unsearched_psnr - kMaxSearchLoss))
      offer_within(bytes, trainer_.model_state(), step);
    trainer_.refine({values.begin(), values.begin() + trainer_.parameter_count()});
    return static_cast<double>(size_of(state, step)) / static_cast<double>(bytes);
  }

  // A better fit may lose more than is otherwise allowed, down to this. It is 54 dB of the range
  // that the model draws, or 40 dB over a flat colour for a picture that fills little of that.
  [[nodiscard]] double good_enough_psnr() const {
    constexpr double kOfRange = 54;
    constexpr double kOverFlat = 40;
    const double unit_error_psnr =
        trainer_.problem().psnr(static_cast<double>(trainer_.target().shape.values()));
    return std::max(unit_error_psnr + kOfRange, flat_psnr_ + kOverFlat);
  }

  // Keeps a file if it decodes to a better picture than any before it.
  void offer(const Packed& file) {
    const double psnr = trainer_.measure_picture(unpack(trainer_.device(), file)).psnr;
    if (best_ && !(psnr > best_psnr_)) return;
    best_ = file;
    best_psnr_ = std::isnan(psnr) ? -INFINITY : psnr;
  }
  void offer(const Arrays& state, float step, int dropped) {
    Packed file = packed_;
    file.step = step;
    file.parameters = padded_stream(trainer_.model(), *codec_, state, step, dropped);
    offer(file);
  }

  // Offers the state without its least important rows. Their number is found by growing a bound and
  // then bisecting, to about a sixteenth.
  void offer_within(std::int64_t bytes, const Arrays& state, float step) {
    int too_few = -1;
    int enough = 0;
    while (size_of(state, step, enough) > bytes) {
      if (enough == INT_MAX) return;
      too_few = std::exchange(enough, enough > INT_MAX / 4 ? INT_MAX : 4 * enough + 16);
    }
    while (enough - too_few > 1 + enough / 16) {
      const int middle = too_few + (enough - too_few) / 2;
      (size_of(state, step, middle) <= bytes ? enough : too_few) = middle;
    }
    offer(state, step, enough);
  }

  // A model that starts from a flat picture draws just that, unless it is a network. The default
  // model then stands in, if it can pack such a picture.
  Packed best_or_flat(std::int64_t bytes) {
    constexpr double kRounding = 0.01;  // in decibels
    constexpr float kFlatStep = 0x1p-12F;
    const auto is_as_good_as_flat = [&] { return best_ && best_psnr_ >= flat_psnr_ - kRounding; };
    if (is_as_good_as_flat()) return *best_;
    const double packed_psnr = best_psnr_;
    std::vector<Config> configs{trainer_.resolved_config()};
    if (const Domain& domain = trainer_.domain();
        !domain.is_volume() && domain.channels <= kMaxChannels)
      configs.push_back(sized_for(Config(), domain.slice(), 1));
    for (const Config& config : configs) {
      if (is_as_good_as_flat()) break;
      const std::unique_ptr<Model> model =
          make_model(trainer_.device(), model_settings_of(config), trainer_.domain());
      Buffer<float> parameters(trainer_.device(), model->layout().size());
      model->initialize(trainer_.flat_picture(), 1, parameters.span());
      Arrays state;
      model->save(parameters.span(), state);
      Packed file = packed_;
      const std::unique_ptr<Codec> codec = model->codec();
      file.config = packed_config(config, *codec);
      file.min_version = codec->packed_version();
      file.step = kFlatStep;
      file.parameters = padded_stream(*model, *codec, state, kFlatStep, INT_MAX);
      if (std::ssize(encode_packed(file)) <= bytes) offer(file);
    }
    if (!best_) throw UsageError("this fit needs more than ", bytes, " bytes; allow more");
    if (std::isfinite(flat_psnr_)) {
      trainer_.add_note(
          concat("warning: packed, the fit scores ", fixed(packed_psnr, 1),
                 " dB, which is worse than a flat colour",
                 best_psnr_ > packed_psnr ? ", so the file holds only that colour" : "",
                 "; allow more bytes, or choose another model"));
    }
    return *best_;
  }

  [[nodiscard]] std::vector<float> parameters() const {
    std::vector<float> values = std::move(trainer_.model_state().at(codec_->array_name()).values);
    values.resize(trainer_.parameter_count());
    return values;
  }

  // The size of the whole file, in bytes.
  [[nodiscard]] std::int64_t size_of(const Arrays& state, float step, int dropped = 0) const {
    return header_bytes_ +
           std::ssize(padded_stream(trainer_.model(), *codec_, state, step, dropped));
  }

  void quantize_incrementally(float step) {
    constexpr int kRounds = 16;
    // All rounds together take about a fifth as many steps as the fit did.
    constexpr int kFitStepsPerTuningStep = 5;
    constexpr int kMaxStepsPerRound = 64;
    const auto steps = static_cast<int>(std::clamp<std::int64_t>(
        trainer_.steps() / kFitStepsPerTuningStep / kRounds, 1, kMaxStepsPerRound));
    std::vector<std::uint8_t> held;
    for (int round = 1; round <= kRounds; ++round) {
      std::vector<float> values = parameters();
      held.resize(values.size() / row_width_);
      for (std::int64_t row = 0; row < std::ssize(held); ++row) {
        if (held[row] != 0 || Random(row).below(kRounds) >= round) continue;
        codec_->round(values, row, step);
        held[row] = 1;
      }
      trainer_.refine(values, held, round < kRounds ? steps : 0, codec_->settling_fraction());
    }
  }

  Trainer& trainer_;
  std::unique_ptr<Codec> codec_;
  std::int64_t row_width_;
  Packed packed_;  // all of the file but its step and its parameters
  std::int64_t header_bytes_;
  double flat_psnr_ = 0;
  std::optional<Packed> best_;
  double best_psnr_ = -INFINITY;
};

}  // namespace

Config sized_for(Config config, Shape given, std::int64_t bytes) {
  return sized_for(std::move(config), Domain::of(given), bytes);
}

Config sized_for(Config config, const Domain& given, std::int64_t bytes) {
  constexpr std::int64_t kUsualHeaderBytes = 100;
  const Domain picture = resolve(config.load_files(), given).second;
  const double bits = 8 * static_cast<double>(std::max<std::int64_t>(bytes - kUsualHeaderBytes, 1));
  ModelSettings settings = model_settings_of(config);
  if (const auto size_for_bits = model_kind_of(config.model()).size_for_bits)
    size_for_bits(settings, picture, bits);
  return with_model_settings(std::move(config), settings);
}

void require_room_to_pack(Trainer& trainer, std::int64_t bytes) {
  Packer(trainer, 0).require_room(bytes);
}

Packed pack(Trainer& trainer, std::int64_t bytes, std::uint32_t recipe) {
  Packer packer(trainer, recipe);
  return bytes > 0 ? packer.pack_within(bytes) : packer.pack_at_small_loss();
}

}  // namespace limn
