// The GPU device: its stream and its caching allocator.
#include "compute/cuda_device.h"

#include <algorithm>
#include <cstdlib>

#include "compute/cuda_faults.h"
#include "limn/error.h"

namespace limn {
namespace {

// Released memory is cached up to these limits, because cudaMalloc takes a tenth of a millisecond
// and cudaFree stalls every stream. Work on one stream runs in order, so a released block can be
// reused at once.
constexpr std::size_t kMaxSpareBytes = 96 << 20;
constexpr std::size_t kMaxSpares = 128;

// Loading this kernel shows whether the build holds code for a GPU, and for which architecture.
__global__ void probe() {}

// LIMN_MAX_SHARED_KB lets any GPU run the kernels as one with less shared memory would.
int max_shared_bytes() {
  const char* text = std::getenv("LIMN_MAX_SHARED_KB");
  if (text == nullptr || *text == '\0') return INT32_MAX;
  const double kilobytes = parse_number(text).value_or(0);
  if (!(kilobytes >= 48 && kilobytes <= 1e6))
    throw UsageError("LIMN_MAX_SHARED_KB must be a number from 48 up, not ", text);
  return static_cast<int>(1024 * kilobytes);
}

bool is_on_a_gpu(const void* memory) {
  cudaPointerAttributes attributes{};
  check_cuda(cudaPointerGetAttributes(&attributes, memory));
  return attributes.type == cudaMemoryTypeDevice;
}

}  // namespace

void check_cuda(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw Error(cause_and_cure(status));
}

CudaDevice::CudaDevice(int ordinal, Priority priority) : ordinal_(ordinal) {
  int count = 0;
  check_cuda(cudaGetDeviceCount(&count));
  if (ordinal >= count) {
    throw Error("there is no cuda:", ordinal, "; the last GPU is cuda:", count - 1);
  }
  check_cuda(cudaSetDevice(ordinal));
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, ordinal));
  name_ = properties.name;
  multiprocessors_ = properties.multiProcessorCount;
  block_shared_bytes_ =
      std::min(static_cast<int>(properties.sharedMemPerBlockOptin), max_shared_bytes());

  // Kernels may overlap only if they were compiled for sm_90 or later. Code for an older GPU can
  // run here too, but lacks the instruction that waits for the previous kernel.
  cudaFuncAttributes code{};
  check_cuda(cudaFuncGetAttributes(&code, probe));
  overlaps_kernels_ = code.ptxVersion >= 90;
  // Machine code runs only on GPUs of its own major version.
  is_compiled_by_driver_ = code.ptxVersion / 10 != properties.major;

  int lowest = 0;
  int highest = 0;
  check_cuda(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  check_cuda(cudaStreamCreateWithPriority(&own_stream_, cudaStreamNonBlocking,
                                          priority == Priority::kHigh ? highest : lowest));
  stream_ = own_stream_;
}

CudaDevice::~CudaDevice() {
  blas_ = nullptr;
  scratch_ = Buffer<char>(*this);
  release_spare_memory();
  cudaStreamDestroy(own_stream_);
}

void CudaDevice::borrow(cudaStream_t stream, bool is_captured) {
  finish();
  release_spare_memory();
  blas_ = nullptr;
  stream_ = stream;
  is_captured_ = is_captured;
}

std::string CudaDevice::id() const { return concat("cuda:", ordinal_); }

cudaStream_t CudaDevice::stream() const {
  check_cuda(cudaSetDevice(ordinal_));
  return stream_;
}

void* CudaDevice::scratch(std::size_t bytes) {
  scratch_.resize(bytes);
  scratch_.zero();
  return scratch_.data();
}

double CudaDevice::free_bytes() const {
  std::size_t available = 0;
  std::size_t total = 0;
  check_cuda(cudaSetDevice(ordinal_));
  check_cuda(cudaMemGetInfo(&available, &total));
  return static_cast<double>(available + spare_bytes_);
}

