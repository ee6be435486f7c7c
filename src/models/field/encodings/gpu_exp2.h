#pragma once

namespace limn {

// 2^x as an NVIDIA GPU rounds it, for x of at least 0.
//
// torch-ngp's finest level lies within a rounding error of a whole resolution, and is rounded up.
// So the last bit of its GPU's exp2 decides which entries a trained table uses.
float gpu_exp2(float x);

}  // namespace limn
