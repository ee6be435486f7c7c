#pragma once

#include <string_view>

namespace limn {

// How much of the host's memory this process can still take: the least of what the system, its
// control group and its own limits leave.
double free_host_bytes();

// Throws unless `needed` bytes are within `free`. `work` starts the message, and `cure` ends it.
void require_memory(std::string_view work, double needed, double free, std::string_view cure,
                    std::string_view kind = "memory");
// Likewise for the host. Small amounts pass without a look.
void require_host_memory(std::string_view work, double needed, std::string_view cure);

// Aligned for any vector, or null. std::free() takes it back.
void* allocate_for_vectors(std::size_t bytes);

}  // namespace limn
