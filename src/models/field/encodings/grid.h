// The multiresolution grid as an Encoding. grid_math.h explains the method.
#pragma once

#include "compute/vector_set.h"
#include "limn/buffer.h"
#include "limn/encoding.h"
#include "models/field/encodings/fused_grid.h"

namespace limn {

// The number of a table's parameters that stay well within the L2 cache of a large GPU.
inline constexpr std::int64_t kCachedParameters = 1 << 22;

// The geometry of a grid, as its settings define it. The parameters are laid out as
// [level][entry][feature].
struct GridPlan {
  GridView view;  // its `levels` are null until a GridEncoding uploads them
  std::vector<GridLevel> levels;

  // Throws UsageError for settings that do not suit `inputs`, or that make the grid too large.
  static GridPlan of(const Settings& settings, int inputs);

  // The number of parameters in the coarsest `level_count` levels.
  [[nodiscard]] std::int64_t parameters(int level_count) const;
};

// The growth from level to level that tiny-cuda-nn assumes when per_level_scale is automatic.
double default_grid_growth(const Settings& settings);

class GridEncoding final : public Encoding {
 public:
  GridEncoding(Device& device, GridPlan plan);

  [[nodiscard]] const GridPlan& plan() const { return plan_; }
  [[nodiscard]] const GridView& view() const { return plan_.view; }
  [[nodiscard]] int width() const override { return view().level_count * view().features; }
  [[nodiscard]] std::int64_t parameter_count() const override {
    return plan_.parameters(view().level_count);
  }
  [[nodiscard]] int alignment() const override { return view().features; }
  [[nodiscard]] std::vector<LevelIndexing> level_indexing() const override;
  [[nodiscard]] std::vector<std::int64_t> level_offsets() const override {
    std::vector<std::int64_t> entries;
    for (int levels = 0; levels <= view().level_count; ++levels)
      entries.push_back(plan_.parameters(levels) / view().features);
    return entries;
  }

  void initialize(Random random, float* parameters) override;
  void forward(const float* parameters, Matrix<const float> inputs,
               Matrix<float> features) override;
  void backward(const float* parameters, Matrix<const float> inputs,
                Matrix<const float> feature_gradients, float* parameter_gradients,
                Matrix<float> input_gradients) override;
  void backward_again(const float* parameters, Matrix<const float> inputs,
                      Matrix<const float> feature_gradients,
                      const SecondGradients& gradients) override;

  // The number of levels, from the coarsest on, that a GPU takes through its shared memory for a
  // batch of this size.
  [[nodiscard]] int shared_levels(std::int64_t points) const;
  // Like forward() and backward(), but with float16 features for the fused network. They work only
  // on a GPU, and `grid` must describe this grid.
  void forward_to_float16(const FusedGrid& grid, Matrix<const float> inputs,
                          const HalfFeatures& features) const;
  void backward_from_float16(const FusedGrid& grid, Matrix<const float> inputs,
                             const HalfFeatures& gradients) const;

 private:
  // To gather is to interpolate features from the table. To scatter is to add their gradients to
  // the table's gradients.
  void gather_on_cpu(const float* table, Matrix<const float> inputs, Matrix<float> features);
  void gather_on_gpu(const float* table, Matrix<const float> inputs, Matrix<float> features);
  void scatter_on_cpu(Matrix<const float> inputs, Matrix<const float> gradients, float* table);
  void scatter_on_gpu(Matrix<const float> inputs, Matrix<const float> gradients, float* table);
  void gather_in_shared(const FusedGrid& grid, Matrix<const float> inputs,
                        const HalfFeatures& features) const;
  void scatter_in_shared(const FusedGrid& grid, int levels, Matrix<const float> inputs,
                         const HalfFeatures& gradients) const;
  // The most entries that any of the first levels has.
  [[nodiscard]] int largest_table(int levels) const;

  Device& device_;
  GridPlan plan_;
  Buffer<GridLevel> levels_;
};

// The CPU's kernels, which run on the calling thread. gather() does every level, and scatter() one.
template <VectorSet kSet>
struct GridSimd {
  static void gather(const GridView& grid, const float* table, const Matrix<const float>& inputs,
                     const Matrix<float>& features);
  static void scatter(const GridView& grid, int level, const Matrix<const float>& inputs,
                      const Matrix<const float>& gradients, float* table);
};

// Calls `body` with the number of dimensions as a compile-time constant.
template <typename Body>
void with_grid_dims(int dims, Body body) {
  with_constant<1, 2, 3, 4, 5, 6, kMaxGridDims>(dims, body);
}

}  // namespace limn
