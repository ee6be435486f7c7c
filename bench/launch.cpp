// Times whole processes, from their start to their exit.
#include "bench/benchmarks.h"
#include "core/stopwatch.h"
#include "io/system.h"
#include "limn/image_files.h"

namespace limn {
namespace {

double process_seconds(const std::vector<std::string>& command) {
  const Stopwatch clock;
  output_of(command);
  return clock.seconds();
}

void warn_of_unused_changes(const Bench& bench, const char* name) {
  if (bench.options.changes.applied_to({}).change_from({}) != Effect::kNone)
    bench.options.note(concat("warning: the benchmark ", name, " keeps its own settings"));
}

}  // namespace

void bench_launch(const Bench& bench) {
  warn_of_unused_changes(bench, "launch");
  const ScratchFolder work;
  const Path image = bench.paths.empty() ? work.path / kSampleName : bench.paths.front();
  if (bench.paths.empty()) save_image(image, bench.images.front());
  const auto fit = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {executable_folder() / "limn", "fit", image, "--quiet", "--device",
                                 bench.device.id()});
    return words;
  };
  struct Process {
    std::string work;
    std::vector<std::string> command;
    std::vector<double> seconds = {};
  };
  std::vector<Process> processes{
      {"the whole of limn fit, to a checkpoint", fit({"-o", work.path / "fit.limn", "--force"})},
      {"launch, one step of the field, and exit", fit({"--model", "field", "--steps", "1"})}};
  // The empty CUDA program is not installed, so it is found only in a build folder.
  if (const Path empty = executable_folder() / "limn-empty-cuda";
      bench.device.is_cuda() && identity_of(empty))
    processes.push_back({"an empty CUDA program", {empty}});
  // The processes take turns, because the driver's start-up time drifts.
  for (int round = 0; round < (bench.device.is_cuda() ? 9 : 1); ++round) {
    for (Process& process : processes) process.seconds.push_back(process_seconds(process.command));
  }
  for (const Process& process : processes) {
    const double median = median_of(process.seconds);
    bench.report(process.work, bench.device, {{"seconds", median}}, readable_seconds(median));
  }
}

// Times `limn fit` on a folder. The whole process counts, from its start to its last file.
void bench_folder(const Bench& bench) {
  namespace fs = std::filesystem;
  warn_of_unused_changes(bench, "folder");
  const ScratchFolder scratch;
  const Path& work = scratch.path;
  fs::create_directories(work / "in");
  std::vector<Path> sources = bench.paths;
  if (sources.empty()) save_image(sources.emplace_back(work / kSampleName), bench.images.front());
  const int count = bench.device.is_cuda() ? 960 : 4;
  for (int i = 0; i < count; ++i) {
    const Path& source = sources[i % sources.size()];
    fs::copy_file(source, work / "in" / concat(i, source.extension().string()));
  }
  std::vector<std::string> command{executable_folder() / "limn",
                                   "fit",
                                   work / "in",
                                   "-o",
                                   work / "out",
                                   "--steps",
                                   "300",
                                   "--set",
                                   "model.count=10000",
                                   "--json",
                                   "--quiet",
                                   "--device",
                                   bench.device.id()};
  const Stopwatch clock;
  const std::string output = output_of(command);
  const double rate = count / clock.seconds();
  double decibels = 0;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    const Json psnr = Json::parse(line)["psnr"];
    decibels += psnr.is_null() ? INFINITY : psnr.get<double>() / count;
  }
  bench.report(concat("a folder of ", count, ", 10,000 splats, 300 steps"), bench.device,
               {{"psnr", decibels}, {"pictures_per_second", rate}},
               concat(fixed(decibels, 2), " dB, ", fixed(rate, 1), " pictures a second"));
}

}  // namespace limn
