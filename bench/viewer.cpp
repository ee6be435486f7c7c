// Benchmarks of the viewer. They start limn-viewer, which measures itself with bench/in_viewer.cpp.
#include "apps/cli/commands.h"
#include "bench/benchmarks.h"
#include "io/system.h"

namespace limn {
namespace {

Json ask_viewer(const Bench& bench, std::vector<std::string> arguments,
                const std::vector<Path>& images) {
  arguments.insert(arguments.end(), {"--quiet", "--device", bench.device.id()});
  if (bench.options.no_interop) arguments.emplace_back("--no-interop");
  for (const Path& image : images) {
    if (!image.empty()) arguments.push_back(std::filesystem::absolute(image));
  }
  return Json::parse(output_of(viewer_command(arguments)));
}

void report_pace(const Bench& bench, const std::string& subject, const Json& pace) {
  const double headless = pace.at("headless_steps_per_second");
  const double shown = pace.at("steps_per_second");
  bench.report(concat("viewer, ", subject, ", keep training"), bench.device, pace,
               concat(fixed(100 * shown / headless, 1), "% of ", fixed(headless, 0),
                      " steps a second at ", fixed(pace.at("frames_per_second"), 1),
                      " frames, the longest ", readable_seconds(pace.at("longest_seconds")),
                      ", interop ", pace.at("interop") ? "on" : "off"));
}

}  // namespace

void bench_viewer(const Bench& bench) {
  time_viewer(bench, bench.paths.empty() ? Path() : bench.paths.front(), 10'000);
}

void time_viewer(const Bench& bench, const Path& image, int count) {
  report_pace(
      bench, concat(with_commas(count), " splats"),
      ask_viewer(bench, {"--measure-pace", "--set", concat("model.count=", count)}, {image}));
}

void bench_viewer_in_3d(const Bench& bench) {
  const auto time = [&](const Path& path, std::vector<std::string> arguments) {
    arguments.emplace_back("--measure-pace");
    report_pace(bench, path.filename().string(), ask_viewer(bench, arguments, {path}));
  };
  time(bonsai_path(), {});
  const ScratchFolder scratch;
  const Path scan = scratch.path / "bonsai-50-views.nrrd";
  const std::string cone =
      "conebeam:angles=50,source_distance=640,detector_distance=256,detectors=512,rows=512,"
      "size=256,slices=256";
  output_of({executable_folder() / "limn", "apply", bonsai_path(), "--operator", cone, "--noise",
             "0.5", "-o", scan, "--quiet", "--device", bench.device.id()});
  time(scan, {"--operator", cone});
  time(mesh_path(bench.options), {});
}

void bench_response(const Bench& bench) {
  if (bench.paths.empty()) throw Error("the benchmark response needs images, through --data");
  std::vector<Path> images = bench.paths;
  images.push_back(large_path(bench.options));
  for (Json figures : ask_viewer(bench, {"--measure-response"}, images)) {
    const std::string work = figures.at("work");
    const std::string text = figures.at("text");
    figures.erase("text");
    bench.report("viewer, " + work, bench.device, figures, text);
  }
}

}  // namespace limn
