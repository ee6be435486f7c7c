#include "problem/noise_level.h"

#include "support/support.h"

namespace limn::test {

TEST_CASE("a scan's noise is found alike with its air clipped, and with stripes on its object") {
  constexpr float kSigma = 0.02F;
  for (const auto& [is_clipped, stripes] : {std::pair{false, 0.0F}, {true, 0.0F}, {false, 0.5F}}) {
    const std::string name = concat("clipped ", is_clipped, ", stripes ", stripes);
    INFO(name);
    Image scan = Image::of({{6, 20, 200}, 1}, 32);
    Dice dice(1);
    const std::vector<float> texture = dice.uniforms(200, 0, stripes);
    for (std::int64_t i = 0; i < scan.shape.values(); ++i) {
      // A sum of twelve uniform numbers is nearly normal, with a variance of 1.
      float value = i % 200 < 100 ? 1 + texture[i % 200] : 0;
      for (const float part : dice.uniforms(12, -0.5F, 0.5F)) value += kSigma * part;
      scan.values.push_back(is_clipped ? max(value, 0) : value);
    }
    CHECK(estimate_noise(scan, {}, {}, OperatorFamily::kTomography) / kSigma ==
          doctest::Approx(1).epsilon(0.04));
  }
}

}  // namespace limn::test
