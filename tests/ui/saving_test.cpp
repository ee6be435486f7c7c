// What the viewer shows beside the fit, and the pictures and files that it saves of that.
#include "limn/image_files.h"
#include "limn/metrics.h"
#include "problem/simulation.h"
#include "ui/windowless.h"

namespace limn::test {
namespace {

Image saved_by(Windowless& viewer, char key, const char* name) {
  viewer.settle();
  viewer.press(key);
  viewer.settle();
  Image image = load_image(viewer.folder / name);
  std::filesystem::remove(viewer.folder / name);
  return image;
}

void fill_in(Windowless& viewer, const char* field, const std::string& text) {
  viewer.click(field);
  viewer.type(text);
}

}  // namespace

TEST_CASE("the Save dialog takes a format, a name, a folder and a size") {
  Windowless viewer;
  std::filesystem::create_directory(viewer.folder / "out");
  const auto save = [&] {
    viewer.click("Save");
    viewer.settle();
  };
  viewer.click("Export parameters...");
  save();
  CHECK(read_file(viewer.folder / "photo-fit.npz").starts_with("PK"));

  viewer.click("Export parameters...");
  fill_in(viewer, "folder", viewer.folder / "out");
  fill_in(viewer, "file name", "small.lmz");
  fill_in(viewer, "size", "0,3");
  save();
  const auto bytes = std::filesystem::file_size(viewer.folder / "out/small.lmz");
  CHECK((bytes <= 300 && bytes > 250));

  viewer.press('a');
  viewer.frames(2);
  viewer.type("v1.2");
  save();
  CHECK(load_image(viewer.folder / "out/v1.2.png").shape == viewer.status().shape);

  viewer.press('a');
  fill_in(viewer, "folder", viewer.folder / "missing");
  save();
  CHECK(viewer.state().messages.back().text.starts_with("there is no folder"));
}

TEST_CASE("a screenshot of a comparison has labels and a legend, and one of a lone fit has none") {
  Windowless viewer;
  const auto extra_rows = [&](char mode) {
    viewer.press(mode);
    const Image shot = saved_by(viewer, 'v', "photo-view.png");
    const Viewport& viewport = viewer.state().view.viewport;
    CHECK(shot.shape.width == viewport.width * viewer.state().view.panels());
    const int extra = shot.shape.height - viewport.height;
    // Black letters stand on the white strip at the top.
    const auto strip = std::span(shot.values).first(shot.shape.index(0, min(extra, 28)));
    if (extra > 0) CHECK((std::ranges::count(strip, 0.0F) > 0 && strip.front() == 1));
    return extra;
  };
  CHECK(extra_rows('1') == 0);
  CHECK(extra_rows('5') > 0);
  CHECK(extra_rows('4') >= 14 + 28);
}

TEST_CASE("filling in keeps the known pixels, unless that is turned off") {
  Windowless viewer;
  viewer.click("Operator");
  viewer.choose("operator", "Mask");
  const Image clean = photograph({60, 40, 3});
  const std::vector<float> mask =
      final_mask(viewer.status().config.operator_settings(), clean.shape);
  const auto wrong_known_values = [&] {
    const Image saved = saved_by(viewer, 'p', "photo-fit.png");
    CHECK(*viewer.status().true_psnr == doctest::Approx(psnr_against(clean, saved)).epsilon(1e-4));
    int wrong = 0;
    for (std::size_t i = 0; i < clean.values.size(); ++i)
      wrong += mask[i / 3] == 1 && saved.values[i] != clean.values[i] ? 1 : 0;
    return wrong;
  };
  CHECK(wrong_known_values() == 0);
  viewer.click("Keep known pixels");
  CHECK(wrong_known_values() > 100);
}

TEST_CASE("measured data have a window and a level, in their own units") {
  Windowless viewer;
  Image data = photograph({40, 30, 1});
  data.bit_depth = 32;
  for (float& value : data.values) value = 2000 * value - 1000;
  save_image(viewer.folder / "scan.npy", data);
  viewer.application().open({viewer.folder / "scan.npy"});
  viewer.settle();
  viewer.click("Pixels");
  viewer.settle();
  const std::vector<std::uint32_t> before = viewer.pixels;
  viewer.enter("window", "400");
  viewer.enter("level", "40");
  CHECK(viewer.pixels != before);
  Image expected = data;
  expected.bit_depth = 8;
  for (float& value : expected.values) value = (value + 160) / 400;
  CHECK(psnr(saved_by(viewer, 'p', "scan-fit.png"), as_saved(expected)) > 35);
}

DEVICE_TEST("the wipe's baseline is Lanczos, or filtered back-projection") {
  const Image clean = photograph({32, 32, 1});
  const auto baseline_of = [&](const Image& target, const char* spec) {
    Trainer trainer(device, target, Config().parse("operator", spec));
    const Viewport whole = Viewport::whole(trainer.shape());
    return download(device, trainer.draw_baseline(whole));
  };
  const auto measured_by = [&](Settings& settings) { return simulate(device, clean, settings); };
  const auto widened = [](const std::vector<float>& values) {
    return std::vector<double>(values.begin(), values.end());
  };
  CHECK(relative_gap(baseline_of(clean, "Identity"), widened(clean.values)) < 1e-5);

  Settings radon =
      Config().parse("operator", "radon:width=32,height=32,angles=20").operator_settings();
  const Image sinogram = measured_by(radon);
  CHECK(relative_gap(baseline_of(sinogram, "radon:width=32,height=32,angles=20"),
                     widened(filtered_back_projection(device, sinogram, radon).values)) < 1e-4);

  Settings halving = Config().parse("operator", "downsample:factor=2").operator_settings();
  const Image half = measured_by(halving);
  Trainer pixels(device, half, Config());
  CHECK(relative_gap(baseline_of(half, "downsample:factor=2"),
                     widened(download(device, pixels.draw_baseline({32, 32, 0, 0, 2, 2})))) < 1e-4);
}

TEST_CASE("what is typed while a dialog is open goes into its name, and is never a shortcut") {
  Windowless viewer;
  const std::int64_t steps = viewer.status().latest.step;
  viewer.press(' ');
  viewer.press('a');
  viewer.frames(2);
  viewer.type("result");
  CHECK(std::string(viewer.state().save.name.data()) == "result");
  // This takes the focus from the name.
  viewer.drag(viewer.point_on("picture", 0.02F), viewer.point_on("picture", 0.02F));
  viewer.frames(2);
  REQUIRE(!ImGui::GetIO().WantTextInput);
  viewer.press('r');
  viewer.settle();
  CHECK(viewer.status().latest.step == steps);
}

}  // namespace limn::test
