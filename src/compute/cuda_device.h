// One CUDA stream of one GPU as a Device.
#pragma once

#include <cuda_runtime_api.h>

#include <map>

#include "limn/buffer.h"

struct cublasContext;

namespace limn {

// Throws Error unless `status` is success. It first clears CUDA's last error, so that a later call
// does not report the same failure.
void check_cuda(cudaError_t status);

class CudaDevice final : public Device {
 public:
  // The priority of the stream against other streams on the same GPU.
  enum class Priority { kNormal, kHigh };

  // Opens a new stream on the GPU with this number. Throws Error if that GPU cannot be used.
  explicit CudaDevice(int ordinal, Priority priority = Priority::kNormal);
  ~CudaDevice() override;

  // Throws std::bad_cast unless `device` is a GPU.
  static CudaDevice& of(Device& device) { return dynamic_cast<CudaDevice&>(device); }

  [[nodiscard]] bool is_cuda() const override { return true; }
  [[nodiscard]] std::string id() const override;
  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] double free_bytes() const override;
  [[nodiscard]] void* allocate(std::size_t bytes) override;
  [[nodiscard]] std::shared_ptr<void> allocate_on_host(std::size_t bytes) override;
  void release(void* memory) noexcept override;
  void release_spare_memory() noexcept override;
  void zero(void* memory, std::size_t bytes) override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void finish() override;

  // Queues all further work on the caller's stream. After this, copy() does not wait for a copy
  // within the GPU. `is_captured` says that the work is captured into CUDA graphs. A graph can be
  // replayed at any time, so the device then never frees any memory again.
  void borrow(cudaStream_t stream, bool is_captured);

  // The stream to launch on. This also makes the GPU the calling thread's current one.
  [[nodiscard]] cudaStream_t stream() const;
  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
  // Whether a kernel may start before the one ahead of it ends; see compute/launch.cuh.
  [[nodiscard]] bool overlaps_kernels() const { return overlaps_kernels_; }
  // Whether one instruction adds several floats atomically. The same architecture brought both.
  [[nodiscard]] bool adds_vectors() const { return overlaps_kernels_; }
  // Whether the build lacks machine code for this GPU, so that the driver compiles its PTX.
  [[nodiscard]] bool is_compiled_by_driver() const { return is_compiled_by_driver_; }
  // The largest amount of shared memory that one block can ask for.
  [[nodiscard]] int block_shared_bytes() const { return block_shared_bytes_; }
  // Returns zeroed memory on the GPU, which is valid until the next call.
  [[nodiscard]] void* scratch(std::size_t bytes);
  // The cuBLAS handle. It is null until multiply() first needs it.
  [[nodiscard]] std::shared_ptr<cublasContext>& blas() { return blas_; }

 private:
  int ordinal_;
  std::string name_;
  int multiprocessors_ = 0;
  bool overlaps_kernels_ = false;
  bool is_compiled_by_driver_ = false;
  int block_shared_bytes_ = 0;
  cudaStream_t own_stream_ = nullptr;
  cudaStream_t stream_ = nullptr;
  bool is_captured_ = false;
  // The size of each block of memory that is in use.
  std::map<void*, std::size_t> sizes_;
  // Released blocks that await reuse, with their sizes. The oldest comes first.
  std::vector<std::pair<void*, std::size_t>> spares_;
  std::size_t spare_bytes_ = 0;
  std::shared_ptr<cublasContext> blas_;
  Buffer<char> scratch_{*this};
};

}  // namespace limn
