// `limn compare`, of two pictures or of two folders of them.
#include <map>

#include "apps/cli/commands.h"
#include "apps/cli/error_map.h"
#include "apps/cli/fit_jobs.h"
#include "apps/cli/output.h"
#include "limn/metrics.h"
#include "limn/trainer.h"
#include "limn/unpacking.h"

namespace limn {
namespace {

constexpr const char* kMetricKeys[] = {"psnr", "ssim", "ms_ssim"};

// A saved fit stands for its picture, as `limn render` would save that.
Image picture_in(const Options& options, const Path& path) {
  // A layer of an OpenEXR file may be compared with a picture that has no layers.
  ImageReader reader = options.reader();
  if (!has_layers(path)) reader.layer.clear();
  Input input = read_input(path, reader);
  if (auto* image = std::get_if<Image>(&input)) {
    note_remarks(options, path, *image);
    return std::move(*image);
  }
  const std::unique_ptr<Device> cpu = open_device("cpu", options.threads).device;
  const std::unique_ptr<Trainer> trainer = open_trainer(*cpu, std::move(input));
  // A picture behind an operator may leave the range of its measurement's samples.
  const ValueRange range = trainer->problem().range();
  return range.low >= 0 && range.high <= 1 ? as_saved(trainer->render()) : trainer->render();
}

Json compare_files(const Options& options, const Path& first, const Path& second, const Path& map) {
  if (!map.empty()) {
    ImageFormat::of(map);
    for (const Path& input : {first, second}) check_output(map, input);
  }
  const Image a = picture_in(options, first);
  const Image b = picture_in(options, second);
  Json scores{{"psnr", psnr(a, b)}, {"ssim", ssim(a, b)}, {"ms_ssim", ms_ssim(a, b)}};
  if (!map.empty()) save_error_map(options, map, a, b);
  return scores;
}

// The images and saved fits under a folder, by their relative paths without the extension.
std::map<std::string, Path> pictures_under(const Path& folder) {
  std::map<std::string, Path> pictures;
  for (std::filesystem::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    const Path& path = entry->path();
    if (path.filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() && (is_named_as_an_image(path) || holds_a_fit(path))) {
      const auto [other, is_new] =
          pictures.emplace(path.lexically_relative(folder).replace_extension().string(), path);
      if (!is_new) {
        throw Error(other->second.string(), " and ", path.string(),
                    " have one name, by which folders are paired; move one of them");
      }
    }
  }
  if (pictures.empty()) throw Error("there are no images or saved fits in ", folder.string());
  return pictures;
}

void print_row(const Options& options, Json row, const std::string& name, const Json& scores) {
  row.update(scores);
  print_result(options, row,
               concat(name, ": ", fixed(scores["psnr"], 2), " dB, SSIM ", fixed(scores["ssim"], 4),
                      ", MS-SSIM ", fixed(scores["ms_ssim"], 4)));
}

// A mean over only some of the pictures would mislead, so any failure leaves it out.
int compare_folders(const Options& options) {
  const std::map<std::string, Path> first = pictures_under(options.inputs[0]);
  const std::map<std::string, Path> second = pictures_under(options.inputs[1]);
  std::map<std::string, Path> all = first;
  all.insert(second.begin(), second.end());
  Json means{{"psnr", 0.0}, {"ssim", 0.0}, {"ms_ssim", 0.0}};
  int failures = 0;
  for (const auto& [name, path] : all) {
    try {
      if (!first.contains(name) || !second.contains(name))
        throw Error("the other folder has no picture of that name");
      const Path map = options.error_map.empty() ? Path() : tagged(options.error_map, name);
      const Json scores = compare_files(options, first.at(name), second.at(name), map);
      print_row(options, {{"name", name}}, name, scores);
      for (const char* key : kMetricKeys)
        means[key] =
            means[key].get<double>() + scores[key].get<double>() / static_cast<double>(all.size());
    } catch (const Error& failure) {
      report_error(concat(path.string(), ": ", failure.what()));
      ++failures;
    }
  }
  if (failures > 0) return kExitFailure;
  print_row(options, {{"mean_of", all.size()}}, concat("mean of ", all.size()), means);
  return 0;
}

}  // namespace

int compare(const Options& options) {
  const auto folders = std::ranges::count_if(
      options.inputs, [&](const Path& path) { return is_batch_folder(options, path); });
  if (folders == 1) throw UsageError("compare two files or two folders, not one of each");
  if (folders == 2) return compare_folders(options);
  const Json scores =
      compare_files(options, options.inputs[0], options.inputs[1], options.error_map);
  print_result(options, scores,
               concat("PSNR     ", fixed(scores["psnr"], 2), " dB\nSSIM     ",
                      fixed(scores["ssim"], 4), "\nMS-SSIM  ", fixed(scores["ms_ssim"], 4)));
  return 0;
}

}  // namespace limn
