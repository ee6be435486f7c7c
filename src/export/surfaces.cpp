#include "limn/surfaces.h"

#include <algorithm>

#include "mesh/marching_cubes.h"
#include "mesh/surface.h"

namespace limn {
namespace {

const MeshSurface& surface_of(Trainer& trainer) {
  const MeshSurface* surface = trainer.problem().objective({}).surface;
  if (surface == nullptr) throw UsageError("only the fit of a mesh has a surface");
  return *surface;
}

// No step of training has a counter as high as this.
Random unseen_random(std::uint32_t part) { return Random(UINT32_MAX).fork(UINT32_MAX - part); }

double intersection_over_union(Trainer& trainer, const MeshSurface& surface) {
  constexpr std::size_t kPointsInPart = 1 << 20;
  Device& device = trainer.device();
  Buffer<float> points(device, 3 * kPointsInPart);
  Buffer<float> values(device, kPointsInPart);
  double both = 0;
  double either = 0;
  for (int part = 0; part < (device.is_cuda() ? 16 : 1); ++part) {
    surface.draw_in_bounds(unseen_random(part), points.span());
    surface.find_insides(points.span(), values.span());
    const std::vector<float> insides = values.download();
    trainer.evaluate(points.span(), values.span());
    const std::vector<float> distances = values.download();
    for (std::size_t i = 0; i < kPointsInPart; ++i) {
      both += insides[i] > 0 && distances[i] < 0 ? 1 : 0;
      either += insides[i] > 0 || distances[i] < 0 ? 1 : 0;
    }
  }
  return both / std::max(either, 1.0);
}

double mean_distance(Device& device, const MeshSurface& from, const MeshSurface& to) {
  constexpr std::size_t kPoints = 1 << 15;
  Buffer<float> points(device, 3 * kPoints);
  Buffer<float> distances(device, kPoints);
  from.draw_on_faces(unseen_random(0), points.span());
  to.find_distances(points.span(), distances.span());
  double sum = 0;
  for (const float distance : distances.download()) sum += std::abs(distance);
  return sum / kPoints;
}

}  // namespace

Mesh extract_surface(Trainer& trainer, int resolution) {
  surface_of(trainer);
  if (resolution < 2 || resolution > kMaxMeshResolution)
    throw UsageError("the resolution must be from 2 to ", kMaxMeshResolution, ", not ", resolution);
  const Extents size = trainer.domain().size;
  const float pitch = static_cast<float>(std::ranges::max(size)) / static_cast<float>(resolution);
  std::array<int, 3> counts{};
  for (int axis = 0; axis < 3; ++axis)
    counts[axis] = max(static_cast<int>(static_cast<float>(size[2 - axis]) / pitch) + 1, 2);
  std::vector<float> points;
  Buffer<float> values(trainer.device(), static_cast<std::size_t>(counts[0]) * counts[1]);
  Mesh mesh = marching_cubes(counts, [&](int z) {
    points.clear();
    for (int y = 0; y < counts[1]; ++y) {
      for (int x = 0; x < counts[0]; ++x) {
        for (const int index : {x, y, z}) points.push_back(pitch * static_cast<float>(index));
      }
    }
    const Buffer<float> on_device(trainer.device(), points);
    trainer.evaluate(on_device.span(), values.span());
    return values.download();
  });
  const Placement& placement = trainer.target().placement;
  for (std::size_t i = 0; i < mesh.vertices.size(); ++i)
    mesh.vertices[i] =
        placement.vectors[3][i % 3] + (mesh.vertices[i] * pitch - 0.5F) * placement.spacing(0);
  return mesh;
}

SurfaceScores SurfaceScores::of(Trainer& trainer) {
  const MeshSurface& truth = surface_of(trainer);
  SurfaceScores scores{intersection_over_union(trainer, truth), INFINITY};
  const Mesh mesh = extract_surface(trainer);
  if (mesh.faces.empty()) return scores;
  Device& device = trainer.device();
  const Placement& placement = trainer.target().placement;
  const MeshSurface found(device, mesh, trainer.domain(), placement);
  scores.chamfer = placement.spacing(0) *
                   (mean_distance(device, found, truth) + mean_distance(device, truth, found)) / 2;
  return scores;
}

}  // namespace limn
