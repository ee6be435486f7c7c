// The field's overlays, which show the cells of one level of its grid, and the collisions in that
// level's hash table.
#include "compute/for_each.h"
#include "models/field/encodings/grid.h"
#include "models/field/field_model.h"
#include "models/inspecting.h"

namespace limn {
namespace {

// How strongly each overlay tints the picture, at most.
constexpr float kCellEdgeOpacity = 0.6F;
constexpr float kCollisionOpacity = 0.8F;

// One level of a grid, laid over the picture. That level is the first in `grid.levels`.
struct GridOverlay {
  GridView grid;
  InputMap inputs;

  [[nodiscard]] LIMN_HOST_DEVICE GridCell<2> cell_at(Point place) const {
    const float point[] = {static_cast<float>(inputs.origin + place.x * inputs.pitch_x),
                           static_cast<float>(inputs.origin + place.y * inputs.pitch_y)};
    return {grid, 0, Matrix<const float>::of(point, 1, 2), 0};
  }
  // The table entry of the vertex nearest to `place`, counted from the start of the level.
  [[nodiscard]] LIMN_HOST_DEVICE std::uint32_t entry_at(Point place) const {
    const GridCell<2> cell = cell_at(place);
    return cell.entry((cell.places[0].weight > 0.5F ? 1 : 0) +
                      (cell.places[1].weight > 0.5F ? 2 : 0));
  }
};

// Tints a pixel of the viewport if the pixel above and to its left lies in another cell.
LIMN_HOST_DEVICE void tint_cell_edge(std::int64_t pixel, GridOverlay lattice, Pen pen) {
  const Point place = pen.in_picture(pixel);
  const GridCell<2> own = lattice.cell_at(place);
  const GridCell<2> before =
      lattice.cell_at(place - Point{static_cast<float>(1 / pen.viewport.zoom_x),
                                    static_cast<float>(1 / pen.viewport.zoom_y)});
  if (own.places[0].cell != before.places[0].cell || own.places[1].cell != before.places[1].cell)
    pen.pixels[pixel] = tinted(pen.pixels[pixel], pen.color, kCellEdgeOpacity);
}

// Counts one vertex towards the entry that it maps to. `across` is the number of vertices in a row.
LIMN_HOST_DEVICE void count_vertex(std::int64_t vertex, GridLevel level, std::uint32_t across,
                                   float* vertex_counts) {
  const auto x = static_cast<std::uint32_t>(vertex % across);
  const auto y = static_cast<std::uint32_t>(vertex / across);
  accumulate(vertex_counts + level.wrap(level.combine(x * level.factors[0], y * level.factors[1])),
             1);
}

// Tints a pixel by how many vertices share the entry of its nearest one. Pixels that share the
// picked point's entry are highlighted.
LIMN_HOST_DEVICE void tint_collision(std::int64_t pixel, GridOverlay lattice,
                                     const float* vertex_counts, bool has_pick, Point picked,
                                     Pen pen) {
  const std::uint32_t entry = lattice.entry_at(pen.in_picture(pixel));
  const float fraction = clamp((vertex_counts[entry] - 1) / (kFullCollisions - 1), 0, 1);
  pen.pixels[pixel] = has_pick && entry == lattice.entry_at(picked)
                          ? kLineColor
                          : tinted(pen.pixels[pixel], pen.color, kCollisionOpacity * fraction);
}

class FieldInspector final : public Inspector {
 public:
  explicit FieldInspector(Device& device) : level_(device, 1), vertex_counts_(device) {}

  void draw(const FitView& fit, const OverlayTarget& target) override {
    if (target.overlay != Overlay::kCells && target.overlay != Overlay::kCollisions) return;
    if (fit.model.levels() == 0) return;
    Device& device = fit.device;
    const Shape shape = fit.domain.shape();
    const GridPlan plan = GridPlan::of(fit.settings.encoding, 2);
    GridLevel level = plan.levels[clamp(target.level, 1, fit.model.levels()) - 1];
    level.first_entry = 0;
    level_.upload({&level, 1});
    GridOverlay lattice{plan.view, InputMap::of(fit.settings, fit.domain)};
    // The host finds the cell of the picture's far corner from its own copy of the level. With
    // linear interpolation, a weight is the position within the cell.
    lattice.grid.levels = &level;
    lattice.grid.interpolation = {};
    const GridCell<2> last =
        lattice.cell_at({static_cast<float>(shape.width), static_cast<float>(shape.height)});
    lattice.grid.levels = level_.data();
    const std::int64_t shown = std::int64_t{target.viewport.width} * target.viewport.height;
    if (target.overlay == Overlay::kCells)
      return for_each<tint_cell_edge>(device, shown, lattice,
                                      Pen{target.viewport, target.pixels, kLineColor});

    const std::uint32_t across = last.places[0].cell + 2;
    // Counting stops at a few times the number of vertices that gives every entry the full tint.
    const std::int64_t vertices = min(std::int64_t{across} * (last.places[1].cell + 2),
                                      std::int64_t{level.entries} * 4 * kFullCollisions);
    vertex_counts_.resize(level.entries);
    vertex_counts_.zero();
    // accumulate() is atomic only on the GPU, so the CPU counts on one thread.
    if (device.is_cuda()) {
      for_each<count_vertex>(device, vertices, level, across, vertex_counts_.data());
    } else {
      for (std::int64_t vertex = 0; vertex < vertices; ++vertex)
        count_vertex(vertex, level, across, vertex_counts_.data());
    }
    const Point2 picked = target.pick.spot.value_or(Point2());
    for_each<tint_collision>(device, shown, lattice, vertex_counts_.data(),
                             target.pick.spot.has_value(),
                             Point{static_cast<float>(picked.x), static_cast<float>(picked.y)},
                             Pen{target.viewport, target.pixels, kCollisionColor});
  }

 private:
  Buffer<GridLevel> level_;
  Buffer<float> vertex_counts_;  // the number of vertices that map to each entry of that level
};

}  // namespace

std::unique_ptr<Inspector> make_field_inspector(Device& device) {
  return std::make_unique<FieldInspector>(device);
}

}  // namespace limn
