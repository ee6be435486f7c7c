#pragma once

#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace limn {

template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

std::string fixed(double value, int decimals);
std::string with_commas(std::int64_t value);   // 10,000
std::string readable_bytes(double bytes);      // 1.5 MB
std::string readable_seconds(double seconds);  // 11.2 ms
std::string lowercase(std::string_view text);
std::string trimmed(std::string_view text);  // of spaces
std::string join(const std::vector<std::string>& words, std::string_view separator);

// The whole of `text` as a finite number.
std::optional<double> parse_number(std::string_view text);

// The end of a message about an unknown word: the nearest choice if one is near, or else them all.
std::string suggest(std::string_view word, const std::vector<std::string>& choices);

}  // namespace limn
