// Finds the free memory from Linux's /proc and /sys files, and allocates aligned memory.
#include "core/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <memory>

#include "limn/error.h"

namespace limn {
namespace {

constexpr std::size_t kHugePage = 2 << 20;

// Returns what follows `key` on the first line of `file` that starts with it, or an empty string.
std::string entry_in(const std::string& file, std::string_view key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return "";
}

double number_in(const std::string& file, std::string_view key, double otherwise) {
  double value = 0;
  return std::istringstream(entry_in(file, key)) >> value ? value : otherwise;
}

// The bytes left under the limits of cgroup v2 and v1. Any group above the process may set a limit.
// Only anonymous memory counts as used, because the kernel evicts cached files on demand.
double free_in_control_group() {
  double free = INFINITY;
  for (std::string group = entry_in("/proc/self/cgroup", "0::");; group.erase(group.rfind('/'))) {
    const std::string files = concat("/sys/fs/cgroup", group, "/memory.");
    free = std::min(free,
                    number_in(files + "max", "", INFINITY) - number_in(files + "stat", "anon ", 0));
    if (group.find('/') == std::string::npos) break;
  }
  const std::string old_files = "/sys/fs/cgroup/memory/memory.";
  return std::min(free, number_in(old_files + "limit_in_bytes", "", INFINITY) -
                            number_in(old_files + "stat", "total_rss ", 0));
}

}  // namespace

double free_host_bytes() {
  double free = 1024 * (number_in("/proc/meminfo", "MemAvailable:", INFINITY) +
                        number_in("/proc/meminfo", "SwapFree:", 0));
  for (const auto& [resource, key] : {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
      free = std::min(free, static_cast<double>(limit.rlim_cur) -
                                1024 * number_in("/proc/self/status", key, 0));
    }
  }
  return std::max(std::min(free, free_in_control_group()), 0.0);
}

double peak_resident_bytes(int process) {
  return 1024 * number_in(concat("/proc/", process, "/status"), "VmHWM:", 0);
}

void require_memory(std::string_view work, double needed, double free, std::string_view cure,
                    std::string_view kind) {
  if (needed <= free) return;
  throw Error(work, " needs about ", readable_bytes(needed), " of ", kind, ", and ",
              readable_bytes(free), " are free; ", cure);
}

void require_host_memory(std::string_view work, double needed, std::string_view cure) {
  if (needed > kMinCheckedBytes) require_memory(work, needed, free_host_bytes(), cure);
}

void* allocate_for_vectors(std::size_t bytes) {
  void* memory = nullptr;
  if (posix_memalign(&memory, bytes >= kHugePage ? kHugePage : 64,
                     std::max<std::size_t>(bytes, 1)) != 0)
    return nullptr;
  // Without huge pages, scattered reads of a picture spend much of their time on TLB misses.
  if (bytes >= kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void reserve_in_huge_pages(std::vector<float>& values, std::size_t size) {
  values.reserve(size);
  void* start = values.data();
  std::size_t bytes = size * sizeof(float);
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    madvise(start, bytes - bytes % kHugePage, MADV_HUGEPAGE);
}

}  // namespace limn
