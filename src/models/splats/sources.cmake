limn_model_sources(
  SOURCES enlargement.cpp fused_cpu.cpp ply.cpp rasterizer_cpu.cpp splat_codec.cpp splat_kind.cpp
    splat_rows.cpp tuning.cpp
  PORTABLE rasterizer.cpp renderer.cpp splat_inspector.cpp splat_model.cpp
    splat_search.cpp
  CUDA fused_cuda.cu rasterizer_cuda.cu
  SIMD fused_simd.cpp rasterizer_simd.cpp search_simd.cpp)
