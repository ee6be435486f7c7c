// The CPU as a Device: host memory, a pool of threads, and a choice of SIMD instruction set.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "compute/vector_set.h"
#include "limn/device.h"

namespace limn {

class CpuDevice : public Device {
 public:
  // `threads` is limited to the number of cores that the process may use, and 0 means all of them.
  // Throws Error if the processor lacks `vectors`.
  explicit CpuDevice(int threads = 0, VectorSet vectors = supported_vector_sets().back());
  ~CpuDevice() override;

  // Throws std::bad_cast unless `device` is a CPU.
  static CpuDevice& of(Device& device) { return dynamic_cast<CpuDevice&>(device); }

  [[nodiscard]] bool is_cuda() const override { return false; }
  [[nodiscard]] std::string id() const override { return "cpu"; }
  [[nodiscard]] std::string name() const override;
  [[nodiscard]] double free_bytes() const override;
  [[nodiscard]] void* allocate(std::size_t bytes) override;
  [[nodiscard]] std::shared_ptr<void> allocate_on_host(std::size_t bytes) override;
  void release(void* memory) noexcept override;
  void zero(void* memory, std::size_t bytes) override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void finish() override {}

  [[nodiscard]] int threads() const;
  [[nodiscard]] VectorSet vectors() const { return vectors_; }

  // Splits [0, count) into pieces of `grain` indices, calls `body(begin, end)` for each on the
  // pool's threads, and waits for them all. The pieces do not depend on the number of threads, so
  // sums over them are reproducible. On x86-64, `body` treats denormal numbers as zero, as the GPU
  // does.
  void in_parallel(std::int64_t count, std::int64_t grain,
                   const std::function<void(std::int64_t, std::int64_t)>& body);

 private:
  struct Pool;
  std::unique_ptr<Pool> pool_;
  VectorSet vectors_;
};

// While the result exists, all of the process's CPU devices share this many threads. That includes
// those that codecs and metrics make for themselves. With 0 there is no limit.
std::shared_ptr<void> limit_cpu_threads(int threads);

}  // namespace limn
