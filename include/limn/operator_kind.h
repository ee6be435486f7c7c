// The registry of operators. An OperatorKind tells the rest of limn all that it needs to know about
// one kind of operator, so the config, the trainer and the viewer name none.
// docs/extending.md walks through an example.
#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "limn/image.h"
#include "limn/operator.h"
#include "limn/operator_family.h"
#include "limn/settings.h"
#include "limn/slider_hint.h"

namespace limn {

// How limn reads the file that an operator's setting of SettingType::kFile names. It becomes the
// array in Settings::file(), and a checkpoint keeps a copy.
enum class OperatorFile {
  kKernel,  // an image or an .npy file, with a third axis only if its channels differ
  kMask,    // the same as one grey channel, scaled so that no value exceeds 1
  kAngles,  // a list of numbers, as text or as an .npy file
  kField,   // a detector's flat or dark field in counts, as the mean of the file's frames
};

// What OperatorKind::examine works on, before a fit or a back-projection of a measurement.
struct Examination {
  Device& device;
  Settings& link;   // a resolved copy of the settings, which may be changed to suit the measurement
  Image& measured;  // a copy that may be changed to suit the link; NaN leaves a pixel out
  std::vector<std::string>& notes;  // for the user: what was assumed, and what looks wrong
  OperatorPtr made = {};            // if set, this replaces what OperatorKind::make would return
};

// The description of one kind of operator. All text that it points to must last as long as the
// program, as string literals do.
struct OperatorKind {
  // Every kind needs these three.

  // The name that a spec such as "blur:sigma=2" selects, a line of help, and the table of settings.
  Component settings;
  // What the operator loses, from which each model takes its defaults.
  OperatorFamily family = OperatorFamily::kPointwise;
  // Makes the operator for pictures of this domain. The settings have been resolved by one of the
  // next two functions.
  OperatorPtr (*make)(Device&, const Settings&, const Domain& picture) = nullptr;

  // An operator needs the next two if its measurement differs from the picture in size or channels,
  // or if it has automatic settings. Each resolves those settings, returns the domain on the
  // operator's other side, and throws for an impossible size.

  Domain (*range_of)(Settings&, const Domain& picture) = nullptr;
  Domain (*domain_of)(Settings&, const Domain& measurement) = nullptr;

  // The rest is optional.

  // The channels that a picture must have, or 0 for any. The viewer converts a picture to suit.
  int channels = 0;
  // Ends the message about a measurement of the wrong shape.
  std::string_view shape_hint = {};
  // How its file is read, if it has a setting that names one.
  OperatorFile file = OperatorFile::kKernel;
  // Returns a factor for each pixel of the measurement, which is 0 where nothing is measured. The
  // fit ignores whatever a file holds there.
  std::vector<float> (*measured_pixels)(const Settings&, Shape measurement) = nullptr;
  // Whether it measures complex frequencies, whose signs say nothing about the picture's.
  bool measures_spectrum = false;
  // Whether Operator::estimate() is filtered back-projection, which `limn apply --fbp` runs.
  bool has_fbp = false;

  // This part is about the viewer.

  std::string_view label = {};  // in the list of operators, which leaves out a kind with none
  std::string_view demo = {};   // settings that show it off on a clean picture, such as "factor=4"
  // The keys are the operator's own, such as "sigma". `is_measured` says that the measurement is a
  // file, whose shape cannot follow the sliders.
  std::vector<SliderHint> (*sliders)(const Settings&, const Domain& picture,
                                     bool is_measured) = nullptr;
  bool is_paintable = false;  // whether the brush edits its file, which is a mask over the picture

  // This part is about measurements as people save them.

  // Returns warnings about resolved settings that are probably a mistake.
  std::vector<std::string> (*remarks)(const Settings&) = nullptr;
  // Checks a measurement that this operator has produced, and adapts to it. It must give the same
  // result each time, because it runs again whenever a saved fit is opened.
  void (*examine)(Examination&) = nullptr;
  // Only for an operator that maps each value on its own. It undoes that map in place, and returns
  // the standard deviation of each result. `noise` is the estimate of that for the measurement.
  // Training then fits the results, because a steep or a flat curve makes a model diverge.
  std::vector<float> (*invert)(const Settings&, std::vector<float>& values, float noise) = nullptr;
  // Only for an operator that stands for noise. It returns the standard deviation, or 0 to have
  // that estimated. A simulated measurement gets that much noise.
  double (*noise)(const Settings&) = nullptr;

  // This part is about volumes.

  bool takes_pictures = true;
  bool takes_volumes = false;  // if so, it makes operators on Space::of_domain()
  // Whether each slice is measured by one row of every view, and by no other. Such a scan can be
  // reconstructed in slabs.
  bool (*keeps_slices_apart)(const Settings&) = nullptr;
  // Adopts the angles that a scanner's file lists, unless the user has given the operator others.
  void (*take_angles)(Settings&, const std::vector<float>& degrees) = nullptr;
};

// Adds an operator, which `operator.otype` and specs can then name. Call it before any other thread
// uses limn, and before opening a file that was fitted through such an operator. Throws UsageError
// if the name is taken or malformed, or if `make` is missing.
void register_operator(OperatorKind kind);

// The built-in kinds and then the registered ones. The first is the identity.
const std::deque<OperatorKind>& operator_kinds();

// The kind that these settings select.
const OperatorKind& operator_kind_of(const Settings& link);

}  // namespace limn
