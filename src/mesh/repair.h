// Mends the faults of scanned meshes that a winding number cannot bear.
#pragma once

#include "limn/mesh.h"

namespace limn {

// Joins equal vertices, drops doubled and collapsed faces, and makes neighbouring faces wind the
// same way. Holes stay. `mesh` must pass check_mesh(), and the result may have no face.
Mesh repaired(const Mesh& mesh);

}  // namespace limn
