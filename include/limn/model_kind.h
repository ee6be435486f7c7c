// The registry of models. A ModelKind tells the rest of limn all that it needs to know about one
// kind of model, so the config, the trainer, the exports and the viewer name none.
// docs/extending.md walks through an example.
#pragma once

#include <cmath>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "limn/exporter.h"
#include "limn/operator_family.h"
#include "limn/slider_hint.h"

namespace limn {

// What a model's automatic settings stand for when it fits through an operator. An operator leaves
// part of the picture unmeasured, so the fit needs a prior there: total variation (TV), and often a
// coarser model.
struct InverseDefaults {
  double tv = 0;               // the weight of TV for a measurement with no noise
  double tv_of_noise = 0;      // what noise of 0.01 adds to that weight
  double tv_smoothing = 0.01;  // the gradient size below which TV turns quadratic
  double tv_boost = 1;  // the weight starts this many times higher, which speeds up convergence
  CapacityScale scale = {};
  double tv_exponent = 2;  // the power of the noise with which `tv_of_noise` grows
  double tv_chroma = 1;    // the factor on differences in chroma, relative to those in luma

  // The weight of TV, for noise of this standard deviation in a picture that spans 0 to 1.
  [[nodiscard]] double tv_at(double noise) const;
};

// An overlay that a model's inspector can draw.
struct OverlayHint {
  Overlay overlay;
  const char* label;
  const char* note = nullptr;  // a remark that the viewer shows beside the overlay
};

// A whole config that the viewer offers under Edit, Presets.
struct ExampleConfig {
  std::string_view name;
  std::string_view json;
};

// Some neighbouring numbers in each row of a model's parameters, such as a splat's centre.
struct ParameterColumn {
  std::string name;
  int width;
  float min = -INFINITY;  // the values that a saved fit may hold
  float max = INFINITY;
};

// The description of one kind of model. All text that it points to must last as long as the
// program, as string literals do.
struct ModelKind {
  // Every kind needs these three.

  // The name that `model.otype` selects, a line of help, and the table of `model.*` settings.
  Component settings;
  // Predicts the model's size, so that limn can refuse a fit before memory runs out.
  Footprint (*footprint)(const ModelSettings&, const Domain&) = nullptr;
  // Makes a model for pictures of this domain.
  std::unique_ptr<Model> (*make)(Device&, const ModelSettings&, const Domain&) = nullptr;

  // The rest is optional. This part is about settings.

  // The model's own defaults for other components' settings, such as Adam's learning rate.
  std::vector<Preset> presets = {};
  // Its defaults when it fits through an operator of this family.
  InverseDefaults (*defaults_for)(OperatorFamily) = nullptr;
  // Whether it reads the config's `encoding` and `network` sections.
  bool has_network = false;
  // Whether it can fit two or four channels only as colour and alpha; see Image::may_have_alpha.
  bool needs_color = false;
  // Gives numbers to automatic settings that must not move when another one changes.
  void (*resolve)(ModelSettings&, const Domain&) = nullptr;
  // Sizes the model to about this many parameters, for a fair comparison with another.
  void (*size_for_parameters)(ModelSettings&, const Domain&, double parameters) = nullptr;
  // Gives automatic settings the values that suit a packed file of this many bits.
  void (*size_for_bits)(ModelSettings&, const Domain&, double bits) = nullptr;
  // Whether a change to `key`, such as "model.kernel", discards what has been learnt.
  bool (*restarts)(const ModelSettings&, std::string_view key) = nullptr;
  // The cure that ends the message about a model too large for memory.
  std::string_view how_to_shrink = "choose another model";

  // This part is about exports.

  // The formats of this model alone. One may replace a common format of the same extension.
  std::vector<Exporter> exporters = {};
  // Returns a remark for the user who exports the arrays of such a fit, or an empty string.
  std::string (*export_note)(const ModelSettings&) = nullptr;
  // The arrays that its .json export adds to the config. Reading that file as a config skips them.
  // The first is in every such export.
  std::vector<std::string_view> json_arrays = {};
  // The layout of a row of parameters.
  std::vector<ParameterColumn> (*columns)(const ModelSettings&, const Domain&) = nullptr;

  // This part is about the viewer.

  // Names a variant of the model in titles and tables. By default it is the `otype`.
  std::string (*title)(const ModelSettings&) = nullptr;
  std::vector<SliderHint> (*sliders)(const Domain&) = nullptr;  // with keys such as "model.count"
  float min_learning_rate = 1e-4F;  // the ends of the learning rate's slider
  float max_learning_rate = 1;
  // The setting that fixes Model::softness(), and anneals it while automatic; empty for none.
  std::string_view softness_key = {};
  std::vector<OverlayHint> (*overlays)(const ModelSettings&) = nullptr;
  std::unique_ptr<Inspector> (*make_inspector)(Device&) = nullptr;
  std::vector<ExampleConfig> examples = {};
  bool is_compared = false;  // whether "Compare models" includes it

  // Only for the models that web/ can decode. It names what a browser cannot draw of a fit with
  // these settings, or returns an empty string.
  std::string (*browser_obstacle)(const ModelSettings&) = nullptr;

  // This part is about volumes and channels.

  bool fits_volumes = false;        // if so, the model has evaluate()
  bool fits_many_channels = false;  // whether it fits up to kMaxDataChannels
  // Whether its parameters are the picture's values themselves, so that FISTA can solve for them.
  // For a volume, the trainer then writes the first guess to them, in place of Model::initialize().
  bool is_grid = false;
  // The weights of total variation for a volume, where they differ from those of `defaults_for`.
  InverseDefaults (*volume_defaults_for)(OperatorFamily) = nullptr;
  // The settings, by their whole keys, whose defaults differ in a new fit of a volume.
  std::vector<std::pair<std::string_view, double>> volume_settings = {};
  // The settings that a new fit of a mesh applies after `volume_settings`.
  std::vector<std::pair<std::string_view, double>> mesh_settings = {};
  // Chooses the automatic settings that must not follow the few voxels that stand for a mesh.
  void (*resolve_for_mesh)(ModelSettings&) = nullptr;
};

// Adds a model, which `model.otype` can then name. Call it before any other thread uses limn, and
// before opening a file that holds such a model. Throws UsageError if the name is taken or
// malformed, or if a required member is missing.
void register_model(ModelKind kind);

// The built-in kinds and then the registered ones. The first is the default.
const std::deque<ModelKind>& model_kinds();

// Whether the kind can fit a picture or a volume of that domain.
inline bool can_fit(const ModelKind& kind, const Domain& domain) {
  return (kind.fits_volumes || !domain.is_volume()) &&
         (kind.fits_many_channels || domain.channels <= kMaxChannels);
}

// The kind that a config's `model` section selects.
const ModelKind& model_kind_of(const Settings& model);

}  // namespace limn
