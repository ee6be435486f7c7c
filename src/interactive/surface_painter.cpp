// A fit is drawn by sphere tracing (Hart, "Sphere Tracing", 1996): each ray advances by the
// distance at its point. All the rays take a step together, so that the model evaluates one batch,
// and those that go on are then listed afresh. The mesh itself is drawn by casting rays into its
// hierarchy.
#include "interactive/surface_painter.h"

#include "compute/for_each.h"
#include "interactive/surface_shading.h"
#include "interactive/volume_layout.h"
#include "mesh/surface.h"

namespace limn {

// Lengths are in the fit's voxels, and the pointers are into the device's memory.
struct SurfacePainter::Panel {
  MeshSurface::View mesh;
  OrbitCamera camera;
  int width;
  float left;  // the first pixel's centre and the pitch, in a square from -1 to 1
  float top;
  float pitch_x;
  float pitch_y;
  int cut;
  ViewMode mode;
  bool shows_normals;
  float error_gain;
  Hit* hits;
  int* hit_count;
  std::uint32_t* pixels;

  [[nodiscard]] LIMN_HOST_DEVICE Segment ray(int pixel) const {
    const int row = pixel / width;
    return camera.ray(left + pitch_x * static_cast<float>(pixel % width),
                      top + pitch_y * static_cast<float>(row));
  }
  [[nodiscard]] LIMN_HOST_DEVICE bool starts_on_cut(const Segment& ray) const {
    if (cut < 0) return false;
    const Vec3 side = ray.direction[cut] > 0 ? camera.low : camera.high;
    return ray.crossing(cut, side[cut]) >= ray.start - 1e-4F;
  }
  LIMN_HOST_DEVICE void add(const Hit& hit) const { hits[take_place(hit_count)] = hit; }
};

namespace {

using Panel = SurfacePainter::Panel;
using Traced = SurfacePainter::Traced;
using Hit = SurfacePainter::Hit;

// The next three are fractions of the box's longest side. A ray's least step starts at
// kFirstMinStep, and grows so that a ray along the surface still ends.
constexpr float kFirstMinStep = 1.0F / 1024;
constexpr float kNormalOffset = 1.0F / 700;
constexpr float kOcclusionReach = 1.0F / 24;
constexpr int kStepsPerDoubling = 12;
constexpr int kMaxTracingSteps = 84;  // in which the least steps cross the box's diagonal

// The rays that take one step. `count` is in the device's memory.
struct RayList {
  Traced* rays;
  float* points;
  int* count;

