#include "limn/packing.h"

#include "limn/metrics.h"
#include "limn/unpacking.h"
#include "support/support.h"

namespace limn::test {
namespace {

Config short_fit_of(const char* model) {
  return Config().parse("model.otype", model).set("train.steps", 60);
}

Image decoded(Device& device, const Packed& packed) {
  return as_saved(unpack(device, decode_packed(encode_packed(packed))));
}

}  // namespace

DEVICE_TEST("a packed file keeps to its size, and draws what the rounded fit drew") {
  int channels = 0;
  for (const char* model :
       {"splats", "splats", "splats", "splats", "triangles", "triangles", "field", "pixels"}) {
    const Image image = photograph({48, 32, channels++ % 4 + 1});
    INFO(std::string(model), " ", image.shape.channels);
    constexpr int kBytes = 2500;
    Trainer trainer(device, image, sized_for(short_fit_of(model), image.shape, kBytes));
    trainer.finish();
    const Packed packed = pack(trainer, kBytes);
    CHECK(encode_packed(packed).size() <= kBytes);
    CHECK(encode_packed(packed).size() > 0.95 * kBytes);
    const double decibels = psnr(decoded(device, packed), image);
    CHECK(decibels > 22);
    CHECK(std::abs(decibels - psnr(as_saved(trainer.render()), image)) < 1);
    CHECK(relative_gap(Trainer(device, packed).render().values, unpack(device, packed).values) <
          1e-5);
  }
}

TEST_CASE("a budget buys fewer waves than Gaussians, since each takes more bits") {
  const auto count_for = [](const char* kernel) {
    const Config config = Config().parse("model.kernel", kernel);
    return sized_for(config, {768, 512, 3}, 49'152).get("model.count");
  };
  CHECK(count_for("gaussian") == 15'824);
  CHECK(count_for("gabor") == 8'919);
}

TEST_CASE("with no limit on its size, packing costs about half a decibel") {
  const std::unique_ptr<Device> cpu = open_device("cpu").device;
  const Image image = photograph({64, 48, 3});
  for (const char* model : {"splats", "triangles", "field"}) {
    INFO(std::string(model));
    Trainer trainer(*cpu, image, short_fit_of(model));
    trainer.finish();
    const double before = trainer.measure().psnr;
    const Packed packed = pack(trainer);
    CHECK(psnr(decoded(*cpu, packed), image) > before - 0.8);
    CHECK(std::ssize(encode_packed(packed)) < 1.5 * static_cast<double>(trainer.parameter_count()));
  }
}

TEST_CASE("splats in several bands decode to the rounded ones") {
  const std::unique_ptr<Device> cpu = open_device("cpu").device;
  Trainer trainer(*cpu, photograph({200, 150, 3}),
                  Config().set("model.count", 10'000).set("train.steps", 12));
  trainer.finish();
  const Packed packed = pack(trainer, 90'000);
  CHECK(psnr(unpack(*cpu, packed), trainer.render()) > 50);
}

TEST_CASE("a packed file that claims more than it holds is refused") {
  const std::unique_ptr<Device> cpu = open_device("cpu").device;
  Packed packed{
      R"({"model": {"count": 16000000}})", {{64, 64, 3}, 8, {}}, {}, 0, 1, 0, std::string(40, 'x')};
  CHECK_ERROR(unpack(*cpu, packed), "holds less than its header says");
  packed.config = R"({"model": {"count": 100}})";
  CHECK_ERROR(unpack(*cpu, packed), "the packed file is damaged");
  std::string bytes = encode_packed(packed);
  bytes[4] = kPackedVersion + 1;
  CHECK_ERROR(decode_packed(bytes), "update limn");
}

DEVICE_TEST("packed files of format 1 draw what they drew") {
  const Image image = photograph({48, 32, 3});
  for (const auto& [model, decibels] : {std::pair{"splats", 42.39},
                                        {"waves", 39.77},
                                        {"field", 30.45},
                                        {"triangles", 39.17},
                                        {"pixels", 42.71}}) {
    const Packed packed = std::get<Packed>(
        load_input(concat(LIMN_SOURCE_DIR "/tests/data/format-1-", model, ".lmz")));
    CHECK(std::abs(psnr(decoded(device, packed), image) - decibels) < 0.03);
  }
}

DEVICE_TEST("packed files of format 3 draw what they drew") {
  for (const auto& [model, decibels] : {std::pair{"splats", 46.42}, {"waves", 46.88}}) {
    const Packed packed = std::get<Packed>(
        load_input(concat(LIMN_SOURCE_DIR "/tests/data/format-3-", model, ".lmz")));
    CHECK(std::abs(psnr(decoded(device, packed), photograph({48, 32, 3})) - decibels) < 0.03);
    CHECK(encode_packed(packed)[4] == 3);
  }
}

}  // namespace limn::test
