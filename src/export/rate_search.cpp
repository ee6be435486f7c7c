#include "export/rate_search.h"

#include <algorithm>

#include "losses/loss_terms.h"
#include "models/tunable.h"

namespace limn {
namespace {

// The price of a bit is corrected after each of this many stages.
constexpr int kMaxSearchStages = 18;
constexpr int kMinSweeps = 4;
// More sweeps than this gain next to nothing.
constexpr int kMaxSweeps = 1000;

// The search lowers the plain squared error, so it suits only a fit that did the same.
bool minimizes_squared_error(const Trainer& trainer) {
  const LossTerms terms = LossTerms::of(trainer.config().loss());
  return trainer.problem().is_direct() && trainer.problem().weights().empty() && terms.is_plain() &&
         terms.first().is<L2>() && trainer.config().get("train.tv") <= 0;
}

}  // namespace

RateSearch::RateSearch(const Trainer& trainer, std::int64_t bytes) : bytes_(bytes) {
  const double steps_per_sweep = trainer.device().is_cuda()
                                     ? tunable("pack.gpu_steps_per_sweep", 17)
                                     : tunable("pack.cpu_steps_per_sweep", 100);
  // A sweep takes longer at a higher rate, so there are fewer.
  constexpr double kRateExponent = 0.7;
  const double bits_per_pixel =
      8 * static_cast<double>(bytes) / static_cast<double>(trainer.shape().pixels());
  const double sweeps = static_cast<double>(trainer.steps()) / steps_per_sweep /
                        std::pow(std::clamp(bits_per_pixel, 0.25, 4.0), kRateExponent);
  sweeps_ = static_cast<int>(std::min<double>(sweeps, kMaxSweeps));
  if (sweeps_ >= kMinSweeps && minimizes_squared_error(trainer))
    search_ = trainer.model().search_quantized(trainer.problem().objective({}));
}

double RateSearch::oversize() const { return applies() ? tunable("pack.oversize", 1.028) : 1; }

void RateSearch::run(std::span<float> parameters, float step,
                     const std::function<std::int64_t()>& exact_size) {
  const double first_price = tunable("pack.bit_price", 0.068);
  // A short search has no time to recover from much heat, and far more heat melts any fit.
  constexpr double kMaxTemperature = 0.11;
  const double first_temperature =
      std::min(tunable("pack.temperature_per_doubling", 0.02) *
                   std::log2(static_cast<double>(sweeps_) / kMinSweeps),
               kMaxTemperature);
  // Far above the price of a bit, heat favours ever costlier splats, and the file swells for good.
  constexpr double kMaxTemperatureOverPrice = 1.8;
  const double cooling_end = tunable("pack.cooling_end", 0.9);
  // The logarithm of the price moves by this times that of the size's error.
  const double feedback = tunable("pack.feedback", 24);
  constexpr double kMaxPriceFactor = 8;
  // Bits are easier to shed than to regain, so the price rises more slowly than it falls.
  constexpr double kMaxPriceRise = 1.3;
  constexpr double kMaxPriceFall = 0.5;

  search_->begin(parameters, step);
  std::int64_t overhead = exact_size() - search_->bytes();
  const double first_excess =
      std::log(static_cast<double>(search_->bytes() + overhead) / static_cast<double>(bytes_));
  const int stages = std::min(sweeps_, kMaxSearchStages);
  double price = first_price;
  for (int stage = 0; stage < stages; ++stage) {
    const double heat = std::max(1 - (stage + 0.5) / (cooling_end * stages), 0.0);
    search_->run(
        {(stage + 1) * sweeps_ / stages - stage * sweeps_ / stages, static_cast<float>(price),
         static_cast<float>(heat * std::min(first_temperature, kMaxTemperatureOverPrice * price))});
    if (stage == stages * 3 / 4) {
      search_->store(parameters);
      overhead = exact_size() - search_->bytes();
    }
    // At a steady price the size falls quickly at first, and then ever more slowly.
    const double planned_excess = first_excess * (1 - std::cbrt((stage + 1.0) / stages));
    const double excess =
        std::log(static_cast<double>(search_->bytes() + overhead) / static_cast<double>(bytes_));
    price = std::clamp(price * std::clamp(std::exp(feedback * (excess - planned_excess)),
                                          kMaxPriceFall, kMaxPriceRise),
                       first_price / kMaxPriceFactor, first_price * kMaxPriceFactor);
  }
  search_->store(parameters);
}

}  // namespace limn