// Reuses a cached block of exactly this size if there is one. If the GPU is full, it empties the
// cache and tries again.
void* CudaDevice::allocate(std::size_t bytes) {
  const auto spare = std::find_if(spares_.begin(), spares_.end(),
                                  [&](auto block) { return block.second == bytes; });
  if (spare != spares_.end()) {
    void* memory = sizes_.insert(*spare).first->first;
    spares_.erase(spare);
    spare_bytes_ -= bytes;
    return memory;
  }
  void* memory = nullptr;
  check_cuda(cudaSetDevice(ordinal_));
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation && !spares_.empty()) {
    cudaGetLastError();
    release_spare_memory();
    return allocate(bytes);
  }
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw Error("the GPU's memory is full: ", readable_bytes(bytes), " more were needed and ",
                readable_bytes(free_bytes()),
                " are free; close other programs that use it, choose a smaller model, or pass "
                "--device cpu");
  }
  check_cuda(status);
  sizes_[memory] = bytes;
  // The caller's zeroing goes into a graph that may never be launched, so zero the block here too.
  if (is_captured_) {
    check_cuda(cudaMemsetAsync(memory, 0, bytes, own_stream_));
    check_cuda(cudaStreamSynchronize(own_stream_));
  }
  return memory;
}

std::shared_ptr<void> CudaDevice::allocate_on_host(std::size_t bytes) {
  void* memory = nullptr;
  check_cuda(cudaSetDevice(ordinal_));
  if (cudaMallocHost(&memory, bytes) != cudaSuccess) {
    cudaGetLastError();
    throw Error("cannot pin ", readable_bytes(bytes),
                " of the host's memory; choose a smaller model");
  }
  return {memory, cudaFreeHost};
}

// Caches the block unless it is large, and frees the oldest blocks if the cache is then too full.
void CudaDevice::release(void* memory) noexcept {
  const std::size_t bytes = sizes_.extract(memory).mapped();
  if (is_captured_) return;
  cudaSetDevice(ordinal_);
  if (bytes > kMaxSpareBytes / 2) return void(cudaFree(memory));
  spares_.emplace_back(memory, bytes);
  for (spare_bytes_ += bytes; spare_bytes_ > kMaxSpareBytes || spares_.size() > kMaxSpares;) {
    cudaFree(spares_.front().first);
    spare_bytes_ -= spares_.front().second;
    spares_.erase(spares_.begin());
  }
}

void CudaDevice::release_spare_memory() noexcept {
  cudaSetDevice(ordinal_);
  for (const auto& block : std::exchange(spares_, {})) cudaFree(block.first);
  spare_bytes_ = 0;
}

void CudaDevice::zero(void* memory, std::size_t bytes) {
  if (bytes > 0) check_cuda(cudaMemsetAsync(memory, 0, bytes, stream()));
}

void CudaDevice::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()));
  if (stream_ == own_stream_ || !is_on_a_gpu(to) || !is_on_a_gpu(from)) finish();
}

void CudaDevice::finish() { check_cuda(cudaStreamSynchronize(stream())); }

CudaReport examine_cuda() {
  CudaReport report;
  report.toolkit = cuda_version_text(CUDART_VERSION);
  std::vector<std::string> architectures;
  for (const int arch : {__CUDA_ARCH_LIST__}) architectures.push_back(concat("sm_", arch / 10));
  report.built_for = join(architectures, ", ");
  if (driver_version() > 0) report.driver = cuda_version_text(driver_version());

  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    cudaGetLastError();
    report.fault = cause_and_cure(status);
    return report;
  }
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    GpuReport& gpu = report.gpus.emplace_back();
    try {
      cudaDeviceProp properties{};
      check_cuda(cudaGetDeviceProperties(&properties, ordinal));
      gpu.name = properties.name;
      gpu.architecture = properties.major * 10 + properties.minor;
      gpu.memory_bytes = properties.totalGlobalMem;
      CudaDevice device(ordinal);
      probe<<<1, 1, 0, device.stream()>>>();
      check_cuda(cudaGetLastError());
      device.finish();
    } catch (const Error& failure) {
      gpu.fault = failure.what();
    }
  }
  return report;
}

}  // namespace limn
