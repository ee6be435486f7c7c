#include <algorithm>

#include "compute/cpu_device.h"
#include "ui/windowless.h"

namespace limn::test {

TEST_CASE("unsaved work is offered at the next start, and saved work is not") {
  const TemporaryFolder state;
  double decibels = 0;
  {
    Windowless first({.home = state.path()});
    CHECK(first.state().recoverable.empty());
    first.click("Triangles");
    first.settle();
    decibels = first.status().latest.psnr;
  }
  {
    Windowless second({.home = state.path()});
    CHECK(second.state().recoverable == std::vector<std::string>{"photo"});
    second.click("Recover");
    second.settle();
    CHECK(second.state().recoverable.empty());
    CHECK(second.status().config.model().is("triangles"));
    CHECK(second.status().latest.psnr == decibels);
    second.press('s');
    second.settle();
    second.application().open({second.folder / "photo-fit.limn"});
    second.settle();
  }
  // What is left is the fit that the second viewer began with.
  const std::vector<Path> left = Recovery::left_behind(state.path());
  REQUIRE(left.size() == 1);
  CHECK(std::get<Checkpoint>(load_input(left[0])).state.contains("splats.parameters"));
}

TEST_CASE("every unsaved fit keeps its recovery checkpoint, also once it has been recovered") {
  const TemporaryFolder state;
  for (const std::size_t expected : {2, 4}) {
    {
      Windowless viewer({.home = state.path()});
      while (!viewer.state().recoverable.empty()) {
        viewer.click("Recover");
        viewer.settle();
      }
      save_image(viewer.folder / "other.png", photograph({20, 20, 3}));
      viewer.application().open({viewer.folder / "other.png"});
      viewer.settle();
    }
    CHECK(Recovery::left_behind(state.path()).size() == expected);
  }
}

TEST_CASE("a running viewer keeps a recovery checkpoint that no other is offered") {
  const TemporaryFolder state;
  const auto files = [&] {
    return std::ranges::count_if(
        std::filesystem::recursive_directory_iterator(state.path()),
        [](const auto& entry) { return entry.path().extension() == ".limn"; });
  };
  {
    Windowless first({.home = state.path()});
    first.run_until([&] { return files() == 1; });
    CHECK(Recovery::left_behind(state.path()).empty());
  }
  Windowless second({.home = state.path()});
  REQUIRE(Recovery::left_behind(state.path()).size() == 1);
  second.click("Discard");
  second.frames(1);
  CHECK(second.state().recoverable.empty());
  CHECK(Recovery::left_behind(state.path()).empty());
}

TEST_CASE("the viewer opens the packed file that it exports, and undoes that") {
  Windowless viewer;
  const double decibels = viewer.status().latest.psnr;
  for (const char* item :
       {"Small file as .lmz", "Web page as .html", "Splats as .ply", "Splats as .json"})
    viewer.choose("Export", item);
  CHECK(read_file(viewer.folder / "photo-fit.ply").starts_with("ply\n"));
  CHECK(read_file(viewer.folder / "photo-splats.json").find("\"coords\"") != std::string::npos);
  CHECK(viewer.status().latest.step == 30);
  viewer.application().open({viewer.folder / "photo-fit.lmz"});
  viewer.settle();
  CHECK(viewer.status().name == "photo-fit.lmz");
  CHECK(viewer.state().messages.back().text.find("stands in") != std::string::npos);
  viewer.press('z', true);
  viewer.settle();
  CHECK(viewer.status().name == "photo.png");
  CHECK(viewer.status().latest.psnr == decibels);
}

TEST_CASE("light has an exposure, which the saved picture follows and the exported one does not") {
  Windowless viewer;
  save_image(viewer.folder / "dim.exr",
             {{16, 16, 3}, 32, std::vector<float>(768, 0.01F), "", true});
  viewer.application().open({viewer.folder / "dim.exr"});
  viewer.settle();
  const std::uint32_t before = viewer.pixels[viewer.pixels.size() / 2];
  viewer.drag(viewer.point_on("exposure"), viewer.point_on("exposure", 2));
  viewer.settle();
  CHECK(viewer.pixels[viewer.pixels.size() / 2] > before);
  viewer.press('p');
  viewer.choose("Export", "Picture as .tif, or .exr for light");
  CHECK(load_image(viewer.folder / "dim-fit.png").values[0] ==
        doctest::Approx(to_srgb(0.01F * std::exp2(viewer.state().view.exposure))).epsilon(0.01));
  CHECK(load_image(viewer.folder / "dim-fit.exr").values[0] ==
        doctest::Approx(0.01).epsilon(0.001));
}

TEST_CASE("the viewer exports the reconstruction of an 8-bit sinogram as floats") {
  Windowless viewer;
  const std::unique_ptr<Device> cpu = open_device("cpu").device;
  Trainer fit(
      *cpu, {{32, 16, 1}, 8, std::vector<float>(512, 0.2F)},
      Config().parse("model.otype", "pixels").parse("operator", "radon").set("train.steps", 20));
  fit.finish();
  save_checkpoint(viewer.folder / "scan.limn", fit.checkpoint());
  viewer.application().open({viewer.folder / "scan.limn"});
  viewer.settle();
  viewer.choose("Export", "Picture as .tif, or .exr for light");
  CHECK(relative_gap(load_image(viewer.folder / "scan-fit.tif").values, fit.render().values) <
        1e-5);
}

TEST_CASE("saving other fits leaves an unsaved one its recovery checkpoint") {
  const TemporaryFolder state;
  {
    Windowless viewer({.home = state.path()});
    save_image(viewer.folder / "other.png", photograph({8, 8, 3}));
    for (int i = 0; i < 22; ++i) {
      viewer.application().open({viewer.folder / "other.png"});
      viewer.settle();
      viewer.press('s');
      viewer.settle();
    }
  }
  const std::vector<Path> left = Recovery::left_behind(state.path());
  REQUIRE(left.size() == 1);
  CHECK(left[0].stem() == "photo");
}

TEST_CASE("what is painted on a saved fit while it is paused can be recovered") {
  const TemporaryFolder state;
  {
    Windowless viewer({.home = state.path()});
    viewer.press('s');
    viewer.settle();
    viewer.press(' ');
    viewer.click("Paint detail");
    viewer.drag(viewer.point_on("picture", 0.4F), viewer.point_on("picture", 0.6F));
    viewer.settle();
  }
  const std::vector<Path> left = Recovery::left_behind(state.path());
  REQUIRE(left.size() == 1);
  CpuDevice cpu;
  CHECK(Trainer(cpu, std::get<Checkpoint>(load_input(left[0]))).problem().has_weights());
}

}  // namespace limn::test
