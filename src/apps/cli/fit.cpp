// `limn fit` runs one job directly, or spreads several over worker threads and devices.
#include <condition_variable>
#include <deque>
#include <future>

#include "apps/cli/commands.h"
#include "apps/cli/fitter.h"
#include "apps/cli/progress_bar.h"
#include "apps/cli/score_table.h"
#include "apps/cli/sweep.h"
#include "compute/cpu_device.h"
#include "config/input_config.h"
#include "io/file_writing.h"
#include "io/system.h"

namespace limn {
namespace {

constexpr std::size_t kMinWorkersPerGpu = 2;
constexpr std::size_t kMaxWorkersPerGpu = 12;

// A semaphore that limits the pixels being fitted on one device, and with them its memory. Small
// pictures share the device, and a large one has it alone.
class PixelBudget {
 public:
  static constexpr std::int64_t kMaxPixels = 1 << 23;

  // Blocks until the pixels are available. Destroying the result releases them.
  std::shared_ptr<void> acquire(std::int64_t pixels) {
    pixels = std::min(pixels, kMaxPixels);
    // Only one caller waits for space at a time, so that small pictures cannot starve a large one.
    const std::lock_guard first_in_queue(queue_mutex_);
    std::unique_lock lock(mutex_);
    has_space_.wait(lock, [&] { return used_pixels_ + pixels <= kMaxPixels; });
    used_pixels_ += pixels;
    return {nullptr, [this, pixels](void*) {
              const std::lock_guard release_lock(mutex_);
              used_pixels_ -= pixels;
              has_space_.notify_one();
            }};
  }

 private:
  std::mutex queue_mutex_;
  std::mutex mutex_;
  std::condition_variable has_space_;
  std::int64_t used_pixels_ = 0;
};

// A pool of worker threads, each of which takes whole jobs. Each has a Device of its own, which on
// a GPU is a stream, so one worker decodes or writes files while the others train.
class BatchRunner {
 public:
  BatchRunner(const SweepPoint& point, const Plan& plan)
      : options_(point.options),
        values_(point.values),
        plan_(plan),
        bar_(!options_.quiet),
        reports_(plan.jobs.size()) {}

  // Only the first batch of a sweep says why it runs on the CPU.
  void run(bool is_first) {
    const std::vector<std::string> ids = device_ids(is_first);
    std::deque<PixelBudget> budgets(ids.size());
    const std::size_t count = std::min(ids.size() * workers_on_each(ids), plan_.jobs.size());
    std::vector<std::future<void>> workers;
    catch_interrupts();
    keep_freed_memory();
    for (std::size_t i = 0; i < count; ++i) {
      workers.push_back(std::async(std::launch::async, &BatchRunner::work, this,
                                   ids[i % ids.size()], std::ref(budgets[i % ids.size()])));
    }
    for (std::future<void>& worker : workers) worker.get();
  }

  [[nodiscard]] int failures() const { return failures_; }
  [[nodiscard]] const std::vector<ScoreRow>& rows() const { return rows_; }
  // Whether the batch was cut short, and how to go on.
  [[nodiscard]] JobResult outcome() const {
    return {{}, was_cut_short_ || printed_ < plan_.jobs.size(), how_to_go_on_};
  }

 private:
  // Returns every working GPU, unless --device names one of them or limn runs on the CPU.
  [[nodiscard]] std::vector<std::string> device_ids(bool explains) const {
    const std::unique_ptr<Device> first =
        explains ? options_.open_chosen_device()
                 : open_device(options_.device, options_.threads).device;
    if (!first->is_cuda() || options_.device == first->id()) return {first->id()};
    std::vector<std::string> ids;
    const std::vector<GpuReport> gpus = examine_cuda().gpus;
    for (std::size_t ordinal = 0; ordinal < gpus.size(); ++ordinal) {
      if (gpus[ordinal].fault.empty()) ids.push_back(concat("cuda:", ordinal));
    }
    return ids;
  }

  [[nodiscard]] std::size_t workers_on_each(const std::vector<std::string>& ids) const {
    if (options_.jobs > 0) return options_.jobs;
    // A schedule that is measured in seconds should have the device to itself. A saved fit may have
    // such a schedule too.
    const bool resumes = std::ranges::any_of(options_.inputs, holds_a_fit);
    if (resumes || config_for_any_input(options_.changes).get("train.seconds") > 0) return 1;
    if (ids.front() == "cpu") return options_.threads > 0 ? 1 : 2;
    return std::clamp<std::size_t>(CpuDevice(options_.threads).threads() / ids.size(),
                                   kMinWorkersPerGpu, kMaxWorkersPerGpu);
  }

  // Takes jobs until none is left. A job that fails becomes an error report, and the rest go on.
  void work(const std::string& id, PixelBudget& budget) {
    const std::unique_ptr<Device> device = open_device(id, options_.threads).device;
    for (std::size_t index = 0; !was_interrupted() && (index = next_++) < plan_.jobs.size();) {
      const Job& job = plan_.jobs[index];
      std::shared_ptr<void> reservation;
      JobResult result;
      try {
        result =
            run_job(options_, plan_, job,
                    {[&]() -> Device& { return *device; },
                     [&](Shape shape) { reservation = budget.acquire(shape.pixels()); }, false});
      } catch (const std::exception& failure) {
        result.report.json = {{"input", job.input.string()}, {"error", explain(failure)}};
      }
      submit(index, std::move(result));
    }
  }

