// The C++ library. docs/library.md shows its use.
#pragma once

#include "io/image_files.h"
#include "metrics/metrics.h"
#include "models/field/gradient_scale.h"
#include "models/splats/renderer.h"
#include "models/triangles/blend.h"
#include "models/triangles/renderer.h"
#include "models/triangles/silhouette.h"
#include "operators/operators.h"
#include "train/exports.h"
#include "train/neural_field.h"
#include "train/packing.h"
#include "train/run.h"
#include "train/trainer.h"
#include "train/unpacking.h"
