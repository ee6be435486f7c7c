#include "mesh/repair.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "mesh/triangle_math.h"

namespace limn {
namespace {

using Corners = std::array<int, 3>;

// Puts each distinct vertex that a face uses into `vertices`, and returns the faces on those.
std::vector<Corners> welded_faces(const Mesh& mesh, std::vector<float>& vertices) {
  std::vector<std::pair<std::array<float, 3>, int>> sorted;
  std::vector<int> numbers(mesh.vertices.size() / 3, -1);
  for (const int index : mesh.faces) {
    const float* vertex = &mesh.vertices[std::size_t{3} * index];
    if (std::exchange(numbers[index], 0) < 0)
      sorted.push_back({{vertex[0], vertex[1], vertex[2]}, index});
  }
  std::ranges::sort(sorted);
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const auto& [position, index] = sorted[i];
    if (i == 0 || position != sorted[i - 1].first)
      vertices.insert(vertices.end(), position.begin(), position.end());
    numbers[index] = static_cast<int>(vertices.size() / 3 - 1);
  }
  std::vector<Corners> faces;
  for (std::size_t i = 0; i < mesh.faces.size(); i += 3)
    faces.push_back(
        {numbers[mesh.faces[i]], numbers[mesh.faces[i + 1]], numbers[mesh.faces[i + 2]]});
  return faces;
}

std::vector<Corners> distinct_faces(const std::vector<Corners>& faces) {
  std::vector<std::pair<Corners, std::size_t>> sorted;
  for (std::size_t i = 0; i < faces.size(); ++i) {
    Corners key = faces[i];
    std::ranges::sort(key);
    if (key[0] != key[1] && key[1] != key[2]) sorted.emplace_back(key, i);
  }
  std::ranges::sort(sorted);
  std::vector<Corners> distinct;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (i == 0 || sorted[i].first != sorted[i - 1].first)
      distinct.push_back(faces[sorted[i].second]);
  }
  return distinct;
}

// An edge of face f is number 3 f plus its first corner. This gives the edge that lies against
// each, or -1 unless exactly two faces meet there.
std::vector<int> opposite_edges(const std::vector<Corners>& faces) {
  std::vector<std::pair<std::int64_t, int>> sorted;
  for (int edge = 0; edge < 3 * std::ssize(faces); ++edge) {
    const auto [low, high] =
        std::minmax(faces[edge / 3][edge % 3], faces[edge / 3][(edge + 1) % 3]);
    sorted.emplace_back(std::int64_t{low} << 32 | high, edge);
  }
  std::ranges::sort(sorted);
  std::vector<int> opposite(sorted.size(), -1);
  for (std::size_t first = 0, end = 0; first < sorted.size(); first = end) {
    while (end < sorted.size() && sorted[end].first == sorted[first].first) ++end;
    if (end - first != 2) continue;
    opposite[sorted[first].second] = sorted[first + 1].second;
    opposite[sorted[first + 1].second] = sorted[first].second;
  }
  return opposite;
}

// A connected part keeps the sense that most of its area has, because the wall of a cavity must
// face inwards. If there is no clear majority, it faces outwards.
void orient(std::vector<Corners>& faces, const std::vector<float>& vertices) {
  constexpr double kClearMajority = 0.5;  // as the difference between the two shares
  const std::vector<int> opposite = opposite_edges(faces);
  const auto vertex = [&](int face, int corner) {
    return Vec3::load(&vertices[std::size_t{3} * faces[face][corner]]);
  };
  std::vector<int> senses(faces.size());
  for (int seed = 0; seed < std::ssize(faces); ++seed) {
    if (senses[seed] != 0) continue;
    senses[seed] = 1;
    std::vector<int> part{seed};
    double area = 0;
    double votes = 0;
    double volume = 0;
    for (std::size_t next = 0; next < part.size(); ++next) {
      const int face = part[next];
      const Vec3 normal = Face{vertex(face, 0), vertex(face, 1), vertex(face, 2)}.area();
      const double own = std::hypot(normal.x, normal.y, normal.z);
      area += own;
      votes += senses[face] * own;
      volume += senses[face] * static_cast<double>(normal.dot(vertex(face, 0) - vertex(seed, 0)));
      for (int corner = 0; corner < 3; ++corner) {
        const int other = opposite[3 * face + corner];
        if (other < 0 || senses[other / 3] != 0) continue;
        // Faces that agree run along their common edge in opposite directions.
        senses[other / 3] =
            faces[other / 3][other % 3] == faces[face][corner] ? -senses[face] : senses[face];
        part.push_back(other / 3);
      }
    }
    const double sense = std::abs(votes) > kClearMajority * area ? votes : volume;
    for (const int face : part) {
      if (senses[face] * sense < 0) std::swap(faces[face][1], faces[face][2]);
    }
  }
}

}  // namespace

Mesh repaired(const Mesh& mesh) {
  Mesh result;
  std::vector<Corners> faces = distinct_faces(welded_faces(mesh, result.vertices));
  orient(faces, result.vertices);
  for (const Corners& face : faces)
    result.faces.insert(result.faces.end(), face.begin(), face.end());
  return result;
}

}  // namespace limn
