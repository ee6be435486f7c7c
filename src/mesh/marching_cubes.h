// Extracts the surface on which a function is zero (Lorensen and Cline, "Marching Cubes", 1987).
#pragma once

#include <array>
#include <functional>

#include "limn/mesh.h"

namespace limn {

// `counts` are the grid's points along x, y and z, and `slice(z)` gives the values at those of one
// z, row by row. Vertices are in the grid's indices. The grid's outermost points count as outside,
// so the mesh is always closed. Its faces look towards the positive values.
Mesh marching_cubes(std::array<int, 3> counts, const std::function<std::vector<float>(int)>& slice);

}  // namespace limn
