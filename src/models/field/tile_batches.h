// Chooses the tiles on which each step of a field trains.
#pragma once

#include "limn/model.h"
#include "models/field/pixel_tiles.h"

namespace limn {

// Selects as many of a picture's `tiles` as hold about `pixels`. A random start and an even stride
// spread them over the picture with no repeats, and need no list or shuffle. With `in_epochs`, each
// step goes on where the last one ended, so that the steps of an epoch repeat none either. This way
// of sampling is limn's own.
PixelTiles batch_of_tiles(PixelTiles tiles, std::int64_t pixels, Progress progress, bool in_epochs);

}  // namespace limn
