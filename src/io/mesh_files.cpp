// Reads meshes through Assimp, which is loaded on first use, and writes OBJ, PLY and STL.
#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <algorithm>
#include <charconv>
#include <mutex>

#include "io/binary.h"
#include "io/codecs/shared_library.h"
#include "limn/mesh.h"
#include "mesh/triangle_math.h"

namespace limn {
namespace {

const SharedLibrary& assimp() {
  static const SharedLibrary library(LIMN_ASSIMP_LIBRARY, "a mesh", "Assimp", "");
  return library;
}

// Assimp would take a text PLY file that is cut short for a mesh with a hole.
void require_whole_ply(std::string_view bytes) {
  const std::size_t end = bytes.find("end_header");
  if (end == std::string_view::npos) throw Error("its header has no end; save it again");
  const std::string_view header = bytes.substr(0, end);
  if (header.find("format ascii") == std::string_view::npos) return;
  std::istringstream lines{std::string(header)};
  std::int64_t wanted = 0;
  for (std::string line; std::getline(lines, line);) {
    std::string kind;
    std::string name;
    int count = 0;
    if (std::istringstream(line) >> kind >> name >> count && kind == "element") wanted += count;
  }
  const std::string_view body = bytes.substr(end, bytes.find_last_not_of(" \r\n") - end);
  if (std::ranges::count(body, '\n') < wanted) throw Error("it is cut short; copy it again");
}

Mesh decode_mesh(std::string_view bytes, const std::string& format) {
  if (bytes.empty()) throw Error("it is empty; save it again");
  if (bytes.size() > UINT32_MAX) throw Error("it is over 4 GB; simplify the mesh");
  if (format == "ply") require_whole_ply(bytes);
  // The text of Assimp's last error is a global.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  // From memory, Assimp cannot open the other files that a mesh may name.
  const std::unique_ptr<const aiScene, void (*)(const aiScene*)> scene(
      LIMN_FROM(assimp(), aiImportFileFromMemory)(
          bytes.data(), bytes.size(), aiProcess_ValidateDataStructure | aiProcess_Triangulate,
          format.c_str()),
      LIMN_FROM(assimp(), aiReleaseImport));
  if (!scene) {
    throw Error("Assimp says \"", LIMN_FROM(assimp(), aiGetErrorString)(),
                "\"; save it again as a mesh with faces");
  }
  Mesh mesh;
  for (const aiMesh* part : std::span(scene->mMeshes, scene->mNumMeshes)) {
    const std::size_t first = mesh.vertices.size() / 3;
    for (const aiVector3D& vertex : std::span(part->mVertices, part->mNumVertices))
      mesh.vertices.insert(mesh.vertices.end(), {vertex.x, vertex.y, vertex.z});
    for (const aiFace& face : std::span(part->mFaces, part->mNumFaces)) {
      for (int corner = 0; face.mNumIndices == 3 && corner < 3; ++corner)
        mesh.faces.push_back(static_cast<int>(first + face.mIndices[corner]));
    }
  }
  check_mesh(mesh);
  return mesh;
}

std::string mesh_as_obj(const Mesh& mesh) {
  std::string text;
  const auto add_lines = [&](char kind, const auto& numbers, auto offset) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (i % 3 == 0) text += kind;
      char digits[32] = {' '};
      text.append(digits, std::to_chars(digits + 1, std::end(digits), numbers[i] + offset).ptr);
      if (i % 3 == 2) text += '\n';
    }
  };
  add_lines('v', mesh.vertices, 0.0F);
  add_lines('f', mesh.faces, 1);
  return text;
}

std::string mesh_as_ply(const Mesh& mesh) {
  std::string bytes =
      concat("ply\nformat binary_little_endian 1.0\nelement vertex ", mesh.vertices.size() / 3,
             "\nproperty float x\nproperty float y\nproperty float z\nelement face ",
             mesh.faces.size() / 3, "\nproperty list uchar int vertex_indices\nend_header\n");
  bytes += bytes_of<float>(mesh.vertices);
  for (std::size_t i = 0; i < mesh.faces.size(); ++i) {
    if (i % 3 == 0) bytes += '\3';
    append_number<std::int32_t>(bytes, mesh.faces[i]);
  }
  return bytes;
}

std::string mesh_as_stl(const Mesh& mesh) {
  constexpr std::size_t kHeaderBytes = 80;
  std::string bytes(kHeaderBytes, '\0');
  append_number<std::uint32_t>(bytes, mesh.faces.size() / 3);
  const auto corner = [&](std::size_t i) {
    return Vec3::load(&mesh.vertices[std::size_t{3} * mesh.faces[i]]);
  };
  for (std::size_t i = 0; i < mesh.faces.size(); i += 3) {
    const Face face{corner(i), corner(i + 1), corner(i + 2)};
    append_number<Vec3>(bytes, face.area().unit());
    append_number<Face>(bytes, face);
    append_number<std::uint16_t>(bytes, 0);
  }
  return bytes;
}

}  // namespace

bool is_mesh_path(const Path& path) {
  return std::ranges::count(kMeshExtensions, extension_of(path)) > 0;
}

Mesh load_mesh(const Path& path) {
  if (!is_mesh_path(path)) throw UsageError(path.string(), " is not named .obj, .ply or .stl");
  return decode_file(
      path, [](std::string_view /*start*/) {},
      [&](std::string_view bytes) { return decode_mesh(bytes, extension_of(path).substr(1)); });
}

void save_mesh(const Path& path, const Mesh& mesh) {
  if (!is_mesh_path(path))
    throw UsageError("cannot write a mesh to ", path.string(),
                     "; end the name in .obj, .ply or .stl");
  if (mesh.faces.empty()) throw Error("cannot write ", path.string(), ": the mesh has no faces");
  const std::string extension = extension_of(path);
  write_file(path, (extension == ".obj"   ? mesh_as_obj
                    : extension == ".ply" ? mesh_as_ply
                                          : mesh_as_stl)(mesh));
}

}  // namespace limn
