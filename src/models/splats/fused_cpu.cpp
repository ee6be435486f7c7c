#include <vector>

#include "compute/cpu_device.h"
#include "models/splats/fused_lanes.h"

namespace limn {
namespace {

class CpuKernels final : public FusedSplatKernels {
 public:
  CpuKernels(CpuDevice& cpu, const Objective& objective, int count)
      : cpu_(cpu),
        objective_(cpu, objective, cpu_blocks),
        tiles_(objective.shape.width, objective.shape.height),
        residual_(cpu, objective_.layout.size()),
        gradient_(cpu, objective_.layout.size() / 16 * (16 + 4 + 1)),
        gaussians_(cpu, count),
        boxes_(cpu, count),
        moments_(cpu, static_cast<std::size_t>(count) * (kSumColor + objective.shape.channels)),
        grid_(cpu),
        tile_sums_(tiles_.count()) {
    work_.loss = objective.loss;
    work_.levels = objective.levels;
    work_.target = objective_.target.data();
    work_.weights = objective_.weights.data();
    work_.gaussians = gaussians_.data();
    work_.boxes = boxes_.data();
    work_.moments = moments_.data();
    BlockedPicture next{gradient_.data(), objective_.layout};
    for (BlockedPicture& level : work_.gradient) {
      level = next;
      next.values += next.layout.size();
      next.layout.blocks_across /= 2;
      next.layout.blocks_down /= 2;
    }
  }

  void prepare(const SplatFit& fit) override {
    with_vector_set(cpu_.vectors(),
                    [&](auto set) { over_splats(fit, 256, FusedLanes<set()>::place); });
  }

  Residual render(const SplatFit& fit, bool wants_residual) override {
    work_.residual = wants_residual ? residual_.data() : nullptr;
    work_.drawn = fit.alive;
    work_.grid = grid_.build({fit.clip.width, fit.clip.height}, boxes_.span().first(fit.alive));
    const auto render_tile =
        with_vector_set(cpu_.vectors(), [](auto set) { return &FusedLanes<set()>::render; });
    cpu_.in_parallel(tiles_.count(), 1, [&](std::int64_t tile, std::int64_t /*end*/) {
      render_tile(fit, work_, tiles_.box(static_cast<int>(tile)), &tile_sums_[tile]);
    });
    for (const ErrorSums<float>& sums : tile_sums_) *fit.sums += sums;
    return {residual_.data(), objective_.layout};
  }

  void update(const SplatFit& fit, bool /*after_births*/) override {
    with_vector_set(cpu_.vectors(), [&](auto set) {
      over_splats(fit, 64, FusedLanes<set()>::gather);
      over_splats(fit, 256, FusedLanes<set()>::update);
    });
  }

 private:
  void over_splats(const SplatFit& fit, int grain,
                   void (*kernel)(const SplatFit&, const CpuWorkspace&, int, int)) {
    cpu_.in_parallel(fit.alive, grain, [&](std::int64_t begin, std::int64_t end) {
      kernel(fit, work_, static_cast<int>(begin), static_cast<int>(end));
    });
  }

  CpuDevice& cpu_;
  BlockedObjective objective_;
  CpuTiling tiles_;
  Buffer<float> residual_;
  Buffer<float> gradient_;  // all levels
  Buffer<Gaussian<float>> gaussians_;
  Buffer<Box> boxes_;
  Buffer<float> moments_;
  BoxGrid grid_;
  std::vector<ErrorSums<float>> tile_sums_;
  CpuWorkspace work_{};
};

}  // namespace

std::unique_ptr<FusedSplatKernels> make_cpu_kernels(Device& device, const Objective& objective,
                                                    int count) {
  return std::make_unique<CpuKernels>(CpuDevice::of(device), objective, count);
}

}  // namespace limn
