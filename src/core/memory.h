// Checks that work will fit in memory before it starts, and aligned allocation.
#pragma once

#include <string_view>
#include <vector>

namespace limn {

// Amounts up to this are assumed to fit, because asking how much memory is free takes time.
inline constexpr double kMinCheckedBytes = 32e6;

// The bytes of host memory that this process can still take. That is the minimum of what the
// system, the process's control group and its resource limits leave.
double free_host_bytes();

// The most memory that the process with this id has had resident, in bytes, or 0 if it has ended.
double peak_resident_bytes(int process);

// Throws Error if `needed` bytes exceed `free`. The message starts with `work`, calls the memory
// `kind`, and ends with `cure`.
void require_memory(std::string_view work, double needed, double free, std::string_view cure,
                    std::string_view kind = "memory");
// The same check against free_host_bytes(), for amounts above kMinCheckedBytes.
void require_host_memory(std::string_view work, double needed, std::string_view cure);

// Allocates memory that is aligned for any SIMD vector, or returns null. Free it with std::free().
void* allocate_for_vectors(std::size_t bytes);
// Reserves room in huge pages. Filling a volume's worth of small ones takes several times as long.
void reserve_in_huge_pages(std::vector<float>& values, std::size_t size);

}  // namespace limn