  LIMN_HOST_DEVICE void add(const Traced& traced, const Segment& ray) const {
    const std::int64_t place = take_place(count);
    rays[place] = traced;
    ray.at(traced.along).store(points + 3 * place);
  }
};

LIMN_HOST_DEVICE void start_surface_ray(std::int64_t index, Panel panel, RayList first) {
  const auto pixel = static_cast<int>(index);
  panel.pixels[pixel] = kVolumeBackground;
  Segment ray = panel.ray(pixel);
  if (!ray.exists()) return;
  if (panel.starts_on_cut(ray)) return panel.add({pixel, true, ray.at(ray.start), {}});
  if (panel.mode != ViewMode::kTarget) return first.add({pixel, ray.start, ray.start, 0}, ray);
  if (const Face* face = panel.mesh.hierarchy.cast(ray)) {
    const Vec3 normal = face->area().unit();
    panel.add({pixel, false, ray.at(ray.end), normal * (normal.dot(ray.direction) > 0 ? -1 : 1)});
  }
}

// A ray ends where the distance changes sign, between its last two points.
LIMN_HOST_DEVICE void advance_surface_ray(std::int64_t i, Panel panel, RayList now,
                                          const float* values, float min_step, RayList next) {
  if (i >= *now.count) return;
  const Traced own = now.rays[i];
  const Segment ray = panel.ray(own.pixel);
  const float distance = values[i] * panel.mesh.longest();
  if (distance < 0) {
    const float back = distance / (distance - own.distance_before);
    panel.add({own.pixel, false, ray.at(own.along - back * (own.along - own.along_before)), {}});
  } else if (const float along = own.along + max(distance, min_step); along < ray.end) {
    next.add({own.pixel, along, own.along, distance}, ray);
  }
}

// A normal comes from the distances at the corners of a tetrahedron.
LIMN_HOST_DEVICE Vec3 tetrahedron_corner(std::int64_t corner) {
  const float x = corner % 2 == 0 ? 1 : -1;
  const float y = corner < 2 ? 1 : -1;
  return {x, y, x * y};
}

LIMN_HOST_DEVICE void list_normal_probe(std::int64_t i, Panel panel, float* points) {
  (panel.hits[i / 4].point + tetrahedron_corner(i % 4) * (kNormalOffset * panel.mesh.longest()))
      .store(points + 3 * i);
}

// On a cut the probe is the point itself. On the surface it lies out along the normal, where a
// small distance means a crevice.
LIMN_HOST_DEVICE Vec3 probe_of(const Hit& hit, float longest) {
  return hit.is_on_cut ? hit.point : hit.point + hit.normal * (kOcclusionReach * longest);
}

LIMN_HOST_DEVICE void find_hit_normal(std::int64_t i, Panel panel, const float* values,
                                      float* probes) {
  Vec3 gradient{};
  LIMN_UNROLL
  for (int corner = 0; corner < 4; ++corner)
    gradient = gradient + tetrahedron_corner(corner) * values[4 * i + corner];
  panel.hits[i].normal = gradient.unit();
  probe_of(panel.hits[i], panel.mesh.longest()).store(probes + 3 * i);
}

// `probed` holds the fit's values at the probes, unless this is the mesh itself.
LIMN_HOST_DEVICE void shade_hit(std::int64_t i, Panel panel, const float* probed) {
  const Hit hit = panel.hits[i];
  const Hierarchy& mesh = panel.mesh.hierarchy;
  const float longest = panel.mesh.longest();
  const bool is_mesh = panel.mode == ViewMode::kTarget;
  const bool is_error = panel.mode == ViewMode::kError;
  const float heat = panel.error_gain / kFullSurfaceError;
  Vec3 color{};
  if (hit.is_on_cut) {
    const float truth = is_mesh || is_error ? mesh.signed_distance(hit.point) / longest : 0;
    color = is_error ? error_color(heat * abs(probed[i] - truth), truth < 0 ? 0.8F : 0.2F)
                     : contour_color(is_mesh ? truth : probed[i],
                                     panel.pitch_x * panel.camera.radius / longest);
  } else if (panel.shows_normals && !is_error) {
    color = (hit.normal + Vec3{1, 1, 1}) * 0.5F;
  } else {
    const float clearance =
        is_mesh ? mesh.distance(probe_of(hit, longest), kOcclusionReach * longest) / longest
                : probed[i];
    color = clay_color(panel.camera, hit.normal, clamp(clearance / kOcclusionReach, 0, 1));
    if (is_error)
      color = error_color(heat * mesh.distance(hit.point, longest / heat) / longest, color.y);
  }
  panel.pixels[hit.pixel] = pack_color(color);
}

// Enlarges by `factor` with bilinear interpolation.
LIMN_HOST_DEVICE void enlarge_pixel(std::int64_t pixel, const std::uint32_t* reduced, Shape shape,
                                    int factor, int width, std::uint32_t* pixels) {
  const auto split = [&](std::int64_t position, int side) {
    return split_at_floor(
        clamp((static_cast<float>(position) + 0.5F) / static_cast<float>(factor) - 0.5F, 0,
              static_cast<float>(side - 1)));
  };
  const Split x = split(pixel % width, shape.width);
  const Split y = split(pixel / width, shape.height);
  Vec3 sum{};
  for (int corner = 0; corner < 4; ++corner) {
    const std::uint32_t own = reduced[shape.index(min(x.whole + corner % 2, shape.width - 1),
                                                  min(y.whole + corner / 2, shape.height - 1))];
    const auto part = [&](int shift) { return static_cast<float>(own >> shift & 255) / 255; };
    sum =
        sum + Vec3{part(0), part(8), part(16)} * ((corner % 2 == 0 ? 1 - x.fraction : x.fraction) *
                                                  (corner < 2 ? 1 - y.fraction : y.fraction));
  }
  pixels[pixel] = pack_color(sum);
}

// The CPU traces one ray for a square of pixels of this side, so that the camera still follows the
// mouse.
int pixels_per_ray(Device& device, const Viewport& viewport) {
  constexpr double kRaysPerThread = 1 << 16;
  if (device.is_cuda()) return 1;
  return static_cast<int>(std::ceil(std::sqrt(1.0 * viewport.width * viewport.height /
                                              (kRaysPerThread * CpuDevice::of(device).threads()))));
}

}  // namespace

SurfacePainter::SurfacePainter(Device& device)
    : device_(device),
      rays_{Buffer<Traced>(device), Buffer<Traced>(device)},
      points_{Buffer<float>(device), Buffer<float>(device)},
      values_(device),
      hits_(device),
      counts_(device, kMaxTracingSteps + 2),
      reduced_(device) {}

void SurfacePainter::trace(Trainer& trainer, const Panel& panel, DrawOptions look) {
  // Waiting for a GPU takes as long as a late step does. Meanwhile an older count is a bound.
  constexpr int kStepsBetweenCounts = 4;
  const auto list = [&](int step) {
    return RayList{rays_[step % 2].data(), points_[step % 2].data(), counts_.data() + 1 + step};
  };
  std::int64_t bound = std::ssize(hits_);
  for_each<start_surface_ray>(device_, bound, panel, list(0));
  for (int step = 0; step < kMaxTracingSteps; ++step) {
    if (!device_.is_cuda() || step % kStepsBetweenCounts == 0) bound = counts_.download()[1 + step];
    if (bound == 0) break;
    values_.resize(bound);
    trainer.evaluate(points_[step % 2].span().first(3 * bound), values_.span(), look);
    const float min_step = kFirstMinStep * panel.mesh.longest() *
                           std::exp2(static_cast<float>(step) / kStepsPerDoubling);
    for_each<advance_surface_ray>(device_, bound, panel, list(step), values_.data(), min_step,
                                  list(step + 1));
  }
}

void SurfacePainter::paint(Trainer& trainer, ViewMode mode, const View& view,
                           std::uint32_t* pixels) {
  // The box has a margin, which need not be in view.
  constexpr float kMeshOverBox = 0.8F;
  const Viewport& viewport = view.viewport;
  if (viewport.width <= 0 || viewport.height <= 0) return;
  const int factor = pixels_per_ray(device_, viewport);
  const Shape traced{divide_up(viewport.width, factor), divide_up(viewport.height, factor), 1};
  for (const int i : {0, 1}) {
    rays_[i].resize(traced.pixels());
    points_[i].resize(3 * traced.pixels());
  }
  hits_.resize(traced.pixels());
  reduced_.resize(factor > 1 ? traced.pixels() : 0);
  counts_.zero();

  const MeshSurface::View& mesh = trainer.problem().objective({}).surface->view();
  const double half_side = VolumeLayout::of(trainer.domain(), {}).side / 2.0;
  const auto in_square = [&](double length) { return static_cast<float>(length / half_side); };
  Panel panel{mesh,
              OrbitCamera::of(mesh.sides, view.volume, view.volume.is_y_up),
              traced.width,
              in_square(viewport.left + 0.5 * factor / viewport.zoom_x) - 1,
              in_square(viewport.top + 0.5 * factor / viewport.zoom_y) - 1,
              in_square(factor / viewport.zoom_x),
              in_square(factor / viewport.zoom_y),
              view.volume.cut,
              mode,
              view.volume.shows_normals,
              view.error_gain,
              hits_.data(),
              counts_.data(),
              factor > 1 ? reduced_.data() : pixels};
  panel.camera.radius *= kMeshOverBox;
  DrawOptions look = view.look;
  look.stretched = true;
  trace(trainer, panel, look);

  const std::int64_t hits = counts_.download()[0];
  if (mode != ViewMode::kTarget) {
    Buffer<float>& points = points_[0];
    points.resize(4 * hits * 3);
    values_.resize(4 * hits);
    for_each<list_normal_probe>(device_, 4 * hits, panel, points.data());
    trainer.evaluate(points.span(), values_.span(), look);
    for_each<find_hit_normal>(device_, hits, panel, values_.data(), points.data());
    trainer.evaluate(points.span().first(3 * hits), values_.span().first(hits), look);
  }
  for_each<shade_hit>(device_, hits, panel, values_.data());
  if (factor > 1) {
    for_each<enlarge_pixel>(device_, std::int64_t{viewport.width} * viewport.height,
                            reduced_.data(), traced, factor, viewport.width, pixels);
  }
}

}  // namespace limn
