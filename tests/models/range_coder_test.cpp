#include "models/entropy/range_coder.h"

#include <rapidcheck.h>

#include "models/entropy/context_mixer.h"
#include "support/support.h"

namespace limn::test {

TEST_CASE("the range coder returns numbers of every size, and reads no more than it wrote") {
  CHECK(rc::check([] {
    const auto widths =
        *rc::gen::container<std::vector<int>>(rc::gen::resize(100, rc::gen::inRange(0, 27)));
    Dice dice(*rc::gen::arbitrary<unsigned>());
    std::vector<int> numbers;
    numbers.reserve(widths.size());
    for (const int width : widths)
      numbers.push_back(dice.between(1 - (1 << width), (1 << width) - 1));
    const auto code = [](auto& coder, std::vector<int>& values) {
      Magnitude odds;
      for (int& value : values) odds.code_signed(coder, value);
    };
    RangeEncoder encoder;
    std::vector<int> sent = numbers;
    code(encoder, sent);
    const std::string bytes = encoder.finish() + "rest";
    RangeDecoder decoder(bytes);
    std::vector<int> received(numbers.size());
    code(decoder, received);
    RC_ASSERT(received == numbers);
    RC_ASSERT(decoder.rest() == "rest");
  }));
}

TEST_CASE("the range coder comes within a few percent of the entropy") {
  constexpr int kFlags = 100'000;
  Dice dice(1);
  RangeEncoder encoder;
  Odds odds;
  for (int i = 0; i < kFlags; ++i) encoder.flag(odds, dice.uniform(0, 1) < 0.1F);
  const double entropy = -0.1 * std::log2(0.1) - 0.9 * std::log2(0.9);
  CHECK(8.0 * static_cast<double>(encoder.finish().size()) / kFlags ==
        doctest::Approx(entropy).scale(0).epsilon(0.02));
}

TEST_CASE("a mixer returns numbers of every size, in any column and context") {
  CHECK(rc::check([] {
    const unsigned seed = *rc::gen::arbitrary<unsigned>();
    Dice dice(seed);
    std::vector<int> numbers(200);
    for (int& number : numbers) number = dice.between(0, (1 << dice.between(0, 26)) - 1);
    const auto code = [&](auto& coder, std::vector<int>& values) {
      Dice places(seed);
      ContextWeights<kMagnitudeNodes> weights{};
      ContextMixer mixer(coder, weights, 9000);
      for (int& value : values) {
        mixer.move_to(places.between(0, 8999));
        mixer.select(places.between(0, 39), places.between(0, 39));
        code_magnitude(mixer, 0, value);
      }
    };
    RangeEncoder encoder;
    std::vector<int> sent = numbers;
    code(encoder, sent);
    const std::string bytes = encoder.finish();
    RangeDecoder decoder(bytes);
    std::vector<int> received(numbers.size());
    code(decoder, received);
    RC_ASSERT(received == numbers);
  }));
}

TEST_CASE("a mixer learns what two contexts each add to the odds, and its counter agrees") {
  Dice dice(1);
  RangeEncoder encoder;
  ContextWeights<1> weights{};
  ContextMixer mixer(encoder, weights, 1);
  mixer.move_to(0);
  BitCounter<1> counter{weights};
  double ideal = 0;
  for (int i = 0; i < 100'000; ++i) {
    const int first = dice.between(0, 39);
    const int second = dice.between(0, 39);
    const double chance = 1 / (1 + std::exp((first - second) / 8.0));
    bool bit = dice.uniform(0, 1) < chance;
    ideal -= std::log2(bit ? chance : 1 - chance);
    counter.select(first, second);
    counter.flag(0, bit);
    mixer.select(first, second);
    mixer.flag(0, bit);
  }
  CHECK(8.0 * static_cast<double>(encoder.finish().size()) ==
        doctest::Approx(ideal).scale(0).epsilon(0.04));
  CHECK(counter.total == doctest::Approx(ideal).scale(0).epsilon(0.04));
}

}  // namespace limn::test
