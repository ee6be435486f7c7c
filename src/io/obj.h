// A reader of triangle meshes from Wavefront OBJ files.
#pragma once

#include "limn/mesh.h"

namespace limn {

// Reads the positions and faces of a Wavefront OBJ file. A polygon becomes a fan of triangles.
Mesh load_obj(const Path& path);

}  // namespace limn
