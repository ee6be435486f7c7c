// A reader of triangle meshes from Wavefront OBJ files.
#pragma once

#include "limn/mesh.h"

namespace limn {

// Reads the positions and faces of a Wavefront OBJ file. A polygon becomes a fan of triangles.
// Unlike load_mesh(), it keeps the file's shared vertices in their order, and needs no Assimp. A
// fan would put false faces outside a concave polygon, so the fit of a mesh uses load_mesh().
Mesh load_obj(const Path& path);

}  // namespace limn
