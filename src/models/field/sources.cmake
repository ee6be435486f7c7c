limn_model_sources(
  SOURCES encodings/encoding.cpp encodings/gpu_exp2.cpp encodings/grid_plan.cpp field_kind.cpp
    field_sizing.cpp networks/layers_cpu.cpp networks/network.cpp picture_start.cpp
    tile_batches.cpp
  PORTABLE encodings/composite.cpp encodings/grid.cpp encodings/grid_double_backward.cpp
    encodings/plain.cpp field.cpp field_inspector.cpp field_model.cpp gradient_scale.cpp
    step_guard.cpp voxel_points.cpp
  CUDA encodings/grid_cuda.cu encodings/grid_shared_cuda.cu networks/fused_cuda.cu
    networks/layers_cuda.cu
  SIMD encodings/grid_simd.cpp networks/layers_simd.cpp)
