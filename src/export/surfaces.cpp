#include "limn/surfaces.h"

#include <algorithm>

#include "compute/for_each.h"
#include "core/memory.h"
#include "core/voxel.h"
#include "mesh/marching_cubes.h"
#include "mesh/surface.h"

namespace limn {
namespace {

void require_surface(const Trainer& trainer) {
  if (!trainer.problem().given().stands_for_mesh())
    throw UsageError("only the fit of a mesh has a surface");
}

const MeshSurface& surface_of(Trainer& trainer) {
  require_surface(trainer);
  const MeshSurface* surface = trainer.problem().objective({}).surface;
  if (surface == nullptr)
    throw UsageError("a packed fit keeps no mesh to score against; score the checkpoint instead");
  return *surface;
}

// No step of training has a counter as high as this.
Random unseen_random(std::uint32_t part) { return Random(UINT32_MAX).fork(UINT32_MAX - part); }

struct Overlap {
  float both;
  float either;

  LIMN_HOST_DEVICE void operator+=(Overlap other) {
    both += other.both;
    either += other.either;
  }
};

LIMN_HOST_DEVICE Overlap overlap_at(std::int64_t i, const float* insides, const float* distances) {
  const float found = distances[i] < 0 ? 1 : 0;
  return {min(insides[i], found), max(insides[i], found)};
}

// A float counts exactly up to the 2^24 points that a GPU takes.
double intersection_over_union(Trainer& trainer, const MeshSurface& surface) {
  constexpr std::int64_t kPointsInPart = 1 << 20;
  Device& device = trainer.device();
  Buffer<float> points(device, 3 * kPointsInPart);
  Buffer<float> insides(device, kPointsInPart);
  Buffer<float> distances(device, kPointsInPart);
  Buffer<Overlap> total(device, 1);
  for (int part = 0; part < (device.is_cuda() ? 16 : 1); ++part) {
    surface.draw_in_bounds(unseen_random(part), points.span());
    surface.find_insides(points.span(), insides.span());
    trainer.evaluate(points.span(), distances.span());
    sum_each<overlap_at>(device, kPointsInPart, total.data(), insides.data(), distances.data());
  }
  const Overlap overlap = total.download()[0];
  return double{overlap.both} / max(overlap.either, 1);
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

// Evaluates a fit on a grid of cubes that starts at the corner of its box.
class GridSampler {
 public:
  GridSampler(Trainer& trainer, int resolution) : trainer_(trainer), points_(trainer.device()) {
    require_surface(trainer);
    if (resolution < 2 || resolution > kMaxMeshResolution)
      throw UsageError("the resolution must be from 2 to ", kMaxMeshResolution, ", not ",
                       resolution);
    pitch = static_cast<float>(std::ranges::max(trainer.domain().size)) /
            static_cast<float>(resolution);
    for (int axis = 0; axis < 3; ++axis) {
      cubes[axis] = max(static_cast<int>(std::lround(
                            static_cast<float>(trainer.domain().size[2 - axis]) / pitch)),
                        1);
    }
  }

  // Fills whole slices from number z on, at the cubes' centres or else at their corners.
  void fill(bool at_centers, int z, std::span<float> values) {
    const int more = at_centers ? 0 : 1;
    const float first = at_centers ? pitch / 2 : 0;
    const PointGrid grid{{cubes[0] + more, cubes[1] + more, 0},
                         {0, 1, 2},
                         {first, first, first + pitch * static_cast<float>(z)},
                         {pitch, pitch, pitch}};
    points_.resize(3 * values.size());
    for_each<list_grid_point>(trainer_.device(), std::ssize(values), grid, 0, points_.data());
    trainer_.evaluate(points_.span(), values);
  }

  float pitch = 0;             // in the fit's voxels
  std::array<int, 3> cubes{};  // along x, y and z

 private:
  Trainer& trainer_;
  Buffer<float> points_;
};

}  // namespace

Image extract_distances(Trainer& trainer, int resolution) {
  GridSampler sampler(trainer, resolution);
  const Domain domain{{sampler.cubes[2], sampler.cubes[1], sampler.cubes[0]}, 1};
  check_size(domain);
  require_host_memory("the volume",
                      3.0 * sizeof(float) * static_cast<double>(domain.shape().values()),
                      "lower the resolution");
  Image volume = Image::of(domain, 32);
  volume.values.resize(volume.shape.values());
  Buffer<float> slice(trainer.device(), domain.slice().pixels());
  for (int z = 0; z < domain.depth(); ++z) {
    sampler.fill(true, z, slice.span());
    trainer.device().copy(&volume.values[z * slice.size()], slice.data(),
                          slice.span().size_bytes());
  }
  const Placement& coarse = trainer.target().placement;
  const float side = sampler.pitch * coarse.spacing(0);
  volume.placement = Placement::of_spacing(side, side, side);
  for (int axis = 0; axis < 3; ++axis)
    volume.placement.vectors[3][axis] = coarse.vectors[3][axis] + (side - coarse.spacing(0)) / 2;
  return volume;
}

Mesh extract_surface(Trainer& trainer, int resolution) {
  GridSampler sampler(trainer, resolution);
  const float pitch = sampler.pitch;
  Mesh mesh = marching_cubes(
      trainer.device(), {sampler.cubes[0] + 1, sampler.cubes[1] + 1, sampler.cubes[2] + 1},
      [&](int z, std::span<float> values) { sampler.fill(false, z, values); });
  const Placement& placement = trainer.target().placement;
  for (std::size_t i = 0; i < mesh.vertices.size(); ++i)
    mesh.vertices[i] =
        placement.vectors[3][i % 3] + (mesh.vertices[i] * pitch - 0.5F) * placement.spacing(0);
  return mesh;
}

std::int64_t save_surface(const Path& path, Trainer& trainer, int resolution) {
  const Mesh mesh = extract_surface(trainer, resolution);
  if (mesh.faces.empty())
    throw Error(
        "the fit has no inside at this resolution; train it for longer, or raise the resolution");
  save_mesh(path, mesh);
  return std::ssize(mesh.faces) / 3;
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
