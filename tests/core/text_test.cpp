#include "core/text.h"

#include "core/random.h"
#include "support/support.h"

namespace limn::test {

TEST_CASE("numbers read well") {
  CHECK(with_commas(0) == "0");
  CHECK(with_commas(-123'456) == "-123,456");
  CHECK(with_commas(1'234'567) == "1,234,567");
  CHECK(readable_bytes(1.5e6) == "1.5 MB");
  CHECK(readable_seconds(0.0112) == "11.2 ms");
  CHECK(readable_seconds(26.2e-6) == "26 µs");
}

TEST_CASE("only a whole, finite number parses") {
  CHECK(parse_number("1e-2") == 0.01);
  for (const char* text : {"", "1x", "inf", "nan", "1e999", "1,5"})
    CHECK_FALSE(parse_number(text).has_value());
}

TEST_CASE("forks of a random generator are even and unrelated") {
  std::vector<int> cells(64);
  for (std::uint32_t i = 0; i < 64'000; ++i) {
    const Random random = Random(7).fork(i);
    ++cells.at(8 * random.fork(0).below(8) + random.fork(1).below(8));
  }
  for (const int count : cells) CHECK(std::abs(count - 1000) < 150);
}

}  // namespace limn::test
