// Triangle meshes, and the volumes that stand for them in a fit.
#pragma once

#include <array>
#include <vector>

#include "limn/files.h"
#include "limn/image.h"

namespace limn {

struct Mesh {
  std::vector<float> vertices;  // x, y and z of each vertex
  std::vector<int> faces;       // three vertex indices for each triangle, counted from 0
};

inline constexpr std::array kMeshExtensions{".obj", ".ply", ".stl"};

// Whether the path has one of those extensions, in any letter case.
bool is_mesh_path(const Path& path);
// Reads all the faces of such a file, as triangles. An Error names the file.
Mesh load_mesh(const Path& path);
// Writes the format that the path's extension names.
void save_mesh(const Path& path, const Mesh& mesh);

// Throws Error unless the mesh has a face, its indices are in range and its vertices are finite.
void check_mesh(const Mesh& mesh);

// The target of a fit of the mesh's signed distance, which is negative inside. It is a coarse
// volume of those distances, whose Image::surface is the mesh with its faces mended. Throws Error
// if the mesh encloses nothing.
Image distance_volume(const Mesh& mesh);

}  // namespace limn
