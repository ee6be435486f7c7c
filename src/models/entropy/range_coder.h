// An adaptive binary range coder, with models for integers on top of it. docs/spec/range-coder.md
// specifies the arithmetic.
//
// Range coding is arithmetic coding that works a byte at a time (Martin, "Range Encoding: An
// Algorithm for Removing Redundancy from a Digitised Message", 1979). Each bit narrows an interval
// in proportion to its probability, so likely bits cost little. Integers are split into bits that
// each have an adaptive probability, as in LZMA and in H.264's CABAC.
//
// The encoder and the decoder have the same calls, which take their value by reference. So one
// function template can describe a stream for both: it reads the value to encode, and writes it to
// decode.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "limn/codec.h"
#include "limn/error.h"

namespace limn {

// The adaptive probability that a bit is zero. After n bits it moves 1 / (n + 3) of the way towards
// the next one, so it learns quickly at first. The rate stops falling at n = 255.
class Odds {
 public:
  // In units of 2^-16.
  [[nodiscard]] int zero() const { return zero_; }

  void update(bool bit) {
    const int rate = kRates[seen_];
    zero_ +=
        (65536 - kMinProbability - static_cast<int>(bit) * (65536 - 2 * kMinProbability) - zero_) *
            rate >>
        15;
    seen_ += seen_ < kRates.size() - 1 ? 1 : 0;
  }

 private:
  // Probabilities are in units of 2^-16, and keep this far from 0 and from 1.
  static constexpr int kMinProbability = 256;
  // The rates of adaptation, in units of 2^-15.
  static constexpr std::array<std::int16_t, 256> kRates = [] {
    std::array<std::int16_t, 256> rates{};
    for (int seen = 0; seen < 256; ++seen)
      rates[seen] = static_cast<std::int16_t>(32768 / (seen + 3));
    return rates;
  }();

  std::uint16_t zero_ = 32768;  // the probability of a zero
  std::uint16_t seen_ = 0;      // the number of bits so far, up to 255
};

// Both coders shift by a byte whenever their range falls below this.
inline constexpr std::uint32_t kMinRange = 1 << 24;

class RangeEncoder {
 public:
  // Codes one bit with the probability `odds`, and updates that.
  void flag(Odds& odds, const bool& bit) {
    split(odds.zero(), bit);
    odds.update(bit);
  }
  // Codes one bit that is 0 with the probability `zero`, in units of 2^-16.
  void split(std::uint32_t zero, const bool& bit) {
    const std::uint32_t zeros = (range_ >> 16) * zero;
    narrow(bit ? zeros : 0, bit ? range_ - zeros : zeros);
  }
  // Codes up to 16 bits, all of whose values are equally likely.
  void bits(int count, const int& value) { narrow((range_ >> count) * value, range_ >> count); }

  // Flushes the coder and returns the stream.
  std::string finish() {
    for (int i = 0; i < 4; ++i) shift();
    return std::move(bytes_);
  }

 private:
  // Narrows the interval to `size` values from `start`, and writes the bytes that this decides.
  void narrow(std::uint32_t start, std::uint32_t size) {
    low_ += start;
    if (low_ < start) {
      // The sum has overflowed, so carry into the bytes that have been written.
      for (auto byte = bytes_.rbegin(); ++*byte == 0;) ++byte;
    }
    for (range_ = size; range_ < kMinRange; range_ <<= 8) shift();
  }
  void shift() {
    bytes_ += static_cast<char>(low_ >> 24);
    low_ <<= 8;
  }

  std::string bytes_;
  std::uint32_t low_ = 0;
  std::uint32_t range_ = UINT32_MAX;
};

// Mirrors RangeEncoder. It throws Error if the stream ends too soon, and `bytes` must outlive it.
class RangeDecoder {
 public:
  explicit RangeDecoder(std::string_view bytes) : rest_(bytes) {
    for (int i = 0; i < 4; ++i) shift();
  }

