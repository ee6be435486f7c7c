#include "python/streams.h"

#include <bit>

#if LIMN_WITH_CUDA
#include "compute/cuda_device.h"
#endif

#include "core/error.h"

namespace limn::python {

std::unique_ptr<Device> Visit::open() const {
  return (queue_.gpu < 0 ? open_device("cpu", static_cast<int>(queue_.stream))
                         : open_device(concat("cuda:", queue_.gpu)))
      .device;
}

#if LIMN_WITH_CUDA

namespace {

cudaStream_t stream_of(const Queue& queue) { return std::bit_cast<cudaStream_t>(queue.stream); }

int exchange_capture_mode(int wanted) {
  auto mode = static_cast<cudaStreamCaptureMode>(wanted);
  cudaThreadExchangeStreamCaptureMode(&mode);
  return mode;
}

}  // namespace

Visit::Visit(int gpu, std::uintptr_t stream) : queue_{gpu, stream} {
  if (gpu < 0) return;
  check_cuda(cudaGetDevice(&gpu_before_));
  check_cuda(cudaSetDevice(gpu));
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (stream != 0) check_cuda(cudaStreamIsCapturing(stream_of(queue_), &status));
  queue_.is_captured = status != cudaStreamCaptureStatusNone;
  // The other modes forbid allocating.
  if (queue_.is_captured)
    capture_mode_before_ = exchange_capture_mode(cudaStreamCaptureModeRelaxed);
}

Visit::~Visit() {
  if (queue_.is_captured) exchange_capture_mode(capture_mode_before_);
  if (gpu_before_ != queue_.gpu) cudaSetDevice(gpu_before_);
}

void Visit::join(Device& device) const {
  if (device.is_cuda()) CudaDevice::of(device).borrow(stream_of(queue_), queue_.is_captured);
}

#else

Visit::Visit(int gpu, std::uintptr_t stream) : queue_{gpu, stream} {}
Visit::~Visit() = default;
void Visit::join(Device& /*device*/) const {}

#endif

}  // namespace limn::python