  // Stores a job's report, and prints those that are due. Reports appear in the order of the
  // inputs.
  void submit(std::size_t index, JobResult result) {
    const std::lock_guard lock(mutex_);
    was_cut_short_ = was_cut_short_ || result.was_cut_short;
    if (!result.how_to_go_on.empty()) how_to_go_on_ = result.how_to_go_on;
    reports_[index] = std::move(result.report);
    bar_.wipe();
    for (; printed_ < reports_.size() && reports_[printed_]; ++printed_) {
      auto [json, text] = std::move(*reports_[printed_]);
      rows_.push_back({values_, json});
      for (std::size_t i = values_.size(); i-- > 0;) {
        json["sweep"][options_.sweeps[i].key] = values_[i];
        if (!text.empty()) text.insert(0, concat(options_.sweeps[i].key, "=", values_[i], ", "));
      }
      if (json.contains("error")) {
        const std::string input = json["input"];
        const std::string cause = json["error"];
        report_error(cause.find(input) == std::string::npos ? concat(input, ": ", cause) : cause);
        ++failures_;
      }
      if (options_.json || !text.empty()) print_result(options_, json, text);
    }
    bar_.update(static_cast<double>(printed_) / static_cast<double>(reports_.size()),
                concat(with_commas(printed_), " of ", with_commas(reports_.size())));
  }

  const Options& options_;
  const std::vector<std::string>& values_;  // of the sweeps
  const Plan& plan_;
  std::atomic<std::size_t> next_ = 0;  // the index of the next job to start

  // The mutex guards the members below it.
  std::mutex mutex_;
  ProgressBar bar_;
  std::vector<std::optional<Report>> reports_;
  std::size_t printed_ = 0;
  int failures_ = 0;
  std::vector<ScoreRow> rows_;
  bool was_cut_short_ = false;
  std::string how_to_go_on_;
};

// Runs the plan's only job on this thread.
JobResult fit_alone(const Options& options, const Plan& plan, std::optional<Image> sample = {}) {
  // CUDA takes a fifth of a second to start, so the device opens while the picture is being
  // decoded. Opening begins only after a valid header has been read, so that a wrong file fails at
  // once.
  std::shared_future<std::unique_ptr<Device>> device;
  const auto begin_opening = [&](Shape /*picture*/) {
    if (!device.valid())
      device = std::async(std::launch::async, &Options::open_chosen_device, &options);
  };
  const auto open = [&]() -> Device& {
    begin_opening({});
    return *device.get();
  };
  JobResult result =
      run_job(options, plan, plan.jobs.front(), {open, begin_opening}, std::move(sample));
  print_result(options, result.report.json, result.report.text);
  return result;
}

Path plot_beside(const Options& options) {
  return options.sweeps.empty() ? Path() : Path(options.table).replace_extension(".svg");
}

// Plans every point before any is fitted, so that a mistake costs no work.
std::vector<Plan> plans_for(const Options& options, const std::vector<SweepPoint>& points) {
  if (!options.table.empty() && extension_of(options.table) != ".csv")
    throw UsageError("--table writes CSV, and not ", options.table.string(),
                     "; end its name in .csv");
  std::vector<Plan> plans;
  for (const SweepPoint& point : points) {
    const Plan& plan = plans.emplace_back(Plan::of(point.options));
    for (const Path& path : {options.table, plot_beside(options)}) {
      if (path.empty()) continue;
      plan.require_unread(path);
      require_writable(path);
      for (const Job& job : plan.jobs) {
        if (!job.log.empty() && destination_of(job.log) == destination_of(path))
          throw UsageError("--log and --table both name ", path.string(), "; rename one");
      }
    }
  }
  return plans;
}

void save_scores(const Options& options, const std::vector<ScoreRow>& rows) {
  write_file(options.table, scores_as_csv(options.sweeps, rows));
  if (!options.sweeps.empty())
    write_file(plot_beside(options), scores_as_svg(options.sweeps, rows));
}

}  // namespace

int fit(const Options& given) {
  Options options = given;
  if (!options.sweeps.empty() && options.table.empty()) options.table = "sweep.csv";
  // Fits that share a device would spoil each other's times in the table.
  if (!options.table.empty() && options.jobs == 0) options.jobs = 1;
  const std::vector<SweepPoint> points = sweep_points(options);
  const std::vector<Plan> plans = plans_for(options, points);
  std::vector<ScoreRow> rows;
  int failures = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Plan& plan = plans[i];
    BatchRunner batch(points[i], plan);
    // A folder counts as several inputs even if it holds one image.
    const bool several = !options.table.empty() || plan.jobs.size() > 1 ||
                         plan.jobs.front().input != options.inputs.front();
    if (several) batch.run(i == 0);
    rows.insert(rows.end(), batch.rows().begin(), batch.rows().end());
    failures += batch.failures();
    if (!options.table.empty()) save_scores(options, rows);
    if (const JobResult result = several ? batch.outcome() : fit_alone(options, plan);
        result.was_cut_short) {
      options.note(!result.how_to_go_on.empty() ? "interrupted; " + result.how_to_go_on
                   : options.output.empty()     ? "interrupted"
                                                : "interrupted; run the same command to go on");
      return kExitInterrupted;
    }
  }
  for (const Path& path : {options.table, plot_beside(options)}) {
    if (!path.empty()) options.note("wrote " + path.string());
  }
  if (failures > 0) {
    options.note(concat(failures, " of ", rows.size(), options.sweeps.empty() ? " inputs" : " fits",
                        " failed"));
    return kExitFailure;
  }
  if (options.output.empty() && options.render.empty() && options.table.empty()) {
    options.note("the fit was not saved; add -o OUT.limn or --render OUT.png");
  }
  return 0;
}

int fit_sample(const Options& options) {
  const Path picture =
      unused_path(std::filesystem::absolute(options.output / tagged(kSampleName, "fit")));
  require_writable(picture);
  options.note("there is no display, so fitting the built-in sample without a window");
  fit_alone(options, {{{kSampleName, {}, picture, {}}}, {}}, sample_image());
  return 0;
}

}  // namespace limn