  void flag(Odds& odds, bool& bit) {
    split(odds.zero(), bit);
    odds.update(bit);
  }
  void split(std::uint32_t zero, bool& bit) {
    const std::uint32_t zeros = (range_ >> 16) * zero;
    bit = code_ >= zeros;
    // This uses masks instead of a branch, because a well-compressed bit cannot be predicted.
    const std::uint32_t if_one = 0U - static_cast<std::uint32_t>(bit);
    narrow(zeros & if_one, zeros + ((range_ - 2 * zeros) & if_one));
  }
  void bits(int count, int& value) {
    value = static_cast<int>(std::min(code_ / (range_ >> count), (1U << count) - 1));
    narrow((range_ >> count) * value, range_ >> count);
  }

  // The bytes that have not been read.
  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  void narrow(std::uint32_t start, std::uint32_t size) {
    code_ -= start;
    for (range_ = size; range_ < kMinRange; range_ <<= 8) shift();
  }
  void shift() {
    if (rest_.empty()) throw Error("the coded parameters end too soon");
    code_ = code_ << 8 | static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
  }

  std::string_view rest_;
  std::uint32_t code_ = 0;
  std::uint32_t range_ = UINT32_MAX;
};

// Codes the low `count` bits of `value` without compression. `count` may be up to 30.
template <typename Coder>
LIMN_HOST_DEVICE void code_bits(Coder& coder, int count, int& value) {
  int high = (value & ((1 << count) - 1)) >> 16;
  int low = value & ((1 << std::min(count, 16)) - 1);
  if (count > 16) coder.bits(count - 16, high);
  if (count > 0) coder.bits(std::min(count, 16), low);
  value = high << 16 | low;
}

// Codes a float without compression, as two words of 16 bits.
template <typename Coder>
void code_float(Coder& coder, float& value) {
  const auto word = std::bit_cast<std::uint32_t>(value);
  std::array parts{static_cast<int>(word >> 16), static_cast<int>(word & 0xffff)};
  for (int& part : parts) coder.bits(16, part);
  value = std::bit_cast<float>(static_cast<std::uint32_t>(parts[0]) << 16 | parts[1]);
}

// Codes a number of `count` bits from the top down. Each of the first kModeledBits has its own
// probability for every value of the bits above it. The rest are not compressed.
template <int kModeledBits>
class BitTree {
 public:
  template <typename Coder>
  void code(Coder& coder, int count, int& value) {
    const int plain = std::max(count - kModeledBits, 0);
    int node = 1;
    for (int place = count - 1; place >= plain; --place) {
      bool bit = (value >> place & 1) != 0;
      coder.flag(nodes_[node], bit);
      node = 2 * node + (bit ? 1 : 0);
    }
    code_bits(coder, plain, value);
    value |= (node << plain) - (1 << count);
  }

 private:
  std::array<Odds, 1 << kModeledBits> nodes_;
};

// Codes a number from 0 to kMax in unary: that many ones, and then a zero unless it is kMax. Each
// position has its own probability.
template <int kMax>
class Tally {
 public:
  template <typename Coder>
  void code(Coder& coder, int& value) {
    int ones = 0;
    for (; ones < kMax; ++ones) {
      bool more = ones < value;
      coder.flag(odds_[ones], more);
      if (!more) break;
    }
    value = ones;
  }

 private:
  std::array<Odds, kMax> odds_;
};

// Codes a number under 2^26 with an adaptive Elias gamma code: its bit width in unary, and then the
// bits below its leading one.
class Magnitude {
 public:
  template <typename Coder>
  void code(Coder& coder, int& value) {
    int width = top_bit(2 * static_cast<std::uint64_t>(value) + 1);
    widths_.code(coder, width);
    if (width > 1) rests_[std::min(width - 2, 5)].code(coder, width - 1, value);
    value = width > 1 ? value | 1 << (width - 1) : width;
  }

  // Codes the absolute value and then, unless that is zero, an uncompressed sign bit.
  template <typename Coder>
  void code_signed(Coder& coder, int& value) {
    int size = std::abs(value);
    int is_negative = value < 0 ? 1 : 0;
    code(coder, size);
    if (size != 0) coder.bits(1, is_negative);
    value = is_negative != 0 ? -size : size;
  }

 private:
  Tally<26> widths_;
  std::array<BitTree<1>, 6> rests_;
};

}  // namespace limn
