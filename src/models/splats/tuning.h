// The tuned constants of a splat fit, with one set for each kernel. docs/splats.md says where each
// one acts and how they were found, and tools/tune can search for better values.
//
// Two units recur. The "error per splat" is the sum of squared errors divided by the final count,
// and "mean spacing" is as mean_spacing() in densify/densifier.h gives it.
#pragma once

#include "models/densify/densifier_math.h"

namespace limn {

// The penalties of add_bit_gradient(), relative to model.thrift.
struct SplatBitTuning {
  float size = 0.04F;
  float stretch = 0.04F;
  float chroma = 0.3F;
  // The chroma's energy at which its penalty levels off, in errors per splat.
  float chroma_knee = 0.2F;
};

// How far a splat moves for an optimiser's step of 1. step_math.h uses these.
struct SplatStepTuning {
  float shift;  // the centre's step, in sigmas
  float scale;  // the step of each sigma's natural logarithm
  float shear;
  float color;   // the luma's step
  float chroma;  // the chroma's step, relative to the luma's
  // All steps but the colour's shrink by this power of the splat's energy.
  float energy_exponent;
  // The colour's step shrinks by this power of the splat's area.
  float area_exponent;
  // The colour's step grows by this power of the picture's mean squared error.
  float error_exponent;
  // That error is capped at this many thousandths, or it and the step could drive each other up.
  float max_error;
  // A splat that grows fades by this power of its area.
  float coupling;
  // The sparsity penalty is on log(energy + sparsity_knee * the error per splat).
  float sparsity_knee;

  // Only the Gabor kernel uses the rest.

  float frequency = 0;        // the wave vector's step, in radians per sigma
  float wave_shift = 0;       // a wave's `shift`
  float wave_scale = 0;       // a wave's `scale`
  float wave_color = 0;       // a wave's colour step, relative to a Gaussian's
  float wave_coupling = 0;    // a wave's `coupling`
  float wave_importance = 0;  // a factor on a wave's importance
  // A wave of fewer radians per sigma than this becomes a Gaussian.
  float min_frequency = 0;
  // A Gaussian becomes a wave if the energy of its chroma is under this times the error per splat.
  float promotion_chroma = 0;

  // Only plain Gaussians use this.
  SplatBitTuning bits = {};
};

// Where new splats go, and how they start. spawn_math.h uses these.
struct SplatSpawnTuning {
  int candidates;             // the random sites tried for an added splat
  int relocation_candidates;  // the random sites tried for a relocated splat
  // The residual is blurred with the taps (blur, 1, blur) along each axis, normalised.
  float blur;
  // The weight of the blurred square of the residual in a site's score. The square of the blurred
  // residual has the rest.
  float energy_fraction;
  float sigma;        // the geometric mean of the two sigmas, in mean spacings
  float sqrt_aspect;  // the square root of their ratio
  float gain;         // the fraction of the residual that a new splat cancels

  // Only the Gabor kernel uses the rest.

  // A new splat is a wave if luma has more than this fraction of the residual's energy.
  float min_luma_fraction = 0;
  float wave_sigma = 0;  // a wave's `sigma`
  float wave_gain = 0;   // a wave's `gain`
};

// How coarsely the fused step works at first. It becomes accurate over the time 1 / taper that ends
// at `end`.
struct SplatCoarseTuning {
  float limit;               // the first Clip::limit
  float samples_per_detail;  // likewise, for pyramid_level(); it must be over 0.5
  float end;
  float taper;
  // With fewer pixels for each splat than this, the error is soon small. `end` then shrinks in
  // proportion.
  float pixels_per_splat;
};

// All the constants of one kernel. Times are fractions of the training schedule.
struct SplatTuning {
  SplatStepTuning step;
  SplatSpawnTuning spawn;
  DensifySchedule densify;
  float max_sigma;  // the automatic model.sigma, in mean spacings
  // From `decay_start` on, the learning rate falls as this power of the time that is left.
  float decay_start;
  float decay_exponent;
  // The sparsity penalty has this weight at first. It falls linearly to zero over the time
  // 1 / sparsity_taper that ends at `sparsity_end`.
  float sparsity_weight;
  float sparsity_end;
  float sparsity_taper;
  int initial_divisor;  // a fit starts with the final count divided by this
  float initial_sigma;  // the sigma of those first splats, in their own mean spacings
  SplatCoarseTuning coarse;
  float thrift_exponent = 0.4F;  // in a long fit, model.thrift grows by this power of the steps
};

// Returns the constants of the Gabor kernel if `waves` is set, and else those of the Gaussian one.
// The first call for a kernel applies the overrides of models/tunable.h. Their names follow the
// fields above: splats.step.shift and splats.max_sigma, or gabor.step.shift and gabor.max_sigma.
const SplatTuning& splat_tuning(bool waves);

}  // namespace limn
