#include <iomanip>
#include <set>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "io/image_files.h"
#include "io/system.h"
#include "metrics/metrics.h"
#include "train/trainer.h"

namespace limn {
namespace {

namespace fs = std::filesystem;

// One input, and where its results go. An empty path is not wanted.
struct Job {
  Path input;
  Path checkpoint;
  Path picture;
  Path log;
};

// out.png becomes out-tag.png.
Path tagged(Path path, const std::string& tag) {
  return path.replace_filename(concat(path.stem().string(), "-", tag, path.extension().string()));
}

std::vector<Job> plan_jobs(const Options& options) {
  const bool several = options.inputs.size() > 1;
  const Path& output = options.output;
  std::error_code failure;
  const bool to_folder =
      !output.empty() && (several || !output.has_filename() || fs::is_directory(output, failure));
  if (!output.empty() && !to_folder && extension_of(output) != ".limn") {
    throw UsageError("-o takes OUT.limn or a folder, not ", output.string(),
                     "; for a picture, use --render");
  }
  if (several && extension_of(output) == ".limn")
    throw UsageError("with several inputs, -o takes a folder");
  if (!options.render.empty()) require_image_extension(options.render);
  if (to_folder && !fs::create_directories(output, failure) && failure) {
    throw Error("cannot make the folder ", output.string(), ": ", failure.message());
  }

  std::vector<Job> jobs;
  std::set<Path> taken;
  const std::vector<Path> read = files_read(options);
  for (const Path& input : options.inputs) {
    const std::string stem = input.stem().string();
    const auto own = [&](const Path& path) {
      return several && !path.empty() ? tagged(path, stem) : path;
    };
    const Job& job = jobs.emplace_back(Job{input, to_folder ? output / (stem + ".limn") : output,
                                           own(options.render), own(options.log)});
    for (const Path* path : {&job.checkpoint, &job.picture, &job.log}) {
      if (path->empty()) continue;
      if (!taken.insert(fs::weakly_canonical(fs::absolute(*path), failure)).second && !failure) {
        throw UsageError("two results would go to ", path->string(), "; rename one");
      }
      require_writable(*path);
      if (!fs::exists(*path, failure)) continue;
      for (const Path& other : read) {
        // A checkpoint may be trained further in place.
        if (path != &job.checkpoint || other != input) check_output(*path, other);
      }
    }
  }
  return jobs;
}

std::unique_ptr<Trainer> start(const Options& options, const Job& job, Device& device,
                               Input input) {
  if (std::holds_alternative<Image>(input))
    return open_trainer(device, std::move(input), options.changes);
  std::unique_ptr<Trainer> trainer = open_trainer(device, std::move(input));
  const Config config = options.changes.applied_to(trainer->config());
  for (const std::string& warning : config.warnings()) options.note(warning);
  const bool good_enough = options.target_psnr && trainer->measure().psnr >= *options.target_psnr;
  const bool was_trained = trainer->steps() > 0;
  good_enough ? trainer->reconfigure(config) : trainer->resume(config);
  if (was_trained && trainer->steps() == 0) {
    const std::string news =
        "with these settings the fit of " + job.input.string() + " starts afresh";
    if (std::error_code ignored; fs::equivalent(job.checkpoint, job.input, ignored)) {
      throw UsageError(news, "; choose another name for -o, so that the old one is not lost");
    }
    options.note(news);
  }
  return trainer;
}

void append_row(std::string& csv, const Measurement& row) {
  csv += concat(row.step, ",", fixed(row.seconds, 6), ",", row.loss, ",", fixed(row.psnr, 4), "\n");
}

// The header, and the rows of an earlier log that end where a resumed fit begins.
std::string log_so_far(const Path& path, std::int64_t step) {
  std::string header = "step,seconds,loss,psnr\n";
  std::error_code failure;
  if (step == 0 || fs::file_size(path, failure) == 0 || failure) return header;
  const std::string old = read_file(path);
  const std::size_t end = old.rfind(concat("\n", step, ","));
  return old.starts_with(header) && end != std::string::npos ? old.substr(0, end + 1) : header;
}

// Returns the log's rows, if one is wanted.
std::string train(const Options& options, const Job& job, Trainer& trainer) {
  ProgressBar bar(!options.quiet);
  std::string csv;
  const auto reached = [&](double psnr) {
    return options.target_psnr && psnr >= *options.target_psnr;
  };
  bool done = options.target_psnr && reached(trainer.measure().psnr);
  while (!done && !trainer.schedule().finished && !was_interrupted()) {
    std::int64_t steps = options.target_psnr ? 16 : std::numeric_limits<int>::max();
    const std::int64_t every = options.render_every;
    if (every > 0) steps = std::min(steps, every - trainer.steps() % every);
    const std::span<const Measurement> taken = trainer.advance(steps);
    const Measurement latest = taken.back();
    if (!job.log.empty()) {
      for (const Measurement& row : taken) append_row(csv, row);
    }
    if (every > 0 && trainer.steps() % every == 0) {
      const Path path =
          tagged(job.picture, concat(std::setw(6), std::setfill('0'), trainer.steps()));
      for (const Path& input : options.inputs) check_output(path, input);
      save_image(path,
                 trainer.render(Viewport::whole(trainer.shape()), {.stretched = options.stretch}));
    }
    done = reached(latest.psnr) && reached(trainer.measure().psnr);
    bar.update(trainer.schedule().share_done(),
               concat("step ", with_commas(trainer.steps()), "  ", fixed(latest.psnr, 2), " dB"));
  }
  return csv;
}

// Empty if there is none.
Image load_reference(const Options& options, Shape picture) {
  if (options.reference.empty()) return {};
  Image reference = load_image(options.reference);
  require_finite(reference, options.reference.string());
  if (reference.shape != picture) {
    throw Error("the reference is ", to_string(reference.shape), ", and the picture ",
                to_string(picture), "; set the operator's size, or its width and height");
  }
  return reference;
}

// What PSNR and SSIM compare: the picture as it would be saved and the input, or else the predicted
// and the given measurement, with the span of that as 0 to 1.
std::pair<Image, Image> compared(Trainer& trainer, const Image& picture) {
  const Problem& problem = trainer.problem();
  if (!problem.has_operator()) return {as_saved(picture), trainer.target()};
  Image predicted{trainer.target().shape, 32, download(trainer.device(), trainer.predict())};
  for (float& value : predicted.values) value *= problem.unit();
  return {stretched(std::move(predicted), problem.measured_range()),
          stretched(trainer.target(), problem.measured_range())};
}

void run_job(const Options& options, Device& device, const Job& job, Input input,
             const Stopwatch& clock) {
  const std::unique_ptr<Trainer> trainer = start(options, job, device, std::move(input));
  const double seconds_before = trainer->seconds();
  if (!job.picture.empty()) require_image_channels(job.picture, trainer->shape().channels);
  const Image reference = load_reference(options, trainer->shape());
  const auto save = [&] {
    if (!job.checkpoint.empty()) save_checkpoint(job.checkpoint, trainer->checkpoint());
  };
  std::string csv = log_so_far(job.log, trainer->steps());
  try {
    csv += train(options, job, *trainer);
  } catch (const Error&) {
    save();
    throw;
  }
  save();
  if (!job.log.empty()) {
    append_row(csv, trainer->measure());
    write_file(job.log, csv);
  }
  const Image picture = trainer->render();
  if (!job.picture.empty()) save_picture(options, job.picture, picture, trainer->problem().range());

  const auto [ours, given] = compared(*trainer, picture);
  const double decibels = psnr(ours, given);
  const double similarity = ssim(ours, given);
  const double seconds = trainer->seconds() - seconds_before;
  const std::int64_t skipped = trainer->skipped_steps();
  const std::string_view model = trainer->config().model().component().otype;
  Json json{{"input", job.input.string()},
            {"model", model},
            {"device", device.id()},
            {"width", picture.shape.width},
            {"height", picture.shape.height},
            {"channels", picture.shape.channels},
            {"parameters", trainer->parameter_count()},
            {"steps", trainer->steps()},
            {"skipped_steps", skipped},
            {"finished", trainer->schedule().finished},
            {"seconds", seconds},
            {"total_seconds", clock.seconds()},
            {"psnr", decibels},
            {"ssim", similarity}};
  std::string scores = concat(fixed(decibels, 2), " dB, SSIM ", fixed(similarity, 4));
  if (trainer->problem().has_operator()) scores += " to the measurement";
  const double measured = trainer->ignores_hidden_color() ? trainer->measure().psnr : decibels;
  if (trainer->ignores_hidden_color()) {
    json["visible_psnr"] = measured;
    scores += concat("; ", fixed(measured, 2), " dB without the colour that alpha hides");
  }
  if (!reference.values.empty()) {
    json["reference_psnr"] = psnr_against(reference, picture);
    scores += concat(", ", fixed(json["reference_psnr"], 2), " dB to the reference");
  }
  print_result(options, json,
               concat(job.input.string(), ": ", scores, " (", model, ", ",
                      with_commas(trainer->parameter_count()), " parameters, ",
                      with_commas(trainer->steps()), " steps, ", readable_seconds(seconds), " on ",
                      device.name(), ")"));
  if (skipped > 0) {
    options.note(concat("skipped ", with_commas(skipped), " steps whose gradients overflowed"));
  }
  if (options.target_psnr && measured < *options.target_psnr && !was_interrupted()) {
    options.note(concat("the schedule ended short of ", *options.target_psnr,
                        " dB; choose a larger model or more --steps"));
  }
  for (const Path& path : {job.checkpoint, job.picture, job.log}) {
    if (!path.empty()) options.note("wrote " + path.string());
  }
}

}  // namespace

int fit(const Options& options) {
  const std::vector<Job> jobs = plan_jobs(options);
  std::unique_ptr<Device> device;  // opened late, so that a bad input fails at once
  int status = 0;
  for (const Job& job : jobs) {
    const Stopwatch clock;
    try {
      Input input = load_input(job.input);
      if (std::holds_alternative<Image>(input) && !job.checkpoint.empty())
        check_output(job.checkpoint, job.input);
      if (!device) device = options.open_chosen_device();
      catch_interrupts();
      run_job(options, *device, job, std::move(input), clock);
    } catch (const UsageError&) {
      throw;
    } catch (const std::exception& failure) {
      report_error(explain(failure));
      status = kExitFailure;
    }
    if (was_interrupted()) {
      options.note(job.checkpoint.empty()
                       ? "interrupted"
                       : "interrupted; fit the checkpoint to finish its schedule");
      return kExitInterrupted;
    }
  }
  if (status == 0 && options.output.empty() && options.render.empty()) {
    options.note("the fit was not saved; add -o OUT.limn or --render OUT.png");
  }
  return status;
}

int fit_sample(const Options& options) {
  const Stopwatch clock;
  const Job job{
      kSampleName, {}, unused_path(fs::absolute(options.output / tagged(kSampleName, "fit"))), {}};
  require_writable(job.picture);
  options.note("there is no display, so fitting the built-in sample without a window");
  run_job(options, *options.open_chosen_device(), job, sample_image(), clock);
  return 0;
}

}  // namespace limn
