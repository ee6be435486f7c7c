#include "cli/benchmarks.h"
#include "train/neural_field.h"

#if LIMN_WITH_CUDA
#include "compute/cuda_device.h"
#endif

namespace limn {

// What the driver has handed out since the context was made, so the kernels' code counts too.
void bench_memory([[maybe_unused]] const Bench& bench) {
#if LIMN_WITH_CUDA
  CudaDevice& gpu = CudaDevice::of(bench.device);
  auto before = static_cast<double>(gpu.free_bytes());
  const auto report = [&](const std::string& work) {
    const double bytes = before - static_cast<double>(gpu.free_bytes());
    bench.report("memory, " + work, gpu, {{"bytes", bytes}}, readable_bytes(bytes));
  };
  const auto fit = [&](const std::string& work, const Config& config) {
    Trainer trainer(gpu, bench.images.front(), config);
    trainer.finish();
    trainer.measure();
    report(work);
  };
  for (const int count : {10'000, 50'000})
    fit(with_commas(count) + " splats", splat_config(count, 300));
  fit("config_hash on a picture", hash_config().set("train.steps", 10));

  // The caller's own batch does not count.
  constexpr std::size_t kSamples = 1 << 18;
  const std::size_t without_batch = gpu.free_bytes();
  const Buffer<float> inputs = bench.random_buffer(3 * kSamples, 0, 1, 1);
  Buffer<float> outputs = bench.random_buffer(3 * kSamples, 0, 1, 2);
  before -= static_cast<double>(without_batch - gpu.free_bytes());
  for (const int dims : {2, 3}) {
    NeuralField field(gpu, dims, 3,
                      hash_config().set("encoding.log2_hashmap_size", dims == 2 ? 15 : 19));
    field.training_step(inputs.span().first(dims * kSamples), outputs.span());
    field.inference(inputs.span().first(dims * kSamples), outputs.span());
    gpu.finish();
    report(concat("2^18 points in ", dims, "D"));
  }
#endif
}

}  // namespace limn
