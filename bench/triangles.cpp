// Benchmarks of triangle fits, the sigmoid alpha blend and soft silhouettes.
#include <algorithm>
#include <cstdlib>

#include "bench/benchmarks.h"
#include "io/obj.h"
#include "limn/blend.h"
#include "limn/silhouette.h"

namespace limn {
namespace {

void time_triangles(const Bench& bench, Device& device, int count, int steps) {
  bench.time_fits(concat(with_commas(count), " triangles, ", with_commas(steps), " steps"), device,
                  Config()
                      .parse("model.otype", "triangles")
                      .set("model.count", count)
                      .set("train.steps", steps));
}

// Times the blend on fragments of shape (N, H, W, K). A random half of the slots are empty.
void time_blend(const Bench& bench, std::array<std::int64_t, 4> shape) {
  Device& device = bench.device;
  const std::size_t pixels = shape[0] * shape[1] * shape[2];
  const std::size_t slots = pixels * shape[3];
  const std::vector<float> chances = bench.random_buffer(slots, -1, 1, 1).download();
  std::vector<std::int64_t> faces(slots);
  std::transform(chances.begin(), chances.end(), faces.begin(),
                 [](float chance) { return chance < 0 ? -1 : 1; });
  const Buffer<std::int64_t> pix_to_face(device, faces);
  const Buffer<float> distances = bench.random_buffer(slots, -1e-4F, 9e-4F, 2);
  const Buffer<float> alphas_gradient = bench.random_buffer(pixels, -1, 1, 3);
  Buffer<float> alphas(device, pixels);
  Buffer<float> gradient(device, slots);

  const Fragments<float> fragments{shape, distances.span(), pix_to_face.span()};
  const auto forward = [&] { sigmoid_alpha_blend(device, fragments, 1e-4, alphas.span()); };
  const auto backward = [&] {
    sigmoid_alpha_blend_backward<float>(device, fragments, 1e-4, alphas.span(),
                                        alphas_gradient.span(), gradient.span());
  };
  bench.time_both_ways(concat("blend, ", shape[0], "x", shape[1], "x", shape[2], "x", shape[3]),
                       forward, backward);
}

// Projects the mesh along x, and scales it to span nine tenths of the picture.
std::vector<float> side_view(const Mesh& mesh) {
  std::vector<float> view;
  for (std::size_t at = 0; at < mesh.vertices.size(); at += 3) {
    view.insert(view.end(), {mesh.vertices[at + 2], mesh.vertices[at + 1]});
  }
  if (view.empty()) return view;
  const auto [low, high] = std::ranges::minmax(view);
  for (float& value : view) value = 0.9F * (2 * value - low - high) / (high - low);
  return view;
}

}  // namespace

Path mesh_path(const Options& options) {
  return options.mesh.empty() ? optional_data("mesh/spot.obj") : options.mesh;
}

void bench_triangles(const Bench& bench) {
  for (const int count : {200, 1000}) {
    for (const int steps : {1000, 8000}) time_triangles(bench, bench.device, count, steps);
  }
  time_triangles(bench, bench.device, 2000, 1000);
}

void bench_triangles_on_cpu(const Bench& bench) {
  for_each_cpu([&](Device& cpu) { time_triangles(bench, cpu, 200, 100); });
}

void bench_blend(const Bench& bench) {
  time_blend(bench, {8, 256, 256, 50});
  time_blend(bench, {1, 1024, 1024, 8});
}

void bench_silhouette(const Bench& bench) {
  Device& device = bench.device;
  const Mesh mesh = load_obj(mesh_path(bench.options));
  const MemoryGauge gauge(device);
  const SilhouetteOptions options{1024, 1024, 1e-4F, SilhouetteUnits::kPyTorch3d};
  const Buffer<float> vertices(device, side_view(mesh));
  const Buffer<int> faces(device, mesh.faces);
  const Buffer<float> alpha_gradient = bench.random_buffer(1 << 20, -1, 1, 1);
  Buffer<float> alpha(device, alpha_gradient.size());
  Buffer<float> gradient(device, vertices.size());

  SoftSilhouette silhouette(device);
  const MeshArrays arrays{vertices.span(), faces.span()};
  const std::string work =
      concat("silhouette, ", with_commas(std::ssize(mesh.faces) / 3), " faces, 1024x1024");
  bench.time_both_ways(
      work, [&] { silhouette.forward(arrays, options, alpha.span()); },
      [&] {
        silhouette.backward(arrays, options, alpha.span(), alpha_gradient.span(), gradient.span());
      });
  if (device.is_cuda()) bench.report_memory(work, gauge.bytes());
}

}  // namespace limn
