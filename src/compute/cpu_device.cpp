// The CPU device, whose threads come from oneTBB.
#include "compute/cpu_device.h"

#include <pthread.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/memory.h"
#include "core/portable.h"
#include "limn/error.h"

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace limn {
namespace {

// While this exists, its thread treats denormal numbers as zero. The far tail of a Gaussian is
// denormal, and some processors take a hundred cycles over each such value.
class DenormalsAsZero {
#ifdef __x86_64__
 public:
  DenormalsAsZero() { _mm_setcsr(before_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~DenormalsAsZero() { _mm_setcsr(before_); }

 private:
  unsigned before_ = _mm_getcsr();
#endif
};

// A forked child has none of oneTBB's workers, and may inherit a lock that one of them held. So it
// must not call that library if its parent has.
bool is_forked_from_pool = false;

}  // namespace

struct CpuDevice::Pool : tbb::task_arena {
  using tbb::task_arena::task_arena;
};

CpuDevice::CpuDevice(int threads, VectorSet vectors)
    : pool_(std::make_unique<Pool>(threads > 0 ? std::min(threads, tbb::info::default_concurrency())
                                               : int{Pool::automatic})),
      vectors_(vectors) {
  const std::vector<VectorSet> supported = supported_vector_sets();
  if (std::find(supported.begin(), supported.end(), vectors) == supported.end()) {
    throw Error("this processor lacks ", name_of(vectors));
  }
}

CpuDevice::~CpuDevice() = default;

std::shared_ptr<void> limit_cpu_threads(int threads) {
  if (threads <= 0 || threads >= tbb::info::default_concurrency()) return nullptr;
  return std::make_shared<tbb::global_control>(tbb::global_control::max_allowed_parallelism,
                                               threads);
}

int CpuDevice::threads() const { return is_forked_from_pool ? 1 : pool_->max_concurrency(); }

std::string CpuDevice::name() const {
  return concat("CPU, ", threads(), threads() == 1 ? " thread, " : " threads, ", name_of(vectors_));
}

double CpuDevice::free_bytes() const { return free_host_bytes(); }

void* CpuDevice::allocate(std::size_t bytes) {
  void* memory = allocate_for_vectors(bytes);
  if (memory == nullptr) {
    throw Error("out of memory: ", readable_bytes(static_cast<double>(bytes)),
                " more were needed; use a smaller picture or a smaller model");
  }
  return memory;
}

std::shared_ptr<void> CpuDevice::allocate_on_host(std::size_t bytes) {
  return {allocate(bytes), [this](void* memory) { release(memory); }};
}

void CpuDevice::release(void* memory) noexcept { std::free(memory); }

void CpuDevice::zero(void* memory, std::size_t bytes) {
  if (bytes > 0) std::memset(memory, 0, bytes);
}

void CpuDevice::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) std::memcpy(to, from, bytes);
}

void CpuDevice::in_parallel(std::int64_t count, std::int64_t grain,
                            const std::function<void(std::int64_t, std::int64_t)>& body) {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { is_forked_from_pool = true; });
  const auto run = [&](std::int64_t piece) {
    [[maybe_unused]] const DenormalsAsZero guard;
    body(piece * grain, std::min(count, (piece + 1) * grain));
  };
  const std::int64_t pieces = divide_up(count, grain);
  if (is_forked_from_pool) {
    for (std::int64_t piece = 0; piece < pieces; ++piece) run(piece);
    return;
  }
  pool_->execute(
      [&] { tbb::parallel_for(std::int64_t{0}, pieces, run, tbb::simple_partitioner()); });
}

}  // namespace limn
