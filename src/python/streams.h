// Runs limn's kernels where a caller's tensors lie, and in order with the caller's own work.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "compute/device.h"
#include "python/arrays.h"

namespace limn::python {

struct Queue {
  int gpu = -1;               // -1 for the CPU
  std::uintptr_t stream = 0;  // on the CPU, the number of threads
  bool is_captured = false;   // into a CUDA graph

  auto operator<=>(const Queue&) const = default;
};

// Leaves the thread's CUDA state as it found it.
class Visit {
 public:
  Visit(int gpu, std::uintptr_t stream);
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit();

  [[nodiscard]] const Queue& queue() const { return queue_; }
  // What is made with the device ahead of join() is ready at once, and stays out of any graph.
  [[nodiscard]] std::unique_ptr<Device> open() const;
  void join(Device& device) const;

 private:
  Queue queue_;
  [[maybe_unused]] int gpu_before_ = -1;
  [[maybe_unused]] int capture_mode_before_ = 0;
};

// One `Worker` for each stream, so that no two streams share working memory.
template <typename Worker>
class OnEachStream {
 public:
  using Make = std::function<std::shared_ptr<Worker>(Device&)>;

  explicit OnEachStream(Make make = [](Device& device) { return std::make_shared<Worker>(device); })
      : make_(std::move(make)) {}

  // Calls `work(device, worker)` on the device that holds `array`.
  template <typename AnyArray, typename Work>
  void run(const AnyArray& array, std::uintptr_t stream, Work work) {
    const bool is_on_cpu = array.device_type() != nb::device::cuda::value;
    std::optional<nb::gil_scoped_release> released;  // a GPU only queues the work
    if (is_on_cpu) released.emplace();
    const Visit visit(is_on_cpu ? -1 : array.device_id(), stream);
    Station& station = station_for(visit);
    const std::lock_guard lock(station.mutex);
    work(*station.device, *station.worker);
  }

 private:
  struct Station {
    std::mutex mutex;
    std::unique_ptr<Device> device;
    std::shared_ptr<Worker> worker;
  };

  Station& station_for(const Visit& visit) {
    const std::lock_guard lock(mutex_);
    Station& station = stations_[visit.queue()];
    if (station.worker) return station;
    station.device = visit.open();
    std::shared_ptr<Worker> worker = make_(*station.device);
    visit.join(*station.device);
    station.worker = std::move(worker);
    return station;
  }

  Make make_;
  std::mutex mutex_;
  std::map<Queue, Station> stations_;
};

}  // namespace limn::python
