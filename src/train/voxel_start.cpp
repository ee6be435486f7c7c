#include "train/voxel_start.h"

#include "config/solver_choice.h"
#include "models/tunable.h"

namespace limn {
namespace {

void run_schedule(Device& device, TrainingStep& step, const Schedule& schedule,
                  const Config& config) {
  Buffer<ErrorSums<float>> sums(device, 1);
  for (std::int64_t i = 1; i <= schedule.steps; ++i)
    step.run({i, schedule.fraction(i, 0), config.train().as<std::uint32_t>("seed")}, sums.data());
}

}  // namespace

double start_from_voxels(Device& device, const Config& config, TrainState& state) {
  Problem& problem = *state.problem;
  const std::optional<Config> of_voxels = voxel_start_of(config, problem.given().domain());
  if (!of_voxels || !problem.trained().is_linear()) return 0;
  TrainState voxels(device, *of_voxels, state.problem);
  const std::unique_ptr<TrainingStep> imitation =
      state.model->fuse({Loss::of<L2>(), problem.picture(), 0, voxels.parameters.data()},
                        *state.optimizer, state.parameters.span());
  if (!imitation) return 0;
  voxels.initialize(*of_voxels);
  voxels.make_step(device, *of_voxels);
  run_schedule(device, *voxels.step, usual_schedule(*of_voxels, problem), config);
  const std::span<const float> result = voxels.shown_parameters();
  device.copy(voxels.parameters.data(), result.data(), result.size_bytes());
  run_schedule(device, *imitation, {.steps = tunable_count("voxel_start.steps", 1500)}, config);
  device.finish();
  return tunable("voxel_start.fraction", 0.98);
}

}  // namespace limn
