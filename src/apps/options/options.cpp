// Declares every command and flag to CLI11, and turns the parsed command line into Options.
#include "apps/options/options.h"

#include <CLI/CLI.hpp>
#include <iomanip>
#include <iostream>

#include "compute/device_notice.h"
#include "config/input_config.h"
#include "io/system.h"
#include "limn/checkpoint.h"
#include "limn/error.h"
#include "limn/exports.h"
#include "limn/shape.h"

namespace limn {
namespace {

constexpr const char* kViewerGroup = "Viewer";

// Parses exactly `count` numbers, such as 1920x1080 or 0,0,64,64. Anything else throws a UsageError
// that starts with `usage`.
std::vector<double> parse_numbers(const std::string& text, char separator, std::size_t count,
                                  const std::string& usage) {
  std::vector<double> numbers;
  std::istringstream parts(lowercase(text) + separator);
  for (std::string part; std::getline(parts, part, separator);) {
    numbers.push_back(parse_number(part).value_or(NAN));
  }
  if (numbers.size() != count ||
      std::any_of(numbers.begin(), numbers.end(), [](double x) { return std::isnan(x); })) {
    throw UsageError(usage, ", not '", text, "'");
  }
  return numbers;
}

// Accepts the numbers from `min` to `max`. It stands in for CLI::Range, which lets NaN through.
CLI::Validator number_from(double min, double max) {
  return {[=](const std::string& text) {
            const std::optional<double> number = parse_number(text);
            return number >= min && number <= max
                       ? ""
                       : concat("must be a number from ", min, " to ", max);
          },
          ""};
}

// Keeps `limn --help` within 24 lines of 80 columns. The commands keep CLI11's own layout.
class HelpFormatter final : public CLI::Formatter {
 public:
  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    if (app->get_parent() != nullptr) return Formatter::make_help(app, std::move(name), mode);
    std::ostringstream help;
    const auto line = [&](const std::string& left, const std::string& right) {
      help << "  " << std::left << std::setw(18) << left << right << "\n";
    };
    help << app->get_description()
         << "\nUsage: limn [FILE...] opens the viewer; limn COMMAND ... needs no "
            "window.\nCommands:\n";
    for (const CLI::App* command : app->get_subcommands({}))
      line(command->get_name(), command->get_description());
    help << "The viewer's options:\n";
    for (const CLI::Option* option : app->get_options()) {
      if (option->get_group() != kViewerGroup) continue;
      line(concat(option->get_name(), " ",
                  option->get_expected_min() > 0 ? option->get_type_name() : ""),
           option->get_description());
    }
    help << "All take --device auto|cpu|cuda[:N], --threads N, --json, -q and --version.\n"
            "All that read images take --axes SPEC, and --layer NAME for OpenEXR and HDF5.\n"
            "`limn COMMAND --help` has a command's options; `limn fit --help`, all settings.\n";
    return help.str();
  }
};

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "limn " LIMN_VERSION);
    app_.require_subcommand(0, 1);
    app_.fallthrough();
    app_.formatter(std::make_shared<HelpFormatter>());
    add_common(app_);
    add_viewer();
    add_fit();
    add_render();
    add_apply();

    CLI::App& exporter =
        add(Command::kExport, "export", "Write a fit for other programs, or as a small file");
    exporter.add_option("FILE", inputs_, "A checkpoint or a packed file")->required()->expected(1);
    exporter
        .add_option("-o,--output", options_.output,
                    "The extension decides the format: " + export_help() +
                        "; .obj, .ply, .stl or .nrrd for the fit of a mesh")
        ->required();
    exporter
        .add_option("--resolution", options_.resolution,
                    "The cubes along a mesh's longest side; 256 by default")
        ->type_name("N");
    add(Command::kDecoder, "decoder", "Write the script that shows .lmz files on a website")
        .add_option("-o,--output", options_.output, "Such as limn-image.js")
        ->required();
    CLI::App& compare =
        add(Command::kCompare, "compare", "Print the PSNR, SSIM and MS-SSIM of two images");
    add_reading(compare)
        .add_option("IMAGES", inputs_,
                    "Two images or saved fits of one shape, or two folders of them")
        ->required()
        ->expected(2);
    add_error_map(compare);
    add_reading(add(Command::kInfo, "info", "Describe an image or a saved fit"))
        .add_option("FILE", inputs_, "An image, a checkpoint or a packed file")
        ->required()
        ->expected(1);
    CLI::App& bench =
        add(Command::kBench, "bench", "Run the benchmarks behind docs/performance.md");
    bench.add_option(
        "NAME", options_.benchmarks,
        "memory, estimates, splats, waves, ssim, curves, renderer, field, points, networks, grid, "
        "triangles, blend, silhouette, rays, recovery, cone, scans, volume-fields, large-scan, "
        "meshes, packed, drawing, large, deterministic, folder, launch, viewer, viewer-volumes, "
        "response, cpu, field-cpu, triangles-cpu; by default all that apply");
    bench.add_option(
        "--data", options_.data,
        "A folder of images; by default $LIMN_TEST_DATA/data/kodak, or else the sample");
    bench.add_option("--mesh", options_.mesh,
                     "An OBJ file for the silhouette and the fits of a mesh; by default "
                     "$LIMN_TEST_DATA/data/mesh/spot.obj");
    bench.add_option("--large", options_.large,
                     "A large image; by default $LIMN_TEST_DATA/data/large/albert.jpg");
    add(Command::kDoctor, "doctor", "Check the GPU, its driver, OpenGL and interop");
  }

  // Returns nothing if it has answered --help or --version. Throws UsageError for a wrong line.
  std::optional<Options> parse(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& failure) {
      if (failure.get_exit_code() != 0) {
        const auto chosen = app_.get_subcommands();
        throw UsageError(unknown_flag().value_or(failure.what()), "; see `limn ",
                         chosen.empty() ? "" : chosen[0]->get_name() + " ", "--help`");
      }
      app_.exit(failure);
      return std::nullopt;
    }
    options_.arguments.assign(argv + 1, argv + argc);
    if (options_.command == Command::kView) {
      check_viewer_files();
      inputs_ = viewer_files_;
    } else if (!viewer_files_.empty()) {
      throw UsageError("unexpected argument '", viewer_files_.front(), "'");
    }
    options_.inputs.assign(inputs_.begin(), inputs_.end());
    options_.reader().validate();
    collect_assignments();
    check_settings();
    return options_;
  }

 private:
  // Returns a message about the first unknown flag, if there is one. CLI11 would blame that flag's
  // value instead, as one file too many.
  [[nodiscard]] std::optional<std::string> unknown_flag() const {
    for (const std::string& word : app_.remaining(true)) {
      if (word == "--bytes" || word == "--bpp")
        return word + " is for `limn fit`, which also takes a checkpoint";
      if (word.starts_with("--") && word != "--") return "the flag " + word + " was not expected";
    }
    return {};
  }

  CLI::App& add(Command command, const std::string& name, const std::string& help) {
    CLI::App& subcommand = *app_.add_subcommand(name, help);
    subcommand.parse_complete_callback([this, command] { options_.command = command; });
    add_common(subcommand);
    return subcommand;
  }

  void add_common(CLI::App& app) {
    app.add_option("--device", options_.device, "auto, cpu, cuda or cuda:N");
    app.add_option("--threads", options_.threads,
                   "The most that the CPU path uses; by default all cores")
        ->type_name("N")
        ->check(number_from(1, 65536));
    app.add_flag("--json", options_.json, "Print results as JSON");
    app.add_flag("-q,--quiet", options_.quiet, "No progress bar and no notes");
  }

  CLI::App& add_reading(CLI::App& app) {
    app.add_option("--axes", options_.axes,
                   "The order of an array's or a stack's axes, such as cyx; with z it is a volume")
        ->type_name("SPEC");
    app.add_option("--layer", options_.layer,
                   "The OpenEXR layer, part or channel, or the HDF5 data set")
        ->type_name("NAME");
    return app;
  }

  CLI::Option* add_operator(CLI::App& app, const std::string& help) {
    return app.add_option("--operator", options_.operator_spec, help + ", such as blur:sigma=2")
        ->type_name("SPEC");
  }

  void add_brightness(CLI::App& app) {
    app.add_flag("--stretch", options_.stretch,
                 "Write the range of the picture's values as 0 to 1");
    app.add_option("--exposure", options_.exposure, "Double the picture's values this many times")
        ->type_name("STOPS")
        ->check(number_from(-64, 64));
  }

  void add_error_map(CLI::App& app) {
    CLI::Option* map = app.add_option("--error-map", options_.error_map,
                                      "Write a heat map of the error, with a legend")
                           ->type_name("OUT.png");
    app.add_option("--error-range", options_.error_range,
                   "The error that the map shows as white; by default it suits the picture")
        ->type_name("E")
        ->check(number_from(1e-30, 1e30))
        ->needs(map);
  }

  void add_sweep(CLI::App& fit) {
    const auto parse_sweeps = [this](const std::vector<std::string>& texts) {
      for (const std::string& text : texts) {
        const std::size_t equals = text.find('=');
        Sweep sweep{trimmed(text.substr(0, equals)), {}};
        std::istringstream parts(text.substr(equals + 1) + ",");
        for (std::string part; std::getline(parts, part, ',');)
          sweep.values.push_back(trimmed(part));
        if (equals == std::string::npos || std::ranges::count(sweep.values, "") > 0)
          throw UsageError("--sweep takes KEY=A,B,C, not '", text, "'");
        options_.sweeps.push_back(std::move(sweep));
      }
    };
    fit.add_option_function<std::vector<std::string>>(
           "--sweep", parse_sweeps,
           "One fit for each value of a setting, or of model, steps, seed, parameters, bytes or "
           "bpp; repeatable, for a grid")
        ->type_name("KEY=A,B,C")
        ->allow_extra_args(false);
    fit.add_option("--table", options_.table,
                   "Write every fit's scores as CSV; sweep.csv by default with --sweep, which also "
                   "plots them in an .svg of that name")
        ->type_name("OUT.csv");
  }

  // Adds the flags that change the config, which the viewer and `limn fit` share.
  void add_settings(CLI::App& app) {
    add_operator(app, "What measures the picture");
    std::vector<std::string> models;
    for (const Component& model : model_components()) models.emplace_back(model.otype);
    app.add_option("--model", model_, "The kind of model: " + join(models, ", "))
        ->type_name("NAME");
    app.add_option("--config", options_.changes.file, "A JSON file of settings")->type_name("FILE");
    app.add_option("--set", set_flags_, "One setting, such as model.count=5000; repeatable")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
  }

  CLI::Option* add_size(CLI::App& app, const std::string& help) {
    const auto parse_size = [this](const std::string& text) {
      const std::string usage =
          concat("--size takes whole numbers from 1 to ", kMaxSide, " as WxH");
      for (const double side : parse_numbers(text, 'x', 2, usage)) {
        if (side < 1 || side > kMaxSide || side != std::floor(side))
          throw UsageError(usage, ", not '", text, "'");
        options_.size.push_back(static_cast<int>(side));
      }
    };
    return app.add_option_function<std::string>("--size", parse_size, help)->type_name("WxH");
  }

  void add_viewer() {
    // Newer versions of CLI11 refuse a name that a command's own argument has too.
    app_.add_option("FILES", viewer_files_,
                    "Images, folders of them or saved fits for the viewer; by default the sample");
    app_.option_defaults()->group(kViewerGroup);
    add_settings(app_);
    add_size(app_, "The window's size");
    app_.add_option("--output-dir", options_.output,
                    "Where the viewer saves; by default the current folder")
        ->type_name("DIR");
    app_.add_flag("--no-interop", options_.no_interop,
                  "Copy frames through the host, without CUDA-OpenGL interop");
    app_.option_defaults()->group("Options");
    add_reading(app_);
    // An empty group hides a flag from --help.
    app_.add_flag("--probe", options_.probe)->group("");
    app_.add_flag("--measure-pace", options_.measure_pace)->group("");
    app_.add_flag("--measure-response", options_.measure_response)->group("");
    app_.add_flag("--narrate", options_.narrate)->group("");
  }

  void add_fit() {
    CLI::App& fit = add(Command::kFit, "fit", "Fit images, or train checkpoints further");
    fit.add_option("INPUT", inputs_, "Images, folders of them, or checkpoints")->required();
    fit.add_option(
        "-o,--output", options_.output,
        "OUT.limn, a small OUT.lmz, any export, or a folder when there are several inputs");
    CLI::Option* bytes = fit.add_option("--bytes", options_.bytes, "The most that OUT.lmz may take")
                             ->type_name("N")
                             ->check(number_from(1, 1e12));
    CLI::Option* bpp = fit.add_option("--bpp", options_.bits_per_pixel, "The same in bits a pixel")
                           ->type_name("B")
                           ->check(number_from(1e-6, 128))
                           ->excludes(bytes);
    fit.add_option("--parameters", options_.parameters, "Size the model to about this many")
        ->type_name("N")
        ->check(number_from(1, 1e12))
        ->excludes(bytes)
        ->excludes(bpp);
    add_reading(fit);
    add_settings(fit);
    fit.footer([] { return settings_help(); });
    fit.add_option("--steps", steps_, "The schedule's length; 1000 by default")->type_name("N");
    fit.add_option("--seconds", seconds_, "Its length in seconds of training")->type_name("S");
    fit.add_option("--target-psnr", options_.target_psnr, "Stop early on reaching this")
        ->type_name("DB")
        ->check([](const std::string& text) { return parse_number(text) ? "" : "not a number"; });
    fit.add_option("--slab", options_.slab,
                   "Reconstruct a parallel-beam scan this many slices at a time")
        ->type_name("N")
        ->check(CLI::Range(1, kMaxVolumeSide));
    fit.add_option("--seed", seed_, "The seed of all random choices")->type_name("N");
    CLI::Option* render =
        fit.add_option("--render", options_.render,
                       "Also write the picture: .png, .jpg, .webp, .tif, .exr, .npy or .nrrd");
    add_brightness(fit);
    fit.add_option("--reference", options_.reference, "The true picture, for its PSNR")
        ->type_name("IMAGE");
    fit.add_flag("--keep-known", options_.keep_known,
                 "With a mask, take the picture's measured pixels from the input")
        ->needs(render);
    add_error_map(fit);
    add_sweep(fit);
    fit.add_option("--render-every", options_.render_every, "And a numbered picture every N steps")
        ->check(CLI::Range(1, 1 << 30))
        ->needs(render);
    fit.add_option("--log", options_.log, "Write each step's loss and PSNR as CSV")
        ->type_name("FILE");
    fit.add_option("--jobs", options_.jobs, "How many inputs each device works on at once")
        ->type_name("N")
        ->check(number_from(1, 256));
    fit.add_flag("--force", options_.force,
                 "Start again, even where an earlier run has done the work");
    fit.add_option("--recovery-every", options_.recovery_seconds,
                   "Seconds between recovery checkpoints; 60 by default, and 0 for none")
        ->type_name("S")
        ->check(number_from(0, 1e9));
  }

  void add_render() {
    CLI::App& render = add(Command::kRender, "render", "Draw a saved fit at any size");
    render.add_option("FILE", inputs_, "A checkpoint or a packed file")->required()->expected(1);
    render
        .add_option("-o,--output", options_.output,
                    "OUT.png, .jpg, .webp, .tif, .exr, .npy or .nrrd")
        ->required();
    add_brightness(render);
    render
        .add_option("--set", set_flags_,
                    "A setting that changes the drawing, such as model.raw=true")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    render.add_option("--scale", options_.scale, "Output pixels to one of the fit's")
        ->excludes(add_size(render, "The output's size"));
    const auto parse_crop = [this](const std::string& text) {
      options_.crop = parse_numbers(text, ',', 4, "--crop takes four numbers as X,Y,W,H");
    };
    render
        .add_option_function<std::string>("--crop", parse_crop,
                                          "The part to draw, in the fit's pixels")
        ->type_name("X,Y,W,H");
    render
        .add_option("--slice", options_.slice, "The one slice of a volume to draw, counted from 0")
        ->type_name("Z");
  }

  void add_apply() {
    CLI::App& apply =
        add(Command::kApply, "apply", "Simulate a measurement, such as a blur or a CT scan");
    apply.add_option("IMAGE", inputs_, "The picture, or the measurement for --adjoint and --fbp")
        ->required()
        ->expected(1);
    apply
        .add_option("-o,--output", options_.output,
                    "OUT.npy, .tif or .nrrd for floats; OUT.png or .jpg")
        ->required();
    add_reading(apply);
    add_operator(apply, "What measures it")->required();
    CLI::Option* noise =
        apply
            .add_option("--noise", options_.noise, "Add Gaussian noise of this standard deviation")
            ->type_name("SIGMA")
            ->check([](const std::string& text) {
              return parse_number(text) >= 0 ? "" : "must be a number of at least 0";
            });
    apply.add_option("--seed", seed_, "Decides the noise")->type_name("N");
    CLI::Option* adjoint =
        apply.add_flag("--adjoint", options_.adjoint, "Apply the plain transpose")->excludes(noise);
    apply.add_flag("--fbp", options_.fbp, "Reconstruct by filtered back-projection, or FDK")
        ->excludes(noise)
        ->excludes(adjoint);
    add_brightness(apply);
    apply.footer([] { return settings_help("operator"); });
  }

  // A bare word that names no file is probably a mistyped command, so this suggests one.
  void check_viewer_files() {
    if (viewer_files_.empty()) return;
    std::error_code ignored;
    const bool is_word = viewer_files_.front().find_first_of("./") == std::string::npos;
    if (!is_word || std::filesystem::exists(viewer_files_.front(), ignored)) return;
    std::vector<std::string> names;
    for (const CLI::App* subcommand : app_.get_subcommands({}))
      names.push_back(subcommand->get_name());
    throw UsageError("unknown command or file '", viewer_files_.front(), "'; ",
                     suggest(viewer_files_.front(), names));
  }

  // Makes a bad setting fail before any work. Settings for a saved fit are checked later, because
  // they apply on top of the config in that file.
  void check_settings() const {
    // A sweep checks the settings of each of its fits.
    if (!options_.sweeps.empty() || std::ranges::any_of(options_.inputs, holds_a_fit)) return;
    const Config config = config_for_any_input(options_.changes);
    for (const std::string& warning : config.warnings()) options_.note(warning);
  }

  // Turns the flags that stand for settings into KEY=VALUE. Those of --set come last, so they win.
  void collect_assignments() {
    std::vector<std::string>& assignments = options_.changes.assignments;
    if (model_) assignments.push_back("model.otype=" + *model_);
    // Either flag replaces both lengths, so that no limit from a checkpoint or config file remains.
    if (steps_ || seconds_) {
      assignments.push_back("train.steps=" + steps_.value_or("auto"));
      assignments.push_back("train.seconds=" + seconds_.value_or("auto"));
    }
    if (!options_.operator_spec.empty())
      assignments.push_back("operator=" + options_.operator_spec);
    if (seed_) assignments.push_back("train.seed=" + *seed_);
    assignments.insert(assignments.end(), set_flags_.begin(), set_flags_.end());
  }

  CLI::App app_{"limn fits an image with Gaussian splats, a neural field or triangles.", "limn"};
  Options options_;
  std::vector<std::string> inputs_;
  std::vector<std::string> viewer_files_;
  std::vector<std::string> set_flags_;
  std::optional<std::string> model_;
  std::optional<std::string> steps_;
  std::optional<std::string> seconds_;
  std::optional<std::string> seed_;
};

}  // namespace

std::int64_t Options::bytes_for(Shape picture) const {
  if (bits_per_pixel == 0) return bytes;
  return std::max<std::int64_t>(
      static_cast<std::int64_t>(bits_per_pixel * static_cast<double>(picture.pixels()) / 8), 1);
}

void Options::note(const std::string& message) const {
  if (!quiet) std::cerr << concat("limn: ", message, "\n");
}

std::unique_ptr<Device> Options::open_chosen_device() const {
  OpenedDevice opened = open_device(device, threads);
  if (const std::string notice = notice_about(opened); !notice.empty()) note(notice);
  return std::move(opened.device);
}

void report_error(const std::string& message) {
  std::cerr << concat("limn: error: ", message, "\n");
}

int run_program(int argc, char** argv, int (*body)(const Options&)) {
  survive_file_size_limit();
  try {
    const std::optional<Options> options = Parser().parse(argc, argv);
    return options ? body(*options) : 0;
  } catch (const UsageError& failure) {
    report_error(failure.what());
    return kExitUsage;
  } catch (const std::exception& failure) {
    report_error(explain(failure));
    return kExitFailure;
  }
}

}  // namespace limn
