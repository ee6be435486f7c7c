// Extracts the surface on which a function is zero (Lorensen and Cline, "Marching Cubes", 1987).
#pragma once

#include <array>
#include <functional>
#include <span>

#include "limn/device.h"
#include "limn/mesh.h"

namespace limn {

// `counts` are the grid's points along x, y and z. `fill(z, values)` writes the values at those of
// some whole slices from z on, row by row, into the device's memory. Vertices are in the grid's
// indices. The grid's outermost points count as outside, so the mesh is always closed. Its faces
// look towards the positive values.
Mesh marching_cubes(Device& device, std::array<int, 3> counts,
                    const std::function<void(int, std::span<float>)>& fill);

}  // namespace limn
