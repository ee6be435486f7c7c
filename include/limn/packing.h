// Compresses a fit into a packed file. limn/unpacking.h reads one.
#pragma once

#include "limn/trainer.h"

namespace limn {

// Returns `config` with its automatic settings, such as model.count, chosen to suit a packed file
// of `bytes`. `given` is the shape of the image to be fitted.
Config sized_for(Config config, Shape given, std::int64_t bytes);
Config sized_for(Config config, const Domain& given, std::int64_t bytes);

// Throws UsageError if this fit would take more than `bytes` even at the coarsest quantisation.
void require_room_to_pack(Trainer& trainer, std::int64_t bytes);

// Quantises and entropy-codes a fit. The parameters are quantised a part at a time, and the rest
// are fine-tuned to make up for each part, so this trains the fit and leaves it quantised.
//
// The encoded file takes at most `bytes`, and UsageError is thrown if that is impossible. If
// `bytes` is 0, the step size is the one that costs about 0.5 dB of PSNR. `recipe` is stored as
// Packed::recipe. A file that would be worse than a flat colour holds that colour, and the trainer
// gets a note.
Packed pack(Trainer& trainer, std::int64_t bytes = 0, std::uint32_t recipe = 0);

}  // namespace limn
