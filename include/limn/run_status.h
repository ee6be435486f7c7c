// What a Run reports about its fit.
#pragma once

#include "interactive/curve.h"
#include "interactive/inspection.h"
#include "problem/source_image.h"

namespace limn {

// Identifies a fit among all runs. A fit keeps its id when it is closed and brought back.
using FitId = std::uint32_t;

// A learning rate, and the PSNR that the fit had with it.
struct RateRecord {
  double rate;
  double psnr;
};

// A snapshot of a Run's state.
struct RunStatus {
  int pictures_opened = 0;             // grows whenever the run turns to another picture
  FitId id = 0;                        // nothing below means anything while this is 0
  bool has_trained = false;            // whether it has taken a step since it was opened
  Path source;                         // the file that was opened
  std::string name;                    // that file's name, without its folder
  std::optional<Config> saved_config;  // the file's own config, if it is a saved fit
  Shape shape;                         // the picture's shape
  SimulationOptions staging;           // how the measurement is obtained, if there is an operator
  double added_noise = 0;   // the standard deviation of simulated noise, in the measurement's units
  std::string closed_name;  // the fit that undo_open() would bring back; empty for none
  bool can_undo = false;    // whether there is an edit to undo
  bool can_redo = false;
  bool has_floats = false;         // whether the source image has float samples
  bool has_own_units = false;      // whether its values need DrawOptions::stretched to be visible
  bool has_weights = false;        // whether the loss has painted or saved weights
  Config asked;                    // the settings as the user chose them
  Config config;                   // the same, with numbers for the automatic ones
  std::int64_t parameters = 0;     // as Trainer::parameter_count()
  int levels = 0;                  // as Trainer::levels()
  float softness = 0;              // as Trainer::softness()
  std::int64_t skipped_steps = 0;  // as Trainer::skipped_steps()
  Schedule schedule;
  StepStats latest;  // the most recent loss and PSNR
  // The PSNR against the clean picture of a simulated measurement, once training has stopped.
  std::optional<double> true_psnr;
  // The SSIM against the clean picture, under RunControls::wants_ssim.
  std::optional<double> ssim;
  Curve curve;                      // the history of the loss and the PSNR
  PatchValues values;               // the pixels that Run::read_values() chose
  std::vector<std::string> picked;  // the picked primitive, as describe_pick() gives it
  double steps_per_second = 0;      // by the wall clock, while it trains
  bool training = false;            // false while it is paused, finished or stopped by an error
  bool settled = true;              // whether every command so far has been applied and painted
  ChannelKind channel_kind = ChannelKind::kColor;  // what the picture's channels mean
  Scale scale = {};  // from stretched values to the picture's own units
  // The best that the fit has been, while nothing but its learning rate has changed.
  std::optional<RateRecord> best_rate = {};
  Shape given_shape = {};  // that of the target, which is a measurement if there is an operator
  int slices = 0;          // as Image::slices, for the picture and for the target
  int given_slices = 0;
  Placement placement = {};
  bool is_mesh = false;  // whether the volume holds the distances to one
  int edits = 0;         // grows whenever a command changes the fit or restarts it

  // The picture's size, with the meaning of its channels.
  [[nodiscard]] Domain domain() const {
    return Image{.shape = shape, .values = {}, .channel_kind = channel_kind, .slices = slices}
        .domain();
  }
  [[nodiscard]] Domain given_domain() const {
    return Image{.shape = given_shape, .values = {}, .slices = given_slices}.domain();
  }
  [[nodiscard]] bool has_fit() const { return id != 0; }
};

}  // namespace limn
